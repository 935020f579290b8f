"""The three shapes of a table of curves, each read into values, times and describing columns."""

import re
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.messages import listed
from boldwarp._utils.names import name_key
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Table
from boldwarp.io.tables.cells import NUMBER, Cells, first_repeat
from boldwarp.io.tables.dates import dates_as_times, is_date, numbers_as_dates
from boldwarp.io.tables.grids import MISSING, Grid
from boldwarp.io.tables.sheets import SAMPLE_COLUMNS, SITE_COLUMNS

Settings = dict[str, Any]

MIN_POINTS = 3
NAME_COLUMNS = (*SITE_COLUMNS, *SAMPLE_COLUMNS, "id", "name", "curve", "label")

# A time column's name may carry a unit, as in "Time (s)" or age_years.
_TIME_NAME = re.compile(
    r"(t|times?|timestamp|timepoint|datetime|date|days?|age|seconds|hours?|minutes|week|month|year)"
    r"([ _.]*[(\[].*|[ _.](s|ms|sec|min|h|seconds|minutes|hours|days|weeks|months|years))?"
)
_COUNTERS = ("index", "volume", "frame", "scan")
_NUMBERED = re.compile(r"(\D*?)(-?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(\D*)")


@dataclass(frozen=True)
class Curves:
    """Values (n_curves, n_times) on an increasing time axis; `about` has a row per curve.

    `clocks` names the columns that were passed over as a second count of time.
    """

    values: Floats
    time: Floats
    about: Cells
    table: Table
    time_label: str
    value_label: str = "value"
    clocks: tuple[str, ...] = ()


def read_layout(cells: Cells, settings: Settings) -> Curves:
    """Return the curves in `cells`, in the layout that `settings` give or that the table has."""
    layout = settings["layout"] if settings["layout"] != "auto" else _layout(cells, settings)
    curves = {"columns": _columns, "rows": _rows, "long": _long}[layout](cells, settings)
    if len(curves.time) < MIN_POINTS:
        raise InputError(
            f"{cells.path}: read with `layout: {layout}`, its curves have {len(curves.time)} time "
            f"points; they need at least {MIN_POINTS}."
        )
    check_limit("points per curve", len(curves.time), cells.path)
    if (np.diff(curves.time) < 0).any():
        order = np.argsort(curves.time)
        table = replace(curves.table, time_names=[curves.table.time_names[i] for i in order])
        curves = replace(
            curves, values=curves.values[:, order], time=curves.time[order], table=table
        )
    if settings["tr"] is None:
        return curves
    steps = (curves.time - curves.time[0]) / np.diff(curves.time).min()
    if not np.allclose(steps, steps.round(), rtol=0.01):
        raise InputError(f"{cells.path} has uneven times of its own; remove `tr`.")
    return replace(curves, time=settings["tr"] * steps.round(), time_label="time (s)")


def _layout(cells: Cells, settings: Settings) -> str:
    if settings["value_column"]:
        return "long"
    series = _series(cells)
    others = set(range(len(cells.names))) - set(series)
    named = bool(settings["site_column"] or settings["sample_column"])
    named = named or any(cells.find(name) in others for name in NAME_COLUMNS)
    time = _named_time(cells, settings)
    if time is not None and time not in series:
        repeats = len(set(cells.typed(time))) <= len(cells) * 2 / 3
        if repeats and (named or len(others) == 3 or any(_is_words(cells, c) for c in others)):
            return "long"
        if not (series and named):
            return "columns"
    if not series:
        return "columns"
    # With no other column, t0 or 0.5 is a time, but 1 or V1 is a curve's name.
    timed = not others and re.match(r"(t|time)[ _.]?-?\d|-?\d+[.,]\d", cells.names[1].casefold())
    return "rows" if named or timed or (0 in others and _is_words(cells, 0)) else "columns"


def _columns(cells: Cells, settings: Settings) -> Curves:
    column = _named_time(cells, settings)
    if settings["time_column"] == "auto" and (
        column is None or (column and _wanders(cells, column))
    ):
        column = 0 if _starts_with_time(cells) else None  # further right, T may be a temperature
    if column is None:
        time, label = np.arange(len(cells), dtype=float), "time (points)"
        table = Table("columns", None)
    else:
        time, label = _column_times(cells, column)
        table = Table("columns", cells.names[column], cells.typed(column))
        if (row := first_repeat(time)) is not None:
            fault = "is a repeated time; keep one row for each or, for a row per observation, set"
            raise cells.fault(row, column, f"{fault} `layout: long`")
    curves = [c for c, name in enumerate(cells.names) if c != column and name]
    clocks = [c for c in curves if _is_clock(cells, c)]
    curves = [c for c in curves if c not in clocks]
    names = [cells.names[c] for c in curves]
    keys = list(map(name_key, names))
    if (position := first_repeat(keys)) is not None:
        name = names[position]
        raise InputError(f"{cells.path}: two columns are called {name!r}; rename or remove one.")
    excluded = set(map(name_key, settings["exclude"]))
    numeric = np.array(
        [key not in excluded and cells.has_numbers(c) for c, key in zip(curves, keys, strict=True)],
        bool,
    )
    values = np.full((len(curves), len(time)), np.nan)
    values[numeric] = cells.numbers(list(compress(curves, numeric))).T
    about = Cells.of(cells.path, ["curve"], zip(names))
    return Curves(values, time, about, table, label, clocks=tuple(cells.only(clocks).names))


def _rows(cells: Cells, settings: Settings) -> Curves:
    series = _series(cells)
    names = [cells.names[column] for column in series]
    label = "time"
    if not series:  # names such as Jan, Feb: the numeric columns, in order
        keys = ("site_column", "sample_column", "label_column", "group_column")
        taken = [name for key in keys for name in np.atleast_1d(settings[key] or [])]
        naming = {cells.find(name) for name in (*taken, *NAME_COLUMNS, "")}
        series = [c for c in range(len(cells.names)) if c not in naming and cells.has_numbers(c)]
        names, time = [cells.names[c] for c in series], np.arange(len(series), dtype=float)
    elif is_date(names[0]):

        def complaint(position: int, fault: str) -> InputError:
            return InputError(f"{cells.path}: the column name {names[position]!r} {fault}.")

        time, label = dates_as_times(names, cells.dates, complaint)
    else:
        time = np.array([float(_NUMBERED.sub(r"\2", name).replace(",", ".")) for name in names])
    if (position := first_repeat(time)) is not None:
        raise InputError(f"{cells.path}: two columns hold the time {names[position]!r}.")
    about = cells.without(series)
    if not about.names or (len(about.names) == 1 and about.find("label") is not None):
        numbers = Grid.of([str(row + 1)] for row in range(len(cells)))
        about = replace(cells, names=["curve"], grid=numbers).beside(about)
    return Curves(cells.numbers(series), time, about, Table("rows", None, names), label)


def _long(cells: Cells, settings: Settings) -> Curves:
    if (column := _named_time(cells, settings)) is None:
        raise InputError(f"{cells.path}: set `time_column` to one of {listed(cells.names, 20)}.")
    value = _value_column(cells, column, settings)
    times, label = _column_times(cells, column)
    time, first, point = np.unique(times, return_index=True, return_inverse=True)
    about = cells.without([column, value])
    curve = _curve_numbers(about, point, settings)
    if (row := first_repeat(curve * len(time) + point)) is not None:
        fault = f"is a repeated time for {' '.join(about.text[row, :3])!r}; remove the row, or list"
        fault += " the columns that tell curves apart under `sample_column` or `site_column`"
        raise cells.fault(row, column, fault)
    starts = np.unique(curve, return_index=True)[1]
    check_limit("points per curve", len(time), cells.path)
    check_limit("values", len(starts) * len(time), cells.path)
    values = np.full((len(starts), len(time)), np.nan)
    values[curve, point] = cells.numbers([value])[:, 0]
    about = about.only(_steady_columns(about, starts[curve], settings)).rows(starts)
    table = Table("long", cells.names[column], cells.rows(first).typed(column))
    return Curves(values, time, about, table, label, cells.names[value])


def _curve_numbers(about: Cells, point: Ints, settings: Settings) -> Ints:
    """Number each row's curve by its site and sample and, while times repeat, by other columns."""
    given = [*(settings["sample_column"] or ()), *(settings["site_column"] or ())]
    usual = [about.find(*SITE_COLUMNS), about.find(*SAMPLE_COLUMNS)]
    keys = [*map(about.column, given), *(column for column in usual if column is not None)]
    counters = [about.find(name) for name in ("id", "session", "run", "trial", "repeat")]
    spare = [
        column
        for column, name in enumerate(about.names)
        if name and (not keys or column in counters or not about.has_numbers(column))
    ]
    curve = np.zeros(len(point), int)
    for column in dict.fromkeys(keys + spare):
        if column in keys or pd.Index(curve * len(point) + point).has_duplicates:
            names = pd.factorize(about.labels(column, gaps=column not in keys))[0] + 1
            curve = pd.factorize(curve * (len(point) + 1) + names)[0]
    return curve


def _steady_columns(about: Cells, first_rows: Ints, settings: Settings) -> list[int]:
    """The columns that are the same all along each curve, as its name and label have to be."""
    steady = []
    for column in range(len(about.names)):
        needed = _describes(about, column, settings)
        cells = about.labels(column, gaps=True) if needed else about.text[:, column]
        if not (changes := cells != cells[first_rows]).any():
            steady.append(column)
        elif needed:
            row = int(np.argmax(changes))
            fault = (
                f"differs from line {about.lines[first_rows[row]]}, of the same curve; correct one"
            )
            raise about.fault(row, column, fault)
    return steady


def _describes(about: Cells, column: int, settings: Settings) -> bool:
    """Tell whether a column names or places a curve."""
    roles = [settings[f"{role}_column"] for role in ("label", "group", "region")]
    roles += [*(settings["sample_column"] or ()), *(settings["site_column"] or ())]
    return name_key(about.names[column]) in map(name_key, (*roles, *NAME_COLUMNS, "region"))


def _value_column(cells: Cells, time: int, settings: Settings) -> int:
    if settings["value_column"] or cells.find("value") is not None:
        return cells.column(settings["value_column"] or "value")
    options = [
        column
        for column, name in enumerate(cells.names)
        if name and column != time and not _describes(cells, column, settings)
        if cells.has_numbers(column)
    ]
    if len(options) != 1:
        names = [cells.names[column] for column in options] or cells.names
        raise InputError(f"{cells.path}: set `value_column` to one of {listed(names, 20)}.")
    return options[0]


def _series(cells: Cells) -> list[int]:
    """The columns whose names are dates, or one text around a number, as t0, t1, t2 are."""
    families: dict[object, list[int]] = {}
    for column, name in enumerate(cells.names):
        if is_date(name):
            families.setdefault("dates", []).append(column)
        elif numbered := _NUMBERED.fullmatch(name):
            families.setdefault((numbered[1].casefold(), numbered[3]), []).append(column)
    largest = max(families.values(), key=len, default=[])
    return largest if len(largest) >= max(MIN_POINTS, len(cells.names) / 2) else []


def _is_words(cells: Cells, column: int) -> bool:
    first = next((cell for cell in cells.typed(column) if cell not in MISSING), "0")
    return not is_date(first) and not cells.has_numbers(column)


def _named_time(cells: Cells, settings: Settings) -> int | None:
    """The time column that the settings name, or that has a name like time."""
    if (given := settings["time_column"]) != "auto":
        return None if given is None else cells.column(given)
    options = [c for c, name in enumerate(cells.names) if _TIME_NAME.fullmatch(name.casefold())]
    # Beside time, a column such as age or year is a covariate: time has the most values.
    return max(options, key=lambda c: len(set(cells.typed(c))), default=None)


def _is_clock(cells: Cells, column: int) -> bool:
    name = cells.names[column].casefold()
    return bool(_TIME_NAME.fullmatch(name) or name in _COUNTERS) and not _wanders(cells, column)


def _wanders(cells: Cells, column: int) -> bool:
    """Tell whether a column goes up and down as only a signal does; a shuffled grid does not."""
    if not cells.is_numeric(column):
        return False
    values = cells.numbers([column])[:, 0]
    steps, spacing = np.diff(values[~np.isnan(values)]), np.diff(np.unique(values))
    wrong_way = min((steps > 0).sum(), (steps < 0).sum())
    is_grid = len(spacing) == len(steps) > 0 and np.allclose(spacing, spacing[0], rtol=1e-3)
    return not is_grid and bool(wrong_way > max(1, len(steps) / 20))


def _starts_with_time(cells: Cells) -> bool:
    """The first column is time unless it is plainly a curve. If it is nearly in order, ask."""
    if not cells.is_numeric(0):
        return True
    steps = np.diff(cells.numbers([0])[:, 0])
    if _wanders(cells, 0) or not steps.any():
        return False
    rarer = min(steps > 0, steps < 0, key=np.count_nonzero)
    if rarer.any():
        fault = f"is out of order; set `time_column: {cells.names[0]}` to sort by this column, or"
        raise cells.fault(
            int(np.argmax(rarer)) + 1, 0, f"{fault} `time_column: none` if it is a curve"
        )
    return True


def _column_times(cells: Cells, column: int) -> tuple[Floats, str]:
    texts, form = cells.typed(column), cells.dates
    if form is None and "date" in name_key(cells.names[column]).replace("_", " ").split():
        texts = numbers_as_dates(texts)
    if form is None and (NUMBER.fullmatch(texts[0]) or not is_date(texts[0])):
        if not cells.has_numbers(column):
            fault = (
                "is not a number or a date; set `time_column` (none, if there is no such column)"
            )
            raise cells.fault(0, column, f"{fault} or `layout`")
        return cells.numbers([column], gaps=False)[:, 0], cells.names[column] or "time"
    return dates_as_times(texts, form, lambda row, fault: cells.fault(row, column, fault))
