import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.spatial import ConvexHull, Delaunay
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import check_estimator

from boldwarp import InputError, SurfaceFPCA
from boldwarp.fpca.heat_kernel import heat_kernel_pca, plain_pca
from boldwarp.fpca.rank_one import Alternating, Reduced
from boldwarp.fpca.smoother import MeshSmoother
from boldwarp.meshes import finite_elements, fsaverage5
from boldwarp.simulation.settings import SurfaceSettings
from boldwarp.simulation.surface import SurfaceModel

SPHERE = fsaverage5(shape="sphere")[0][:642] / 100
FACES = ConvexHull(SPHERE).simplices
VERTICES = SPHERE * [1.0, 1.5, 0.8]
TRUTH = np.array([SPHERE[:, 0], SPHERE[:, 1] * SPHERE[:, 2], np.sin(3 * SPHERE[:, 2])])
TRUTH /= TRUTH.std(axis=1, keepdims=True)
EVERY = np.ones(642, bool)


def maps(n=30, noise=1.0, seed=0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(0, [5, 3, 1], (n, 3)) @ TRUTH
    return signal + rng.normal(0, noise, signal.shape), signal


def angle(components, truth=TRUTH):
    return np.degrees(subspace_angles(components.T, truth.T).max())


@pytest.fixture(scope="module")
def penalty():
    """The dense K M⁻¹ K of the mesh scaled to unit area per vertex."""
    mass, stiffness = (matrix.toarray() for matrix in finite_elements(VERTICES, FACES))
    return stiffness @ np.linalg.solve(mass * 642 / mass.sum(), stiffness)


def alternate(X, penalty, seen=None):
    """The published algorithm, with a dense solve for f."""
    seen = np.ones(X.shape) if seen is None else seen
    u = np.linalg.svd(X, full_matrices=False)[0][:, 0]
    inverse = np.linalg.inv(np.eye(642) + penalty)
    for _ in range(60):
        f = (
            inverse @ (u @ X)
            if seen.all()
            else np.linalg.solve(np.diag(u**2 @ seen) + penalty, u @ X)
        )
        u = X @ f / (seen @ f**2 + f @ penalty @ f)
        u /= np.linalg.norm(u)
    return u, f


@pytest.mark.parametrize("n", [30, 150])
def test_the_fast_route_equals_the_alternating_algorithm(penalty, n):
    X = maps(n)[0]
    model = SurfaceFPCA(VERTICES, FACES, smoothing=2.0).fit(X)
    X = X - X.mean(axis=0)
    for function in model.functions_:
        u, f = alternate(X, 2.0 * penalty)
        X = X - np.outer(u, f)
        np.testing.assert_allclose(function, f / (f @ function), atol=1e-10)


def test_cross_validation_equals_refitting_each_fold(penalty):
    X, grid = maps(23, noise=3)[0], np.array([0.1, 30.0])
    X -= X.mean(axis=0)
    folds, expected = np.array_split(np.arange(23), 3), np.zeros(2)
    for level, strength in enumerate(grid):
        for held in folds:
            rest, test = np.delete(X, held, axis=0), X[held] - X[held].mean(axis=0)
            f = alternate(rest - rest.mean(axis=0), strength * penalty)[1]
            fitted = np.outer(test @ f / (f @ f + strength * f @ penalty @ f), f)
            expected[level] += (np.sum(test**2) - np.sum((test - fitted) ** 2)) / len(held) / 3
    smoother = MeshSmoother(VERTICES, FACES, EVERY, grid)
    np.testing.assert_allclose(Reduced(X, smoother).validation_gains(folds), expected, rtol=1e-9)
    iterated = Alternating(X, np.ones(X.shape), smoother).validation_gains(folds)
    np.testing.assert_allclose(iterated, expected, rtol=2e-3)


def test_filling_gaps_equals_refactorising_in_every_round(penalty):
    seen = 1.0 * (np.random.default_rng(1).random((30, 642)) > 0.3)
    X = maps()[0] * seen
    found = Alternating(X, seen, MeshSmoother(VERTICES, FACES, EVERY, np.array([2.0]))).fit(0)
    u, f = alternate(X, 2.0 * penalty, seen)
    np.testing.assert_allclose(np.outer(found.scores, found.function), np.outer(u, f), atol=1e-7)


def test_unobserved_vertices_have_weight_zero_and_gcv_is_near_exact(penalty):
    observed, z = SPHERE[:, 0] < 0.6, maps(1)[0][0]
    smoother = MeshSmoother(VERTICES, FACES, observed, np.array([0.5]))
    hat = np.linalg.inv(np.diag(1.0 * observed) + 0.5 * penalty)[observed][:, observed]
    z = z[observed]
    np.testing.assert_allclose(smoother.apply(0, z), hat @ z, atol=1e-10)
    exact = len(z) * np.sum((z - hat @ z) ** 2) / (len(z) - hat.trace()) ** 2
    assert smoother.gcv(z)[0] == pytest.approx(exact, rel=0.02)


def test_smoothing_recovers_what_plain_pca_cannot_on_the_cortex():
    model = SurfaceModel("smooth")
    X = model.draw(SurfaceSettings(samples=50, noise=10, noise_passes=0), 0)[0]
    assert angle(plain_pca(X, 3), model.functions) > 45
    assert angle(heat_kernel_pca(X, model.vertices, model.faces, 3)[0], model.functions) < 10
    fitted = SurfaceFPCA(model.vertices, model.faces, 5).fit(X)
    assert angle(fitted.components_[:3], model.functions) < 6
    assert fitted.explained_variance_ratio_[3] < fitted.explained_variance_ratio_[2] / 10


@pytest.mark.parametrize(("selection", "n"), [("kfold", 30), ("GCV", 30), ("kfold", 700)])
def test_every_route_beats_plain_pca(selection, n):
    X = maps(n, noise=np.sqrt(n) / 2)[0]
    model = SurfaceFPCA(VERTICES, FACES, selection=selection, n_jobs=2).fit(X)
    assert angle(model.components_) < angle(plain_pca(X, 3)) / 2


def test_without_smoothing_it_is_scikit_learns_pca():
    X, new = maps()[0], maps(seed=1)[0]
    model, pca = (
        SurfaceFPCA(VERTICES, FACES, smoothing=1e-12).fit(X),
        PCA(3, svd_solver="full").fit(X),
    )
    for name in ("components_", "explained_variance_", "explained_variance_ratio_", "mean_"):
        np.testing.assert_allclose(getattr(model, name), getattr(pca, name), atol=1e-6)
    rebuilt = model.inverse_transform(model.transform(new))
    np.testing.assert_allclose(rebuilt, pca.inverse_transform(pca.transform(new)), atol=1e-6)


def test_units_and_baselines_change_nothing():
    X = maps(noise=3)[0]
    usual = SurfaceFPCA(VERTICES, FACES).fit(X)
    other = SurfaceFPCA(1000 * VERTICES + 7, FACES.tolist()).fit(1e-6 * X + 1e-2)
    np.testing.assert_array_equal(other.smoothing_, usual.smoothing_)
    np.testing.assert_allclose(other.components_, usual.components_, atol=1e-8)


@pytest.mark.parametrize("wall_value", [0.1, np.nan])
def test_the_medial_wall_does_no_harm(wall_value):
    X, wall = maps()[0], SPHERE[:, 0] > 0.7
    X[:, wall] = wall_value
    model = SurfaceFPCA(VERTICES, FACES).fit(X)
    assert not model.components_[:, wall].any()
    assert angle(model.components_[:, ~wall], TRUTH[:, ~wall]) < 7
    np.testing.assert_allclose(model.inverse_transform(model.transform(X))[:, wall], wall_value)


@pytest.mark.parametrize("selection", ["kfold", "gcv"])
def test_patches_missing_per_subject_leave_no_outline(selection):
    X, signal = maps(noise=0.3)
    whole = SurfaceFPCA(VERTICES, FACES).fit(X)
    X[SPHERE[: len(X)] @ SPHERE.T > 0.6] = np.nan
    model = SurfaceFPCA(VERTICES, FACES, selection=selection).fit(X)
    assert angle(model.components_) < 2 * angle(whole.components_)
    assert np.std(model.inverse_transform(model.transform(X)) - signal) < 0.15
    np.testing.assert_allclose(model.explained_variance_, whole.explained_variance_, rtol=0.05)


@pytest.mark.parametrize("missing", [0.0, 0.4])
def test_spare_components_of_noise_do_not_outrank_a_weak_real_one(missing):
    X = maps(noise=3)[0]
    X[np.random.default_rng(1).random(X.shape) < missing] = np.nan
    model = SurfaceFPCA(VERTICES, FACES, 5).fit(X)
    assert (model.smoothing_[3:] == model.smoothing_grid_[-1]).all()
    assert angle(model.components_[:3]) < 25


def test_two_hemispheres_of_which_one_may_be_unobserved():
    X = maps()[0]
    mesh = np.vstack([VERTICES, VERTICES + 5]), np.vstack([FACES, FACES + 642])
    alone = SurfaceFPCA(VERTICES, FACES, smoothing=1.0).fit(X).components_
    both = SurfaceFPCA(*mesh, smoothing=1.0).fit(np.hstack([X, X])).components_
    np.testing.assert_allclose(both, np.hstack([alone, alone]) / np.sqrt(2), atol=1e-9)
    one = SurfaceFPCA(*mesh, smoothing=1.0).fit(np.hstack([X, 0 * X])).components_
    np.testing.assert_allclose(one, np.hstack([alone, 0 * alone]), atol=1e-9)


def test_an_open_irregular_flat_mesh():
    rng = np.random.default_rng(0)
    points = rng.random((800, 2))
    truth = np.sin(4 * points[:, :1].T) + points[:, 1]
    X = rng.normal(size=(20, 1)) @ truth + rng.normal(0, 2, (20, 800))
    model = SurfaceFPCA(points, Delaunay(points).simplices, 1).fit(X)
    assert angle(model.components_, truth) < angle(plain_pca(X, 1), truth) / 3


def test_flat_triangles_and_unused_vertices_are_left_out_by_name():
    X = maps()[0]
    vertices = np.vstack([VERTICES, VERTICES[:2].mean(axis=0), [9, 9, 9]])
    faces = np.vstack([FACES, [0, 1, 642], [3, 3, 4]])
    with pytest.warns(UserWarning, match="2 unused vertices.*642.*643"):
        model = SurfaceFPCA(vertices, faces).fit(np.hstack([X, X[:, :2]]))
    clean = SurfaceFPCA(VERTICES, FACES).fit(X)
    np.testing.assert_allclose(model.components_[:, :642], clean.components_, atol=1e-9)


@pytest.mark.parametrize("n", [2, 3, 4, 12])
def test_few_noiseless_samples_with_more_components_than_their_rank(n):
    X = np.outer(np.arange(n), np.ones(642))
    model = SurfaceFPCA(VERTICES, FACES, 2).fit(X)
    np.testing.assert_allclose(model.explained_variance_ratio_, [1, 0], atol=1e-9)
    np.testing.assert_allclose(model.inverse_transform(model.transform(X)), X, atol=1e-6)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (maps()[0][:, :600], {}, "600 values.*642 vertices"),
        (np.ones((9, 642)), {}, "does not vary"),
        (np.vstack([maps()[0], np.full(642, np.nan)]), {}, "Row 30 of X"),
        (maps()[0], {"smoothing": -1}, "smoothing=-1"),
        (maps()[0], {"selection": "k-fold"}, "did you mean 'kfold'"),
        (maps()[0], {"n_components": 31}, "at most 30"),
    ],
)
def test_mistakes_are_named(X, options, message):
    with pytest.raises(InputError, match=message):
        SurfaceFPCA(VERTICES, FACES, **options).fit(X)


class OnAStrip(SurfaceFPCA):
    """scikit-learn's checks choose the number of columns, so the mesh has to follow it."""

    def fit(self, X, y=None):
        size = PCA(1).fit(np.nan_to_num(X) if isinstance(X, np.ndarray) else X).n_features_in_
        k = np.arange(max(size, 3))
        mesh = self.vertices, self.faces
        self.vertices, self.faces = np.c_[k, k % 2], np.c_[k[:-2], k[1:-1], k[2:]]
        try:
            return super().fit(X)
        finally:
            self.vertices, self.faces = mesh


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    outcomes = check_estimator(OnAStrip(None, None, 1), on_fail=None)
    failures = [str(o["exception"].__cause__ or o["exception"]) for o in outcomes if o["exception"]]
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 30
    # Some checks use one or two columns, and no mesh has so few vertices.
    assert [text for text in failures if "the mesh has 3" not in text and "SCIPY" not in text] == []
