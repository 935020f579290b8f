import numpy as np
import pytest
from numpy.testing import assert_allclose

import boldwarp as bw
from boldwarp.registration.scores import mean_correlation


def rhythm(time, period):
    return np.sin(2 * np.pi * time / period) + 0.5 * np.cos(4 * np.pi * time / period)


def test_folding_handles_a_period_between_samples_and_gaps():
    time = 1 + 2.0 * np.arange(300)
    curve = rhythm(time, 47.3)
    curve[50:70] = np.nan
    phases = 1 + 47.3 * np.arange(24) / 24
    assert_allclose(bw.fold_cycles(curve, 47.3, time), rhythm(phases, 47.3), atol=0.05)


@pytest.mark.parametrize("n_times", [30, 100])
def test_pure_delays_are_recovered_also_at_the_ends(ar_noise, n_times):
    time, delays = 2.0 * np.arange(n_times), np.linspace(-12, 12, 15)[:, None]
    curves = rhythm(time - delays, 60) + 0.05 * ar_noise((15, n_times))
    found = bw.ElasticRegistration(time, period=60).fit(curves)
    assert_allclose(found.warps_ - time - delays, 0, atol=0.5)
    assert mean_correlation(found.aligned_) > 0.98
    assert_allclose(found.transform(curves), found.aligned_, atol=1e-9)


def test_a_change_of_shape_within_the_cycle_is_aligned_too():
    time = np.arange(160.0)
    clocks = time + np.linspace(-2, 2, 9)[:, None] * np.sin(2 * np.pi * time / 40)
    found = bw.ElasticRegistration(time, period=40).fit(rhythm(clocks, 40))
    rigid = bw.ElasticRegistration(time, np.inf, period=40).fit(rhythm(clocks, 40))
    assert 1 - mean_correlation(found.aligned_) < (1 - mean_correlation(rigid.aligned_)) / 5


@pytest.mark.parametrize("rho", [0.0, 0.8])
def test_noise_is_not_shifted_into_a_rhythm(ar_noise, rho):
    noise = ar_noise((20, 120), rho)
    assert_allclose(bw.ElasticRegistration(np.arange(120), period=20).fit_transform(noise), noise)
