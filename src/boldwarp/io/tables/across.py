"""The readings of a table whose time runs across the header: a curve per row."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from boldwarp._utils.errors import InputError, OpenChoice
from boldwarp._utils.messages import listed
from boldwarp.data.units import SECONDS
from boldwarp.io.tables.cells import Cells
from boldwarp.io.tables.dates import Axis, family, text_times, unwrapped
from boldwarp.io.tables.down import Clue, Given, Reading
from boldwarp.io.tables.vocabulary import NAMING, hint

_VISIT = re.compile(r"base ?line|bl|pre|post|screening|start|end|final|follow.?up", re.I)
_DIVISIONS = {"day": (24, 48, 96, 144, 288, 1440), "month": (31,), "year": (12, 52, 53, 365, 366)}


def across_readings(
    cells: Cells, settings: dict[str, Any], given: Given, rivals: list[Reading]
) -> Iterator[Reading]:
    """Yield a reading for each series of column names, such as t0, t1, t2."""
    families: dict[Any, list[int]] = {}
    free = sorted(set(range(len(cells.names))) - set(given["taken"]))
    for column in free:
        families.setdefault(
            family(cells.names[column]) if cells.hints[column] is None else None, []
        ).append(column)
    series = [
        columns for kind, columns in families.items() if kind is not None and len(columns) > 2
    ]
    series = [columns for columns in series if 2 * len(columns) > max(map(len, series))]
    if given["values"] or (settings["layout"] == "rows" and not series):
        series = [
            given["values"] or [c for c in free if cells.hints[c] is None and cells.has_numbers(c)]
        ]
    for columns in filter(lambda columns: len(columns) > 2 or not rivals, series):
        if not given["values"] and cells.names[columns[0] - 1].casefold() == "baseline":
            columns = [columns[0] - 1, *columns]
        reading = Reading(
            "rows",
            Clue.FORCED,
            [],
            columns,
            Axis(np.arange(len(columns), dtype=float), "time (points)"),
        )
        reading = replace(reading, support=_support(cells, reading, given, rivals))
        if reading.support >= max((rival.support for rival in rivals), default=0):
            try:
                yield replace(
                    reading,
                    axis=_times(cells, reading, settings["times"]),
                    fault=None if given["values"] else _strays(cells, columns, free),
                )
            except InputError as fault:
                yield replace(reading, fault=fault)


def _times(cells: Cells, reading: Reading, times: list[float] | None) -> Axis:
    names = [cells.names[column] for column in reading.values]
    if times and len(times) != len(names):
        raise InputError(
            f"times: {len(times)} are given for the {len(names)} columns {listed(names)}."
        )
    if times or not cells.header or not any(family(name) is not None for name in names):
        return Axis(np.array(times, float)) if times else reading.axis
    header = replace(Cells.of(cells.path, ["the header"], zip(names)), dates=cells.dates)
    return unwrapped(text_times(header, 0), np.zeros(len(names), int))


def _support(cells: Cells, reading: Reading, given: Given, rivals: list[Reading]) -> Clue:
    """Rows need names, or a header that reads as times. Where time also runs down, the finer wins."""
    columns, last = reading.values, cells.names[reading.values[-1]]
    others = sorted(set(range(len(cells.names))) - set(columns))
    kind, clocks = family(last), [rival for rival in rivals if rival.support >= Clue.FLAWED]
    timing = {column for rival in clocks for column in rival.time}
    words = [c for c in others if c not in timing and not cells.has_numbers(c)]
    counter = (
        any(rival.time and cells.hints[rival.time[0]] == "subject" for rival in rivals)
        and not given["label_column"]
        and "repeat" not in cells.hints
    )
    naming = given["keys"] + [c for c in others if cells.hints[c] in NAMING and not counter]
    lead = [c for c in others[:2] if c in words and (c == 0 or cells.hints[0] == "index")]
    unit = _unit(cells, last)
    timed = bool(
        unit
        or kind in (("t",), ("time",))
        or (
            kind in ((), ("x",))
            and re.search(r"\d[.,]\d", " ".join(cells.names[c] for c in columns[:9]))
        )
    )
    apart = [c for c in naming + lead if len(cells.distinct(c)[0]) == len(cells)]
    clue = (
        Clue.NAMED
        if naming or apart
        else Clue.FLAWED
        if lead
        else Clue.PLACE
        if timed or counter
        else Clue.FORCED
    )
    if hint(" ".join(kind or ())) in (*NAMING, "repeat") or not (
        timed or 2 * len(columns) >= len(cells.names)
    ):
        return min(clue, Clue.FAINT)  # ch1, ch2, ch3 are curves, and a few scores are covariates
    units = [
        rival.axis.unit or ("year" if cells.find("age") in rival.time else "ms") for rival in clocks
    ]
    finer = all(SECONDS[unit or "ms"] < SECONDS[own] for own in units)
    if (timed and (naming or (unit and units)) and finer) or any(
        cells.hints[c] == "subject" for c in apart
    ):
        return Clue.FINER
    if any(
        len(columns) in _DIVISIONS.get(r.axis.unit or "", ())
        and (r.axis.origin or r.axis.unit == "year")
        for r in clocks
    ):
        return Clue.FINER if words or naming else Clue.NAMED  # a date beside 24 numbered columns
    rival = max((rival.support for rival in rivals), default=Clue.FORCED)
    return rival if clue < rival <= Clue.PLACE and _is_smoother_across(cells, columns) else clue


def _unit(cells: Cells, name: str) -> str | None:
    try:
        return text_times(Cells.of(cells.path, [""], [[name]]), 0).unit
    except InputError:
        return "day" if family(name) == ("<date>",) else None


def _is_smoother_across(cells: Cells, columns: list[int]) -> bool:
    """With no name to go by, values that follow on along rows and not down columns raise a doubt."""
    if min(len(cells), len(columns)) < 6:
        return False
    values = np.nan_to_num(cells.rows(slice(200)).numbers(columns[1:200]))
    values -= values.mean(axis=0)
    values -= values.mean(axis=1, keepdims=True)
    across, down = ((v[:, 1:] * v[:, :-1]).sum() for v in (values, values.T))
    return bool(across - max(down, 0) > 0.45 * (values**2).sum() > 0)


def _strays(cells: Cells, series: list[int], free: list[int]) -> InputError | None:
    """Columns outside the series that lie among it, or are named as a visit or a time is."""
    strays = [
        column
        for column in sorted(set(free) - set(series))
        if cells.hints[column] is None and cells.has_numbers(column)
        if series[0] < column < series[-1]
        or _VISIT.fullmatch(name := cells.names[column])
        or (
            family(name) is not None
            and (_unit(cells, name) or family(name)[:1] == family(cells.names[series[-1]])[:1])
        )
    ]
    cause = f"{cells.path}: {listed(cells.names[c] for c in strays)} may be a point of the curves, or only describe them"
    options = [
        {"value_column": cells.spans(sorted(series + strays)), "times": "LIST"},
        {"value_column": cells.spans(series)},
    ]
    return OpenChoice(cause, options) if strays else None
