"""Slide a shape along curves: at what lag each fits best, and whether that is more than chance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import interpolate_cubic
from boldwarp.registration.frame import Frame
from boldwarp.registration.noise import ResidualNoise
from boldwarp.registration.scores import standardize

FALSE_DISCOVERY_RATE = 0.05
MOST_SCORES = 5_000_000  # correlations held at once


@dataclass(frozen=True)
class Match:
    """For each curve, the `lag` behind a shape, its standard `error`, and the fit at that lag.

    `pvalue` tests for a positive correlation at some lag, against AR(1) noise.
    """

    lag: Floats
    error: Floats
    correlation: Floats
    pvalue: Floats


def match(curves: Floats, shape: Floats, frame: Frame) -> Match:
    """Slide `shape` along each complete curve, within `frame.max_shift`, to its best fit."""
    time, n_times = frame.time, len(frame.time)
    step = float(np.ptp(time)) / (n_times - 1)
    reach = min(np.inf if frame.max_shift is None else frame.max_shift, frame.length / 2)
    spacing = min(step / 4, max(reach, 1e-3 * step) / 2)
    lags = spacing * np.arange(-int(reach / spacing) - 1, int(reach / spacing) + 2)
    at = np.clip(frame.wrap(time - lags[:, None]), time[0], time[-1])
    units, shapes = standardize(curves), standardize(shape)
    lagged = standardize(interpolate_cubic(at.ravel(), time, shapes).reshape(at.shape))
    chunks = np.array_split(units, 1 + len(units) * len(lags) // MOST_SCORES)
    best = 1 + np.concatenate([(chunk @ lagged[1:-1].T).argmax(axis=1) for chunk in chunks])
    low, peak, high = (np.einsum("ij,ij->i", units, lagged[best + k]) for k in (-1, 0, 1))
    offset = np.clip((high - low) / np.maximum(2 * (2 * peak - low - high), 1e-300), -0.5, 0.5)

    noise = ResidualNoise.fit(units - peak[:, None] * lagged[best])
    slope = np.gradient(shapes, time)
    t, dof = peak / np.sqrt(noise.variance_along(shapes)), noise.dof_along(shapes)
    # Rice's formula adds the chance that noise crosses this level anywhere among the lags.
    crossings = reach * np.linalg.norm(slope) / np.pi * (1 + t**2 / dof) ** ((1 - dof) / 2)
    pvalue = np.minimum(stdtr(dof, -t) + crossings, 1.0)
    # A best lag at the limit is no peak: the curve is inverted, or later than is allowed.
    pvalue[peak < np.maximum(low, high)] = 1.0
    steepness = np.maximum(peak * (slope @ slope), 1e-300)
    error = np.sqrt(noise.variance_along(slope)) / steepness
    return Match(lags[best] + spacing * offset, error, peak, pvalue)


def discoveries(pvalues: Floats, rate: float = FALSE_DISCOVERY_RATE) -> NDArray[np.bool_]:
    """Return which tests the Benjamini-Hochberg procedure rejects."""
    from scipy.stats import false_discovery_control  # slow to import, and tables never need it

    return false_discovery_control(pvalues) <= rate
