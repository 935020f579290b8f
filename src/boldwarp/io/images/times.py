"""A scan's time axis, from its settings, its sidecars or its header."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats

PLAUSIBLE_TR = (0.02, 30.0)  # seconds: from inverse imaging to sparse sampling

_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}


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
