"""Optimal warps between SRVFs: the checked public function, and the lean one for hot loops."""

import numpy as np
from numpy.typing import ArrayLike

from boldwarp.errors import InputError
from boldwarp.limits import check_limit
from boldwarp.parallel import thread_map
from boldwarp.registration import kernel
from boldwarp.validation import Floats, as_floats, as_time, choice, number

SOLVERS = ("boldwarp", "fdasrsf")


def optimal_warps(
    q_reference: Floats,
    q: Floats,
    penalty: float = 0.0,
    max_shift: float | None = None,
    solver: str = "boldwarp",
    n_jobs: int | None = None,
) -> Floats:
    """`align_srvf` unchecked, for finite (n_curves, n_times) `q` on the even grid on [0, 1]."""
    n = q.shape[1]
    references = np.ascontiguousarray(q_reference, np.float64).reshape(-1, n)
    q = np.ascontiguousarray(q, np.float64)
    if solver == "fdasrsf":
        from fdasrsf.utility_functions import optimum_reparam

        grid, pairs = np.linspace(0, 1, n), zip(*np.broadcast_arrays(references, q), strict=True)
        return np.array([optimum_reparam(x.copy(), grid, y.copy(), lam=penalty) for x, y in pairs])
    band = n if max_shift is None else int(min(max_shift, 1) * (n - 1) + 1e-9)

    def solve(start: int) -> Floats:
        rows = slice(start, start + 16)
        x = references if len(references) == 1 else references[rows]
        return kernel.solve(x, q[rows], float(penalty), band, kernel.STEPS, kernel.WEIGHTS)

    return np.concatenate(thread_map(solve, range(0, len(q), 16), n_jobs))


def align_srvf(
    q_reference: ArrayLike,
    q: ArrayLike,
    time: ArrayLike | None = None,
    penalty: float = 0.0,
    max_shift: float | None = None,
    solver: str = "boldwarp",
    n_jobs: int | None = None,
) -> Floats:
    """Return the warps that best align the SRVFs `q` to `q_reference`, in the units of `time`."""
    single = np.ndim(q) == 1
    curves = np.atleast_2d(as_floats(q, "q", 1 if single else 2))
    references = as_floats(q_reference, "q_reference", 1 if np.ndim(q_reference) == 1 else 2)
    references, n = np.atleast_2d(references), curves.shape[1]
    if n < 2 or references.shape not in ((1, n), curves.shape):
        raise InputError(f"q_reference has shape {references.shape} but q has {curves.shape}.")
    check_limit("points per curve", n, "q")
    grid = as_time(time, n)
    span = grid[-1] - grid[0]
    shift = None if max_shift is None else number(max_shift, "max_shift", 0) / span
    options = number(penalty, "penalty", 0), shift, choice(solver, "solver", SOLVERS), n_jobs
    unit, even = (grid - grid[0]) / span, np.linspace(0, 1, n)
    if abs(unit - even).max() * n < 1e-3:
        moves = optimal_warps(references, curves, *options) - np.arange(n) / (n - 1)
    else:
        m = min(round(1 / np.diff(unit).min()) + 1, 4 * n)
        even = np.arange(m) / (m - 1)
        x, y = (np.array([np.interp(even, unit, r) for r in rows]) for rows in (references, curves))
        moves = np.array([np.interp(unit, even, r) for r in optimal_warps(x, y, *options) - even])
    warps = grid + span * moves
    return warps[0] if single else warps
