"""Elastic depth, outliers, box plots and tolerance bands."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import boldwarp as bw
from boldwarp.methods.outliers.figures import plots

TIME = np.linspace(0, 1, 61)


def peaks(time, places=(0.33, 0.67)):
    return sum(np.exp(-(((time - place) / 0.1) ** 2)) for place in places)


def population(n, seed, noise=0.05):
    rng = np.random.default_rng(seed)
    clean = rng.normal(1, 0.1, (n, 1)) * peaks(bw.random_warps(n, TIME, 0.1, random_state=rng))
    return clean + noise * signal.lfilter([0.6], [1, -0.8], rng.normal(size=clean.shape))


def test_each_kind_of_outlier_is_found_in_its_own_depth():
    curves = population(40, 0)
    curves[0], curves[1], curves[2] = (
        peaks(TIME, [0.33]) - peaks(TIME, [0.67]),
        peaks(TIME**2.2),
        curves[2] + 2,
    )
    curves[5, 20:30] = np.nan
    depths = bw.elastic_depth(curves + 10_000)
    assert depths.outliers[:3].all()
    assert depths.outliers[3:].sum() <= 1
    assert (depths.amplitude.argmin(), depths.value.argmin()) == (0, 2)
    assert depths.phase[1] < depths.phase[2:].min()


def test_few_clean_curves_are_flagged():
    assert np.mean([bw.elastic_depth(population(40, seed)).outliers for seed in range(8)]) <= 0.05


def test_depths_of_smooth_curves_follow_the_pairwise_definition():
    curves = population(25, 1, noise=0)
    curves *= 1 + np.random.default_rng(0).normal(0, 0.3, (25, 1)) * TIME
    depths = bw.elastic_depth(curves)
    for depth, distances in zip(
        (depths.amplitude, depths.phase), bw.elastic_distances(curves), strict=True
    ):
        expected = 1 / (1 + np.median(np.sort(distances)[:, 1:], axis=1))
        assert stats.pearsonr(depth, expected).statistic > 0.95
        np.testing.assert_allclose(depth, expected, atol=0.04)


def test_copies_and_pure_warps_have_no_outliers():
    assert not bw.elastic_depth(np.ones((8, 12))).outliers.any()
    warped = peaks(TIME ** np.linspace(0.8, 1.25, 30)[:, None])
    assert not bw.elastic_depth(warped).outliers.any()


def test_the_box_holds_half_and_the_whiskers_all_but_the_outliers():
    curves = population(30, 2)
    curves[0] += 3
    depths = bw.elastic_depth(curves)
    box, whiskers = depths.box()
    assert 15 <= box.contains(depths.aligned).sum() < 25
    assert whiskers.contains(depths.aligned)[~depths.outliers].all()
    assert not whiskers.contains(depths.aligned[0])


@pytest.mark.parametrize("n", [25, 100])
@pytest.mark.parametrize("change", [np.asarray, np.exp, lambda x: x.reshape(len(x), 2, -1)])
def test_tolerance_bands_hold_their_share_of_new_curves(n, change):
    sets = (change(3 * population(n + 100, seed)[:, 1:]) for seed in range(40))
    held = np.mean([bw.tolerance_band(curves[:n]).contains(curves[n:]) for curves in sets])
    assert 0.93 <= held <= 0.98


def test_too_few_curves_are_named():
    with pytest.raises(bw.InputError, match="at least 19 curves"):
        bw.tolerance_band(population(18, 0))
    with pytest.raises(bw.InputError, match="5 curves"):
        bw.elastic_depth(population(5, 0))
    with pytest.raises(bw.InputError, match="at least 6 curves"):
        bw.analyse(bw.as_dataset(population(5, 0)), "outliers")


def test_the_known_days_of_nox_are_reported(shared_data):
    days = pd.read_csv(shared_data / "nox/hourly.csv", index_col=0).drop(columns="working")
    result = bw.analyse(bw.as_dataset(days), "outliers")
    assert "2005-03-18" in result.findings[0]
    assert "2005-04-29" in result.findings[0]
    assert result.summary["n_outliers"] < 10


def test_a_study_finds_an_outlier_in_one_of_two_channels():
    curves = np.stack([population(24, 3), 50 * population(24, 3, noise=0) ** 2], axis=1)
    curves[7, 0] *= -1
    result = bw.analyse(bw.as_dataset(curves, TIME), "outliers")
    assert result.tables["depths"]["amplitude_depth"].argmin() == 7
    assert result.tables["depths"]["outlier"][7]
    assert [plot.name for plot in plots(result)] == ["outliers", "distances", "boxes", "tolerance"]
