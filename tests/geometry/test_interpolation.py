import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import CubicSpline

from boldwarp.geometry.interpolation import fill_gaps, interpolate, interpolate_cubic, spline_slopes


def test_linear_interpolation_is_numpys_for_unsorted_and_outlying_points():
    rng = np.random.default_rng(0)
    time, values, at = np.sort(rng.random(20)), rng.normal(size=(4, 20)), rng.normal(size=(3, 1, 9))
    expected = [[np.interp(points[0], time, row) for row in values] for points in at]
    assert_allclose(interpolate(at, time, values), expected)


def test_gaps_are_bridged_as_numpy_interpolates():
    rng = np.random.default_rng(0)
    time, curves = np.sort(rng.random(20)), rng.normal(size=(30, 20))
    seen = rng.random(curves.shape) < 0.5
    expected = [np.interp(time, time[s], row[s]) for row, s in zip(curves, seen, strict=True)]
    assert_allclose(fill_gaps(np.where(seen, curves, np.nan), time), expected)


def test_a_gap_spreads_only_to_points_that_use_it():
    found = interpolate([0, 0.5, 1, 2, 2.5], [0, 1, 2, 3], [1, np.nan, 3, 5])
    assert_array_equal(found, [1, np.nan, np.nan, 3, 4])


@pytest.mark.parametrize("n_times", [2, 3, 4, 5, 40])
def test_the_cubic_spline_is_scipys(n_times):
    rng = np.random.default_rng(n_times)
    time, values = np.cumsum(rng.uniform(0.2, 2, n_times)), rng.normal(size=(3, n_times))
    spline, at = CubicSpline(time, values, axis=1), np.linspace(time[0], time[-1], 17)
    assert_allclose(spline_slopes(values, time), spline(time, 1), atol=1e-10)
    assert_allclose(interpolate_cubic(at, time, values), spline(at), atol=1e-10)
    assert_allclose(interpolate_cubic(np.tile(at, (3, 1)), time, values), spline(at), atol=1e-10)


def test_gaps_are_bridged_in_time_and_the_input_is_kept():
    curves = np.array([[0, np.nan, 4], [np.nan] * 3])
    assert_array_equal(fill_gaps(curves, np.array([0.0, 1, 4])), [[0, 1, 4], [0, 0, 0]])
    assert np.isnan(curves).sum() == 4
