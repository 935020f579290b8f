"""The sampler against a slow, obvious statement of the model."""

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import BSpline

from boldwarp.bayes import car
from boldwarp.bayes.diagnostics import rhat_and_ess
from boldwarp.bayes.draws import diagnose
from boldwarp.bayes.kernels.curve import NOISE_SCALE, NOISE_SHAPE
from boldwarp.bayes.kernels.likelihood import misfits
from boldwarp.bayes.kernels.sweep import sweep
from boldwarp.bayes.kernels.template import STRETCH, TEMPLATE_RIDGE
from boldwarp.bayes.model import Design
from boldwarp.bayes.problem import Options, Problem
from boldwarp.bayes.sampling import sample
from boldwarp.bayes.scales import prior_scales
from boldwarp.bayes.state import LOADING_RATIO, MAX_AUTOCORRELATION, MAX_RHO

# A weighted triangle with a tail, and an isolated node.
GRAPH = np.zeros((5, 5))
GRAPH[[0, 0, 1, 2], [1, 2, 2, 3]] = [0.5, 1.0, 2.0, 0.5]
GRAPH += GRAPH.T
DEGREES = np.diag(np.maximum(GRAPH.sum(axis=1), GRAPH.sum(axis=1) == 0))
TIME = np.array([0, 0.1, 0.2, 0.25, 0.4, 0.5, 0.6, 0.8, 0.9, 1.0])
KINDS = [("function", False), ("function", True), ("srvf", False)]  # and whether noise is shared


def small_model(likelihood, shared):
    curves = np.random.default_rng(0).normal(size=(5, TIME.size))
    curves[1, [0, 4]] = np.nan
    options = Options(likelihood, n_basis=3, typical_shift=0.05)
    design = Design(Problem(curves, TIME, GRAPH, options))
    directions = np.diag(prior_scales(design.problem.harmonics))
    shares = np.array([0.1, 0.3, 0.2, 0.3, 0.1])
    model = design.model(directions, np.array([3e3, 1e3, 0.0, 500])[: len(directions)], shares)
    return design, model._replace(shared=shared)


def plain_root(model, point):
    tangent = point @ model.grid.basis
    angle = np.sqrt(np.trapezoid(tangent**2, TIME))
    return np.cos(angle) + np.sin(angle) * tangent / angle


def plain_means(model, state):
    size = state.template.size
    spline = BSpline(np.arange(-3, size + 1) / (size - 3), state.template, 3)
    means = []
    for point in state.coefficients:
        warp = cumulative_trapezoid(plain_root(model, point) ** 2, TIME, initial=0)
        inverse = np.interp(TIME, warp / warp[-1], TIME)
        factor = np.sqrt(np.gradient(inverse) / np.gradient(TIME)) if model.srvf else 1.0
        margin = model.grid.margin
        places = (inverse - point @ model.grid.shift + margin) / (1 + 2 * margin)
        means.append(spline(np.clip(places, 0, 1)) * factor)
    return state.offset[:, None] + state.gain[:, None] * np.array(means)


def plain_whitening(model, state, i):
    """The inverse Cholesky factor of the noise's correlation, at the observed times."""
    seen = model.gaps[i] > 0
    if model.srvf:
        return seen, np.diag(state.whitening[i, 0, seen])
    lags = np.abs(TIME[seen, None] - TIME[seen]) / np.median(np.diff(TIME))
    return seen, np.linalg.inv(np.linalg.cholesky(state.autocorrelation[i] ** lags))


def plain_misfits(model, state):
    residuals = model.curves - plain_means(model, state)
    pairs = (plain_whitening(model, state, i) for i in range(5))
    rows = zip(residuals, state.loading, pairs, strict=True)
    return np.array(
        [np.sum((w @ r[seen] - k * state.factor[seen]) ** 2) for r, k, (seen, w) in rows]
    )


def draw_from_prior(design, model, rng):
    while True:
        rho, spread = rng.uniform(0, MAX_RHO), rng.rayleigh(model.spread_scale)
        sigma = spread / np.sqrt(np.sum(1 / (1 - rho * model.eigenvalues)) / DEGREES.sum())
        points = np.linalg.cholesky(np.linalg.inv(DEGREES - rho * GRAPH)) @ rng.normal(
            0, sigma, (5, len(model.anchor))
        )
        mean = rng.normal(0, (model.anchor_degree / sigma**2 + model.anchor) ** -0.5)
        points += mean - model.shares @ points
        if all(plain_root(model, point).min() > 0 for point in points):
            break
    state = design.first_state(model, points, sigma, rho)
    size = state.template.size
    second = np.diff(np.eye(size), 2, axis=0)
    while True:  # the ridge tilts the priors of the smoothness and the stiffness a little
        state.smoothness[:] = rng.exponential() ** 2 * size**3
        state.stiffness[:] = rng.chisquare(1, size).repeat(STRETCH)[: size - 2]
        root = np.sqrt(state.smoothness * state.stiffness)[:, None] * second
        _, singular, vectors = np.linalg.svd(root)
        if rng.random() ** 2 < np.prod(singular**2 / (singular**2 + TEMPLATE_RIDGE / size)):
            break
    precisions = np.r_[singular**2, 0, 0] + TEMPLATE_RIDGE / size
    state.template[:] = rng.normal(0, precisions**-0.5) @ vectors
    spline = BSpline(np.arange(-3, size + 1), state.template, 3)
    state.pieces[:] = np.transpose([spline(np.arange(size - 3), k) for k in range(4)]) / [
        1,
        1,
        2,
        6,
    ]
    state.variance[:] = NOISE_SCALE / rng.gamma(NOISE_SHAPE, size=5)
    if not model.srvf:
        state.gain[:], state.offset[:] = np.abs(rng.normal(size=5)), rng.normal(size=5)
        state.loading[:] = rng.normal(0, LOADING_RATIO * state.variance**0.5)
        state.factor[:] = rng.normal(size=TIME.size) * model.shared
        state.autocorrelation[:] = rng.uniform(0, MAX_AUTOCORRELATION, 5)
        carry = np.where(model.gaps > 0, state.autocorrelation[:, None] ** model.gaps, 0)
        state.whitening[:, 0], state.whitening[:, 1] = (
            (model.gaps > 0) / np.sqrt(1 - carry**2),
            carry,
        )
        state.determinant[:] = -np.log1p(-(carry**2)).sum(axis=1) / 2
    curves = plain_means(model, state)
    for i in range(5):
        seen, whitening = plain_whitening(model, state, i)
        curves[i, seen] += np.linalg.solve(
            whitening, rng.normal(state.loading[i] * state.factor[seen], state.variance[i] ** 0.5)
        )
    return model._replace(curves=curves), state


@pytest.mark.parametrize("kind", KINDS)
def test_misfit_matches_the_plain_one_and_its_gradient_finite_differences(kind):
    def squares(step):
        moved = state._replace(coefficients=state.coefficients + step)
        return np.sum(misfits(model, moved)[0] ** 2, axis=1)

    rng = np.random.default_rng(1)
    for _ in range(5):
        model, state = draw_from_prior(*small_model(*kind), rng)
        np.testing.assert_allclose(squares(0), plain_misfits(model, state), rtol=1e-7)
        slopes = [(squares(h) - squares(-h)) / 4e-7 for h in 1e-7 * np.eye(len(model.anchor))]
        np.testing.assert_allclose(misfits(model, state)[1].T, slopes, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_sweeps_keep_the_joint_distribution_of_parameters_and_data(kind):
    """Geweke (2004): parameters drawn with their data are a posterior draw, and must stay one."""

    def statistics(model, state):
        sizes = np.sum(state.coefficients**2, axis=1) / state.sigma**2
        roughness = np.diff(state.template, 2) ** 2 @ state.stiffness * state.smoothness
        positive = [
            state.sigma,
            state.smoothness,
            state.variance,
            sizes,
            roughness,
            state.stiffness,
        ]
        positive += [plain_misfits(model, state) / state.variance]
        amplitude = [] if model.srvf else [state.gain, state.offset**2, state.autocorrelation]
        if model.shared:
            positive += [state.loading**2 / state.variance, state.loading[:1] ** 2]
            amplitude += [
                state.factor**2,
                [(state.loading @ state.gain) ** 2 / state.variance.sum()],
            ]
        return np.concatenate([*map(np.log, positive), state.rho, *amplitude])

    (design, prior), rng, changes = small_model(*kind), np.random.default_rng(2), []
    for _ in range(600):
        model, state = draw_from_prior(design, prior, rng)
        state.curvatures[:], state.information[:3], state.steps[5:] = 30.0, [900.0, 300, 0], 0.7
        before = statistics(model, state)
        sweep(model, state, rng, 40, 1.0, 0.0)
        changes.append(statistics(model, state) - before)
    assert np.mean(np.abs(changes) > 1e-9, axis=0).min() > 0.9
    assert stats.ttest_1samp(changes, 0).pvalue.min() > 2e-4


@pytest.mark.parametrize("rho", [0.8, None])
def test_without_the_likelihood_the_sampler_returns_the_prior(rho):
    options = Options(rho=rho, power=0.0, n_basis=3, typical_shift=0.01, min_ess=2500)
    curves = np.random.default_rng(0).normal(size=(5, 12))
    posterior = sample(Problem(curves, None, GRAPH, options), 0)
    sigma, rhos = posterior.pooled("sigma_g"), posterior.pooled("rho")
    eigenvalues = car.smooth_modes(posterior.problem.graph)[0]
    spread = sigma * np.sqrt(np.sum(1 / (1 - rhos[:, None] * eigenvalues), axis=1) / DEGREES.sum())
    assert stats.kstest(spread, "rayleigh", (0, 0.01 / 1.32)).statistic < 0.035
    if rho is None:
        assert stats.kstest(rhos, "uniform").statistic < 0.035
        return
    scaled = (
        posterior.pooled("coefficients")
        / prior_scales(posterior.problem.harmonics)
        / sigma[:, None, None]
    )
    differences = np.eye(5) - 1 / 5
    found = differences @ np.cov(scaled.transpose(1, 0, 2).reshape(5, -1)) @ differences
    expected = differences @ np.linalg.inv(DEGREES - rho * GRAPH) @ differences
    np.testing.assert_allclose(found, expected, atol=0.04)


def test_log_determinants_modes_and_draws_match_dense_algebra():
    graph = Problem(np.eye(5), None, GRAPH, Options()).graph
    rhos = np.tanh(np.linspace(0, np.arctanh(MAX_RHO), 50))
    exact = [np.linalg.slogdet(DEGREES - rho * GRAPH)[1] for rho in rhos]
    np.testing.assert_allclose(car.log_determinants(graph, 50), exact, atol=1e-5)
    modes = car.smooth_modes(graph)[1]
    np.testing.assert_allclose(modes @ DEGREES @ modes.T, np.eye(4), atol=1e-10)
    np.testing.assert_allclose(modes @ DEGREES.sum(axis=1), 0, atol=1e-10)
    draws = car.CarNoise(graph, 0.9).draw(200_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(draws), np.linalg.inv(DEGREES - 0.9 * GRAPH), atol=0.04)


def test_diagnostics_match_arviz():
    import arviz

    rng = np.random.default_rng(0)
    noise = rng.normal(size=(4, 301, 5))
    for t in range(1, 301):
        noise[:, t] += np.array([0, 0.5, 0.95, -0.5, 0.5]) * noise[:, t - 1]
    noise[0, :, 1] += 1.0
    noise[..., 4] = noise[..., 4].round()
    rhat, ess = rhat_and_ess(noise)
    np.testing.assert_allclose(rhat, [arviz.rhat(x) for x in noise.transpose(2, 0, 1)], rtol=1e-9)
    np.testing.assert_allclose(ess, [arviz.ess(x) for x in noise.transpose(2, 0, 1)], rtol=0.01)


def test_independent_draws_of_many_sites_converge_but_a_few_slow_or_stuck_ones_do_not():
    draws = np.random.default_rng(0).normal(size=(4, 200, 10_000))

    def worst(draws):
        return diagnose([{"warp": chain} for chain in draws])["warp"]

    rhat, ess = worst(draws)
    assert rhat < 1.05
    assert ess > 400
    draws[0, :, 0] += 1
    draws[:, :, 1:20] = draws[:, ::5, 1:20].repeat(5, axis=1)
    rhat, ess = worst(draws)
    assert rhat > 1.05
    assert ess < 250
