"""Linear and cubic interpolation of many curves at once. Time runs along the last axis."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from boldwarp._utils.validation import Floats


def interpolate(at: ArrayLike, time: ArrayLike, values: ArrayLike) -> Floats:
    """Interpolate linearly, as `numpy.interp` does, broadcasting over all axes but the last.

    A value is NaN only if a sample with non-zero weight in it is NaN.

    >>> interpolate([0.5], [0, 1], [[0, 2], [4, 8]])
    array([[1.],
           [6.]])
    """
    arrays = [np.asarray(array, dtype=np.float64) for array in (at, time, values)]
    if arrays[1].shape[-1] != arrays[2].shape[-1] or arrays[1].shape[-1] < 2:
        raise ValueError(f"time {arrays[1].shape} and values {arrays[2].shape} do not match.")
    batch = np.broadcast_shapes(*(array.shape[:-1] for array in arrays))
    out = np.empty((*batch, arrays[0].shape[-1]))
    points, knots, heights = (_rows(array, batch) for array in arrays)
    _interpolate(points, knots, heights, out.reshape(-1, out.shape[-1]))
    return out


def interpolate_cubic(at: Floats, time: Floats, values: Floats) -> Floats:
    """Evaluate the not-a-knot cubic spline through each curve at points `at` within `time`.

    `at` is one grid for all curves, or has a row per curve.

    >>> time = np.arange(5.0)
    >>> interpolate_cubic(np.array([0.5]), time, time**3)
    array([0.125])
    """
    slopes = spline_slopes(values, time)
    left = np.clip(np.searchsorted(time, at, side="right") - 1, 0, len(time) - 2)
    width = time[left + 1] - time[left]
    u = (at - time[left]) / width
    if left.ndim > 1:
        left = left + len(time) * np.arange(len(left))[:, None]
        values, slopes = values.ravel(), slopes.ravel()
    start, rise = values[..., left], values[..., left + 1] - values[..., left]
    bend = (1 - u) * (slopes[..., left] * width - rise) - u * (slopes[..., left + 1] * width - rise)
    return start + u * (rise + (1 - u) * bend)


def spline_slopes(values: Floats, time: Floats) -> Floats:
    """Return the slope at each sample of the not-a-knot cubic spline through each curve."""
    if len(time) < 4:
        return np.gradient(values, time, axis=-1, edge_order=2 if len(time) == 3 else 1)
    out = np.empty(values.shape)
    _spline_slopes(_rows(values, values.shape[:-1]), np.diff(time), out.reshape(-1, len(time)))
    return out


def fill_gaps(curves: Floats, time: Floats) -> Floats:
    """Return `curves` with NaN bridged by straight lines. A curve with no value becomes zero."""
    if not np.isnan(curves).any():
        return curves
    filled = np.array(curves, np.float64, order="C")
    _fill_gaps(filled.reshape(-1, len(time)), np.array(time, np.float64))
    return filled.astype(curves.dtype, copy=False)


def trapezoid_weights(time: Floats) -> Floats:
    """Return w such that `values @ w` is the trapezoidal integral over `time`."""
    return np.convolve(np.diff(time), [0.5, 0.5])


def _rows(array: Floats, batch: tuple[int, ...]) -> Floats:
    """Return one row, or a row per curve, in the one array type that the kernels compile for."""
    if array.size > array.shape[-1] and array.shape[:-1] != batch:
        array = np.broadcast_to(array, (*batch, array.shape[-1]))
    rows = np.ascontiguousarray(array, dtype=np.float64).reshape(-1, array.shape[-1])
    rows.flags.writeable = False
    return rows


@njit(cache=True, nogil=True, error_model="numpy")
def _interpolate(at: Floats, time: Floats, values: Floats, out: Floats) -> None:
    last = time.shape[1] - 1
    for row in range(out.shape[0]):
        points, knots, heights = at[row % len(at)], time[row % len(time)], values[row % len(values)]
        k = 0
        for i in range(out.shape[1]):
            # Points mostly increase, so walking from the last interval beats a binary search.
            x = points[i]
            while k < last and knots[k + 1] <= x:
                k += 1
            while k > 0 and knots[k] > x:
                k -= 1
            if k == last or x <= knots[k]:
                out[row, i] = heights[k]
            else:
                weight = (x - knots[k]) / (knots[k + 1] - knots[k])
                out[row, i] = heights[k] + weight * (heights[k + 1] - heights[k])


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_gaps(curves: Floats, time: Floats) -> None:
    for curve in curves:
        last = -1  # the latest sample that has a value
        for i in range(len(time)):
            if np.isnan(curve[i]):
                continue
            for k in range(last + 1, i):
                curve[k] = curve[i]
                if last >= 0:
                    curve[k] += (
                        (time[i] - time[k]) / (time[i] - time[last]) * (curve[last] - curve[i])
                    )
            last = i
        for k in range(last + 1, len(time)):
            curve[k] = 0.0 if last < 0 else curve[last]


@njit(cache=True, nogil=True, error_model="numpy")
def _spline_slopes(values: Floats, h: Floats, out: Floats) -> None:
    """Solve the spline's tridiagonal system (de Boor, 1978), factorised once."""
    n = values.shape[1]
    head, tail = h[0] + h[1], h[n - 3] + h[n - 2]
    lower, upper, inverse = np.empty(n), np.empty(n), np.empty(n)
    inverse[0], upper[0] = 1 / h[1], head / h[1]
    for i in range(1, n - 1):
        lower[i] = h[i]
        inverse[i] = 1 / (2 * (h[i - 1] + h[i]) - h[i] * upper[i - 1])
        upper[i] = h[i - 1] * inverse[i]
    inverse[n - 1] = 1 / (h[n - 3] - tail * upper[n - 2])

    for row in range(values.shape[0]):
        y, slope = values[row], out[row]
        before, after = (y[1] - y[0]) / h[0], (y[2] - y[1]) / h[1]
        slope[0] = ((h[0] + 2 * head) * h[1] * before + h[0] * h[0] * after) / head * inverse[0]
        after = before
        for i in range(1, n - 1):
            before, after = after, (y[i + 1] - y[i]) / h[i]
            right = 3 * (h[i] * before + h[i - 1] * after)
            slope[i] = (right - lower[i] * slope[i - 1]) * inverse[i]
        right = (h[n - 2] * h[n - 2] * before + (2 * tail + h[n - 2]) * h[n - 3] * after) / tail
        slope[n - 1] = (right - tail * slope[n - 2]) * inverse[n - 1]
        for i in range(n - 2, -1, -1):
            slope[i] -= upper[i] * slope[i + 1]
