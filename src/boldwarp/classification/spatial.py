"""The spatial functional kernel: K(X_i, X_j) = Σ_s Σ_u w_su <b_is, b_ju>, equation 2.14."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, Ints

_ROUNDING = 1 + 1e-9  # so that a distance of exactly max_distance is within it


def spatial_weights(distances: Floats, rho: float, max_distance: float) -> Floats:
    """Return the positive semi-definite matrix nearest to w = rho^d for d ≤ max_distance, else 0.

    Cutting the weights off can give them negative eigenvalues, and then K is no kernel. Setting
    those to zero uses no data, so it holds for new samples too, and it leaves valid weights alone.

    >>> spatial_weights(np.array([[0.0, 2.0], [2.0, 0.0]]), 0.5, 3)
    array([[1.  , 0.25],
           [0.25, 1.  ]])
    """
    weights = np.where(distances <= max_distance * _ROUNDING, rho**distances, 0.0)
    values, vectors = np.linalg.eigh(weights)
    return weights - (vectors * np.minimum(values, 0.0)) @ vectors.T


class SpatialKernels:
    """The kernels for several (rho, max_distance). Weights link only sites of the same region.

    Without `coords` there is one kernel, with w = I. Settings whose `max_distance` takes in the
    same pairs of sites share a kernel: `index` gives each setting's place among the distinct ones.
    """

    def __init__(
        self,
        coords: Floats | None,
        regions: list[Ints],
        settings: Sequence[tuple[float, float]],
        dtype: type = np.float64,
    ) -> None:
        self.weights: list[list[Floats] | None] = [None]
        self.index = np.zeros(len(settings), int)
        if coords is None:
            return
        pairs = sum(sites.size**2 for sites in regions)
        where = f"Regions of up to {max(map(len, regions)):,} sites (split them with an atlas)"
        check_limit("spatial weights", pairs * len(settings), where)
        distances = [cdist(coords[sites], coords[sites]) for sites in regions]
        shells = np.unique(np.concatenate([np.unique(block) for block in distances]))
        keys = [
            (rho, np.searchsorted(shells, reach * _ROUNDING, "right")) for rho, reach in settings
        ]
        _, first, self.index = np.unique(
            np.array(keys), axis=0, return_index=True, return_inverse=True
        )
        self.weights = [
            [spatial_weights(block, *settings[i]).astype(dtype) for block in distances]
            for i in first
        ]

    def weigh(self, which: int, features: list[Floats]) -> list[Floats]:
        """Multiply each region's `features`, (n_basis, n_samples, n_sites), by its weights."""
        if (weights := self.weights[which]) is None:
            return features
        return [
            (block.reshape(-1, len(w)) @ w).reshape(block.shape)
            for block, w in zip(features, weights, strict=True)
        ]


def gram_matrices(left: list[Floats], weighted: list[Floats], pairs: Sequence[int]) -> Floats:
    """Return K between two sets of samples, (len(pairs), n_left, n_right), from their features.

    The Fourier bases are nested, so the kernel for each number of `pairs`, which must increase,
    adds a few terms to the one before.
    """
    terms = left[0] @ weighted[0].mT
    for block, other in zip(left[1:], weighted[1:], strict=True):
        terms += block @ other.mT
    kept = np.arange(len(terms)) <= 2 * np.asarray(pairs)[:, None]
    return (kept.astype(terms.dtype) @ terms.reshape(len(terms), -1)).reshape(-1, *terms.shape[1:])


def kernel_scales(grams: Floats) -> Floats:
    """Return the mean diagonal of each training Gram matrix (..., n, n), once centred.

    Dividing by it frees lambda from the signal's units, the number of sites and rho.
    """
    spread = np.einsum("...ii->...", grams) / grams.shape[-1] - grams.mean(axis=(-2, -1))
    return np.where(spread > 0, spread, 1.0)
