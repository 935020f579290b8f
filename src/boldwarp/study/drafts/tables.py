"""What a table says about the settings that it needs."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from boldwarp._utils.errors import InputError, OpenChoice
from boldwarp.data.dataset import Dataset, Table
from boldwarp.data.oddities import baseline_share
from boldwarp.io.cohorts import TABLES, is_table
from boldwarp.io.read import read_part
from boldwarp.io.tables.cells import Cells, read_cells
from boldwarp.io.tables.sheets import REGION_COLUMNS, coordinates, subject_key
from boldwarp.study.drafts.draft import FILL_IN, IMAGES, Draft, ends, files_in, offer_labels
from boldwarp.study.drafts.scans import cohort_draft
from boldwarp.study.drafts.table_analyses import offer_analyses
from boldwarp.study.table_notes import table_notes

_SMALL = 5_000_000  # bytes; no larger table is tried as a description of sites or samples
_NEIGHBOURS = 20  # tables beside the curves that are tried so
_MEANINGS = {
    "layout": "columns, rows or long",
    "time_column": "",
    "value_column": "first..last is a run of columns",
    "sample_column": "together they name a sample",
    "site_column": "",
}


def table_draft(path: Path) -> Draft:
    """Return the draft for a table of curves, or for a sample sheet."""
    draft = Draft(path.stem)
    try:
        if any(ends(Path(cell), IMAGES + TABLES) for cell in read_cells(path).first[:100]):
            draft.set("scans", path, "a row per run; its files are relative to the sheet")
            cohort_draft(draft)
            _listed_tables(draft)
        else:
            draft.set("curves", path)
            _curves(draft, path)
    except OpenChoice as choice:
        if not draft.lines:
            draft.set("curves", path)
        draft.remark(f"{FILL_IN} one of the settings below. {choice.cause}.")
        for number, option in enumerate(choice.options):
            for line, (key, value) in enumerate(option.items()):
                word = "and" if line else "or" if number else "either"
                draft.suggest(key, _typed(value), word)
    return draft


def _curves(draft: Draft, path: Path) -> None:
    try:
        dataset = _read(draft)
    except OpenChoice as choice:
        if not (code := choice.options[0].get("missing")):
            raise
        draft.set("missing", code, "lies far from the other values; none, if it is a real one")
        dataset = _read(draft)
    dataset = _companion(draft, path, dataset)
    table = dataset.geometry
    assert isinstance(table, Table)
    for key, meaning in _MEANINGS.items():
        # With a curve per column, the list of them stays open to a column that is added later.
        offer = draft.suggest if (key, table.layout) == ("value_column", "columns") else draft.set
        if table.reading.get(key, []) != []:
            offer(key, _typed(table.reading[key]), meaning)
    sizes = zip(("samples", "sites", "points"), dataset.curves.shape, strict=True)
    draft.remark("Read as " + ", ".join(f"{what}: {size:,}" for what, size in sizes))
    for note in table_notes(dataset)[2:] + [
        f"Left out: {n} ({why})" for n, why in dataset.left_out[:9]
    ]:
        draft.remark(note)
    if dataset.time_label in ("time", "time (points)") and (np.diff(dataset.time) == 1).all():
        draft.suggest("tr", 2, "for fMRI, the seconds between points")
    for other, cells in _neighbours(path):
        if "onset" in cells.keys and not any(line[0] == "events" for line in draft.lines):
            draft.suggest("events", other, "found beside the curves; onsets in their unit of time")
    offer_labels(draft, dataset.samples)
    _preprocessing(draft, dataset)
    offer_analyses(draft, dataset)


def _typed(value: Any) -> Any:
    """A setting as one would type it: a list of one without its brackets."""
    is_one = isinstance(value, list) and len(value) == 1
    return (
        value[0] if is_one and value[0].casefold() not in ("", "none", "null") else value or "none"
    )


def _read(draft: Draft, **more: Any) -> Dataset:
    return read_part(draft.specs(**more)[0])


def _preprocessing(draft: Draft, dataset: Dataset) -> None:
    curves = dataset.curves.reshape(-1, len(dataset.time))
    steps = np.diff(curves[:200])
    if (steps >= 0).mean() > 0.9 and (steps > 0).mean() > 0.5:
        draft.suggest("derivative", 1, "these curves only rise; their velocity shows the timing")
    elif baseline_share(dataset) > 0.9 and _is_raw(curves[:200]):
        draft.set("detrend", "linear", "these look like raw series, whose baselines would dominate")
        draft.set("scale", "percent", "of each curve's own baseline")
    if dataset.time_origin and dataset.time_unit in ("day", "month"):
        days = dataset.time * (30.4 if dataset.time_unit == "month" else 1)
        step, span = np.median(np.diff(days)), np.ptp(days)
        for period, length in (("day", 1), ("year", 365)):
            if step <= length / 11 and span > 3 * length:
                offer = draft.set if len(curves) < 3 else draft.suggest
                offer("period", period, f"a sample per {period}; or day, week, year")
                break


def _is_raw(curves: Any) -> bool:
    """Raw fMRI is noise of a few percent about a positive baseline; a spectrum is smooth."""
    spread, level = curves.std(axis=1), curves.mean(axis=1)
    noisy = np.diff(curves).std(axis=1) > 0.3 * spread
    return curves.shape[1] > 20 and bool(np.mean(noisy & (level > 10 * spread)) > 0.9)


def _companion(draft: Draft, path: Path, dataset: Dataset) -> Dataset:
    """Take up a table beside the curves that describes their sites or their samples."""
    names = [set(map(subject_key, n)) for n in (dataset.sites["site"], dataset.samples["sample"])]
    names += [set(map(subject_key, dataset.samples.get("subject", ["all"])))]
    for other, cells in _neighbours(path):
        key = "sites" if describes_sites(other) else "samples"
        columns = [set(map(subject_key, column)) for column in cells.text.T]
        if any(own <= column for own in names for column in columns) and not _holds_curves(other):
            with suppress(InputError):
                joined = _read(draft, **{key: other})
                draft.set(key, other, "found beside the curves, and joined by name")
                return joined
        elif key == "sites" and len(cells) == len(dataset.sites):
            draft.suggest("sites", other, f"has {len(cells)} rows too, but no names")
            draft.suggest("sites_by_position", True, "only if they are in the curves' order")
            return dataset
    if len(dataset.sites) > 1:
        draft.suggest("sites", "sites.csv", "a row per site: its name, x, y, z and region")
    draft.suggest("samples", "samples.csv", "a row per sample: its name, label and covariates")
    return dataset


def _neighbours(path: Path) -> Iterator[tuple[Path, Cells]]:
    small = [file for file in files_in(path.parent, TABLES) if file.stat().st_size <= _SMALL]
    for other in sorted(small, key=lambda file: file.stat().st_size)[:_NEIGHBOURS]:
        with suppress(InputError):
            if other != path and len((cells := read_cells(other)).names) <= 100:
                yield other, cells


def _listed_tables(draft: Draft) -> None:
    """Tables without a header share their regions but not their lengths, which shows the layout."""
    paths = [run["bold"][0] for spec in draft.specs() if "table" in spec for run in spec["runs"]]
    tables = [read_cells(path) for path in paths[:_NEIGHBOURS] if Path(path).is_file()]
    if not tables or any(cells.header for cells in tables):
        return
    heights, widths = map(set, zip(*(cells.grid.shape for cells in tables), strict=True))
    if len(heights) == 1 < len(widths):
        draft.set("layout", "rows", f"each table has {len(tables[0])} rows, so those are regions")
        draft.lines = [line for line in draft.lines if line[0] != "tr"]
        if not all(run["tr"] for spec in draft.specs() for run in spec["runs"]):
            draft.set("tr", None, f"{FILL_IN} the seconds between points")
    elif len(heights) == 1:
        draft.suggest("layout", "rows", "if each table has a row per region, not a column")


def describes_sites(path: Path) -> bool:
    """Tell whether a table gives places or regions, rather than curves."""
    if not is_table(path) or path.stat().st_size > _SMALL:
        return False
    try:
        cells = read_cells(path)
        places = len(coordinates(cells)) > 1 or cells.find(*REGION_COLUMNS) is not None
    except InputError:
        return False
    return places and len(cells.names) <= 10 and not _holds_curves(path)


def _holds_curves(path: Path) -> bool:
    """A table of names and a few numbers can pass for curves too, but not with times of its own."""
    try:
        table = _read(Draft(""), curves=path).geometry
    except InputError:
        return False
    assert isinstance(table, Table)
    return table.layout != "columns" or read_cells(path).only([0]).hints == ["time"]
