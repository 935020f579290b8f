"""Spikes and missing frames, replaced by what stationary noise might have been there."""

import numpy as np
from scipy import linalg, ndimage

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.evidence import SHORTEST
from boldwarp.changepoints.segments import drift_terms
from boldwarp.changepoints.waves import DRIFT_DEGREE
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.stats.autoregression import Autoregression

_SPIKE = 3.5  # standard deviations from the running median
_LEVEL_WINDOW, _SPIKE_WINDOW = 11, 21
_ORDER = 6
_PARTIAL = 0.1  # the share of its points that a curve may lack


def spikes(series: Floats) -> np.ndarray:
    """Return where (n_times, n_columns) leaves its running median, which follows a step, by far."""
    strays = np.abs(series - _running_medians(series, 2 * SHORTEST - 1))
    moves = np.diff(series, axis=0, prepend=series[1:2])
    # The upper quartile, as a smooth series often is its own median.
    rank = 3 * len(series) // 4
    usual = np.partition([strays, np.abs(moves) / 2**0.5], rank, axis=1)[:, rank].max(axis=0) / 1.15
    # Next to a step against a slope, the median lags by that slope's rise over half its window.
    return strays > np.maximum(_SPIKE * usual, (SHORTEST + 1) * np.abs(_running_medians(moves, 21)))


def noise_levels(series: Floats) -> Floats:
    """Return each row's noise level, shared by the columns: 1 unless it clearly differs from most.

    It is a running median of second differences, which neither steps nor drifts move.
    """
    logs, local = _log_bends(series, _LEVEL_WINDOW)
    # A running median errs by about three quarters of one value's typical distance from it.
    error = np.median(np.abs(logs - local)) * 0.76 * np.sqrt(2 * np.log(len(logs)))
    local -= np.median(local)
    if np.abs(local).max() < 1.1 * error:
        return np.ones(len(series))
    local = ndimage.uniform_filter1d(local, SHORTEST)
    return np.exp(np.pad(local, 1, "edge") / 2)


def spiked_rows(series: Floats) -> np.ndarray:
    """Return which rows stand far out from both their neighbours, in the columns as a whole."""
    logs, local = _log_bends(series, _SPIKE_WINDOW)
    excess = logs - local
    far = excess > _SPIKE * np.median(np.abs(excess)) / 0.675
    return np.pad(far & (logs == ndimage.maximum_filter1d(logs, 3)), 1)


def _log_bends(series: Floats, window: int) -> tuple[Floats, Floats]:
    """The log mean square of each inner row's second differences, and its running median."""
    bends = np.square(np.diff(series, 2, axis=0))
    logs = np.log((bends / (np.median(bends, axis=0) + 1e-300)).mean(axis=1) + 1e-6)
    return logs, ndimage.median_filter(logs, window, mode="mirror")


def levelled(series: Floats, frames: Ints, levels: Floats) -> Floats:
    """Return `series` with its shocks divided by `levels`, as louder noise would pass for steps."""
    terms = np.column_stack([np.ones(len(series)), drift_terms(frames, DRIFT_DEGREE)])
    drift = terms @ np.linalg.lstsq(terms / levels[:, None], series / levels[:, None])[0]
    model = Autoregression.fit((series - drift).T)
    shocks = model.whiten((series - drift).T)
    # What a shock has beyond even the louder noise is a step's, and stays.
    bound = _SPIKE * levels * np.median(np.abs(shocks) / levels, axis=1, keepdims=True) / 0.675
    noise = shocks.clip(-bound, bound)
    return drift + model.colour(shocks - noise + noise / levels).T


def _running_medians(series: Floats, window: int) -> Floats:
    return np.transpose([ndimage.median_filter(own, window, mode="mirror") for own in series.T])


def on_every_frame(series: Floats, frames: Ints) -> Floats:
    """Return the rows at `frames` on the even grid from the first to the last, NaN elsewhere."""
    spread = np.full((frames[-1] - frames[0] + 1, series.shape[1]), np.nan)
    spread[frames - frames[0]] = series
    return spread


def filled(series: Floats, rng: np.random.Generator | None = None) -> Floats:
    """Fill each column's NaN from its autoregression: by the expected values, or else by a draw.

    A draw leaves the series equally noisy throughout, as straight lines across the gaps would not.
    """
    gappy = np.flatnonzero(np.isnan(series).any(axis=0))
    if not gappy.size:
        return series
    levels, whole = np.nanmean(series, axis=0), series.copy()
    centred = (series - levels).T[gappy]
    model = Autoregression.fit(centred, min(_ORDER, len(series) // 15), select=True)
    for column, values, weights, sd in zip(
        gappy, centred, model.coefficients, np.sqrt(model.shocks), strict=True
    ):
        # The prediction errors are the series convolved with `taps`, so its precision is banded.
        taps, missing = np.r_[1.0, -weights], np.flatnonzero(np.isnan(values))
        order, known = len(weights), np.nan_to_num(values)
        known = np.pad(known, order, mode="reflect")  # no jump to the mean at the ends
        errors = np.convolve(known, taps)
        if rng is not None:
            errors -= sd * rng.standard_normal(len(errors))
        pull = np.correlate(errors, taps)[order:-order][missing]
        precision = np.r_[np.correlate(taps, taps, "full")[order:], 0.0]
        bands = np.zeros((min(order + 1, len(missing)), len(missing)))
        for lag, band in enumerate(bands):
            apart = missing[lag:] - missing[: len(missing) - lag]
            band[: len(apart)] = precision[np.minimum(apart, order + 1)]
        factor = linalg.cholesky_banded(bands, lower=True), True
        whole[missing, column] = levels[column] - linalg.cho_solve_banded(factor, pull)
    return whole


def completed(curves: Floats, time: Floats) -> Floats:
    """Return a sequence of curves, (n_curves, n_times), in which each is whole or wholly missing.

    A curve that lacks clearly more than most, such as a last year that ends in September, is left
    out. Other gaps are bridged along the mean curve, so that none flattens a season.
    """
    missing = np.isnan(curves)
    if not missing.any():
        return curves
    lacking = missing.mean(axis=1)
    usual = np.quantile(lacking[lacking < 1], 0.8) if (lacking < 1).any() else 0.0
    kept = (lacking <= usual + _PARTIAL) & (lacking < 1)
    counts = (~missing[kept]).sum(axis=0)
    mean = fill_gaps(np.nansum(curves[kept], axis=0) / np.where(counts, counts, np.nan), time)
    return np.where(kept[:, None], mean + fill_gaps(curves - mean, time), np.nan)
