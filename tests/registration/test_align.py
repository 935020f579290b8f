"""What users rely on in align_srvf: conventions, ties, grids and refusals."""

import sys

import numpy as np
import pytest

from boldwarp import InputError, align_srvf
from boldwarp.geometry.srvfs import srvf
from boldwarp.geometry.warps import fisher_rao_distance, invert_warps

TIME = np.linspace(0, 1, 101)


def bump(time, center=0.5, width=0.12):
    return np.exp(-0.5 * ((time - center) / width) ** 2)


def tent(center, time=TIME):
    """An SRVF that is exactly zero but for one feature, so that most paths tie."""
    return np.maximum(1 - abs(time - center) / 0.08, 0)


@pytest.fixture
def q():
    return np.random.default_rng(0).normal(size=(9, 101)).cumsum(axis=1)


def test_the_curve_at_the_warp_is_the_reference():
    truth = TIME + 0.1 * np.sin(np.pi * TIME)
    warp = align_srvf(srvf(bump(truth)), srvf(bump(TIME)))
    assert warp.shape == TIME.shape
    assert abs(warp - truth).max() < 0.01


def test_swapping_the_curves_inverts_the_warp(q):
    np.testing.assert_allclose(
        invert_warps(align_srvf(q[0], q[1])), align_srvf(q[1], q[0]), atol=0.01
    )


def test_warps_and_max_shift_are_in_the_units_of_time(q):
    time = 1990 + 30 * TIME
    warps = align_srvf(q[0], q, time, penalty=0.1, max_shift=1.5)
    np.testing.assert_allclose(warps, 1990 + 30 * align_srvf(q[0], q, None, 0.1, 0.05))
    assert abs(warps - time).max() == pytest.approx(1.5)
    assert (warps[:, [0, -1]] == time[[0, -1]]).all()


def test_a_greater_penalty_warps_less(q):
    angles = [fisher_rao_distance(align_srvf(q[0], q, penalty=p)) for p in (0, 1, 30, 1e3, 1e300)]
    assert (np.diff(angles, axis=0) <= 0).all()
    assert angles[0].max() > 0.3
    assert angles[-1].max() == 0


@pytest.mark.parametrize(
    ("x", "y"),
    [(0 * TIME, 0 * TIME), (0 * TIME, TIME), (TIME, 0 * TIME), (1 + 0 * TIME, 3 + 0 * TIME)]
    + [(shape, 2 * shape) for shape in (tent(0.3), srvf(bump(TIME, width=0.02)))],
)
def test_flat_and_proportional_curves_get_the_identity(x, y):
    np.testing.assert_array_equal(align_srvf(x, y), TIME)


@pytest.mark.parametrize("n_times", [101, 1001])
def test_flat_stretches_are_crossed_in_a_straight_line(n_times):
    time = np.linspace(0, 1, n_times)
    warp = align_srvf(tent(0.4, time), tent(0.55, time))
    assert abs(warp - np.interp(time, [0, 0.32, 0.48, 1], [0, 0.47, 0.63, 1])).max() < 0.015


@pytest.mark.parametrize("scale", [1e-150, 1e-6, 3.7, 1e150])
def test_scale_changes_nothing_even_among_ties(q, scale):
    q = np.vstack([q, *map(tent, [0.2, 0.47, 0.8]), srvf(bump(TIME, 0.6, 0.03))])
    for reference in (q[0], tent(0.4), srvf(bump(TIME, 0.4, 0.04))):
        for penalty in (0, 0.01):
            scaled = align_srvf(scale * reference, scale * q, penalty=penalty * scale**2)
            np.testing.assert_array_equal(scaled, align_srvf(reference, q, penalty=penalty))


def test_batches_and_threads_change_nothing(q):
    q[3], q[5] = 0, np.random.default_rng(1).normal(0, 100, 101)
    singly = [align_srvf(x, y) for x, y in zip(q[::-1], q, strict=True)]
    np.testing.assert_array_equal(align_srvf(q[::-1], q), singly)
    np.testing.assert_array_equal(align_srvf(q[::-1], q, n_jobs=4), singly)
    np.testing.assert_array_equal(align_srvf(q[0], q, n_jobs=2), [align_srvf(q[0], y) for y in q])


def test_any_array_like_and_leading_axes_are_taken(q):
    whole = np.round(100 * q)
    expected = align_srvf(whole[0], whole)
    for same in (
        whole.astype(np.int16),
        whole.astype(np.float32),
        whole.tolist(),
        whole.T.copy().T,
    ):
        np.testing.assert_array_equal(align_srvf(same[0], same), expected)
    np.testing.assert_array_equal(align_srvf(whole[0], whole.reshape(3, 3, -1))[1], expected[3:6])


@pytest.mark.parametrize("time", [np.delete(TIME[::2], [7, 8, 20, 21, 22, 40]), TIME**2])
def test_uneven_grids(time):
    in_phase = srvf(np.outer([1, 0.5, 2], bump(time)), time)
    np.testing.assert_allclose(align_srvf(in_phase[0], in_phase, time), [time] * 3, atol=1e-12)
    truth = time + 0.1 * np.sin(np.pi * time)
    warp = align_srvf(srvf(bump(truth), time), in_phase[0], time)
    assert abs(warp - truth).max() < 0.02
    assert np.diff(warp).min() > 0


@pytest.mark.parametrize("penalty", [0, 2.0])
def test_the_reference_solver_solves_the_same_problem(q, penalty):
    q, time = np.vstack([q[:3, :40], np.zeros(40)]), 3.0 * np.arange(40)
    theirs = align_srvf(q[0], q, time, penalty, solver="fdasrsf")
    np.testing.assert_allclose(align_srvf(q[0], q, time, penalty), theirs, atol=1e-9)


def test_a_missing_reference_solver_is_explained(q, monkeypatch):
    monkeypatch.setitem(sys.modules, "fdasrsf.utility_functions", None)
    with pytest.raises(InputError, match="pip install fdasrsf"):
        align_srvf(q[0], q, solver="fdasrsf")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"penalty": -1}, "penalty=-1"),
        ({"max_shift": -0.1}, "max_shift=-0.1"),
        ({"solver": "fdasrfs"}, "did you mean 'fdasrsf'"),
        ({"solver": "fdasrsf", "max_shift": 0.1}, "cannot bound shifts"),
        ({"time": [0, 1, 1]}, r"time\[2\] = 1"),
        ({"q": [1, np.nan, 2]}, r"q\[1\] is NaN"),
        ({"q_reference": np.ones((2, 3))}, r"shape \(2, 3\)"),
        ({"q_reference": np.ones(100_001), "q": np.ones(100_001)}, "past the limit"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(InputError, match=message):
        align_srvf(**{"q_reference": [1, 2, 3], "q": [3, 1, 2], **change})
