"""When each volume and each slice of a scan was acquired: from settings, sidecars or header."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats

PLAUSIBLE_TR = (0.02, 30.0)  # seconds: from inverse imaging to sparse sampling

_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}
_STATES_ITS_START = (20, 2, 4)  # the first fMRIPrep to write SliceTimingCorrected and StartTime


class StartUnknown(InputError):
    """Nothing says when a run's first volume was, on the clock of its events."""


@dataclass(frozen=True)
class Header:
    """What an image's header says of time, in its own `unit`. Only voxels have a `shape`."""

    step: float | None = None
    unit: str = "unknown"
    start: float = 0.0
    shape: Sequence[int] | None = None
    slice_axis: int = 2


@dataclass(frozen=True)
class Timing:
    """The volumes' times in seconds, and what gave them: `tr`, the sidecar or the header.

    `slices` holds the seconds by which each slice along `axis` is later than its volume.
    `slice_note` says what is known of them, in words for the table of quality.
    """

    time: Floats
    source: str
    slice_note: str = "not stated"
    slices: Floats | None = None
    axis: int = 2


def read_sidecars(paths: Sequence[str]) -> dict[str, Any]:
    """Merge JSON sidecars; the later, more specific ones win."""
    merged: dict[str, Any] = {}
    for path in paths:
        try:
            merged |= json.loads(Path(path).read_bytes())
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is not a JSON object ({error}); correct it.") from None
    return {key: value for key, value in merged.items() if value is not None}


def volume_times(run: dict[str, Any], n_volumes: int, header: Header) -> Timing:
    """Return the volumes' times, counted from 0 unless the sidecar lists them."""
    path, sidecar = run["bold"][0], read_sidecars(run["sidecars"])
    if n_volumes == 1:
        return Timing(np.zeros(1), "none")
    if run["tr"] is not None:
        return Timing(run["tr"] * np.arange(float(n_volumes)), "tr")
    if len(listed := _seconds(sidecar, "VolumeTiming", path)):
        if len(listed) != n_volumes or (np.diff(listed) <= 0).any():
            raise InputError(
                f"{path}: its sidecar's VolumeTiming has {len(listed)} times for {n_volumes} "
                "volumes; give one increasing time for each, or set `tr:` in seconds."
            )
        return Timing(listed, "sidecar")
    step, unit, source = header.step, header.unit, "header"
    if len(stated := _seconds(sidecar, "RepetitionTime", path)):
        step, unit, source = stated[0], "sec", "sidecar"
    if not step or unit not in _SECONDS:
        fault = f"a TR of {step:g} with no unit" if step else "no TR"
        raise InputError(f"{path}: its {source} gives {fault}; set `tr:` in seconds.")
    seconds = _in_seconds(step, unit)
    if not PLAUSIBLE_TR[0] <= seconds <= PLAUSIBLE_TR[1]:
        raise InputError(
            f"{path}: its {source} gives a TR of {seconds:g} seconds, which is not plausible; "
            "set `tr:` in seconds."
        )
    return Timing(seconds * np.arange(n_volumes), source)


def scan_timing(
    run: dict[str, Any], spec: dict[str, Any], n_volumes: int, header: Header
) -> Timing:
    """Return the times of a run's volumes and slices, on the clock of its events."""
    timing = volume_times(run, n_volumes, header)
    if n_volumes == 1:
        return timing
    path, sidecar = run["bold"][0], read_sidecars(run["sidecars"])
    start = spec["start_time"]
    if start is None and len(stated := _seconds(sidecar, "StartTime", path)):
        start = stated[0]
    if start is None and header.start and not timing.time[0]:
        start = _in_seconds(header.start, header.unit)
    step, listed = np.diff(timing.time).min(), _seconds(sidecar, "SliceTiming", path)
    listed = listed if len(listed) > 1 else listed[:0]  # converters write [] or [0] for unknown
    corrected = _corrected(run, sidecar, listed)
    usual = 0.0
    if spec["slice_timing"] == "none":
        timing = replace(timing, slice_note="set to none")
    elif spec["slice_timing"] != "auto":
        timing = _sliced(timing, spec["slice_timing"], spec["slice_axis"], header, path)
    elif corrected is None:
        if start is None and run["events"]:
            raise StartUnknown(
                f"{path} comes from a pipeline that does not say whether it corrected slice "
                f"timing, which moves each volume by half a TR. Set `start_time: {step / 2:g}` if "
                "it did and `start_time: 0` if not, or give the raw folder as `bids_raw`."
            )
    elif corrected:
        timing = replace(timing, slice_note="corrected")
        if run["origin"]:  # 3dTshift, which fMRIPrep calls, moves the slices to their mean time
            usual = listed.mean() if len(listed) else step / 2
    elif len(listed) and (run["resampled"] or header.shape is None):
        timing = replace(timing, slice_note="not corrected, and lost in resampling")
        usual = listed.mean()
    elif len(listed):
        axis = spec["slice_axis"] or sidecar.get("SliceEncodingDirection")
        timing = _sliced(timing, listed, axis, header, path)
    return replace(timing, time=timing.time + (round(usual, 6) if start is None else start))


def _corrected(run: dict[str, Any], sidecar: dict[str, Any], listed: Floats) -> bool | None:
    """Whether the slices have been moved to one time; None where a pipeline leaves it open."""
    if "SliceTimingCorrected" in sidecar:
        return str(sidecar["SliceTimingCorrected"]).casefold() in ("true", "1")
    if not (origin := run["origin"]):
        return False
    if origin["citation"]:
        return b"slice-time corrected" in b" ".join(Path(origin["citation"]).read_bytes().split())
    about = read_sidecars([origin["description"]] if origin["description"] else [])
    makers = about.get("GeneratedBy") or about.get("PipelineDescription") or {}
    maker = makers[0] if isinstance(makers, list) else makers
    maker = maker if isinstance(maker, dict) else {"Name": maker}
    name = str(maker.get("Name", "")).casefold()
    if len(listed):  # fMRIPrep corrects whenever it is given the slices' times
        return True if "fmriprep" in name or not name else None
    version = tuple(map(int, re.findall(r"\d+", str(maker.get("Version", "")))[:3]))
    silent = "fmriprep" in name and bool(version) and version < _STATES_ITS_START
    return None if silent and not origin["raw_sidecar"] else False


def _sliced(timing: Timing, given: Any, direction: str | None, header: Header, path: str) -> Timing:
    """Add the slices' times, from a list of seconds or the name of their order."""
    if header.shape is None:
        raise InputError(f"{path} has no slices; remove `slice_timing`, or set `start_time`.")
    direction = str(direction or "ijk"[header.slice_axis])
    if not re.fullmatch("[ijk]-?", direction):
        raise InputError(f"{path}: its SliceEncodingDirection is {direction!r}; set `slice_axis`.")
    axis, step = "ijk".index(direction[0]), np.diff(timing.time).min()
    count = header.shape[axis]
    slices = _in_order(given, count) * step if isinstance(given, str) else np.asarray(given, float)
    if len(slices) != count:
        raise InputError(
            f"{path} has {count} slices along {direction[0]}, but its slice timing lists "
            f"{len(slices)}; set `slice_axis`, or `slice_timing` to a time for each slice, or to "
            "none if the scan has been corrected."
        )
    if np.abs(slices).max() > step * 1.01:
        raise InputError(
            f"{path}: its slice timing reaches {np.abs(slices).max():g}, but volumes are {step:g} "
            "s apart; set `slice_timing` to the times in seconds."
        )
    slices = slices[::-1] if direction.endswith("-") else slices
    note = f"each slice's own, up to {slices.max():.3g} s"
    return replace(timing, slice_note=note, slices=slices, axis=axis)


def _in_order(order: str, count: int) -> Floats:
    """The share of a TR at which each slice is acquired.

    >>> _in_order("interleaved", 5), _in_order("interleaved_even", 4)
    (array([0. , 0.6, 0.2, 0.8, 0.4]), array([0.5 , 0.  , 0.75, 0.25]))
    """
    slices = np.arange(count)
    acquired = {
        "ascending": slices,
        "descending": slices[::-1],
        "interleaved": np.r_[slices[::2], slices[1::2]],
        "interleaved_even": np.r_[slices[1::2], slices[::2]],
    }
    return np.argsort(acquired[order]) / count


def _seconds(sidecar: dict[str, Any], key: str, path: str) -> Floats:
    try:
        return np.asarray_chkfinite(np.array(sidecar.get(key, []), float).ravel())
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: its sidecar's {key} is not a number ({error}).") from None


def _in_seconds(value: float, unit: str) -> float:
    return float(f"{value * _SECONDS.get(unit, 1.0):.6g}")  # headers hold 0.72 as 0.7200000286
