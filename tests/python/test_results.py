import json

import matplotlib
import numpy as np
import pandas as pd
import pytest

import boldwarp as bw
from boldwarp.data.dataset import Layout, Surface, Volume

matplotlib.use("Agg")
SIMULATE = {"model": "curves", "curves": 8, "points": 41}


@pytest.fixture(scope="module")
def result():
    return bw.analyse(bw.read(simulate=SIMULATE, seed=3), "register", seed=3)


def test_a_notebook_gives_a_studys_numbers_and_files(result, run_study, tmp_path):
    study = {
        "datasets": {"data": {"simulate": SIMULATE}},
        "analyses": {"x": {"method": "register"}},
    }
    folder = run_study(study | {"seed": 3}) / "x"
    stored = bw.load(folder / "result.nc")
    assert stored.findings == result.findings
    np.testing.assert_allclose(stored.curves["warps"], result.curves["warps"], atol=1e-12)
    assert stored.plot().axes
    saved = {path.name for path in result.save(tmp_path / "saved")}
    assert saved >= {path.name for kind in ("csv", "png") for path in folder.rglob(f"*.{kind}")}


def test_save_replaces_only_its_own_files(result, tmp_path):
    result.save(tmp_path)
    result.save(tmp_path)
    assert json.loads((tmp_path / "summary.json").read_text())["findings"] == result.findings
    (tmp_path / "warps.csv").write_text("mine")
    with pytest.raises(bw.InputError, match=r"warps\.csv exists"):
        result.save(tmp_path)
    assert (tmp_path / "warps.csv").read_text() == "mine"
    assert bw.load(tmp_path / "result.nc").summary == json.loads(json.dumps(result.summary))


def test_a_figure_of_one_panel_goes_on_given_axes():
    from matplotlib import pyplot

    found = bw.analyse(bw.read(simulate={"model": "groups"}), "compare", permutations=19)
    _, (left, right) = pyplot.subplots(1, 2)
    assert found.plot("tests", ax=right) is right
    assert right.has_data()
    assert not left.has_data()
    with pytest.raises(bw.InputError, match="one panel"):
        found.plot("means", ax=left)
    with pytest.raises(bw.InputError, match="did you mean 'tests'"):
        found.plot("test")
    pyplot.close("all")


def test_results_and_datasets_fit_a_screen(result):
    for value in (result, result.layout, bw.read(simulate=SIMULATE)):
        assert len(repr(value).splitlines()) < 25
    page = bw.Result(findings=["<b>"])._repr_html_()
    assert "&lt;b&gt;" in page
    assert "data:image/png" in result._repr_html_()


def test_maps_become_images():
    def mapped(geometry, **sites):
        table = pd.DataFrame({"site": ["a", "b"], "region": "all"} | sites)
        layout = Layout(time=np.arange(2.0), sites=table, samples=table[:0], geometry=geometry)
        return bw.Result(maps={"delay": np.array([3.0, 4.0])}, layout=layout).image("delay")

    image = mapped(Volume((2, 2, 1), np.diag([2.0, 2, 2, 1])), i=[0, 1], j=[1, 0], k=0)
    assert (image.get_fdata()[1, 0, 0], image.affine[0, 0]) == (4, 2)
    mesh = Surface(
        np.r_[np.eye(3), -np.eye(3)], np.arange(6).reshape(2, 3), {"left": 3, "right": 3}
    )
    np.testing.assert_array_equal(
        mapped(mesh, vertex=[0, 4]).data.parts["right"], [np.nan, 4, np.nan]
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bw.read(curves="absent.csv"), "absent.csv does not exist"),
        (lambda: bw.read(curvs="a.csv"), "did you mean 'curves'"),
        (lambda: bw.read(simulate=SIMULATE, fwhm=4), "`fwhm` does nothing"),
        (lambda: bw.analyse(np.eye(5), "regster"), "did you mean 'register'"),
        (lambda: bw.analyse(np.eye(5), "register", penalty="high"), "must be a number, or auto"),
        (lambda: bw.analyse(None, "register"), "needs data"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(bw.InputError, match=message):
        call()
