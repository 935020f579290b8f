"""The warps' CAR prior with its anchor, and the moves of sigma_g and rho."""

import math

import numpy as np
from numpy.random import Generator

from boldwarp._utils.validation import Floats
from boldwarp.bayes.kernels.jit import allocating, inner
from boldwarp.bayes.state import MAX_RHO, Model, State

SMOOTHEST_MODES = 16
SCALE, PATTERN, DEPENDENCE = range(3)  # the moves of all nodes at once


@inner
def _mean_precision(model: Model, sigma: float, k: int) -> float:
    """The precision with which the anchor holds coefficient k of the mean warp near zero."""
    return model.anchor_degree / sigma**2 + model.anchor[k]


@inner
def conditional_prior(model: Model, state: State, i: int, sums: Floats, prior: Floats) -> None:
    """Fill in node i's prior given the rest: energy = prior[0] x^2 / 2 - prior[1] x.

    `sums` holds the two weighted sums over the other nodes that `add_to_sums` keeps.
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
def add_to_sums(model: Model, state: State, i: int, sign: float, sums: Floats) -> None:
    pull = model.degrees[i] - state.rho[0] * model.strengths[i]
    for k in range(sums.shape[1]):
        sums[0, k] += sign * pull * state.coefficients[i, k]
        sums[1, k] += sign * model.shares[i] * state.coefficients[i, k]


@allocating
def moments_of(model: Model, points: Floats) -> Floats:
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
def log_prior(model: Model, moments: Floats, sigma: float, rho: float) -> tuple[float, float]:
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
    # A prior with its mode at zero would let faint warps vanish, and their bands with them.
    hyperprior = math.log(spread**2 * (1.0 - rho**2)) - 0.5 * spread**2
    return density - 0.5 * form / sigma**2 + hyperprior, form


@inner
def draw_hyperparameters(model: Model, state: State, moments: Floats, rng: Generator) -> float:
    """Metropolis steps that hold the form over sigma_g^2 as rho moves. Return the log prior."""
    sigma, rho = state.sigma[0], state.rho[0]
    density, form = log_prior(model, moments, sigma, rho)
    for turn in range(12):
        step, new_rho = rng.standard_normal(), rho
        if turn % 2 and model.learn_rho:
            new_rho = math.tanh(abs(math.atanh(rho) + step * math.exp(-4.0 * rng.random())))
            if new_rho >= MAX_RHO:
                continue
            new_sigma = sigma * math.sqrt(log_prior(model, moments, sigma, new_rho)[1] / form)
        else:
            new_sigma = sigma * math.exp(1.7 * step / math.sqrt(state.coefficients.size))
        new_density, new_form = log_prior(model, moments, new_sigma, new_rho)
        if math.log(rng.random()) < new_density - density:
            sigma, rho, density, form = new_sigma, new_rho, new_density, new_form
    state.sigma[0], state.rho[0] = sigma, rho
    return density


@allocating
def propose_jointly(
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
    stride = step * (0.5 + rng.random())
    new_sigma = sigma * math.exp(stride) if move == SCALE else sigma
    new_rho = rho
    if move == DEPENDENCE:
        new_rho = min(math.tanh(math.atanh(rho) + stride), 1.0 - 1e-9)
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
                share = min(abs(step) * old / (old + information[k] * SMOOTHEST_MODES), 1.0) ** 2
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
