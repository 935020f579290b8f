"""Warps: increasing maps of a time interval onto itself, and their Fisher-Rao geometry.

A warp is linear between its samples and is in the units of `time`. Its root slope
psi = sqrt(warp') is then constant on each of the n_times - 1 intervals, and lies exactly on the
unit sphere, so the maps below are exact. Leading axes broadcast in every function.

Srivastava and Klassen (2016), Functional and Shape Data Analysis.
"""

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.validation import Floats, as_time, count, number
from boldwarp.geometry.interpolation import interpolate


def apply_warps(curves: ArrayLike, warps: ArrayLike, time: ArrayLike | None = None) -> Floats:
    """Return aligned(t) = curve(warp(t)), interpolating linearly. Gaps (NaN) move with the curve.

    >>> apply_warps([0.0, 4.0, 0.0], [0.0, 0.25, 1.0])
    array([0., 2., 0.])
    """
    return interpolate(warps, _grid(curves, time), curves)


def compose_warps(outer: ArrayLike, inner: ArrayLike, time: ArrayLike | None = None) -> Floats:
    """Return outer(inner(t)): the effect of applying `outer` to a curve, and then `inner`."""
    return apply_warps(outer, inner, time)


def invert_warps(warps: ArrayLike, time: ArrayLike | None = None) -> Floats:
    """Return the warps that undo `warps`.

    >>> invert_warps([0.0, 2.0, 3.0, 4.0], [0, 1, 2, 4])
    array([0. , 0.5, 1. , 4. ])
    """
    return _invert(warps, _grid(warps, time))


def root_slopes(warps: ArrayLike, time: ArrayLike | None = None) -> Floats:
    """Return psi = sqrt(warp') on each interval, (..., n_times - 1). Its mean square is 1."""
    return _root_slopes(warps, _grid(warps, time))


def warps_from_root_slopes(psi: Floats, time: ArrayLike | None = None) -> Floats:
    """Return the warps with slope proportional to psi^2; the inverse of `root_slopes`."""
    return _integrate(psi, as_time(time, psi.shape[-1] + 1))


def fisher_rao_distance(
    warps: ArrayLike, others: ArrayLike | None = None, time: ArrayLike | None = None
) -> Floats:
    """Return arccos <psi_1, psi_2>, in radians, between `warps` and `others` (or the identity).

    >>> float(fisher_rao_distance([0.0, 1.0, 1.0]).round(4))  # pi / 4
    0.7854
    """
    grid = _grid(warps, time)
    other = 1.0 if others is None else root_slopes(others, grid)
    return _arc(root_slopes(warps, grid) - other, _weights(grid))


def log_map(
    warps: ArrayLike, base: ArrayLike | None = None, time: ArrayLike | None = None
) -> Floats:
    """Return the tangent vectors, (..., n_times - 1), from `base` (or the identity) to `warps`.

    v = theta / sin(theta) (psi - cos(theta) psi_base); its root mean square is the distance.
    """
    grid = _grid(warps, time)
    origin = root_slopes(grid if base is None else base, grid)
    return _log(root_slopes(warps, grid), origin, _weights(grid))


def exp_map(
    tangents: ArrayLike, base: ArrayLike | None = None, time: ArrayLike | None = None
) -> Floats:
    """Return the warps reached from `base` (or the identity); the inverse of `log_map`.

    >>> exp_map(log_map([0.0, 0.2, 1.0]))
    array([0. , 0.2, 1. ])
    """
    vectors = np.asarray(tangents, dtype=float)
    grid = as_time(time, vectors.shape[-1] + 1)
    origin = root_slopes(grid if base is None else base, grid)
    return warps_from_root_slopes(_exp(vectors, origin, _weights(grid)), grid)


def karcher_mean_warp(warps: ArrayLike, time: ArrayLike | None = None) -> Floats:
    """Return the warp with the least summed squared Fisher-Rao distance to `warps` (n, n_times).

    >>> karcher_mean_warp([[0.0, 0.3, 1.0], [0.0, 0.7, 1.0]])
    array([0. , 0.5, 1. ])
    """
    return _karcher_mean(warps, _grid(warps, time))


def center_warps(warps: ArrayLike, time: ArrayLike | None = None) -> tuple[Floats, Floats]:
    """Return the warps composed so that their Karcher mean is the identity, and the inner warp.

    The inner warp is the inverse of their mean. Apply it to a template to centre that too.
    """
    grid = _grid(warps, time)
    inner = grid
    centered = np.asarray(warps, dtype=float)
    # Composition on a grid is not exact, so one pass leaves a remainder.
    for _ in range(3):
        inner = interpolate(_invert(_karcher_mean(centered, grid), grid), grid, inner)
        centered = interpolate(inner, grid, warps)
    return centered, inner


def smooth_warps(warps: Floats, width: float, weights: Floats) -> Floats:
    """Return smooth warps near `warps` (n_warps, n_times), on the even grid on [0, 1].

    Minimises the integral of weights (smooth - warp)^2 + width^4 smooth''^2 (Whittaker, 1923).
    Where the weights are small, a warp follows on from its neighbours.
    """
    from scipy.linalg import solveh_banded  # slow to import

    n = warps.shape[1]
    grid, stiffness = np.linspace(0.0, 1.0, n), min(width * n, 300) ** 4  # more is ill-conditioned
    # The inner samples' displacements are the unknowns; those at the ends are zero.
    bands = stiffness * np.repeat([[1.0], [-4.0], [6.0]], n - 2, axis=1)
    bands[2, [0, -1]] -= stiffness
    bands[2] += weights[1:-1]
    smooth = np.tile(grid, (len(warps), 1))
    smooth[:, 1:-1] += solveh_banded(bands, (weights * (warps - grid)).T[1:-1]).T
    return _integrate(np.sqrt(np.maximum(np.diff(smooth), 0.01 / n)), grid)


def random_warps(
    n_warps: int,
    time: ArrayLike | int,
    spread: float = 0.15,
    n_harmonics: int = 3,
    random_state: int | np.random.Generator | None = None,
) -> Floats:
    """Return smooth random warps, (n_warps, n_times), on a grid or on that many points of [0, 1].

    Tangent vectors at the identity are Gaussian sums of `n_harmonics` half-period cosines, the
    k-th with standard deviation proportional to 1 / k. `spread` is the root mean squared
    Fisher-Rao distance from the identity.

    >>> random_warps(4, 50, random_state=0).shape
    (4, 50)
    """
    if np.ndim(time) == 0:
        grid = as_time(None, count(time, "time", 2))
    else:
        grid = as_time(time, np.size(time))
    orders = np.arange(1, count(n_harmonics, "n_harmonics") + 1)
    scales = number(spread, "spread", 0) / orders / np.linalg.norm(1 / orders)
    draws = np.random.default_rng(random_state).normal(
        size=(count(n_warps, "n_warps"), len(orders))
    )
    # Each cosine's average over each interval, so that the vectors are tangent on any grid.
    angles = np.pi * orders[:, None] * (grid - grid[0]) / (grid[-1] - grid[0])
    cosines = np.sqrt(2) * np.diff(np.sin(angles)) / np.diff(angles)
    return exp_map(draws * scales @ cosines, time=grid)


def _grid(values: ArrayLike, time: ArrayLike | None) -> Floats:
    return as_time(time, np.shape(values)[-1])


def _weights(grid: Floats) -> Floats:
    return np.diff(grid) / (grid[-1] - grid[0])


def _invert(warps: ArrayLike, grid: Floats) -> Floats:
    inverse = interpolate(grid, warps, grid)
    inverse[..., 0] = grid[0]
    return inverse


def _root_slopes(warps: ArrayLike, grid: Floats) -> Floats:
    return np.sqrt(np.maximum(np.diff(warps), 0.0) / np.diff(grid))


def _integrate(psi: Floats, grid: Floats) -> Floats:
    rise = np.zeros((*psi.shape[:-1], len(grid)))
    np.cumsum(psi**2 * np.diff(grid), axis=-1, out=rise[..., 1:])
    return np.minimum(grid[0] + (grid[-1] - grid[0]) * (rise / rise[..., -1:]), grid[-1])


def _karcher_mean(warps: ArrayLike, grid: Floats) -> Floats:
    psi, weights = np.atleast_2d(_root_slopes(warps, grid)), _weights(grid)
    mean = psi.sum(axis=0)
    mean /= np.sqrt(mean**2 @ weights)
    for _ in range(100):
        # At the mean, the log maps sum to zero: it points along the sum of psi theta / sin(theta).
        angles = np.arccos(np.minimum(psi @ (mean * weights), 1.0)) + 1e-30
        previous, mean = mean, (angles / np.sin(angles)) @ psi
        mean /= np.sqrt(mean**2 @ weights)
        if (mean - previous) ** 2 @ weights < 1e-18:
            break
    return _integrate(mean, grid)


def _arc(chord: Floats, weights: Floats) -> Floats:
    """The arc over a chord of the unit sphere. Unlike arccos, it is accurate near zero."""
    return 2 * np.arcsin(np.minimum(np.sqrt(chord**2 @ weights) / 2, 1.0))


def _log(psi: Floats, origin: Floats, weights: Floats) -> Floats:
    angle = _arc(psi - origin, weights)[..., None]
    return (psi - np.cos(angle) * origin) / np.sinc(angle / np.pi)


def _exp(tangents: Floats, origin: Floats, weights: Floats) -> Floats:
    angle = np.sqrt(tangents**2 @ weights)[..., None]
    return np.cos(angle) * origin + np.sinc(angle / np.pi) * tangents
