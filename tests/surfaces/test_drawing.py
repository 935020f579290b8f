import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from boldwarp.data.dataset import Layout, Surface
from boldwarp.meshes import fsaverage5, surface_sites
from boldwarp.methods.fpca.checks import problems
from boldwarp.methods.fpca.settings import Settings
from boldwarp.plotting.surfaces import draw_surface


def drawn(mesh, values):
    sites = surface_sites(mesh, np.arange(len(values)))
    layout = Layout(time=np.zeros(1), sites=sites, samples=pd.DataFrame(), geometry=mesh)
    figure = Figure((6, 2.5))
    draw_surface(figure, values, layout, "value", "bwr", -1, 1)
    return figure, layout


@pytest.mark.parametrize(("side", "turn"), [("left", 1), ("right", 1), ("left", -1)])
def test_each_view_shows_the_near_side_however_the_triangles_wind(side, turn):
    vertices, faces = fsaverage5(side, "infl")
    lateral = np.sign(vertices[:, 0] - vertices[:, 0].mean()) * (1 if side == "right" else -1)
    figure = drawn(Surface(vertices, faces[:, ::turn], {side: len(vertices)}), lateral)[0]
    pixels = np.flipud(
        np.frombuffer(FigureCanvasAgg(figure).print_to_buffer()[0], np.uint8).reshape(250, 600, 4)
    )
    for axes, view, channel in zip(figure.axes, ("lateral", "medial"), (0, 2), strict=False):
        x, y = axes.transAxes.transform((0.5, 0.5)).astype(int)
        assert axes.get_title("center") == f"{side} {view}"
        assert np.flatnonzero(pixels[y, x, :3]).tolist() == [channel]


def test_without_a_mesh_maps_are_histograms_and_components_ask_for_one():
    figure, layout = drawn(
        Surface(np.zeros((9, 3)), np.empty((0, 3), int), {"left": 9}), np.arange(9.0)
    )
    assert sum(bar.get_height() for bar in figure.axes[0].patches) == 9
    assert "`mesh`" in next(problems(layout, Settings()))
