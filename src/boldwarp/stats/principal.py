"""Principal axes of a matrix, without the cost of importing scikit-learn."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from boldwarp._utils.validation import Floats

BLOCK_VALUES = 1 << 20  # values held in float64 at a time
_FEWEST_FOR_LANCZOS = 300  # rows; LAPACK is as quick on a smaller matrix


def leading_eigenpairs(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues of a positive semi-definite matrix, and their vectors as rows.

    >>> leading_eigenpairs(np.diag([1.0, 3.0, 2.0]), 2)[0]
    array([3., 2.])
    """
    size = len(matrix)
    found = _lanczos(matrix, count) if size >= max(_FEWEST_FOR_LANCZOS, 25 * count) else None
    if found is None and size > max(4 * count, 32):
        found = linalg.eigh(matrix, subset_by_index=(size - count, size - 1))
    values, vectors = found or np.linalg.eigh(matrix)
    return np.maximum(values[::-1][:count], 0.0), with_fixed_signs(vectors.T[::-1][:count])


def _lanczos(matrix: Floats, count: int) -> tuple[Floats, Floats] | None:
    """The leading eigenpairs in rising order, or None unless they prove to be the leading ones.

    Lanczos iteration can miss a copy of a repeated eigenvalue. It has not, if what is left of the
    matrix lies below the least value found, which a Cholesky factorisation shows.
    """
    from scipy.sparse.linalg import ArpackError, eigsh

    start = np.random.default_rng(0).standard_normal(len(matrix))
    scale = matrix.trace() or 1.0  # ARPACK's tolerance is absolute for small eigenvalues
    try:
        values, vectors = eigsh(matrix / scale, count, which="LA", v0=start, maxiter=20)
        values *= scale
        margin = (vectors * values) @ vectors.T - matrix
        margin[np.diag_indices_from(margin)] += values[0] + 1e-13 * values[-1]
        linalg.cho_factor(margin.T, lower=True, overwrite_a=True, check_finite=False)
    except (ArpackError, linalg.LinAlgError):
        return None
    return values, vectors


def with_fixed_signs(rows: Floats) -> Floats:
    """Return `rows`, each turned so that its entry of largest magnitude is positive."""
    largest = rows[np.arange(len(rows)), np.abs(rows).argmax(axis=1)]
    return np.where(largest[:, None] < 0, -rows, rows)


def centred_blocks(data: Floats, mean: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield data - mean in float64, some columns at a time, so that no copy is whole."""
    width = max(BLOCK_VALUES // len(data), 256)
    for first in range(0, data.shape[1], width):
        columns = slice(first, first + width)
        yield columns, data[:, columns] - mean[columns]


def principal_axes(
    data: Floats, mean: Floats, scale: Floats, count: int
) -> tuple[Floats, Floats, float]:
    """Decompose Y = (data - mean) * scale through the smaller of Y'Y and YY'.

    Returns the `count` largest sums of squares, their orthonormal axes as rows, and the total.
    """
    if len(data) >= data.shape[1]:
        centred = data - mean
        scatter = centred.T @ centred
        scatter *= scale
        scatter *= scale[:, None]
        return *leading_eigenpairs(scatter, count), float(scatter.trace())
    gram = np.zeros((len(data), len(data)))
    for columns, block in centred_blocks(data, mean):
        block *= scale[columns]
        gram += block @ block.T
    squares, left = leading_eigenpairs(gram, count)
    axes = np.hstack([left @ block for _, block in centred_blocks(data, mean)]) * scale
    # QR, not a division by the singular values, which may be zero.
    return squares, linalg.qr(axes.T, mode="economic", check_finite=False)[0].T, float(gram.trace())
