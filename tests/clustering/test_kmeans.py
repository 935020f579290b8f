"""k-means with alignment, and its choice of the number of clusters."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal
from sklearn.metrics import adjusted_rand_score

import boldwarp as bw
from boldwarp.clustering.valleys import valley_pvalue
from boldwarp.data.dataset import Volume
from boldwarp.methods.cluster.figures import plots

TIME = np.linspace(0, 1, 61)


def population(n, places, seed, spread=0.15):
    rng = np.random.default_rng(seed)
    warps = bw.random_warps(n, TIME, spread, random_state=rng)
    clean = rng.uniform(0.8, 1.2, (n, 1)) * sum(
        np.exp(-(((warps - p) / 0.08) ** 2)) for p in places
    )
    return clean + 0.06 * signal.lfilter([0.6], [1, -0.8], rng.normal(size=clean.shape))


def mixture(sizes, seed):
    shapes = [[0.5], [0.33, 0.67], [0.25, 0.5, 0.75]]
    groups = [population(n, shapes[k], seed + k) for k, n in enumerate(sizes)]
    return np.vstack(groups), np.repeat(range(len(sizes)), sizes)


def test_three_shapes_are_found_whatever_their_timing():
    (curves, truth), (new, labels) = mixture([24, 20, 16], 0), mixture([5, 5, 5], 10)
    curves[3, 10:16] = np.nan
    model = bw.ElasticKMeans().fit(curves)
    np.testing.assert_array_equal(model.labels_, truth)
    np.testing.assert_array_equal(model.predict(new), labels)
    np.testing.assert_array_equal(model.predict(curves), truth)
    assert model.cluster_centers_.max(axis=1).min() > 0.85  # unaligned means are much lower


@pytest.mark.parametrize("seed", range(3))
def test_one_varied_population_stays_whole(seed):
    assert bw.ElasticKMeans().fit(population(40, [0.33, 0.67], seed)).n_clusters_ == 1


def test_an_even_spread_seldom_has_a_valley():
    rng = np.random.default_rng(0)
    assert np.mean([valley_pvalue(rng.random(60)) < 0.02 for _ in range(500)]) <= 0.03


def test_early_and_late_curves_differ_in_phase_alone():
    curves = np.vstack([population(15, [place], k, 0.02) for k, place in enumerate([0.44, 0.56])])
    assert bw.ElasticKMeans().fit(curves).n_clusters_ == 1
    labels = bw.ElasticKMeans(kind="phase").fit(curves).labels_
    assert adjusted_rand_score(labels, np.arange(30) // 15) == 1


def test_one_channel_of_two_can_tell_the_clusters():
    telling, truth = mixture([14, 10], 0)
    curves = np.stack([np.random.default_rng(0).normal(0, 1000, (24, 61)), telling], axis=1)
    model = bw.ElasticKMeans(2).fit(curves)
    np.testing.assert_array_equal(model.labels_, truth)
    assert model.cluster_centers_.shape == (2, 2, 61)


def test_copies_are_one_cluster_and_too_few_curves_are_named():
    assert bw.ElasticKMeans().fit(np.ones((9, 12))).n_clusters_ == 1
    with pytest.raises(bw.InputError, match="more than the 3 curves"):
        bw.ElasticKMeans(4).fit(population(3, [0.5], 0))


def test_voxels_give_a_map():
    curves, truth = mixture([24, 12], 0)
    sites = pd.DataFrame(np.argwhere(np.ones((6, 6, 1))), columns=list("ijk"))
    data = bw.Dataset(
        curves=curves[None],
        time=30 * TIME,
        sites=sites.assign(site=range(36), region="all"),
        samples=pd.DataFrame({"sample": ["run"]}),
        geometry=Volume((6, 6, 1), np.eye(4)),
    )
    result = bw.analyse(data, "cluster")
    np.testing.assert_array_equal(result.maps["cluster"], truth + 1)
    assert "2 clusters by shape, of 24 and 12" in result.findings[0]
    assert [plot.name for plot in plots(result)] == ["map", "centers", "members"]
