"""Smoothing on a mesh with the Laplace-Beltrami penalty, for each strength on a grid."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from boldwarp._utils.parallel import thread_map
from boldwarp._utils.validation import Floats, Ints
from boldwarp.fpca.block_ldl import Elimination
from boldwarp.meshes import adjacency, areas, finite_elements

_PROBES = 64


def default_grid(n_observed: int) -> Floats:
    """Return nine strengths, from almost no smoothing to about four degrees of freedom.

    The smoother's trace is close to n_observed / (8 √λ).
    """
    return np.geomspace(1e-3, max((n_observed / 32) ** 2, 1.0), 9)


class MeshSmoother:
    """The maps S: z -> argmin_f Σ_observed (z - f)² + λ ∫(Δf)², one for each λ in `grid`.

    The mesh is scaled to unit area per vertex, so that λ has no units. The penalty K M⁻¹ K is
    dense, so f comes from the sparse system [[I, √λ K], [√λ K, -M]] (f, g) = (z, 0), whose I
    is zero at vertices that are not `observed`. Every observed vertex must lie on a triangle.
    """

    def __init__(
        self,
        vertices: Floats,
        faces: Ints,
        observed: NDArray[np.bool_],
        grid: Floats,
        n_jobs: int | None = None,
    ) -> None:
        self.grid, self.n_jobs = grid, n_jobs
        faces = faces[areas(vertices, faces) > 0]
        graph = adjacency(faces, len(vertices))
        pieces = connected_components(graph, directed=False)[1]
        kept = np.flatnonzero(np.isin(pieces, pieces[observed]))  # nothing determines the others
        mass, stiffness = (matrix[kept][:, kept] for matrix in finite_elements(vertices, faces))
        self._observed = np.flatnonzero(observed[kept])
        self._elimination = elimination = Elimination(graph[kept][:, kept])
        fidelity = elimination.place(sparse.diags_array(observed[kept].astype(float)))
        scaled_mass = elimination.place(mass * (-len(kept) / mass.sum()))
        places, entries = elimination.place(stiffness)

        def factorise(strength: float) -> Floats:
            coupling = places, np.sqrt(strength) * entries
            return elimination.factorise(fidelity, coupling, coupling, scaled_mass)

        self._factors = thread_map(factorise, list(grid), n_jobs, "Factorising")

    def apply(self, level: int, columns: Floats) -> Floats:
        """Smooth `columns`, (n_observed,) or (n_observed, k), with λ = `grid[level]`."""
        matrix = columns.reshape(len(columns), -1)
        solution = self._elimination.solve(self._factors[level], matrix, self._observed)
        return solution.reshape(columns.shape)

    def gcv(self, values: Floats) -> Floats:
        """Return n ‖z - Sz‖² / (n - trace S)² for the values z, at each λ."""
        misfits = [np.square(values - self.apply(k, values)).sum() for k in range(len(self.grid))]
        return len(values) * np.array(misfits) / self._residual_freedom**2

    @cached_property
    def _residual_freedom(self) -> Floats:
        """Hutchinson's (1990) estimate of trace(I - S), from the same probes at every λ."""
        probes = np.random.default_rng(0).choice([-1.0, 1.0], (len(self._observed), _PROBES))

        def trace(level: int) -> float:
            return float(np.vdot(probes, probes - self.apply(level, probes))) / _PROBES

        return np.array(thread_map(trace, range(len(self.grid)), self.n_jobs))
