"""Surface and elastic principal components, and the comparison of groups."""

from functools import partial

import fdasrsf
import numpy as np
from harness import Case, Sampled
from scipy import stats
from scipy.linalg import subspace_angles
from scipy.spatial import ConvexHull
from surface_baseline import alternating_fpca, difference

from boldwarp import ElasticFPCA, ElasticRegistration, SurfaceFPCA, compare_groups
from boldwarp.fpca.smoother import default_grid
from boldwarp.simulation.curves import simulate
from boldwarp.simulation.groups import responses
from boldwarp.simulation.settings import CurvesSettings, SurfaceSettings
from boldwarp.simulation.surface import SurfaceModel


def cases():
    yield from surface_cases()
    yield from elastic_cases()
    yield from comparison_cases()


def sphere(n_vertices, n_samples):
    """Return noisy maps with five components on a Fibonacci sphere, the mesh and the truth."""
    rng, k = np.random.default_rng(0), np.arange(n_vertices) + 0.5
    z, turn = 1 - 2 * k / n_vertices, np.pi * (1 + np.sqrt(5)) * k
    points = np.c_[np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z]
    truth = np.sin(rng.normal(0, 3, (5, 3)) @ points.T)
    maps = rng.normal(rng.normal(0, [6, 5, 4, 3, 2], (n_samples, 5)) @ truth, 3)
    return maps, points, ConvexHull(points).simplices, truth


def surface_case(label, maps, vertices, faces, truth, peer=False, selection="kfold"):
    def accuracy(ours, peers):
        angle = np.degrees(subspace_angles(ours[: len(truth)].T, truth.T).max())
        gaps = [difference(ours[: len(truth)], other[: len(truth)]) for other in peers.values()]
        return f"{angle:.1f}° from the truth" + "".join(
            f"; {gap:.0e} from the peer" for gap in gaps
        )

    grid = default_grid(len(vertices))
    peers = {"20 rounds, SuperLU": lambda: alternating_fpca(maps, vertices, faces, grid, 5)}
    return Case(
        "SurfaceFPCA",
        f"{label}, 5 components, 9 λ, {selection}",
        lambda: SurfaceFPCA(vertices, faces, 5, selection=selection).fit(maps).functions_,
        peers if peer else {},
        accuracy,
    )


def surface_cases():
    yield surface_case("50 x 642 vertices", *sphere(642, 50), peer=True)
    model = SurfaceModel("smooth")
    maps = model.draw(SurfaceSettings(samples=50, noise=10, noise_passes=0), 0)[0]
    rest = model.vertices, model.faces, model.functions
    yield surface_case("50 x fsaverage5", maps, *rest, peer=True)
    yield surface_case("50 x fsaverage5", maps, *rest, selection="gcv")
    gappy = np.where(np.random.default_rng(0).random(maps.shape) < 0.3, np.nan, maps)
    yield surface_case("50 x fsaverage5, 30% missing", gappy, *rest)
    yield surface_case("500 x 32,000 vertices", *sphere(32_000, 500))


def fdasrsf_alignment(curves):
    aligned = fdasrsf.fdawarp(curves.T, np.linspace(0, 1, curves.shape[1]))
    aligned.srsf_align(parallel=False, verbose=False)
    return aligned


def fdasrsf_components(aligned, kind):
    peers = {"amplitude": fdasrsf.fdavpca, "phase": fdasrsf.fdahpca, "joint": fdasrsf.fdajpca}
    model = peers[kind](aligned)
    model.calc_fpca(no=3)
    return model


def elastic_case(n_curves, n_times, kind, noise=0.0, peer=True):
    settings = {"curves": n_curves, "points": n_times, "warp": 0.1, "noise": noise}
    curves = simulate(CurvesSettings(**settings), 0, 0)[0].curves[0]
    options = {} if noise else {"penalty": 0, "smoothing": None}

    def accuracy(ours, peers):
        first = [np.corrcoef(ours[:, 0], other[:, 0])[0, 1] for other in peers.values()]
        return "".join(f"first scores correlate {abs(r):.3f}" for r in first)

    return Case(
        f"ElasticFPCA, {kind}",
        f"{n_curves:,} x {n_times}, {'noisy, defaults' if noise else 'no penalty or smoothing'}",
        lambda: ElasticFPCA(3, kind, **options).fit_transform(curves),
        {"fdasrsf": lambda: fdasrsf_components(fdasrsf_alignment(curves), kind).coef}
        if peer
        else {},
        accuracy,
    )


def elastic_cases():
    yield elastic_case(12, 37, "amplitude")
    for kind in ("amplitude", "phase", "joint"):
        yield elastic_case(40, 101, kind)
    yield elastic_case(40, 101, "joint", noise=0.03, peer=False)
    yield elastic_case(2000, 201, "joint", noise=0.03, peer=False)


def scipy_tests(curves, labels):
    """Our registration, then SciPy's vectorised permutation test of the distance between means."""

    def distance(values, a, b, axis):
        return np.square(values[a].mean(axis=-2) - values[b].mean(axis=-2)).sum(axis=-1)

    fitted = ElasticRegistration().fit(curves)
    members = [np.flatnonzero(labels == k) for k in (0, 1)]
    for values in (fitted.aligned_, fitted.warps_):
        options = {"vectorized": True, "batch": 500, "alternative": "greater", "rng": 0}
        stats.permutation_test(members, partial(distance, values), **options)


def comparison_cases():
    for n_samples, n_regions in ((20, 1), (61, 20), (400, 1)):
        rng, labels = np.random.default_rng(0), np.arange(n_samples) % 2
        regions = [responses(1 + 0.1 * labels, 0.0 * labels, 0.05, rng) for _ in range(n_regions)]
        curves = np.stack(regions, axis=1)
        baseline = Sampled(lambda c=curves, y=labels: scipy_tests(c[:, 0], y), 1 / n_regions)
        yield Case(
            "compare_groups",
            f"{n_samples:,} x {n_regions} regions x 41, 9,999 permutations",
            lambda c=curves, y=labels: compare_groups(c, y),
            {"registration and SciPy's permutation_test": baseline},
        )
