"""Kernel ridge regression on class indicators, scored on samples that it did not see."""

from dataclasses import dataclass

import numpy as np

from boldwarp._utils.validation import Floats, Ints
from boldwarp.classification.filters import nonzero_axes, positive_eigenpairs

_PENALTIES = np.array([0.01, 0.1, 1.0, 10.0])  # relative to the kernel's mean diagonal


@dataclass(frozen=True)
class Coefficients:
    """Scores what a ridge's `describe` returns: (described · course - centre) · slopes."""

    centre: Floats
    slopes: Floats
    course: Floats | None = None

    def __call__(self, described: Floats) -> Floats:
        values = described if self.course is None else described @ self.course
        return (values - self.centre) @ self.slopes


class KernelRidge:
    """One view's regression, with leave-one-group-out scores in closed form.

    With H the hat matrix, the residuals of a left-out group g are (I - H_gg)⁻¹ (y - Hy)_g. All that
    does not depend on y is done here, once, so that `fit` is cheap enough for permutation tests.
    """

    def __init__(self, features: Floats, groups: Ints, radial: bool = False) -> None:
        flat = features.reshape(len(features), -1)
        self.centre = flat.mean(axis=0)
        self.features = flat - self.centre
        self.squares = np.einsum("ij,ij->i", self.features, self.features)
        self.width = 2 * self.squares.mean() + 1e-100 if radial else None
        if radial:
            kernel = self.describe(features)
            self.column_means = kernel.mean(axis=0)
            kernel += self.column_means.mean() - self.column_means - self.column_means[:, None]
            self.powers, self.axes = positive_eigenpairs(kernel)
        else:
            self.column_means = np.zeros(len(flat))
            self.powers, self.axes = nonzero_axes(self.features.T)
        self.inverses = 1 / (self.powers + _PENALTIES[:, None] * self.powers.sum() / len(flat))
        self.blocks = []
        for rows in _equal_sized(groups):
            part = self.axes[rows]
            hat = (part * (self.powers * self.inverses)[:, None, None]) @ part.mT + 1 / len(flat)
            self.blocks.append((rows, np.linalg.inv(np.eye(rows.shape[1]) - hat)))

    def describe(self, features: Floats) -> Floats:
        """Return what scoring needs of new samples: their kernel with the training samples."""
        flat = features.reshape(len(features), -1) - self.centre
        products = flat @ self.features.T
        if self.width is None:
            return products
        squares = np.einsum("ij,ij->i", flat, flat)[:, None]
        return np.exp((2 * products - squares - self.squares) / self.width)

    def fit(self, targets: Floats) -> tuple[Floats, Coefficients]:
        """Return the held-out scores for centred `targets` (n, n_classes), at the best penalty."""
        rotated = self.axes.T @ targets
        residuals = targets - self.axes @ ((self.powers * self.inverses)[..., None] * rotated)
        means = np.empty(targets.shape)
        for rows, inverse in self.blocks:
            residuals[:, rows] = inverse @ residuals[:, rows]
            means[rows] = -targets[rows].sum(axis=1, keepdims=True) / (len(targets) - rows.shape[1])
        best = (residuals**2).sum(axis=(1, 2)).argmin()
        duals = self.axes @ (self.inverses[best][:, None] * rotated)
        # Leaving a group out moves the mean target away from it, which is no fault of the view's.
        return targets - residuals[best] - means, Coefficients(self.column_means, duals)


class ContrastRidge:
    """Ridge regression on the sites' pattern along the time course that best parts the classes.

    `features` is (n_samples, n_sites, n_shapes). Each site is weighted by its F statistic to the
    power `selectivity`. Course and weights see the labels, so the scores come from inner folds.
    """

    def __init__(self, features: Floats, selectivity: float) -> None:
        self.centre, self.selectivity = features.mean(axis=0), selectivity
        self.features = self.describe(features)

    def describe(self, features: Floats) -> Floats:
        """Return what scoring needs of new samples: their centred features."""
        return features - self.centre

    def fit(self, targets: Floats, folds: Ints) -> tuple[Floats, Coefficients]:
        """Return the held-out scores for centred `targets` (n, n_classes), and the whole fit."""
        held_out = np.empty(targets.shape)
        for fold in np.unique(folds):
            out = folds == fold
            held_out[out] = self._fit(targets, ~out)(self.features[out])
        return held_out, self._fit(targets, np.full(len(targets), True))

    def _fit(self, targets: Floats, used: np.ndarray) -> Coefficients:
        n, _, n_shapes = self.features.shape
        targets = used[:, None] * (targets - targets[used].mean(axis=0))
        contrasts = (targets.T @ self.features.reshape(n, -1)).reshape(-1, n_shapes)
        course = np.linalg.eigh(contrasts.T @ contrasts)[1][:, -1]
        patterns = (self.features.reshape(-1, n_shapes) @ course).reshape(n, -1)[used]
        targets, centre = targets[used], patterns.mean(axis=0)
        patterns -= centre
        weighted = patterns
        if self.selectivity:
            total = np.einsum("ij,ij->j", patterns, patterns) + 1e-100
            indicators = (targets > 0).astype(float)
            between = (1 / np.maximum(indicators.sum(axis=0), 1)) @ (indicators.T @ patterns) ** 2
            within = np.maximum(total - between, 0.01 * total)
            weighted = patterns * ((between / within) ** self.selectivity / total)
        penalty = 0.5 * np.vdot(weighted, patterns) / len(patterns) + 1e-100
        if len(patterns) < patterns.shape[1]:
            kernel = weighted @ patterns.T + penalty * np.eye(len(patterns))
            slopes = weighted.T @ np.linalg.solve(kernel, targets)
        else:  # the same slopes, from the smaller system
            moments = weighted.T @ patterns + penalty * np.eye(patterns.shape[1])
            slopes = np.linalg.solve(moments, weighted.T @ targets)
        return Coefficients(centre, slopes, course)


def _equal_sized(groups: Ints) -> list[Ints]:
    """Return the members of the groups as matrices, a row per group, one for each size."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
