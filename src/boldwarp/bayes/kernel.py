"""The likelihood that every sampler shares, and the default sampler's sweep.

These kernels call each other, so they share a file. Time runs over [0, 1], and `Model` and `State`
say what the arrays hold. `work` is scratch space, with one row for each of the names below.
"""

import math

import numpy as np
from numba import njit
from numpy.random import Generator

from boldwarp.bayes.state import MAX_AUTOCORRELATION, MAX_RHO, Grid, Model, State
from boldwarp.validation import Floats

TANGENT, ROOT, WARP, INTERVAL, INVERSE, FACTOR, VALUE, SLOPE, ERROR, PULL, SPARE, N_ROWS = range(12)

# The marginal noise variance of a standardised curve is inverse gamma. The scale also acts as a
# floor, which keeps noise-free curves from being fitted down to the error of the bases.
NOISE_SHAPE, NOISE_SCALE = 1.0, 0.02
TEMPLATE_RIDGE = 0.1  # the prior precision of the template's level
MOST_LEAPS = 16
SMOOTHEST_MODES = 16
SCALE, PATTERN, DEPENDENCE = range(3)  # the moves of all nodes at once
_ONE = np.uint64(1)  # unsigned indices skip the check for negative ones

_FAST = {"reassoc", "contract", "arcp", "nsz"}  # not "ninf": an illegal warp has infinite energy
kernel = njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")
_INNER = {
    "fastmath": _FAST,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
allocating = njit(**_INNER)
# Without reference counts, which cost more than the arithmetic when a Model is passed along.
inner = njit(**_INNER, _nrt=False)


# Geometry and likelihood


@inner
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for k in range(a.size):
        total += a[k] * b[k]
    return total


@inner
def _warp(grid: Grid, coefficients: Floats, work: Floats) -> tuple[bool, float, float]:
    """Fill in g, psi = exp_1(g) and the integral of psi^2. Return legality, |g| and a norm."""
    basis, _, weights, steps = grid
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
def _invert(grid: Grid, srvf: bool, work: Floats) -> None:
    """Fill in the inverse of the warp, and for an SRVF the root of its slope."""
    _, time, weights, steps = grid
    j, last = np.uint64(0), time.size - 1
    for t in range(time.size):
        while j < np.uint64(last - 1) and work[WARP, j + _ONE] < time[t]:
            j += _ONE
        along = (time[t] - work[WARP, j]) / (work[WARP, j + _ONE] - work[WARP, j])
        work[INTERVAL, t], work[INVERSE, t], work[FACTOR, t] = j, time[j] + along * steps[j], 1.0
    if srvf:
        for t in range(time.size):
            rise = work[INVERSE, min(t + 1, last)] - work[INVERSE, max(t - 1, 0)]
            work[FACTOR, t] = math.sqrt(0.5 * rise / weights[t])


@inner
def _evaluate(pieces: Floats, places: Floats, factors: Floats, work: Floats) -> None:
    """Fill in the value and slope at `places` of a cubic on even pieces, times `factors`."""
    n_pieces = pieces.shape[0]
    for t in range(places.size):
        place, factor = places[t] * n_pieces, factors[t]
        j = min(np.uint64(np.int64(place)), np.uint64(n_pieces - 1))
        a, b, c, d, x = pieces[j, 0], pieces[j, 1], pieces[j, 2], pieces[j, 3], place - np.int64(j)
        work[VALUE, t] = factor * (a + x * (b + x * (c + x * d)))
        work[SLOPE, t] = factor * n_pieces * (b + x * (2.0 * c + 3.0 * x * d))


@inner
def _retime(model: Model, state: State, work: Floats) -> None:
    """Fill in the template in the curve's own time, for the warp in `work`."""
    _invert(model.grid, model.srvf, work)
    _evaluate(state.pieces, work[INVERSE], work[FACTOR], work)


@inner
def _whiten(values: Floats, whitening: Floats, out: Floats) -> float:
    """Turn AR(1) residuals into innovations, and return their sum of squares. 0 scales a gap."""
    previous, total = 0.0, 0.0
    for t in range(values.size):
        value, scale = values[t], whitening[0, t]
        out[t] = error = scale * (value - whitening[1, t] * previous)
        total += error * error
        previous = value if scale > 0.0 else previous
    return total


@inner
def _errors(model: Model, state: State, i: int, work: Floats) -> float:
    """Curve i's whitened residuals about the warped template, and their sum of squares."""
    curves, offset, gain = model.curves, state.offset[i], state.gain[i]
    for t in range(work.shape[1]):
        work[SPARE, t] = curves[i, t] - offset - gain * work[VALUE, t]
    return _whiten(work[SPARE], state.whitening[i], work[ERROR])


@inner
def _misfit(model: Model, state: State, i: int, point: Floats, work: Floats) -> float:
    """Curve i's sum of squares under the warp `point`; infinite if that is no warp."""
    if not _warp(model.grid, point, work)[0]:
        return math.inf
    _retime(model, state, work)
    return _errors(model, state, i, work)


@inner
def _misfit_gradient(
    model: Model, state: State, i: int, point: Floats, work: Floats, gradient: Floats
) -> float:
    """Return what `_misfit` does, and fill in the gradient of half of it in O(times x basis)."""
    basis, time, weights, steps = model.grid
    legal, angle, shrink = _warp(model.grid, point, work)
    if not angle < math.pi / 2:
        gradient[:] = 0.0
        return math.inf
    _retime(model, state, work)
    total = _errors(model, state, i, work)
    whitening, n, gain = state.whitening[i], weights.size, state.gain[i]
    # Back through the whitening to the inverse warp (PULL), and from there to the warp (SPARE).
    carried, tail, through_norm, through_angle = 0.0, 0.0, 0.0, 0.0
    for t in range(n):
        work[PULL, t] = work[SPARE, t] = 0.0
    for t in range(n - 1, -1, -1):
        if whitening[0, t] > 0.0:
            own = whitening[0, t] * work[ERROR, t]
            pull, carried = gain * (carried - own), whitening[1, t] * own
            work[PULL, t] += pull * work[SLOPE, t]
            if model.srvf:
                by_rise = pull * work[VALUE, t] / (4.0 * weights[t] * work[FACTOR, t] ** 2)
                work[PULL, min(t + 1, n - 1)] += by_rise
                work[PULL, max(t - 1, 0)] -= by_rise
    for t in range(n):
        j = np.uint64(np.int64(work[INTERVAL, t]))
        by_rise = work[PULL, t] / (work[WARP, j + _ONE] - work[WARP, j])
        work[SPARE, j] -= by_rise * (time[j + _ONE] - work[INVERSE, t])
        work[SPARE, j + _ONE] -= by_rise * (work[INVERSE, t] - time[j])
    # Back through the integral to psi, and through exp_1 to g.
    for t in range(n - 1, -1, -1):
        by_warp = work[SPARE, t]
        through_norm += 2.0 * by_warp * work[WARP, t]
        work[PULL, t] = 2.0 * weights[t] * tail + (steps[t - 1] * by_warp if t else 0.0)
        tail += by_warp
    for t in range(n):
        work[PULL, t] = shrink * work[ROOT, t] * (work[PULL, t] - weights[t] * through_norm)
        through_angle += work[PULL, t] * work[TANGENT, t]
    stretch = math.tan(angle) / angle
    through_angle *= (math.cos(angle) ** -2 - stretch) / angle**2 if angle > 1e-4 else 2 / 3
    for t in range(n):
        work[PULL, t] = stretch * work[PULL, t] + through_angle * weights[t] * work[TANGENT, t]
    for k in range(point.size):
        along = 0.0
        for t in range(n):
            along += basis[k, t] * work[PULL, t]
        gradient[k] = along
    return total if legal else math.inf


@kernel
def warps_from(grid: Grid, coefficients: Floats) -> Floats:
    """Return the warp of each row of `coefficients`."""
    work = np.empty((N_ROWS, grid.weights.size))
    warps = np.empty((coefficients.shape[0], grid.weights.size))
    for i in range(coefficients.shape[0]):
        _warp(grid, coefficients[i], work)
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
        legal = _warp(grid, coefficients[i], work)[0]
        if legal:
            _evaluate(pieces[i % pieces.shape[0]], work[WARP], work[ROOT], work)
        for t in range(work.shape[1]):
            values[i, t] = work[VALUE, t] if legal else math.nan
    return values


@kernel
def misfit_and_gradient(model: Model, state: State, i: int, point: Floats) -> tuple[float, Floats]:
    """Return curve i's sum of squares under the warp `point`, and the gradient of half of it."""
    work, gradient = np.empty((N_ROWS, model.curves.shape[1])), np.empty(point.size)
    return _misfit_gradient(model, state, i, point, work, gradient), gradient


@kernel
def innovations(model: Model, state: State) -> Floats:
    """Return every curve's whitened residuals."""
    work, errors = np.empty((N_ROWS, model.curves.shape[1])), np.empty(model.curves.shape)
    for i in range(errors.shape[0]):
        _misfit(model, state, i, state.coefficients[i], work)
        for t in range(errors.shape[1]):
            errors[i, t] = work[ERROR, t]
    return errors


# One curve's warp and noise


@inner
def _mean_precision(model: Model, sigma: float, k: int) -> float:
    """The precision with which the anchor holds coefficient k of the mean warp near zero."""
    return model.anchor_degree / sigma**2 + model.anchor[k]


@inner
def _conditional_prior(model: Model, state: State, i: int, sums: Floats, prior: Floats) -> None:
    """Fill in node i's prior given the rest: energy = prior[0] x^2 / 2 - prior[1] x.

    `sums` holds the two weighted sums over the other nodes that `_add_to_sums` keeps.
    """
    sigma, rho, points = state.sigma[0], state.rho[0], state.coefficients
    pull = model.degrees[i] - rho * model.strengths[i]
    share, total = model.shares[i], model.total_degree - rho * model.total_strength
    for k in range(points.shape[1]):
        prior[1, k] = pull * sums[0, k] / total
    for edge in range(model.starts[i], model.starts[i + 1]):
        j, weight = model.neighbours[edge], rho * model.edge_weights[edge]
        for k in range(points.shape[1]):
            prior[1, k] += weight * points[j, k]
    for k in range(points.shape[1]):
        held = _mean_precision(model, sigma, k)
        prior[0, k] = (model.degrees[i] - pull**2 / total) / sigma**2 + held * share**2
        prior[1, k] = prior[1, k] / sigma**2 - held * share * sums[1, k]


@inner
def _add_to_sums(model: Model, state: State, i: int, sign: float, sums: Floats) -> None:
    pull = model.degrees[i] - state.rho[0] * model.strengths[i]
    for k in range(sums.shape[1]):
        sums[0, k] += sign * pull * state.coefficients[i, k]
        sums[1, k] += sign * model.shares[i] * state.coefficients[i, k]


@inner
def _move_warp(
    model: Model, state: State, i: int, prior: Floats, power: float, work: Floats, rng: Generator
) -> float:
    """One Hamiltonian trajectory for node i. Return its chance of acceptance.

    The mass is the Gauss-Newton matrix plus the prior's precision. In the former's eigenbasis it
    can follow sigma_g, the gain and the noise at no cost, and none of them depends on this move.
    `prior` has four rows of scratch space after its own two.
    """
    size, axes, weight = prior.shape[1], state.axes[i], power / state.variance[i]
    point, gradient, momentum, spread = prior[2], prior[3], prior[4], prior[5]
    for k in range(size):
        mass = weight * state.gain[i] ** 2 * state.curvatures[i, k]
        for j in range(size):
            mass += axes[k, j] ** 2 * prior[0, j]
        point[k], momentum[k], spread[k] = state.coefficients[i, k], rng.standard_normal(), mass
        spread[k] = 1.0 / math.sqrt(mass)
    step = state.steps[i] * (0.7 + 0.4 * rng.random())
    leaps, change = min(int((0.9 + rng.random()) / step) + 1, MOST_LEAPS), 0.0
    for leap in range(leaps + 1):
        energy = 0.5 * weight * _misfit_gradient(model, state, i, point, work, gradient)
        for k in range(size):
            energy += (0.5 * prior[0, k] * point[k] - prior[1, k]) * point[k]
            gradient[k] = weight * gradient[k] + prior[0, k] * point[k] - prior[1, k]
        if leap == 0:
            change = energy + 0.5 * _dot(momentum, momentum)
        kick = step if 0 < leap < leaps else 0.5 * step
        for k in range(size):
            momentum[k] -= kick * spread[k] * _dot(axes[k], gradient)
        if leap == leaps:
            change -= energy + 0.5 * _dot(momentum, momentum)
            break
        for k in range(size):
            drift = step * spread[k] * momentum[k]
            for j in range(size):
                point[j] += drift * axes[k, j]
    if math.log(rng.random()) < change:
        for k in range(size):
            state.coefficients[i, k] = point[k]
    else:
        _misfit(model, state, i, state.coefficients[i], work)
    return math.exp(min(change, 0.0)) if change > -50.0 else 0.0


@inner
def _positive_normal(mean: float, sd: float, rng: Generator) -> float:
    """Draw from a normal distribution cut at zero (Robert, 1995)."""
    cut = -mean / sd
    rate = 0.5 * (cut + math.sqrt(cut**2 + 4.0))
    while True:
        z = rng.standard_normal() if cut < 0.0 else cut - math.log(rng.random()) / rate
        if z > cut and (cut < 0.0 or math.log(rng.random()) < -0.5 * (z - rate) ** 2):
            return sd * (z - cut)


@inner
def _draw_gain(
    model: Model, state: State, i: int, power: float, work: Floats, rng: Generator
) -> None:
    """Draw the gain (half-normal prior) and the offset (standard normal prior) together."""
    whitening, weight = state.whitening[i], power / state.variance[i]
    work[PULL] = 1.0
    level = 1.0 + weight * _whiten(work[PULL], whitening, work[PULL])
    shape = 1.0 + weight * _whiten(work[VALUE], whitening, work[SPARE])
    _whiten(model.curves[i], whitening, work[ERROR])
    cross, on_level = weight * _dot(work[PULL], work[SPARE]), weight * _dot(work[PULL], work[ERROR])
    precision = shape - cross**2 / level
    mean = (weight * _dot(work[SPARE], work[ERROR]) - cross * on_level / level) / precision
    gain = state.gain[i] = _positive_normal(mean, 1.0 / math.sqrt(precision), rng)
    state.offset[i] = (on_level - cross * gain) / level + rng.standard_normal() / math.sqrt(level)


@inner
def _ar_whitening(gaps: Floats, phi: float, whitening: Floats) -> float:
    """Fill in the whitening of noise with correlation phi^gap, and return its log determinant."""
    gap, scale, carry, log_scale, total = 0.0, 0.0, 0.0, 0.0, 0.0
    for t in range(gaps.size):
        if gaps[t] != gap:
            gap = gaps[t]
            carry = phi**gap if gap > 0.0 else 0.0
            log_scale = -0.5 * math.log1p(-(carry**2))
            scale = math.exp(log_scale) if gap > 0.0 else 0.0
        whitening[0, t], whitening[1, t] = scale, carry
        total += log_scale
    return total


@inner
def _draw_noise(
    model: Model, state: State, i: int, power: float, work: Floats, rng: Generator
) -> float:
    """Update the autocorrelation, then the variance. Return the sum of squares."""
    total, shape = _errors(model, state, i, work), NOISE_SHAPE + 0.5 * power * model.counts[i]
    if not model.srvf:
        old = state.autocorrelation[i]
        step = rng.standard_normal() * 1.5 * math.exp(1.5 * rng.random()) / math.sqrt(2.0 * shape)
        new, trial = math.tanh(abs(math.atanh(old) + step)), work[TANGENT : TANGENT + 2]
        if new < MAX_AUTOCORRELATION:
            determinant = _ar_whitening(model.gaps[i], new, trial)
            other = _whiten(work[SPARE], trial, work[ERROR])
            worse = (2 * NOISE_SCALE + power * other) / (2 * NOISE_SCALE + power * total)
            change = power * (determinant - state.determinant[i]) - shape * math.log(worse)
            if math.log(rng.random()) < change + math.log((1.0 - new**2) / (1.0 - old**2)):
                state.autocorrelation[i], state.determinant[i], total = new, determinant, other
                _ar_whitening(model.gaps[i], new, state.whitening[i])
    state.variance[i] = (NOISE_SCALE + 0.5 * power * total) / rng.standard_gamma(shape)
    return total


# The template


@inner
def _add_to_normal_equations(
    model: Model, state: State, i: int, power: float, work: Floats, matrix: Floats, vector: Floats
) -> int:
    """Add curve i to `matrix` + its transpose and to `vector`. Return the bandwidth needed."""
    whitening, n_pieces = state.whitening[i], state.pieces.shape[0]
    weight, offset = power / state.variance[i], state.offset[i]
    for t in range(work.shape[1]):
        work[SPARE, t] = model.curves[i, t] - offset
    _whiten(work[SPARE], whitening, work[ERROR])
    # The noise's precision is tridiagonal: each point meets itself and the next observed one.
    later, after, scale, carry, error, band = (0.0, 0.0, 0.0, 0.0), _ONE, 0.0, 0.0, 0.0, 3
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
            band = max(band, np.int64(after - j) + 3)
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
            rest = out[j, k] - _dot(out[j, first:k], out[k, first:k])
            out[j, k] = rest / out[k, k] if k < j else math.sqrt(rest + TEMPLATE_RIDGE / size)
        out[size, j] = (vector[j] - _dot(out[j, first:j], out[size, first:j])) / out[j, j]
        density += 0.5 * out[size, j] ** 2 - math.log(out[j, j])
    return density


@kernel
def draw_template(model: Model, state: State, rng: Generator, power: float) -> None:
    """Update the smoothness with the template integrated out, then draw its B-spline coefficients."""
    size, spline = state.template.size, state.template
    matrix, vector, band = np.zeros((size, size)), np.zeros(size), 3
    work = np.empty((N_ROWS, model.curves.shape[1]))
    for i in range(model.curves.shape[0]):
        _warp(model.grid, state.coefficients[i], work)
        _invert(model.grid, model.srvf, work)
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


# The prior's scale and dependence


@allocating
def _moments(model: Model, points: Floats) -> Floats:
    """Per coefficient: x'Dx, x'Wx, and the sums of x weighted by degree, strength and share."""
    moments = np.zeros((5, points.shape[1]))
    for i in range(points.shape[0]):
        for edge in range(model.starts[i], model.starts[i + 1]):
            j, weight = model.neighbours[edge], model.edge_weights[edge]
            for k in range(points.shape[1]):
                moments[1, k] += weight * points[i, k] * points[j, k]
        for k in range(points.shape[1]):
            moments[0, k] += model.degrees[i] * points[i, k] ** 2
            moments[2, k] += model.degrees[i] * points[i, k]
            moments[3, k] += model.strengths[i] * points[i, k]
            moments[4, k] += model.shares[i] * points[i, k]
    return moments


@inner
def _log_spread(model: Model, rho: float) -> float:
    """The log of a typical node's prior deviation, at sigma_g = 1. Rough modes count as e = 0."""
    variance = model.degrees.size - 1.0 - model.eigenvalues.size
    for j in range(model.eigenvalues.size):
        variance += 1.0 / (1.0 - rho * model.eigenvalues[j])
    return 0.5 * math.log(variance / model.total_degree)


@inner
def _log_prior(model: Model, moments: Floats, sigma: float, rho: float) -> tuple[float, float]:
    """The log density of (coefficients, log sigma_g, atanh rho), and the CAR's quadratic form."""
    total, table = model.total_degree - rho * model.total_strength, model.log_determinants
    place = math.atanh(rho) / math.atanh(MAX_RHO) * (table.size - 1)
    j = min(int(place), table.size - 2)
    determinant = table[j] + (place - j) * (table[j + 1] - table[j]) - math.log(total)
    size, form = moments.shape[1], 0.0
    density = size * (0.5 * determinant - (model.degrees.size - 1) * math.log(sigma))
    for k in range(size):
        common = moments[2, k] - rho * moments[3, k]
        form += moments[0, k] - rho * moments[1, k] - common**2 / total
        held = _mean_precision(model, sigma, k)
        density += 0.5 * (math.log(held) - held * moments[4, k] ** 2)
    spread = sigma * math.exp(_log_spread(model, rho)) / model.spread_scale
    hyperprior = math.log(spread * (1.0 - rho**2)) - 0.5 * spread**2
    return density - 0.5 * form / sigma**2 + hyperprior, form


@inner
def _draw_hyperparameters(model: Model, state: State, moments: Floats, rng: Generator) -> float:
    """Metropolis steps that hold the form over sigma_g^2 as rho moves. Return the log prior."""
    sigma, rho = state.sigma[0], state.rho[0]
    density, form = _log_prior(model, moments, sigma, rho)
    for turn in range(12):
        step, new_rho = rng.standard_normal(), rho
        if turn % 2 and model.learn_rho:
            new_rho = math.tanh(abs(math.atanh(rho) + step * math.exp(-4.0 * rng.random())))
            if new_rho >= MAX_RHO:
                continue
            new_sigma = sigma * math.sqrt(_log_prior(model, moments, sigma, new_rho)[1] / form)
        else:
            new_sigma = sigma * math.exp(1.7 * step / math.sqrt(state.coefficients.size))
        new_density, new_form = _log_prior(model, moments, new_sigma, new_rho)
        if math.log(rng.random()) < new_density - density:
            sigma, rho, density, form = new_sigma, new_rho, new_density, new_form
    state.sigma[0], state.rho[0] = sigma, rho
    return density


@allocating
def _propose_jointly(
    model: Model, state: State, move: int, trial: Floats, rng: Generator
) -> tuple[float, float, float]:
    """Fill in new warps for all nodes. Return sigma_g, rho and the proposal's log correction.

    Given thousands of coefficients sigma_g and rho can barely move, nor can a smooth spatial
    pattern one node at a time. So work in the graph's smoothest modes. SCALE and DEPENDENCE stretch
    each mode as its posterior spread would change, a partly non-centred step (Papaspiliopoulos,
    Roberts and Skold, 2007). PATTERN is a pCN step, largest where the data say least.
    """
    points, modes, (n_nodes, size) = state.coefficients, model.modes, trial.shape
    sigma, rho, step = state.sigma[0], state.rho[0], state.steps[n_nodes + move]
    new_sigma = sigma * math.exp(step * rng.standard_normal()) if move == SCALE else sigma
    new_rho = rho
    if move == DEPENDENCE:
        new_rho = math.tanh(abs(math.atanh(rho) + step * rng.standard_normal()))
        new_rho = min(new_rho, 1.0 - 1e-9)
        # The data fix the spread of the smooth modes, so sigma_g falls as rho rises.
        held = _log_spread(model, rho) - _log_spread(model, new_rho)
        new_sigma = sigma * math.exp((0.8 + 0.8 * rng.random()) * held)
    information, rest, change, correction = state.information, np.empty(size), np.empty(size), 0.0
    for k in range(size):
        rest[k] = math.sqrt((sigma**-2 + information[k]) / (new_sigma**-2 + information[k]))
        correction += n_nodes * math.log(rest[k])
        for i in range(n_nodes):
            trial[i, k] = rest[k] * points[i, k]
    for j in range(len(modes) if move == DEPENDENCE else min(len(modes), SMOOTHEST_MODES)):
        old = (1.0 - rho * model.eigenvalues[j]) / sigma**2
        new = (1.0 - new_rho * model.eigenvalues[j]) / new_sigma**2
        change[:] = 0.0
        for i in range(n_nodes):
            weight = modes[j, i] * model.degrees[i]
            for k in range(size):
                change[k] += weight * points[i, k]
        for k in range(size):
            score = change[k]
            if move == PATTERN:
                share = min(step * old / (old + information[k] * SMOOTHEST_MODES), 1.0) ** 2
                fresh = math.sqrt(share / old) * rng.standard_normal()
                moved = math.sqrt(1.0 - share) * score + fresh
                correction += 0.5 * old * (moved**2 - score**2)
            else:
                stretch = math.sqrt((old + information[k]) / (new + information[k]))
                moved, correction = stretch * score, correction + math.log(stretch / rest[k])
            change[k] = moved - rest[k] * score
        for i in range(n_nodes):
            for k in range(size):
                trial[i, k] += modes[j, i] * change[k]
    return new_sigma, new_rho, correction


@allocating
def _move_jointly(
    model: Model,
    state: State,
    power: float,
    adaptation: float,
    misfit: float,
    work: Floats,
    rng: Generator,
) -> None:
    """Update sigma_g and rho, alone and then with the warps. `misfit` is the data's energy now."""
    points, n_nodes = state.coefficients, model.degrees.size
    density = _draw_hyperparameters(model, state, _moments(model, points), rng) - power * misfit
    trial = np.empty_like(points)
    for move in range(3 if model.learn_rho else 2 if len(model.modes) else 1):
        sigma, rho, correction = _propose_jointly(model, state, move, trial, rng)
        proposed = -math.inf
        if rho < MAX_RHO or move != DEPENDENCE:
            proposed = _log_prior(model, _moments(model, trial), sigma, rho)[0]
            for i in range(n_nodes):
                proposed -= (
                    0.5 * power * _misfit(model, state, i, trial[i], work) / state.variance[i]
                )
        accepted = math.log(rng.random()) < proposed - density + correction
        if accepted:
            state.sigma[0], state.rho[0], density = sigma, rho, proposed
            for i in range(n_nodes):
                for k in range(points.shape[1]):
                    points[i, k] = trial[i, k]
        adapted = state.steps[n_nodes + move] * math.exp(adaptation * (accepted - 0.35))
        state.steps[n_nodes + move] = min(adapted, 2.0)


@kernel
def sweep(
    model: Model, state: State, rng: Generator, n_sweeps: int, power: float, adaptation: float
) -> tuple[float, float]:
    """Update every parameter `n_sweeps` times, with the likelihood raised to `power`.

    Step sizes learn at the rate `adaptation`, which is 0 after warm-up. Returns the last log
    likelihood and the warps' mean chance of acceptance.
    """
    n_nodes, size = state.coefficients.shape
    work, prior = np.empty((N_ROWS, model.curves.shape[1])), np.empty((6, size))
    accepted, likelihood = 0.0, 0.0
    for _ in range(n_sweeps):
        sums, misfit, likelihood = np.zeros((2, size)), 0.0, 0.0
        for i in range(n_nodes):
            _add_to_sums(model, state, i, 1.0, sums)
        for i in range(n_nodes):
            _add_to_sums(model, state, i, -1.0, sums)
            _conditional_prior(model, state, i, sums, prior)
            chance = _move_warp(model, state, i, prior, power, work, rng)
            _add_to_sums(model, state, i, 1.0, sums)
            accepted += chance / (n_nodes * n_sweeps)
            adapted = state.steps[i] * math.exp(adaptation * (chance - 0.8))
            state.steps[i] = min(max(adapted, 0.02), 1.2)
            if not model.srvf:
                _draw_gain(model, state, i, power, work, rng)
            misfit += 0.5 * _draw_noise(model, state, i, power, work, rng) / state.variance[i]
            spread = 0.5 * model.counts[i] * math.log(2.0 * math.pi * state.variance[i])
            likelihood += state.determinant[i] - spread
        likelihood -= misfit
        _move_jointly(model, state, power, adaptation, misfit, work, rng)
        draw_template(model, state, rng, power)
    return likelihood, accepted


@kernel
def gauss_newton(model: Model, state: State) -> Floats:
    """Return J'J for each curve at unit gain, J being the whitened residuals' Jacobian."""
    (n_nodes, size), n_times = state.coefficients.shape, model.curves.shape[1]
    work, rows = np.empty((N_ROWS, n_times)), np.empty((size + 1, n_times))
    products = np.empty((n_nodes, size, size))
    for i in range(n_nodes):
        for k in range(size, -1, -1):
            point = state.coefficients[i].copy()
            point[k % size] += 1e-6 if k < size else 0.0
            _warp(model.grid, point, work)
            _retime(model, state, work)
            _whiten(work[VALUE], state.whitening[i], rows[k])
            if k < size:
                for t in range(n_times):
                    rows[k, t] = (rows[k, t] - rows[size, t]) * 1e6
                for j in range(k, size):
                    products[i, k, j] = products[i, j, k] = _dot(rows[k], rows[j])
    return products
