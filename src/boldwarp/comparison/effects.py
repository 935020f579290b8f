"""The labels' means and their differences, with intervals that allow unequal spreads."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from boldwarp._utils.validation import Floats
from boldwarp.comparison.design import Design

LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    """Values, their robust (HC2) standard errors, and Welch's degrees of freedom."""

    value: Floats
    error: Floats
    freedom: Floats

    @property
    def margin(self) -> Floats:
        """Half the width of the 95% interval."""
        return stdtrit(self.freedom, (1 + LEVEL) / 2) * self.error

    @property
    def pvalue(self) -> Floats:
        """The two-sided p-value against zero."""
        return 2 * stdtr(self.freedom, -np.abs(self.value) / np.maximum(self.error, 1e-300))


def means(values: Floats, design: Design) -> Estimate:
    """Return each label's adjusted mean of `values` (n_samples, k), as (n_labels, k)."""
    weights = design.effects + 1 / len(design.labels)
    return Estimate(design.adjusted_means(values), *_errors(values, weights, design))


def differences(values: Floats, design: Design) -> Estimate:
    """Return the later label's mean less the earlier one's, for each of `design.pairs`."""
    first, second = np.transpose(design.pairs)
    weights = design.effects[second] - design.effects[first]
    return Estimate(weights @ design.units(values), *_errors(values, weights, design))


def spreads_differ(vectors: Floats, design: Design) -> bool:
    """Tell whether some labels' samples may lie further from their mean than others'."""
    centres = design.adjusted_means(vectors)[design.sample_labels]
    squares = np.sum((vectors - centres) ** 2, axis=1, keepdims=True)
    sizes = np.log(squares + 1e-12 * squares.mean() + 1e-300)
    return bool(differences(sizes, design).pvalue.min() < 0.05 / len(design.pairs))


def _errors(values: Floats, weights: Floats, design: Design) -> tuple[Floats, Floats]:
    """The errors and degrees of freedom of `weights` (n_estimates, n_units) times the units."""
    basis, units = np.hstack([design.contrast, design.nuisance]), design.units(values)
    squares = (units - basis @ (basis.T @ units)) ** 2 / design.slack[:, None]
    own = [design.labels == label for label in range(len(design.names))]
    parts = np.array([weights[:, rows] ** 2 @ squares[rows] for rows in own])
    variance, sizes = parts.sum(axis=0), np.sum(own, axis=1)[:, None, None]
    shares = parts / np.maximum(variance, 1e-300)
    freedom = 1 / np.maximum(np.sum(shares**2 / (sizes - 1), axis=0), 1e-300)
    left = len(units) - basis.shape[1] - design.blocks.max() - 1
    return np.sqrt(variance), np.clip(freedom, 1, left)
