import tracemalloc

import nibabel
import numpy as np
import pandas as pd

from boldwarp.data.dataset import Layout, Volume
from boldwarp.data.result import Result
from boldwarp.io.outputs import write_outputs
from boldwarp.study.check import check_study


def test_a_latex_exhibit_keeps_names_as_typed(finished):
    rows = (finished.output / "exhibits" / "scores.tex").read_text().splitlines()
    cells = {cell.strip() for row in rows for cell in row.split("&")}
    assert {"NA", "001", "=1+1"} <= cells


def test_a_series_on_a_fine_grid_is_written_a_volume_at_a_time(tmp_path):
    shape, rng = (91, 109, 91), np.random.default_rng(0)
    voxels = np.unravel_index(rng.choice(np.prod(shape), 100, replace=False), shape)
    sites = pd.DataFrame(dict(zip("ijk", voxels, strict=True))).assign(site=range(100), region="a")
    layout = Layout(
        time=2.0 * np.arange(30),
        sites=sites,
        samples=pd.DataFrame({"sample": ["s"]}),
        geometry=Volume(shape, np.diag([2.0, 2, 2, 1])),
    )
    curves = rng.normal(size=(1, 100, 30)).astype("f4")
    write_outputs(Result(maps={"first": curves[0, :, 0]}, layout=layout), tmp_path)
    tracemalloc.start()
    (path,) = write_outputs(Result(curves={"aligned": curves}, layout=layout), tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * np.prod(shape) * 4
    image = nibabel.load(path)
    assert image.header.get_zooms() == (2, 2, 2, 2)
    np.testing.assert_array_equal(np.asarray(image.dataobj)[voxels], curves[0])


def test_the_prepare_group_asks_for_both_steps_before_either_has_run(new_project, tmp_path):
    project = new_project(tmp_path, exhibits={})
    with (tmp_path / "bumps.csv").open("r+b") as file:
        file.truncate(50 * 2**20)
    with project.planned() as run:
        (job,) = run.plan.rules["preprocess"].jobs.values()
        assert job.memory() == job.cost.memory + 50 * job.cost.memory_per_mb
        assert job.memory(attempt=2) == 2 * job.memory()


def test_unequal_runs_are_stated_as_a_range(new_project, tmp_path):
    rng = np.random.default_rng(0)
    for name, length in (("a", 30), ("b", 45)):
        table = pd.DataFrame(rng.normal(size=(length, 3)), columns=["left", "right", "middle"])
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "scans.csv").write_text("subject,file\na,a.csv\nb,b.csv\n")
    project = new_project(tmp_path, datasets={"d": {"scans": "scans.csv", "tr": 2}}, exhibits={})
    assert "3 sites x 30 to 45 points" in check_study(project.load())[1][0]
    page = (project.run(skip=("fpca", "tables", "figures")).output / "report.html").read_text()
    assert "2 runs of 30 to 45 volumes and 3 sites" in page
