"""Regression of a number on curves."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.kernel_ridge import KernelRidge

import boldwarp as bw
from boldwarp.methods.regress.figures import plots
from boldwarp.regression.evidence import Evidence, Targets, dual_weights

TIME = np.linspace(0, 1, 51)


def bumps(n, seed):
    rng = np.random.default_rng(seed)
    heights, peaks = rng.normal(1, 0.15, n), rng.normal(0.5, 0.06, n)
    return (
        rng.normal(heights[:, None] * np.exp(-(((TIME - peaks[:, None]) / 0.12) ** 2)), 0.03),
        heights,
        peaks,
    )


def with_samples(curves, **columns):
    samples = pd.DataFrame({"sample": range(len(curves)), **columns})
    return bw.as_dataset(curves.reshape(len(curves), -1, len(TIME)), TIME, samples=samples)


def test_the_fit_is_kernel_ridge_with_a_free_intercept():
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(30, 4)), rng.normal(5, 1, 30)
    kernel = rows @ rows.T
    weights, intercept = dual_weights(kernel, Targets.of(y, np.arange(30)), 0.3)
    peer = KernelRidge(alpha=0.3, kernel="precomputed").fit(kernel + 1e7, y)
    np.testing.assert_allclose(kernel @ weights + intercept, peer.predict(kernel + 1e7), atol=1e-5)


def test_evidence_ranks_kernels_as_the_likelihood_of_contrasts_does():
    rng = np.random.default_rng(0)
    rows, groups = rng.normal(size=(24, 3)), np.arange(24) // 3
    targets = Targets(rows[:, 0] + rng.normal(size=24), groups, 0.4)
    errors, contrasts = 0.4 * (groups[:, None] == groups) + 0.6 * np.eye(24), np.diff(np.eye(24)).T
    gaps = []
    for kernel in (rows @ rows.T, np.outer(rows[:, 0], rows[:, 0])):
        found, values = Evidence.of(kernel, targets), contrasts @ targets.values
        shape = contrasts @ (kernel + found.ridge * errors) @ contrasts.T
        scale = values @ np.linalg.solve(shape, values) / 23
        gaps.append(found.value - stats.multivariate_normal.logpdf(values, cov=scale * shape))
    assert gaps[0] == pytest.approx(gaps[1])


def test_height_is_in_the_amplitude_and_timing_in_the_phase():
    (curves, heights, peaks), (new, *truth) = bumps(50, 0), bumps(50, 1)
    new[0, 22:26] = np.nan
    for y, expected, right, wrong in zip(
        (heights, peaks), truth, ("amplitude", "phase"), ("phase", "amplitude"), strict=True
    ):
        each = bw.ElasticRegressor().fit(curves, y).predict_each(new)
        error = {name: np.std(values - expected) / expected.std() for name, values in each.items()}
        assert max(error["chosen"], error[right]) < 0.2
        assert error[wrong] > 2 * error[right]


def test_the_coefficient_function_and_its_band_are_in_the_units_of_time():
    rng, time = np.random.default_rng(0), 20 * TIME**1.2
    curves, truth = rng.normal(size=(150, 51)).cumsum(axis=1), np.sin(np.pi * time / 10)
    y = rng.normal(np.trapezoid(curves * truth, time), 3)
    model = bw.ElasticRegressor(time=time).fit(curves, y)
    assert model.linear_
    assert np.std(model.coef_ - truth) < 0.15
    assert np.mean((model.coef_band_.lower < truth) & (truth < model.coef_band_.upper)) > 0.9
    assert np.mean(model.coef_band_.upper - model.coef_) < 0.5


def test_repeated_curves_of_one_subject_do_not_leak():
    rng = np.random.default_rng(0)
    curves = rng.normal(rng.normal(size=(20, 51)).cumsum(axis=1).repeat(3, axis=0), 0.05)
    data = with_samples(curves, age=rng.normal(size=20).repeat(3), group=np.arange(60) // 3)
    result = bw.analyse(data, "regress", target="age", folds=3)
    assert result.findings[0].startswith("Cannot tell")
    assert result.tables["predictions"].groupby("group")["fold"].nunique().max() == 1


def test_a_study_predicts_from_one_channel_of_two():
    curves, heights, _ = bumps(40, 0)
    both = np.stack([curves, 100 * curves / heights[:, None] + bumps(40, 1)[0]], axis=1)
    result = bw.analyse(
        with_samples(both, y=np.r_[np.nan, heights[1:]]), "regress", target="y", folds=3
    )
    assert result.summary["explained_lower"] > 0.9
    assert result.summary["n_without_target"] == 1
    assert [plot.name for plot in plots(result)] == ["predictions", "coefficients"]


def test_tecators_fat_is_predicted_as_well_as_by_kernel_ridge(shared_data):
    spectra = pd.read_csv(shared_data / "tecator/absorbance.csv", index_col=0)
    fat = pd.read_csv(shared_data / "tecator/content.csv")["Fat"]
    model = bw.ElasticRegressor().fit(spectra[:172], fat[:172])
    assert np.sqrt(np.mean((model.predict(spectra[172:]) - fat[172:]) ** 2)) < 0.8


@pytest.mark.parametrize(
    ("values", "message"),
    [(["3", "4?"] * 6, "'4\\?' for"), ([1] * 12, "nothing to predict"), ([1, None] * 6, "has 6")],
)
def test_a_target_that_cannot_be_predicted_is_named(values, message):
    with pytest.raises(bw.InputError, match=message):
        bw.analyse(with_samples(bumps(12, 0)[0], y=values), "regress", target="y")


def test_too_few_curves_or_values_are_named():
    curves, heights, _ = bumps(8, 0)
    with pytest.raises(bw.InputError, match="minimum of 5"):
        bw.ElasticRegressor().fit(curves[:4], heights[:4])
    with pytest.raises(bw.InputError, match="y has 7 values"):
        bw.ElasticRegressor().fit(curves, heights[:7])
