"""The conditional autoregressive (CAR) prior: neighbours have similar timing.

With the sites' precisions on the diagonal of P and the graph's Laplacian L, the prior's precision
is g² L P⁻¹ L. It is of second order, so it leaves gradients alone, and the posterior mean is the
real part of (P + i g L)⁻¹ P d. That system takes conjugate gradients about the square root of the
steps that the usual one, with L squared, would.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from boldwarp._utils.validation import Floats, Ints
from boldwarp.latency.solver import solve

# The strength is g times the mean degree over the median precision, and is tried in these steps.
_STRENGTHS = 2.0 ** np.arange(-4, 8)
FIRST_LEVEL = 7
# The risk is flat around its minimum, but the bias is not, so this share of that strength is used.
_CAUTION = 0.65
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

    def within(self, values: Floats, limit: float) -> Self:
        """Return the graph without the edges across which `values` jump by more than `limit`."""
        ends = np.repeat(values, np.diff(self.graph.indptr))
        if not (jumps := np.abs(ends - values[self.graph.indices]) > limit).any():
            return self
        graph = self.graph.copy()
        graph.data[jumps] = 0
        graph.eliminate_zeros()
        return type(self)(graph)

    def among(self, sites: Ints | NDArray[np.bool_]) -> Self:
        """Return the graph on some of the sites."""
        return type(self)(self.graph[sites][:, sites])


@dataclass(frozen=True)
class Smoothed:
    """The posterior `mean` of each site, its squared `bias`, and its `fields` of noise."""

    mean: Floats
    bias: Floats
    fields: Floats


class Smoother:
    """Smooths `values` that have these `precisions`, and `fields` that are draws of their errors.

    Neighbours share noise, which smoothing cannot remove. The posterior's own variance ignores
    that, but the fields (n_sites, n_fields) do not. Risk and bias are measured at the `judges`
    alone.
    """

    def __init__(
        self,
        values: Floats,
        precisions: Floats,
        fields: Floats,
        neighbours: Neighbours,
        judges: NDArray[np.bool_],
    ) -> None:
        self.losses, self.neighbours = precisions * judges, neighbours
        self.centre = np.average(values, weights=precisions)
        self.columns = np.column_stack([values - self.centre, fields]).astype(np.float32)
        self.weights = (precisions / np.median(precisions[judges])).astype(np.float32)
        self.degrees = neighbours.graph.sum(axis=1)

    def _solved(self, strength: float, columns: Floats) -> Floats:
        scale = strength / self.degrees[self.degrees > 0].mean()
        return solve(self.weights, scale * self.neighbours.graph, self.weights[:, None] * columns)

    def best_level(self, level: int) -> int:
        """Return the index of the strength with the least estimated risk, sought from `level`."""
        few = self.columns[:, : 2 + _TRIAL_VALUES // len(self.columns)]

        @cache
        def risk(level: int) -> float:
            """Stein's unbiased estimate of the weighted squared error, less a constant."""
            fit = self._solved(_STRENGTHS[level], few)
            optimism = np.mean(fit[:, 1:] * few[:, 1:], axis=1)
            return float(self.losses @ ((fit[:, 0] - few[:, 0]) ** 2 + 2 * optimism))

        for step in (1, -1):
            while 0 <= level + step < len(_STRENGTHS) and risk(level + step) < risk(level):
                level += step
        return level

    def at(self, level: int) -> Smoothed:
        """Return the posterior for the strength of this index."""
        strength, losses = _CAUTION * _STRENGTHS[level], self.losses
        fit = self._solved(strength, self.columns)
        removed = self.columns - fit
        # What a second smoothing would put back shows where the first has cut into the signal.
        restored = self._solved(strength, removed[:, :1])[:, 0].astype(float) ** 2
        excess = losses @ (removed[:, 0] ** 2 - np.mean(removed[:, 1:] ** 2, axis=1))
        # The excess is unbiased for the total, but a small error in the noise's level can swamp it.
        # A smooth signal loses about twice what is restored.
        total, where = max(excess, 2 * losses @ restored), self.neighbours.mean(restored)
        bias = where * total / max(losses @ where, 1e-300)
        return Smoothed(self.centre + fit[:, 0], bias, fit[:, 1:])
