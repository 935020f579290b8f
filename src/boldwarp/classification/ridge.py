"""Ridge regressions on class indicators, scored on samples that they did not see.

Each takes a `design`, (n_samples, n_terms): a constant, and any covariates. It is fitted without a
penalty and left out of the scores, which therefore say only what the design does not.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from boldwarp._utils.validation import Floats, Ints


@dataclass(frozen=True)
class Coefficients:
    """Scores what a ridge's `describe` returns: (described · course - centre) · slopes."""

    slopes: Floats
    centre: Floats | float = 0.0
    course: Floats | None = None

    def __call__(self, described: Floats) -> Floats:
        values = described if self.course is None else described @ self.course
        return (values - self.centre) @ self.slopes


def residuals(values: Floats, design: Floats) -> Floats:
    """Return `values`, a row per sample, less their least-squares fit by `design`."""
    axes = _axes(design)
    return values - axes @ (axes.T @ values)


class KernelRidge:
    """One view's regression, with leave-one-group-out scores in closed form.

    All that does not depend on the targets is done here, once, so that `fit` is cheap enough for
    permutation tests. `penalty` is relative to the kernel's mean diagonal.
    """

    def __init__(self, features: Floats, groups: Ints, design: Floats, penalty: float) -> None:
        self.features = flat = features.reshape(len(features), -1)
        self.centre = flat.mean(axis=0)
        flat -= self.centre
        n, axes, inverse = len(flat), _axes(design), np.linalg.pinv(design, 1e-9)
        self.plain = _Leftover(groups, axes)
        if flat.shape[1] >= n:
            kernel = (flat @ flat.T).astype(float, copy=False)
            self.explained = inverse @ kernel
            kernel = residuals(residuals(kernel, design).T, design)
            self.penalty = penalty * kernel.trace() / n + 1e-10
            kernel /= self.penalty
            kernel.flat[:: n + 1] += 1
            self.ridge = _Leftover(groups, axes, linalg.inv(kernel, overwrite_a=True))
        else:  # the same, without a matrix over pairs of samples
            self.explained = inverse @ flat @ flat.T
            rest = residuals(flat, design)
            self.penalty = penalty * np.vdot(rest, rest) / n + 1e-10
            lower = np.linalg.cholesky(rest.T @ rest + self.penalty * np.eye(rest.shape[1]))
            root = linalg.solve_triangular(lower, rest.T, lower=True).T
            self.ridge = _Leftover(groups, np.hstack([axes, root]))

    def describe(self, features: Floats, design: Floats) -> Floats:
        """Return what scoring needs of new samples: their kernel with the training samples."""
        flat = features.reshape(len(features), -1)
        flat -= self.centre
        return flat @ self.features.T - design @ self.explained

    def fit(self, targets: Floats) -> tuple[Floats, Coefficients]:
        """Return the held-out scores for `targets` (n, n_classes), and the whole fit."""
        left = self.ridge(targets)
        scores = self.plain.held_out(self.plain(targets)) - self.ridge.held_out(left)
        return scores, Coefficients(left / self.penalty)


class _Leftover:
    """M = whole - root root', which takes targets to a fit's residuals; `whole` is I by default.

    Had a group g been left out of the fit, its residuals would be M_gg⁻¹ (My)_g.
    """

    def __init__(self, groups: Ints, root: Floats, whole: Floats | None = None) -> None:
        self.whole, self.root, self.blocks = whole, root, []
        for rows in _equal_sized(groups):
            unit = np.eye(rows.shape[1])
            block = unit if whole is None else whole[rows[..., None], rows[:, None]]
            # The block is singular if a covariate singles the group out.
            block = block - root[rows] @ root[rows].mT + 1e-9 * unit
            self.blocks.append((rows, np.linalg.inv(block)))

    def __call__(self, targets: Floats) -> Floats:
        kept = targets if self.whole is None else self.whole @ targets
        return kept - self.root @ (self.root.T @ targets)

    def held_out(self, left: Floats) -> Floats:
        found = np.empty(left.shape)
        for rows, inverse in self.blocks:
            found[rows] = inverse @ left[rows]
        return found


class ContrastRidge:
    """Ridge regression on the sites' pattern along the time course that best parts the classes.

    `features` is (n_samples, n_sites, n_shapes). Each site is weighted by its F statistic to the
    power `selectivity`. Course and weights see the labels, so the scores come from inner folds.
    """

    def __init__(self, features: Floats, design: Floats, selectivity: float) -> None:
        self.design, self.selectivity = design, selectivity
        inverse = np.linalg.pinv(design, 1e-9).astype(features.dtype)
        self.explained = inverse @ features.reshape(len(features), -1)
        self.features = self.describe(features, design)

    def describe(self, features: Floats, design: Floats) -> Floats:
        """Return what scoring needs of new samples: their features, less the design's share."""
        for sample, terms in zip(features, design.astype(features.dtype), strict=True):
            sample -= (terms @ self.explained).reshape(sample.shape)
        return features

    def fit(self, splits: list["Split"]) -> tuple[Floats, Coefficients]:
        """Return the held-out scores, and the whole fit."""
        *inner, whole = splits
        held_out = np.empty(whole.targets.shape)
        for split in inner:
            patterns, fit = self._fit(split)
            held_out[~split.used] = (patterns[~split.used] - fit.centre) @ fit.slopes
        return held_out, self._fit(whole)[1]

    def _fit(self, split: "Split") -> tuple[Floats, Coefficients]:
        (n, _, n_shapes), dtype = self.features.shape, self.features.dtype
        contrasts = split.targets.T.astype(dtype) @ self.features.reshape(n, -1)
        flat = contrasts.reshape(-1, n_shapes)
        course = np.linalg.eigh(flat.T @ flat)[1][:, -1]
        everyone = (self.features.reshape(-1, n_shapes) @ course).reshape(n, -1)
        patterns, targets = (
            everyone[split.used].astype(float, copy=False),
            split.targets[split.used],
        )
        centre = patterns.mean(axis=0)
        patterns -= centre
        weighted = patterns
        if self.selectivity:
            total = np.einsum("ij,ij->j", patterns, patterns) + 1e-100
            between = (1 / np.maximum(split.counts, 1)) @ (targets.T @ patterns) ** 2
            within = np.maximum(total - between, 0.01 * total)
            weighted = patterns * ((between / within) ** self.selectivity / total)
        penalty = 0.5 * np.vdot(weighted, patterns) / len(patterns) + 1e-100
        if len(patterns) < patterns.shape[1]:
            kernel = weighted @ patterns.T + penalty * np.eye(len(patterns))
            slopes = weighted.T @ np.linalg.solve(kernel, targets)
        else:  # the same slopes, from the smaller system
            moments = weighted.T @ patterns + penalty * np.eye(patterns.shape[1])
            slopes = np.linalg.solve(moments, weighted.T @ targets)
        return everyone, Coefficients(slopes, centre, course)


class Split:
    """The `used` samples' class counts, and their `targets`: class indicators less the design's
    share. The other samples' targets are 0.
    """

    def __init__(self, indicators: Floats, design: Floats, used: np.ndarray) -> None:
        self.used, self.counts = used, indicators[used].sum(axis=0)
        self.targets = np.zeros(indicators.shape)
        self.targets[used] = residuals(indicators[used], design[used])


def _axes(design: Floats) -> Floats:
    axes, lengths, _ = np.linalg.svd(design, full_matrices=False)
    return axes[:, lengths > 1e-9 * lengths[0]]


def _equal_sized(groups: Ints) -> list[Ints]:
    """Return the members of the groups as matrices, a row per group, one for each size."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
