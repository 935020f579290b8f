"""The alignment kernel against a slow, obvious dynamic program and against fdasrsf."""

import functools
import math

import numpy as np
import pytest
from fdasrsf.utility_functions import optimum_reparam

from boldwarp import align_srvf, elastic_distances
from boldwarp.geometry.srvfs import inverse_srvf, srvf
from boldwarp.geometry.warps import random_warps
from boldwarp.registration import kernel_levels
from boldwarp.registration.align import optimal_warps
from boldwarp.registration.karcher import karcher_template

STEPS = [(a, b) for a in range(1, 11) for b in range(1, 11) if math.gcd(a, b) == 1]


def step_cost(x, y, i, j, a, b, penalty):
    """Integrate the objective from cell (i, j) along step (a, b), by Gauss-Legendre quadrature."""
    u = ((np.arange(a * b)[:, None] + 0.5 + np.array([-1, 1]) / 12**0.5) / (a * b)).ravel()
    grid, root = np.arange(x.shape[-1]), math.sqrt(b / a)
    squares = sum(
        np.mean((np.interp(i + a * u, grid, left) - root * np.interp(j + b * u, grid, right)) ** 2)
        for left, right in zip(np.atleast_2d(x), np.atleast_2d(y), strict=True)
    )
    return a * (squares + penalty * (1 - root) ** 2) / grid[-1]


def slow_alignment(x, y, penalty=0.0, band=math.inf):
    """Return the least objective on [0, 1], and its warp."""

    @functools.cache
    def best(i, j):
        if i == j == 0:
            return 0.0, ((0, 0),)
        options = [(math.inf, ())]
        for a, b in STEPS:
            if a <= i and b <= j and abs(i - j) <= band and best(i - a, j - b)[0] < math.inf:
                cost, nodes = best(i - a, j - b)
                cost += step_cost(x, y, i - a, j - b, a, b, penalty)
                options.append((cost, (*nodes, (i, j))))
        return min(options)

    last = x.shape[-1] - 1
    cost, nodes = best(last, last)
    return cost, np.interp(np.arange(last + 1), *np.transpose(nodes)) / last


def smooth(n_curves, n_times, seed=0, spread=0.25):
    rng = np.random.default_rng(seed)
    warped = random_warps(n_curves, n_times, spread, random_state=rng)
    return srvf(np.sin(13 * warped) * (1 + rng.normal(0, 0.3, (n_curves, 1)) * warped))


def noise(n_curves, n_times, seed=0):
    return np.random.default_rng(seed).normal(size=(n_curves, n_times))


def spiky(n_curves, n_times, seed=0):
    """Nearly flat but for a few peaks, which calls for the steepest and the flattest steps."""
    return noise(n_curves, n_times, seed) ** 7 + 0.01 * noise(n_curves, n_times, seed + 1)


@pytest.mark.parametrize("n_times", [2, 3, 8, 9, 10, 17, 28])
@pytest.mark.parametrize(("penalty", "band"), [(0, math.inf), (0.4, math.inf), (0, 1), (0.1, 4)])
def test_matches_the_slow_dynamic_program(n_times, penalty, band):
    x, y = noise(2, n_times, seed=n_times) * [[1], [3]]
    warp = align_srvf(x, y, penalty=penalty, max_shift=band / (n_times - 1))
    np.testing.assert_allclose(warp, slow_alignment(x, y, penalty, band)[1], atol=1e-12)


@pytest.mark.parametrize(("n_channels", "penalty", "band"), [(2, 0, math.inf), (5, 0.7, 4)])
def test_channels_match_the_slow_dynamic_program(n_channels, penalty, band):
    x, y = noise(2 * n_channels, 19).reshape(2, n_channels, 19)
    warp = align_srvf(x, y, penalty=penalty, max_shift=band / 18, channels=True)
    np.testing.assert_allclose(warp, slow_alignment(x, y, penalty, band)[1], atol=1e-12)


def test_the_srvf_of_a_circle_is_its_scaled_tangent():
    time = np.linspace(0, 1, 200)
    circle = np.array([np.cos(4 * time), np.sin(4 * time)])
    q = srvf(circle, channels=True)
    np.testing.assert_allclose(q, 2 * np.array([-circle[1], circle[0]]), atol=1e-4)
    np.testing.assert_allclose(inverse_srvf(q, start=[1, 0], channels=True), circle, atol=1e-6)


def test_channels_that_are_flat_in_turn_share_one_warp():
    truth = random_warps(6, 101, random_state=0)
    curves = np.stack([np.sin(20 * np.minimum(truth, 0.5)), np.sin(20 * np.maximum(truth, 0.5))], 1)
    fit = karcher_template(srvf(curves, channels=True))
    undone = [
        np.interp(w, np.linspace(0, 1, 101), t) for w, t in zip(fit.warps, truth, strict=True)
    ]
    assert fit.template.shape == (2, 101)
    assert np.std(undone, axis=0).max() < 0.01


def test_pruning_by_a_guide_changes_nothing_with_channels(monkeypatch):
    warps = random_warps(8, 202, 0.25, random_state=0)
    q = srvf(np.sin(np.array([[5], [9], [13]]) * warps[:, None]), channels=True)
    guided = optimal_warps(q[0], q, 0.1)
    monkeypatch.setattr(kernel_levels, "GUIDED_POINTS", math.inf)
    np.testing.assert_array_equal(guided, optimal_warps(q[0], q, 0.1))


@pytest.mark.parametrize("shape", [(2, 20), (2, 3, 14)])
def test_distances_are_those_of_the_slow_dynamic_program(shape):
    curves = np.random.default_rng(0).normal(size=shape)
    cost, warp = slow_alignment(*srvf(curves, channels=len(shape) == 3))
    distances = elastic_distances(curves)
    assert distances.amplitude[0, 1] == pytest.approx(math.sqrt(cost), rel=1e-10)
    angle = np.arccos(np.sqrt(np.diff(warp) / (shape[-1] - 1)).sum())
    assert distances.phase[0, 1] == pytest.approx(angle)


@pytest.mark.parametrize("make", [smooth, noise, spiky])
@pytest.mark.parametrize("n_times", [12, 41, 66, 131])
@pytest.mark.parametrize("lam", [0.0, 0.002])
def test_matches_fdasrsf(make, n_times, lam):
    q, time = make(3, n_times, seed=n_times), np.linspace(0, 1, n_times)
    for y in q[1:]:
        penalty = lam * np.linalg.norm(q[0]) * np.linalg.norm(y)
        expected = optimum_reparam(q[0], time, y, lam=lam)
        np.testing.assert_allclose(align_srvf(q[0], y, penalty=penalty), expected, atol=1e-9)


@pytest.mark.parametrize("make", [smooth, spiky])
@pytest.mark.parametrize(("penalty", "max_shift"), [(0, None), (0.5, None), (0, 0.15)])
def test_pruning_by_a_guide_changes_nothing(make, penalty, max_shift, monkeypatch):
    q = make(12, 302)
    monkeypatch.setattr(kernel_levels, "_survives_coarsening", lambda q: True)
    guided = optimal_warps(q[0], q, penalty, max_shift)
    monkeypatch.setattr(kernel_levels, "GUIDED_POINTS", math.inf)
    np.testing.assert_array_equal(guided, optimal_warps(q[0], q, penalty, max_shift))


@pytest.mark.parametrize("seed", range(40))
def test_a_pass_in_single_precision_changes_nothing(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(20, 400))
    q = rng.normal(size=(7, rng.choice([1, 1, 3]), n))
    if seed % 4 == 1:  # ties everywhere
        q = np.sign(q) * (rng.random(q.shape) < 0.5)
    if seed % 4 == 2:  # the noise is below single precision, beside one spike
        q[..., n // 2] = 10.0 ** rng.uniform(1, 9)
    if seed % 4 == 3:
        q[..., n // 4 : n // 2] = q[3] = 0
    q *= (scale := 10.0 ** rng.integers(-60, 60))
    problem = q[:1], q[1:], rng.choice([0, 0, 0.1, 30]) * scale**2, rng.choice([None, 0.1, 0.4])
    monkeypatch.setattr(kernel_levels, "GUIDED_POINTS", math.inf)
    monkeypatch.setattr(kernel_levels, "SINGLE_ROWS", 0)
    quick = kernel_levels.solve(*problem)
    monkeypatch.setattr(kernel_levels, "SINGLE_ROWS", math.inf)
    for found, exact in zip(quick, kernel_levels.solve(*problem), strict=True):
        np.testing.assert_array_equal(found, exact)


def test_a_corridor_finds_the_exact_optimum_of_smooth_curves(monkeypatch):
    q = smooth(4, 803)
    exact = optimal_warps(q[0], q)
    monkeypatch.setattr(kernel_levels, "EXACT_POINTS", 100)
    monkeypatch.setattr(kernel_levels, "RADIUS", 32)
    np.testing.assert_array_equal(optimal_warps(q[0], q), exact)


@pytest.mark.parametrize("make", [noise, spiky])
def test_a_narrow_corridor_still_gives_a_warp_within_the_band(make, monkeypatch):
    monkeypatch.setattr(kernel_levels, "EXACT_POINTS", 20)
    monkeypatch.setattr(kernel_levels, "RADIUS", 2)
    q = make(20, 402)
    warps = optimal_warps(q[0], q, max_shift=0.2)
    slopes = np.diff(warps) * 401
    assert slopes.min() > 0.0999
    assert slopes.max() < 10.001
    assert abs(warps - np.linspace(0, 1, 402)).max() <= 0.2


def test_ten_thousand_points_recover_a_known_warp():
    time = np.linspace(0, 1, 10_000)
    truth = random_warps(1, time, random_state=1)[0]
    warp = align_srvf(srvf(np.sin(20 * truth)), srvf(np.sin(20 * time)))
    assert abs(warp - truth).max() < 2e-3


def test_a_corridor_loses_little_when_noise_swamps_the_slopes(monkeypatch):
    q = smooth(5, 1500) + 3 * noise(5, 1500)
    exact = kernel_levels.solve(q[:1], q[1:], 0, None).products
    monkeypatch.setattr(kernel_levels, "EXACT_POINTS", 500)
    monkeypatch.setattr(kernel_levels, "RADIUS", 64)
    np.testing.assert_allclose(
        kernel_levels.solve(q[:1], q[1:], 0, None).products, exact, rtol=0.01
    )
