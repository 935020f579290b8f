"""The template's Gibbs step. It is a cubic P-spline (Lang and Brezger, 2004)."""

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
    SPARE,
    dot,
    fill_inverse,
    fill_warp,
)
from boldwarp.bayes.kernels.jit import inner, kernel
from boldwarp.bayes.kernels.likelihood import whiten
from boldwarp.bayes.state import Model, State

TEMPLATE_RIDGE = 0.1  # the prior precision of the template's level


@inner
def _add_to_normal_equations(
    model: Model, state: State, i: int, power: float, work: Floats, matrix: Floats, vector: Floats
) -> int:
    """Add curve i to `matrix` + its transpose and to `vector`. Return the bandwidth needed."""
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
        place, factor = work[INVERSE, t] * n_pieces, state.gain[i] * work[FACTOR, t] / 6.0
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
        if carry:
            band = max(band, int(np.int64(after - j)) + 3)
            for a in range(4):
                for b in range(4):
                    matrix[after + np.uint64(a), j + np.uint64(b)] += shared * later[a] * row[b]
        later, after, scale, carry, error = row, j, whitening[0, t], whitening[1, t], work[ERROR, t]
    return band


@inner
def _factorise(matrix: Floats, vector: Floats, band: int, smoothness: float, out: Floats) -> float:
    """Fill in the template's banded Cholesky factor L, and L^-1 vector in the last row of `out`.

    Returns the log density of log(smoothness), with the template integrated out.
    """
    size, difference = vector.size, (1.0, -2.0, 1.0)
    for j in range(size):
        for k in range(max(j - band, 0), j + 1):
            out[j, k] = matrix[j, k] + matrix[k, j]
    for j in range(size - 2):
        for a in range(3):
            for b in range(a + 1):
                out[j + a, j + b] += smoothness * difference[a] * difference[b]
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


@kernel
def draw_template(model: Model, state: State, rng: Generator, power: float) -> None:
    """Update the smoothness with the template integrated out, then draw its coefficients."""
    size, spline = state.template.size, state.template
    matrix, vector, band = np.zeros((size, size)), np.zeros(size), 3
    work = np.empty((N_ROWS, model.curves.shape[1]))
    for i in range(model.curves.shape[0]):
        fill_warp(model.grid, state.coefficients[i], work)
        fill_inverse(model.grid, model.srvf, work)
        band = max(band, _add_to_normal_equations(model, state, i, power, work, matrix, vector))
    factor, other = np.empty((size + 1, size)), np.empty((size + 1, size))
    density = _factorise(matrix, vector, band, state.smoothness[0], factor)
    for step in (2.0, 0.6):
        smoothness = state.smoothness[0] * math.exp(step * rng.standard_normal())
        proposed = _factorise(matrix, vector, band, smoothness, other)
        if math.log(rng.random()) < proposed - density:
            state.smoothness[0], density, factor, other = smoothness, proposed, other, factor
    for j in range(size - 1, -1, -1):
        spline[j] = (factor[size, j] + rng.standard_normal()) / factor[j, j]
        for k in range(max(j - band, 0), j):
            factor[size, k] -= factor[j, k] * spline[j]
    for j in range(size - 3):
        a, b, c, d = spline[j], spline[j + 1], spline[j + 2], spline[j + 3]
        state.pieces[j, 0], state.pieces[j, 1] = (a + 4.0 * b + c) / 6.0, (c - a) / 2.0
        state.pieces[j, 2], state.pieces[j, 3] = (a + c) / 2.0 - b, (d - a) / 6.0 + (b - c) / 2.0
