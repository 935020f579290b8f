"""The runs of a study, from one file, a BIDS folder or a sample sheet, with their labels."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

from boldwarp._utils.errors import InputError
from boldwarp._utils.messages import listed
from boldwarp.io.images import bids
from boldwarp.io.images.names import File, parse

Settings = dict[str, Any]
# A run has what `_run` gives it, with the columns of its row in the samples table, and the files of
# `Folder.companions`. It holds only JSON values, since a rule takes it as a parameter.
Run = dict[str, Any]

TABLES = (".csv", ".tsv", ".tab", ".txt", ".1d", ".xlsx", ".xlsm")

_EXTENSION = re.compile(r"(\.func|\.dtseries|\.ptseries|\.dscalar|\.dlabel|\.label)?\.\w+(\.gz)?$")
_SESSION_KEYS = ("participant_id", "session_id")
_SHEET_FILES = {
    "bold": ("bold", "file", "path", "scan", "image", "filename", "bold_left"),
    "right": ("bold_right",),
    "events": ("events",),
    "confounds": ("confounds",),
    "mask": ("mask",),
}


def is_table(path: str | Path) -> bool:
    """Tell whether a file's name is that of a table, rather than an image."""
    return str(path).casefold().endswith(TABLES)


def stem(path: str) -> str:
    """Return the path of an image without its extension.

    >>> stem("a.b/run 1.func.gii"), stem("v1.2.nii.gz")
    ('a.b/run 1', 'v1.2')
    """
    return _EXTENSION.sub("", path)


def single_run(paths: list[str], folder: Callable[[Path], bids.Folder] = bids.Folder) -> Run:
    """Return the run in `paths`, with the files that BIDS gives it or the sidecar beside it."""
    scan, name = parse(paths[0]), os.path.basename(stem(paths[0]))
    if root := bids.root_of(paths[0]):
        found = folder(root).companions(scan)
    else:
        found = dict.fromkeys(("events", "confounds", "outliers", "anatomy", "origin"))
        found |= {"sidecars": list(filter(os.path.isfile, [f"{stem(paths[0])}.json"])), "mask": []}
    return _run(scan, name, {}) | found | {"bold": paths}


def _run(scan: File, name: str, columns: dict[str, str]) -> Run:
    space = scan.entities.get("space")
    return {
        "name": name,
        "bold": [scan.path],
        "tr": None,
        "columns": columns,
        "entities": None,
        "space": space,
        "resampled": space not in (None, "orig", "func", "boldref"),
        "parcellated": scan.is_parcellated or scan.path.endswith(".ptseries.nii"),
    }


def run_files(run: Run) -> list[str]:
    """Return every file that reading `run` opens."""
    single = [run[key] for key in ("events", "confounds", "outliers", "anatomy")]
    single += [(run["origin"] or {}).get(key) for key in ("description", "citation")]
    return [*run["bold"], *run["sidecars"], *run["mask"], *filter(None, single)]


def atlas_names(atlas: str) -> str | None:
    """Return the table beside an atlas that has its name or, as in BIDS, some of its entities."""
    if os.path.isfile(own := f"{stem(atlas)}.tsv"):
        return own
    image = parse(atlas)
    tables = map(parse, sorted(map(str, Path(atlas).parent.glob("*dseg.tsv"))))
    fitting = [t for t in tables if t.suffix == image.suffix and t.keys <= image.keys]
    return max(fitting, key=lambda table: len(table.keys)).path if fitting else None


def bids_runs(settings: Settings, labels: bool) -> tuple[list[Run], list[Run]]:
    """Return the chosen runs of a BIDS folder, and those that `exclude` names."""
    folder = bids.Folder(settings["bids"], settings["bids_raw"])
    runs: dict[str, Run] = {}
    for scan in bids.choose(folder.scans(), settings["entities"], folder.root):
        if scan.name in runs:
            (paths := runs[scan.name]["bold"]).append(scan.path)
            if "hemi" not in scan.entities or len(paths) > 2:
                raise InputError(f"{listed(paths)} are the same run; choose one under `entities`.")
            continue
        roles = {"subject": "sub", "session": "ses", "task": "task", "run": "run"}
        columns = {role: scan.entities[key] for role, key in roles.items() if key in scan.entities}
        columns["subject"] = f"sub-{columns.get('subject', '')}"
        runs[scan.name] = _run(scan, scan.name, columns) | folder.companions(scan)
        runs[scan.name]["entities"] = bids.kind_of(scan, settings["entities"])
    kept, excluded = _without_excluded(list(runs.values()), settings["exclude"])
    if labels:
        _label(kept, settings["samples"] or folder.participants, settings, _sessions(kept, folder))
    return kept, excluded


def _sessions(runs: list[Run], folder: bids.Folder) -> Any:
    """A row for each run, with its entities and what sessions.tsv says of its session."""
    from boldwarp.io.tables.cells import Cells, read_cells

    @cache
    def described(path: str) -> list[dict[str, str]]:
        cells = read_cells(path, "tab", header_only=True)
        cells.column("session_id")
        return [dict(zip(cells.names, row, strict=True)) for row in cells.text.tolist()]

    rows = []
    for run in runs:
        subject, session = run["columns"]["subject"], run["columns"].get("session")
        path = folder.sessions(subject) if session else None
        fitting = (
            {name: cell for name, cell in row.items() if name not in _SESSION_KEYS}
            for row in (described(path) if path else ())
            if row.get("session_id", "").removeprefix("ses-") == session
            if row.get("participant_id", subject) == subject
        )
        rows.append(next(fitting, {}) | run["columns"])
    names = list(dict.fromkeys(name for row in rows for name in row))
    return Cells.of(folder.root, names, ([row.get(name, "") for name in names] for row in rows))


def sheet_runs(settings: Settings, labels: bool) -> tuple[list[Run], list[Run]]:
    """Return the runs in a sample sheet, and those that `exclude` names."""
    from boldwarp.io.tables import sheets
    from boldwarp.io.tables.cells import read_cells

    if settings["format"]["header_line"] == 0:
        raise InputError(
            "`format` is about the sheet, which needs its header; for the tables that it lists, "
            "set `table_format: {header_line: 0}`."
        )
    cells = read_cells(settings["scans"], **settings["format"]).without_totals()
    cells.column(*_SHEET_FILES["bold"])
    roles = _SHEET_FILES | {"subject": sheets.SUBJECT_COLUMNS, "sample": ("sample",), "tr": ("tr",)}
    used = {role: c for role, names in roles.items() if (c := cells.find(*names)) is not None}
    given = {role: cells.labels(used[role]) for role in ("subject", "sample") if role in used}
    trs = cells.numbers([used["tr"]])[:, 0].tolist() if "tr" in used else [0] * len(cells)
    runs, folder = list[Run](), cache(bids.Folder)
    for row, tr in enumerate(trs):
        typed = {role: cells.text[row, used[role]] for role in _SHEET_FILES if role in used}
        if not typed["bold"]:
            raise cells.fault(row, used["bold"], "names no file; fill it in, or remove the row")
        files = {
            role: os.path.normpath(Path(cells.path).parent / Path(text).expanduser())
            for role, text in typed.items()
            if text.casefold() not in ("", "n/a", "na")
        }
        run = single_run([files[role] for role in ("bold", "right") if role in files], folder)
        run |= {role: files[role] for role in ("events", "confounds") if role in files}
        run |= {"mask": [files["mask"]]} if "mask" in files else {}
        # The path as typed, since scans in different folders often share a name.
        name = given["sample"][row] if "sample" in given else stem(typed["bold"])
        subject = given["subject"][row] if "subject" in given else name
        runs.append(run | {"name": name, "tr": tr if tr > 0 else None, "row": row})
        runs[-1]["columns"] = {"subject": subject}
    for values in ([run["name"] for run in runs], [run["bold"][0] for run in runs]):
        if repeats := [value for value, count in Counter(values).items() if count > 1]:
            raise InputError(f"{cells.path} lists {listed(repeats)} twice; keep one row for each.")
    kept, excluded = _without_excluded(runs, settings["exclude"])
    spare = [column for role, column in used.items() if role != "subject"]
    own = cells.rows([run.pop("row") for run in kept]).without(spare)
    if labels:
        _label(kept, settings["samples"], settings, own)
    return kept, excluded


def _without_excluded(runs: list[Run], exclude: list[str]) -> tuple[list[Run], list[Run]]:
    if not exclude:
        return runs, []
    from boldwarp.io.tables.sheets import chosen

    names = [name for run in runs for name in (run["name"], run["columns"]["subject"])]
    named = chosen(names, exclude, "exclude")
    dropped = [named[2 * i] or named[2 * i + 1] for i in range(len(runs))]
    if all(dropped):
        raise InputError("exclude: it names every run.")
    return list(compress(runs, [not out for out in dropped])), list(compress(runs, dropped))


def _label(runs: list[Run], path: str | None, settings: Settings, own: Any) -> None:
    """Add each run's label, group and covariates, from the table in `path` and the runs' `own`."""
    from boldwarp.io.tables import sheets
    from boldwarp.io.tables.cells import read_cells

    subjects = [run["columns"]["subject"] for run in runs]
    if path:
        standard = os.path.basename(path) == "participants.tsv"
        cells = read_cells(path, "tab" if standard else "auto")
        keys = subjects if cells.find("sample") is None else [run["name"] for run in runs]
        fix = "add them, or list them under `exclude`"
        label = settings["label_column"] or "label"
        needed = not standard or (cells.find(label) is not None and own.find(label) is None)
        sheet = sheets.rows_named(cells, keys, sheets.SAMPLE_COLUMNS, fix if needed else None)
        # What is said of a session, such as the age at it, beats what is said of its subject.
        own = own.beside(sheet) if standard else sheet.beside(own)
    described = sheets.sample_columns(own, subjects, settings)
    several = len(set(subjects)) > 1
    for row, run in enumerate(runs):
        values = {name: _plain(column[row]) for name, column in described.items()}
        group = subjects[row] if several else run["name"]
        run["columns"] = {"group": group} | values | run["columns"]


def _plain(value: Any) -> Any:
    """One JSON value for a cell, whatever type the other subjects' cells give its column."""
    if value is None or isinstance(value, str):
        return value
    return None if math.isnan(value) else int(value) if value % 1 == 0 else float(value)
