import pickle
import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, log_loss

import boldwarp as bw
from boldwarp.classification.convolutions import _pool
from boldwarp.classification.filters import Whitener, find_regions, region_weights
from boldwarp.classification.likeness import _warped
from boldwarp.classification.nodes import Nodes
from boldwarp.classification.response_model import ResponseModel
from boldwarp.classification.ridge import KernelRidge, residuals
from boldwarp.classification.stacking import fit_stack


def test_setup_ii_is_nearly_solved_through_the_registered_views(cohort):
    X, y, sites = cohort
    model = bw.ElasticClassifier(**sites).fit(X[:80], y[:80])
    assert model.score(X[80:], y[80:]) > 0.93
    assert sum(model.view_weights_[view] for view in ("elastic", "amplitude")) > 0.6


@pytest.mark.parametrize("difference", ["few sites", "variance", "delay", "coupling", "shape"])
def test_other_kinds_of_difference_are_found(difference):
    rng, y, time = np.random.default_rng(1), np.arange(160) % 2, np.linspace(0, 1, 32)
    X = rng.normal(size=(160, 40, 32))
    if difference == "few sites":
        X[:, :3] += 0.6 * (2 * y - 1)[:, None, None] * np.exp(-40 * (time - 0.4) ** 2)
    elif difference == "variance":
        X[y == 1, :10] *= 1.4
    elif difference == "coupling":  # every site has the same spectrum in both classes
        X[y == 1, :10] = 0.8 * X[y == 1, :10] + 0.6 * X[y == 1, 10:11]
    elif difference == "shape":  # a sawtooth, anywhere, that rises or falls slowly
        X, tooth = 0.2 * rng.normal(size=(160, 1, 96)), np.linspace(-1, 1, 12)
        for x, code in zip(X, y, strict=True):
            x[0, rng.integers(84) + np.arange(12)] += 2 * tooth[:: 2 * code - 1]
    else:
        X += np.exp(-60 * (time - 0.45 - 0.06 * y[:, None, None]) ** 2)
    assert bw.ElasticClassifier().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.9


def test_probabilities_are_calibrated_for_three_unbalanced_classes(bumps):
    y = np.random.default_rng(0).choice(3, 700, p=[0.6, 0.3, 0.1])
    X, names = bumps(y, step=0.15, noise=0.8), np.array(["a", "b", "c"])
    model = bw.ElasticClassifier().fit(X[:200], names[y[:200]])
    stated, seen = model.predict_proba(X[200:]), np.eye(3)[y[200:]]
    np.testing.assert_allclose(stated.mean(axis=0), seen.mean(axis=0), atol=0.06)
    for low, high in ((0, 0.2), (0.2, 0.6), (0.6, 1)):
        within = (stated > low) & (stated <= high)
        assert stated[within].mean() == pytest.approx(seen[within].mean(), abs=0.07)
    equal = bw.ElasticClassifier(priors="equal").fit(X[:200], names[y[:200]])
    old, new = (balanced_accuracy_score(names[y[200:]], m.predict(X[200:])) for m in (model, equal))
    assert new > old


def test_subjects_fingerprints_are_not_taken_for_evidence():
    rng, subject, losses = np.random.default_rng(0), np.arange(300) // 5, []
    y, old = subject % 2, subject < 20
    for _ in range(10):
        X = rng.normal(size=(60, 6, 7))[subject] + 0.3 * rng.normal(size=(300, 6, 7))
        model = bw.ElasticClassifier().fit(X[old], y[old], groups=subject[old])
        losses.append(log_loss(y[~old], model.predict_proba(X[~old])))
    assert np.mean(losses) < 0.8  # a coin scores 0.69


def test_relabelling_equals_refitting(bumps):
    y, rng = np.arange(30) % 2, np.random.default_rng(0)
    X, other = bumps(y, step=0.2), rng.permutation(y[:20])
    for model in (bw.ElasticClassifier(), bw.SpatialFunctionalSVC(range(5))):
        quick = model.fit(X[:20], y[:20]).relabeller(X[20:])(other)
        np.testing.assert_array_equal(quick, model.fit(X[:20], other).predict(X[20:]))


def test_units_and_baselines_change_nothing_and_predicting_changes_no_state(bumps):
    y = np.arange(40) % 2
    X = bumps(y, step=0.2)
    fits = [(bw.ElasticClassifier().fit(Z[:30], y[:30]), Z[30:]) for Z in (X, 1e4 + X, 1e-6 * X)]
    before = pickle.dumps(fits[0][0])
    first, *others = (model.predict_proba(new) for model, new in fits)
    np.testing.assert_allclose(others, [first, first], atol=1e-3)
    assert pickle.dumps(fits[0][0]) == before


@pytest.mark.parametrize("n_features", [4, 30])
@pytest.mark.parametrize("n_covariates", [0, 2])
def test_closed_form_scores_equal_refitting_without_each_group(n_features, n_covariates):
    rng, groups = np.random.default_rng(0), np.array([0, 0, 1, 2, 2, 2, 3, 4, 4, 5, 6, 6])
    features, targets = rng.normal(size=(12, n_features)), rng.normal(size=(12, 2))
    design = np.c_[np.ones(12), rng.normal(size=(12, n_covariates))]
    penalty = 0.25 * (residuals(features, design) ** 2).sum() / 12

    def refitted(train):
        rest = features - design @ np.linalg.lstsq(design[train], features[train])[0]
        moments = rest[train].T @ rest[train] + penalty * np.eye(n_features)
        return rest @ np.linalg.solve(moments, rest[train].T @ targets[train])

    ridge = KernelRidge(features.copy(), groups, design, 0.25)
    scores, fit = ridge.fit(targets)
    expected = [refitted(groups != group)[row] for row, group in enumerate(groups)]
    np.testing.assert_allclose(scores, expected, atol=1e-6)
    whole = fit(ridge.describe(features.copy(), design))
    np.testing.assert_allclose(whole, refitted(groups >= 0), atol=1e-6)


def test_the_convolution_kernel_equals_numpy():
    rng = np.random.default_rng(0)
    series, taps, limits = (rng.normal(size=s).astype("f4") for s in ((2, 61), (16, 9), (16, 3)))
    windows = np.lib.stride_tricks.sliding_window_view(series, 25, axis=1)[..., ::3]
    outputs = (windows @ taps.T).reshape(2, 37, 2, 8)
    leads, trails = (outputs == f(outputs, axis=3, keepdims=True) for f in (np.max, np.min))
    above = outputs[..., None] > limits.reshape(2, 8, 3)
    lateness = (np.arange(1, 74, 2) / 37 - 1)[:, None, None]
    expected = [
        *np.moveaxis(above.sum(axis=1), -1, 0),
        (above[..., 0] * lateness).sum(axis=1),
        np.abs((outputs * leads).sum(axis=1)) ** 0.5,
        trails.sum(axis=1) ** 0.5,
    ]
    found = _pool(series, taps, 3, limits)
    np.testing.assert_allclose(found, np.stack(expected, axis=1).reshape(2, 6, 16), atol=1e-3)


@pytest.mark.parametrize("reach", [0, 2, 9])
def test_warped_distances_equal_the_plain_recursion(reach):
    curves, landmarks = np.random.default_rng(0).normal(size=(2, 3, 8)).astype("f4")
    costs = np.full((9, 9, 3, 3), np.inf)
    costs[0, 0] = 0
    for i, j in np.argwhere(np.abs(np.subtract.outer(range(8), range(8))) <= reach):
        before = np.min([costs[i, j], costs[i + 1, j], costs[i, j + 1]], axis=0)
        costs[i + 1, j + 1] = before + np.abs(curves[:, i, None] - landmarks[:, j])
    np.testing.assert_allclose(_warped(curves, landmarks.T.copy(), reach), costs[8, 8], rtol=1e-5)


def test_the_stack_follows_a_clear_view_and_averages_faint_ones():
    rng, indicators = np.random.default_rng(0), np.eye(2)[np.arange(40) % 2]
    signs = indicators - 0.5

    def shares(strengths):
        scores = strengths[:, None, None] * signs + rng.normal(size=(8, 40, 1)) * [1, -1]
        return fit_stack(scores, indicators, signs, np.arange(40), (0.2,) * 8, False).shares

    assert shares(4.0 * np.eye(8)[3])[3] > 0.8
    assert np.mean([shares(np.full(8, 0.3)).max() for _ in range(20)]) < 0.5


def test_the_curves_are_overwritten_only_on_request(bumps):
    y = np.arange(20) % 2
    X, kept = bumps(y), bumps(y)
    expected = bw.ElasticClassifier().fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(X, kept)
    found = bw.ElasticClassifier(copy_X=False).fit(X, y).predict_proba(kept)
    np.testing.assert_allclose(found, expected)


def test_a_class_may_have_one_sample(bumps):
    y = np.arange(3)
    model = bw.ElasticClassifier().fit(bumps(y, step=2), y)
    assert model.score(bumps(y, step=2), y) == 1


def test_many_sites_are_gathered_into_parcels_that_vary_together():
    rng, network = np.random.default_rng(0), np.arange(500) % 4
    curves = rng.normal(size=(10, 4, 30))[:, network] + 0.5 * rng.normal(size=(10, 500, 30))
    members = Nodes(curves, None).members
    assert sorted(np.concatenate(members)) == list(range(500))
    assert all(np.unique(network[sites]).size == 1 for sites in members)


def test_memory_stays_below_four_times_the_input():
    X = np.random.default_rng(0).standard_normal((20, 20_000, 30), np.float32)
    tracemalloc.start()
    bw.ElasticClassifier().fit(X, np.arange(20) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * X.nbytes


def test_region_weights_are_the_generalised_least_squares_mean():
    rng, sites = np.random.default_rng(0), np.arange(6)
    covariance = 0.8 ** np.abs(sites - sites[:, None])
    noise = rng.multivariate_normal(np.zeros(6), covariance, (400, 50)).mT
    chosen, weights = region_weights(np.tile(np.sin(np.arange(50)), (6, 1)), noise, sites)
    expected = np.linalg.solve(covariance, np.ones(6))
    np.testing.assert_allclose(
        weights / weights.sum(), (expected / expected.sum())[chosen], atol=0.03
    )


def test_regions_are_found_from_the_mean_curves(cohort):
    found = find_regions(cohort[0].mean(axis=0) / 0.6, 200)
    assert sorted(map(list, found)) == [list(range(49)), list(range(49, 98))]


@pytest.mark.parametrize("n_rows", [5, 40])
def test_the_whitener_is_an_inverse_square_root(n_rows):
    rows = np.random.default_rng(0).normal(size=(n_rows, 12))
    covariance = rows.T @ rows / (rows**2).sum() * 12
    root = Whitener(rows, 2.0)(np.eye(12))
    np.testing.assert_allclose(root @ (covariance / 2 + np.eye(12)) @ root, np.eye(12), atol=1e-10)


@pytest.mark.parametrize("periodic", [False, True])
def test_the_response_model_recovers_gains_despite_delays(periodic):
    rng, time = np.random.default_rng(0), np.arange(40) / 40
    gains, delays = rng.normal(1, 0.2, 60), rng.normal(0, 0.05, 60)
    curves = gains[:, None] * np.exp(-80 * (time - 0.5 - delays[:, None]) ** 2)
    curves += rng.normal(0, 0.05, curves.shape)
    fit = ResponseModel(curves[:40], periodic).transform(curves[40:])
    assert np.corrcoef(fit.amplitude[:, 1], gains[40:])[0, 1] > 0.97
    assert fit.elastic.argmax(axis=1).std() < 1.5
