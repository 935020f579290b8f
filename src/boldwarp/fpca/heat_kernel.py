"""PCA after iterated heat-kernel smoothing (Chung et al., 2005), a comparator for `SurfaceFPCA`."""

import numpy as np
from scipy import sparse

from boldwarp._utils.validation import Floats, Ints
from boldwarp.meshes import adjacency
from boldwarp.stats.principal import principal_axes

_PASSES = 2 ** np.arange(10)
_FOLDS = 5


def heat_kernel(vertices: Floats, faces: Ints) -> sparse.csr_array:
    """Return one pass: each vertex's average with its neighbours, weighted by exp(-d² / 2s²).

    The bandwidth s is the mean edge length.
    """
    rows, columns = adjacency(faces, len(vertices)).nonzero()
    lengths = np.linalg.norm(vertices[rows] - vertices[columns], axis=1)
    weights = sparse.eye_array(len(vertices), format="csr")
    near = np.exp(-((lengths / lengths.mean()) ** 2) / 2)
    weights += sparse.csr_array((near, (rows, columns)), shape=weights.shape)
    return sparse.diags_array(1 / weights.sum(axis=1)) @ weights


def plain_pca(X: Floats, n_components: int) -> Floats:
    """Return the leading principal axes of the rows of X."""
    return principal_axes(X, X.mean(axis=0), np.ones(X.shape[1]), n_components)[1]


def heat_kernel_pca(
    X: Floats, vertices: Floats, faces: Ints, n_components: int
) -> tuple[Floats, int]:
    """Return the principal axes of X after smoothing each row, and the number of passes.

    That number doubles for as long as the axes explain more of held-out, unsmoothed rows.
    """
    kernel, centred = heat_kernel(vertices, faces), X - X.mean(axis=0)
    folds = np.array_split(np.arange(len(X)), _FOLDS)
    kept, passes, best = centred, 0, -np.inf
    for target in _PASSES:
        columns = kept.T
        for _ in range(target - passes):
            columns = kernel @ columns
        explained = 0.0
        for held in folds:
            axes = plain_pca(np.delete(columns.T, held, axis=0), n_components)
            explained += np.var(centred[held] @ axes.T, axis=0).sum()
        if explained < best:
            break
        kept, passes, best = columns.T, int(target), explained
    return plain_pca(kept, n_components), passes
