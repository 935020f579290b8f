"""The noise spectrum and the lag search, against closed forms."""

import numpy as np
import pytest
from scipy.signal import lfilter

from boldwarp.stats.lags import best_lags
from boldwarp.stats.spectra import draw_noise, noise_spectrum, to_cosines


@pytest.mark.parametrize("rho", [0.0, 0.5, 0.8])
def test_the_spectrum_of_autoregressive_noise_survives_a_large_fit(rho):
    rng = np.random.default_rng(0)
    noise = lfilter([1], [1, -rho], rng.normal(size=(600, 300)))[:, 100:]
    design = np.c_[np.ones(200), lfilter([1], [1, -0.9], rng.normal(size=(30, 200))).T]
    curves = noise + rng.normal(0, 5, (600, 31)) @ design.T
    truth = 1 / (1 + rho**2 - 2 * rho * np.cos(np.pi * np.arange(200) / 200))
    # The slow regressors leave next to nothing of the first ten coefficients.
    np.testing.assert_allclose(noise_spectrum(curves, design)[10:], truth[10:], rtol=0.15)


def test_drawn_noise_has_the_spectrum():
    spectrum = np.linspace(3, 1, 40)
    noise = draw_noise(spectrum, (5, 40), np.random.default_rng(0))
    np.testing.assert_allclose(to_cosines(noise) ** 2, np.tile(spectrum, (5, 1)))


def test_lags_of_a_periodic_shape_wrap_round():
    time, lags = np.arange(60.0), np.linspace(-9, 9, 13)
    curves = np.sin(2 * np.pi * (time - lags[:, None]) / 20)
    found, correlation = best_lags(curves, curves[6], time, 10.0, period=20)
    np.testing.assert_allclose(found, lags, atol=0.01)
    assert correlation.min() > 0.999
