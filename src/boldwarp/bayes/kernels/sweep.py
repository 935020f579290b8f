"""One pass of the default sampler over every parameter."""

import math

import numpy as np
from numpy.random import Generator

from boldwarp._utils.validation import Floats
from boldwarp.bayes.kernels.amplitude import draw_amplitude, fill_regressors
from boldwarp.bayes.kernels.curve import draw_noise, move_warp
from boldwarp.bayes.kernels.geometry import N_ROWS
from boldwarp.bayes.kernels.jit import allocating, kernel
from boldwarp.bayes.kernels.likelihood import misfit_at
from boldwarp.bayes.kernels.prior import (
    DEPENDENCE,
    PATTERN,
    SCALE,
    add_to_sums,
    conditional_prior,
    draw_hyperparameters,
    log_prior,
    moments_of,
    propose_jointly,
)
from boldwarp.bayes.kernels.template import draw_template
from boldwarp.bayes.state import MAX_RHO, Model, State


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
    density = draw_hyperparameters(model, state, moments_of(model, points), rng) - power * misfit
    trial = np.empty_like(points)
    for move in (SCALE, PATTERN, SCALE, DEPENDENCE, SCALE):  # sigma_g is the slowest to mix
        if (move == PATTERN and not len(model.modes)) or (
            move == DEPENDENCE and not model.learn_rho
        ):
            continue
        sigma, rho, correction = propose_jointly(model, state, move, trial, rng)
        proposed = -math.inf
        if 0.0 <= rho < MAX_RHO or move != DEPENDENCE:
            proposed = log_prior(model, moments_of(model, trial), sigma, rho)[0]
            for i in range(n_nodes):
                proposed -= (
                    0.5 * power * misfit_at(model, state, i, trial[i], work) / state.variance[i]
                )
        accepted = math.log(rng.random()) < proposed - density + correction
        if accepted:
            state.sigma[0], state.rho[0], density = sigma, rho, proposed
            for i in range(n_nodes):
                for k in range(points.shape[1]):
                    points[i, k] = trial[i, k]
        # A walk that keeps its direction until it is refused goes further (Gustafson, 1998).
        wanted, step = 0.35 if move == PATTERN else 0.55, state.steps[n_nodes + move]
        step *= math.exp(adaptation * (accepted - wanted)) * (1.0 if accepted else -1.0)
        state.steps[n_nodes + move] = min(max(step, -2.0), 2.0)


@kernel
def sweep(
    model: Model, state: State, rng: Generator, n_sweeps: int, power: float, adaptation: float
) -> tuple[float, float]:
    """Update every parameter `n_sweeps` times, with the likelihood raised to `power`.

    Step sizes learn at the rate `adaptation`, which is 0 after warm-up. Returns the last log
    likelihood and the warps' mean chance of acceptance. With no sweeps, only the template is drawn;
    a kernel of its own would take seconds to compile.
    """
    n_nodes, size = state.coefficients.shape
    work, prior = np.empty((N_ROWS, model.curves.shape[1])), np.empty((6, size))
    accepted, likelihood = 0.0, 0.0
    for turn in range(n_sweeps + 1):
        if turn or not n_sweeps:  # in one place, as each call is compiled anew
            draw_template(model, state, rng, power, 0.6 if turn else 0.0)
        if turn == n_sweeps:
            break
        sums, misfit, likelihood = np.zeros((2, size)), 0.0, 0.0
        for i in range(n_nodes):
            add_to_sums(model, state, i, 1.0, sums)
        for i in range(n_nodes):
            add_to_sums(model, state, i, -1.0, sums)
            conditional_prior(model, state, i, sums, prior)
            fill_regressors(model, state, i, work)
            chance = move_warp(model, state, i, prior, power, work, rng)
            add_to_sums(model, state, i, 1.0, sums)
            accepted += chance / (n_nodes * n_sweeps)
            adapted = state.steps[i] * math.exp(adaptation * (chance - 0.8))
            state.steps[i] = min(max(adapted, 0.02), 1.2)
            if not model.srvf:
                draw_amplitude(state, i, power / state.variance[i], work, rng)
            misfit += 0.5 * draw_noise(model, state, i, power, work, rng) / state.variance[i]
            spread = 0.5 * model.counts[i] * math.log(2.0 * math.pi * state.variance[i])
            likelihood += state.determinant[i] - spread
        likelihood -= misfit
        _move_jointly(model, state, power, adaptation, misfit, work, rng)
    return likelihood, accepted
