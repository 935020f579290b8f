import numpy as np
import pytest
from numpy.testing import assert_allclose

import boldwarp as bw

TIME = np.linspace(0, 1, 201)


def test_srvf_agrees_with_fdasrsf_on_smooth_and_noisy_curves():
    fdasrsf = pytest.importorskip("fdasrsf")
    curves = np.sin(9 * TIME) + [[0], [0.5]] * np.random.default_rng(0).normal(size=(2, 201))
    assert_allclose(bw.srvf(curves, TIME), fdasrsf.f_to_srsf(curves.T, TIME).T, atol=1e-9)


def test_srvf_and_its_inverse_on_an_uneven_grid():
    time = 5 + 3 * TIME**2
    q = bw.srvf(np.sin(time), time)
    assert_allclose(q * abs(q), np.cos(time), atol=1e-5)
    assert_allclose(bw.inverse_srvf(q, time, np.sin(5)), np.sin(time), atol=1e-6)


def test_level_units_and_integers_do_not_matter():
    counts = np.round(30_000 * np.sin(40 * TIME))
    q = bw.srvf(counts)
    assert_allclose(bw.srvf(counts.astype(np.int16)), q)
    assert_allclose(bw.srvf(counts + 10_000), q)
    assert_allclose(bw.srvf(counts * 1e-20), q * 1e-10)
    assert not bw.srvf(np.full(9, 10_000.1)).any()


@pytest.mark.parametrize("time", [TIME, TIME**2])
def test_the_srvf_of_a_flat_then_steep_warp_is_non_negative_with_norm_one(time):
    q = bw.srvf(np.interp(time, [0, 0.9, 1], [0, 1e-4, 1]), time)
    assert q.min() >= 0
    assert np.trapezoid(q**2, time) == pytest.approx(1)


def test_warping_an_srvf_gives_the_warped_curves_and_keeps_the_norm():
    warps = bw.random_warps(5, TIME, random_state=0)
    warped = bw.warp_srvf(bw.srvf(np.exp(TIME)), warps)
    assert_allclose(warped, bw.srvf(np.exp(warps)), atol=2e-3)
    assert_allclose(np.trapezoid(warped**2, TIME), np.e - 1, rtol=1e-4)


@pytest.mark.parametrize(
    ("curves", "message"),
    [([[1.0], [2.0]], "2 or more"), ([[1, 2], [1]], "rectangular"), ([1, np.inf], "infinite")],
)
def test_bad_curves_are_refused(curves, message):
    with pytest.raises(bw.InputError, match=message):
        bw.srvf(curves)
