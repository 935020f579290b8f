"""Which steps are due. That depends on contents alone, never on where or when a file was made."""

import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from typing import Any

from boldwarp._utils.files import write_text
from boldwarp._utils.parallel import progress
from boldwarp.study.fingerprint import fingerprint
from boldwarp.study.location import SCRATCH
from boldwarp.study.plan import Plan
from boldwarp.study.records import Records, digest
from boldwarp.study.steps import Step


class Freshness:
    """The keys of a plan's steps, against the records in its output folder as they are at first."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.records = plan, Records(plan.study.output)
        self.key, self.is_due = cache(self._key), cache(self._is_due)

    def made_from(self, step: Step) -> dict[str, Any]:
        """Return all that decides what the step writes."""
        named = {path: [os.path.basename(path), self.digests[path]] for path in step.reads}
        return {
            "settings": _with_contents(step.arguments, named),
            "files": list(named.values()),
            "steps": {need.output: self.key(need) for need in step.needs},
            "code": fingerprint(f"boldwarp.study.actions.{step.action}", *step.modules),
        }

    def provenance(self, step: Step) -> dict[str, Any]:
        """Return the code, data and files behind an analysis's numbers, to be kept with them."""
        steps, study = step.with_ancestors(), self.plan.study
        used = {each.arguments.get("entry", {}).get("dataset") for each in steps}
        return {
            "key": self.key(step),
            "code": self.made_from(step)["code"],
            "datasets": {name: entry for name, entry in study.datasets.items() if name in used},
            "sha256": {path: self.digests[path] for each in steps for path in each.reads},
        }

    @cached_property
    def digests(self) -> dict[str, str]:
        """The digest of each file that the study reads. Only those that were touched are read."""
        memory = self.plan.study.output / SCRATCH / "digests.json"
        known = json.loads(memory.read_bytes()) if memory.exists() else {}
        stamps = {path: _stamp(path) for step in self.plan.job_of for path in step.reads}
        if unknown := [path for path, stamp in stamps.items() if stamp not in known]:
            with ThreadPoolExecutor(4) as pool:
                read = progress(pool.map(digest, unknown), "Reading the inputs", len(unknown))
                found = zip(unknown, read, strict=True)
                known |= {stamps[path]: sha256 for path, sha256 in found}
            write_text(memory, json.dumps({stamp: known[stamp] for stamp in stamps.values()}))
        return {path: known[stamp] for path, stamp in stamps.items()}

    def _key(self, step: Step) -> str:
        return hashlib.sha256(json.dumps(self.made_from(step)).encode()).hexdigest()[:24]

    def _is_due(self, step: Step) -> bool:
        if self.records.read(step.output).key is None:  # spares a first dry run all the digests
            return True
        return not self.records.is_current(step.output, self.key(step))


def _stamp(path: str) -> str:
    """Unlike the time of modification, the time of change cannot be set back."""
    status = os.stat(path)
    return f"{path} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _with_contents(value: Any, named: dict[str, list[str]]) -> Any:
    """Settings with each file's name and digest for its path, so that a study can be moved."""
    if isinstance(value, dict):
        return {key: _with_contents(item, named) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_contents(item, named) for item in value]
    return named.get(value, value) if isinstance(value, str) else value
