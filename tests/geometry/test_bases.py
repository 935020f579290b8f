import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import make_smoothing_spline

import boldwarp as bw
from boldwarp.geometry.bases import bspline_basis, fourier_basis

TIME = np.sort(np.random.default_rng(0).uniform(0, 2 * np.pi, 150))


def noisy(sd, n_curves=10):
    return np.sin(TIME) + sd * np.random.default_rng(1).normal(size=(n_curves, len(TIME)))


def test_fourier_functions_are_orthonormal_and_b_splines_sum_to_one():
    waves = fourier_basis(np.arange(40), 7, period=40)
    assert_allclose(waves @ waves.T / 40, np.eye(7), atol=1e-12)
    assert_allclose(bspline_basis(TIME, 9).sum(axis=0), 1)


def test_the_smoother_is_scipys_smoothing_spline():
    time = np.linspace(0, 2, 60) ** 1.2
    curve = np.sin(3 * time) + 0.2 * np.random.default_rng(2).normal(size=60)
    assert_allclose(bw.smooth(curve, time), make_smoothing_spline(time, curve)(time), atol=0.01)


@pytest.mark.parametrize("basis", ["spline", "fourier"])
@pytest.mark.parametrize(("derivative", "most"), [(0, 0.03), (1, 0.08), (2, 0.3)])
def test_curves_and_derivatives_are_recovered_above_a_baseline(basis, derivative, most):
    found = bw.smooth(1e4 + noisy(0.1), TIME, derivative=derivative, basis=basis, period=2 * np.pi)
    truth = np.sin(TIME + derivative * np.pi / 2) + (0 if derivative else 1e4)
    assert np.sqrt(np.mean((found - truth) ** 2)) < most


def test_gaps_are_fitted_over_and_an_empty_curve_stays_empty():
    curves = noisy(0.01, 3)
    curves[0, 30:40] = curves[1] = np.nan
    found = bw.smooth(curves, TIME)
    assert_allclose(found[[0, 2]], [np.sin(TIME)] * 2, atol=0.03)
    assert np.isnan(found[1]).all()


def test_each_curve_can_have_its_own_smoothness():
    curves = np.vstack([noisy(0.5, 1), np.sin(8 * TIME)])
    found = bw.smooth(curves, TIME, pooled=False)
    assert np.std(found[0] - np.sin(TIME)) < 0.2
    assert np.std(found[1] - curves[1]) < 0.01


def test_dof_is_the_trace_of_the_smoother():
    assert np.trace(bw.smooth(np.eye(150), TIME, dof=12)) == pytest.approx(12, rel=0.03)
