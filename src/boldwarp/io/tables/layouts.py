"""A table's curves under its one plausible reading. A tie between readings is never broken."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, OpenChoice
from boldwarp._utils.limits import check_limit
from boldwarp._utils.names import first_repeat, name_key
from boldwarp._utils.validation import Floats, Ints
from boldwarp.io.tables.across import across_readings
from boldwarp.io.tables.cells import Cells, first_rows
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
    given = Given.of(cells, settings)
    found = [] if given.layout == "rows" else down_readings(cells, given)
    if given.layout == "rows" or (given.layout == "auto" and not given.time):
        found += across_readings(cells, given, list(found))
    if not found:
        raise InputError(f"{cells.path} holds no curves: no bare numbers beside the times.")
    most = max(reading.support for reading in found)
    best = [reading for reading in found if reading.support == most]
    if {reading.layout for reading in best} - {"long"} == {"columns"}:  # a time that needs no keys
        best = [reading for reading in best if reading.layout == "columns"]
    elif best[1:]:
        cause = f"{cells.path} can be read in {len(best)} ways"
        raise OpenChoice(cause, [reading.settings(cells) for reading in best])
    if (reading := min(best, key=lambda reading: reading.fault is not None)).fault:
        raise reading.fault
    return _rows(cells, reading) if reading.layout == "rows" else _down(cells, reading, given)


def _rows(cells: Cells, reading: Reading) -> Curves:
    order = np.argsort(time := reading.axis.values)
    columns = np.take(reading.values, order).tolist()
    if (twice := first_repeat(time[order])) is not None:
        fault = f"two columns hold the time {cells.names[columns[twice]]!r}"
        raise InputError(f"{cells.path}: {fault}; set `value_column` or `times`.")
    names = cells.only(columns).names if cells.header else []
    return Curves(reading, cells.numbers(columns), time[order], names, cells.without(columns))


def _down(cells: Cells, reading: Reading, given: Given) -> Curves:
    """Curves that each have their own times are NaN at the others'."""
    curve, long = reading.curve, reading.layout == "long"
    columns = _measures(cells, reading.values) if long and not given.values else reading.values
    names, starts = cells.only(columns).names, first_rows(curve)
    if (twice := first_repeat(names)) is not None:
        raise InputError(f"{cells.path}: two columns are called {names[twice]!r}; rename one.")
    times = reading.axis.values if reading.time else pd.Series(curve).groupby(curve).cumcount()
    point, time = pd.factorize(np.asarray(times, float), sort=True)
    where = f"{cells.path} ({len(starts):,} curves at {len(time):,} times; round the times)"
    check_limit("gaps in a table", (len(starts) * len(time) - len(cells)) * len(columns), where)
    if (slots := pd.Index(curve * len(time) + point)).has_duplicates:
        owner = " ".join(cells.only(reading.keys).text[row := int(np.argmax(slots.duplicated()))])
        fault = f"is a repeated time{f' for {owner!r}' * bool(owner)}; remove the row, or list the "
        fault += "time's parts under `time_column`, or what names a curve under `sample_column`"
        fault += ". Daylight saving needs a zone, as in 02:00+01:00" * bool(reading.axis.origin)
        raise cells.fault(row, reading.time[-1], fault)
    unread = set(map(name_key, given.exclude))
    wanted = [not unread or name_key(name) not in unread for name in names]
    values = np.full((len(starts) * len(time), len(columns)), np.nan)
    place = (slots, slice(None)) if all(wanted) else np.ix_(slots, wanted)
    values[place] = cells.numbers(np.compress(wanted, columns).tolist())
    values = values.reshape(len(starts), len(time), -1).swapaxes(1, 2).reshape(-1, len(time))
    about = Cells.of(cells.path, ["variable" if long else "curve"], zip(names))
    if long:
        others = sorted(set(range(len(cells.names))) - {*reading.time, *columns})
        steady = [c for c in others if _is_steady(cells, c, starts[curve], reading, given)]
        own = cells.only(steady).rows(starts.repeat(len(columns)))
        about = own.beside(about.rows(np.arange(len(own)) % len(about))) if columns[1:] else own
    rows = np.empty(len(time), int)
    rows[point] = np.arange(len(cells))
    typed = cells.rows(rows).typed(*reading.time) if len(reading.time) == 1 else []
    typed = [] if first_repeat(typed) else typed  # a clock may have come round again
    return Curves(replace(reading, values=columns), values, time, typed, about)


def _measures(cells: Cells, columns: list[int]) -> list[int]:
    """Of a long table's measures, the one called value, or a series such as roi1, roi2."""
    names, value = cells.only(columns).names, cells.find("value")
    kinds = {family(name)[0] for name in names}
    if value in columns or len(names) == 1 or (len(kinds) == 1 and None not in kinds):
        return [value] if value in columns else columns
    options = [{"value_column": choice} for choice in (*names[:5], spans(cells, columns))]
    raise OpenChoice(f"{cells.path} has several measures; take one, or each as a site", options)


def _is_steady(cells: Cells, c: int, starts: Ints, reading: Reading, given: Given) -> bool:
    """Tell whether a column is the same all along each curve, as its label has to be."""
    needed = c in given.about or cells.names[c].casefold() in ("label", "region")
    if needed or c in reading.keys:
        cells[c].different.labels(c, gaps=needed)  # stops at two spellings of one name
    if (changes := cells[c].codes != cells[c].codes[starts]).any() and needed:
        raise cells.fault(int(np.argmax(changes)), c, "differs from the curve's first row")
    return not changes.any()
