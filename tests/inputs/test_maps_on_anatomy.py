"""Maps of voxels land on the right side of the right picture, and names draw in any script."""

import warnings

import numpy as np
import pytest

import boldwarp as bw
from boldwarp.io import store
from boldwarp.plotting.maps import map_figure
from boldwarp.plotting.slices import choose_slices
from boldwarp.plotting.style import Plot, panels, save_plots

SWAPPED = np.array([[0, 0, -2.0, 2], [2, 0, 0, -4], [0, -2, 0, 6], [0, 0, 0, 1]])


@pytest.mark.parametrize("affine", [None, np.diag([-2.0, 2, 2, 1]), SWAPPED])
def test_the_heads_right_and_front_are_the_pages_right_and_top(bench, affine):
    x, y, _ = np.indices((40, 40, 40)) - 20.0
    own = np.eye(4) - 20 * np.pad(np.ones((3, 1)), ((0, 1), (3, 0)))
    anatomy = bench.image("t1.nii", 100 + x + 2 * y, own)
    dataset = bench.read(bold=bench.image("a.nii", bench.noise(), affine), anatomy=anatomy)
    figure = map_figure((dataset.sites["x"] + 2 * dataset.sites["y"]).to_numpy(), dataset, "place")
    for panel in figure.axes[0].child_axes:
        behind, shown = (image.get_array() for image in panel.images)
        assert (np.diff(shown, axis=1) > 0).all()
        assert (np.diff(shown, axis=0) < 0).all()
        assert behind[40, -40] > behind[40, 40] > behind[-40, 40]
        sides = {text.get_text(): text.get_position()[0] for text in panel.texts}
        assert sides["L"] < sides["R"]


def test_which_picture_a_scan_carries(bench):
    plain = bench.read(bold=bench.image("a.nii", bench.noise()))
    store.save(plain, bench.folder / "a.nc")
    assert bw.load(bench.folder / "a.nc").geometry.anatomy.name == "the mean volume"
    mni = bench.read(bold=bench.run("01"))
    assert mni.geometry.anatomy is None
    assert "MNI152 template" in map_figure(np.zeros(90), mni, "zero").axes[0].get_xlabel()
    bench.image("sub-2/anat/sub-2_desc-preproc_T1w.nii", bench.noise()[..., 0])
    own = bench.image("sub-2/func/sub-2_space-T1w_desc-preproc_bold.nii", bench.noise())
    assert bench.read(bold=own).geometry.anatomy.name == "the anatomy"


def test_slices_hold_the_peak_and_are_set_apart():
    levels = np.repeat(np.arange(90), 50)
    chosen = choose_slices(levels, np.where(levels == 71, 1.0, 0.1))
    assert 71 in chosen
    assert np.diff(chosen).min() > 4
    assert np.ptp(chosen) > 60


def test_a_map_gets_a_viewer_that_needs_no_network_and_keeps_text_as_text(bench):
    dataset = bench.read(bold=bench.image("a.nii", bench.noise()))
    plot = Plot("delay", map_figure(np.arange(90.0), dataset, "</script><b>"), "")
    ((_, paths),) = save_plots(lambda _: [plot], None, bench.folder)
    page = paths[-1].read_text()
    assert "brainsprite" in page
    assert "</script><b>" not in page
    assert 'src="http' not in page


def test_names_in_any_script_draw(tmp_path):
    def plots(_):
        figure, (axes,) = panels()
        axes.bar(["東京", "서울", "दिल्ली", "กรุงเทพ", "القاهرة"], range(5))
        axes.set_title("温度")
        axes.set_yticks([0, 1], ["低", "高"])
        axes.legend(["気温"])
        yield Plot("names", figure, "")

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        assert len(list(save_plots(plots, None, tmp_path))) == 1
