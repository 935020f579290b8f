"""Real resting fMRI as noise, for the accuracy benchmarks."""

from functools import cache

import numpy as np
from harness import SHARED_DATA
from scipy import signal, stats


def hrf(t):
    return (stats.gamma.pdf(t, 6) - stats.gamma.pdf(t, 16) / 6) / 0.175


@cache
def rest(filtered=False):
    """5 subjects x 94 regions x 355 volumes at 2 s, of unit variance."""
    series = signal.detrend(np.load(SHARED_DATA / "rest_regions/series.npy").astype(float))
    if filtered:
        series = signal.filtfilt(*signal.butter(3, [0.01, 0.08], "band", fs=0.5), series)
    return stats.zscore(series, axis=-1)


def unrelated(rng, n_curves, n_times, filtered=False):
    """Stretches that share nothing."""
    series = rest(filtered).reshape(-1, 355)
    starts = rng.integers(355 - n_times, size=(n_curves, 1))
    rows = rng.integers(len(series), size=(n_curves, 1))
    return series[rows, starts + np.arange(n_times)] * rng.choice([-1, 1], (n_curves, 1))


def simultaneous(rng, n_curves, n_times, filtered=False):
    """Regions of one stretch of one scan, which share much of their noise."""
    start, regions = rng.integers(355 - n_times), rng.choice(94, n_curves, replace=False)
    return rest(filtered)[rng.integers(5), regions, start : start + n_times]
