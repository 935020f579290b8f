"""FPCA of curves with gaps, and of curves with a few points each."""

import numpy as np
import pandas as pd
import pytest

import boldwarp as bw
from boldwarp.methods.fpca.figures import plots

TIME = np.linspace(0, 1, 41)
COMPONENTS = np.sqrt(2) * np.array([np.cos(np.pi * TIME), np.sin(3 * np.pi * TIME)])
COMPONENTS[1] -= np.trapezoid(COMPONENTS[0] * COMPONENTS[1], TIME) * COMPONENTS[0]
MEAN = 100 + 10 * TIME + np.sin(10 * TIME)


def sparse_curves(n, seed=0):
    rng = np.random.default_rng(seed)
    truth = MEAN + rng.normal(0, [2, 1], (n, 2)) @ COMPONENTS
    hidden = rng.random(truth.shape).argsort(axis=1) >= rng.integers(2, 8, (n, 1))
    return truth, np.where(hidden, np.nan, rng.normal(truth, 0.5))


def test_a_few_points_a_curve_give_the_model_and_bands_that_cover():
    model = bw.FPCA(2).fit(sparse_curves(500)[1])
    assert model.sparse_
    np.testing.assert_allclose(model.explained_variance_, [4, 1], rtol=0.2)
    np.testing.assert_allclose(model.noise_variance_, 0.25, rtol=0.15)
    assert abs(np.trapezoid(model.components_ * COMPONENTS, TIME)).min() > 0.99
    truth, new = sparse_curves(500, seed=1)
    band = model.bands(new)
    assert 0.93 < np.mean((band.lower < truth) & (truth < band.upper)) < 0.98


def test_scores_are_nearly_those_of_the_true_model():
    curves = sparse_curves(500)[1]
    best = []
    for curve in curves:
        seen = ~np.isnan(curve)
        covariance = (COMPONENTS.T * [4, 1] @ COMPONENTS)[seen][:, seen] + 0.25 * np.eye(seen.sum())
        best.append(
            [4, 1] * (COMPONENTS[:, seen] @ np.linalg.solve(covariance, (curve - MEAN)[seen]))
        )
    scores = bw.FPCA(2).fit_transform(curves)
    assert abs(np.corrcoef(scores.T, np.transpose(best)).diagonal(2)).min() > 0.985


def test_curves_that_stop_early_because_they_are_low_leave_the_mean_alone():
    rng = np.random.default_rng(0)
    whole = rng.normal(MEAN + rng.normal(0, [2, 1], (100, 2)) @ COMPONENTS, 0.1)
    cut = whole.copy()
    cut[whole[:, 0] < np.median(whole[:, 0]), 28:] = np.nan
    full, gappy = bw.FPCA(2).fit(whole), bw.FPCA(2).fit(cut)
    assert abs(np.nanmean(cut, axis=0) - full.mean_).max() > 1.5
    np.testing.assert_allclose(gappy.mean_, full.mean_, atol=0.15)
    np.testing.assert_allclose(gappy.explained_variance_, full.explained_variance_, rtol=0.06)
    np.testing.assert_allclose(full.transform(cut), full.transform(whole), atol=0.1)


def test_what_cannot_be_estimated_is_named():
    with pytest.raises(bw.InputError, match="two or more points"):
        bw.FPCA(1).fit(np.where(np.eye(9), 1.0, np.nan))
    with pytest.raises(bw.InputError, match="sparse=True"):
        bw.FPCA(1).fit(np.eye(9)).bands(np.eye(9))


def test_a_study_of_sparse_curves_gives_each_a_band():
    curves = sparse_curves(60)[1]
    result = bw.analyse(bw.as_dataset(curves, TIME), "fpca", components=2)
    table = result.tables["fitted"]
    np.testing.assert_array_equal(table["observed"], curves.ravel())
    np.testing.assert_allclose(table["upper"], bw.FPCA().fit(curves).bands(curves).upper.ravel())
    assert "bands" in [plot.name for plot in plots(result)]


def test_the_report_says_when_the_first_component_is_the_baselines():
    rng = np.random.default_rng(0)
    series = rng.normal(rng.normal(1000, 200, (30, 1)), 10, (30, 50))
    raw, centred = (
        bw.analyse(bw.as_dataset(pd.DataFrame(x)), "fpca")
        for x in (series, series - series.mean(axis=1, keepdims=True))
    )
    assert "baselines" in raw.warnings[0]
    assert not centred.warnings
