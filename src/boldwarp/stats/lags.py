"""Slide a shape along curves, to the lag at which each fits best."""

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import interpolate_cubic

_MOST_SCORES = 5_000_000  # held at once


def lag_grid(reach: float, spacing: float) -> Floats:
    """Return even lags from -`reach` to `reach`, with 0, at most `spacing` apart.

    >>> lag_grid(1.0, 0.6)
    array([-1. , -0.5,  0. ,  0.5,  1. ])
    """
    return np.linspace(-reach, reach, 2 * max(int(np.ceil(reach / spacing)), 1) + 1)


def delayed(shape: Floats, time: Floats, at: Floats, period: float | None = None) -> Floats:
    """Return `shape`, sampled at `time`, at the times `at` (any shape), such as `time - lags`.

    Beyond the record its ends are held, or with a `period` it repeats.
    """
    if period is not None:
        early, late = np.maximum(time[0] - at, 0), np.maximum(at - time[-1], 0)
        at = at + period * (np.ceil(early / period) - np.ceil(late / period))
    return interpolate_cubic(np.clip(at, time[0], time[-1]).ravel(), time, shape).reshape(at.shape)


def peak(scores: Floats, lags: Floats) -> tuple[Floats, Floats]:
    """Return where each row of `scores` is highest, refined between the even `lags`, and how high.

    >>> peak(np.array([[0.0, 3.0, 3.0, 0.0]]), np.arange(4.0))[0]
    array([1.5])
    """
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    middle = np.clip(best, 1, len(lags) - 2)
    low, mid, high = (scores[rows, middle + k].astype(float) for k in (-1, 0, 1))
    bend = 2 * mid - low - high
    offset = np.divide(high - low, 2 * bend, np.zeros(len(rows)), where=bend > 0)
    offset[best != middle] = 0
    return lags[best] + (lags[1] - lags[0]) * offset, scores[rows, best] + (high - low) * offset / 4


def best_lags(
    curves: Floats, shape: Floats, time: Floats, reach: float, period: float | None = None
) -> tuple[Floats, Floats]:
    """Return each complete curve's lag behind `shape`, within `reach`, and its correlation there.

    >>> time = np.arange(40.0)
    >>> bump = lambda centre: np.exp(-((time - centre) ** 2) / 18)
    >>> best_lags(np.array([bump(17.5), bump(21.2)]), bump(20), time, 5.0)[0].round(2)
    array([-2.5,  1.2])
    """
    lags = lag_grid(reach, float(np.ptp(time)) / (len(time) - 1) / 4)
    bank = _units(delayed(shape, time, time - lags[:, None], period)).astype(curves.dtype)
    chunks = np.array_split(curves, 1 + len(curves) * len(lags) // _MOST_SCORES)
    found, heights = zip(*(peak(_units(chunk) @ bank.T, lags) for chunk in chunks), strict=True)
    return np.concatenate(found), np.minimum(np.concatenate(heights), 1.0)


def _units(curves: Floats) -> Floats:
    centred = curves - curves.mean(axis=-1, keepdims=True)
    sizes = np.linalg.norm(centred, axis=-1, keepdims=True)
    return centred / np.where(sizes > 0, sizes, 1)
