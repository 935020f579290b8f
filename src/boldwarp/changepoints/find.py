"""Every change in a series, with its limits and its size in each column."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.change import ChangeTest, change_test
from boldwarp.changepoints.effects import shift_maps, spread_maps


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
    segments : a row for each segment: its start and stop (excluded), the start's limits and label.
    test : the test of "no change at all", with its `conclusion`, `pvalue` and any `trend`.
    """

    frames: Ints
    limits: Ints
    labels: pd.Index
    deltas: Floats = field(repr=False)
    segments: pd.DataFrame = field(repr=False)
    test: ChangeTest = field(repr=False)

    @property
    def conclusion(self) -> str:
        return self.test.conclusion

    @property
    def pvalue(self) -> float:
        return self.test.pvalue


def find_changes(
    series: ArrayLike, kind: str = "mean", alpha: float = 0.05, **options: Any
) -> Changes:
    """Find all changes in the mean or the covariance of `series`, (n_times, n_columns).

    The chance of any false change is held at `alpha`, however the noise is autocorrelated, and a
    smooth drift is no change. `options` go to `change_test`. Changes are at least 5 frames apart.

    Examples
    --------
    >>> series = np.random.default_rng(0).normal(size=(300, 8))
    >>> series += np.repeat([0, 2, 4, 1], [50, 100, 80, 70])[:, None]
    >>> changes = find_changes(series)
    >>> changes.frames, changes.deltas.mean(axis=1).round()
    (array([ 50, 150, 230]), array([ 2.,  2., -3.]))
    """
    options = {
        "n_resamples": max(round(10 / max(alpha, 1e-4)) - 1, 199),
        "stop_after": 20,
    } | options
    test = change_test(series, kind, alpha=alpha, **options)
    values = np.ma.filled(np.ma.asarray(series, float), np.nan)
    frames, limits = (
        np.array(test.changes, int),
        np.array(test.change_intervals, int).reshape(-1, 2),
    )
    flat = values.reshape(len(values), -1)
    if kind.casefold() == "mean":
        degree = drift_degree(test, options.get("detrend", True))
        deltas = shift_maps(flat, frames, degree, options.get("removed"))
    else:
        deltas = spread_maps(flat, frames)
    index = _index(series, len(values))
    segments = segment_table(test, len(values))
    segments["label"] = index[segments["start"]]
    deltas = deltas.reshape(len(frames), *values.shape[1:])
    return Changes(frames, limits, index[frames], deltas, segments, test)


def drift_degree(test: ChangeTest, detrend: bool) -> int:
    """Return the degree of the drift to fit along with the steps. A needless one blurs them."""
    return 0 if not detrend else 3 if test.trend == "curved" else 1


def segment_table(test: ChangeTest, n_times: int) -> pd.DataFrame:
    """Return the start, its limits and the stop of each segment between a test's changes."""
    low, high = np.transpose([(0, 0), *test.change_intervals])
    starts, stops = [0, *test.changes], [*test.changes, n_times]
    return pd.DataFrame({"start": starts, "start_low": low, "start_high": high, "stop": stops})


def _index(series: ArrayLike, length: int) -> pd.Index:
    if isinstance(series, xr.DataArray):
        return series.get_index(series.dims[0])
    return series.index if isinstance(series, pd.Series | pd.DataFrame) else pd.RangeIndex(length)
