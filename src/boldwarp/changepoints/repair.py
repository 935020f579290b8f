"""Spikes and missing frames, replaced by what stationary noise might have been there."""

import numpy as np
from scipy import linalg, ndimage

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.evidence import SHORTEST
from boldwarp.stats.autoregression import Autoregression

_SPIKE = 3.5  # standard deviations from the running median
_ORDER = 6


def spikes(series: Floats) -> np.ndarray:
    """Return where (n_times, n_columns) leaves its running median, which follows a step, by far."""
    medians = [ndimage.median_filter(own, 2 * SHORTEST - 1, mode="mirror") for own in series.T]
    strays = np.abs(series - np.transpose(medians))
    # The upper quartile, as a smooth series often is its own median.
    rank = 3 * len(series) // 4
    moves = np.partition(np.abs(np.diff(series, axis=0)), rank, axis=0)[rank] / 2**0.5
    return strays > _SPIKE / 1.15 * np.maximum(np.partition(strays, rank, axis=0)[rank], moves)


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
