"""Gaussian process regression of one number, with its noise chosen by restricted likelihood.

Ridge regression and its kernel form are both this model (Rasmussen and Williams, 2006). The
likelihood, or evidence, also compares one set of features or one kernel with another.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg
from scipy.special import logsumexp, softmax

from boldwarp._utils.validation import Floats, Ints

# The noise's variance over the signal's: from almost exact, to almost no signal.
_RIDGES = np.geomspace(1e-9, 1e4, 53)


@dataclass(frozen=True)
class Targets:
    """The numbers to predict, and the `groups` (0, 1, ...) whose errors have this `correlation`."""

    values: Floats
    groups: Ints
    correlation: float

    @classmethod
    def of(cls, values: Floats, groups: Ints) -> Self:
        """Take the values' own correlation within groups for that of their errors."""
        groups = np.unique(groups, return_inverse=True)[1]
        sizes = np.bincount(groups)
        if len(sizes) == len(values) or not values.var():
            return cls(values, groups, 0.0)
        means = np.bincount(groups, values) / sizes
        within = np.sum((values - means[groups]) ** 2) / (len(values) - len(sizes))
        return cls(values, groups, float(np.clip(1 - within / values.var(ddof=1), 0, 0.999)))

    def subset(self, rows: Ints) -> Self:
        """Return the targets of these rows."""
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        return type(self)(self.values[rows], groups, self.correlation)

    def whitened(self, rows: Floats) -> Floats:
        """Return `rows` (n, k) times the inverse root of the errors' correlation matrix."""
        if not self.correlation:
            return rows
        sizes, own = np.bincount(self.groups), 1 - self.correlation
        sums = np.zeros((len(sizes), rows.shape[1]))
        np.add.at(sums, self.groups, rows)
        pull = (1 - np.sqrt(own / (own + sizes * self.correlation))) / sizes
        return (rows - (pull[:, None] * sums)[self.groups]) / np.sqrt(own)

    def contrasts(self, rows: Floats) -> Floats:
        """Return `rows` whitened, and less their part along an intercept."""
        rows, ones = self.whitened(rows), self.whitened(np.ones((len(rows), 1)))
        return rows - ones * (ones.T @ rows) / np.sum(ones**2)


@dataclass(frozen=True)
class Evidence:
    """A kernel's log likelihood at its best `ridge`."""

    value: float
    ridge: float

    @classmethod
    def of(cls, kernel: Floats, targets: Targets) -> Self:
        """Weigh a kernel matrix whose diagonal averages about 1."""
        sizes, axes = np.linalg.eigh(targets.contrasts(targets.contrasts(kernel).T))
        squares = (targets.contrasts(targets.values[:, None])[:, 0] @ axes) ** 2
        totals, freedom = np.maximum(sizes, 0) + _RIDGES[:, None], len(kernel) - 1
        scales = np.sum(squares / totals, axis=1) / freedom + 1e-300
        # The intercept's direction has size 0, and is no part of the likelihood.
        values = -(freedom * np.log(scales) + np.log(totals).sum(axis=1) - np.log(_RIDGES)) / 2
        best = values.argmax()
        return cls(float(values[best]), float(_RIDGES[best]))


def dual_weights(kernel: Floats, targets: Targets, ridge: float) -> tuple[Floats, float]:
    """Return the weights on the kernel's columns, and the intercept, of the posterior mean."""
    same = targets.groups[:, None] == targets.groups
    covariance = kernel + ridge * targets.correlation * same
    covariance[np.diag_indices_from(covariance)] += ridge * (1 - targets.correlation)
    level = targets.values.mean()
    sides = np.c_[targets.values - level, np.ones(len(kernel))]
    solved = linalg.cho_solve(linalg.cho_factor(covariance, overwrite_a=True), sides)
    intercept = solved[:, 0].sum() / solved[:, 1].sum()
    return solved[:, 0] - intercept * solved[:, 1], float(level + intercept)


def linear_posterior(
    features: Floats, targets: Targets, readout: Floats
) -> tuple[float, Floats, Floats]:
    """Return the log evidence, and the posterior mean and variance of the coefficients.

    `readout` (n_blocks, n_times, n_weights) turns each block of weights into a function.
    The weights of `features` are independent a priori. Their spread, over the noise's, is averaged
    under a half-Cauchy prior: its single best value can be 0, which would leave no doubt at all.
    """
    left, sizes, axes = np.linalg.svd(targets.contrasts(features), full_matrices=False)
    values = targets.contrasts(targets.values[:, None])[:, 0]
    along, freedom, ridges = values @ left, len(values) - 1, _RIDGES[:, None]
    learnt = sizes**2 / (sizes**2 + ridges)
    residual = np.sum((values - left @ along) ** 2) + (ridges / (sizes**2 + ridges)) @ along**2
    noises = residual / freedom + 1e-300
    logs = -(freedom * np.log(noises) + np.log1p(sizes**2 / ridges).sum(axis=1)) / 2
    logs += np.log(np.sqrt(_RIDGES) / (1 + _RIDGES))
    shown = np.hstack(axes.reshape(len(axes), len(readout), -1).swapaxes(0, 1) @ readout.mT)
    means = (along * sizes / (sizes**2 + ridges)) @ shown
    unlearnt = np.maximum(np.sum(readout**2, axis=2).ravel() - learnt @ shown**2, 0)
    return mixture(logs, means, (noises / _RIDGES)[:, None] * unlearnt)


def mixture(logs: Floats, means: Floats, variances: Floats) -> tuple[float, Floats, Floats]:
    """Return the log of the total weight of some posteriors, and their joint mean and variance."""
    shares = softmax(logs)
    mean = shares @ means
    return float(logsumexp(logs)), mean, shares @ (variances + (means - mean) ** 2)
