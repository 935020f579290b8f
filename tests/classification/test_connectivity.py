import numpy as np
import pytest
from scipy.linalg import eigh

import boldwarp as bw
from boldwarp.stats.connectivity import TangentSpace, _shrunk_correlations, edge_correlations


def test_edges_are_pearson_correlations_and_a_flat_curve_has_none():
    curves = np.random.default_rng(0).normal(size=(2, 4, 30))
    curves[1, 0] = 7.3
    found = edge_correlations(curves)
    np.testing.assert_allclose(found[0], np.corrcoef(curves[0])[np.triu_indices(4, 1)])
    assert not found[1, :3].any()
    assert np.isfinite(TangentSpace(curves)(curves)).all()


def test_a_tangent_is_as_long_as_the_geodesic_from_the_mean():
    curves = np.random.default_rng(0).normal(size=(5, 6, 40)).cumsum(axis=1)
    matrices = np.array([_shrunk_correlations(sample) for sample in curves])
    expected = [np.linalg.norm(np.log(eigh(m, matrices.mean(axis=0))[0])) for m in matrices]
    np.testing.assert_allclose(np.linalg.norm(TangentSpace(curves)(curves), axis=1), expected)


def test_the_report_names_the_edge_that_differs():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    curves = rng.normal(size=(40, 6, 80))
    curves[y == 1, 4] = 0.7 * curves[y == 1, 1] + 0.714 * curves[y == 1, 4]
    data = bw.as_dataset(curves, sites=list("abcdef"), samples={"label": y})
    result = bw.analyse(data, "classify", permutations=0)
    edge = result.tables["edges"].iloc[0]
    assert (edge["from"], edge["to"]) == ("b", "e")
    assert (edge["correlation_0"], edge["correlation_1"]) == pytest.approx((0, 0.7), abs=0.07)
    assert result.summary["error"] <= 0.05
    assert result.summary["baselines"]["correlations"]["error"] <= 0.1
    assert "joins b and e" in result.findings[-1]
