import numpy as np
import pytest
import xarray as xr
from scipy import ndimage
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

import boldwarp as bw
from boldwarp.geometry.warps import center_warps
from boldwarp.graphs import lattice_graph
from boldwarp.registration.scores import sync_score
from boldwarp.simulation.lattice import lattice_curves, true_template
from boldwarp.simulation.outlier import hub_and_ring, outlier_curves

quiet = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def quick(curves, **options):
    options = {"n_chains": 1, "min_ess": 0, "max_rhat": 9, "random_state": 0} | options
    return bw.BayesianRegistration(**options).fit(curves)


def bumps(n=6, spread=0.08, width=0.1, noise=0.02, time=None):
    time = np.linspace(0, 1, 51) if time is None else time
    warps = center_warps(bw.random_warps(n, time, spread, random_state=1), time)[0]
    unit = (bw.invert_warps(warps, time) - time[0]) / np.ptp(time)
    curves = np.exp(-(((unit - 0.3) / width) ** 2)) + 0.7 * np.exp(-(((unit - 0.7) / width) ** 2))
    return curves + np.random.default_rng(0).normal(0, noise, curves.shape), warps


def test_defaults_converge_and_the_bands_cover_known_warps_under_ar_noise():
    curves, warps = lattice_curves(0, side=4, points=61, autocorrelation=0.5)
    gains = np.linspace(0.7, 1.3, 16)[:, None]
    post = bw.BayesianRegistration(lattice_graph((4, 4)), random_state=0).fit(gains * curves + 50)
    assert post.converged_
    assert post.max_rhat_ <= 1.05
    assert post.min_ess_ >= 400
    lower, upper = post.warp_band(0.95)
    assert np.mean(((lower <= warps) & (warps <= upper))[:, 1:-1]) > 0.85
    assert np.std(post.warps_ - warps) < 0.6 * np.std(warps - np.linspace(0, 1, 61))
    np.testing.assert_allclose(bw.karcher_mean_warp(post.warps_), np.linspace(0, 1, 61), atol=1e-3)
    lower, upper = post.template_band()
    truth = true_template(np.linspace(0, 1, 61)) + 50
    assert np.mean((lower <= truth) & (truth <= upper)) > 0.8
    assert post.posterior_.pooled("autocorrelation").mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("likelihood", ["srvf", "function"])
def test_the_outlier_is_left_alone_while_the_rest_align(likelihood):
    curves, _ = outlier_curves(101, 0.1, 0.0, 0)
    post = quick(curves, graph=hub_and_ring(), likelihood=likelihood)
    assert bw.fisher_rao_distance(post.warps_[-1]) < 0.02
    assert sync_score(curves[:10], post.aligned_[:10]) < 0.05
    np.testing.assert_allclose(post.template_, np.sin(np.linspace(0, 2 * np.pi, 101)), atol=0.15)


@pytest.mark.parametrize("likelihood", ["srvf", "function"])
def test_one_steeply_warped_curve_is_aligned_like_the_rest(likelihood):
    time = np.linspace(0, 1, 101)
    steep = time + 0.88 * np.sin(2 * np.pi * time) / (2 * np.pi)  # its slope falls to 0.12
    warps = center_warps(np.vstack([steep, bw.random_warps(9, time, 0.08, random_state=1)]))[0]
    post = quick(np.sin(2 * np.pi * bw.invert_warps(warps)), likelihood=likelihood)
    assert np.abs(post.warps_ - warps).max() < 0.03


@pytest.mark.parametrize("width", [0.05, 0.03])
def test_narrow_peaks_far_apart_are_found(width):
    curves, warps = bumps(15, spread=0.15, width=width, time=np.linspace(0, 1, 101))
    assert np.abs(quick(curves).warps_ - warps)[:, [30, 70]].max() < 0.01


def test_warps_are_in_the_units_of_an_uneven_time_and_skip_gaps():
    time = 5 + 100 * np.linspace(0, 1, 61) ** 1.3
    curves, warps = bumps(time=time)
    curves[2, 10:14] = np.nan
    post = quick(curves, time=time)
    assert np.abs(post.warps_ - warps)[:, 20:48].max() < 2.0
    assert (np.diff(post.warps_) > 0).all()
    assert np.isfinite(post.template_).all()
    assert np.isnan(post.aligned_).any(axis=1).tolist() == [0, 0, 1, 0, 0, 0]
    assert np.array_equal(np.isnan(post.aligned_band()[0]), np.isnan(post.aligned_))


def test_baseline_scale_and_constant_curves_change_nothing():
    curves, _ = bumps()
    expected = quick(curves).warps_
    for changed in (curves + 10_000, curves * 1e-6, (curves * 1000).astype("i2")):
        np.testing.assert_allclose(quick(changed).warps_[:, 10:41], expected[:, 10:41], atol=3e-3)
    with_flat = quick(np.vstack([np.full(51, 100.0), curves]))
    np.testing.assert_array_equal(with_flat.warps_, np.vstack([np.linspace(0, 1, 51), expected]))
    np.testing.assert_array_equal(quick(np.ones((2, 5))).warp_band()[1], [np.linspace(0, 1, 5)] * 2)


def test_noise_is_not_aligned_into_a_signal():
    noise = np.random.default_rng(0).normal(size=(20, 80))
    post = quick(noise)
    assert np.abs(post.warps_ - np.linspace(0, 1, 80)).max() < 0.5 / 80
    assert post.aligned_.mean(axis=0).std() < 1.1 * noise.mean(axis=0).std()


def test_noise_that_neighbours_share_lowers_the_likelihoods_power():
    curves, _ = lattice_curves(0, side=4, noise=0.0)
    noise = np.random.default_rng(0).normal(0, 0.3, curves.shape)
    powers = [
        quick(curves + errors, max_sweeps=160).posterior_.pooled("power")[0]
        for errors in (noise, noise[np.arange(16) // 2])
    ]
    assert powers[0] > 0.9
    assert powers[1] == pytest.approx(0.5, abs=0.1)


def test_a_constant_delay_is_not_shrunk():
    time, delays = 2.0 * np.arange(18), np.linspace(-2, 2, 16)
    noise = np.random.default_rng(0).normal(0, 0.05, (16, 18))
    curves = np.sin((time - delays[:, None]) / 3) + noise
    for sign in (1, -1):  # a descending axis too
        post = quick(curves[:, ::sign], time=time[::sign])
        assert np.polyfit(delays, post.delay_, 1)[0] == pytest.approx(1, abs=0.05)
        assert np.mean(np.abs(post.delay_ - delays) < 2 * post.delay_error_) > 0.8
        lower, upper = post.warp_band()
        assert (
            np.mean(
                (lower < time[::sign] + delays[:, None]) & (time[::sign] + delays[:, None] < upper)
            )
            > 0.9
        )


def test_noise_that_all_curves_share_does_not_hold_the_warps_back():
    curves, warps = lattice_curves(0, side=4, points=61, noise=0.15)
    rng = np.random.default_rng(0)
    post = quick(curves + rng.uniform(0.3, 0.6, (16, 1)) * rng.normal(size=61))
    shifts = warps - np.linspace(0, 1, 61)
    assert np.sum((post.warps_ - np.linspace(0, 1, 61)) * shifts) / np.sum(shifts**2) > 0.85
    assert post.posterior_.pooled("shared_noise").mean() == pytest.approx(0.9, abs=0.07)


def test_filtered_noise_lowers_the_likelihoods_power():
    noise = ndimage.gaussian_filter1d(np.random.default_rng(0).normal(size=(16, 101)), 2)
    curves = lattice_curves(0, side=4, noise=0.0)[0] + noise
    assert quick(curves, max_sweeps=160).posterior_.pooled("power")[0] < 0.6


def test_heartbeats_converge():
    rng = np.random.default_rng(0)
    clocks = bw.invert_warps(bw.random_warps(10, 120, 0.08, random_state=0))
    waves = [(0.15, 0.2, 0.03), (1, 0.4, 0.012), (-0.25, 0.43, 0.01), (0.3, 0.7, 0.05)]
    beats = sum(
        rng.normal(h, abs(h) / 10, (10, 1)) * np.exp(-(((clocks - at) / w) ** 2) / 2)
        for h, at, w in waves
    )
    post = bw.BayesianRegistration(min_ess=200, random_state=0).fit(rng.normal(beats, 0.02))
    assert post.converged_
    assert np.ptp(post.aligned_.argmax(axis=1)) <= 1


@quiet
def test_threads_do_not_change_the_draws_and_the_cap_holds():
    one, two = (
        quick(bumps()[0], n_chains=2, max_sweeps=200, min_ess=9e3, n_jobs=n) for n in (1, 2)
    )
    np.testing.assert_array_equal(one.warps_, two.warps_)
    assert max(one.posterior_.sweeps) <= 200


def test_the_published_sampler_aligns_and_says_that_it_has_not_converged():
    curves, _ = outlier_curves(101, 0.1, 0.0, 0)
    for model in ("model1", "model2"):
        estimator = bw.BayesianRegistration(
            hub_and_ring(), model=model, n_chains=2, max_sweeps=2000, betas=(0.002,), random_state=0
        )
        with pytest.warns(ConvergenceWarning, match="did NOT converge"):
            post = estimator.fit(curves)
        assert sync_score(curves[:10], post.aligned_[:10]) < 0.7
        assert (np.diff(post.warps_) > 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rho": 1.0}, "rho=1 must be at most 0.999"),
        ({"rho": -0.1}, "rho=-0.1 must be at least 0"),
        ({"likelihood": "srfv"}, "did you mean 'srvf'"),
        ({"graph": np.ones((3, 3))}, "there are 6 curves"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(bw.InputError, match=message):
        quick(bumps()[0], **options)


@quiet
def test_scikit_learn_checks():
    check_estimator(bw.BayesianRegistration(n_chains=1, max_sweeps=100), on_skip=None)


@quiet
@pytest.mark.parametrize("size", [0.0, 0.3])
def test_many_curves_get_the_shared_term_only_if_they_share_noise(size):
    curves = lattice_curves(2, side=12, points=73, warp=0.05)[0]
    rng = np.random.default_rng(0)
    curves += size * np.outer(rng.normal(1, 0.7, 144), rng.normal(size=73))
    post = quick(curves, graph=lattice_graph((12, 12)), max_sweeps=100).posterior_
    assert ("shared_noise" in post.chains[0]) == (size > 0)


@quiet
def test_a_large_posterior_is_packed_and_gives_the_same_answer(monkeypatch, tmp_path):
    curves, _ = bumps(noise=0.05)
    plain = quick(curves, n_chains=4)
    monkeypatch.setattr("boldwarp.bayes.problem._MANY_CURVES", 3)
    large = quick(curves, n_chains=4)
    np.testing.assert_allclose(large.warp_band(0.9), plain.warp_band(0.9), atol=0.012)
    np.testing.assert_allclose(large.delay_, plain.delay_, atol=0.001)
    large.posterior_.as_tree().to_netcdf(tmp_path / "draws.nc", engine="h5netcdf")
    with xr.open_datatree(tmp_path / "draws.nc") as tree:
        stored = tree["posterior"]["coefficients"].to_numpy()
    assert stored.shape[:2] == (4, 200)
    expected = plain.posterior_.pooled("coefficients").std(axis=1).mean(axis=0)
    np.testing.assert_allclose(stored.std(axis=2).mean(axis=(0, 1)), expected, atol=0.005)
