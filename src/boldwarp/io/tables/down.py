"""The readings of a table whose time runs down: a curve per column, or a row per observation."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from pandas import factorize

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.units import SECONDS, stated_unit
from boldwarp.io.tables.cells import Cells
from boldwarp.io.tables.dates import CALENDAR, family, read_times, unwrapped
from boldwarp.io.tables.readings import Clue, Given, Reading, counted
from boldwarp.io.tables.vocabulary import MISSING, NAMING

_FINER = {"year": ("month", "week", "day"), "month": ("day",), "week": ("day",), "day": ("hour",)}
_FINER |= {"date": ("hour",), "hour": ("min",), "min": ("s",)}
_RANKS = {"subject": 0, "site": 0, "id": 1, "repeat": 2, "place": 2, "time": 3, None: 3}


def down_readings(cells: Cells, given: Given) -> Iterator[Reading]:
    """Yield a reading for each column, or set of columns, that could be the time."""
    parts = _timestamp(cells, given)
    options = _options(cells, parts, given) if given.time is None else [(given.time, Clue.NAMED)]
    for time, clue in options:
        reading = Reading("columns", clue, time, [], counted(len(cells)), np.zeros(len(cells), int))
        try:
            reading = replace(reading, axis=read_times(cells, time)) if time else reading
        except InputError as fault:
            yield replace(
                reading, support=Clue.FLAWED if clue > Clue.PLACE else Clue.INDEX, fault=fault
            )
            continue
        reading = reading if given.layout == "columns" else _with_keys(cells, reading, given)
        reading = replace(reading, axis=unwrapped(reading.axis, reading.curve))
        if values := given.values or _signals(cells, reading, given.taken + parts):
            yield from _judged(cells, replace(reading, values=values), parts, given)


def _judged(cells: Cells, reading: Reading, parts: list[int], given: Given) -> Iterator[Reading]:
    """Yield the reading with the support that its times bear out, if they allow it at all."""
    time, clue, guessed = reading.axis.values, reading.support, given.time is None
    names, steps = cells.only(reading.time).names, _steps(time, reading.curve)
    repeats, against = _flaws(time, reading.curve)
    if guessed and _wanders(time, reading.curve) and not reading.axis.origin:
        is_plain = reading.time == [0] or reading.keys or "time" in cells.keys[reading.time[0]][:4]
        if clue < Clue.NAMED or names == ["T"] or not is_plain:
            return
        clue = Clue.FAINT
    row, ways = int(np.argmax(min(steps > 0, steps < 0, key=np.count_nonzero))) + 1, []
    comes_round = against == 1 and time[-1] < time[0] and reading.axis.unit in ("day", "week")
    if against and reading.time[0] in parts[1:] and not set(reading.keys) & set(parts):
        reason, ways = "is only part of a timestamp", [cells.only(parts).names]
    elif (
        guessed
        and against
        and (clue in (Clue.INDEX, Clue.PLACE) or (comes_round and not reading.axis.origin))
    ):
        reason, ways = "is out of order, so its column may not be the time", [names, []]
    elif guessed and not reading.time and reading.curve.any():
        reason, ways = "starts a row per observation, but no column is plainly time", [["NAME"], []]
    options = [{"time_column": way or None} for way in ways]
    fault = cells.fault(row, [*reading.time, 0][0], reason, *options) if ways else None
    clue = min(clue, Clue.FLAWED) if repeats or against else clue
    if given.layout == "long" and clue > Clue.INDEX and set(reading.keys) & set(parts):
        clue = Clue.FINER  # as asked, a curve for each year or date
    if steps.any() or not guessed:
        yield replace(reading, support=clue if steps[1:].size else Clue.FORCED, fault=fault)


def _timestamp(cells: Cells, given: Given) -> list[int]:
    """The columns that make one timestamp together, largest first, if several do."""
    units: dict[str | None, int] = {}
    for column in (
        c for c, hint in enumerate(cells.hints) if hint == "time" and c not in given.taken
    ):
        with suppress(InputError):
            axis = read_times(cells.rows(slice(50)), [column])
            is_date = (
                axis.origin
                and axis.unit == "day"
                and "T" not in axis.origin
                and not (axis.values % 1).any()
            )
            is_part = not axis.origin and (
                _is_unit(cells.names[column]) or not cells.has_numbers(column)
            )
            units.setdefault("date" if is_date else axis.unit if is_part else None, column)
    above = next((unit for unit in ("date", *_FINER) if unit in units), "")
    chain = [units[above]] if above else []
    while above:
        after, size = chain[-1] + 1, SECONDS[above.replace("date", "day")]
        # Straight after a year that repeats, M or MM is the month.
        short = (
            "".join(cells.keys[after : after + 1])
            if len(cells.distinct(chain[-1])[0]) < len(cells)
            else ""
        )
        options, above = _FINER.get(above, ()), ""
        for unit in options:
            part = units.get(
                unit, after if short and (unit.startswith(short) or short == 2 * unit[0]) else None
            )
            if (
                part is not None
                and not (np.abs(cells.loose_numbers(part)) > size / SECONDS[unit] + 1).any()
            ):
                chain, above = [*chain, part], unit
                break
    return chain if chain[1:] else []


def _options(cells: Cells, parts: list[int], given: Given) -> Iterator[tuple[list[int], Clue]]:
    """Yield the columns that could be the time, each with the clue to it."""
    yield from [(parts, Clue.NAMED), (parts[-1:], Clue.FAINT)] if parts else []
    # The first column may be time. If it has repeats it may name curves, and then the next may be.
    leading, passed = 2 - bool(set(NAMING) & set(cells.hints)), set(given.taken + parts)
    for column, hint in enumerate(cells.hints):
        numeric = cells.has_numbers(column)
        if column in passed or (numeric and not hint and leading < 1):
            continue
        name, kind = cells.keys[column], None if numeric else family(cells.first[column])[0]
        if hint == "time" or (kind in CALENDAR and hint in (None, "index")):
            leading *= len(set(cells.rows(slice(2)).typed(column))) < 2
            yield [column], Clue.NAMED
        elif hint == "counter" or (name == "sample" and _counts(cells, column)):
            leading = 0
            yield [column], Clue.PLACE
        elif hint in ("index", "id") and (name != "x" or _counts(cells, column)):
            yield [column], Clue.INDEX
        elif hint in (None, "repeat", "index") and leading > 0:
            if not (numeric or kind == "" or (column == 0 and cells.first[0] not in MISSING)):
                continue
            values = cells.loose_numbers(column)
            leading -= 1 if len(set(values)) < len(cells) else 2
            # Beside its like, as boy1 beside boy2, a column is time if it alone is in order.
            after = min(column + 1, len(cells.names) - 1)
            kin = family(cells.names[after])[0] == family(name)[0] is not None
            is_even = np.allclose(np.diff(values), np.diff(values[:2]), 0.02)
            if (
                not kin
                or is_even
                or _wanders(cells.loose_numbers(after), np.zeros(len(cells), int))
            ):
                yield [column], Clue.PLACE
    yield [], Clue.NOTHING


def _with_keys(cells: Cells, reading: Reading, given: Given) -> Reading:
    """Add the columns that tell curves apart: those so named and, while times repeat, others."""
    keys, curve, time, n = list[int](), reading.curve, reading.axis.values, len(cells)
    spare = [
        c
        for c, hint in enumerate(cells.hints)
        if hint in _RANKS and (hint or not cells.names[c][-1].isdigit())
    ]
    spare = [
        c
        for c in spare[:30]
        if c not in reading.time + given.values and cells.keys[c] not in ("t", "time")
    ]
    spare.sort(key=lambda c: (_RANKS[cells.hints[c]], cells.has_numbers(c)))
    repeats, against = _flaws(time, curve)
    for column in dict.fromkeys(given.keys + spare):
        rank, leads = _RANKS.get(cells.hints[column], 3), column < min(reading.time, default=0)
        named = column in given.keys or rank <= (not curve.any())
        if not (named or repeats or (leads and not keys and (against or len(cells.names) == 3))):
            continue
        different, own = cells.distinct(column)
        split = factorize(curve * n + own)[0] if curve.any() else own
        flaws, turns = _flaws(time, split), np.count_nonzero(np.diff(split)) > split.max()
        helps = flaws[0] < repeats > n / 10 * (rank == 3) or (
            leads and flaws == (0, 0) and bool(against or turns)
        )
        is_name = 2 * split.max() < n and not (different.loose_numbers(column) % 1 > 0).any()
        is_spare = len(keys + reading.time) + 1 < len(cells.names) and (
            named or column + 1 < len(cells.names) or not cells.has_numbers(column)
        )
        if column in given.keys or ((named or helps) and is_name and is_spare):
            keys, curve, (repeats, against) = [*keys, column], split, flaws
    layout = "long" if curve.any() or given.layout == "long" or given.keys else "columns"
    return replace(reading, layout=layout, keys=tuple(keys), curve=curve)


def _signals(cells: Cells, reading: Reading, taken: list[int]) -> list[int]:
    """The numeric columns that do not describe curves, count rows, or give a second clock."""
    passed, start = {*taken, *reading.time, *reading.keys}, min(reading.time, default=0)

    def is_signal(column: int) -> bool:
        hint, long = cells.hints[column], reading.layout == "long"
        if not (hint or long or column < start):
            return True
        values = cells.loose_numbers(column)
        steps, whole = np.nan_to_num(_steps(values, reading.curve)), not (values % 1 > 0).any()
        if hint == "time":
            return _wanders(values, reading.curve) and not (whole and _is_unit(cells.names[column]))
        if hint in ("subject", "id", "repeat") or (
            hint == "index" and (column < start or not cells.names[column])
        ):
            return not whole and bool(cells.names[column])
        counting = (steps == 1).all() and (
            hint == "counter" or (column < start and values[0] in (0, 1))
        )
        return not counting and bool(steps.any() or np.isnan(values).all() or not (hint or long))

    columns = (c for c in range(len(cells.names)) if c not in passed)
    return [column for column in columns if cells.has_numbers(column) and is_signal(column)]


def _is_unit(name: str) -> bool:
    """Hour is part of a date, but hours may be those of sunshine."""
    return (
        name.isalpha()
        and bool(stated_unit(name))
        and not (name[-1] in "sS" and stated_unit(name[:-1]))
    )


def _counts(cells: Cells, column: int) -> bool:
    return cells.first[column] in ("0", "1") and (np.diff(cells.loose_numbers(column)) == 1).all()


def _steps(values: Floats, curve: Ints) -> Floats:
    """The changes from row to row within each curve."""
    order = np.argsort(curve, kind="stable")
    return np.diff(values[order])[np.diff(curve[order]) == 0]


def _flaws(time: Floats, curve: Ints) -> tuple[int, int]:
    """How many times repeat within their curve, and how many steps go the rarer way."""
    steps = _steps(time, curve)
    if not (against := int(min((steps > 0).sum(), (steps < 0).sum()))):
        return int((steps == 0).sum()), 0
    return len(time) - len(factorize(curve * len(time) + factorize(time)[0])[1]), against


def _wanders(values: Floats, curve: Ints) -> bool:
    """Tell whether values go up and down as only a signal does; a shuffled grid does not."""
    if _flaws(values, curve)[1] <= max(len(values) > 4, len(values) / 20):
        return False
    grid, counts = np.unique(values, return_counts=True)
    is_even = np.ptp(counts) == 0 and np.allclose(np.diff(grid), grid[1] - grid[0], 1e-3)
    return not (is_even or np.median(counts) == curve.max() + 1 > 1)
