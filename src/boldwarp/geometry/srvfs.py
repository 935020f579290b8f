"""Square-root velocity functions (SRVFs), under which warping preserves distances.

Srivastava and Klassen (2016), Functional and Shape Data Analysis.
"""

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, as_floats, as_time
from boldwarp.geometry.interpolation import fill_gaps, interpolate, spline_slopes

# A wrong-signed slope this small against the mean slope is truncation error, not ringing.
RINGING = 1e-4


def srvf(curves: ArrayLike, time: ArrayLike | None = None, *, channels: bool = False) -> Floats:
    """Return q = sign(f') sqrt(|f'|) for each curve f, in the shape of `curves`.

    f' is the slope of the cubic spline through the samples, with gaps (NaN) bridged by straight
    lines. A spline rings at a sharp corner, so a monotone curve whose spline turns back gets
    central differences: the SRVF of a warp is never negative. With `channels`, a curve is
    (n_channels, n_times), and q = f' / sqrt(|f'|), where |f'| is the length of the velocity.

    >>> srvf([0.0, 2.0, 4.0])
    array([2., 2., 2.])
    """
    values, grid = as_curves(curves, "curves", time, allow_nan=True, channels=channels)
    rows = fill_gaps(values, grid).reshape(-1, len(grid))
    slopes = spline_slopes(rows, grid)
    rises = np.diff(rows)
    for row in np.flatnonzero((rises.min(axis=1) >= 0) | (rises.max(axis=1) <= 0)):
        mean = (rows[row, -1] - rows[row, 0]) / (grid[-1] - grid[0])
        if (slopes[row] * mean).min() < -RINGING * mean**2:
            slopes[row] = _central_slopes(rows[row], grid)
        slopes[row, slopes[row] * mean < 0] = 0.0
    slopes = slopes.reshape(values.shape)
    if channels and values.shape[-2] > 1:
        return slopes / np.sqrt(np.maximum(_length(slopes), np.finfo(float).tiny))
    return np.copysign(np.sqrt(np.abs(slopes)), slopes)


def inverse_srvf(
    q: ArrayLike, time: ArrayLike | None = None, start: ArrayLike = 0.0, *, channels: bool = False
) -> Floats:
    """Return the curves f(t) = start + integral of q |q|; `start` is one value, or one per curve.

    With `channels`, an SRVF is (n_channels, n_times), and `start` may have a value per channel.

    >>> inverse_srvf([2.0, 2.0, 2.0], start=1.0)
    array([1., 3., 5.])
    """
    values, grid = as_curves(q, "q", time, channels=channels)
    slopes, steps = values * (_length(values) if channels else np.abs(values)), np.diff(grid)
    # The exact integral of the cubic spline through the slopes: trapezoids with end corrections.
    rises = steps / 2 * (slopes[..., 1:] + slopes[..., :-1])
    rises -= steps**2 / 12 * np.diff(spline_slopes(slopes, grid))
    curves = np.zeros(values.shape)
    np.cumsum(rises, axis=-1, out=curves[..., 1:])
    return curves + np.asarray(start, dtype=float)[..., None]


def soften(q: Floats, knee: Floats | float, *, channels: bool = False) -> Floats:
    """Return the SRVFs `q` as f' / (f'^2 + knee^2)^(1/4), which is linear in slopes below `knee`.

    The plain square root, which is `knee=0`, magnifies noise wherever a curve is flat.

    >>> soften(np.array([0.1, 10.0]), 1.0).round(2)
    array([ 0.01, 10.  ])
    """
    size = _length(q) if channels else np.abs(q)
    steepness = size * size
    return q * (size / np.sqrt(np.sqrt(steepness * steepness + (knee * knee + 1e-300))))


def unsoften(softened: Floats, knee: Floats | float, *, channels: bool = False) -> Floats:
    """Return the SRVFs that `soften` turns into `softened`.

    >>> unsoften(soften(np.array([-0.5, 0.0, 3.0]), 2.0), 2.0)
    array([-0.5,  0. ,  3. ])
    """
    size = _length(softened) if channels else np.abs(softened)
    steepness = size * np.sqrt((size**2 + np.hypot(size**2, 2 * knee)) / 2)
    return softened * (np.sqrt(steepness) / np.maximum(size, 1e-300))


def warp_srvf(q: Floats, warps: Floats, time: ArrayLike | None = None) -> Floats:
    """Return (q o warp) sqrt(warp'), the SRVF of the warped curve. Leading axes broadcast.

    >>> warp_srvf(np.ones(3), np.array([0.0, 0.125, 1.0])).round(2)
    array([0.5 , 1.  , 1.32])
    """
    warps = np.asarray(warps, dtype=float)
    grid = as_time(time, warps.shape[-1])
    return interpolate(warps, grid, q) * np.sqrt(np.maximum(_central_slopes(warps, grid), 0.0))


def as_curves(
    curves: ArrayLike,
    name: str,
    time: ArrayLike | None,
    *,
    allow_nan: bool = False,
    channels: bool = False,
) -> tuple[Floats, Floats]:
    """Return one curve, or an array of them with time last, as floats, and their time grid."""
    try:
        ndim = max(np.ndim(curves), 2 if channels else 1)
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of numbers: {error}") from None
    values = as_floats(curves, name, ndim, allow_nan=allow_nan)
    if values.shape[-1] < 2:
        raise InputError(
            f"{name} has shape {values.shape}, but a curve needs 2 or more time points; "
            "time runs along the last axis."
        )
    return values, as_time(time, values.shape[-1])


def _length(vectors: Floats) -> Floats:
    return np.linalg.norm(vectors, axis=-2, keepdims=True)


def _central_slopes(values: Floats, time: Floats) -> Floats:
    """Differences whose trapezoidal integral is exactly the curve's total rise, on any grid."""
    slopes = np.empty(values.shape)
    slopes[..., 1:-1] = (values[..., 2:] - values[..., :-2]) / (time[2:] - time[:-2])
    slopes[..., 0] = (values[..., 1] - values[..., 0]) / (time[1] - time[0])
    slopes[..., -1] = (values[..., -1] - values[..., -2]) / (time[-1] - time[-2])
    return slopes
