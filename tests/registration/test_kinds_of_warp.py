"""Channels, free ends, a given template, landmarks and plain shifts."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import PchipInterpolator

import boldwarp as bw
from boldwarp.registration.delays import mean_delay

TIME = np.linspace(0, 1, 101)
pytestmark = pytest.mark.filterwarnings("ignore:.*missing \\(NaN\\)")


def fit(curves, landmarks=None, **settings):
    return bw.ElasticRegistration(**settings).fit(curves, landmarks=landmarks)


def rmse(warps, truth):
    return np.sqrt(np.mean((warps - truth) ** 2))


def wave(time):
    return np.sin(11 * time) + 0.6 * np.cos(17 * time)


def peak(time, centre, width=0.05):
    return np.exp(-(((time - centre) / width) ** 2) / 2)


def test_channels_that_each_show_half_of_the_course_tell_the_whole_warp(warped_waves, ar_noise):
    truth = warped_waves(20)[1]
    clocks = bw.invert_warps(truth)
    curves = np.stack([peak(clocks, 0.25), peak(clocks, 0.75)], axis=1)
    curves += 0.03 * ar_noise((40, 101)).reshape(curves.shape)
    found = fit(curves)
    alone = min(rmse(fit(curves[:, channel]).warps_, truth) for channel in (0, 1))
    assert rmse(found.warps_, truth) < alone / 2
    assert found.template_.shape == (2, 101)
    assert_allclose(found.aligned_[:, 1], bw.apply_warps(curves[:, 1], found.warps_))
    assert_allclose(found.transform(curves), found.aligned_, atol=1e-9)
    assert_allclose(fit(curves * [[1], [1e4]] + [[5], [0]]).warps_, found.warps_, atol=1e-6)


def test_channels_of_noise_or_of_nothing_do_no_harm(warped_waves, ar_noise):
    signal, truth = warped_waves(20)
    signal += 0.1 * ar_noise(signal.shape)
    noise = [100 * ar_noise(signal.shape, rho, 1) for rho in (0, 0.9)]
    curves = np.stack([signal, *noise, np.ones(signal.shape)], axis=1)
    curves[3, 1] = np.nan
    found = fit(curves)
    assert rmse(found.warps_, truth) < 1.3 * rmse(fit(signal).warps_, truth)
    says = found.channel_weights_ * np.nanstd(curves, axis=(0, 2))
    assert says[1:].max() < says[0] / 10


def test_one_channel_is_the_same_as_none(warped_waves, ar_noise):
    curves = warped_waves()[0] + 0.1 * ar_noise((12, 101))
    assert_allclose(fit(curves[:, None]).warps_, fit(curves).warps_)


def test_free_ends_follow_records_that_catch_different_parts(ar_noise):
    start, stop = np.random.default_rng(0).normal(0, 0.04, (2, 20, 1))
    start, stop = start - start.mean(), 1 + stop - stop.mean()
    curves = wave((TIME - start) / (stop - start)) + 0.05 * ar_noise((20, 101))
    truth = start + (stop - start) * TIME
    assert rmse(fit(curves, ends="free").warps_, truth) < rmse(fit(curves).warps_, truth) / 2


def test_curves_cut_short_align_about_as_well_where_they_were_seen(warped_waves, ar_noise):
    curves, truth = warped_waves(30)
    curves += 0.1 * ar_noise(curves.shape)
    first, last = np.random.default_rng(0).uniform([-0.2, 0.55], [0.25, 1.1], (30, 2)).T[..., None]
    cut = np.where((first <= TIME) & (last >= TIME), curves, np.nan)
    seen, found = ~np.isnan(bw.apply_warps(cut, truth)), fit(cut)
    assert rmse(found.warps_[seen], truth[seen]) < 2 * rmse(fit(curves).warps_, truth)
    assert_allclose(found.template_, wave(TIME), atol=0.2)


@pytest.mark.parametrize("n_curves", [1, 15])
def test_curves_meet_a_given_template_without_centring(ar_noise, n_curves):
    clocks = TIME ** np.linspace(1.15, 1.4, n_curves)[:, None]
    curves = 3 + 2 * wave(clocks) + 0.1 * ar_noise(clocks.shape)
    found = fit(curves, template=wave(TIME))
    assert rmse(found.warps_, bw.invert_warps(clocks)) < 0.006
    assert_allclose(found.template_, wave(TIME))
    assert_allclose(found.delay_, mean_delay(bw.invert_warps(clocks), wave(TIME), TIME), atol=0.003)


def test_a_template_may_have_times_of_its_own(warped_waves):
    curves, truth = warped_waves(4)
    own = np.linspace(-0.1, 1.1, 400)
    template = pd.Series(wave(own), index=60 * own)
    assert_allclose(fit(curves, time=60 * TIME, template=template).warps_, 60 * truth, atol=0.6)


def test_shifts_are_rigid_and_unbiased_even_for_peaks_that_do_not_overlap(ar_noise):
    shifts = np.linspace(-0.2, 0.2, 15)[:, None]
    curves = peak(TIME, 0.5 + shifts, 0.03) + 0.05 * ar_noise((15, 101))
    found = fit(curves, warping="shift")
    assert_allclose(np.ptp(found.warps_ - TIME, axis=1), 0, atol=1e-12)
    assert_allclose(found.warps_ - TIME - shifts, 0, atol=0.004)
    assert_allclose(found.delay_, shifts[:, 0], atol=0.004)
    assert_allclose(found.warp(curves), found.warps_)
    late = fit(curves, warping="shift", template=peak(TIME, 0.45, 0.03))
    assert_allclose(late.warps_ - TIME - shifts, 0.05, atol=0.004)


def test_landmarks_alone_give_the_monotone_cubic_through_them(warped_waves):
    curves, truth = warped_waves(5)
    marks = truth[:, [30, 70]]
    found = fit(curves, marks, warping="landmarks", template_landmarks=[0.3, 0.7])
    cubics = [PchipInterpolator([0, 0.3, 0.7, 1], [0, *row, 1])(TIME) for row in marks]
    assert_allclose(found.warps_, cubics, atol=1e-12)


def test_landmarks_bind_an_elastic_warp_that_improves_on_them(ar_noise):
    truth = bw.random_warps(15, TIME, 0.15, n_harmonics=6, random_state=0)
    curves = wave(bw.invert_warps(truth)) + 0.05 * ar_noise(truth.shape)
    marks, at = truth[:, 50].copy(), {"template_landmarks": [0.5]}
    found, alone = fit(curves, marks, **at), fit(curves, marks, warping="landmarks", **at)
    assert_allclose(found.warps_[:, 50], marks, atol=1e-3)
    assert rmse(found.warps_ - found.warps_.mean(0), truth - truth.mean(0)) < (
        rmse(alone.warps_ - alone.warps_.mean(0), truth - truth.mean(0)) / 2
    )
    assert_allclose(found.warp(curves, marks), found.warps_, atol=1e-9)
    with pytest.raises(bw.InputError, match="had 1 landmarks"):
        found.transform(curves)


MARKS = np.array([[0.3, 0.6], [0.4, 0.7], [0.2, 0.5]])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"landmarks": MARKS[:, ::-1]}, r"curve 1 are out of order \(0.6, 0.3\)"),
        ({"landmarks": 2 * MARKS}, "landmark 2 of curve 1 is at 1.2"),
        ({"landmarks": MARKS[:2]}, "a row for each of the 3 curves"),
        ({"landmarks": MARKS * [1, np.nan]}, "no curve has landmark 2"),
        ({"landmarks": MARKS, "ends": "free"}, "keep their ends pinned"),
        ({"landmarks": MARKS, "template": wave(TIME)}, "give `template_landmarks`"),
        ({"landmarks": MARKS, "template_landmarks": [0.5]}, "has 1 times"),
        ({"warping": "landmarks"}, "needs the curves' landmarks"),
        ({"warping": "shfit"}, "did you mean 'shift'"),
        ({"template": wave(TIME[:50])}, "template has 50 points but the curves have 101"),
        ({"template": np.ones(101)}, "template is constant"),
        ({"template": np.stack([TIME, TIME])}, "have 1 channel"),
        (
            {"time": 60 * TIME, "template": pd.Series(wave(TIME), index=TIME)},
            "covers times 0 to 1, but the curves run from 0 to 60",
        ),
    ],
)
def test_bad_input_is_named(warped_waves, settings, message):
    with pytest.raises(bw.InputError, match=message):
        fit(warped_waves(3)[0], **settings)
