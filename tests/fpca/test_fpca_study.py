import json
from dataclasses import replace

import nibabel
import numpy as np
import pandas as pd
import pytest

from boldwarp import Dataset, InputError, analyse
from boldwarp.data.dataset import Volume
from boldwarp.methods.fpca import figures as fpca
from boldwarp.methods.fpca.observations import join
from boldwarp.paper.surface_study import figures as study_plots
from boldwarp.simulation import curves
from boldwarp.simulation.settings import CurvesSettings, SurfaceSettings
from boldwarp.simulation.surface import SurfaceModel

BUMPS = curves.simulate(CurvesSettings(curves=12, points=41, warp=0.1, noise=0.01), 0, 0)[0]


def test_a_series_with_a_medial_wall_runs_to_component_maps(run_study, tmp_path):
    model = SurfaceModel("smooth")
    series = model.draw(SurfaceSettings(samples=24, noise=1), 0)[0]
    wall = model.vertices[:, 0] > -3
    series[:, wall] = 0
    image = nibabel.MGHImage(np.float32(series.T[:, None, None]), np.eye(4))
    image.to_filename(tmp_path / "lh.rest.mgz")
    datasets = {"rest": {"bold": "lh.rest.mgz", "tr": 2, "scale": "none"}}
    output = run_study(
        {"datasets": datasets, "analyses": {"a": {"method": "fpca", "dataset": "rest"}}}
    )
    components = np.array(nibabel.load(output / "a" / "components_hemi-L.func.gii").agg_data())
    assert np.isnan(components[:, wall]).all()
    truth = np.linalg.qr(model.functions[:, ~wall].T)[0]
    assert np.linalg.norm(components[:, ~wall] @ truth, axis=1).min() > 0.99
    assert json.loads((output / "a" / "summary.json").read_text())["kind"] == "surface"
    assert (output / "a" / "figures" / "components.png").exists()


@pytest.mark.parametrize(
    ("settings", "kind"),
    [({}, "ordinary"), ({"kind": "elastic"}, "elastic"), ({"variation": "phase"}, "elastic")],
)
def test_curves_give_scores_and_modes(settings, kind):
    values = BUMPS.curves.copy()
    values[0, 3] = np.nan
    result = analyse(replace(BUMPS, curves=values), "fpca", **{"components": 2} | settings)
    scores = result.tables["scores"].set_index("site")
    assert result.summary["kind"] == kind
    assert "curve 4" not in scores.index
    assert np.isnan(result.maps["scores"][:, 3]).all()
    assert result.maps["scores"][1, 4] == scores.loc["curve 5", "component_2"]
    assert [plot.name for plot in fpca.plots(result)] == ["modes", "scores", "variance"]


def test_separable_components_follow_the_sites_in_any_order():
    rng = np.random.default_rng(0)
    voxels = rng.permutation(np.argwhere(np.ones((4, 5, 3)))) + 2
    pattern = np.sin(voxels[:, 0]) * voxels[:, 1] * np.cos(voxels[:, 2])
    signal = pattern[:, None] * rng.normal(size=(2, 1, 30))
    dataset = Dataset(
        curves=rng.normal(signal, 0.1) + rng.normal(0, 100, (2, 60, 1)),  # a baseline per scan
        time=np.arange(30.0),
        sites=pd.DataFrame(voxels, columns=list("ijk")).assign(site=range(60), region="all"),
        samples=pd.DataFrame({"sample": ["a", "b"]}),
        geometry=Volume((8, 8, 8), np.eye(4)),
    )
    component = analyse(dataset, "fpca", components=2).maps["components"][0]
    assert abs(component @ pattern) > 0.999 * np.linalg.norm(pattern)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "surface"}, "needs data on vertices"),
        ({"kind": "ordinary", "variation": "phase"}, "needs `kind: elastic`"),
        ({"components": 12}, "more than the 12 curves"),
    ],
)
def test_settings_that_do_not_fit_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        analyse(BUMPS, "fpca", **{"components": 2} | settings)


def test_subjects_keep_the_vertices_that_others_lack():
    layout = SurfaceModel("patches").layout(2)
    whole = Dataset(curves=np.arange(2 * 10242.0).reshape(2, -1, 1), **vars(layout))
    parts = [
        whole.select_samples([k]).select_sites(kept) for k, kept in enumerate([[7, 9], [3, 7]])
    ]
    joined = join(parts)
    assert joined.sites["vertex"].tolist() == [3, 7, 9]
    np.testing.assert_array_equal(joined.curves[..., 0], [[np.nan, 7, 9], [10245, 10249, np.nan]])


def test_the_three_way_comparison():
    settings = {"replicates": 2, "samples": 20, "signal": "patches", "noise": 4, "noise_passes": 0}
    result = analyse(None, "surface_study", **settings)
    angles = result.summary["median_subspace_angle"]
    assert max(angles["surface"], angles["heat_kernel"]) < angles["plain"] / 2
    assert [plot.name for plot in study_plots.plots(result)] == ["components", "angles"]
