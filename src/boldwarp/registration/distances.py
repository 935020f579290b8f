"""Amplitude and phase distances between all pairs of curves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.parallel import thread_map
from boldwarp._utils.validation import Floats, number
from boldwarp.geometry.interpolation import interpolate
from boldwarp.geometry.srvfs import as_curves, srvf
from boldwarp.geometry.warps import fisher_rao_distance
from boldwarp.registration.align import batch_size, even_grid, shift_share
from boldwarp.registration.kernel_levels import solve


class ElasticDistances(NamedTuple):
    """Distance matrices: `amplitude` in the square root of the curves' unit, `phase` in radians."""

    amplitude: Floats
    phase: Floats


def elastic_distances(
    curves: ArrayLike,
    time: ArrayLike | None = None,
    *,
    others: ArrayLike | None = None,
    penalty: float = 0.0,
    max_shift: float | None = None,
    n_jobs: int | None = None,
) -> ElasticDistances:
    """Return the distances among `curves` (n_curves, n_times), or from each to each of `others`.

    With g the warp that `align_srvf` finds between the SRVFs q_1 and q_2 of two curves,

        amplitude = |q_1 - (q_2 o g) sqrt(g')|,    phase = arccos(mean of sqrt(g'))

    (Tucker, Wu and Srivastava, 2013, Computational Statistics & Data Analysis 61). Both integrals
    are exact for linearly interpolated SRVFs, so swapping two curves changes neither. Gaps (NaN)
    are bridged by straight lines. Curves of shape (n_curves, n_channels, n_times) have one warp
    for all channels, which count in their own units.

    >>> elastic_distances([[0, 1, 2], [0, 4, 8], [5, 6, 7]]).amplitude[0].round(3)
    array([0.   , 1.414, 0.   ])
    """
    q, grid = _even_srvfs(curves, "curves", time)
    targets = q
    if others is not None:
        targets, other_grid = _even_srvfs(others, "others", time)
        if len(other_grid) != len(grid):
            raise InputError(
                f"others has {len(other_grid)} time points but curves has {len(grid)}; "
                "sample both at the same times."
            )
        if targets.shape[1] != q.shape[1]:
            raise InputError(
                f"others has {targets.shape[1]} channels but curves has {q.shape[1]}; "
                "pass the same channels in both."
            )
    check_limit("pairs of curves", len(q) * len(targets), "curves")
    penalty, shift = number(penalty, "penalty", 0), shift_share(max_shift, grid)
    span, size = grid[-1] - grid[0], batch_size(q.shape[-1])
    amplitude, phase = np.zeros((2, len(q), len(targets)))

    def fill(row: int) -> None:
        for start in range(row + 1 if others is None else 0, len(targets), size):
            columns = slice(start, start + size)
            squares, angles = _compare(q[row], targets[columns], penalty, shift)
            amplitude[row, columns], phase[row, columns] = np.sqrt(span * squares), angles
            if others is None:
                amplitude[columns, row], phase[columns, row] = amplitude[row, columns], angles

    thread_map(fill, range(len(q)), n_jobs, "Distances")
    return ElasticDistances(amplitude, phase)


def _even_srvfs(curves: ArrayLike, name: str, time: ArrayLike | None) -> tuple[Floats, Floats]:
    """Return SRVFs (n_curves, n_channels, n_even_times), and the grid that the curves came on."""
    values, grid = as_curves(curves, name, time, allow_nan=True)
    if values.ndim > 3:
        raise InputError(
            f"{name} has shape {values.shape}; reshape it to (n_curves, n_times) or "
            "(n_curves, n_channels, n_times)."
        )
    values = values if values.ndim == 3 else values.reshape(-1, 1, len(grid))
    check_limit("points per curve", len(grid), name)
    empty = np.flatnonzero(np.isnan(values).all(axis=(1, 2)))
    if empty.size:
        raise InputError(f"{name}[{empty[0]}] is all NaN, so it has no distance; leave it out.")
    return interpolate(even_grid(grid), grid, srvf(values, grid, channels=True)), grid


def _compare(
    reference: Floats, q: Floats, penalty: float, shift: float | None
) -> tuple[Floats, Floats]:
    """Return the squared amplitude distances on [0, 1], and the phase distances."""
    warps, _, products = solve(reference[None], q, penalty, shift)
    angles = fisher_rao_distance(warps)
    squares = np.maximum(_mean_square(reference) + _mean_square(q) - 2 * products, 0)
    # That difference cancels for equal curves. They need no warp, and so can be subtracted.
    return np.where(angles == 0, _mean_square(q - reference), squares), angles


def _mean_square(q: Floats) -> Floats:
    """The exact mean square length of the linear interpolant."""
    left, right = q[..., :-1], q[..., 1:]
    return np.mean(left * left + left * right + right * right, axis=-1).sum(axis=-1) / 3
