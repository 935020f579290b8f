"""Optimal warps between SRVFs: the checked public function, and a lean one for hot loops."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import LIMITS, check_limit
from boldwarp._utils.parallel import n_threads, thread_map
from boldwarp._utils.validation import Floats, choice, number
from boldwarp.geometry.interpolation import interpolate
from boldwarp.geometry.srvfs import as_curves
from boldwarp.registration.kernel_levels import solve

SOLVERS = ("boldwarp", "fdasrsf")
BATCH_CELLS = 4_000_000  # under a tenth of a second


def align_srvf(
    q_reference: ArrayLike,
    q: ArrayLike,
    time: ArrayLike | None = None,
    penalty: float = 0.0,
    max_shift: float | None = None,
    solver: str = "boldwarp",
    n_jobs: int | None = None,
    *,
    channels: bool = False,
) -> Floats:
    """Return the warps that best align the SRVFs `q` to `q_reference`, in the shape of `q`.

    Each warp g, in the units of `time`, minimises

        |q_reference - (q o g) sqrt(g')|^2 + penalty |1 - sqrt(g')|^2

    over piecewise-linear warps with slopes from 1/10 to 10, by dynamic programming (Srivastava and
    Klassen, 2016, Functional and Shape Data Analysis). The optimum is exact up to 5,000 points.

    `q_reference` is one SRVF, or one per curve. `penalty` has the units of q^2. `max_shift` bounds
    |g(t) - t|, in the units of `time`. `solver="fdasrsf"` hands the same problem to that package.
    With `channels`, an SRVF is (n_channels, n_times), from `srvf(..., channels=True)`, and has one
    warp.

    >>> warp = align_srvf([0, 0, 1, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0, 0], time=range(7))
    >>> float(warp[2])  # the reference peaks at time 2, and the curve at time 3
    3.0
    """
    curves, grid = as_curves(q, "q", time, channels=channels)
    references, n_times = as_curves(q_reference, "q_reference", None)[0], len(grid)
    one = curves.shape[-2:] if channels else (n_times,)
    if references.shape not in [one, (1, *one), curves.shape]:
        raise InputError(
            f"q_reference has shape {references.shape} but q has shape {curves.shape}; pass one "
            f"reference of shape {one}, or one per curve, with time along the last axis."
        )
    check_limit("points per curve", n_times, "q")
    penalty, solver = number(penalty, "penalty", 0), choice(solver, "solver", SOLVERS)
    shift, even = shift_share(max_shift, grid), even_grid(grid)
    span, identity = grid[-1] - grid[0], np.linspace(0, 1, len(even))

    def align(references: Floats, curves: Floats) -> Floats:
        if even is not grid:
            references, curves = (interpolate(even, grid, rows) for rows in (references, curves))
        moves = span * (optimal_warps(references, curves, penalty, shift, solver) - identity)
        return grid + (moves if even is grid else interpolate(grid, even, moves))

    warps = _in_batches(align, references, curves.reshape(-1, *one), len(even), n_jobs)
    return warps.reshape(*curves.shape[: -len(one)], n_times)


def optimal_warps(
    q_reference: Floats,
    q: Floats,
    penalty: float = 0.0,
    max_shift: float | None = None,
    solver: str = "boldwarp",
    n_jobs: int | None = None,
) -> Floats:
    """`align_srvf` unchecked, for finite `q` on the even grid on [0, 1].

    `q` is (n_curves, n_times) or (n_curves, n_channels, n_times); each curve has one warp.
    """

    def align(references: Floats, curves: Floats) -> Floats:
        if solver == "fdasrsf":
            return _fdasrsf_warps(references, curves, penalty, max_shift)
        return solve(references, curves, penalty, max_shift).warps

    return _in_batches(align, q_reference, q, q.shape[-1], n_jobs)


def even_grid(time: Floats) -> Floats:
    """Return `time` itself if it is even, or else an even grid over it at its finest spacing.

    An even grid with samples deleted is restored. To bound the work, the result has at most
    2 n_times + 64 intervals.

    >>> even_grid(np.array([0.0, 1.0, 3.0]))
    array([0., 1., 2., 3.])
    """
    n_times, span = len(time), time[-1] - time[0]
    # Times that were rounded, or stored as float32, still count as even.
    if abs(time - np.linspace(time[0], time[-1], n_times)).max() < 1e-3 * span / n_times:
        return time
    finest = max(np.diff(time).min(), span / min(2 * n_times + 64, LIMITS["points per curve"]))
    return np.linspace(time[0], time[-1], round(span / finest) + 1)


def shift_limit(max_shift: float | None) -> float | None:
    """Check `max_shift`, and return None if it sets no limit."""
    return None if max_shift is None or max_shift == np.inf else number(max_shift, "max_shift", 0)


def shift_share(max_shift: float | None, time: Floats) -> float | None:
    """Check `max_shift`, and return it as a share of the range of `time`."""
    limit = shift_limit(max_shift)
    return None if limit is None else limit / (time[-1] - time[0])


def batch_size(n_times: int) -> int:
    """Return how many curves one call of the kernel takes: few enough to show progress."""
    return max(BATCH_CELLS // n_times**2, 1)


def _in_batches(
    align: Callable[[Floats, Floats], Floats],
    q_reference: Floats,
    q: Floats,
    n_times: int,
    n_jobs: int | None,
) -> Floats:
    references = q_reference.reshape(-1, *q.shape[1:])
    size = min(batch_size(n_times), -(-len(q) // n_threads(n_jobs)))
    if size == len(q) > 0:
        return align(references, q)
    warps = np.empty((len(q), q.shape[-1]))

    def fill(start: int) -> None:
        rows = slice(start, start + size)
        warps[rows] = align(references if len(references) == 1 else references[rows], q[rows])

    starts = range(0, len(q), size or 1)
    thread_map(fill, starts, n_jobs, "Aligning" if len(starts) > 16 else None)
    return warps


def _fdasrsf_warps(references: Floats, q: Floats, penalty: float, shift: float | None) -> Floats:
    if shift is not None:
        raise InputError("solver='fdasrsf' cannot bound shifts; drop max_shift or the solver.")
    if q.size > len(q) * q.shape[-1]:
        raise InputError("solver='fdasrsf' aligns one channel; drop the solver to align several.")
    references, q = references.reshape(len(references), -1), q.reshape(len(q), -1)
    try:
        from fdasrsf.utility_functions import optimum_reparam
    except ModuleNotFoundError:
        raise InputError("solver='fdasrsf' needs that package: pip install fdasrsf.") from None

    grid = np.linspace(0, 1, q.shape[1])
    warps = np.tile(grid, (len(q), 1))
    for warp, x, y in zip(warps, np.broadcast_to(references, q.shape), q, strict=True):
        # fdasrsf scales both SRVFs to unit Euclidean norm before it applies its penalty.
        size_x, size_y = np.linalg.norm(x), np.linalg.norm(y)
        if size_x > 0 and size_y > 0:
            warp[:] = optimum_reparam(x / size_x, grid, y / size_y, lam=penalty / size_x / size_y)
    return warps
