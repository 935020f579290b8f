"""Sparse LDLᵀ factors of symmetric matrices made of 2 x 2 blocks, one pair of unknowns per vertex.

SciPy's SuperLU chooses the elimination order. Its own factors use neither the symmetry nor the
blocks, and take over twice as long to compute and four times as long to apply.
"""

import numba
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import laplacian, reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from boldwarp._utils.validation import Floats, Ints

_BATCH = 64  # right-hand sides per pass: enough to fill vector registers, few enough for the cache


class Elimination:
    """An order in which to eliminate a graph's nodes, and the entries of L that it fills."""

    def __init__(self, graph: sparse.csr_array) -> None:
        self.size = graph.shape[0]
        banded = reverse_cuthill_mckee(graph, symmetric_mode=True)  # speeds up the next ordering
        # No entry cancels in the factor of a Laplacian, so its non-zeros are the whole pattern.
        model = laplacian(graph[banded][:, banded]) + 1e-6 * sparse.eye_array(self.size)
        factors = splu(model.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        self.order = banded[np.argsort(factors.perm_c)]
        self._positions = np.argsort(self.order)
        lower = factors.L.sorted_indices()
        by_row = lower.tocsr()
        self._columns = lower.indptr.astype(np.uint32), lower.indices.astype(np.uint32)
        self._rows = by_row.indptr.astype(np.uint32), by_row.indices.astype(np.uint32)
        self._keys = np.repeat(np.arange(self.size), np.diff(lower.indptr)) * self.size
        self._keys += lower.indices

    def place(self, matrix: sparse.sparray) -> tuple[Ints, Floats]:
        """Return where the entries of a symmetric matrix on the graph go in L, and their values."""
        lower = sparse.tril(matrix.tocsr()[self.order][:, self.order], format="coo")
        keys = lower.col.astype(np.int64) * self.size + lower.row
        return np.searchsorted(self._keys, keys), lower.data

    def factorise(self, *parts: tuple[Ints, Floats]) -> Floats:
        """Return the factors of [[A, B], [B, C]], given A, B, B and C as `place` returns them."""
        blocks = np.zeros((len(self._keys), 4))
        for corner, (places, values) in enumerate(parts):
            blocks[places, corner] = values
        _factorise(*self._columns, *self._rows, blocks)
        return blocks

    def solve(self, blocks: Floats, right: Floats, nodes: Ints) -> Floats:
        """Solve [[A, B], [B, C]] (x, y) = (z, 0) and return x at `nodes`.

        Each column of `right` gives a z at `nodes`, which is zero elsewhere.
        """
        solution, positions = np.empty(right.shape), self._positions[nodes]
        for start in range(0, right.shape[1], _BATCH):
            batch = np.s_[:, start : start + _BATCH]
            x, y = np.zeros((2, self.size, right[batch].shape[1]))
            x[positions] = right[batch]
            _solve(*self._columns, blocks, x, y)
            solution[batch] = x[positions]
        return solution


@numba.njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _factorise(starts: Ints, rows: Ints, row_starts: Ints, columns: Ints, blocks: Floats) -> None:
    """Left-looking and in place. Each column's first block ends as D, and the others as L."""
    size = len(starts) - 1
    work = np.zeros((size, 4))
    reached = starts.copy()
    for j in range(size):
        for p in range(starts[j], starts[j + 1]):
            for corner in range(4):
                work[rows[p], corner] = blocks[p, corner]
        for entry in range(row_starts[j], row_starts[j + 1] - 1):
            k = columns[entry]
            reached[k] += 1
            a, b, c, d = _block(blocks, reached[k])
            d11, d12, _, d22 = _block(blocks, starts[k])
            t11, t12 = d11 * a + d12 * b, d11 * c + d12 * d
            t21, t22 = d12 * a + d22 * b, d12 * c + d22 * d
            for p in range(reached[k], starts[k + 1]):
                i = rows[p]
                a, b, c, d = _block(blocks, p)
                work[i, 0] -= a * t11 + b * t21
                work[i, 1] -= a * t12 + b * t22
                work[i, 2] -= c * t11 + d * t21
                work[i, 3] -= c * t12 + d * t22
        for corner in range(4):
            blocks[starts[j], corner] = work[j, corner]
        e11, e12, e22 = _inverse(blocks, starts[j])
        for p in range(starts[j] + 1, starts[j + 1]):
            a, b, c, d = _block(work, rows[p])
            blocks[p, 0], blocks[p, 1] = a * e11 + b * e12, a * e12 + b * e22
            blocks[p, 2], blocks[p, 3] = c * e11 + d * e12, c * e12 + d * e22


@numba.njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _solve(starts: Ints, rows: Ints, blocks: Floats, x: Floats, y: Floats) -> None:
    size, width = x.shape
    pivot_x, pivot_y = np.empty(width), np.empty(width)
    for j in range(size):
        e11, e12, e22 = _inverse(blocks, starts[j])
        for r in range(width):
            pivot_x[r], pivot_y[r] = x[j, r], y[j, r]
            x[j, r] = e11 * pivot_x[r] + e12 * pivot_y[r]
            y[j, r] = e12 * pivot_x[r] + e22 * pivot_y[r]
        for p in range(starts[j] + np.uint32(1), starts[j + 1]):
            i = rows[p]
            a, b, c, d = _block(blocks, p)
            for r in range(width):
                first, second = pivot_x[r], pivot_y[r]
                x[i, r] = x[i, r] - a * first - b * second
                y[i, r] = y[i, r] - c * first - d * second
    for j in range(size - 1, -1, -1):
        for r in range(width):
            pivot_x[r], pivot_y[r] = x[j, r], y[j, r]
        for p in range(starts[j] + np.uint32(1), starts[j + 1]):
            i = rows[p]
            a, b, c, d = _block(blocks, p)
            for r in range(width):
                first, second = x[i, r], y[i, r]
                pivot_x[r] -= a * first + c * second
                pivot_y[r] -= b * first + d * second
        for r in range(width):
            x[j, r], y[j, r] = pivot_x[r], pivot_y[r]


@numba.njit(cache=True, nogil=True)
def _block(blocks: Floats, p: int) -> tuple[float, float, float, float]:
    return blocks[p, 0], blocks[p, 1], blocks[p, 2], blocks[p, 3]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _inverse(blocks: Floats, p: int) -> tuple[float, float, float]:
    a, b, _, d = _block(blocks, p)
    determinant = a * d - b * b
    return d / determinant, -b / determinant, a / determinant
