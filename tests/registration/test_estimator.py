import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

import boldwarp as bw
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.registration import model
from boldwarp.registration.scores import mean_correlation

TIME = np.linspace(0, 1, 101)
CLASSIC = {"penalty": 0, "smoothing": None}
both_methods = pytest.mark.parametrize("settings", [{}, CLASSIC], ids=["defaults", "classic"])


def fit(curves, **settings):
    return bw.ElasticRegistration(**settings).fit(curves)


def rmse(warps, truth):
    return np.sqrt(np.mean((warps - truth) ** 2))


@pytest.mark.filterwarnings("ignore:.*missing \\(NaN\\)")
@parametrize_with_checks([bw.ElasticRegistration(), bw.ElasticRegistration(**CLASSIC)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@both_methods
@pytest.mark.parametrize("n_curves", [2, 9, 20])
def test_noise_free_warps_are_found_to_a_grid_step(warped_waves, settings, n_curves):
    curves, truth = warped_waves(n_curves, spread=0.12)
    gains = np.linspace(0.5, 2, n_curves)[:, None]
    assert_allclose(fit(curves * gains + 5 * gains, **settings).warps_, truth, atol=0.01)


@pytest.mark.parametrize("noise", [0.1, 0.3, 0.8])
def test_noisy_warps_have_half_the_error_of_the_classic_method(warped_waves, ar_noise, noise):
    curves, truth = warped_waves(20)
    curves += noise * ar_noise(curves.shape)
    error = rmse(fit(curves).warps_, truth)
    assert error < rmse(fit(curves, **CLASSIC).warps_, truth) / 2
    assert error < rmse(TIME, truth) / 2


@pytest.mark.parametrize("rho", [0.0, 0.5, 0.8])
@pytest.mark.parametrize("shape", [(20, 100), (20, 25), (3, 300), (300, 40)])
def test_noise_is_not_aligned(ar_noise, shape, rho):
    for seed in range(5):
        noise = ar_noise(shape, rho, seed)
        assert mean_correlation(fit(noise).aligned_) < mean_correlation(noise) + 0.05


def test_the_classic_method_does_align_noise_as_fdasrsf_does(ar_noise):
    assert mean_correlation(fit(ar_noise((20, 100)), **CLASSIC).aligned_) > 0.3


def test_low_pass_filtered_noise_is_seldom_aligned(ar_noise):
    sets = bw.smooth(ar_noise((10 * 20, 140)), dof=20)[:, 20:-20].reshape(10, 20, 100)
    assert sum(np.isfinite(fit(noise).penalty_) for noise in sets) <= 1


@pytest.mark.parametrize("rho", [0.0, 0.8])
def test_noisy_curves_in_phase_stay_about_where_they_are(warped_waves, ar_noise, rho):
    curves = warped_waves(20, spread=0)[0] + 0.4 * ar_noise((20, 101), rho)
    assert rmse(fit(curves).warps_, TIME) < 0.005


@pytest.mark.parametrize("n_curves", [8, 12, 16])
def test_a_dozen_curves_of_a_single_frequency_count_as_signal(ar_noise, n_curves):
    clocks = bw.random_warps(n_curves, TIME, 0.05, random_state=1)
    curves = np.cos(2 * np.pi * clocks) + 0.03 * ar_noise(clocks.shape)
    assert np.isfinite(fit(curves).penalty_)


def test_a_majority_of_noise_curves_does_not_spoil_the_others(warped_waves, ar_noise):
    curves, truth = warped_waves(15)
    mixed = 0.2 * ar_noise((60, 101))
    mixed[:15] += curves
    found = fit(mixed)
    assert rmse(found.warps_[:15], truth) < rmse(TIME, truth) / 3
    assert mean_correlation(found.aligned_[15:]) < mean_correlation(mixed[15:]) + 0.05


@both_methods
@pytest.mark.parametrize("level", [0, 100.1])
def test_constant_curves_keep_the_identity_and_affect_nothing(warped_waves, settings, level):
    curves, flat = warped_waves(6)[0], np.full((1, 101), level)
    alone, mixed = fit(curves, **settings), fit(np.vstack([flat, curves]), **settings)
    assert_array_equal(mixed.warps_, np.vstack([TIME, alone.warps_]))
    assert_array_equal(mixed.template_, alone.template_)
    assert_array_equal(fit(np.vstack([flat, flat + 1]), **settings).warps_, [TIME, TIME])


@both_methods
def test_one_missing_sample_changes_next_to_nothing(warped_waves, settings):
    curves = warped_waves()[0]
    whole = fit(curves, **settings)
    curves[3, 45] = np.nan
    with pytest.warns(UserWarning, match="curve 3"):
        found = fit(curves, **settings)
    assert_array_equal(found.missing_, np.isnan(curves))
    assert_allclose(found.warps_, whole.warps_, atol=0.005)
    assert_allclose(found.template_, whole.template_, atol=0.02)


@pytest.mark.filterwarnings("ignore:.*missing \\(NaN\\)")
def test_long_gaps_do_less_harm_than_straight_bridges(warped_waves):
    curves, truth = warped_waves()
    gappy = np.arange(0, 12, 3)
    for row, start in zip(gappy, (0, 20, 45, 70), strict=True):
        curves[row, start : start + 14] = np.nan
    warps, bridged = fit(curves).warps_, fit(fill_gaps(curves, TIME)).warps_
    assert rmse(warps[gappy], truth[gappy]) < 0.75 * rmse(bridged[gappy], truth[gappy])
    assert rmse(np.delete(warps - truth, gappy, axis=0), 0) < 0.005


@both_methods
@pytest.mark.parametrize("time", [np.delete(TIME[::2], [7, 8, 20, 21, 22, 40]), TIME**2])
def test_uneven_grids(warped_waves, settings, time):
    same = warped_waves(5, time, spread=0)[0] * np.arange(1, 6)[:, None]
    assert_allclose(fit(same, time=time, **settings).warps_ - time, 0, atol=1e-9)
    curves, truth = warped_waves(time=time)
    found = fit(curves, time=3 + 60 * time, **settings)
    assert rmse(found.warps_, 3 + 60 * truth) < 60 * 0.01


@both_methods
def test_level_units_and_type_do_not_change_the_warps(warped_waves, ar_noise, settings):
    counts = np.round(1000 * warped_waves()[0] + 100 * ar_noise((12, 101)))
    expected = fit(counts, **settings).warps_
    forms = counts + 1e4, counts * 1e-6, counts.astype(np.int16), counts.astype(np.float32)
    for form in (*forms, counts.tolist(), pd.DataFrame(counts)):
        assert_allclose(fit(form, **settings).warps_, expected, atol=1e-6)


@both_methods
def test_pair_and_group_agree_in_direction_and_warps_are_centred(settings):
    curves = np.exp(-(((TIME - [[0.45], [0.55]]) / 0.15) ** 2))
    warps = fit(curves, **settings).warps_
    assert bw.align_srvf(*bw.srvf(curves))[45] == pytest.approx(0.55, abs=0.01)
    assert warps[:, 50] == pytest.approx([0.45, 0.55], abs=0.01)
    assert_allclose(bw.karcher_mean_warp(warps), TIME, atol=1e-3)


def test_held_out_curves_meet_the_template_and_the_chosen_settings_repeat(warped_waves, ar_noise):
    curves, truth = warped_waves(30)
    curves += 0.1 * ar_noise(curves.shape)
    found = fit(curves[:24])
    assert_allclose(found.transform(curves[:24]), found.aligned_, atol=1e-9)
    assert rmse(found.transform(curves[24:]), found.template_) < 0.13
    assert rmse(found.warp(curves[24:]), truth[24:]) < rmse(TIME, truth[24:]) / 2
    again = fit(curves[:24], penalty=found.penalty_, smoothing=found.smoothing_, n_jobs=2)
    assert_allclose(again.warps_, found.warps_)


@pytest.mark.filterwarnings("ignore:.*missing \\(NaN\\)")
def test_a_gappy_curves_warp_does_not_depend_on_its_company(warped_waves, ar_noise):
    curves = warped_waves()[0] + 0.05 * ar_noise((12, 101))
    for row in range(1, 12):
        curves[row, 6 * row : 7 * row] = np.nan
    found = fit(curves)
    assert_allclose([found.warp(curve[None])[0] for curve in curves], found.warps_, atol=1e-9)


def test_a_template_from_a_sample_serves_all_curves(warped_waves, monkeypatch):
    monkeypatch.setattr(model, "TEMPLATE_CURVES", 10)
    monkeypatch.setattr(model, "CHUNK_VALUES", 1000)
    curves, truth = warped_waves(45)
    assert_allclose(fit(curves).warps_, truth, atol=0.01)


def test_the_median_resists_an_outlier(warped_waves):
    curves, truth = warped_waves(9, spread=0.05)
    shape = bw.apply_warps(curves[0], truth[0])
    found = fit(np.vstack([curves, 50 * np.sin(30 * TIME)]), center="Median", **CLASSIC)
    assert np.corrcoef(found.template_, shape)[0, 1] > 0.97
    assert mean_correlation(found.aligned_[:9]) > 0.99


def test_max_shift_bounds_the_warps_in_units_of_time(warped_waves):
    warps = fit(warped_waves()[0], time=100 * TIME, max_shift=2).warps_
    assert abs(warps - 100 * TIME).max() == pytest.approx(2)
    assert np.diff(warps).min() >= 0


def test_the_reference_solver_gives_the_same_warps(warped_waves):
    pytest.importorskip("fdasrsf")
    curves = warped_waves(3, TIME[::4])[0]
    theirs = fit(curves, solver="fdasrsf", **CLASSIC).warps_
    assert_allclose(theirs, fit(curves, **CLASSIC).warps_, atol=1e-8)


@pytest.mark.parametrize("n_times", [2, 3, 4, 5, 7, 8])
@pytest.mark.parametrize("n_curves", [1, 2, 30])
def test_tiny_inputs_give_valid_warps(ar_noise, n_curves, n_times):
    warps = fit(np.arange(n_times) ** 2 + 0.3 * ar_noise((n_curves, n_times))).warps_
    assert np.diff(warps).min() > 0
    assert_allclose(warps[:, [0, -1]] - [0, 1], 0, atol=1e-12)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"penalty": -1}, "penalty=-1 must be at least 0"),
        ({"penalty": "atuo"}, "did you mean 'auto'"),
        ({"smoothing": 0.5}, "smoothing=0.5 counts degrees of freedom"),
        ({"center": "medain"}, "did you mean 'median'"),
        ({"max_shift": -2}, "max_shift=-2"),
        ({"period": 60}, "period=60 must be between"),
        ({"time": np.roll(TIME, 1)}, "time must increase"),
        ({"time": TIME[:5]}, "time has 5 points"),
    ],
)
def test_bad_settings_are_named(warped_waves, settings, message):
    with pytest.raises(bw.InputError, match=message):
        fit(warped_waves(3)[0], **settings)


def test_faint_timing_in_slow_noise_takes_the_mixed_models_warps(warped_waves, ar_noise):
    curves, truth = warped_waves(40, spread=0.04)
    curves += 0.4 * ar_noise(curves.shape, 0.8)
    found = bw.ElasticRegistration().fit(curves)
    matched = bw.ElasticRegistration(None, found.penalty_, found.smoothing_).fit(curves)
    assert (found.faint_, matched.faint_) == (True, False)
    assert np.std(found.warps_ - truth) < 0.95 * np.std(matched.warps_ - truth)
    assert (np.diff(found.warps_) > 0).all()
    np.testing.assert_allclose(found.warp(curves[7:9]), found.warps_[7:9], atol=1e-9)
    bounded = bw.ElasticRegistration(max_shift=0.01).fit(curves).warps_
    assert np.abs(bounded - np.linspace(0, 1, 101)).max() < 0.0125
