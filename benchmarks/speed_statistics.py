"""Sparse FPCA, depth, tolerance bands, clusters and regression, beside fdars and fdasrsf."""

import fdars
import numpy as np
from harness import Case, Sampled
from populations import population, sparse_population
from sklearn.metrics import adjusted_rand_score

import boldwarp as bw

TIME = np.linspace(0, 1, 101)


def sparse(n_curves, most):
    truth, curves = sparse_population(np.random.default_rng(0), n_curves, most)
    time, seen = np.linspace(0, 1, 51), ~np.isnan(curves)
    lists = [time[own] for own in seen], [y[own] for y, own in zip(curves, seen, strict=True)]

    def theirs():  # given the true number of components, and the true noise
        data = fdars.pace_fpca.irreg_fdata_from_lists(*lists)
        return fdars.pace_fpca.pace_fpca(data, 3, sigma2=0.25)["fitted"]

    return Case(
        "FPCA, sparse",
        f"{n_curves} curves of 2 to {most} points",
        lambda: bw.FPCA(3).fit(curves).bands(curves).center,
        {"fdars": theirs},
        lambda ours, peers: (
            f"error {np.std(ours - truth):.2f}; fdars {np.std(peers['fdars'] - truth):.2f}"
        ),
    )


def cases():
    yield sparse(366, 9)
    yield sparse(2000, 15)
    rng = np.random.default_rng(0)
    curves, warps, heights = population(rng, 60, "AR(0.8)", 0.1)
    pairs = 12 * 11 / (60 * 59)
    peer = Sampled(lambda: fdars.alignment.elastic_depth(curves[:12], TIME), pairs)
    yield Case("elastic_depth", "60 x 101", lambda: bw.elastic_depth(curves), {"fdars": peer})
    yield Case(
        "tolerance_band, aligned",
        "60 x 101",
        lambda: bw.tolerance_band(bw.ElasticRegistration().fit(curves).aligned_),
        {"fdars": lambda: fdars.tolerance.elastic_tolerance_band(curves, TIME)},
    )
    yield Case(
        "tolerance_band",
        "60 x 101",
        lambda: bw.tolerance_band(curves),
        {"fdars": lambda: fdars.tolerance.fpca_tolerance_band(curves)},
    )
    y = heights + 2 * warps[:, 67]
    yield Case(
        "ElasticRegressor",
        "60 x 101",
        lambda: bw.ElasticRegressor().fit(curves, y),
        {"fdars": lambda: fdars.alignment.elastic_regression(curves, TIME, y)},
    )
    mixed = np.vstack([population(rng, 15, "AR(0.8)", 0.1, shape)[0] for shape in range(3)])
    truth = np.arange(45) // 15
    yield Case(
        "ElasticKMeans",
        "45 x 101, 3 clusters",
        lambda: bw.ElasticKMeans(3).fit(mixed).labels_,
        {"fdars": lambda: fdars.clustering.align_cluster_fd(mixed, TIME, 3)["cluster"]},
        lambda ours, peers: (
            f"adjusted Rand index {adjusted_rand_score(truth, ours):.2f}; "
            f"fdars {adjusted_rand_score(truth, peers['fdars']):.2f}"
        ),
    )
    yield Case("ElasticKMeans", "45 x 101, auto", lambda: bw.ElasticKMeans().fit(mixed))
