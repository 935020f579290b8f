"""A permutation test of the labels' effect on vectors, given covariates."""

from collections.abc import Iterator

import numpy as np

from boldwarp.comparison.design import Design
from boldwarp.validation import Floats, Ints

_BATCH_VALUES = 1 << 17


def permutation_test(
    values: Floats, design: Design, n_permutations: int, seed: int
) -> tuple[float, float, float]:
    """Return the statistic, the share of variance that the labels explain, and the p-value.

    The statistic is the labels' sum of squares over its sandwich (HC2) expectation,
    Σᵢ cᵢ ‖eᵢ‖² / (1 - hᵢ), where eᵢ is unit i's residual, hᵢ its leverage and cᵢ the labels' part
    of that. Like Welch's, it allows groups of unequal size and spread. What is permuted is the
    residuals from the covariates alone (Freedman and Lane, 1983).
    """
    units = design.units(values)
    residuals = units - design.nuisance @ (design.nuisance.T @ units)
    if (total := np.square(residuals).sum()) == 0:
        return 0.0, 0.0, 1.0
    residuals /= np.sqrt(total)
    size = len(residuals)
    # Only inner products matter, so a long curve costs no more than a short one.
    factors = [residuals @ residuals.T] if size < 2 * values.shape[1] else [residuals, residuals.T]
    basis = np.vstack([design.contrast.T, design.nuisance.T])
    leverage = np.square(basis).sum(axis=0) + 1 / np.bincount(design.blocks)[design.blocks]
    weights = np.square(design.contrast).sum(axis=1) / np.maximum(1 - leverage, 1e-3)
    norms, n_contrasts = np.square(residuals).sum(axis=1), design.contrast.shape[1]

    def statistics(orders: Ints) -> tuple[Floats, Floats]:
        # Reordering the model's few columns is the same as reordering the data, and cheaper.
        model = np.take(basis, orders, axis=1)
        products = model.reshape(-1, size)
        for factor in factors:
            products = products @ factor
        model, products = model.swapaxes(0, 1), products.reshape(model.shape).swapaxes(0, 1)
        fitted = products @ model.mT
        errors = norms + np.einsum("bkn,bkn->bn", model, fitted @ model - 2 * products)
        explained = np.einsum("bkk->b", fitted[:, :n_contrasts, :n_contrasts])
        expected = np.einsum("bn,bn->b", weights[orders], errors)
        return explained / np.maximum(expected, 1e-12), explained

    (observed,), (share,) = statistics(np.arange(size)[None])
    batches = _orders(design.blocks, n_permutations, max(_BATCH_VALUES // basis.size, 1), seed)
    # The slack counts ties, such as two labels swapped whole, whatever their rounding.
    larger = sum(np.sum(statistics(orders)[0] >= observed * (1 - 1e-7)) for orders in batches)
    return observed, share, (1 + larger) / (1 + n_permutations)


def _orders(blocks: Ints, count: int, batch: int, seed: int) -> Iterator[Ints]:
    """Random orders that keep each unit in its block; `blocks` is sorted."""
    rng = np.random.default_rng(seed)
    for start in range(0, count, batch):
        yield np.argsort(blocks + rng.random((min(batch, count - start), len(blocks))), axis=1)
