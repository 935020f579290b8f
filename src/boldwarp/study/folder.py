"""The output folder. boldwarp overwrites or removes only what its records say that it wrote."""

import fcntl
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import IO

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import PARTIAL, write_text
from boldwarp.study.load import Study
from boldwarp.study.location import EARLIER, RECORDS, SCRATCH
from boldwarp.study.plan import Plan
from boldwarp.study.records import Records, not_ours
from boldwarp.study.task import Record
from boldwarp.study.unrecorded import unrecorded_outputs

_OWNER = Path(RECORDS, "study.json")
_MOST_SHOWN = 20


def clashes(plan: Plan) -> list[str]:
    """Return why the study must not write into its output folder, if it must not."""
    folder = plan.study.output
    if other := _other_study(plan.study):
        return [
            f"{folder} holds the results of {other}; give {plan.study.path} another `output`."
            f" To let it take over the folder, delete {folder / _OWNER}."
        ]
    if inputs := list(_endangered_inputs(plan)):
        return inputs[:_MOST_SHOWN]
    records = Records(folder).all()
    ours = unrecorded_outputs(folder)
    ours |= {name for record in records.values() for name in (*record.files, record.log or "")}
    known = [name for step in plan.job_of for name in (step.output, *step.beside)]
    paths = [
        folder / name for name in [*known, *(job.log for job in plan.jobs)] if name not in ours
    ]
    found = [path for path in paths if os.path.lexists(path)]
    found += [up for up in {up for path in paths for up in path.parents} if up.is_file()]
    # Which tables and maps an analysis gives depends on its data, so it needs a folder to itself.
    held = {str(parent) for name in (*ours, *records) for parent in Path(name).parents}
    for own in (folder / name for name in plan.folders if name not in held):
        found += sorted(path for path in own.rglob("[!.]*") if not path.is_dir())
    return [not_ours(path) for path in dict.fromkeys(found)][:_MOST_SHOWN]


def lock(folder: Path) -> IO[str]:
    """Keep other runs out of the folder, until the file that this returns is closed.

    The kernel drops this lock when the process dies. Snakemake's own would outlive a kill, and
    stop the same command from finishing the work.
    """
    file = (folder / ".snakemake" / "boldwarp.lock").open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"Another run is writing to {folder}; wait for it, or choose another `output`."
        ) from None
    return file


def take_over(plan: Plan) -> list[str]:
    """Mark the folder as this study's, and clear it of what has left the study.

    Return a line for each set of results that was moved aside.
    """
    study, records = plan.study, Records(plan.study.output)
    shutil.rmtree(study.output / SCRATCH / "staging", ignore_errors=True)
    for scratch in (study.output / RECORDS).rglob(f"{PARTIAL}*"):
        scratch.unlink()
    current = {step.output for step in plan.job_of}
    departed = {name: record for name, record in records.all().items() if name not in current}
    moved = sorted(unrecorded_outputs(study.output))
    for output, record in departed.items():
        # A removed subject's data must not linger. Results are kept, as they may have taken days.
        remade = output.startswith("datasets/") or "work" in Path(output).parts[1:2]
        if remade and not output.endswith("/work/numbers.nc"):
            records.withdraw(output, record.log)
        moved += [name for name in record.files if (study.output / name).exists()]
    notes = _set_aside(study.output, moved)
    _forget(plan, departed)
    if study.path != study.output / "study.json" or not (study.output / _OWNER).exists():
        owner = {"study": str(study.path), "output": str(study.output)}
        write_text(study.output / _OWNER, json.dumps(owner, indent=1))
    return notes


def _other_study(study: Study) -> Path | None:
    """The study file whose results are in the folder, if that is another one that still exists."""
    if not (study.output / _OWNER).exists() or study.path == study.output / "study.json":
        return None
    owner = json.loads((study.output / _OWNER).read_bytes())
    way = os.path.relpath(owner["study"], owner["output"])
    first = Path(os.path.normpath(study.output / way))  # the two may have been moved together
    copied = str(study.output) != owner["output"] and str(first) == owner["study"]
    return first if first.exists() and not copied and not first.samefile(study.path) else None


def _endangered_inputs(plan: Plan) -> Iterator[str]:
    folder = plan.study.output
    places = [*plan.folders, "exhibits", RECORDS, "report.html", "study.json"]
    prefixes = tuple(os.path.realpath(folder / place) + os.sep for place in places)
    read = [path for step in plan.job_of for path in step.reads]
    read += [] if plan.study.path == folder / "study.json" else [str(plan.study.path)]
    # An earlier analysis's table may be an input, but would be moved once that analysis has left.
    records = Records(folder).all().values()
    written = {str(folder / name) for record in records for name in record.files}
    for path in dict.fromkeys(read):
        real = os.path.realpath(path)
        if (real + os.sep).startswith(prefixes) or real in written:
            yield (
                f"{path} is an input, but sits where results are written; "
                "move it, or choose another `output`."
            )


def _set_aside(folder: Path, names: list[str]) -> list[str]:
    if not names:
        return []
    aside = next(path for n in count(1) if not (path := folder / EARLIER / str(n)).exists())
    for name in names:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder / name, aside / name)
    _prune(folder, names)
    return [f"Results that this study no longer makes as they are were moved to {aside}"]


def _forget(plan: Plan, departed: dict[str, Record]) -> None:
    """Remove the records, logs and stamps that no step of the plan has."""
    folder, records = plan.study.output, Records(plan.study.output)
    idle = {record.log for record in departed.values() if record.log}
    idle |= {str(path.relative_to(folder)) for path in (folder / RECORDS).rglob("*.done")}
    idle -= {name for job in plan.jobs for name in (job.log, job.output)}
    idle |= {str(records.path(output).relative_to(folder)) for output in departed}
    for name in idle:
        (folder / name).unlink(missing_ok=True)
    _prune(folder, [*idle, *(name for record in departed.values() for name in record.files)])


def _prune(folder: Path, names: Iterable[str]) -> None:
    """Remove the folders that these files have left empty."""
    parents = {parent for name in names for parent in Path(name).parents[:-1]}
    for parent in sorted(parents, reverse=True):
        with suppress(OSError):
            (folder / parent).rmdir()
