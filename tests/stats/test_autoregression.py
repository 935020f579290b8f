import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.signal import lfilter

from boldwarp.stats.autoregression import Autoregression


def draw(coefficients, shape, seed=0):
    noise = np.random.default_rng(seed).standard_normal((shape[0], shape[1] + 100))
    return lfilter([1], [1, *(-np.array(coefficients))], noise)[:, 100:]


@pytest.mark.parametrize("missing", [0, 0.2])
def test_fit_recovers_the_process(missing):
    series = draw([0.9, -0.4], (40, 2000))
    series[np.random.default_rng(1).random(series.shape) < missing] = np.nan
    model = Autoregression.fit(series, 6, select=True)
    assert model.coefficients.mean(axis=0) == pytest.approx([0.9, -0.4], abs=0.02)
    assert model.shocks.mean() == pytest.approx(1, abs=0.03)
    assert model.long_run_variance.mean() == pytest.approx(4, rel=0.05)
    errors = model.whiten(series)
    assert (np.isnan(errors) == np.isnan(series)).all()
    assert np.nanvar(errors) == pytest.approx(1, abs=0.02)


def test_whitening_is_the_inverse_cholesky_factor_and_colouring_undoes_it():
    model = Autoregression(np.array(2.0), np.array([0.7, -0.3, 0.2]))
    covariance = toeplitz(np.fft.irfft(model.spectrum(np.fft.rfftfreq(512)))[:9])
    assert pytest.approx(np.linalg.cholesky(covariance)) == model.colour(np.eye(9)).T
    assert model.whiten(model.colour(np.eye(9))) == pytest.approx(np.eye(9))


def test_the_correction_removes_the_bias_of_short_centred_series():
    series = draw([0.5], (4000, 40))
    model = Autoregression.fit(series - series.mean(axis=1, keepdims=True))
    assert model.reflections.mean() < 0.45
    assert model.unbiased(40).reflections.mean() == pytest.approx(0.5, abs=0.015)


def test_flat_and_empty_series_have_no_noise():
    model = Autoregression.fit(np.array([[0.0] * 5, [np.nan] * 5]), 2)
    assert not model.variance.any()
    assert not model.reflections.any()
