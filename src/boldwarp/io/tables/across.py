"""The readings of a table whose time runs across the header: a curve per row."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boldwarp._utils.errors import InputError, OpenChoice
from boldwarp._utils.messages import listed
from boldwarp._utils.names import words_of
from boldwarp.data.units import SECONDS
from boldwarp.io.tables.cells import Cells
from boldwarp.io.tables.dates import CALENDAR, Axis, family, text_times, unwrapped
from boldwarp.io.tables.readings import Clue, Given, Reading, counted, spans
from boldwarp.io.tables.vocabulary import MISSING, NAMING, hint

_VISIT = re.compile(r"base(line)?|bl|(pre|post)(dose|test|op|treat.*)?|screening|final|follow(up)?")
_LETTERS = ("", "x", "v", "h", "d", "w", "m", "y")  # before a number, these may stand for a unit
_DIVISIONS = {"day": (24, 48, 96, 144, 288, 1440), "month": (31,), "year": (12, 52, 53, 365, 366)}


def across_readings(cells: Cells, given: Given, rivals: list[Reading]) -> Iterator[Reading]:
    """Yield a reading for each series of names, such as t0, t1, t2, that can match its `rivals`."""
    taken, families = set(given.taken), dict[str | None, list[int]]()
    free = [c for c, hint in enumerate(cells.hints) if hint is None and c not in taken]
    for column in (c for c in free if c or cells.numeric[0] or cells.first[0] in MISSING):
        families.setdefault(family(cells.names[column])[0], []).append(column)
    series = [columns for kind, columns in families.items() if kind is not None and columns[2:]]
    series = [columns for columns in series if 2 * len(columns) > max(map(len, series))]
    if given.values or (given.layout == "rows" and not series):
        series = [given.values or list(filter(cells.numeric.__getitem__, free))]
    for columns in (columns for columns in series if columns[2 * bool(rivals) :]):
        if not given.values and cells.names[columns[0] - 1].casefold() == "baseline":
            columns = [columns[0] - 1, *columns]
        clue = _support(cells, columns, given, rivals)
        if all(clue >= rival.support for rival in rivals):
            reading = Reading("rows", clue, [], columns, counted(0), np.arange(len(cells)))
            try:
                _refuse_strays(cells, columns, [] if given.values else free)
                yield replace(reading, axis=_times(cells.only(columns), given.times))
            except InputError as fault:
                yield replace(reading, fault=fault)


def _times(cells: Cells, times: list[float] | None) -> Axis:
    if times and len(times) != len(cells.names):
        raise InputError(f"times: {len(times)} are given for {len(cells.names)} columns of values.")
    if times or not cells.header or all(family(name)[0] is None for name in cells.names):
        return Axis(np.array(times, float)) if times else counted(len(cells.names))
    header = replace(Cells.of(cells.path, ["the header"], zip(cells.names)), dates=cells.dates)
    return unwrapped(text_times(header, 0), np.zeros(len(header), int))


def _support(cells: Cells, columns: list[int], given: Given, rivals: list[Reading]) -> Clue:
    """Rows need names, or a header of times. Where time also runs down, the finer of them wins."""
    clocks = [rival for rival in rivals if rival.support >= Clue.FLAWED]
    others = set(range(len(cells.names))).difference(columns, *(clock.time for clock in clocks))
    words = [column for column in others if not cells.numeric[column]]
    # A column `sample` that counts from 1 may count recordings, or the points of one.
    samples = [c for c in others if cells.names[c].casefold() == "sample" and not given.about]
    counter = any(cells[c].counts for c in samples)
    naming = given.keys + [c for c in others if cells.hints[c] in NAMING and not counter]
    leading = [c for c in others if c in words or cells.keys[c] in ("label", "region")]
    leading = [c for c in leading if c <= (cells.hints[0] == "index")]
    leading = [c for c in leading if cells[c].codes.any() or "counter" not in cells.hints]
    apart = [c for c in naming + leading if not cells[c].repeats]
    (kind, unit), names = family(cells.names[columns[-1]]), " ".join(cells.only(columns[:9]).names)
    timed = unit or kind in ("t", "time") or (kind in ("", "x") and re.search(r"\d[.,]\d", names))
    clues = {Clue.NAMED: naming or apart, Clue.FLAWED: leading, Clue.PLACE: timed or counter}
    clue = next((clue for clue, holds in clues.items() if holds), Clue.FORCED)
    is_minor = not timed and 2 * len(columns) < len(cells.names)
    if is_minor or hint(kind or "") in (*NAMING, "repeat"):
        return min(clue, Clue.FAINT)  # a few scores are covariates, and ch1, ch2, ch3 are curves
    units = [c.axis.unit or ("year" if "age" in cells.only(c.time).keys else "ms") for c in clocks]
    finer = all(SECONDS[unit or "ms"] < SECONDS[own] for own in units)
    divides = unit and units and (not kind or kind in CALENDAR)  # rain_1h and rain_3h do not
    if (timed and finer and (naming or divides)) or "subject" in cells.only(apart).hints:
        return Clue.FINER
    dated = [c.axis.unit or "" for c in clocks if c.axis.origin or c.axis.unit == "year"]
    if (unit or kind in _LETTERS) and any(len(columns) in _DIVISIONS.get(own, ()) for own in dated):
        return (
            Clue.FINER if words or naming or unit else Clue.NAMED
        )  # such as a date beside 24 columns
    best = max((rival.support for rival in rivals), default=Clue.FORCED)
    return best if clue < best <= Clue.PLACE and _is_smoother_across(cells, columns) else clue


def _is_smoother_across(cells: Cells, columns: list[int]) -> bool:
    """With no name to go by, values that follow on along rows but not down raise a doubt."""
    values = np.nan_to_num(cells.rows(slice(200)).numbers(columns[1:200]))
    values -= values.mean(axis=0)
    values -= values.mean(axis=1, keepdims=True)
    across, down = ((v[:, 1:] * v[:, :-1]).sum() for v in (values, values.T))
    return min(values.shape) > 5 and bool(across - max(down, 0) > 0.45 * (values**2).sum() > 0)


def _refuse_strays(cells: Cells, series: list[int], free: list[int]) -> None:
    """Stop at numbers that lie among the series, or whose name or values would continue it."""
    strays, own = [], family(cells.names[series[-1]])[0] or ""
    neighbours = {series[0] - 1: series[:2], series[-1] + 1: series[:-3:-1]}
    for c in (c for c in sorted(set(free) - set(series)) if cells.numeric[c]):
        kind, unit = family(name := cells.names[c])
        is_akin = {kind, own} <= {*_LETTERS} or (kind and kind.split()[0] == own.split(" ")[0])
        is_named = unit or is_akin or any(map(_VISIT.fullmatch, words_of(name)))
        if is_named or series[0] < c < series[-1] or _continues(cells, c, *neighbours.get(c, ())):
            strays.append(c)
    if strays:
        cause = f"{cells.path}: {listed(cells.only(strays).names)} may be among the curves' points"
        points = {"value_column": spans(cells, sorted(series + strays)), "times": "LIST"}
        raise OpenChoice(cause, [points, {"value_column": spans(cells, series)}])


def _continues(cells: Cells, *columns: int) -> bool:
    """Tell whether a column follows its neighbour, curve by curve, as that follows the next."""
    if len(columns) < 3 or len(cells) < 8:
        return False
    own, end, inner = (cells[column].numbers for column in columns)
    is_near = np.abs(own - end).mean() < 3 * np.abs(end - inner).mean()
    return bool(is_near and np.std(own - end) < 0.5 * np.std(end))
