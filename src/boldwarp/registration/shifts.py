"""Shift curves (n_curves, n_channels, n_times) as a whole, which leaves their ends free."""

import numpy as np
from numpy.typing import NDArray

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import fill_gaps, interpolate, interpolate_cubic
from boldwarp.registration.templates import (
    bridged,
    centred,
    dot,
    fit_shapes,
    shared_shape,
    units,
    warped,
)
from boldwarp.stats.lags import best_lags

NEWTON_STEPS, SETTLED = 6, 0.005  # the latter as a share of the shape's stride
FAR_BETTER = 3.0


def shifted(curves: Floats, shifts: Floats, time: Floats) -> Floats:
    """Return curve(t + shift), which is NaN wherever the curve was not observed."""
    places = time + shifts[:, None]
    values = warped(bridged(curves, time), places, time)
    return np.where(outside(places, time)[:, None], np.nan, values)


def outside(places: Floats, time: Floats) -> NDArray[np.bool_]:
    """Return which `places` lie beyond the record, by more than a fraction of a step."""
    slack = 0.25 * np.ptp(time) / (len(time) - 1)
    return (places < time[0] - slack) | (places > time[-1] + slack)


def best_shifts(curves: Floats, shape: Floats, time: Floats, reach: float) -> Floats:
    """Return the least-squares lags behind `shape` (n_channels, n_times), within `reach`."""
    clearest = int(np.diff(shape).var(axis=1).argmax())
    # The search takes complete curves, so the shape itself stands in for what is missing.
    expected = fit_shapes(curves[:, clearest], shape[clearest])[0]
    whole = expected + fill_gaps(curves[:, clearest] - expected, time)
    found = best_lags(whole, shape[clearest], time, reach)[0]
    far, _, far_rest = refined_lags(curves, shape, time, found)
    if np.abs(far).max() <= 2 * _stride(shape, time):  # too near to have slipped by a wave
        return np.clip(far, -reach, reach)
    near, _, near_rest = refined_lags(curves, shape, time, np.zeros(len(curves)))
    # A curve may fit the next wave about as well as its own, so a far shift must fit much better.
    better = _signal_to_misfit(curves, far_rest) > FAR_BETTER * _signal_to_misfit(curves, near_rest)
    return np.clip(np.where(better, far, near), -reach, reach)


def shift_template(curves: Floats, time: Floats, reach: float) -> Floats:
    """Return the shape that the shifted curves share, placed so that their mean shift is zero."""
    rows = units(fill_gaps(curves, time))
    flat = rows.reshape(len(rows), -1)
    shape = rows[np.argmax(flat @ flat.mean(axis=0))]
    if np.isnan(curves).any():
        shape = shared_shape(bridged(curves, time), time)
    # The first shape is one curve's, which may itself be as early or as late as is allowed.
    for limit in (1.5 * reach, reach):
        shifts = best_shifts(curves, shape, time, limit)
        shape = shared_shape(shifted(curves, shifts - shifts.mean(), time), time)
    return shape


def refined_lags(
    curves: Floats, shapes: Floats, time: Floats, lags: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return the least-squares lags nearest to `lags`, and the gains and residuals there.

    `shapes` is one shape, or one for each curve. Only the times that both cover count.
    """
    fine = np.interp(np.arange(3 * len(time) - 2) / 3, np.arange(len(time)), time)
    shapes = interpolate_cubic(fine, time, shapes)
    slopes = np.gradient(shapes, fine, axis=-1)
    stride = _stride(shapes, fine)  # a step is trusted for half of this
    for _ in range(NEWTON_STEPS):
        at = (time - lags[:, None])[:, None]
        values = np.where(outside(at, time), np.nan, curves)
        shape, slope = interpolate(at, fine, shapes), interpolate(at, fine, slopes)
        expected, gains = fit_shapes(values, shape)
        residuals = values - expected
        direction = gains * own_direction(np.where(np.isnan(values), np.nan, slope), shape)
        steepness = dot(direction, direction).sum(axis=(1, 2)) + 1e-300
        step = dot(np.nan_to_num(residuals), direction).sum(axis=(1, 2)) / steepness
        lags = lags - np.clip(step, -stride / 2, stride / 2)
        if np.abs(step).max() < SETTLED * stride:
            break
    return lags, gains, residuals


def own_direction(slope: Floats, shape: Floats) -> Floats:
    """Return the part of `slope` that no change of level or gain can imitate; zero in its gaps."""
    shape = np.nan_to_num(centred(np.where(np.isnan(slope), np.nan, shape)))
    slope = np.nan_to_num(centred(slope))
    return slope - dot(slope, shape) / (dot(shape, shape) + 1e-300) * shape


def _signal_to_misfit(curves: Floats, residuals: Floats) -> Floats:
    """What a fit explains over what it leaves, where curve and shape overlap."""
    overlap = centred(np.where(np.isnan(residuals), np.nan, curves))
    total, left = (np.nansum(x**2, axis=(1, 2)) for x in (overlap, residuals))
    return (total - left) / (left + 1e-6 * total + 1e-300)


def _stride(shapes: Floats, time: Floats) -> float:
    """The time that the shapes take to change by their own spread."""
    steepness = np.mean((np.diff(shapes) / np.diff(time)) ** 2, axis=-1).sum()
    return float(np.sqrt(shapes.var(axis=-1).sum() / (steepness + 1e-300)))
