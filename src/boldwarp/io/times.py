"""Time axes: from a table's numbers or dates, and from a scan's settings, sidecars or header."""

import json
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boldwarp.errors import InputError
from boldwarp.validation import Floats

PLAUSIBLE_TR = (0.02, 30.0)  # seconds: from inverse imaging to sparse sampling

_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}
_DATE = re.compile(r"\d{4}-\d\d|\d+[-/.]\d+[-/.]\d+|\d+[ -][A-Za-z]{3,}[ -]\d+|\w{3,} \d+, \d{4}")
_CLOCK = re.compile(r"\d+:\d\d(:\d\d(\.\d+)?)?")


def is_date(text: str) -> bool:
    """Tell whether `text` starts like a date, or is a time of day."""
    return bool(_DATE.match(text) or _CLOCK.fullmatch(text))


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


def read_sidecars(paths: Sequence[str]) -> dict[str, Any]:
    """Merge JSON sidecars; the later, more specific ones win."""
    merged: dict[str, Any] = {}
    for path in paths:
        try:
            merged |= json.loads(Path(path).read_bytes())
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is not a JSON object ({error}); correct it.") from None
    return merged


def scan_times(
    path: str, n_volumes: int, tr: float | None, sidecar: dict[str, Any], header: tuple[Any, ...]
) -> tuple[Floats, str]:
    """Return each volume's time in seconds, and what gave it: `tr`, the sidecar or the header.

    `header` holds the header's time step, its unit and its start.

    >>> scan_times("a.nii", 3, None, {"RepetitionTime": 2, "StartTime": 1}, (2000, "sec", 0))
    (array([1., 3., 5.]), 'sidecar')
    """
    step, unit, start = header
    if n_volumes == 1:
        return np.zeros(1), "none"
    try:
        start = float(sidecar.get("StartTime", start))
        if tr is not None:
            return start + tr * np.arange(n_volumes), "tr"
        if len(listed := np.array(sidecar.get("VolumeTiming", []), float)) == n_volumes:
            return listed, "sidecar"
        source = "sidecar" if "RepetitionTime" in sidecar else "header"
        if source == "sidecar":
            step, unit = float(sidecar["RepetitionTime"]), "sec"
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: a time in its sidecar is not a number ({error}).") from None
    if not step or unit not in _SECONDS:
        stated = f"a TR of {step:g} with no unit" if step else "no TR"
        raise InputError(f"{path}: its {source} gives {stated}; set `tr:` in seconds.")
    seconds = float(f"{step * _SECONDS[unit]:.6g}")  # headers hold 0.72 as 0.7200000286
    if not PLAUSIBLE_TR[0] <= seconds <= PLAUSIBLE_TR[1]:
        raise InputError(
            f"{path}: its {source} gives a TR of {seconds:g} seconds, which is not plausible; "
            "set `tr:` in seconds."
        )
    return start + seconds * np.arange(n_volumes), source
