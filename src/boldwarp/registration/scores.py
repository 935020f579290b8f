"""How well a set of curves (n_curves, n_times) agrees, before and after alignment."""

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.validation import Floats, as_time
from boldwarp.geometry.interpolation import trapezoid_weights
from boldwarp.geometry.warps import apply_warps, invert_warps


def standardize(curves: Floats) -> Floats:
    """Return curves with mean 0 and sum of squares 1, whose inner products are correlations.

    A constant curve becomes zero.
    """
    # Subtracting a sample first is exact for a constant; subtracting its rounded mean is not.
    centered = np.asarray(curves, dtype=float) - np.asarray(curves)[..., :1]
    centered -= centered.mean(axis=-1, keepdims=True)
    norms = np.linalg.norm(centered, axis=-1, keepdims=True)
    return np.divide(centered, norms, out=centered, where=norms > 0)


def mean_correlation(curves: Floats) -> float:
    """Return the mean correlation over pairs of non-constant curves, in linear time; NaN if none.

    >>> round(mean_correlation(np.array([[0.0, 1, 0], [5, 7, 5], [1, 0, 1]])), 3)
    -0.333
    """
    units = standardize(curves)
    n = np.count_nonzero(units.any(axis=1))
    return float((np.sum(units.sum(axis=0) ** 2) - n) / (n * (n - 1))) if n > 1 else np.nan


def sync_score(curves: Floats, aligned: Floats, time: ArrayLike | None = None) -> float:
    """Return Sync (James, 2007): 0 is perfect alignment and 1 is no gain.

    Sync is the mean over curves of |aligned_i - mean of the other aligned curves|^2, divided by
    the same quantity before alignment.

    >>> curves = np.array([[0.0, 1, 0, 0], [0, 0, 1, 0]])
    >>> sync_score(curves, curves), sync_score(curves, curves[[0, 0]])
    (1.0, 0.0)
    """
    weights = trapezoid_weights(as_time(time, curves.shape[1]))
    # The distance to the mean of the others is a fixed multiple of that to the mean of all.
    before, after = ((x - x.mean(axis=0)) ** 2 @ weights for x in (curves, aligned))
    return float(np.divide(after, before, out=np.ones(len(before)), where=before > 0).mean())


def ipc_score(curves: Floats, aligned: Floats) -> float:
    """Return IPC, the summed pairwise correlation before alignment over that after.

    Smaller is better, and 1 is no gain (Cheng, Dryden and Huang, 2016).
    """
    after = mean_correlation(aligned)
    return mean_correlation(curves) / after if after else np.nan


def alignment_gain(curves: Floats, aligned: Floats) -> float:
    """Return the share of the disagreement, 1 - mean correlation, that alignment removed."""
    before, after = 1 - mean_correlation(curves), 1 - mean_correlation(aligned)
    return 1 - after / before if before > 1e-12 and abs(after - before) > 1e-12 else 0.0


def variance_shares(
    aligned: Floats, warps: Floats, time: ArrayLike | None = None
) -> tuple[float, float]:
    """Return the amplitude and phase shares of variance (Tucker, Wu and Srivastava, 2013).

    Amplitude variance is that of the aligned curves. Phase variance is that of their mean, warped
    back to each curve's own timing. The shares sum to 1, or are NaN if all curves are the same.
    """
    grid = as_time(time, aligned.shape[1])
    retimed = apply_warps(aligned.mean(axis=0), invert_warps(warps, grid), grid)
    amplitude, phase = (
        float((x - x[0]).var(axis=0) @ trapezoid_weights(grid)) for x in (aligned, retimed)
    )
    total = amplitude + phase
    return (amplitude / total, phase / total) if total > 0 else (np.nan, np.nan)
