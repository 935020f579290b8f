"""The centre of a set of curves, from what was observed of them. Time runs along the last axis."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import fill_gaps, interpolate
from boldwarp.stats.spectra import smooth_spectrum, to_cosines

# A straight line stands in for a curve across at most this many of its own usual intervals.
SHORT_GAP = 3.5
# A mean keeps the frequencies at which it has this many times the power that noise would give it.
CLEAR_POWER = 3.0


def informative(curves: Floats) -> NDArray[np.bool_]:
    """Return which curves can tell a warp: those with three or more values, not all the same."""
    high, low = np.fmax.reduce(curves, axis=-1), np.fmin.reduce(curves, axis=-1)
    varies = high - low > 1e-14 * np.maximum(np.abs(high), np.abs(low))
    varies &= np.count_nonzero(~np.isnan(curves), axis=-1) >= 3
    return varies.any(axis=tuple(range(1, varies.ndim)))


def bridged(curves: Floats, time: Floats) -> Floats:
    """Return `curves` with their short gaps bridged. Long gaps and missing ends stay NaN.

    >>> bridged(np.array([0, np.nan, 2, 3, np.nan]), np.arange(5.0))
    array([ 0.,  1.,  2.,  3., nan])
    """
    gaps = np.isnan(curves)
    if not gaps.any():
        return curves
    seen = np.where(gaps, np.nan, time)
    last = np.fmax.accumulate(seen, axis=-1)
    following = np.fmin.accumulate(seen[..., ::-1], axis=-1)[..., ::-1]
    intervals = np.maximum(np.count_nonzero(~gaps, axis=-1, keepdims=True) - 1, 1)
    usual = (last[..., -1:] - following[..., :1]) / intervals
    return np.where(following - last <= SHORT_GAP * usual, fill_gaps(curves, time), np.nan)


def warped(curves: Floats, warps: Floats, time: Floats) -> Floats:
    """Return curve(warp(t)) for curves with or without channels. Gaps move with the curve."""
    return interpolate(warps[:, None] if curves.ndim == 3 else warps, time, curves)


def central_curve(aligned: Floats, time: Floats, center: str = "mean") -> Floats:
    """Return the pointwise mean or median of the observed values of the informative curves.

    Where no curve was observed, it is a straight line.
    """
    useful = informative(aligned)
    rows = aligned[useful] if useful.any() and not useful.all() else aligned
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        average = np.nanmedian if center == "median" else np.nanmean
        return fill_gaps(average(rows, axis=0), time)


def centred(curves: Floats) -> Floats:
    """Return each curve less the mean of its observed values."""
    seen = ~np.isnan(curves)
    sizes = np.maximum(seen.sum(axis=-1, keepdims=True), 1)
    return curves - np.where(seen, curves, 0.0).sum(axis=-1, keepdims=True) / sizes


def fit_shapes(curves: Floats, shapes: Floats) -> tuple[Floats, Floats]:
    """Return offset + gain * shape for each curve, and the gains, which are never negative.

    Both are fitted by least squares to the observed samples.
    """
    seen = ~np.isnan(curves)
    values, sizes = np.where(seen, curves, 0.0), np.maximum(seen.sum(axis=-1, keepdims=True), 1)
    level = values.sum(axis=-1, keepdims=True) / sizes
    shapes = shapes - dot(shapes, seen) / sizes
    observed = shapes * seen
    gains = np.maximum(dot(values - level, observed), 0) / (dot(observed, observed) + 1e-300)
    return level + gains * shapes, gains


def clear_shares(mean: Floats, residuals: Floats, least: float = 0.0) -> Floats:
    """Return the share of each cosine coefficient of `mean` (n_channels, n_times) that is signal.

    `residuals` are those of the curves that it averages. A frequency also counts for nothing unless
    its power is `least` times that of one curve's noise.
    """
    freedom = np.minimum(np.arange(mean.shape[-1]), 1.0)  # the level says nothing
    powers = np.mean(to_cosines(residuals) ** 2, axis=0) + 1e-300
    noise = np.array([smooth_spectrum(power * freedom, freedom) for power in powers])
    power = uniform_filter1d(to_cosines(mean) ** 2 * freedom, 5)
    doubt = max(CLEAR_POWER / len(residuals), least) * noise
    return np.maximum(power - doubt, 0.0) / np.maximum(power, 1e-300)


def dot(left: Floats, right: Floats | NDArray[np.bool_]) -> Floats:
    """Return inner products along time, keeping that axis."""
    return np.einsum("...t,...t->...", left, right)[..., None]


def units(curves: Floats) -> Floats:
    """Return curves (n_curves, n_channels, n_times) with no level and variance 1. Gaps stay."""
    values = centred(curves)
    squares = np.nansum(values**2, axis=(1, 2), keepdims=True)
    sizes = np.maximum(np.count_nonzero(~np.isnan(values), axis=(1, 2), keepdims=True), 1)
    return values / np.sqrt(squares / sizes + 1e-300)


def shared_shape(aligned: Floats, time: Floats) -> Floats:
    """Return the shape (n_channels, n_times) that curves share, apart from level and gain.

    A curve seen only in part has another mean and spread than a whole one, so the shape is refined
    by what each curve's own fit of it leaves.
    """
    values = units(aligned)
    shape = central_curve(values, time)
    for _ in range(4 if np.isnan(values).any() else 0):
        expected, gains = fit_shapes(values, shape)
        rest = np.nansum(gains * (values - expected), axis=0)
        says = (gains**2 * ~np.isnan(values)).sum(axis=0)
        shape = fill_gaps(shape + rest / np.where(says > 0, says, np.nan), time)
    return shape
