"""The unit and origin of time that a column's heading states."""

import re

import numpy as np
from numpy.typing import NDArray

from boldwarp._utils.names import words_of
from boldwarp._utils.validation import Floats

_SPELLINGS = {
    "ms": "ms|msecs?|milliseconds?",
    "s": "s|secs?|seconds?",
    "min": "mins?|minutes?",
    "hour": "hh?|hrs?|hours?|stunde|heure|h?ora|uur",
    "day": "d|dy|days?|doy|[dt]ag|jour|d[ií]a|giorno",
    "week": "wks?|weeks?|woche|semaine|semana",
    "month": "mo|months?|monat|maand|mois|mese?",
    "year": "y|yy(yy)?|yrs?|years?|ja[ah]r|ann[ée]e|a(ñ|nn?)o",
}
# A month and a year are their means in the Gregorian calendar.
SECONDS = {"ms": 0.001, "s": 1, "min": 60, "hour": 3_600, "day": 86_400, "week": 604_800}
SECONDS |= {"month": 2_629_746, "year": 31_556_952}


def stated_unit(heading: str) -> str | None:
    """Return the unit of time that `heading` names, in its one spelling.

    >>> [stated_unit(text) for text in ("Time (S)", "age_years", "days since 2020-01-01", "t")]
    ['s', 'year', 'day', None]
    """
    words = words_of(heading)
    if len(words) == 1 and len(words[0]) == 1:  # a variable's letter, such as y
        return None
    for word in reversed(words):
        for unit, spellings in _SPELLINGS.items():
            if re.fullmatch(spellings, word):
                return unit
    return None


def stated_origin(heading: str) -> str | None:
    """Return the ISO date from which `heading` counts.

    >>> stated_origin("days since 2020-01-01 06:30"), stated_origin("day")
    ('2020-01-01T06:30', None)
    """
    since = re.search(r"since (\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?)", heading)
    return since[1].replace(" ", "T") if since else None


def dates_of(time: Floats, unit: str, origin: str) -> NDArray[np.datetime64]:
    """Return the dates, to the millisecond, of times that count from `origin`."""
    if unit in ("month", "year"):
        months = np.round(time * SECONDS[unit] / SECONDS["month"]).astype(int)
        return np.asarray(np.datetime64(origin).astype("M8[M]") + months, "M8[ms]")
    return np.asarray(np.datetime64(origin) + np.round(time * SECONDS[unit] * 1e3).astype("m8[ms]"))
