"""A table's curves under one reading: their values, their times and the columns about them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, OpenChoice
from boldwarp._utils.limits import check_limit
from boldwarp._utils.names import first_repeat, name_key
from boldwarp._utils.validation import Floats
from boldwarp.io.tables.cells import Cells
from boldwarp.io.tables.dates import Axis, family
from boldwarp.io.tables.down import Reading
from boldwarp.io.tables.readings import ROLES


@dataclass(frozen=True)
class Curves:
    """Values (n_curves, n_times), increasing times and how they were typed, and a row per curve."""

    values: Floats
    axis: Axis
    time_names: list[str]
    about: Cells
    columns: list[int]


def take_rows(cells: Cells, reading: Reading) -> Curves:
    """Return the curves of a table that has one in each row."""
    time, names = reading.axis.values, [cells.names[column] for column in reading.values]
    if (position := first_repeat(time)) is not None:
        raise InputError(
            f"{cells.path}: two columns hold the time {names[position]!r}; set `value_column` or `times`."
        )
    about = cells.without(reading.values)
    order = np.argsort(time) if (np.diff(time) < 0).any() else slice(None)
    names = np.array(names)[order].tolist() if cells.header else []
    return Curves(
        cells.numbers(reading.values)[:, order],
        replace(reading.axis, values=time[order]),
        names,
        about,
        reading.values,
    )


def take_down(cells: Cells, reading: Reading, settings: dict[str, Any]) -> Curves:
    """Return the curves of a table whose time runs down, on the union of their times."""
    curve, columns, times = reading.curve, reading.values, reading.axis.values
    assert curve is not None
    if reading.layout == "long" and len(columns) > 1 and not settings["value_column"]:
        columns = _measures(cells, columns)
    if not reading.time and curve.any():  # each curve counts its own rows
        times = (
            np.argsort(np.argsort(curve, kind="stable"))
            - np.r_[0.0, np.bincount(curve).cumsum()][curve]
        )
    time, first, point = np.unique(times, return_index=True, return_inverse=True)
    if (slots := pd.Index(curve * len(time) + point)).has_duplicates:
        row = int(np.argmax(slots.duplicated()))
        owner = " ".join(cells.only(reading.keys).grid[row].strings())
        fault = f"is a repeated time{f' for {owner!r}' if owner else ''}; remove the row, or list the time's other parts under `time_column`, or the columns that tell curves apart under `sample_column` or `site_column`"
        raise cells.fault(row, reading.time[-1], fault)
    starts = np.unique(curve, return_index=True)[1]
    where = f"{cells.path} ({len(starts):,} curves on {len(time):,} different times; rounding the times makes fewer)"
    check_limit("values", len(starts) * len(columns) * len(time), where)
    check_limit("gaps in a table", (len(starts) * len(time) - len(cells)) * len(columns), where)
    values = np.full((len(starts), len(columns), len(time)), np.nan)
    excluded = set(map(name_key, settings["exclude"] if reading.layout == "columns" else ()))
    if wanted := [
        i for i, c in enumerate(columns) if not excluded or name_key(cells.names[c]) not in excluded
    ]:
        parsed = np.full((len(cells), len(columns)), np.nan)
        parsed[:, wanted if excluded else slice(None)] = cells.numbers([columns[i] for i in wanted])
        values[curve, :, point] = parsed
    about = Cells.of(cells.path, ["curve"], zip(cells.only(columns).names))
    if (twice := first_repeat(about.typed(0))) is not None:
        raise InputError(
            f"{cells.path}: two columns are called {about.typed(0)[twice]!r}; rename or remove one."
        )
    if reading.layout == "long":
        steady = cells.only(_steady(cells, reading, columns, starts[curve], settings))
        measure = replace(about, names=["variable"]).rows(np.tile(range(len(columns)), len(starts)))
        about = steady.rows(starts.repeat(len(columns)))
        about = about.beside(measure) if columns[1:] else about
    names = cells.rows(first).typed(reading.time[0]) if len(reading.time) == 1 else []
    names = names if first_repeat(names) is None else []  # a clock that has come round again
    return Curves(
        values.reshape(-1, len(time)), replace(reading.axis, values=time), names, about, columns
    )


def _measures(cells: Cells, columns: list[int]) -> list[int]:
    """Of several measures in a long table, the one called value, or a series such as roi1, roi2."""
    names = cells.only(columns).names
    if (value := cells.find("value")) in columns:
        return [value]
    if len(kinds := set(map(family, names))) == 1 and None not in kinds:
        return columns
    options = [
        *({"value_column": name} for name in names[:5]),
        {"value_column": cells.spans(columns)},
    ]
    raise OpenChoice(f"{cells.path} has several measures; take one, or each as a site", options)


def _steady(
    cells: Cells, reading: Reading, values: list[int], firsts: Any, settings: Any
) -> list[int]:
    """The columns that are the same all along each curve, as its label and its region have to be."""
    needed = [cells.find(settings[role] or "label") for role in ROLES[2:]]
    steady = []
    for column in sorted(set(range(len(cells.names))) - {*reading.time, *values}):
        different, codes = cells.distinct(column)
        if column in (*reading.keys, *needed):
            different.labels(column, gaps=column in needed)  # stops at two spellings of one name
        if not (changes := codes != codes[firsts]).any():
            steady.append(column)
        elif column in needed:
            row = int(np.argmax(changes))
            raise cells.fault(
                row,
                column,
                f"differs from line {cells.lines[firsts[row]]}, of the same curve; correct one",
            )
    return steady
