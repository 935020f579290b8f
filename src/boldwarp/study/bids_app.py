"""A BIDS App: each participant's maps in a call of its own, and the group's from what those left.

Calls for different participants share no file but the dataset's description, so they may run at
once. A scheduler starts them, which is why they call the engine and not the workflow.
"""

import hashlib
import html
import os
import sys
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.files import file_name, write_text
from boldwarp._utils.settings import schema_of
from boldwarp._utils.validation import count
from boldwarp.data.result import Result
from boldwarp.io import store
from boldwarp.io.images import bids, derivatives
from boldwarp.io.images.times import read_sidecars
from boldwarp.io.read import read_part
from boldwarp.io.tables.frames import write_table
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.study import engine, registry
from boldwarp.study.actions.fitting import StoredList
from boldwarp.study.check import file_problems
from boldwarp.study.drafts.scans import bids_root, usual_settings
from boldwarp.study.fingerprint import fingerprint
from boldwarp.study.load import Settings, read_yaml, resolve_analysis, resolve_dataset
from boldwarp.study.mistakes import as_mistake
from boldwarp.study.parts import Part, find_parts
from boldwarp.study.presenting import page
from boldwarp.study.saving import publish
from boldwarp.study.schema import Resolver
from boldwarp.study.settings import DatasetSettings

_KEPT = Path("sourcedata", "boldwarp")  # BIDS leaves this folder's content free
_SECTIONS = ("dataset", "analysis", "seed")


@dataclass(frozen=True)
class App:
    """`datasets` holds the settings that read each task, by the task's name."""

    output: Path
    datasets: dict[str, Settings]
    entry: Settings
    seed: int
    n_jobs: int

    @classmethod
    def of(
        cls,
        source: Path,
        output: Path,
        config: Path | None,
        subjects: list[str] | None,
        tasks: list[str] | None,
        n_jobs: int,
    ) -> Self:
        """Return the app for the command's arguments, once they are checked."""
        given = read_yaml(config) if config else {}
        for key in given.keys() - set(_SECTIONS):
            raise InputError(f"{config}: unknown section {key!r}; {suggestion(key, _SECTIONS)}")
        resolver = Resolver(config.absolute().parent if config else Path.cwd())
        typed, analysis = (
            resolver.resolve(given.get(key, ""), {"type": "object"}, key) for key in _SECTIONS[:2]
        )
        seed = resolver.checked(resolver.resolve(given.get("seed", 1), {"type": "integer"}, "seed"))
        own = resolver.checked(resolver.resolve(typed, schema_of(DatasetSettings), "dataset"))
        own = {key: value for key, value in own.items() if key in map(str.casefold, typed)}
        with chdir(resolver.base):
            entry = resolve_analysis({"method": "latency"} | analysis)
        if not engine.hook(entry, "analyse_part"):
            raise InputError(f"{entry['method']} has no participant level; use `boldwarp run`.")
        datasets = dict(_datasets(bids_root(source) or source, own, subjects, tasks))
        _describe(output, source)
        return cls(output, datasets, entry, seed, count(n_jobs, "--n-cpus", -1))

    def participants(self) -> int:
        """Write each participant's maps and page. One that fails does not stop the others."""
        status = 0
        for task, settings in self.datasets.items():
            for subject, part in find_parts(settings).items():
                try:
                    self._publish([self._piece(task, subject, part)], f"{subject}_task-{task}")
                except InputError as error:
                    print(as_mistake(f"{subject}, task {task}: {error}"), file=sys.stderr)
                    status = 1
        return status

    def group(self) -> int:
        """Write the group's maps and page, fitting only the participants that need it."""
        for task, settings in self.datasets.items():
            if len(parts := find_parts(settings)) < 2:
                raise InputError(f"Task {task} has one participant; a group needs two or more.")
            self._publish([self._piece(task, *item) for item in parts.items()], f"task-{task}")
        return 0

    def _piece(self, task: str, subject: str, part: Part) -> str:
        """The file that holds a participant's fit, made anew if anything behind it has changed."""
        steps = Preprocessing.of(self.datasets[task])
        files = [*part.files, *registry.named_in(self.entry, "path")]
        stamps = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.stat, files)]
        method = registry.method_module(self.entry["method"], "analysis").__name__
        code = fingerprint(read_part.__module__, preprocess.__module__, method)
        made_from = store.to_json([part.spec, stamps, steps.as_dict(), self.entry, self.seed, code])
        folder = self.output / _KEPT / "fits" / file_name(f"{subject}_task-{task}")
        path = folder / f"{hashlib.sha256(made_from.encode()).hexdigest()[:16]}.nc"
        if not path.exists():
            data = preprocess(read_part(part.spec), steps)
            for name, reason in data.left_out:
                print(f"Left out: {name} ({reason})")
            if len(data.samples) and (faults := list(engine.problems(data, self.entry))):
                raise InputError("\n".join(faults))
            piece = engine.compute_part(data, self.entry, self.seed, self.n_jobs)
            for stale in folder.glob("*.nc"):
                stale.unlink()
            store.save(piece, path)
        return str(path)

    def _publish(self, pieces: list[str], name: str) -> None:
        numbers = engine.gather(StoredList(pieces), self.entry, self.seed, self.n_jobs)
        result = replace(engine.describe(numbers, self.entry), settings=self.entry, seed=self.seed)
        manifest = self.output / _KEPT / "written" / f"{file_name(name)}.json"
        publish(partial(_write, result, file_name(name)), self.output, manifest)
        print(f"{name}: {self.output / file_name(name)}.html", *result.findings, sep="\n  ")


def _datasets(
    root: Path, own: Settings, subjects: list[str] | None, tasks: list[str] | None
) -> Iterator[tuple[str, Settings]]:
    """Each task's settings. They are chosen on the whole folder, so all calls choose alike."""
    asked = bids.short_names(own.get("entities", {})) | ({"task": tasks} if tasks else {})
    chosen = {"sub": subjects} if subjects else {}
    scans = bids.narrow(bids.Folder(root).scans(), asked | chosen, str(root))
    for task in sorted({scan.entities.get("task", bids.ABSENT) for scan in scans}):
        usual = usual_settings(root, asked | {"task": [task]})
        present = {
            scan.entities["sub"] for scan in scans if scan.entities.get("task", task) == task
        }
        entities = usual["entities"] | {"sub": sorted(present)}
        settings = resolve_dataset(usual | own | {"bids": str(root), "entities": entities})
        if faults := file_problems(settings):
            raise InputError("\n".join(faults))
        yield task, settings


def _describe(output: Path, source: Path) -> None:
    """Make `output` a derivative, unless it is one of boldwarp's already or holds other data."""
    if (description := output / derivatives.DESCRIPTION).exists():
        makers: Any = read_sidecars([str(description)]).get("GeneratedBy") or [{}]
        if makers[0].get("Name") == "boldwarp" and not output.samefile(source):
            return
    elif not any(output.glob("sub-*")):
        derivatives.write_description(output, source)
        return
    raise InputError(f"{output} holds another dataset; give a folder of its own for the output.")


def _write(result: Result, name: str, folder: Path) -> list[Path]:
    if result.layout is not None and result.maps:
        entities = derivatives.entities_of(result.layout)
        derivatives.write_maps(result, folder, result.settings, entities)
    for title, table in result.tables.items():
        write_table(table, folder / _KEPT / name / f"{file_name(title)}.csv")
    store.save(result, folder / _KEPT / name / "result.nc")
    title = html.escape(name)
    style = "font: 16px/1.5 sans-serif; max-width: 60em; margin: auto"
    write_text(
        folder / f"{name}.html",
        f'<!doctype html><meta charset="utf-8"><title>{title}</title><body style="{style}">'
        f"<h1>{title}</h1>{page(result)}<h2>Methods</h2><p>{html.escape(result.methods)}</p>",
    )
    return sorted(path for path in folder.rglob("*") if path.is_file())
