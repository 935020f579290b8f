"""Principal axes of a matrix, without the cost of importing scikit-learn."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from boldwarp.validation import Floats

BLOCK_VALUES = 1 << 20  # values held in float64 at a time


def leading_eigenpairs(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues of a positive semi-definite matrix, and their vectors as rows.

    >>> leading_eigenpairs(np.diag([1.0, 3.0, 2.0]), 2)[0]
    array([3., 2.])
    """
    size = len(matrix)
    subset = (size - count, size - 1) if 4 * count < size else None
    values, vectors = linalg.eigh(matrix, subset_by_index=subset, driver="evr" if subset else "evd")
    return np.maximum(values[::-1][:count], 0.0), with_fixed_signs(vectors.T[::-1][:count])


def with_fixed_signs(rows: Floats) -> Floats:
    """Return `rows`, each turned so that its entry of largest magnitude is positive."""
    largest = np.take_along_axis(rows, np.abs(rows).argmax(axis=1)[:, None], axis=1)
    return np.where(largest < 0, -rows, rows)


def centred_blocks(data: Floats, mean: Floats, scale: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield (data - mean) * scale in float64, some columns at a time, so that no copy is whole."""
    width = max(BLOCK_VALUES // len(data), 256)
    for first in range(0, data.shape[1], width):
        columns = slice(first, first + width)
        block = data[:, columns] - mean[columns]
        block *= scale[columns]
        yield columns, block


def principal_axes(
    data: Floats, mean: Floats, scale: Floats, count: int
) -> tuple[Floats, Floats, float]:
    """Decompose Y = (data - mean) * scale through the smaller of Y'Y and YY'.

    Returns the `count` largest sums of squares, their orthonormal axes as rows, and the total.
    """
    if len(data) >= data.shape[1]:
        centred = (data - mean) * scale
        scatter = centred.T @ centred
        return *leading_eigenpairs(scatter, count), float(scatter.trace())
    gram = np.zeros((len(data), len(data)))
    for _, block in centred_blocks(data, mean, scale):
        gram += block @ block.T
    squares, left = leading_eigenpairs(gram, count)
    axes = np.hstack([left @ block for _, block in centred_blocks(data, mean, scale)])
    # QR, not a division by the singular values, which may be zero.
    return squares, linalg.qr(axes.T, mode="economic")[0].T, float(gram.trace())
