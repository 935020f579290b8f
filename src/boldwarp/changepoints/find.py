"""Every change in a series, with its limits and its size in each column."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from boldwarp._utils.validation import Floats, Ints, number
from boldwarp.changepoints.change import FEWEST_FOR_ANY, BlindTestWarning, ChangeTest, change_test
from boldwarp.changepoints.effects import shift_maps, spread_maps
from boldwarp.changepoints.evidence import SHORTEST


@dataclass(frozen=True)
class Changes:
    """The outcome of `find_changes`.

    Attributes
    ----------
    frames : the first frame of each new segment, counted from 0.
    limits : (n_changes, 2), approximate 95% confidence limits of each, both included.
    labels : the same frames by the input's own index, such as dates.
    deltas : (n_changes, ...), each column's level after a change less that before it; for the
        covariance, its standard deviation.
    bends : which changes are in the slope. Their `deltas` are of the slope, per frame.
    segments : a row for each segment: its start and stop (excluded), the start's limits and label.
    test : the test of "no step at all", with its `conclusion`, `pvalue` and any `trend`.
    """

    frames: Ints
    limits: Ints
    labels: pd.Index
    bends: NDArray[np.bool_] = field(repr=False)
    deltas: Floats = field(repr=False)
    segments: pd.DataFrame = field(repr=False)
    test: ChangeTest = field(repr=False)

    @property
    def conclusion(self) -> str:
        return "change" if len(self.frames) else self.test.conclusion

    @property
    def pvalue(self) -> float:
        return self.test.pvalue


def find_changes(
    series: ArrayLike,
    kind: str = "mean",
    alpha: float = 0.05,
    *,
    bends: bool = False,
    **options: Any,
) -> Changes:
    """Find all changes in the mean or the covariance of `series`, (n_times, n_columns).

    The chance of any false change is held at `alpha`, however the noise is autocorrelated, and a
    smooth drift is no change. `options` go to `change_test`. Changes are at least 5 frames apart.

    With `bends`, half of `alpha` goes to changes in the mean's slope. They are sought as steps of
    the differences, so they show only in smooth series, such as economic ones.

    Examples
    --------
    >>> series = np.random.default_rng(0).normal(size=(300, 8))
    >>> series += np.repeat([0, 2, 4, 1], [50, 100, 80, 70])[:, None]
    >>> changes = find_changes(series)
    >>> changes.frames, changes.deltas.mean(axis=1).round()
    (array([ 50, 150, 230]), array([ 2.,  2., -3.]))
    """
    of_mean = str(kind).casefold() == "mean"
    bends = bends and of_mean and np.size(series) > FEWEST_FOR_ANY
    level = number(alpha, "alpha", 1e-4, 1) / (1 + bends)
    resamples = max(round(10 / level) - 1, 199)
    options = {"n_resamples": resamples, "stop_after": 20, "min_frames": FEWEST_FOR_ANY} | options
    test = change_test(series, kind, alpha=level, **options)
    values: Floats = np.ma.filled(np.ma.asarray(series, float), np.nan)
    flat, found = values.reshape(len(values), -1), test.change_intervals
    frames, limits = np.array(test.changes, int), np.array(found, int).reshape(-1, 2)
    degree = drift_degree(test, options.get("detrend", True))
    removed = options.get("removed")
    deltas = shift_maps(flat, frames, degree, removed) if of_mean else spread_maps(flat, frames)
    bent = np.zeros(len(frames), bool)
    if bends:
        turns, spans, slopes = _bends(flat, frames, level, options)
        order = np.argsort(np.r_[frames, turns])
        bent, frames = order >= len(frames), np.r_[frames, turns][order]
        limits, deltas = np.r_[limits, spans][order], np.r_[deltas, slopes][order]
    index, segments = _index(series, len(values)), segment_table(frames, limits, len(values))
    segments["label"] = index[segments["start"]]
    deltas = deltas.reshape(len(frames), *values.shape[1:])
    return Changes(frames, limits, index[frames], bent, deltas, segments, test)


def _bends(
    series: Floats, steps: Ints, level: float, options: dict[str, Any]
) -> tuple[Ints, Ints, Floats]:
    """The frames, limits and sizes of the changes in slope that are not at one of `steps`."""
    slopes, options = np.diff(series, axis=0), options | {"detrend": False, "removed": None}
    # Differences lack slow waves by their nature.
    with warnings.catch_warnings(action="ignore", category=BlindTestWarning):
        test = change_test(slopes, alpha=level, **options)
    frames = np.array(() if test.gradual else test.changes, int)
    limits = np.array(test.change_intervals, int).reshape(-1, 2)[: len(frames)]
    apart = (np.abs(frames[:, None] - steps) > SHORTEST).all(axis=1)
    return frames[apart], limits[apart], shift_maps(slopes, frames, 0)[apart]


def drift_degree(test: ChangeTest, detrend: bool) -> int:
    """Return the degree of the drift to fit along with the steps. A needless one blurs them."""
    return 0 if not detrend else 3 if test.trend == "curved" else 1


def segment_table(changes: ArrayLike, limits: ArrayLike, n_times: int) -> pd.DataFrame:
    """Return the start, its limits and the stop of each segment between `changes`."""
    low, high = np.vstack([(0, 0), np.reshape(limits, (-1, 2))]).astype(int).T
    edges = np.r_[0, changes, n_times].astype(int)
    starts, stops = edges[:-1], edges[1:]
    return pd.DataFrame({"start": starts, "start_low": low, "start_high": high, "stop": stops})


def _index(series: ArrayLike, length: int) -> pd.Index:
    if isinstance(series, xr.DataArray):
        return series.get_index(series.dims[0])
    return series.index if isinstance(series, pd.Series | pd.DataFrame) else pd.RangeIndex(length)
