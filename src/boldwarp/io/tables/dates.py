"""A table's dates and times of day as a time axis."""

import re
import warnings
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats

_DATE = re.compile(r"\d{4}-\d\d|\d+[-/.]\d+[-/.]\d+|\d+[ -][A-Za-z]{3,}[ -]\d+|\w{3,} \d+, \d{4}")
_COMPACT_DATE = re.compile(r"([12]\d{3})([01]\d)([0-3]\d)")
_SERIAL_DAYS = (25_569, 55_153)  # 1970 to 2050
_CLOCK = re.compile(r"\d+:\d\d(:\d\d(\.\d+)?)?")


def is_date(text: str) -> bool:
    """Tell whether `text` starts like a date, or is a time of day."""
    return bool(_DATE.match(text) or _CLOCK.fullmatch(text))


def numbers_as_dates(texts: list[str]) -> list[str]:
    """Return a column of dates that were saved as numbers as ISO dates, and any other as it is.

    Spreadsheets count days from 1899. Smaller counts than `_SERIAL_DAYS` may be R's or Stata's.

    >>> numbers_as_dates(["45351", "45352.5"]), numbers_as_dates(["20240229"])
    (['2024-02-29T00:00:00', '2024-03-01T12:00:00'], ['2024-02-29'])
    """
    if all(map(_COMPACT_DATE.fullmatch, texts)):
        return [_COMPACT_DATE.sub(r"\1-\2-\3", text) for text in texts]
    if not all(re.fullmatch(r"\d{5}([.,]\d+)?", text) for text in texts):
        return texts
    days = np.array([text.replace(",", ".") for text in texts], float)
    if days.min() < _SERIAL_DAYS[0] or days.max() > _SERIAL_DAYS[1]:
        return texts
    seconds = (days * 86_400).round().astype("timedelta64[s]")
    return (np.datetime64("1899-12-30") + seconds).astype(str).tolist()


def dates_as_times(
    texts: Sequence[str], form: str | None, complaint: Callable[[int, str], InputError]
) -> tuple[Floats, str]:
    """Return dates as days since the earliest, or times of day as hours, and the axis's label.

    `complaint(position, fault)` is the error for an unreadable or ambiguous date.
    """
    if form is None and all(map(_CLOCK.fullmatch, texts)):
        parts = (enumerate(text.split(":")) for text in texts)
        return np.array([sum(float(n) / 60**k for k, n in part) for part in parts]), "time (hours)"
    forms = [form] if form else _date_forms(texts[0])
    readings = [pd.to_datetime(texts, format=each, errors="coerce", utc=True) for each in forms]
    dates, *others = sorted(readings, key=lambda reading: reading.isna().sum())
    if dates.hasnans:
        fault = "is not a date like the first; correct it, or set `format: {dates: FORM}`"
        raise complaint(int(np.argmax(dates.isna())), fault)
    for other in others:
        if not other.hasnans and (other != dates).any():
            fault = "may have the day or the month first"
            raise complaint(
                int(np.argmax(other != dates)),
                f'{fault}; set `format: {{dates: "{forms[0]}"}}` or "{forms[1]}"',
            )
    first = dates.min()
    start = f"{first:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return ((dates - first) / pd.Timedelta(days=1)).to_numpy(float), f"days since {start}"


def _date_forms(text: str) -> list[str]:
    if re.match(r"\d{4}\D", text):
        return ["ISO8601"]
    if short := re.fullmatch(r"\d\d?([-/.])\d\d?\1\d\d", text):  # pandas guesses no two-digit year
        return [short[1].join(order) for order in (("%d", "%m", "%y"), ("%m", "%d", "%y"))]
    with warnings.catch_warnings(action="ignore"):
        guess = pd.tseries.api.guess_datetime_format
        forms = dict.fromkeys(guess(text, dayfirst=first) for first in (True, False))
    return [form for form in forms if form] or ["ISO8601"]
