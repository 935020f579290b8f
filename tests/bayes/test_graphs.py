import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from boldwarp import InputError, graphs
from boldwarp.data.dataset import Layout, Surface, Table, Volume
from boldwarp.methods.bayes.checks import build_graph, graph_kind, problems
from boldwarp.methods.bayes.settings import Settings
from boldwarp.simulation import outlier
from boldwarp.simulation.settings import OutlierSettings


def layout(geometry=None, samples=("a",), **columns):
    sites = pd.DataFrame({"site": list("pqrs"), "region": list("LLLR")} | columns)
    frame = pd.DataFrame({"sample": samples})
    return Layout(time=np.arange(5.0), sites=sites, samples=frame, geometry=geometry or Table())


def test_radius_and_nearest_graphs_match_brute_force():
    points = np.random.default_rng(0).normal(size=(40, 3))
    distances = cdist(points, points) + np.diag(np.full(40, np.inf))
    weighted = graphs.radius_graph(points, 1.2, weighted=True)
    np.testing.assert_allclose(weighted.toarray(), (distances <= 1.2) / distances)
    near = distances <= np.sort(distances, axis=1)[:, [2]]
    np.testing.assert_array_equal(graphs.nearest_graph(points, 3).toarray(), near | near.T)


def test_geographic_distances_cross_the_date_line():
    places = [[0, 179.5], [0, -179.5], [0, 170]]  # one degree of the equator is 111.2 km
    assert graphs.radius_graph(places, 111.0, geographic=True).nnz == 0
    assert graphs.radius_graph(places, 111.4, geographic=True).toarray()[0].tolist() == [0, 1, 0]


def test_the_outlier_sites_give_the_hub_and_ring():
    dataset, _ = outlier.simulate(OutlierSettings(points=21), 0, 0)
    assert (graphs.radius_graph(dataset.coords, 1) != outlier.hub_and_ring()).nnz == 0


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ([[0, 1], [0, 0]], r"symmetric, but graph\[0, 1\] is 1"),
        ([[0, -1], [-1, 0]], r"graph\[0, 1\] is -1"),
        ([[0, np.nan], [np.nan, 0]], r"graph\[0, 1\] is (NaN|nan)"),
        (np.zeros((3, 3)), r"shape \(3, 3\), but there are 2 curves"),
    ],
)
def test_a_bad_graph_is_named(form, graph, message):
    with pytest.raises(InputError, match=message):
        graphs.as_graph(form(graph), 2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", "z", 1)], "'z' is not a site"),
        ([("a", "b", -1)], "a - b has weight -1"),
        ([("a", "b", 1), ("b", "a", 2)], "b - a has two weights"),
    ],
)
def test_a_bad_edge_list_is_named(rows, message):
    with pytest.raises(InputError, match=message):
        graphs.edge_graph(pd.DataFrame(rows, columns=["source", "target", "weight"]), ["a", "b"])


def test_too_many_edges_are_refused_before_they_are_built():
    with pytest.raises(InputError, match="graph edges is past the limit"):
        graphs.radius_graph(np.random.default_rng(0).random((10_000, 2)), 5.0)


def test_the_default_graph_follows_the_geometry_and_the_region():
    mesh = Surface(np.zeros((5, 3)), np.array([[0, 1, 2], [2, 3, 4]]), {"left": 5})
    cases = {
        "lattice": (layout(Volume((4, 1, 1), np.eye(4)), i=range(4), j=0, k=0), 2),
        "mesh": (layout(mesh, vertex=[0, 1, 3, 4]), 1),
        "nearest": (layout(latitude=[0, 1, 2, 3], longitude=0), 3),
    }
    for kind, (data, n_edges) in cases.items():
        assert graph_kind(data, Settings()) == kind
        assert build_graph(data, Settings(region="L"), None).nnz == 2 * n_edges
    assert build_graph(layout(), Settings(), None) is None


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (layout(), {"region": "l"}, "did you mean 'L'"),
        (layout(samples=("a", "b")), {}, "set `sample`"),
        (layout(), {"graph": "lattice"}, "needs an image"),
        (layout(), {"max_distance": 2}, "needs sites with coordinates"),
        (layout(x=range(4)), {"max_distance": 2, "neighbors": 2}, "neighbors has no effect"),
    ],
)
def test_settings_that_do_not_fit_the_data_are_named(data, settings, message):
    (problem,) = problems(data, Settings(**settings))
    assert message in problem
