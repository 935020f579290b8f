"""A table's curves under its one plausible reading. A tie between readings is never broken."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, OpenChoice
from boldwarp._utils.limits import check_limit
from boldwarp._utils.names import first_repeat, name_key
from boldwarp._utils.validation import Floats
from boldwarp.io.tables.across import across_readings
from boldwarp.io.tables.cells import Cells
from boldwarp.io.tables.dates import family
from boldwarp.io.tables.down import down_readings
from boldwarp.io.tables.readings import Given, Reading, spans


@dataclass(frozen=True)
class Curves:
    """Values (n_curves, n_times), their increasing times, those as typed, and a row per curve."""

    reading: Reading
    values: Floats
    time: Floats
    time_names: list[str]
    about: Cells


def read_layout(cells: Cells, settings: dict[str, Any]) -> Curves:
    """Return the curves in `cells`, under the reading that has the most support."""
    given = Given(cells, settings)
    found = [] if given.layout == "rows" else list(down_readings(cells, given))
    if given.layout == "rows" or (given.layout == "auto" and given.time is None):
        found += across_readings(cells, given, list(found))
    if not found:
        raise InputError(f"{cells.path} holds no curves: no numbers beside the times.")
    most = max(reading.support for reading in found)
    best = [reading for reading in found if reading.support == most]
    if best[1:] and any(
        reading.layout != "columns" for reading in best
    ):  # clocks in one order agree
        ways = [
            f"{len(cells):,} curves in rows"
            if r.layout == "rows"
            else f"{(r.curve.max() + 1) * len(r.values):,} curves down the rows"
            for r in best
        ]
        raise OpenChoice(
            f"{cells.path} may hold {' or '.join(ways)}", [r.settings(cells) for r in best]
        )
    if (reading := min(best, key=lambda reading: reading.fault is not None)).fault:
        raise reading.fault
    return (
        _rows(cells, reading)
        if reading.layout == "rows"
        else _down(cells, reading, given, settings["exclude"])
    )


def _rows(cells: Cells, reading: Reading) -> Curves:
    time, names = reading.axis.values, np.array(cells.only(reading.values).names, object)
    if (twice := first_repeat(time)) is not None:
        fix = "set `value_column` or `times`"
        raise InputError(f"{cells.path}: two columns hold the time {names[twice]!r}; {fix}.")
    order = np.argsort(time)
    values, about = cells.numbers(np.take(reading.values, order)), cells.without(reading.values)
    return Curves(reading, values, time[order], names[order].tolist() * cells.header, about)


def _down(cells: Cells, reading: Reading, given: Given, exclude: list[str]) -> Curves:
    """Curves that each have their own times are NaN at the others'."""
    curve, long = reading.curve, reading.layout == "long"
    columns = _measures(cells, reading.values) if long and not given.values else reading.values
    times = (
        reading.axis.values if reading.time else pd.Series(curve).groupby(curve).cumcount() * 1.0
    )
    point, time = pd.factorize(np.asarray(times), sort=True)
    if (slots := pd.Index(curve * len(time) + point)).has_duplicates:
        owner = " ".join(cells.only(reading.keys).text[row := int(np.argmax(slots.duplicated()))])
        fault = f"is a repeated time{f' for {owner!r}' * bool(owner)}; remove the row, or list the "
        fault += "time's parts under `time_column`, or what names a curve under `sample_column`"
        raise cells.fault(row, reading.time[-1], fault)
    starts, first = (np.flatnonzero(~pd.Index(each).duplicated()) for each in (curve, point))
    where = f"{cells.path} ({len(starts):,} curves at {len(time):,} times; round the times)"
    check_limit("gaps in a table", (len(starts) * len(time) - len(cells)) * len(columns), where)
    about = Cells.of(
        cells.path, ["variable" if long else "curve"], zip(names := cells.only(columns).names)
    )
    if (twice := first_repeat(names)) is not None:
        raise InputError(f"{cells.path}: two columns are called {names[twice]!r}; rename one.")
    unread = set(map(name_key, exclude))
    wanted = np.flatnonzero([not unread or name_key(name) not in unread for name in names])
    values = np.full((len(starts), len(columns), len(time)), np.nan)
    values[curve[:, None], wanted, point[:, None]] = cells.numbers(np.take(columns, wanted))
    if long:
        steady = [
            c
            for c in range(len(cells.names))
            if c not in reading.time + columns and _is_steady(cells, c, reading, given)
        ]
        own = cells.only(steady).rows(starts.repeat(len(columns)))
        about = (
            own.beside(about.rows(np.tile(range(len(columns)), len(starts))))
            if columns[1:]
            else own
        )
    typed = (
        cells.rows(first[np.argsort(point[first])]).typed(*reading.time)
        if len(reading.time) == 1
        else []
    )
    typed *= first_repeat(typed) is None  # a clock may have come round again
    return Curves(
        replace(reading, values=columns), values.reshape(-1, len(time)), time, typed, about
    )


def _measures(cells: Cells, columns: list[int]) -> list[int]:
    """Of a long table's measures, the one called value, or a series such as roi1, roi2."""
    names, value = cells.only(columns).names, cells.find("value")
    if (
        value in columns
        or len(names) == 1
        or {family(n)[0] for n in names} == {family(names[0])[0] or "none"}
    ):
        return [value] if value in columns else columns
    options = [{"value_column": choice} for choice in (*names[:5], spans(cells, columns))]
    raise OpenChoice(f"{cells.path} has several measures; take one, or each as a site", options)


def _is_steady(cells: Cells, column: int, reading: Reading, given: Given) -> bool:
    """Tell whether a column is the same all along each curve, as its label has to be."""
    different, codes = cells.distinct(column)
    needed = column in given.about or cells.names[column].casefold() in ("label", "region")
    if needed or column in reading.keys:
        different.labels(column, gaps=needed)  # stops at two spellings of one name
    changes = (
        codes != pd.Series(codes).groupby(reading.curve).transform("first")
        if column not in reading.keys
        else np.zeros(1, bool)
    )
    if needed and changes.any():
        raise cells.fault(int(np.argmax(changes)), column, "differs from the curve's first row")
    return not changes.any()
