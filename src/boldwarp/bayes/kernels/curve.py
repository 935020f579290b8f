"""The updates of one curve's own parameters: its warp and its noise."""

import math

from numpy.random import Generator

from boldwarp._utils.validation import Floats
from boldwarp.bayes.kernels.amplitude import integrate_amplitude
from boldwarp.bayes.kernels.geometry import TANGENT, dot, fill_warp
from boldwarp.bayes.kernels.jit import inner
from boldwarp.bayes.kernels.likelihood import fill_errors, fill_gradient, fill_template, own_errors
from boldwarp.bayes.state import LOADING_RATIO, MAX_AUTOCORRELATION, Model, State

# The marginal noise variance of a standardised curve is inverse gamma. The scale also acts as a
# floor, which keeps noise-free curves from being fitted down to the error of the bases.
NOISE_SHAPE, NOISE_SCALE = 1.0, 0.02
MOST_LEAPS = 16


@inner
def _energy(
    model: Model, state: State, i: int, point: Floats, weight: float, work: Floats, force: Floats
) -> float:
    """The data's energy at `point`, with the amplitude integrated out; infinite if it is no warp.

    `force` is its gradient, but for the small part that comes from the amplitude's uncertainty.
    """
    legal, angle, shrink = fill_warp(model.grid, point, work)
    if not angle < math.pi / 2:
        force[:] = 0.0
        return math.inf
    fill_template(model, state, point, work)
    if model.srvf:
        energy = 0.5 * weight * fill_errors(model, state, i, work)
    else:
        energy = integrate_amplitude(state, i, weight, work)
    fill_gradient(model, state, i, angle, shrink, work, force)
    return energy if legal else math.inf


@inner
def move_warp(
    model: Model, state: State, i: int, prior: Floats, power: float, work: Floats, rng: Generator
) -> float:
    """One Hamiltonian trajectory for node i. Return its chance of acceptance.

    The mass is the Gauss-Newton matrix plus the prior's precision. In the former's eigenbasis it
    can follow sigma_g and the noise at no cost, and neither depends on this move. `prior` has four
    rows of scratch space after its own two. The amplitude must be drawn anew afterwards.
    """
    size, axes, weight = prior.shape[1], state.axes[i], power / state.variance[i]
    point, gradient, momentum, spread = prior[2], prior[3], prior[4], prior[5]
    for k in range(size):
        mass = weight * state.curvatures[i, k]
        for j in range(size):
            mass += axes[k, j] ** 2 * prior[0, j]
        point[k], momentum[k], spread[k] = state.coefficients[i, k], rng.standard_normal(), mass
        spread[k] = 1.0 / math.sqrt(mass)
    # Past a quarter turn, so that a warp overshoots what its neighbours and the template ask for.
    step = state.steps[i] * (0.7 + 0.4 * rng.random())
    leaps, change = min(int((1.5 + rng.random()) / step) + 1, MOST_LEAPS), 0.0
    for leap in range(leaps + 1):
        energy = _energy(model, state, i, point, weight, work, gradient)
        for k in range(size):
            energy += (0.5 * prior[0, k] * point[k] - prior[1, k]) * point[k]
            gradient[k] = weight * gradient[k] + prior[0, k] * point[k] - prior[1, k]
        if leap == 0:
            change = energy + 0.5 * dot(momentum, momentum)
        kick = step if 0 < leap < leaps else 0.5 * step
        for k in range(size):
            momentum[k] -= kick * spread[k] * dot(axes[k], gradient)
        if leap == leaps:
            change -= energy + 0.5 * dot(momentum, momentum)
            break
        for k in range(size):
            drift = step * spread[k] * momentum[k]
            for j in range(size):
                point[j] += drift * axes[k, j]
    if math.log(rng.random()) < change:
        for k in range(size):
            state.coefficients[i, k] = point[k]
    else:
        fill_warp(model.grid, state.coefficients[i], work)
        fill_template(model, state, state.coefficients[i], work)
    return math.exp(min(change, 0.0)) if change > -50.0 else 0.0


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
def draw_noise(
    model: Model, state: State, i: int, power: float, work: Floats, rng: Generator
) -> float:
    """Update the autocorrelation, then the variance. Return the sum of squares."""
    total, shape = fill_errors(model, state, i, work), NOISE_SHAPE + 0.5 * power * model.counts[i]
    scale = NOISE_SCALE
    if not model.srvf:
        shape, scale = shape + 0.5, scale + 0.5 * (state.loading[i] / LOADING_RATIO) ** 2
    for _ in range(0 if model.srvf else 3):
        old = state.autocorrelation[i]
        step = rng.standard_normal() * 1.5 * math.exp(1.5 * rng.random()) / math.sqrt(2.0 * shape)
        new, trial = math.tanh(abs(math.atanh(old) + step)), work[TANGENT : TANGENT + 2]
        if new < MAX_AUTOCORRELATION:
            determinant = _ar_whitening(model.gaps[i], new, trial)
            other = own_errors(state, i, trial, work)
            worse = (2 * scale + power * other) / (2 * scale + power * total)
            change = power * (determinant - state.determinant[i]) - shape * math.log(worse)
            if math.log(rng.random()) < change + math.log((1.0 - new**2) / (1.0 - old**2)):
                state.autocorrelation[i], state.determinant[i], total = new, determinant, other
                _ar_whitening(model.gaps[i], new, state.whitening[i])
    state.variance[i] = (scale + 0.5 * power * total) / rng.standard_gamma(shape)
    return total
