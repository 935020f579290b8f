"""The readings of a table whose time runs down: a curve per column, or a row per observation."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pandas import factorize

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.units import SECONDS, stated_unit
from boldwarp.io.tables.cells import Cells, Column
from boldwarp.io.tables.dates import CALENDAR, family, read_times, unwrapped
from boldwarp.io.tables.readings import Clue, Given, Reading, counted
from boldwarp.io.tables.vocabulary import NAMING, OTHER_AXES

_FINER = {"date": ["hour"], "year": ["month", "week", "day"], "month": ["day"], "week": ["day"]}
_FINER |= {"day": ["hour"], "hour": ["min"], "min": ["s"]}
_NO_KEYS = ("", "t", "time", "value")
# How well a name speaks for telling curves apart: always, if no other does, or if times repeat.
_RANKS = {"subject": 0, "site": 0, "id": 1, "repeat": 2, "place": 2, "time": 3, None: 3}


class _Order:
    """How values follow one another in each curve. `against` counts steps the rarer way."""

    def __init__(self, values: Floats, curve: Ints) -> None:
        rows = np.argsort(curve, kind="stable") if (curve[1:] < curve[:-1]).any() else slice(None)
        self.steps = steps = np.diff(values[rows])[np.diff(curve[rows]) == 0]
        self.wrong = min(steps > 0, steps < 0, key=np.count_nonzero)
        self.against, self.values, self.curve = int(self.wrong.sum()), values, curve

    def repeats(self) -> int:
        if not self.against:
            return int((self.steps == 0).sum())
        n = len(self.values)
        return n - len(factorize(self.curve * n + factorize(self.values)[0])[1])

    def wanders(self) -> bool:
        """Tell whether values go up and down as only a signal does: a shuffled grid does not."""
        if self.against <= max(len(self.values) > 4, len(self.values) / 20):
            return False
        grid, counts = np.unique(self.values, return_counts=True)
        is_even = np.ptp(counts) == 0 and np.allclose(np.diff(grid), grid[1] - grid[0], 1e-3)
        return not (is_even or np.median(counts) == self.curve.max() + 1 > 1)


def down_readings(cells: Cells, given: Given) -> list[Reading]:
    """Return a reading for each column, or set of them, that has a claim to be the time."""
    parts, found = _timestamp(cells, given), list[Reading]()
    stated = [(given.time or [], Clue.NAMED if given.time else Clue.FLAWED)]
    options = _options(cells, parts, given) if given.time is None else stated
    for time, clue in sorted(options, key=lambda option: -option[1]):
        if any(clue < reading.support for reading in found):
            break
        reading = Reading("columns", clue, time, [], counted(len(cells)), np.zeros(len(cells), int))
        try:
            reading = replace(reading, axis=read_times(cells, time)) if time else reading
            is_name = time and not (cells.numeric[time[0]] or cells.hints[time[0]] == "counter")
            if clue == Clue.PLACE and is_name and not reading.axis.unit:
                raise cells.fault(0, time[0], "is a name; set `layout`, or `time_column`")
        except InputError as fault:
            clue = Clue.FLAWED if clue == Clue.NAMED else Clue.INDEX
            found.append(replace(reading, support=clue, fault=fault))
            continue
        reading = reading if given.layout == "columns" else _with_keys(cells, reading, given)
        reading = replace(reading, axis=unwrapped(reading.axis, reading.curve))
        if given.layout == "long" and given.time is None and time[1:] and not reading.keys:
            return down_readings(cells, replace(given, time=parts[-1:]))  # a curve per year or date
        passed = {*given.taken, *parts, *time, *reading.keys}
        free = (c for c, numeric in enumerate(cells.numeric) if numeric and c not in passed)
        if values := given.values or [c for c in free if _is_signal(cells, c, reading)]:
            found += _judged(cells, replace(reading, values=values), parts, given.time is None)
    return found


def _judged(cells: Cells, reading: Reading, parts: list[int], guessed: bool) -> Iterator[Reading]:
    """Yield the reading with the support that its times bear out, if they allow it at all."""
    axis, clue, names = reading.axis, reading.support, cells.only(reading.time).names
    order = _Order(axis.values, reading.curve)
    if guessed and not axis.origin and order.wanders():
        is_plain = reading.time == [0] or reading.keys or names[0].casefold().startswith("time")
        if clue < Clue.NAMED or names == ["T"] or not is_plain:
            return
        clue = Clue.FAINT
    comes_round = axis.unit in ("day", "week") and not axis.origin and order.against == 1
    is_doubtful = clue in (Clue.INDEX, Clue.PLACE) or (comes_round and np.sum(order.steps) < 0)
    hints, index = cells.only(reading.time).hints, [name for name in cells.names[:1] if name]
    reason, ways = "is out of order, so its column may not be the time", []
    if order.against and reading.time[0] in parts[1:] and not set(reading.keys) & set(parts):
        reason, ways = "is only part of a timestamp", [cells.only(parts).names]
    elif guessed and order.against and is_doubtful:
        ways = [names, []]
    elif guessed and not reading.time and reading.curve.any():
        reason, ways = "is in a row per observation, but no column is plainly time", [["NAME"], []]
    elif guessed and clue <= Clue.PLACE and hints != ["counter"]:
        # A row that has a subject or a site of its own is not a moment in time.
        named = [c for c, hint in enumerate(cells.hints) if hint in NAMING and [c] != reading.time]
        named = [c for c in named if not cells.numeric[c] or (c == 0 and cells.hints[c] != "id")]
        if named := [c for c in named if cells[c].is_whole and not cells[c].repeats]:
            fault = "names a row, but the header is not plainly times; set `layout: rows`, `times`"
            reading = replace(reading, fault=cells.fault(0, named[0], f"{fault} or `time_column`"))
        elif reading.time == [1] and not reading.keys and _is_like_next(cells, 1):
            reason, ways = "may start the times or a curve", [names, index]
    if ways:
        place = int(np.argmax(np.r_[False, order.wrong])), [*reading.time, 0][0]
        options = [{"time_column": way or None} for way in ways]
        reading = replace(reading, fault=cells.fault(*place, reason, *options))
    clue = min(clue, Clue.FLAWED) if order.against or order.repeats() else clue
    if clue == Clue.PLACE and (order.repeats() or (reading.keys and hints == ["repeat"])):
        clue = Clue.FAINT
    if order.steps.any() or not guessed:
        yield replace(reading, support=clue if order.steps[1:].size else Clue.FORCED)


def _timestamp(cells: Cells, given: Given) -> list[int]:
    """The columns that make one timestamp together, largest first, if several do."""
    hints, taken = cells.hints, set(given.taken)
    named = [c for c, hint in enumerate(hints) if hint == "time" or not (hint or cells.numeric[c])]
    named += [c - 1 for c in named if c and _part(cells[c]) == "s" and cells.keys[c - 1] == "min"]
    units = {_part(cells[column]): column for column in reversed(named) if column not in taken}
    above = next((unit for unit in _FINER if unit in units), "")
    chain = [units[above]] if above else []
    while options := _FINER.get(above):
        after, size, above = chain[-1] + 1, SECONDS.get(above, SECONDS["day"]), ""
        # Straight after a year that repeats, M or MM is the month.
        short = "".join(cells.names[after : after + 1]).casefold() * cells[chain[-1]].repeats
        for unit in options:
            fits = short and (unit.startswith(short) or short == 2 * unit[0])
            part = units.get(unit, after if fits else None)
            if part is not None and not (cells[part].numbers > size / SECONDS[unit] + 1).any():
                chain, above = [*chain, part], unit
                break
    return chain if chain[1:] else []


def _part(column: Column) -> str | None:
    """The part of a timestamp that a column is. Hour is one, but hours may be those of sunshine."""
    name = column.name.casefold().lstrip("#").replace("quarter", "month")
    kind, unit = family(column.first)
    if kind == "<date>" or name in ("date", "yyyymmdd"):
        return None if re.search("[1-9].?:|:.?[1-9]", column.first) else "date"
    is_singular = name.isalpha() and not (name.endswith("s") and stated_unit(name[:-1]))
    return unit if kind in CALENDAR else stated_unit(name) if is_singular else None


def _options(cells: Cells, parts: list[int], given: Given) -> Iterator[tuple[list[int], Clue]]:
    """Yield the columns that could be the time, each with the clue to it."""
    yield from [([], Clue.NOTHING), (parts, Clue.NAMED)][: 1 + bool(parts)]
    is_first, passed = not parts, set(given.taken + parts)
    for c, (hint, numeric) in enumerate(zip(cells.hints, cells.numeric, strict=True)):
        if c in passed or (numeric and not hint and not is_first):
            continue
        column, kind = cells[c], None if numeric else family(cells.first[c])[0]
        is_row = column.name == "X" and column.counts if cells.keys[c] == "x" else hint == "index"
        if hint == "time" or (kind in CALENDAR and hint in (None, "index")):
            is_first = is_first and len(set(cells.rows(slice(2)).typed(c))) < 2
            yield [c], Clue.NAMED
        elif hint == "counter" or (cells.keys[c] == "sample" and np.ptp(column.numbers[:2]) == 1):
            is_first = False
            yield [c], Clue.PLACE
        elif is_row or (hint == "id" and not column.repeats):
            yield [c], Clue.INDEX if column.is_whole or hint == "id" else Clue.NAMED
        elif is_first and hint in (None, "repeat", "index") and column.codes.any():
            # A column with repeats may name the curves, and then the time may follow it.
            is_first = column.repeats and not (hint and set(NAMING) & set(cells.hints))
            is_first = is_first and bool(hint or not numeric)
            if (numeric or kind == "" or c == 0) and (clue := _first_column(cells, c)):
                yield [c], clue


def _first_column(cells: Cells, c: int) -> Clue | None:
    """Beside boy2, boy1 is time only if its steps are even, or if it alone is in order."""
    kind, *following = (family(name)[0] for name in cells.names[c : c + 2])
    if kind is not None and following == [kind]:
        return None if _is_like_next(cells, c) else Clue.PLACE
    return Clue.NAMED if cells[c].is_even and not cells[c].is_whole else Clue.PLACE


def _is_like_next(cells: Cells, c: int) -> bool:
    """Tell whether a column's steps are uneven, and the next column's numbers are in order too."""
    is_uneven = cells.numeric[c : c + 2] == [True, True] and not cells[c].is_even
    return is_uneven and not _Order(cells[c + 1].numbers, 0 * cells[c].codes).wanders()


def _with_keys(cells: Cells, reading: Reading, given: Given) -> Reading:
    """Add the columns that tell curves apart: those so named and, while times repeat, others."""
    n, width, passed = len(cells), len(cells.names), {*reading.time, *given.values}
    passed |= {c for c, name in enumerate(cells.names) if name.casefold() in _NO_KEYS}
    spare = [c for c, hint in enumerate(cells.hints) if hint in _RANKS and c not in passed]
    spare = [c for c in spare if cells.hints[c] or not cells.names[c][-1].isdigit()]
    ranks, start = {c: _RANKS[cells.hints[c]] for c in spare[:30]}, min(reading.time, default=0)
    keys, order = list[int](), _Order(reading.axis.values, reading.curve)
    for c in dict.fromkeys(given.keys + sorted(ranks, key=lambda c: (ranks[c], cells.numeric[c]))):
        is_named = c in given.keys or ranks[c] <= (not order.curve.any())
        leads = not keys and c < start and (order.against or width == 3)
        if not (is_named or leads or order.repeats()):
            continue
        curve = factorize(order.curve * n + cells[c].codes)[0] if keys else cells[c].codes
        split = _Order(order.values, curve)
        if c not in given.keys:
            # Unnamed numbers after the time are more likely measures, unless a name settles that.
            is_placed = reading.support == Clue.NAMED and (c + 1 < width or "value" in cells.keys)
            is_measure = ranks[c] == 3 and cells.numeric[c] and not (is_placed or c < start)
            is_last = width - len(keys + reading.time) < 2
            if 2 * curve.max() >= n or not cells[c].is_whole or is_measure or is_last:
                continue
            # One repeat is a slip, but many are a design. So are curves that take turns.
            untangles = is_named or split.repeats() < order.repeats() > n / 10 * (ranks[c] == 3)
            tangled = order.against or np.count_nonzero(np.diff(curve)) > max(curve.max(), n / 3)
            if not (untangles or (leads and tangled and not (split.against or split.repeats()))):
                continue
        keys, order = [*keys, c], split
    layout = "long" if order.curve.any() or given.layout == "long" or given.keys else "columns"
    return replace(reading, layout=layout, keys=tuple(keys), curve=order.curve)


def _is_signal(cells: Cells, c: int, reading: Reading) -> bool:
    """A numeric column is a signal unless it describes curves, counts rows, or is another clock."""
    hint, long, leads = cells.hints[c], reading.layout == "long", c < min(reading.time, default=0)
    if not (hint or long or leads):
        return True
    column, order = cells[c], _Order(cells[c].numbers, reading.curve)
    # Where codes and counters keep to a step, a count such as that of rats goes up and down.
    is_count = not (leads or long) and order.against > len(cells) / 5 and len(column.different) > 6
    if hint == "time" and (leads or not re.search(OTHER_AXES, cells.keys[c])):
        return order.wanders() and (is_count or not (column.is_whole and _part(column)))
    if hint in ("subject", "id", "repeat") or (hint == "index" and (leads or not column.name)):
        return bool(column.name) and (is_count or not column.is_whole)
    if (hint == "counter" and (order.steps == 1).all()) or (leads and column.counts):
        return False
    varies = (np.abs(order.steps) > 0).any() or np.isnan(column.numbers).all()
    return bool(varies or not (hint or long))
