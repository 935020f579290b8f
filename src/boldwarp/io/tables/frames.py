"""Tables in, as people save them, and out, as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.files import atomic
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Layout, Table
from boldwarp.data.units import dates_of
from boldwarp.io.tables.cells import NUMBER, read_cells


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx table: numeric columns as numbers, and the others as text.

    `options` are those of a dataset's `format`. To keep numeric names as they were typed, or to
    complain about a cell by its line, use `boldwarp.io.tables.cells.read_cells`.
    """
    cells = read_cells(path, **options).without_totals()
    frame = pd.DataFrame({column: cells.values(column) for column in range(len(cells.names))})
    return frame.set_axis(cells.names, axis=1)


def write_table(frame: pd.DataFrame, path: Path) -> list[Path]:
    """Write `frame` as CSV. Text that a spreadsheet would run as a formula gets an apostrophe."""
    guarded = frame.copy(deep=False)
    for position in np.flatnonzero([dtype.kind == "O" for dtype in frame.dtypes]):
        column = frame.iloc[:, position].astype(object)
        guarded.isetitem(position, column.map({text: _guard(text) for text in column.unique()}))
    guarded.columns = [_guard(name) for name in frame.columns]
    with atomic(path) as scratch:
        guarded.to_csv(scratch, index=False, encoding="utf-8", lineterminator="\n")
    return [path]


def write_curves(values: Floats, layout: Layout, stem: Path) -> list[Path]:
    """Write `values`, (n_samples, n_sites, n_times), in the shape of the table that was read."""
    table = layout.geometry
    assert isinstance(table, Table)
    curves = values.reshape(-1, values.shape[-1])
    times: Any = table.time_names if len(table.time_names) == len(layout.time) else layout.time
    if len(table.reading.get("time_column") or ()) > 1 and layout.time_origin and layout.time_unit:
        dates = dates_of(layout.time, layout.time_unit, layout.time_origin)
        times, table = pd.DatetimeIndex(dates).astype(str), replace(table, time_name="date")
    names = _curve_names(layout, table)
    path = stem.with_name(f"{stem.name}.csv")
    if table.layout == "long":
        frame = names.loc[names.index.repeat(len(times))]
        frame[table.time_name or "time"] = np.tile(times, len(curves))
        frame.insert(frame.shape[1], layout.value_label, curves.ravel(), allow_duplicates=True)
        return write_table(frame[~np.isnan(curves.ravel())], path)
    if table.layout == "columns" and names.shape[1] == 1:
        clock = pd.DataFrame({} if table.time_name is None else {table.time_name: times})
        return _write_wide(clock, names.iloc[:, 0].tolist(), curves.T, path)
    observed = ~np.isnan(curves).all(axis=1)
    return _write_wide(names[observed], list(times), curves[observed], path)


def _write_wide(about: pd.DataFrame, header: list[Any], values: Floats, path: Path) -> list[Path]:
    """Write `about` and then `values`. Formatting whole rows is much faster than pandas."""
    form = ",".join(["%.7g" if values.dtype == np.float32 else "%.14g"] * len(header))
    leads = about.astype(object).fillna("").to_numpy().tolist() or [[]] * len(values)
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(_fields([*about, *header]) + "\n")
        for lead, row in zip(leads, values, strict=True):
            if lead:
                file.write(_fields(lead) + ",")
            file.write((form % tuple(row.tolist())).replace("nan", "") + "\n")
    return [path]


def _fields(cells: list[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_guard, cells))
    return line.getvalue().removesuffix("\r\n")


def _curve_names(layout: Layout, table: Table) -> pd.DataFrame:
    """A row per curve: the columns that described it in the input, or else its sample and site."""
    n_samples, n_sites = len(layout.samples), len(layout.sites)
    axes = {
        "sample": (layout.samples, np.repeat(np.arange(n_samples), n_sites)),
        "site": (layout.sites, np.tile(np.arange(n_sites), n_samples)),
    }
    columns: dict[str, Any] = {}
    for axis, (frame, rows) in axes.items():
        own = {name: key for name, (of, key) in table.described.items() if of == axis}
        own = {name: key for name, key in own.items() if key in frame}
        apart = bool(own) and not frame.duplicated(list(own.values())).any()
        if not apart and (len(frame) > 1 or (axis == "site" and not columns and not own)):
            own[axis] = axis
        columns |= {name: frame[key].to_numpy()[rows] for name, key in own.items()}
    order = [name for name in table.described if name in columns]
    return pd.DataFrame({name: columns[name] for name in dict.fromkeys([*order, *columns])})


def _guard(text: Any) -> Any:
    risky = isinstance(text, str) and re.match(r"\s*[=+@-]", text) and not NUMBER.fullmatch(text)
    return f"'{text}" if risky else text
