"""Tests on the maps of many subjects, each weighted by its error.

A site is a random-effects meta-regression. Its p-value comes from flipping the signs of the
subjects' residuals, at all sites alike, and keeping the largest statistic (max-T).
"""

from dataclasses import dataclass

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.latency.runs import chunks
from boldwarp.stats.pvalues import pvalue_of_count

LEAST_SHARE = 1 / 3  # of the subjects, who must have a value at a site


@dataclass(frozen=True)
class Effects:
    """For each column of a design and each site; NaN where too few subjects have a value.

    `pvalue` is corrected over all of them. `freedom` (n_sites,) is that of `error`.
    """

    estimate: Floats
    error: Floats
    pvalue: Floats
    freedom: Floats


def group_effects(
    values: Floats, errors: Floats, design: Floats, n_flips: int, rng: np.random.Generator
) -> Effects:
    """Regress `values` (n_subjects, n_sites), NaN where missing, on `design` (n_subjects, k)."""
    (n, k), present = design.shape, np.isfinite(values + errors)
    counts = present.sum(axis=0)
    sites = np.flatnonzero(counts >= max(k + 1, LEAST_SHARE * n))
    estimate, error, observed = np.full((3, k, len(counts)), np.nan)
    signs = rng.choice([-1.0, 1.0], (n_flips, n)).astype(np.float32)
    maxima = np.zeros(n_flips)
    for rows in chunks(len(sites), max(n_flips, n * k)):
        own, seen = sites[rows], present[:, sites[rows]].T
        # Without one of the groups, say, a site cannot tell their difference.
        full = np.linalg.matrix_rank(seen[..., None] * design) == k
        own, seen = own[full], seen[full]
        y = np.where(seen, values[:, own].T, 0).astype(float)
        variances = np.where(seen, np.maximum(errors[:, own].T, 1e-9).astype(float) ** 2, np.inf)
        estimate[:, own], error[:, own] = _estimates(y, variances, design)
        for column in range(k if n_flips and len(own) else 0):
            observed[column, own], flipped = _statistics(y, variances, design, column, signs)
            maxima = np.maximum(maxima, flipped)
    # Single precision must not turn the tie with the unflipped data into a win.
    reaching = n_flips - np.searchsorted(np.sort(maxima), observed * (1 - 1e-4))
    pvalue = np.where(np.isnan(observed), np.nan, pvalue_of_count(reaching, n_flips))
    return Effects(estimate, error, pvalue, np.where(np.isnan(estimate[0]), np.nan, counts - k))


def _fit(y: Floats, weights: Floats, design: Floats) -> tuple[Floats, Floats, Floats]:
    """Weighted least squares at each site: Q and R of the whitened design, and the residuals."""
    roots = np.sqrt(weights)
    q, r = np.linalg.qr(roots[..., None] * design)
    white = roots * y
    return q, r, white - np.einsum("snk,sk->sn", q, np.einsum("snk,sn->sk", q, white))


def _weights(y: Floats, variances: Floats, design: Floats) -> Floats:
    """One over each subject's own variance plus that between subjects (DerSimonian and Laird)."""
    weights = 1 / variances
    q, _, residuals = _fit(y, weights, design)
    excess = np.sum(residuals**2, axis=1) - np.count_nonzero(weights, axis=1) + design.shape[1]
    between = np.maximum(excess, 0) / np.sum(weights * (1 - np.sum(q**2, axis=2)), axis=1)
    return 1 / (variances + between[:, None])


def _estimates(y: Floats, variances: Floats, design: Floats) -> tuple[Floats, Floats]:
    """The coefficients and their errors, scaled by the residuals as Knapp and Hartung do."""
    weights = _weights(y, variances, design)
    q, r, residuals = _fit(y, weights, design)
    inverse = np.linalg.inv(r)
    estimate = np.einsum("sjk,snk,sn->js", inverse, q, np.sqrt(weights) * y, optimize=True)
    scale = np.sum(residuals**2, axis=1) / (np.count_nonzero(weights, axis=1) - design.shape[1])
    return estimate, np.sqrt(np.sum(inverse**2, axis=2).T * scale)


def _statistics(
    y: Floats, variances: Floats, design: Floats, column: int, signs: Floats
) -> tuple[Floats, Floats]:
    """Each site's squared z for one column, and each flip's largest (Freedman and Lane, 1983).

    Weights come from the model without the column, so that they favour no flip.
    """
    others = np.delete(design, column, axis=1)
    weights = _weights(y, variances, others)
    q = _fit(y, weights, np.c_[others, design[:, column]])[0]
    residuals = _fit(y, weights, others)[2]
    freedom = (np.count_nonzero(weights, axis=1) - design.shape[1]).astype(np.float32)

    def squares(residuals: Floats, flips: Floats) -> Floats:
        sizes = np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-300)
        terms = (q * (residuals / sizes)[..., None]).T.astype(np.float32)
        left = 1 - sum((flips @ term) ** 2 for term in terms[:-1])
        explained = np.minimum((flips @ terms[-1]) ** 2 / np.maximum(left, 1e-6), 1 - 1e-6)
        # Sites have different numbers of subjects; this puts their t statistics on one scale.
        return -(freedom - 0.5) * np.log1p(-explained)

    # The fit shrinks the residuals of the most precise subjects, so they are enlarged again.
    enlarged = residuals / np.sqrt(np.maximum(1 - np.sum(q[..., :-1] ** 2, axis=2), 1e-6))
    return squares(residuals, np.ones_like(signs[0])), squares(enlarged, signs).max(axis=1)
