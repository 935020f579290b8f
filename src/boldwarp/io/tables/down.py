"""The readings of a table whose time runs down: a curve per column, or a row per observation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from pandas import factorize

from boldwarp._utils.errors import InputError, OpenChoice
from boldwarp._utils.validation import Floats, Ints
from boldwarp.io.tables.cells import Cells
from boldwarp.io.tables.dates import (
    Axis,
    column_times,
    family,
    is_unit,
    joined_times,
    time_parts,
    unwrapped,
)
from boldwarp.io.tables.grids import MISSING

Given = dict[str, list[int]]


class Clue(IntEnum):
    """What speaks for a reading, weakest first."""

    FORCED = 0  # only `layout` would choose it
    NOTHING = 1  # no column is time
    INDEX = 2  # a row index would do as time
    FAINT = 3  # a time that wanders, or a few numbered columns
    PLACE = 4  # the first column or a counter is in order, or the header reads as times
    FLAWED = 5  # a name says so, but the times or the rows' names repeat, or are out of order
    NAMED = 6  # a name says so, and the contents agree
    FINER = 7  # both directions are time, and this is the finer


@dataclass(frozen=True)
class Reading:
    """The columns of times, of values, and that tell a long table's curves apart.

    `curve` numbers each row's curve. `fault` is what stops the reading, if it is the one.
    """

    layout: str
    support: Clue
    time: list[int]
    values: list[int]
    axis: Axis
    keys: tuple[int, ...] = ()
    curve: Ints | None = None
    fault: InputError | None = None

    def settings(self, cells: Cells) -> dict[str, Any]:
        """Return the settings that choose this reading."""
        if self.layout == "rows":
            return {"layout": "rows", "value_column": cells.spans(self.values)}
        return {"layout": self.layout, "time_column": [cells.names[c] for c in self.time] or None}

    def summary(self, cells: Cells) -> str:
        """Return the reading in words."""
        if self.layout == "rows":
            return f"{len(cells):,} curves, a row each, along {', '.join(cells.spans(self.values)[:3])}"
        count = (1 if self.curve is None else self.curve.max() + 1) * len(self.values)
        return f"{count:,} curves along {' and '.join(repr(cells.names[c]) for c in self.time) or 'the rows'}"


def down_readings(cells: Cells, settings: dict[str, Any], given: Given) -> Iterator[Reading]:
    """Yield a reading for each column, or set of columns, that could be the time."""
    parts, named = time_parts(cells, given["taken"]), settings["time_column"]
    auto, layout = named == ["auto"], settings["layout"]
    options = (
        _options(cells, parts, given)
        if auto
        else [(list(map(cells.column, named or ())), Clue.NAMED)]
    )
    for time, clue in options:
        names = [cells.names[column] for column in time]
        reading = Reading(
            "long" if layout == "long" else "columns",
            clue,
            time,
            [],
            Axis(np.arange(len(cells), dtype=float), "time (points)"),
        )
        try:
            axis = (
                joined_times(cells, time)
                if time[1:]
                else column_times(cells, *time)
                if time
                else reading.axis
            )
        except InputError as fault:
            yield replace(
                reading,
                support=Clue.FLAWED if clue == Clue.NAMED else min(clue, Clue.INDEX),
                fault=fault,
            )
            continue
        keys, curve = _keys(cells, axis.values, time, given, layout)
        axis = unwrapped(axis, curve)
        repeats, against = _flaws(axis.values, curve)
        reading = replace(
            reading,
            axis=axis,
            keys=keys,
            curve=curve,
            layout="long" if curve.any() else reading.layout,
        )
        reading = replace(
            reading, values=given["values"] or _values(cells, reading, given["taken"] + parts)
        )
        if not reading.values or (auto and repeats == len(cells) - curve.max() - 1 > 0):
            continue  # nothing is left to be a curve, or the time stands still along each
        if auto and _wanders(axis.values, curve) and not axis.origin:
            if (
                clue < Clue.NAMED
                or names == ["T"]
                or not (time[0] == 0 or keys or "time" in names[0].casefold().split())
            ):
                continue
            clue = Clue.FAINT
        reason = None
        if against and time[0] in parts[1:] and not set(keys) & set(parts):
            reason, ways = "is only part of a timestamp", [[cells.names[c] for c in parts]]
        elif (
            auto
            and against
            and (
                clue in (Clue.INDEX, Clue.PLACE)
                or (
                    axis.unit in ("day", "week")
                    and not axis.origin
                    and against == 1
                    and axis.values[-1] < axis.values[0]
                )
            )
        ):
            reason, ways = "is out of order, so its column may or may not be the time", [names, []]
        elif auto and not time and curve.any():
            reading = replace(
                reading,
                fault=OpenChoice(
                    f"{cells.path} has a row per observation, but no column is plainly its time",
                    [{"time_column": "NAME"}, {"time_column": None}],
                ),
            )
        if reason:
            steps = np.diff(axis.values)
            row = int(np.argmax(min(steps > 0, steps < 0, key=np.count_nonzero))) + 1
            reading = replace(
                reading,
                fault=cells.fault(
                    row, time[0], reason, *({"time_column": way or None} for way in ways)
                ),
            )
        if repeats or against:
            clue = min(clue, Clue.FLAWED)
        yield replace(
            reading,
            support=Clue.FINER
            if layout == "long" and clue > Clue.INDEX and set(keys) & set(parts)
            else clue,
        )


def _options(cells: Cells, parts: list[int], given: Given) -> Iterator[tuple[list[int], Clue]]:
    """Yield the columns that could be the time, each with the clue to it."""
    if parts:
        yield from [(parts, Clue.NAMED), (parts[-1:], Clue.FAINT)]
    leading, passed = 0, set(given["taken"] + parts)
    for column, hint in enumerate(cells.hints):
        if column in passed or (hint is None and leading > 1 and cells.has_numbers(column)):
            continue
        numeric, name = cells.has_numbers(column), cells.names[column].casefold()
        kind = None if numeric else family(cells.first_row[column])
        if hint == "time" or (
            kind in (("<date>",), ("<clock>",), ("<month>",)) and hint in (None, "index")
        ):
            yield [column], Clue.NAMED
        elif hint == "counter" or (name == "sample" and cells.counts(column)):
            yield [column], Clue.PLACE
        elif hint in ("index", "id") and (name != "x" or cells.counts(column)):
            yield [column], Clue.INDEX
        elif (
            hint in (None, "repeat", "index")
            and leading < 2
            and (numeric or kind == () or (column == 0 and cells.first_row[0] not in MISSING))
        ):
            values = cells.loose_numbers(column)
            leading += (
                1 if len(set(values)) < len(cells) else 2
            )  # a column with repeats may name curves
            # Among its like, as boy1 is beside boy2, only even steps mark a column as time.
            kin = (
                column + 1 < len(cells.names)
                and family(cells.names[column + 1]) == family(name) is not None
            )
            if (
                not kin
                or np.ptp(np.diff(values)) <= 0.02 * abs(values[1] - values[0])
                or _wanders(cells.loose_numbers(column + 1), None)
            ):
                yield [column], Clue.PLACE
    yield [], Clue.NOTHING


def _keys(
    cells: Cells, time: Floats, used: list[int], given: Given, layout: str
) -> tuple[tuple[int, ...], Ints]:
    """The columns that tell curves apart: those so named and, while times repeat, others."""
    keys, curve = [], np.zeros(len(cells), int)
    if layout == "columns":
        return (), curve
    ranks = {"subject": 0, "site": 0, "id": 1, "repeat": 2, "place": 2, "time": 3, None: 3}
    spare = [
        c
        for c, hint in enumerate(cells.hints)
        if hint in ranks and c not in used and (hint or not cells.names[c][-1].isdigit())
    ]
    spare = sorted(spare[:30], key=lambda c: (ranks[cells.hints[c]], cells.has_numbers(c)))
    repeats, against = _flaws(time, curve)
    for column in dict.fromkeys(given["keys"] + [c for c in spare if c not in given["values"]]):
        rank, asked = ranks.get(cells.hints[column], 3), column in given["keys"]
        named = asked or rank == 0 or (rank == 1 and not curve.any())
        # As in `tag,time,weight`, whose tags take turns.
        leads = not keys and used == [column + 1] == [len(cells.names) - 2]
        if not (named or leads or repeats or (against and not curve.any())):
            continue
        if not asked and cells.has_numbers(column) and (cells.loose_numbers(column) % 1 > 0).any():
            continue
        own = cells.distinct(column)[1]
        split = factorize(curve * len(cells) + own)[0] if curve.any() else own
        sizes, in_runs = (
            np.sort(np.bincount(split)),
            np.count_nonzero(np.diff(split)) == split.max(),
        )
        flaws = _flaws(time, split)
        by_design = repeats > len(cells) / 10 and (
            in_runs or sizes[0] == sizes[-1] or not cells.has_numbers(column)
        )
        helps = (flaws[0] < repeats and (rank < 3 or by_design)) or (
            flaws == (0, 0) and in_runs == bool(repeats or against)
        )
        if asked or (
            (named or helps)
            and sizes[len(sizes) // 2 - (not named)] > 1
            and len(keys + used) + 1 < len(cells.names)
        ):
            keys, curve, (repeats, against) = [*keys, column], split, flaws
    return tuple(keys), curve


def _steps(values: Floats, curve: Ints | None) -> Floats:
    """The changes from row to row within each curve."""
    if curve is None:
        return np.diff(values)
    order = np.argsort(curve, kind="stable")
    return np.diff(values[order])[np.diff(curve[order]) == 0]


def _flaws(time: Floats, curve: Ints) -> tuple[int, int]:
    """How many times repeat within their curve, and how many steps go the rarer way."""
    steps = _steps(time, curve)
    if not (against := int(min((steps > 0).sum(), (steps < 0).sum()))):
        return int((steps == 0).sum()), 0
    return len(time) - len(factorize(curve * len(time) + factorize(time)[0])[1]), against


def _wanders(values: Floats, curve: Ints | None) -> bool:
    """Tell whether values go up and down as only a signal does; a shuffled grid does not."""
    steps = _steps(values, curve)
    if min((steps > 0).sum(), (steps < 0).sum()) <= max(1, len(steps) / 20):
        return False
    grid, counts = np.unique(values, return_counts=True)
    shared = curve is not None and curve.any() and np.median(counts) == curve.max() + 1
    return not (
        shared or (np.ptp(counts) == 0 and np.allclose(np.diff(grid), grid[1] - grid[0], 1e-3))
    )


def _values(cells: Cells, reading: Reading, taken: list[int]) -> list[int]:
    """The numeric columns, but for those that describe curves, count rows, or are a second clock."""
    passed, long, start = (
        {*taken, *reading.time, *reading.keys},
        reading.layout == "long",
        min(reading.time, default=0),
    )

    def is_signal(column: int) -> bool:
        hint = cells.hints[column]
        if not (hint or long or column < start):
            return True
        values = cells.loose_numbers(column)
        steps, whole = _steps(values, reading.curve), not (values % 1 > 0).any()
        if hint == "time":
            return _wanders(values, reading.curve) and not (whole and is_unit(cells.names[column]))
        if hint in ("subject", "id", "repeat") or (
            hint == "index" and (column < start or not cells.names[column])
        ):
            return not whole and bool(cells.names[column])
        counting = (hint == "counter" and (steps == 1).all()) or (
            column < start and cells.counts(column)
        )
        return not counting and bool((steps[~np.isnan(steps)] != 0).any() or not (hint or long))

    return [
        c
        for c in range(len(cells.names))
        if c not in passed and cells.has_numbers(c) and is_signal(c)
    ]
