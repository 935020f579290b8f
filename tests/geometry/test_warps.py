import numpy as np
import pytest
from numpy.testing import assert_allclose

import boldwarp as bw
from boldwarp.geometry.warps import center_warps, exp_map, log_map, smooth_warps

TIME = np.linspace(0, 1, 401)
AGES = 1 + 17 * TIME**1.5


@pytest.fixture(params=[TIME, AGES], ids=["even", "uneven"])
def time(request):
    return request.param


def test_random_warps_are_warps_with_the_spread_asked_for(time):
    warps = bw.random_warps(2000, time, spread=0.2, random_state=0)
    assert (np.diff(warps) > 0).all()
    assert_allclose(warps[:, [0, -1]], np.tile(time[[0, -1]], (2000, 1)))
    distances = bw.fisher_rao_distance(warps, time=time)
    assert np.sqrt(np.mean(distances**2)) == pytest.approx(0.2, rel=0.05)


def test_composing_with_the_inverse_gives_the_identity(time):
    warps = bw.random_warps(5, time, random_state=1)
    undone = bw.compose_warps(warps, bw.invert_warps(warps, time), time)
    assert_allclose(undone, np.tile(time, (5, 1)), atol=1e-10)


def test_composition_applies_the_outer_warp_first():
    twice = bw.apply_warps(bw.apply_warps(np.sin(5 * TIME), TIME**2), np.sin(np.pi * TIME / 2))
    once = bw.apply_warps(np.sin(5 * TIME), bw.compose_warps(TIME**2, np.sin(np.pi * TIME / 2)))
    assert_allclose(once, twice, atol=1e-4)


def test_distance_has_its_closed_form_and_ignores_a_common_warp():
    assert bw.fisher_rao_distance(TIME**2) == pytest.approx(np.arccos(np.sqrt(8) / 3), abs=1e-4)
    one, other, common = bw.random_warps(3, TIME, random_state=2)
    moved = bw.fisher_rao_distance(*bw.compose_warps([one, other], common))
    assert moved == pytest.approx(bw.fisher_rao_distance(one, other), abs=1e-4)
    assert bw.fisher_rao_distance(one, one) == 0


def test_exp_undoes_log_and_half_a_vector_goes_half_way(time):
    base, *warps = bw.random_warps(4, time, random_state=3)
    tangents = log_map(warps, base, time)
    assert_allclose(exp_map(tangents, base, time), warps, atol=1e-10)
    half = bw.fisher_rao_distance(exp_map(tangents / 2, base, time), base, time)
    assert_allclose(2 * half, bw.fisher_rao_distance(warps, base, time))


def test_log_maps_cancel_at_the_karcher_mean_and_centring_moves_it_to_the_identity(time):
    warps = bw.random_warps(6, time, spread=0.3, random_state=4)
    mean = bw.karcher_mean_warp(warps, time)
    assert_allclose(log_map(warps, mean, time).mean(axis=0), 0, atol=1e-8)
    assert_allclose(bw.karcher_mean_warp(center_warps(warps, time)[0], time), time, atol=1e-4)


def test_smoothing_solves_its_least_squares_problem_and_keeps_a_step_a_warp():
    warps, weights = bw.random_warps(2, TIME, 0.1, 12, random_state=5), 0.1 + TIME
    bends = np.diff(np.eye(401), 2, axis=0)[:, 1:-1] * (0.05 * 401) ** 2
    system = np.diag(weights[1:-1]) + bends.T @ bends
    moves = np.linalg.solve(system, (weights * (warps - TIME)).T[1:-1]).T
    assert_allclose((smooth_warps(warps, 0.05, weights) - TIME)[:, 1:-1], moves, atol=1e-8)
    assert np.diff(smooth_warps(1.0 * (TIME[None] > 0.5), 0.05, weights)).min() > 0
