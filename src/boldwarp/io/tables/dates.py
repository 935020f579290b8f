"""Times as people write them: numbers, dates, clocks, names such as week2, and dates in parts."""

import re
from calendar import month_abbr, month_name
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.names import words_of
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.units import SECONDS, stated_unit
from boldwarp.io.tables.cells import Cells

_MONTHS = {name.lower(): n for n in range(1, 13) for name in (month_name[n], month_abbr[n])}
_MONTHS |= {"mär": 3, "mrz": 3, "mai": 5, "sept": 9, "okt": 10, "dez": 12}
_MONTH, _YEAR, _PREFIX = "|".join(_MONTHS), r"(1[5-9]|20)\d\d", r"(?i:x|\D+_)?(?=\d)"
CALENDAR = {
    "<month>": f"({_MONTH})$",
    "<clock>": r"(?:(\d+) days? )?(\d+):(\d\d(?:\.\d+)?)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?$",
    "<date>": rf"{_PREFIX}(\d+([-/.])\d+\2\d|{_YEAR}([-/m]\d\d?\b|年|-?q\d|-w\d\d)|\d\d?/{_YEAR})"
    rf"|\d\d?-({_MONTH})$|(\w+, )?(\d+[ -]?)?({_MONTH})[ -]?(\d+, )?\d\d",
}
_FORMS = ("ISO8601", "%G-W%V-%u", "%Ym%m", "%b-%y", "%d-%b", "%d%b%Y:%H:%M:%S", "%Y年%m月%d日")
_NUMBERED = re.compile(r"(.{0,80}?)(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(\D*)")
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_RANGES = {"year": 9_000, "month": 12, "day": 366, "hour": 24, "min": 60, "s": 60, "ms": 1_000}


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
    leap = np.any((counts.get("month", 0) == 2) & (counts.get("day", 0) == 29))
    months = (counts.pop("year", 2001 - leap) - 1970) * 12 + counts.pop("month", 1) - 1
    starts = months.astype(int).astype("M8[M]")
    days = ((starts + 1).astype("M8[D]") - starts).astype(int)
    highest = _RANGES | ({"day": days} if "month" in parts else {})
    for column, (name, part) in zip(columns, parts.items(), strict=True):
        low = 1_000 if name == "year" else name in ("month", "day")
        if (odd := (part.values < low) | (part.values > highest.get(name, 60))).any():
            fault = f"is no {name} of a date; correct it, or set `time_column`"
            raise cells.fault(int(np.argmax(odd)), column, fault)
    seconds = sum((n - (name in ("week", "day"))) * SECONDS[name] for name, n in counts.items())
    dates = pd.DatetimeIndex(starts + np.round(np.multiply(seconds, 1e3)).astype("m8[ms]"))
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
        return Axis(np.array([_MONTHS.get(text, 0) for text in texts], float), "month", "month")
    if kind == "<clock>":
        clocks = np.array([m.groups("0") for t in texts if (m := re.match(CALENDAR[kind], t))])
        time, half = clocks[:, :4].astype(float) @ [24, 1, 1 / 60, 1 / 3_600], clocks[:, 4]
        if "." in clocks[0, 2] or re.search("(?<![h:m])mm?:ss", cells.names[column], re.I):
            return Axis(time, "time (min)", "min")
        time = np.where(half == "0", time, time % 12 + 12 * (half == "pm"))
        return Axis(np.insert(time, [0] * ("baseline" in texts), 0), "time (hours)", "hour")
    matches = map(_NUMBERED.fullmatch, texts)
    leads, numbers = zip(*(m.group(1, 2) if m else ("", "0") for m in matches), strict=True)
    unit = min(filter(None, units), key=SECONDS.__getitem__, default=None)
    sizes = [SECONDS[own] / SECONDS[unit] if own and unit else 1 for own in units]
    time = np.array([number.replace(",", ".") for number in numbers], float) * sizes
    # A dash, or R's X., is a minus sign if some names lack it or it puts the times in order.
    marked = np.array([lead.endswith(("-", "\u2212")) or lead == "x." for lead in leads])
    signed = np.where(marked, -time, time)
    is_sign = "-" in leads or not marked[time > 0].all() or (np.diff(signed) > 0).all()
    axis = Axis(signed if is_sign else time, f"time ({unit})" if unit else "time", unit)
    return _unpunctuated(axis, numbers[0])


def _unpunctuated(axis: Axis, first: str) -> Axis:
    """202311 is a month. 0830 or 08.30 is a time of day, if only that makes the steps even."""
    time, form = axis.values, _COMPACT.get(len(first))
    if form and axis.unit not in ("s", "ms") and re.fullmatch(r"(19|20)\d+|1[78]\d{4,6}", first):
        dates = pd.to_datetime([f"{t:.15g}" for t in time], format=form, errors="coerce")
        return axis if dates.hasnans else _since_first(dates, "month" if form == "%Y%m" else "day")
    if re.fullmatch(r"0\d\.?\d\d", first):
        hours, minutes = np.divmod(np.round(time * 100) if "." in first else time, 100)
        if len(set(np.diff(hours * 60 + minutes))) == 1 and hours.any() and 0 < minutes.max() < 60:
            return Axis(hours + minutes / 60, "time (hours)", "hour")
    return axis


def _number_times(cells: Cells, column: int) -> Axis:
    """A spreadsheet's day counts are dates from 1970 to 2050; less may be R's or Stata's."""
    time, name = cells.numbers([column], gaps=False)[:, 0], cells.names[column]
    if "date" in words_of(name) and 25_569 <= time.min() <= time.max() <= 55_153:
        return _since_first(pd.to_datetime(time, unit="D", origin="1899-12-30").round("s"))
    if name.casefold() == "quarter" and time.max() <= 4:
        return Axis(3 * time - 2, "month", "month")
    return _unpunctuated(Axis(time, name or "time", stated_unit(name)), cells.first[column])


def _dates(cells: Cells, column: int) -> pd.DatetimeIndex:
    texts = cells.typed(column)
    if not cells.dates:  # R adds an X to a heading, and a week is dated by its Monday
        texts = [re.sub(f"^{_PREFIX}", "", text) + "-1" * ("-W" in text) for text in texts]
    forms = [cells.dates] if cells.dates else _date_forms(texts[0])
    readings = [pd.to_datetime(texts, format=each, errors="coerce", utc=True) for each in forms]
    dates, *others = sorted(readings, key=lambda reading: reading.isna().sum())
    if dates.hasnans:
        fault = "is not a date like the first; correct it, or set `format: {dates: FORM}`"
        raise cells.fault(int(np.argmax(dates.isna())), column, fault)
    if others and not others[0].hasnans and (differs := others[0] != dates).any():
        ways = [{"format": {"dates": form}} for form in forms]
        raise cells.fault(int(np.argmax(differs)), column, "may have the day or month first", *ways)
    return dates


def _date_forms(text: str) -> list[str]:
    """pandas would put the day or the month first cell by cell, so those forms are spelt out."""
    if parts := re.fullmatch(r"\d\d?([-/.])\d\d?\1(\d+)(.*?)([AP]M|[-+]\d\d:?\d\d|)", text, re.I):
        mark, year, clock, end = parts.groups()
        for field in ("%I" if end.isalpha() else "%H", "%M", "%S", "%f"):
            clock = re.sub(r"\d+", field, clock, count=1)
        rest = f"{mark}{'%Y' if year[2:] else '%y'}{clock}{end and '%' + 'zp'[end.isalpha()]}"
        return [f"%d{mark}%m{rest}", f"%m{mark}%d{rest}"]
    forms = (*_FORMS, pd.tseries.api.guess_datetime_format(text) or "mixed")
    return [next((f for f in forms if pd.notna(pd.to_datetime(text, "coerce", format=f))), "mixed")]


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
