from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

import boldwarp as bw
from boldwarp.classification.features import Cycle
from boldwarp.classification.smo import decision_paths
from boldwarp.classification.spatial import SpatialKernels, gram_matrices, spatial_weights

SQUARE = np.indices((7, 7)).reshape(2, -1).T.astype(float)


def test_gram_matrices_equal_the_literal_double_sum():
    rng = np.random.default_rng(0)
    coords, region = rng.uniform(0, 4, (9, 3)), np.array([0, 1, 0, 0, 1, 1, 0, 1, 1])
    regions = [np.flatnonzero(region == r) for r in (0, 1)]
    b = rng.normal(size=(7, 4, 9))  # basis, sample, site
    features = [np.ascontiguousarray(b[..., sites]) for sites in regions]
    weighted = SpatialKernels(coords, regions, [(0.3, 2.5)]).weigh(0, features)
    for pairs, fast in zip((1, 3), gram_matrices(features, weighted, (1, 3)), strict=True):
        literal = np.zeros((4, 4))
        for i, j, s, u in product(range(4), range(4), range(9), range(9)):
            distance = np.linalg.norm(coords[s] - coords[u])
            if region[s] == region[u] and distance <= 2.5:
                literal[i, j] += 0.3**distance * b[: 2 * pairs + 1, i, s] @ b[: 2 * pairs + 1, j, u]
        np.testing.assert_allclose(fast, literal, atol=1e-11)


def test_indefinite_weights_become_the_nearest_valid_ones():
    distances = cdist(SQUARE, SQUARE)
    cut = np.where(distances <= 5, 1.0, 0.0)
    values = np.linalg.eigvalsh(cut)
    repaired = spatial_weights(distances, 1.0, 5)
    assert values[0] < -3
    assert np.linalg.eigvalsh(repaired)[0] > -1e-10
    assert np.linalg.norm(repaired - cut) == pytest.approx(np.linalg.norm(values[values < 0]))


def test_reaches_beyond_a_region_share_one_kernel():
    kernels = SpatialKernels(SQUARE, [np.arange(49)], [(0.5, 9), (0.5, 3), (0.5, 12), (0.6, 12)])
    assert len(kernels.weights) == 3
    assert kernels.index[0] == kernels.index[2]


def test_features_are_the_fourier_coefficients_of_the_warped_srvf():
    def f(t):
        return np.sin(2 * np.pi * t) + 0.4 * np.cos(4 * np.pi * t)

    cycle = Cycle.of(7 + f(np.arange(90) / 30)[None, None], [np.array([0])], 3, 4, 2001)
    t = cycle.grid
    warp = t + 0.1 * np.sin(np.pi * t)
    q = bw.srvf(f(warp))
    waves = [
        np.ones(t.size),
        np.sqrt(2) * np.sin(2 * np.pi * t),
        np.sqrt(2) * np.cos(2 * np.pi * t),
    ]
    expected = np.trapezoid(q * waves, t)
    np.testing.assert_allclose(cycle.features([warp[None]], 1)[0].ravel(), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_decision_paths_equal_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    n, rank = rng.integers(10, 70), rng.integers(3, 90)
    signs = np.where(np.arange(n + 9) % (2 + seed % 2) == 0, 1.0, -1.0)
    points = rng.normal(size=(n + 9, rank)) + 0.3 * signs[:, None]
    kernel, costs = points @ points[:n].T / rank, np.array([0.004, 0.1, 3.0, 80.0])
    paths = decision_paths(kernel[None], signs[:n], costs, 1e-8)[0]
    for cost, ours in zip(costs, paths, strict=True):
        svc = SVC(C=cost, kernel="precomputed", tol=1e-8).fit(kernel[:n], signs[:n])
        # libsvm holds the kernel in single precision.
        np.testing.assert_allclose(
            ours, svc.decision_function(kernel[n:]), atol=1e-4 * max(cost, 1)
        )


@pytest.mark.parametrize(("register", "n_classes"), [(True, 2), (False, 2), (True, 3)])
def test_the_shared_grid_equals_a_fit_at_each_point(bumps, register, n_classes):
    y = np.arange(30) % n_classes
    X = bumps(y, step=0.3, noise=0.4)
    fixed = {"coords": range(5), "regions": list("aabbb"), "register": register}
    grid = {"rho": [0.2, 1], "max_distance": 1, "penalty": [0.01, 1], "srvf_pairs": [6, 3]}
    cv = StratifiedKFold(3)
    search = bw.SpatialFunctionalSVCCV(**fixed, **grid, smoothing_pairs=[2, 4], cv=cv).fit(X, y)
    for point in search.cv_results_.to_dict("records"):
        error, _ = point.pop("error"), point.pop("hinge_loss")
        model = bw.SpatialFunctionalSVC(**fixed, **point)
        wrong = [model.fit(X[a], y[a]).predict(X[b]) != y[b] for a, b in cv.split(X, y)]
        assert error == pytest.approx(np.mean(wrong)), point
    best = search.cv_results_.sort_values(["error", "hinge_loss"]).iloc[0]
    assert search.best_params_ == best.drop(["error", "hinge_loss"]).to_dict()


def test_the_default_grid_is_table_2_2_and_threads_change_nothing(bumps):
    y = np.arange(12) % 2
    one, two = (bw.SpatialFunctionalSVCCV(range(5), n_jobs=n).fit(bumps(y), y) for n in (1, 2))
    assert len(one.cv_results_) == 8750
    assert one.cv_results_.equals(two.cv_results_)


def test_registration_and_spatial_weights_each_help(cohort):
    X, y, sites = cohort

    def error(**switches):
        model = bw.SpatialFunctionalSVC(**sites, rho=1, max_distance=7, **switches)
        return 1 - model.fit(X[:80], y[:80]).score(X[80:], y[80:])

    assert error() < min(error(register=False), error(spatial=False), 0.25)


def test_the_penalty_matters_and_the_units_do_not(bumps):
    y = np.arange(24) % 2
    X = bumps(y, noise=0.4)

    def decisions(values, penalty):
        model = bw.SpatialFunctionalSVC(range(5), penalty=penalty)
        return model.fit(values[:16], y[:16]).decision_function(values[16:])

    np.testing.assert_allclose(decisions(1e4 + 50 * X, 0.1), decisions(X, 0.1), atol=1e-3)
    assert np.abs(decisions(X, 1.0) - decisions(X, 0.01)).max() > 0.1


def test_a_training_sample_is_treated_as_a_new_one_is(bumps):
    y = np.arange(14) % 2
    kernel = bw.SpatialFunctionalSVC(range(5)).fit(bumps(y), y).kernel(bumps(y))
    np.testing.assert_allclose(kernel, kernel.T, atol=1e-9)
    assert np.trace(kernel) / 14 - kernel.mean() == pytest.approx(1)


def test_a_huge_region_is_refused_before_any_work():
    X = np.zeros((10, 4000, 4))
    with pytest.raises(bw.InputError, match="4,000 sites"):
        bw.SpatialFunctionalSVCCV(np.arange(4000)).fit(X, np.arange(10) % 2)
