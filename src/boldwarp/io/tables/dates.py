"""Times as people write them: numbers, dates, clocks, names such as week2, and dates in parts."""

import calendar
import re
import warnings
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.names import words_of
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.units import SECONDS, stated_unit
from boldwarp.io.tables.cells import Cells

_MONTHS = [name.casefold() for name in (*calendar.month_name[1:], *calendar.month_abbr[1:])]
_MONTH = "|".join(_MONTHS)
CALENDAR = {
    "<month>": f"({_MONTH})$",
    "<clock>": r"(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?$",
    "<date>": r"(1[5-9]|20)\d\d(-\d\d\b|-?q\d)|x?\d+([-/.])\d+\3\d"
    rf"|(\d+[ -]?)?({_MONTH})[ -]?(\d+, )?\d\d",
}
_NUMBERED = re.compile(r"(.{0,80}?)(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(\D*)")
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_SERIAL_DAYS = (25_569, 55_153)  # 1970 to 2050; smaller counts may be R's or Stata's
_RANGES = {"year": (1000, 9000), "month": (1, 12), "day": (1, 366), "hour": (0, 24), "min": (0, 60)}
_RANGES |= {"s": (0, 60), "ms": (0, 1000)}


@dataclass(frozen=True)
class Axis:
    """Times, their label, and where known their unit and the ISO date of time 0."""

    values: Floats
    label: str = "time"
    unit: str | None = None
    origin: str | None = None


def family(name: str) -> tuple[str | None, str | None]:
    """Return what a name shares with the others of its series, if it is in one, and its unit.

    >>> [family(name) for name in ("30min", "cca_7", "Feb", "age")]
    [('', 'min'), ('cca', None), ('<month>', 'month'), (None, None)]
    """
    stem = name.rstrip("0123456789")  # a wide table's thousands of names have few stems
    return _family(f"{stem}00" if stem != name and stem.isidentifier() else name)


@lru_cache(maxsize=2**10)
def _family(name: str) -> tuple[str | None, str | None]:
    for (kind, form), unit in zip(CALENDAR.items(), ("month", "hour", "day"), strict=True):
        if re.match(form, name, re.I):
            return kind, unit
    if not (parts := _NUMBERED.fullmatch(name)):
        return None, None
    # Before a number, as in s1 or h1, a letter is not a unit.
    words = {word: stated_unit(word) for word in words_of(parts[1]) + re.findall(r"\d+", parts[1])}
    words |= {word: stated_unit(f"in {word}") for word in words_of(parts[3])}
    stem = " ".join(word for word, unit in words.items() if not unit)
    return stem, next(filter(None, words.values()), None)


def read_times(cells: Cells, columns: list[int]) -> Axis:
    """Return the time in a column, or in several that are its parts, largest first."""
    parts: dict[str, Axis] = {}
    for column in columns:
        different = replace(cells[column].different, dates=None if parts else cells.dates)
        is_text, codes = different.dates or not cells.numeric[column], cells[column].codes
        part = (text_times if is_text else _number_times)(different, column)
        following = next((u for u in _RANGES if all(SECONDS[u] < SECONDS[p] for p in parts)), "ms")
        parts[part.unit or following] = replace(part, values=part.values[codes])
    (unit, first), *_ = parts.items()
    if len(parts) < len(columns):
        raise cells.fault(0, columns[-1], "is in the unit of another part of `time_column`")
    if len(parts) == 1:
        return first
    counts = {name: part.values for name, part in parts.items()}
    if "year" not in counts and (unit != "month" or first.origin):
        time = np.sum([count * SECONDS[name] for name, count in counts.items()], axis=0)
        if not first.origin:
            return Axis(time / SECONDS[unit], f"time ({unit})", unit)
        return _since_first(pd.Timestamp(first.origin) + pd.to_timedelta(time.round(3), unit="s"))
    for column, (name, count) in zip(columns, counts.items(), strict=True):
        low, high = _RANGES.get(name, (0, 60))
        if (odd := (count < low) | (count > high)).any():
            fault = f"is taken for the {name}, but is not from {low} to {high}; correct it"
            raise cells.fault(int(np.argmax(odd)), column, f"{fault}, or set `time_column`")
    leap = np.any((counts.get("month", 0) == 2) & (counts.get("day", 0) == 29))
    months = (counts.pop("year", 2001 - leap) - 1970) * 12 + counts.pop("month", 1) - 1
    seconds = sum((n - (name in ("week", "day"))) * SECONDS[name] for name, n in counts.items())
    offsets = np.round(np.multiply(seconds, 1e3)).astype("m8[ms]")
    dates = pd.DatetimeIndex(months.astype(int).astype("M8[M]") + offsets)
    if (
        "month" in parts
        and (absent := dates.day < counts.get("day", 1)).any()
        and "hour" not in parts
    ):
        raise cells.fault(int(np.argmax(absent)), columns[-1], "is past the month's end; remove it")
    axis = _since_first(dates, "day" if counts else "month")
    return axis if "year" in parts else Axis(axis.values + dates.min().day_of_year, "day", "day")


def text_times(cells: Cells, column: int) -> Axis:
    """Return the times in a column of dates, clocks, months, or names such as week2."""
    texts = [text.casefold() for text in cells.typed(column)]
    kinds, units = zip(*map(family, texts), strict=True)
    kind = next((kind for kind in kinds if kind is not None), "")
    if cells.dates or kind == "<date>":
        return _since_first(_dates(cells, column))
    if not all(fits := [k == kind or t == "baseline" for k, t in zip(kinds, texts, strict=True)]):
        fault = "is not a number, a date or a time like the others; correct it, or set"
        raise cells.fault(fits.index(False), column, f"{fault} `time_column`, `layout` or `times`")
    if kind == "<month>":
        months = [_MONTHS.index(text) % 12 + 1.0 if text in _MONTHS else 0 for text in texts]
        return Axis(np.array(months), "month", "month")
    if kind == "<clock>":
        clocks = np.array(
            [m.groups("0") if (m := re.match(CALENDAR[kind], t)) else ["0"] * 4 for t in texts]
        )
        hours, half = clocks[:, :3].astype(float) @ [1, 1 / 60, 1 / 3_600], clocks[:, 3]
        return Axis(
            np.where(half == "0", hours, hours % 12 + 12 * (half == "pm")), "time (hours)", "hour"
        )
    leads, numbers = zip(
        *(m.group(1, 2) if (m := _NUMBERED.fullmatch(t)) else ("", "0") for t in texts), strict=True
    )
    unit = min(filter(None, units), key=SECONDS.__getitem__, default=None)
    sizes = [SECONDS[own] / SECONDS[unit] if own and unit else 1 for own in units]
    time = np.array([number.replace(",", ".") for number in numbers], float) * sizes
    # A dash, or R's X., is a minus sign if some names lack it or it puts the times in order.
    marked = np.array([lead.endswith(("-", "\u2212")) or lead == "x." for lead in leads])
    signed = np.where(marked, -time, time)
    is_sign = "-" in leads or not marked[time > 0].all() or (np.diff(signed) > 0).all()
    return Axis(signed if is_sign else time, f"time ({unit})" if unit else "time", unit)


def _number_times(cells: Cells, column: int) -> Axis:
    """Numbers such as 202311, and in a column called date a spreadsheet's days, are dates."""
    time, name = cells.numbers([column], gaps=False)[:, 0], cells.names[column]
    unit, form = stated_unit(name), _COMPACT.get(len(first := cells.first[column]))
    if form and unit not in ("s", "ms") and re.fullmatch(r"(1[7-9]|20)\d+", first):
        dates = pd.to_datetime(cells.typed(column), format=form, errors="coerce")
        if not dates.hasnans:
            return _since_first(dates, "month" if form == "%Y%m" else "day")
    if "date" in words_of(name) and _SERIAL_DAYS[0] <= time.min() <= time.max() <= _SERIAL_DAYS[1]:
        return _since_first(pd.to_datetime(time, unit="D", origin="1899-12-30").round("s"))
    if name.casefold() == "quarter" and time.max() <= 4:
        return Axis(3 * time - 2, "month", "month")
    return Axis(time, name or "time", unit)


def _dates(cells: Cells, column: int) -> pd.DatetimeIndex:
    texts = [text.removeprefix("X") for text in cells.typed(column)]  # R adds an X to a heading
    forms = [cells.dates] if cells.dates else _date_forms(texts[0])
    readings = [pd.to_datetime(texts, format=each, errors="coerce", utc=True) for each in forms]
    dates, *others = sorted(readings, key=lambda reading: reading.isna().sum())
    if dates.hasnans:
        fault = "is not a date like the first; correct it, or set `format: {dates: FORM}`"
        raise cells.fault(int(np.argmax(dates.isna())), column, fault)
    if others and not others[0].hasnans and (differs := others[0] != dates).any():
        fault, options = (
            "may have the day or the month first",
            [{"format": {"dates": f}} for f in forms],
        )
        raise cells.fault(int(np.argmax(differs)), column, fault, *options)
    return dates


def _date_forms(text: str) -> list[str]:
    if re.match(r"\d{4}\W\d", text):
        return ["ISO8601"]
    if short := re.fullmatch(r"\d\d?([-/.])\d\d?\1\d\d( \d+:\d\d)?", text):  # pandas guesses no %y
        orders = (("%d", "%m", "%y"), ("%m", "%d", "%y"))
        return [short[1].join(order) + " %H:%M" * bool(short[2]) for order in orders]
    with warnings.catch_warnings(action="ignore"):
        forms = [pd.tseries.api.guess_datetime_format(text, dayfirst=day) for day in (True, False)]
    return [*filter(None, dict.fromkeys(forms))] or ["%b-%y" if text[3:-2] == "-" else "mixed"]


def _since_first(dates: Any, unit: str = "day") -> Axis:
    first = dates.min()
    origin = f"{first:%Y-%m-%dT%H:%M:%S}".removesuffix(":00").removesuffix("T00:00")
    months = (dates.year - first.year) * 12 + dates.month - first.month
    time = months if unit == "month" else (dates - first) / np.timedelta64(1, "D")
    return Axis(np.array(time, float), f"{unit}s since {origin.replace('T', ' ')}", unit, origin)


def unwrapped(axis: Axis, curve: Ints) -> Axis:
    """Return hours that pass midnight, or months that pass the new year, as running on."""
    period = {"hour": 24, "month": 12}.get(axis.unit or "", 0)
    if axis.origin or not 0 <= axis.values.min() < axis.values.max() <= period:
        return axis
    steps = pd.Series(axis.values).groupby(curve).diff()
    turns = period * ((steps < -period / 2).astype(int) - (steps > period / 2))
    onward = steps + turns
    if not steps.min() < 0 < steps.max() or onward.min() <= 0 <= onward.max():
        return axis
    return replace(axis, values=axis.values + turns.groupby(curve).cumsum().to_numpy())
