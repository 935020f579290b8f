"""The defaults on noise and curves that are not white, AR(1) or evenly scaled."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, ndimage, signal, stats

import boldwarp as bw
from boldwarp.registration.estimator import NotAlignedWarning
from boldwarp.registration.mixed import MixedModel
from boldwarp.stats.spectra import to_cosines

TIME = np.linspace(0, 1, 101)
pytestmark = pytest.mark.filterwarnings("ignore:.*missing \\(NaN\\)", "ignore:The curves were not")


def fit(curves, time=None, **settings):
    return bw.ElasticRegistration(time, **settings).fit(curves)


def rmse(warps, truth):
    return np.sqrt(np.mean((warps - truth) ** 2))


def filtered(shape, seed=0):
    """Noise of variance 1, band-passed as resting fMRI often is."""
    white = np.random.default_rng(seed).normal(size=(shape[0], shape[1] + 200))
    passed = signal.filtfilt(*signal.butter(3, [0.04, 0.32], "band"), white)[:, 100:-100]
    return passed / passed.std()


def test_the_mixed_model_is_generalised_least_squares():
    rng = np.random.default_rng(0)
    data, shapes = rng.normal(size=(2, 3, 1, 11))
    directions, variances = rng.normal(size=(3, 1, 2, 11)), np.array([2.0, 0.5])
    angles = np.pi * (np.arange(12) + 0.5) / 12
    spectrum = 1 / (1.25 - np.cos(angles))
    model = MixedModel(data, shapes, directions, np.zeros((1, 1)))
    cosines = to_cosines(np.eye(12))[:, 1:]
    lags = np.cos(np.outer(np.arange(12), angles)) @ spectrum / 12
    noise = cosines.T @ linalg.toeplitz(lags) @ cosines

    def dense(prior):
        """The effects and the log-likelihood, with a huge variance standing in for a free gain."""
        effects, total = [], 0.0
        for y, shape, along in zip(data[:, 0], shapes[:, 0], directions[:, 0], strict=True):
            covariance = noise + 1e6 * np.outer(shape, shape) + along.T * prior @ along
            effects.append(prior * (along @ np.linalg.solve(covariance, y)))
            total += stats.multivariate_normal(cov=covariance).logpdf(y)
        return np.array(effects), total

    wide, narrow = (model.improve(spectrum[None], v) for v in (variances, variances / 10))
    assert_allclose(wide.effects, dense(variances)[0], atol=1e-5)
    expected = dense(variances)[1] - dense(variances / 10)[1]
    assert wide.log_likelihood - narrow.log_likelihood == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("level", [0.1, 0.4])
def test_warps_in_filtered_noise_are_nearly_those_of_the_best_settings(warped_waves, level):
    curves, truth = warped_waves(20)
    curves += level * filtered(curves.shape)
    fixed = (fit(curves, penalty=p, smoothing=d) for p in (0.3, 3, 30) for d in (7, 12, 25))
    assert rmse(fit(curves).warps_, truth) < 1.5 * min(rmse(f.warps_, truth) for f in fixed)


@pytest.mark.parametrize("warping", ["elastic", "shift"])
def test_filtered_noise_on_curves_in_phase_is_left_alone_with_a_warning(warped_waves, warping):
    for seed in range(4):
        curves = warped_waves(20, spread=0)[0] + 0.5 * filtered((20, 101), seed)
        with pytest.warns(NotAlignedWarning, match="timing cannot be told from noise"):
            assert_array_equal(fit(curves, warping=warping).aligned_, curves)


@pytest.mark.parametrize("settings", [{}, {"period": 0.2}, {"warping": "shift"}])
def test_filtered_noise_alone_has_no_signal_and_no_delays(settings):
    with pytest.warns(NotAlignedWarning, match="no signal"):
        assert np.isnan(fit(filtered((20, 101)), **settings).delay_).all()


@pytest.mark.parametrize("noise", [0.0, 0.05])
def test_a_small_peak_aligns_beside_one_150_times_taller(noise):
    rng, time = np.random.default_rng(0), np.linspace(0, 1, 400)
    tall, small = rng.normal([0.25, 0.7], 0.012, (12, 2)).T[..., None]
    curves = 150 * rng.uniform(0.7, 1.3, (12, 1)) * np.exp(-(((time - tall) / 0.015) ** 2))
    curves += np.exp(-(((time - small) / 0.015) ** 2)) + rng.normal(0, noise, curves.shape)
    places = [np.interp(x, warp, time) for x, warp in zip(small, fit(curves).warps_, strict=True)]
    assert np.std(places) < np.std(small) / 5


@pytest.mark.parametrize("n_points", [12, 30])
def test_curves_at_times_of_their_own_align(warped_waves, n_points):
    rng = np.random.default_rng(0)
    curves, truth = warped_waves(25)
    times = np.sort(rng.random((25, n_points)))
    values = [np.interp(t, TIME, curve) for t, curve in zip(times, curves, strict=True)]
    found = fit(values + rng.normal(0, 0.05, times.shape), list(times))
    warps = [np.interp(TIME, found.axis_.time, warp) for warp in found.warps_]
    assert rmse(warps, truth) < rmse(TIME, truth) / 2


@pytest.mark.parametrize("period", [None, 40])
@pytest.mark.parametrize("level", [0.2, 1.0])
def test_delays_are_not_shrunk_and_their_errors_are_true(period, level):
    time, delays = 2.0 * np.arange(100), np.linspace(-2, 2, 150)
    curves = np.tanh(2 * np.sin(2 * np.pi * (time - delays[:, None]) / 40))
    found = fit(curves + level * filtered(curves.shape), time, period=period)
    assert np.polyfit(delays, found.delay_, 1)[0] == pytest.approx(1, abs=0.05 + 0.1 * level)
    assert 0.9 <= np.mean(abs(found.delay_ - delays) < 1.96 * found.delay_error_) <= 0.99


def test_the_delay_of_a_short_response_is_not_shrunk_by_pinned_ends(ar_noise):
    time, delays = 2.0 * np.arange(18) - 4, np.linspace(-2, 2, 100)
    curves = stats.gamma.pdf(time - delays[:, None], 6) / 0.175 + 0.1 * ar_noise((100, 18))
    assert np.polyfit(delays, fit(curves, time).delay_, 1)[0] == pytest.approx(1, abs=0.07)
    backwards = fit(curves[:, ::-1], time[::-1]).delay_
    assert np.polyfit(delays, backwards, 1)[0] == pytest.approx(1, abs=0.07)


def test_daily_activity_gets_no_rhythm_that_is_not_there(shared_data):
    table = pd.read_csv(shared_data / "nhanes" / "activity.csv")
    days = table.pivot(index="id", columns="index", values="value").to_numpy(copy=True)
    rng = np.random.default_rng(0)
    for day in days:
        day[600:1200] = np.roll(day[600:1200], rng.integers(600))
    means = days.mean(axis=0), fit(days).template_
    plain, found = (np.ptp(ndimage.gaussian_filter1d(mean, 8)[660:1140]) for mean in means)
    assert found <= 2 * plain


def test_a_template_rests_on_observed_values(shared_data):
    table = pd.read_csv(shared_data / "growth_incomplete" / "velocity.csv")
    speeds = table.pivot(index="id", columns="index", values="value")
    found = fit(speeds)
    assert np.isfinite(found.penalty_)
    assert found.template_[-1] == pytest.approx(speeds[18].mean())
