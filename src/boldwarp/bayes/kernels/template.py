"""The template's Gibbs step. It is a locally adaptive cubic P-spline (Lang and Brezger, 2004).

One smoothness for all would follow a sharp peak, and then fit the noise of the flat parts.
"""

import math

import numpy as np
from numpy.random import Generator

from boldwarp._utils.validation import Floats
from boldwarp.bayes.kernels.geometry import (
    ERROR,
    FACTOR,
    INVERSE,
    N_ROWS,
    ONE,
    PLACE,
    SPARE,
    dot,
    fill_inverse,
    fill_places,
    fill_warp,
)
from boldwarp.bayes.kernels.jit import allocating, inner
from boldwarp.bayes.kernels.likelihood import whiten
from boldwarp.bayes.kernels.shared import (
    Mixture,
    Sums,
    add_point,
    add_row,
    draw_factor,
    integrate_factor,
    new_sums,
)
from boldwarp.bayes.state import Model, State

TEMPLATE_RIDGE = 0.1  # the prior precision of the template's level
STRETCH = 8  # the second differences that share a stiffness, whose prior is chi-squared(1)


@inner
def _add_to_normal_equations(
    model: Model, state: State, i: int, power: float, work: Floats, matrix: Floats, sums: Sums
) -> int:
    """Add curve i to `matrix` + its transpose, to the right side in its last row, and to `sums`.

    Returns the bandwidth needed.
    """
    vector, following = matrix[-1], int(np.int64(0))
    whitening, n_pieces = state.whitening[i], state.pieces.shape[0]
    weight, offset = power / state.variance[i], state.offset[i]
    for t in range(work.shape[1]):
        work[SPARE, t] = model.curves[i, t] - offset
    whiten(work[SPARE], whitening, work[ERROR])
    # The noise's precision is tridiagonal: each point meets itself and the next observed one.
    later, after, scale, carry, error, band = (0.0, 0.0, 0.0, 0.0), ONE, 0.0, 0.0, 0.0, 3
    for t in range(work.shape[1] - 1, -1, -1):
        if whitening[0, t] == 0.0:
            continue
        place, factor = work[PLACE, t] * n_pieces, state.gain[i] * work[FACTOR, t] / 6.0
        j = min(np.uint64(np.int64(place)), np.uint64(n_pieces - 1))
        x = place - np.int64(j)
        first, second, fourth = (1.0 - x) ** 3, 4.0 + x * x * (3.0 * x - 6.0), x**3
        third = 6.0 - first - second - fourth
        row = (factor * first, factor * second, factor * third, factor * fourth)
        own = weight * (whitening[0, t] ** 2 + (scale * carry) ** 2)
        target = weight * (whitening[0, t] * work[ERROR, t] - scale * carry * error)
        shared = -weight * scale**2 * carry
        for a in range(4):  # half of the diagonal, as the transpose is added later
            at = j + np.uint64(a)
            vector[at] += target * row[a]
            matrix[at, at] += 0.5 * own * row[a] ** 2
            for b in range(a):
                matrix[at, j + np.uint64(b)] += own * row[a] * row[b]
        if model.shared:
            by = weight * state.loading[i], weight * state.gain[i]
            now, then = whitening[0, t], -scale * carry
            add_point(sums, state, i, t, weight, work[ERROR, t])
            add_row(sums, t, np.int64(j), row, (by[0] * now, by[1] * now))
            if carry:
                add_row(sums, following, np.int64(j), row, (by[0] * then, by[1] * then))
            following = t
        if carry:
            band = max(band, int(np.int64(after - j)) + 3)
            for a in range(4):
                for b in range(4):
                    matrix[after + np.uint64(a), j + np.uint64(b)] += shared * later[a] * row[b]
        later, after, scale, carry, error = row, j, whitening[0, t], whitening[1, t], work[ERROR, t]
    return band


@inner
def _fill_equations(
    state: State, matrix: Floats, sums: Sums, mixture: Mixture, band: int, out: Floats
) -> float:
    """Fill in the template's lower triangle and right side, with the shared noise integrated out.

    Returns what that adds to the log density. The last row of `out` is scratch space.
    """
    size = matrix.shape[1]
    for j in range(size):
        out[size, j] = matrix[size, j]
        for k in range(max(j - band, 0), j + 1):
            out[j, k] = matrix[j, k] + matrix[k, j]
    return integrate_factor(sums, state, mixture, out, out[-1]) if sums.targets.size else 0.0


@inner
def _factorise(state: State, equations: Floats, band: int, smoothness: float, out: Floats) -> float:
    """Fill in the template's banded Cholesky factor L, and under it L^-1 (the right side).

    Returns the log density of log(smoothness), with the template integrated out.
    """
    size, difference = equations.shape[1], (1.0, -2.0, 1.0)
    vector = equations[size]
    for j in range(size):
        for k in range(max(j - band, 0), j + 1):
            out[j, k] = equations[j, k]
    for j in range(size - 2):
        for a in range(3):
            for b in range(a + 1):
                out[j + a, j + b] += smoothness * state.stiffness[j] * difference[a] * difference[b]
    precision = smoothness / size**3  # of the second derivative, whatever the number of knots
    density = 0.5 * (size - 1) * math.log(precision) - math.sqrt(precision)
    for j in range(size):
        first = max(j - band, 0)
        for k in range(first, j + 1):
            rest = out[j, k] - dot(out[j, first:k], out[k, first:k])
            out[j, k] = rest / out[k, k] if k < j else math.sqrt(rest + TEMPLATE_RIDGE / size)
        out[size, j] = (vector[j] - dot(out[j, first:j], out[size, first:j])) / out[j, j]
        density += 0.5 * out[size, j] ** 2 - math.log(out[j, j])
    return density


@allocating
def draw_template(
    model: Model, state: State, rng: Generator, power: float, overshoot: float
) -> None:
    """Update the smoothness and the loadings with the template integrated out, then draw it.

    It lands `overshoot` times as far past its mean as it stood before it (Adler, 1981).
    """
    (n_nodes, n_times), size, spline = model.curves.shape, state.template.size, state.template
    matrix, band = np.zeros((size + 1, size)), int(np.int64(3))  # no literal: one compilation
    work, sums = np.empty((N_ROWS, n_times)), new_sums(n_times if model.shared else 0, size)
    for i in range(n_nodes):
        fill_warp(model.grid, state.coefficients[i], work)
        fill_inverse(model.grid, model.srvf, work)
        fill_places(model.grid, work[INVERSE], dot(model.grid.shift, state.coefficients[i]), work)
        band = max(band, _add_to_normal_equations(model, state, i, power, work, matrix, sums))
    for t in range(sums.reach.shape[1]):
        band = max(band, sums.reach[1, t] - sums.reach[0, t])
    factor, other = np.empty((size + 1, size)), np.empty((size + 1, size))
    equations, mixture = np.empty((size + 2, size)), (1.0, 0.0)
    outside = _fill_equations(state, matrix, sums, mixture, band, equations)
    density = _factorise(state, equations, band, state.smoothness[0], factor)
    noise = np.empty(size)  # standard normal whatever the smoothness, so it outlives those moves
    for j in range(size):
        score = -factor[size, j]
        for k in range(j, min(j + band + 1, size)):
            score += factor[k, j] * spline[k]
        noise[j] = math.sqrt(1.0 - overshoot**2) * rng.standard_normal() - overshoot * score
    for step in (2.0, 0.6):
        smoothness = state.smoothness[0] * math.exp(step * rng.standard_normal())
        proposed = _factorise(state, equations, band, smoothness, other)
        if math.log(rng.random()) < proposed - density:
            state.smoothness[0], density, factor, other = smoothness, proposed, other, factor
    # Given the template a stiffness can only creep, so some also jump to a draw from their prior:
    # as many as cost a small share of a sweep.
    n_stretches = (size - 3) // STRETCH + 1
    for _ in range(min(n_stretches, 1 + 5 * n_nodes * n_times // (size * band**2))):
        first = STRETCH * int(n_stretches * rng.random())
        stretch = state.stiffness[first : first + STRETCH]
        old, new = stretch[0], rng.standard_normal() ** 2 + 1e-12
        stretch[:] = new
        proposed = _factorise(state, equations, band, state.smoothness[0], other)
        if math.log(rng.random()) < proposed - density + 0.5 * stretch.size * math.log(new / old):
            density, factor, other = proposed, other, factor
        else:
            stretch[:] = old
    density += outside
    for move in range(2 if model.shared else 0):  # rescale the loadings, then add to all of them
        step = 2.0 * rng.standard_normal() * math.exp(rng.random() - 0.5) / math.sqrt(n_times)
        trial = (
            (mixture[0], step * math.sqrt(state.variance.mean())) if move else (math.exp(step), 0.0)
        )
        proposed = _fill_equations(state, matrix, sums, trial, band, equations)
        proposed += _factorise(state, equations, band, state.smoothness[0], other)
        if math.log(rng.random()) < proposed - density + (0.0 if move else n_nodes * step):
            mixture, density, factor, other = trial, proposed, other, factor
    for j in range(size - 1, -1, -1):
        spline[j] = (factor[size, j] + noise[j]) / factor[j, j]
        for k in range(max(j - band, 0), j):
            factor[size, k] -= factor[j, k] * spline[j]
    for j in range(size - 3):
        a, b, c, d = spline[j], spline[j + 1], spline[j + 2], spline[j + 3]
        state.pieces[j, 0], state.pieces[j, 1] = (a + 4.0 * b + c) / 6.0, (c - a) / 2.0
        state.pieces[j, 2], state.pieces[j, 3] = (a + c) / 2.0 - b, (d - a) / 6.0 + (b - c) / 2.0
    for first in range(0, size - 2, STRETCH):
        last, squares = min(first + STRETCH, size - 2), 0.0
        for j in range(first, last):
            squares += (spline[j] - 2.0 * spline[j + 1] + spline[j + 2]) ** 2
        drawn = rng.standard_gamma(0.5 * (1 + last - first))
        state.stiffness[first:last] = 2.0 * drawn / (1.0 + state.smoothness[0] * squares)
    if model.shared:
        draw_factor(sums, state, mixture, equations[-1], rng)
