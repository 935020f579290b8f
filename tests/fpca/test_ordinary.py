import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import parametrize_with_checks

import boldwarp as bw
from boldwarp.stats.principal import leading_eigenpairs


@parametrize_with_checks([bw.FPCA()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(40, 9), (9, 40), (30, 40_000), (500, 320), (320, 500)])
def test_unit_weights_give_plain_pca(shape):
    data = 10_000 + np.random.default_rng(0).normal(size=shape)
    ours, theirs = bw.FPCA(4, weights=1).fit(data), PCA(4, svd_solver="full").fit(data)
    np.testing.assert_allclose(ours.components_, theirs.components_, atol=1e-9)
    np.testing.assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)
    np.testing.assert_allclose(ours.transform(data), theirs.transform(data), atol=1e-7)


@pytest.mark.parametrize("scale", [1e-12, 1.0])
@pytest.mark.parametrize("leading", [[5, 5, 5, 5, 2, 2], [3, 1, 0, 0, 0, 0], [0] * 6])
def test_a_large_matrix_keeps_its_repeated_and_zero_eigenvalues(leading, scale):
    spectrum = scale * np.r_[leading, leading[-1] / np.arange(2, 396)]
    matrix = np.diag(spectrum)
    values, vectors = leading_eigenpairs(matrix, 6)
    np.testing.assert_allclose(values, spectrum[:6], atol=1e-12 * scale)
    np.testing.assert_allclose(vectors @ matrix, values[:, None] * vectors, atol=1e-12 * scale)
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(6), atol=1e-12)


def test_brownian_motion_on_an_uneven_grid_has_its_known_spectrum():
    time = np.linspace(0, 1, 150) ** 2
    steps = np.random.default_rng(0).normal(size=(8000, 150)) * np.sqrt(np.diff(time, prepend=0))
    model = bw.FPCA(3, time=time).fit(steps.cumsum(axis=1))
    frequencies = np.pi * np.array([0.5, 1.5, 2.5])
    np.testing.assert_allclose(model.explained_variance_, frequencies**-2, rtol=0.05)
    truth = np.sqrt(2) * np.sin(np.outer(frequencies, time))
    overlap = np.trapezoid(model.components_ * truth, time)
    np.testing.assert_allclose(np.abs(overlap), 1, atol=0.005)


@pytest.mark.parametrize("shape", [(40, 9), (9, 40)])
def test_all_components_give_the_curves_back(shape):
    curves = np.random.default_rng(1).normal(size=shape).cumsum(axis=1)
    model = bw.FPCA().fit(curves)
    np.testing.assert_allclose(model.inverse_transform(model.transform(curves)), curves, atol=1e-10)


def test_a_share_keeps_the_fewest_components_that_reach_it():
    curves = np.random.default_rng(2).normal(size=(50, 30)).cumsum(axis=1)
    ratios = bw.FPCA(0.95).fit(curves).explained_variance_ratio_
    assert ratios[:-1].sum() < 0.95 <= ratios.sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 7}, "at most 5"),
        ({"n_components": 1.5}, "whole number"),
        ({"weights": [1, 2]}, "1 or 6 positive"),
        ({"weights": 1, "time": range(6)}, "drop one"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(bw.InputError, match=message):
        bw.FPCA(**options).fit(np.eye(5, 6))
