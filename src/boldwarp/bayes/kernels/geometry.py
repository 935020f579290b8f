"""From coefficients to warps on [0, 1], and splines along them. Every sampler shares these.

`work` is scratch space, (N_ROWS, n_times), with a row for each of the names below.
"""

import math

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.bayes.kernels.jit import inner, kernel
from boldwarp.bayes.state import Grid

TANGENT, ROOT, WARP, INTERVAL, INVERSE, FACTOR, VALUE, SLOPE, ERROR, PULL, SPARE = range(11)
DATA, LEVEL, SHARED, SHAPE, PLACE, N_ROWS = range(11, 17)
ONE = np.uint64(1)  # unsigned indices skip the check for negative ones


@inner
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for k in range(a.size):
        total += a[k] * b[k]
    return total


@inner
def fill_warp(grid: Grid, coefficients: Floats, work: Floats) -> tuple[bool, float, float]:
    """Fill in g, psi = exp_1(g) and the integral of psi^2. Return legality, |g| and a norm."""
    basis, weights, steps = grid.basis, grid.weights, grid.steps
    n, last = weights.size, coefficients.size - 1
    for t in range(n):
        work[TANGENT, t] = coefficients[last] * basis[last, t] if last % 2 == 0 else 0.0
    for k in range(0, last, 2):
        first, second = coefficients[k], coefficients[k + 1]
        for t in range(n):
            work[TANGENT, t] += first * basis[k, t] + second * basis[k + 1, t]
    angle, area, negatives, reached = 1e-30, 0.0, 0, 0.0
    for t in range(n):
        angle += weights[t] * work[TANGENT, t] ** 2
    angle = math.sqrt(angle)
    stretch = math.tan(angle) / angle  # cos + g sin / angle, up to the norm that is divided out
    for t in range(n):
        root = work[ROOT, t] = 1.0 + stretch * work[TANGENT, t]
        area += weights[t] * root**2
        negatives += root <= 0.0
    shrink = 1.0 / math.sqrt(area)
    for t in range(n):
        work[ROOT, t] *= shrink
    work[WARP, 0] = 0.0
    for t in range(n - 1):
        reached += 0.5 * steps[t] * (work[ROOT, t] ** 2 + work[ROOT, t + 1] ** 2)
        work[WARP, t + 1] = reached
    return negatives == 0 and angle < math.pi / 2, angle, shrink


@inner
def fill_inverse(grid: Grid, srvf: bool, work: Floats) -> None:
    """Fill in the inverse of the warp, and for an SRVF the root of its slope."""
    time, weights, steps = grid.time, grid.weights, grid.steps
    j, last = np.uint64(0), time.size - 1
    for t in range(time.size):
        while j < np.uint64(last - 1) and work[WARP, j + ONE] < time[t]:
            j += ONE
        along = (time[t] - work[WARP, j]) / (work[WARP, j + ONE] - work[WARP, j])
        work[INTERVAL, t], work[INVERSE, t], work[FACTOR, t] = j, time[j] + along * steps[j], 1.0
    if srvf:
        for t in range(time.size):
            rise = work[INVERSE, min(t + 1, last)] - work[INVERSE, max(t - 1, 0)]
            work[FACTOR, t] = math.sqrt(0.5 * rise / weights[t])


@inner
def fill_places(grid: Grid, times: Floats, shift: float, work: Floats) -> None:
    """Fill in where `times` - `shift` fall on the template, from 0 to 1 with its margins."""
    start, scale = grid.margin - shift, 1.0 / (1.0 + 2.0 * grid.margin)
    for t in range(times.size):
        work[PLACE, t] = min(max((times[t] + start) * scale, 0.0), 1.0)


@inner
def fill_spline(grid: Grid, pieces: Floats, factors: Floats, work: Floats) -> None:
    """Fill in the value and slope at the places of a cubic on even pieces, times `factors`."""
    n_pieces = pieces.shape[0]
    pace = n_pieces / (1.0 + 2.0 * grid.margin)
    for t in range(factors.size):
        place, factor = work[PLACE, t] * n_pieces, factors[t]
        j = min(np.uint64(np.int64(place)), np.uint64(n_pieces - 1))
        a, b, c, d, x = pieces[j, 0], pieces[j, 1], pieces[j, 2], pieces[j, 3], place - np.int64(j)
        work[VALUE, t] = factor * (a + x * (b + x * (c + x * d)))
        slope = factor * pace * (b + x * (2.0 * c + 3.0 * x * d))
        work[SLOPE, t] = slope if 0.0 < place < n_pieces else 0.0


@kernel
def warps_from(grid: Grid, coefficients: Floats) -> Floats:
    """Return the warp of each row of `coefficients`, without its plain shift."""
    work = np.empty((N_ROWS, grid.weights.size))
    warps = np.empty((coefficients.shape[0], grid.weights.size))
    for i in range(coefficients.shape[0]):
        fill_warp(grid, coefficients[i], work)
        for t in range(work.shape[1]):
            warps[i, t] = min(work[WARP, t], 1.0)
        warps[i, -1] = 1.0
    return warps


@kernel
def warped_srvfs(grid: Grid, coefficients: Floats, pieces: Floats) -> Floats:
    """Return (q o warp) psi for spline i, or the only one, and warp i; NaN if that is no warp."""
    work = np.empty((N_ROWS, grid.weights.size))
    values = np.empty((coefficients.shape[0], grid.weights.size))
    for i in range(coefficients.shape[0]):
        legal = fill_warp(grid, coefficients[i], work)[0]
        if legal:
            fill_places(grid, work[WARP], 0.0, work)
            fill_spline(grid, pieces[i % pieces.shape[0]], work[ROOT], work)
        for t in range(work.shape[1]):
            values[i, t] = work[VALUE, t] if legal else math.nan
    return values
