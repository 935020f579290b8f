"""Curves as people hold them in Python, turned into one array and its time axis."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints, as_floats, as_time

_TIME_NAMES = ("time", "times", "t", "date", "datetime", "timestamp", "frame")
# Curves at times of their own share the union of those times, up to this many, or four times the
# longest curve's. Past that, each value moves to the nearest point of an even grid of that size.
_MOST_OWN_TIMES = 1000


@dataclass(frozen=True)
class Axis:
    """The times of the last axis, in the user's order. Dates count days from `origin`.

    Estimators work on `grid`, which always increases: a descending axis is negated, so no array is
    reversed. Multiplying by `sign` turns their warps and delays back into the user's times.
    """

    time: Floats
    unit: str | None = None
    origin: str | None = None

    @property
    def sign(self) -> int:
        """-1 for a descending axis, otherwise 1."""
        return -1 if self.time[-1] < self.time[0] else 1

    @property
    def grid(self) -> Floats:
        """The increasing grid to compute on."""
        return self.sign * self.time


def unpacked(curves: Any, time: Any = None, name: str = "X") -> tuple[Any, Axis | None]:
    """Return `curves` as something array-like with time last, and their axis if anything gives it.

    `time` wins over the labels of a DataFrame, Series or DataArray. In a list of curves of unequal
    lengths, each is at the times of its own index, or of its entry in `time`; failing those, it
    starts at `time`'s first point, or spans [0, 1].

    >>> values, axis = unpacked([[1, 2, 3], [4, 5]], time=[[0, 1, 2], [0, 2]])
    >>> values, axis.time
    (array([[ 1.,  2.,  3.],
           [ 4., nan,  5.]]), array([0., 1., 2.]))
    """
    if is_rows(time) or (is_rows(curves) and (_is_series(curves[0]) or _is_ragged(curves))):
        return _on_one_grid(curves, time, name)
    labels = None
    if hasattr(curves, "dims"):  # a DataArray
        along = time_dimension(curves)
        labels = curves.indexes.get(along)
        curves = curves.transpose(..., along).to_numpy()
    elif hasattr(curves, "columns"):
        labels = curves.columns
        _refuse_times_in_rows(curves, name)
    elif _is_series(curves):
        labels = curves.index
    if time is not None:
        return curves, as_axis(time)
    return curves, None if labels is None or _only_counts(labels) else _labelled_axis(labels)


def time_dimension(array: Any) -> Any:
    """Return a DataArray's dimension of time: one with such a name, or else the last."""
    return next((dim for dim in array.dims if str(dim).casefold() in _TIME_NAMES), array.dims[-1])


def as_axis(time: Any) -> Axis:
    """Return numbers, dates or durations as an axis."""
    given = np.asarray(time)
    if given.dtype.kind in "biuf":
        return Axis(as_floats(given, "time", 1))
    if given.ndim != 1 or (axis := _labelled_axis(time)) is None:
        raise InputError(f"time must be a list of numbers or dates, but starts {given.flat[0]!r}.")
    return axis


def checked_axis(axis: Axis | None, values: Floats, name: str = "X") -> Axis:
    """Return the axis of `values`, by default even on [0, 1], or say why it is not theirs."""
    n_times = values.shape[-1]
    if axis is None:
        _warn_if_smoother_downwards(values, name)
        return Axis(as_time(None, n_times))
    if values.ndim > 1 and values.shape[-2] == axis.time.size != n_times:
        raise InputError(
            f"time has {axis.time.size} points but the curves have {n_times}. {name} seems to be "
            f"times x curves; time runs along the last axis, so give {name}.T."
        )
    as_time(axis.grid if (np.diff(axis.grid) > 0).all() else axis.time, n_times)
    return axis


def moved_to(values: Floats, own: Axis, fitted: Axis, name: str = "X") -> Floats:
    """Return `values` on the axis of a fit: each at its nearest time there, and NaN elsewhere."""
    time = own.time
    if own.origin and fitted.origin:
        time = time + _days(own.origin, fitted.origin)
    if np.array_equal(time, fitted.time):
        return values
    grid, places = fitted.grid, fitted.sign * time
    slack = np.ptp(grid) / max(len(grid) - 1, 1)
    if (outside := (places < grid[0] - slack) | (places > grid[-1] + slack)).any():
        raise InputError(
            f"{name} has a value at time {time[outside][0]:g}, but the fit covers "
            f"{fitted.time[0]:g} to {fitted.time[-1]:g}; cut it to that range."
        )
    rows = values.reshape(-1, len(time))
    return _gridded(rows, [places] * len(rows), grid).reshape(*values.shape[:-1], -1)


def _is_series(value: Any) -> bool:
    return hasattr(value, "iloc") and value.ndim == 1


def is_rows(value: Any) -> bool:
    """Tell whether `value` is a list of sequences, perhaps of unequal lengths."""
    listed = isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object)
    if not listed or hasattr(value, "iloc") or len(value) == 0:
        return False
    return all(hasattr(row, "__len__") and not isinstance(row, str) for row in value)


def _is_ragged(rows: Sequence[Any]) -> bool:
    return len(set(map(len, rows))) > 1


def _only_counts(labels: Any) -> bool:
    """Whether these are pandas' default labels, which say nothing of time."""
    return type(labels).__name__ == "RangeIndex" and (labels.start, labels.step) == (0, 1)


def _labelled_axis(labels: Any) -> Axis | None:
    """The times that `labels` spell, or None if they are names."""
    import pandas as pd  # slow to import, and plain arrays never need it

    index = pd.Index(labels)
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if isinstance(index, pd.TimedeltaIndex):
        return Axis(index.total_seconds().to_numpy(float), "s")
    if isinstance(index, pd.MultiIndex):
        return None
    if not isinstance(index, pd.DatetimeIndex):
        numbers = np.asarray(pd.to_numeric(index, errors="coerce"), float)
        if np.isfinite(numbers).all():
            return Axis(numbers)
        index = pd.to_datetime(index.astype(str), format="ISO8601", errors="coerce", utc=True)
    if index.hasnans:
        return None
    index = index.tz_convert(None) if index.tz else index
    origin = index.min().normalize()
    days = ((index - origin) / pd.Timedelta(days=1)).to_numpy(float)
    return Axis(days, "day", origin.date().isoformat())


def _days(date: str, origin: str) -> float:
    return float((np.datetime64(date) - np.datetime64(origin)) / np.timedelta64(1, "D"))


def _refuse_times_in_rows(frame: Any, name: str) -> None:
    timed = [c for c in frame.columns if str(c).split(" ")[0].casefold() in _TIME_NAMES]
    if len(timed) == 1:
        raise InputError(
            f"{name} has a column {timed[0]!r}, so it seems to be times x curves. Give a curve per "
            f"row: {name}.set_index({timed[0]!r}).T."
        )
    named = str(frame.index.name).split(" ")[0].casefold() in _TIME_NAMES
    if (named or frame.index.dtype.kind in "mM") and _labelled_axis(frame.columns) is None:
        raise InputError(
            f"{name} has times as its index and names as its columns. Give a curve per row: "
            f"{name}.T, or {name}.to_numpy() if its rows are the curves."
        )


def _warn_if_smoother_downwards(values: Floats, name: str) -> None:
    """A bare array cannot be told for sure, so it only draws a warning."""
    if values.ndim == 2 and 3 <= values.shape[1] <= values.shape[0] / 2 and len(values) >= 20:
        corner = values[:1000, :100]
        down, along = (np.nansum(np.diff(corner, 2, axis) ** 2) for axis in (0, 1))
        if down < along / 20:
            warnings.warn(
                f"{name}, of shape {values.shape}, is far smoother down its columns than along its "
                f"rows. If it is times x curves, give {name}.T; if not, give `time`.",
                stacklevel=5,
            )


def _on_one_grid(curves: Sequence[Any], time: Any, name: str) -> tuple[Floats, Axis | None]:
    rows = [as_floats(row, f"{name}[{i}]", 1, allow_nan=True) for i, row in enumerate(curves)]
    longest = max(map(len, rows))
    if is_rows(time):
        if len(time) != len(rows):
            raise InputError(f"time holds {len(time)} grids, but {name} has {len(rows)} curves.")
        axes = list(map(as_axis, time))
    elif time is not None:
        padded = [np.pad(row, (0, longest - len(row)), constant_values=np.nan) for row in rows]
        return np.array(padded), as_axis(time)
    else:
        found = [unpacked(row)[1] if _is_series(row) else None for row in curves]
        axes = [axis for axis in found if axis is not None]
        if len(axes) < len(rows):
            even = np.linspace(0, 1, longest)
            return np.array([np.interp(even, np.linspace(0, 1, len(r)), r) for r in rows]), None
    origin = min((axis.origin for axis in axes if axis.origin), default=None)
    times = [a.time + (_days(a.origin, origin) if a.origin and origin else 0) for a in axes]
    for i, (row, own) in enumerate(zip(rows, times, strict=True)):
        if len(row) != len(own):
            raise InputError(f"{name}[{i}] has {len(row)} values, but {len(own)} times.")
    grid = np.unique(np.concatenate(times))
    if len(grid) > (most := max(_MOST_OWN_TIMES, 4 * longest)):
        grid = np.linspace(grid[0], grid[-1], most)
    return _gridded(rows, times, grid), Axis(grid, axes[0].unit, origin)


def _gridded(rows: Any, times: Sequence[Floats], grid: Floats) -> Floats:
    """Each value at its nearest grid point; values that meet there are averaged."""
    values = np.full((len(rows), len(grid)), np.nan)
    edges = (grid[1:] + grid[:-1]) / 2
    for out, row, own in zip(values, rows, times, strict=True):
        seen = ~np.isnan(row)
        places: Ints = np.searchsorted(edges, own[seen])
        counts = np.bincount(places, minlength=len(grid))
        np.divide(np.bincount(places, row[seen], len(grid)), counts, out, where=counts > 0)
    return values
