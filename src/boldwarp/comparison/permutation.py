"""A permutation test of the labels' effect on vectors, given covariates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from boldwarp._utils.parallel import thread_map
from boldwarp._utils.validation import Floats, Ints
from boldwarp.comparison.design import Design
from boldwarp.stats.pvalues import pvalue_of_count, reaches

_BATCH_VALUES = 1 << 16


class Outcome(NamedTuple):
    """One test. `r_squared` is the share of variance that the labels explain."""

    statistic: float
    r_squared: float
    pvalue: float


def permutation_tests(
    features: Sequence[Floats],
    design: Design,
    n_permutations: int,
    seed: int,
    n_jobs: int | None = None,
) -> list[Outcome]:
    """Test each of `features`, (n_samples, any width), under the same permutations.

    The statistic is the labels' sum of squares over its sandwich (HC2) expectation,
    Σᵢ cᵢ ‖eᵢ‖² / (1 - hᵢ), where eᵢ is unit i's residual, hᵢ its leverage and cᵢ the labels' part
    of that. Like Welch's, it allows groups of unequal size and spread. What is permuted is the
    residuals from the covariates alone (Freedman and Lane, 1983).
    """
    residuals = [_residuals(values, design) for values in features]
    norms = np.array([np.square(rows).sum(axis=1) for rows in residuals])
    basis = np.vstack([design.contrast.T, design.nuisance.T])
    size, n_contrasts = design.contrast.shape
    weights = np.square(design.contrast).sum(axis=1) / design.slack
    # With B the basis, R the residuals and C = BR, the expectation is Σᵢ wᵢ ‖Rᵢ‖² + <C, DR>.
    weighted = basis * weights
    both = np.vstack([basis, weighted @ basis.T @ basis - 2 * weighted])  # B, then D

    def statistics(orders: Ints) -> tuple[Floats, Floats]:
        """The statistics and the explained shares, (n_features, n_orders)."""
        # Reordering the model's few rows is the same as reordering the data, and cheaper.
        model = np.take(both, orders, axis=1).reshape(-1, size)
        expected = norms @ weights[orders].T
        explained = np.empty_like(expected)
        for index, rows in enumerate(residuals):
            fitted, adjustment = (model @ rows).reshape(2, len(basis), len(orders), -1)
            explained[index] = np.einsum("kbt,kbt->b", fitted[:n_contrasts], fitted[:n_contrasts])
            expected[index] += np.einsum("kbt,kbt->b", fitted, adjustment)
        return explained / np.maximum(expected, 1e-12), explained

    observed, shares = statistics(np.arange(size)[None])
    batch = max(_BATCH_VALUES // basis.size, 1)

    def count_larger(first: int) -> Ints:
        rng, n_orders = np.random.default_rng([seed, first]), min(batch, n_permutations - first)
        # The blocks are sorted, so each unit stays in its own.
        orders = np.argsort(design.blocks + rng.random((n_orders, size)), axis=1)
        return reaches(statistics(orders)[0], observed).sum(axis=1)

    counts = thread_map(count_larger, range(0, n_permutations, batch), n_jobs, "Permutations")
    pvalues = pvalue_of_count(np.sum(counts, axis=0), n_permutations)
    return list(map(Outcome, observed[:, 0], shares[:, 0], pvalues))


def _residuals(values: Floats, design: Design) -> Floats:
    """The units' residuals from the covariates, with a total square of 1 unless they are zero."""
    units = design.units(values)
    residuals = units - design.nuisance @ (design.nuisance.T @ units)
    if residuals.shape[1] > len(residuals):
        # Only inner products matter, so a long curve costs no more than a short one.
        residuals = linalg.qr(residuals.T, mode="economic")[1].T
    return residuals / (np.linalg.norm(residuals) or 1.0)
