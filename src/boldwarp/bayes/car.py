"""The conditional autoregressive (CAR) prior on a graph W: N(0, (D - rho W)^-1) (Besag, 1974)."""

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import sparse

from boldwarp._utils.validation import Floats
from boldwarp.bayes.state import MAX_RHO


def degrees(graph: sparse.csr_array) -> Floats:
    """Return D: the weight of each node's edges, but 1 for an isolated node."""
    strengths = graph.sum(axis=1)
    return np.where(strengths > 0, strengths, 1.0)


def log_determinants(graph: sparse.csr_array, size: int = 8192) -> Floats:
    """Return log det(D - rho W) at `size` even steps of atanh(rho), from 0 to MAX_RHO.

    It is analytic in atanh(rho), so a few sparse factorisations fix it to about 1e-7 per node.
    """

    def exact(places: Floats) -> Any:
        return [np.log(_factor(graph, rho).U.diagonal()).sum() for rho in np.tanh(places)]

    end = np.arctanh(MAX_RHO)
    return Chebyshev.interpolate(exact, 17, domain=[0, end])(np.linspace(0, end, size))


def smooth_modes(graph: sparse.csr_array, most: int = 96) -> tuple[Floats, Floats]:
    """Return the largest e and their rows v with W v = e D v and v'Dv = 1, less the constant v."""
    from scipy.sparse.linalg import eigsh  # slow to import

    n_nodes, root = graph.shape[0], np.sqrt(degrees(graph))
    if not graph.nnz:
        return np.empty(0), np.empty((0, n_nodes))
    scaled = sparse.csc_array(graph / root / root[:, None])
    if n_nodes <= 4 * most:
        vectors = np.linalg.eigh(scaled.toarray())[1][:, -most - 1 :]
    else:
        first = np.random.default_rng(0).standard_normal(n_nodes)
        vectors = eigsh(scaled, most + 1, sigma=1.001, v0=first, tol=1e-3)[1]
    # A graph in several pieces has a constant on each, so the overall one is removed by projection.
    others = vectors @ np.linalg.svd(root[None] @ vectors)[2][1:].T
    values, rotation = np.linalg.eigh(others.T @ (scaled @ others))
    return np.minimum(values[::-1], 1.0), np.ascontiguousarray((others @ rotation).T[::-1] / root)


class CarNoise:
    """Draws from the prior through one sparse factorisation."""

    def __init__(self, graph: sparse.csr_array, rho: float) -> None:
        self._factor = _factor(graph, rho)
        root = self._factor.L @ sparse.diags_array(np.sqrt(self._factor.U.diagonal()))
        self._root = sparse.csr_array(root)[self._factor.perm_r]

    def draw(self, n_draws: int, rng: np.random.Generator) -> Floats:
        """Return (n_nodes, n_draws)."""
        return self._factor.solve(self._root @ rng.standard_normal((self._root.shape[0], n_draws)))


def _factor(graph: sparse.csr_array, rho: float) -> Any:
    """Without pivoting, the LU factors of a positive definite matrix are L and diag(U) L'."""
    from scipy.sparse.linalg import splu  # slow to import

    precision = sparse.csc_array(sparse.diags_array(degrees(graph)) - rho * graph)
    return splu(precision, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
