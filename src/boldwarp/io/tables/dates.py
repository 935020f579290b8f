"""Times as people write them: numbers, dates, clocks, names such as week2, and dates in parts."""

import calendar
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.names import words_of
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.units import SECONDS, stated_unit
from boldwarp.io.tables.cells import Cells

_MONTHS = {
    name.casefold(): n % 13
    for n, name in enumerate([*calendar.month_name, *calendar.month_abbr])
    if name
}
_MONTH = "|".join(_MONTHS)
_DATE = re.compile(
    rf"(1[5-9]|20)\d\d(-\d\d\b|-?Q\d)|\d+([-/.])\d+\3\d+|(\d+[ -]?)?({_MONTH})([ -]?\d+,)?[ -]?\d\d",
    re.I,
)
_CLOCK = re.compile(r"(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?", re.I)
_NUMBERED = re.compile(r"(.{0,80}?)(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(\D*)")
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
# The parts that can follow each part of a timestamp, and their largest values.
_FINER = {"year": {"month": 12, "week": 53, "day": 366}, "month": {"day": 31}, "week": {"day": 7}}
_FINER |= {"day": {"hour": 24}, "hour": {"min": 60}, "min": {"s": 60}}
_PARTS = {"doy": "day", "yday": "day", "quarter": "month"}
_SERIAL_DAYS = (25_569, 55_153)  # 1970 to 2050; smaller counts may be R's or Stata's


@dataclass(frozen=True)
class Axis:
    """Times, their label, and where known their unit and the ISO date of time 0."""

    values: Floats
    label: str = "time"
    unit: str | None = None
    origin: str | None = None


def family(name: str) -> tuple[str, ...] | None:
    """Return what a name has in common with the others of its series, if it can be in one.

    >>> [family(name) for name in ("30min", "2 h", "cca_7", "Feb", "09:30", "age")]
    [(), (), ('cca',), ('<month>',), ('<clock>',), None]
    """
    stem = name.rstrip("0123456789")  # a wide table's thousands of names have few stems
    return _family(
        f"{stem}00" if stem != name and (stem[-1:] in "_" or stem[-1].isalpha()) else name
    )


@lru_cache(maxsize=2**10)
def _family(name: str) -> tuple[str, ...] | None:
    if name.casefold() in _MONTHS:
        return ("<month>",)
    if _CLOCK.fullmatch(name) or _DATE.match(name.removeprefix("X")):
        return ("<clock>",) if _CLOCK.fullmatch(name) else ("<date>",)
    if not (parts := _NUMBERED.fullmatch(name)):
        return None
    stem = re.findall(r"\d+", parts[1]) + words_of(f"{parts[1]} {parts[3]}")
    return tuple(word for word in stem if word != _unit_word(parts))


def _unit_word(parts: re.Match[str]) -> str | None:
    """The unit in week2 or 2h. Before a number, as in s1 or h1, a letter is not one."""
    units = [word for word in words_of(parts[1]) if stated_unit(word)]
    return next(iter([w for w in words_of(parts[3]) if stated_unit(f"in {w}")] + units), None)


def text_times(cells: Cells, column: int) -> Axis:
    """Return the times in a column of different texts: dates, clocks, or a series of names."""
    texts = [re.sub(r"^X(?=\d+\.\d+\.)", "", text) for text in cells.typed(column)]  # R adds the X
    kinds = [("<date>",) if cells.dates else family(text) for text in texts]
    baseline = [text.casefold() == "baseline" for text in texts]
    kind = next((kind for kind in kinds if kind is not None), None)
    if kind == ("<date>",):
        return _since_first(_dates(cells, column, texts))
    if not all(
        fits := [zero or own == kind is not None for own, zero in zip(kinds, baseline, strict=True)]
    ):
        fault = (
            "is not a number, a date or a time like the others; correct it, or set `time_column`"
        )
        raise cells.fault(fits.index(False), column, f"{fault} or `layout`")
    if kind == ("<month>",):
        return Axis(
            np.array([_MONTHS.get(t.casefold(), 0) for t in texts], float), "month", "month"
        )
    if kind == ("<clock>",):
        clocks = [_CLOCK.sub(r"\1 \2 0\3 \4", text).casefold().split() for text in texts]
        hours = np.array([clock[:3] for clock in clocks], float) @ [1, 1 / 60, 1 / 3_600]
        halves = np.array([{"am": 0, "pm": 12}.get(clock[-1], -1) for clock in clocks])
        return Axis(np.where(halves < 0, hours, hours % 12 + halves), "time (hours)", "hour")
    return _numbered(
        [match for text in texts if (match := _NUMBERED.fullmatch(text) or _NUMBERED.match("0"))]
    )


def _numbered(names: list[re.Match[str]]) -> Axis:
    """A dash, or R's X., is a minus sign if that puts the times in order or some names lack it."""
    time = np.array([name[2].replace(",", ".") for name in names], float)
    leads = [name[1] for name in names]
    marked = np.array([lead.endswith(("-", "\N{MINUS SIGN}")) or lead == "X." for lead in leads])
    signed = np.where(marked, -time, time)
    if "-" in leads or not marked[time > 0].all() or (np.diff(signed) > 0).all():
        time = signed
    spelt = {name[1] + "0" + name[3]: name for name in names}
    unit_of = {key: stated_unit(f"in {_unit_word(name)}") for key, name in spelt.items()}
    if not (units := {unit for unit in unit_of.values() if unit}):
        return Axis(time)
    unit = min(units, key=SECONDS.__getitem__)
    sizes = np.array([SECONDS[unit_of[name[1] + "0" + name[3]] or unit] for name in names])
    return Axis(time * sizes / SECONDS[unit], f"time ({unit})", unit)


def _dates(cells: Cells, column: int, texts: list[str]) -> pd.DatetimeIndex:
    forms = [cells.dates] if cells.dates else _date_forms(texts[0])
    readings = [pd.to_datetime(texts, format=each, errors="coerce", utc=True) for each in forms]
    dates, *others = sorted(readings, key=lambda reading: reading.isna().sum())
    if dates.hasnans:
        fault = "is not a date like the first; correct it, or set `format: {dates: FORM}`"
        raise cells.fault(int(np.argmax(dates.isna())), column, fault)
    if others and not others[0].hasnans and (differs := others[0] != dates).any():
        options = ({"format": {"dates": form}} for form in forms)
        raise cells.fault(
            int(np.argmax(differs)), column, "may have the day or the month first", *options
        )
    return dates


def _date_forms(text: str) -> list[str]:
    if re.match(r"\d{4}\W", text) and "Q" not in text:
        return ["ISO8601"]
    if short := re.fullmatch(
        r"\d\d?([-/.])\d\d?\1\d\d( \d+:\d\d)?", text
    ):  # pandas guesses no two-digit year
        orders = (("%d", "%m", "%y"), ("%m", "%d", "%y"))
        return [short[1].join(order) + " %H:%M" * bool(short[2]) for order in orders]
    with warnings.catch_warnings(action="ignore"):
        forms = [
            pd.tseries.api.guess_datetime_format(text, dayfirst=first) for first in (True, False)
        ]
    return [form for form in dict.fromkeys(forms) if form] or [
        "%b-%y" if len(text) == 6 and text[3] == "-" else "mixed"
    ]


def _since_first(dates: Any, unit: str = "day") -> Axis:
    first = dates.min()
    origin = f"{first:%Y-%m-%dT%H:%M:%S}".removesuffix(":00").removesuffix("T00:00")
    months = (dates.year - first.year) * 12 + dates.month - first.month
    time = months if unit == "month" else (dates - first) / pd.Timedelta(days=1)
    return Axis(np.array(time, float), f"{unit}s since {origin.replace('T', ' ')}", unit, origin)


def column_times(cells: Cells, column: int) -> Axis:
    """Return the times in a column. Numbers that are dates, such as 202311, are read as dates."""
    different, codes = cells.distinct(column)
    name = cells.names[column]
    if cells.dates or not different.has_numbers(column):
        axis = text_times(different, column)
        return replace(axis, values=axis.values[codes])
    time, unit = different.numbers([column], gaps=False)[:, 0], stated_unit(name)
    axis = Axis(time, name or "time", unit)
    form = _COMPACT.get(len(f"{time[0]:.0f}"))
    if form and unit not in ("s", "ms") and re.match("1[7-9]|20", f"{time[0]:.0f}"):
        dates = pd.to_datetime(different.typed(column), format=form, errors="coerce")
        axis = axis if dates.hasnans else _since_first(dates, "month" if form == "%Y%m" else "day")
    elif (
        "date" in words_of(name) and _SERIAL_DAYS[0] <= time.min() <= time.max() <= _SERIAL_DAYS[1]
    ):
        axis = _since_first(pd.to_datetime(time, unit="D", origin="1899-12-30").round("s"))
    return replace(axis, values=axis.values[codes])


def joined_times(cells: Cells, columns: Sequence[int]) -> Axis:
    """Return one time from its parts, largest first. One that states no unit has the next."""
    parts: dict[str, Axis] = {}
    order = ["year", "month", "day", "hour", "min", "s", "ms"]
    for column in columns:
        part = column_times(replace(cells, dates=None) if parts else cells, column)
        name = cells.names[column].casefold()
        unit = part.unit or _PARTS.get(name, order[0])
        if name == "quarter":
            part = replace(part, values=3 * part.values - 2)
        elif unit == "hour" and parts and part.values.max() > 100:  # 2330 for 23:30
            part = replace(part, values=part.values // 100 + part.values % 100 / 60)
        if unit not in (*order, "week") or unit in parts:
            raise cells.fault(
                0, column, "is no finer than the time before it; list the largest first"
            )
        parts[unit] = part
        order = order[order.index(unit) + 1 :] + ["ms"] if unit in order else order[2:]
    (unit, first), *_ = parts.items()
    counts = {name: part.values for name, part in parts.items()}
    if first.origin or unit not in ("year", "month"):
        time = sum(count * SECONDS[name] for name, count in counts.items()) / SECONDS[unit]
        if not first.origin:
            return Axis(np.asarray(time), f"time ({unit}s)", unit)
        return _since_first(
            pd.Timestamp(first.origin) + pd.to_timedelta(time, unit="D").round("ms")
        )
    leap = "day" in counts and ((counts.get("month") == 2) & (counts["day"] == 29)).any()
    months = (counts.pop("year", 2001 - leap) - 1970) * 12 + counts.pop("month", 1) - 1
    starts = pd.DatetimeIndex(months.astype("datetime64[M]").astype("datetime64[s]"))
    seconds = sum((n - (name in ("week", "day"))) * SECONDS[name] for name, n in counts.items())
    dates = starts + pd.to_timedelta(seconds, unit="s")
    if (
        "month" in parts
        and (late := (dates.day != counts.get("day", 1)) & (counts.get("hour", 0) < 24)).any()
    ):
        raise cells.fault(
            int(np.argmax(late)),
            columns[min(2, len(columns) - 1)],
            "is not in the calendar; correct it",
        )
    axis = _since_first(dates, "day" if counts else "month")
    return (
        axis
        if unit == "year"
        else Axis(axis.values + dates.min().dayofyear, "day of the year", "day")
    )


def is_unit(name: str) -> bool:
    """Tell whether a name is that of a part of a date, as hour is and hours is not."""
    return (
        len(words := words_of(name)) == 1
        and bool(stated_unit(name))
        and not words[0].endswith(("rs", "ys", "hs", "ks", "tes", "ds"))
    )


def time_parts(cells: Cells, taken: list[int]) -> list[int]:
    """Return the columns that make one timestamp together, largest first, if several do."""
    units: dict[str | None, int] = {}
    for column in (c for c, hint in enumerate(cells.hints) if hint == "time" and c not in taken):
        name, first = cells.names[column].casefold(), cells.first_row[column]
        dated = (family(first) == ("<date>",) or "date" in name) and not re.search(
            r"\d:(?!00:00$)\d", first.removesuffix(" 00:00:00")
        )
        unit = (
            "date"
            if dated
            else "hour"
            if family(first) == ("<clock>",) or name == "time"
            else _PARTS.get(name, stated_unit(name) if is_unit(name) else None)
        )
        units.setdefault(unit, column)
    above = next((unit for unit in ("date", *_FINER) if unit in units), None)
    chain = [units[above]] if above else []
    while above:
        after, repeats = chain[-1] + 1, len(cells.distinct(chain[-1])[0]) < len(cells)
        letters = "".join(cells.names[after : after + 1]).casefold()
        above, options = None, _FINER.get("day" if above == "date" else above, {})
        for unit, most in options.items():
            # Straight after a year that repeats, M or MM is the month.
            short = letters and repeats and (unit.startswith(letters) or letters == 2 * unit[0])
            part = units.get(unit, after if short and after not in taken else None)
            if part is not None and _is_part(cells, part, most):
                chain, above = [*chain, part], unit
                break
    return chain if chain[1:] else []


def _is_part(cells: Cells, column: int, most: int) -> bool:
    if not cells.has_numbers(column):
        return family(cells.first_row[column]) in (("<clock>",), ("<month>",), ("q",))
    values = cells.loose_numbers(column)
    if cells.names[column].casefold() == "time":  # such as 2330
        return bool(
            100 < values.max() <= 2400 and (values % 100 < 60).all() and (values % 5 == 0).all()
        )
    return bool(((values >= 0) & (values <= most)).all())


def unwrapped(axis: Axis, curve: Ints) -> Axis:
    """Return hours that pass midnight, or months that pass the new year, as running on."""
    period = {"hour": 24, "month": 12}.get(axis.unit or "")
    if axis.origin or not period or not 0 <= axis.values.min() <= axis.values.max() <= period:
        return axis
    groups = pd.Series(axis.values).groupby(curve)
    steps = groups.diff()
    if steps.min() >= 0 or steps.max() <= 0:
        return axis
    turns = (steps < -period / 2).astype(int) - (steps > period / 2)
    onward = steps + period * turns
    in_order = onward.min() > 0 or onward.max() < 0
    return (
        replace(axis, values=axis.values + period * turns.groupby(curve).cumsum().to_numpy())
        if in_order
        else axis
    )
