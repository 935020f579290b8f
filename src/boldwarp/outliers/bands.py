"""A band that holds the whole of a new curve, with a stated probability."""

import math

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, number
from boldwarp.fpca.ordinary import Band
from boldwarp.fpca.separation import Completion, given_curves, with_channels

# Each time's spread is pulled towards the spread of all times, as if by this many more curves.
_POOLING = 30.0


def tolerance_band(
    curves: ArrayLike, time: ArrayLike | None = None, *, level: float = 0.95
) -> Band:
    """Return a band that holds a share `level` of new curves like these, at all times at once.

    The band is the mean, plus and minus a multiple of the spread on each side of it. Each curve is
    left out in turn to find the multiple that it would have needed, and the band takes the `level`
    quantile of those (jackknife conformal prediction; Lei et al., 2018). No distribution is
    assumed. For amplitude or phase alone, pass a registration's `aligned_` or `warps_`.

    `curves` are (n_curves, [n_channels,] n_times). NaN means missing; the level then holds for new
    curves at the points where they are observed, if they have gaps like these.

    >>> curves = np.random.default_rng(0).normal(size=(1300, 30)).cumsum(axis=1)
    >>> bool(0.93 < tolerance_band(curves[:300]).contains(curves[300:]).mean() < 0.98)
    True
    """
    given, axis = given_curves(curves, time, None)
    level, n = number(level, "level", 0.5, 1 - 1e-9), len(given)
    if n < (least := least_curves(level)):
        raise InputError(
            f"A band for {100 * level:g}% of new curves needs at least {least} curves, but there "
            f"are {n}; add curves, or lower `level`."
        )
    values = with_channels(given, "curves")
    complete = Completion(values, axis.grid)(values) if np.isnan(values).any() else values
    mean = complete.mean(axis=0)
    needed, spreads = [], []
    for sign in (-1, 1):
        squares = np.maximum(sign * (complete - mean), 0) ** 2
        total = squares.sum(axis=0)
        # A curve is n / (n - 1) times as far from the mean of the others.
        ratios = sign * (values - mean) * (n / (n - 1)) / _spread(total - squares, n - 1)
        furthest = np.maximum(np.fmax.reduce(ratios.reshape(n, -1), axis=1), 0)
        # Skewed curves stray many spreads on one side and few on the other.
        usual = np.mean(furthest**4) ** 0.25 or 1.0
        needed.append(furthest / usual)
        spreads.append(_spread(total, n) * usual)
    multiple = np.quantile(np.max(needed, axis=0), level, method="weibull")
    limits = mean - multiple * spreads[0], mean, mean + multiple * spreads[1]
    return Band(*(limit.reshape(given.shape[1:]) for limit in limits))


def least_curves(level: float) -> int:
    """Return the fewest curves for a `level`: of n, the furthest is passed 1 time in n + 1.

    >>> least_curves(0.95)
    19
    """
    return max(math.ceil(level / (1 - level) - 1e-6), 3)


def _spread(sums: Floats, n: int) -> Floats:
    """The root mean square on one side, from its sums of squares (..., n_channels, n_times)."""
    overall = np.maximum(sums.mean(axis=-1, keepdims=True), 1e-300)
    return np.sqrt((sums + _POOLING / n * overall) / (n + _POOLING))
