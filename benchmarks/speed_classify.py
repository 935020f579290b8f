"""The classifiers and the BOLD simulator, beside the plain way to each."""

from functools import cache, partial
from itertools import product

import numpy as np
from harness import Case, Sampled
from nibabel import Nifti1Image
from nilearn.decoding import Decoder
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

import boldwarp as bw
from boldwarp.classification.grid import Grid
from boldwarp.classification.smo import decision_paths
from boldwarp.classification.spatial import spatial_weights
from boldwarp.geometry.bases import fourier_basis

TIME = np.linspace(0, 1, 51)
GRID = Grid()
BRAIN_MM3 = 1_882_989  # the volume by which nilearn scales its screening


@cache
def cohort(setup, n_train, n_test):
    data = bw.simulate_bold(setup, subjects=n_train + n_test, random_state=11)
    coords, y = data.sites[["i", "j", "k"]].to_numpy(float), np.arange(n_train + n_test) % 2
    cycles = 1 if setup == "antisaccade" else 4
    sites = {"coords": coords, "regions": data.sites["region"].to_numpy(), "cycles": cycles}
    return data.curves, y, sites


def error(model, X, y, n_train):
    return 1 - model.fit(X[:n_train], y[:n_train]).score(X[n_train:], y[n_train:])


def decoder_error(X, y, n_train):
    """nilearn's default: ANOVA screening and a linear SVC, tuned over 3 costs in each of 10 folds.

    A voxel is one site at one time. The voxels fill a brain's volume, or screening would be off.
    """
    affine = np.diag([np.cbrt(BRAIN_MM3 / X[0].size)] * 3 + [1])
    train, test = (Nifti1Image(part.T[None], affine) for part in np.split(X, [n_train]))
    mask = Nifti1Image(np.ones(train.shape[:3], np.uint8), affine)
    predicted = Decoder(mask=mask).fit(train, y[:n_train]).predict(test)
    return np.mean(predicted.astype(int) != y[n_train:])


def errors(ours, peers):
    found = {"boldwarp": ours} | {name: value for name, value in peers.items() if value is not None}
    return "error: " + ", ".join(f"{name} {value:.1%}" for name, value in found.items())


def plain_srvfs(X, sites, train, pairs):
    """Every voxel's registered SRVF, with templates and warps from fdasrsf."""
    import fdasrsf
    from fdasrsf.utility_functions import f_to_srsf, optimum_reparam, warp_q_gamma

    n_times = X.shape[2]
    basis = fourier_basis(np.arange(n_times), 2 * pairs + 1, n_times / sites["cycles"])
    f = X @ np.linalg.pinv(basis) @ fourier_basis(TIME, 2 * pairs + 1, 1.0)
    q, others = np.empty(f.shape), np.setdiff1d(np.arange(len(X)), train)
    for region in np.unique(sites["regions"]):
        members = np.flatnonzero(sites["regions"] == region)
        means = f[:, members].mean(axis=1)
        fit = fdasrsf.fdawarp(means[train].T.copy(), TIME)
        fit.srsf_align(parallel=False, verbose=False)
        warps = dict(zip(train, fit.gam.T, strict=True))
        warps |= {i: optimum_reparam(fit.mqn, TIME, f_to_srsf(means[i], TIME)) for i in others}
        for i, site in product(range(len(X)), members):
            q[i, site] = warp_q_gamma(TIME, f_to_srsf(f[i, site], TIME), warps[i])
    return q


def plain_weights(sites, rho, reach):
    weights = np.zeros((len(sites["coords"]),) * 2)
    for region in np.unique(sites["regions"]):
        members = np.flatnonzero(sites["regions"] == region)
        distances = cdist(sites["coords"][members], sites["coords"][members])
        weights[np.ix_(members, members)] = spatial_weights(distances, rho, reach)
    return weights


def plain_errors(q, y, weights, train, test, pairs, penalties):
    """One Gram matrix by einsum, and an SVC for each penalty."""
    b = q @ fourier_basis(TIME, 2 * pairs + 1, 1.0).T
    gram = np.einsum("isk,su,juk->ij", b, weights, b[train], optimize=True)
    gram /= np.diag(gram[train]).mean() - gram[train].mean()
    models = [SVC(C=1 / (2 * len(train) * penalty), kernel="precomputed") for penalty in penalties]
    return [1 - m.fit(gram[train], y[train]).score(gram[test], y[test]) for m in models]


def plain_share_of_grid(X, y, sites):
    """One of the 25 pairs of a fold and a smoothing, in full. It registers once, for all points."""
    train, test = next(StratifiedKFold(5).split(X, y))
    q = plain_srvfs(X, sites, train, GRID.middle["smoothing_pairs"])
    for rho, reach in product(GRID.rho, GRID.max_distance):
        weights = plain_weights(sites, rho, reach)
        for pairs in GRID.srvf_pairs:
            plain_errors(q, y, weights, train, test, pairs, GRID.penalty)


def plain_one_point(X, y, sites, n_train):
    train, test = np.split(np.arange(len(y)), [n_train])
    q, weights = plain_srvfs(X, sites, train, 5), plain_weights(sites, 0.9, 5)
    return plain_errors(q, y, weights, train, test, 8, [0.01])[0]


def plain_noise(subjects, shape):
    """Only the noise of whole images, which is the least that a simulator like neuRosim draws."""
    rng = np.random.default_rng(0)
    for _ in range(subjects):
        noises = rng.standard_normal((4, *shape))
        gaussian_filter(noises[0], 1.7, radius=2, axes=range(1, len(shape)))


def classifier_case(model, size, *peers):
    """Fit and predict, beside the named peers."""
    (X, y, sites), (_, n_train, n_test) = cohort(*size), size
    grid_share = partial(plain_share_of_grid, X[:n_train], y[:n_train], sites)
    known = {
        "nilearn Decoder": partial(decoder_error, X, y, n_train),
        "untuned linear SVC": partial(
            error, SVC(kernel="linear"), X.reshape(len(X), -1), y, n_train
        ),
        "fdasrsf + einsum + SVC": partial(plain_one_point, X, y, sites, n_train),
        "fdasrsf + einsum + SVC grid": Sampled(grid_share, 1 / 25),
    }
    return Case(
        model.__name__,
        f"{n_train} x {X.shape[1]:,} x {X.shape[2]}, and {n_test} predictions",
        partial(error, model(**sites), X, y, n_train),
        {name: known[name] for name in peers},
        errors,
    )


def classifier_cases():
    """The SVMs are srfSVM, and the search is over Table 2.2: 8,750 points in each of 5 folds."""
    small, usual, wide = ("II", 20, 100), ("II", 80, 200), ("antisaccade", 41, 60)
    for size in (small, usual, ("II", 600, 200), wide):
        yield classifier_case(bw.ElasticClassifier, size, "nilearn Decoder", "untuned linear SVC")
    yield classifier_case(bw.SpatialFunctionalSVC, small, "fdasrsf + einsum + SVC")
    yield classifier_case(bw.SpatialFunctionalSVC, usual, "nilearn Decoder")
    yield classifier_case(bw.SpatialFunctionalSVC, wide)
    search = bw.SpatialFunctionalSVCCV
    yield classifier_case(search, small, "nilearn Decoder")
    yield classifier_case(search, usual, "nilearn Decoder", "fdasrsf + einsum + SVC grid")
    yield classifier_case(search, wide)


def smo_case():
    points = np.random.default_rng(0).normal(size=(80, 200))
    kernel, signs = points @ points[:64].T / 200, np.resize([1.0, -1.0], 64)
    costs = 1 / (2 * 64 * np.array(GRID.penalty))
    machines = [SVC(C=cost, kernel="precomputed") for cost in costs]
    return Case(
        "SVM path",
        "64 samples, 5 costs",
        lambda: decision_paths(kernel[None], signs, costs, 1e-3)[0],
        {
            "SVC": lambda: [
                m.fit(kernel[:64], signs).decision_function(kernel[64:]) for m in machines
            ]
        },
        lambda ours, peers: f"decisions within {np.abs(ours - peers['SVC']).max():.0e}",
    )


def series_case(n_train, n_times):
    """One site, whose classes differ by a small bump that noise and a warp hide."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    rng, y = np.random.default_rng(3), np.arange(2 * n_train) % 2
    warps = np.linspace(0, 1, n_times) ** rng.uniform(0.7, 1.4, (len(y), 1))
    curves = np.sin(9 * warps) + 0.5 * y[:, None] * np.exp(-(((warps - 0.6) / 0.03) ** 2))
    curves = (curves + rng.normal(0, 0.4, curves.shape))[:, None]

    def error(model):
        return 1 - model.fit(curves[:n_train], y[:n_train]).score(curves[n_train:], y[n_train:])

    error(MiniRocketClassifier())  # it compiles for so long that the harness would not repeat it
    return Case(
        "ElasticClassifier",
        f"{n_train:,} x 1 x {n_times}, and as many predictions",
        partial(error, bw.ElasticClassifier()),
        {"MiniRocket": partial(error, MiniRocketClassifier(random_state=0))},
        lambda ours, peers: f"error: boldwarp {ours:.1%}, MiniRocket {peers['MiniRocket']:.1%}",
    )


def cases():
    yield from (series_case(*size) for size in ((100, 150), (1000, 500)))
    yield from classifier_cases()
    yield smo_case()
    for setup, subjects, shape in (
        ("I", 10, (100, 50, 50)),
        ("I", 100, (100, 50, 50)),
        ("antisaccade", 61, (182, 64, 64, 33)),
    ):
        yield Case(
            "simulate_bold",
            f"setup {setup}, {subjects} subjects",
            partial(bw.simulate_bold, setup, subjects=subjects),
            {"whole-image noise in SciPy": Sampled(partial(plain_noise, 1, shape), 1 / subjects)},
        )
