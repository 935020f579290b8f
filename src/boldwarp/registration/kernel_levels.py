"""Coarse to fine: a coarse grid's best path guides the kernel on the fine one.

The guide's gain lets the kernel skip cells that cannot beat it, which changes no result. Only past
EXACT_POINTS does the guide also confine the search. Noise has no useful guide. It is solved first
in single precision, twice as fast, and then in double only along the paths that rounding may hide.
"""

from typing import NamedTuple

import numpy as np

from boldwarp._utils.validation import Floats, Ints
from boldwarp.registration import kernel
from boldwarp.registration.kernel_steps import REACH

EXACT_POINTS = 5_000  # the table of gains then takes up to 200 MB
RADIUS = 256  # grid steps searched on each side of the guide, past EXACT_POINTS
GUIDED_POINTS = 64  # below this many rows in a column, a guide costs more than it saves
SINGLE_ROWS, SINGLE_POINTS = 150, 2_000  # the range in which a single-precision pass pays
FACTOR = 4
NOISE_MATCH = 0.5  # the inner product of two white-noise SRVFs of unit variance, once aligned


class Solution(NamedTuple):
    """Warps on [0, 1], their steps, and the inner products of the SRVFs once aligned."""

    warps: Floats
    paths: Ints
    products: Floats


def solve(references: Floats, q: Floats, penalty: float, max_shift: float | None) -> Solution:
    """Align `q` (n_curves, [n_channels,] n_times) to 1 or n_curves `references`, on [0, 1]."""
    last = q.shape[-1] - 1
    band = last if max_shift is None else int(min(max_shift, 1) * last + 1e-9)
    # Copies have the one array type that the kernel is compiled for.
    references, q = (
        np.array(rows, np.float64, order="C").reshape(len(rows), -1, last + 1)
        for rows in (references, q)
    )
    return _refine(references, q, np.full(len(q), float(penalty)), band)


def _refine(references: Floats, q: Floats, penalties: Floats, band: int) -> Solution:
    n_curves, _, n = q.shape
    height = min(n, 2 * band + 1)
    paths, warps = np.zeros((n_curves, n), np.int8), np.empty((n_curves, n))
    exact = n * height <= EXACT_POINTS**2
    problem = references, q, penalties, band, n if exact else RADIUS, paths
    samples, corridors = np.zeros(REACH + n + 16), np.zeros((0, n, 2), np.int64)
    if not exact or (height >= GUIDED_POINTS and _survives_coarsening(q)):
        # Detail that the coarse grid loses gains in proportion to sqrt(g'), just as a penalty does.
        detail = 0.0 if exact else NOISE_MATCH * _detail(references) * _detail(q)
        coarse = _refine(_coarsen(references), _coarsen(q), penalties + detail, band // FACTOR)
        # Each step taken FACTOR times is the same path; diagonal steps cover any points left over.
        guides = coarse.paths[:, :-1].repeat(FACTOR, axis=1)
        paths[:, : guides.shape[1]] = guides
    elif height >= SINGLE_ROWS and n <= SINGLE_POINTS:
        # Each of up to n steps rounds a gain of up to n, both on the best path and on its rival.
        slack = float(np.finfo(np.float32).eps) * n * (n + 50)
        corridors = np.zeros((n_curves, n, 2), np.int64)
        kernel.solve(*problem, samples.astype(np.float32), corridors, slack, None)
    products = kernel.solve(*problem, samples, corridors, None, warps)
    warps *= 1 / (n - 1)  # rounds as numpy.linspace does, so that the identity equals the grid
    warps[:, -1] = 1.0
    return Solution(warps, paths, products)


def _coarsen(q: Floats) -> Floats:
    """Average the samples around every FACTOR-th."""
    starts = np.arange(0, q.shape[-1], FACTOR) - FACTOR // 2
    starts[0] = 0
    return np.add.reduceat(q, starts, axis=-1) / FACTOR


def _detail(q: Floats) -> Floats:
    """Return the root mean square of what coarsening takes from each curve."""
    lost = np.mean(q**2, axis=-1) - np.mean(_coarsen(q) ** 2, axis=-1)
    return np.sqrt(np.maximum(lost.sum(axis=1), 0))


def _survives_coarsening(q: Floats) -> bool:
    """Say if the coarse grid keeps most of the energy. Noise does not, and is a useless guide."""
    coarse = _coarsen(q)
    return bool(FACTOR * np.vdot(coarse, coarse) > 0.7 * np.vdot(q, q))
