"""The conditional autoregressive (CAR) prior: neighbours have similar timing.

With the sites' precisions on the diagonal of P and the graph's Laplacian L, the prior's precision
is g² L P⁻¹ L. It is of second order, so it leaves gradients alone, and the posterior mean is the
real part of (P + i g L)⁻¹ P d. That system takes conjugate gradients about the square root of the
steps that the usual one, with L squared, would.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from boldwarp._utils.validation import Floats, Ints

# The strength is g times the mean degree over the median precision, and is tried in these steps.
_STRENGTHS = 2.0 ** np.arange(-4, 8)
FIRST_LEVEL = 6
# The risk is flat around its minimum, but the bias is not, so this share of that strength is used.
_CAUTION = 0.65
_TOLERANCE, _MOST_STEPS = 2e-3, 400
_TRIAL_VALUES = 150_000  # sites times null fields, for choosing the strength


class Neighbours:
    """A graph on the sites."""

    def __init__(self, graph: sparse.csr_array) -> None:
        self.graph, self.any = graph, graph.nnz > 0
        linked = sparse.eye_array(graph.shape[0]) + (graph > 0)
        self._step = sparse.csr_array(linked / linked.sum(axis=1)[:, None], dtype=np.float32)

    def mean(self, values: Floats, steps: int = 2) -> Floats:
        """Return `values` (n_sites, ...) averaged over the sites within `steps` of each."""
        for _ in range(steps * self.any):
            values = self._step @ values
        return values

    def among(self, sites: Ints | NDArray[np.bool_]) -> Self:
        """Return the graph on some of the sites."""
        return type(self)(self.graph[sites][:, sites])


@dataclass(frozen=True)
class Smoothed:
    """The posterior `mean` of each site, its squared `bias`, and its `fields` of noise."""

    mean: Floats
    bias: Floats
    fields: Floats
    level: int


def smooth(
    values: Floats, precisions: Floats, fields: Floats, neighbours: Neighbours, level: int
) -> Smoothed:
    """Smooth `values`, with the strength that has the least estimated risk, sought from `level`.

    `fields` (n_sites, n_fields) are draws of the values' errors. Neighbours share noise, which
    smoothing cannot remove; the posterior's own variance ignores that, but these draws do not.
    """
    graph, centre = neighbours.graph, np.average(values, weights=precisions)
    degrees, weights = graph.sum(axis=1), precisions / np.median(precisions)
    both = np.column_stack([values - centre, fields])

    def solved(strength: float, columns: Floats) -> Floats:
        strength /= degrees[degrees > 0].mean()
        diagonal = (weights + 1j * strength * degrees).astype(np.complex64)
        edges = (graph.indptr.astype(np.int64), graph.indices.astype(np.int64))
        right = np.ascontiguousarray(weights[:, None] * columns, np.complex64)
        return _solve(*edges, (strength * graph.data).astype(np.float32), diagonal, right).real

    few = both[:, : 2 + _TRIAL_VALUES // len(values)]
    risks: dict[int, float] = {}

    def risk(level: int) -> float:
        """Stein's unbiased estimate of the weighted squared error, less a constant."""
        if level not in risks:
            fit = solved(_STRENGTHS[level], few)
            optimism = np.mean(fit[:, 1:] * few[:, 1:], axis=1)
            risks[level] = precisions @ ((fit[:, 0] - few[:, 0]) ** 2 + 2 * optimism)
        return risks[level]

    for step in (1, -1):
        while 0 <= level + step < len(_STRENGTHS) and risk(level + step) < risk(level):
            level += step
    fit = solved(_CAUTION * _STRENGTHS[level], both)
    removed = both - fit
    # What a second smoothing would put back shows where the first has cut into the signal.
    restored = solved(_CAUTION * _STRENGTHS[level], removed[:, :1])[:, 0] ** 2
    excess = precisions @ (removed[:, 0] ** 2 - np.mean(removed[:, 1:] ** 2, axis=1))
    where = neighbours.mean(restored)
    # The excess is unbiased for the total, but a small error in the noise's level can swamp it.
    # A smooth signal loses about twice what is restored.
    total = max(excess, 2 * precisions @ restored)
    bias = where * total / max(precisions @ where, 1e-300)
    return Smoothed(centre + fit[:, 0], bias, fit[:, 1:], level)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve(
    starts: Ints, others: Ints, links: Floats, diagonal: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Solve (diagonal - i links) x = right, column by column.

    The matrix is symmetric but not Hermitian, so the products are not conjugated (COCG).
    """
    n, k = right.shape
    x, residual, product = np.zeros_like(right), right.copy(), np.empty_like(right)
    inverse, direction = (1 / diagonal).astype(np.complex64), np.zeros_like(right)
    alpha, beta, total = (
        np.zeros(k, np.complex64),
        np.zeros(k, np.complex64),
        np.empty_like(right[0]),
    )
    rho, first = np.zeros(k, np.complex128), 0.0
    for step in range(_MOST_STEPS):
        new, size = np.zeros(k, np.complex128), 0.0
        for i in range(n):
            part = np.float32(0)
            for j in range(k):
                r = residual[i, j]
                new[j] += r * r * inverse[i]
                part += r.real * r.real + r.imag * r.imag
            size += part * inverse[i].real
        first = size if step == 0 else first
        if size <= _TOLERANCE**2 * first:
            break
        for j in range(k):
            beta[j] = new[j] / rho[j] if abs(rho[j]) > 1e-30 else 0
        for i in range(n):
            for j in range(k):
                direction[i, j] = inverse[i] * residual[i, j] + beta[j] * direction[i, j]
        rho, curvature = new, np.zeros(k, np.complex128)
        for i in range(n):
            total[:] = 0
            for edge in range(starts[i], starts[i + 1]):
                link, other = links[edge], others[edge]
                for j in range(k):
                    total[j] += link * direction[other, j]
            for j in range(k):
                product[i, j] = diagonal[i] * direction[i, j] - np.complex64(1j) * total[j]
                curvature[j] += product[i, j] * direction[i, j]
        for j in range(k):
            alpha[j] = rho[j] / curvature[j] if abs(curvature[j]) > 1e-30 else 0
        for i in range(n):
            for j in range(k):
                x[i, j] += alpha[j] * direction[i, j]
                residual[i, j] -= alpha[j] * product[i, j]
    return x
