"""Noise that the curves share: each curve's innovations hold loading x factor(t), unwarped.

The template could take such noise up, and would then resist every warp. The two are hard to tell
apart, so the template is drawn with the factor integrated out, and the loadings move with both
integrated out. They move within the plane of the present loadings and the gains: a `mixture`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from boldwarp._utils.validation import Floats, Ints
from boldwarp.bayes.kernels.jit import allocating, inner
from boldwarp.bayes.state import LOADING_RATIO, State

Mixture = tuple[float, float]


class Sums(NamedTuple):
    """Sums over the curves at each time, weighted by the loadings [0] and by the gains [1]."""

    rows: Floats  # (2, T, size), of the whitened B-splines
    targets: Floats  # (2, T), of the whitened curves
    weights: Floats  # (3, T), of loading^2, loading x gain and gain^2
    reach: Ints  # (2, T), the first and the last B-spline that any curve has there


@allocating
def new_sums(n_times: int, size: int) -> Sums:
    reach = np.zeros((2, n_times), np.int64)
    for t in range(n_times):
        reach[0, t] = size
    return Sums(np.zeros((2, n_times, size)), np.zeros((2, n_times)), np.zeros((3, n_times)), reach)


@inner
def add_row(
    sums: Sums, t: int, j: int, row: tuple[float, float, float, float], by: Mixture
) -> None:
    """Add the four B-splines from j on at time t, times `by`."""
    for a in range(4):
        sums.rows[0, t, j + a] += by[0] * row[a]
        sums.rows[1, t, j + a] += by[1] * row[a]
    sums.reach[0, t], sums.reach[1, t] = min(sums.reach[0, t], j), max(sums.reach[1, t], j + 3)


@inner
def add_point(sums: Sums, state: State, i: int, t: int, weight: float, target: float) -> None:
    """Add curve i's whitened value `target` at time t."""
    loading, gain = state.loading[i], state.gain[i]
    sums.targets[0, t] += weight * loading * target
    sums.targets[1, t] += weight * gain * target
    sums.weights[0, t] += weight * loading**2
    sums.weights[1, t] += weight * loading * gain
    sums.weights[2, t] += weight * gain**2


@inner
def _at(sums: Sums, t: int, mixture: Mixture, row: Floats) -> tuple[float, float]:
    """Fill in the factor's row at time t. Return its precision and its right side."""
    (a, b), weights = mixture, sums.weights
    for j in range(sums.reach[0, t], sums.reach[1, t] + 1):
        row[j] = a * sums.rows[0, t, j] + b * sums.rows[1, t, j]
    precision = 1.0 + a * a * weights[0, t] + 2.0 * a * b * weights[1, t] + b * b * weights[2, t]
    return precision, a * sums.targets[0, t] + b * sums.targets[1, t]


@inner
def integrate_factor(
    sums: Sums, state: State, mixture: Mixture, equations: Floats, row: Floats
) -> float:
    """Take the factor out of the template's `equations`: a lower triangle, then the right side.

    Returns what that adds to the log density, with the loadings' prior.
    """
    density, size = 0.0, row.size
    for t in range(sums.targets.shape[1]):
        precision, target = _at(sums, t, mixture, row)
        density += 0.5 * (target**2 / precision - math.log(precision))
        first = sums.reach[0, t]
        for j in range(first, sums.reach[1, t] + 1):
            share = row[j] / precision
            equations[size, j] -= share * target
            for k in range(np.uint64(first), np.uint64(j + 1)):
                equations[j, k] -= share * row[k]
    for i in range(state.loading.size):
        loading = mixture[0] * state.loading[i] + mixture[1] * state.gain[i]
        density -= 0.5 * loading**2 / (LOADING_RATIO**2 * state.variance[i])
    return density


@inner
def draw_factor(sums: Sums, state: State, mixture: Mixture, row: Floats, rng: Generator) -> None:
    """Move the loadings to `mixture`, and draw the factor given the template."""
    for t in range(state.factor.size):
        precision, target = _at(sums, t, mixture, row)
        for j in range(sums.reach[0, t], sums.reach[1, t] + 1):
            target -= row[j] * state.template[j]
        state.factor[t] = target / precision + rng.standard_normal() / math.sqrt(precision)
    for i in range(state.loading.size):
        state.loading[i] = mixture[0] * state.loading[i] + mixture[1] * state.gain[i]
