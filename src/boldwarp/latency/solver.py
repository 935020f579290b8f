"""Conjugate gradients for the CAR posterior."""

import numpy as np
from numba import njit
from scipy import sparse

from boldwarp._utils.validation import Floats, Ints

_TOLERANCE, _MOST_STEPS = 3e-3, 400


def solve(weights: Floats, graph: sparse.csr_array, right: Floats) -> Floats:
    """Return the real part of x in (diag(`weights`) + i L) x = `right`, for the Laplacian L."""
    edges = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32)
    diagonal = (weights + 1j * graph.sum(axis=1)).astype(np.complex64)
    links, columns = graph.data.astype(np.float32), np.ascontiguousarray(right.T, np.float32)
    return np.array([_solve(*edges, links, diagonal, 1 / diagonal, own) for own in columns]).T


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve(
    starts: Ints,
    others: Ints,
    links: Floats,
    diagonal: np.ndarray,
    inverse: np.ndarray,
    right: Floats,
) -> Floats:
    """The matrix is symmetric but not Hermitian, so the products are not conjugated (COCG)."""
    n, zero = len(right), np.complex64(0)
    x, residual = np.zeros(n, np.float32), right.astype(np.complex64)
    direction, product = np.zeros(n, np.complex64), np.zeros(n, np.complex64)
    alpha, rho, first = zero, zero, np.float32(0)
    for step in range(_MOST_STEPS):
        real, imag, size = np.float32(0), np.float32(0), np.float32(0)
        for i in range(n):
            x[i] += (alpha * direction[i]).real
            r = residual[i] - alpha * product[i]
            residual[i], term = r, r * r * inverse[i]
            real, imag = real + term.real, imag + term.imag
            size += (r.real * r.real + r.imag * r.imag) * inverse[i].real
        first = size if step == 0 else first
        if size <= _TOLERANCE**2 * first:
            break
        new = np.complex64(complex(real, imag))
        beta, rho = (np.complex64(new / rho) if step else zero), new
        for i in range(n):
            direction[i] = inverse[i] * residual[i] + beta * direction[i]
        real, imag = np.float32(0), np.float32(0)
        for i in range(n):
            along, across = np.float32(0), np.float32(0)
            for edge in range(starts[i], starts[i + 1]):
                along += links[edge] * direction[others[edge]].imag
                across -= links[edge] * direction[others[edge]].real
            own = diagonal[i] * direction[i] + np.complex64(complex(along, across))
            product[i], term = own, own * direction[i]
            real, imag = real + term.real, imag + term.imag
        if real == 0 and imag == 0:
            break
        alpha = np.complex64(rho / complex(real, imag))
    return x
