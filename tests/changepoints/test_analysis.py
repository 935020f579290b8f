"""The `changepoints` and `change_study` methods, in memory and through the workflow."""

import json
from dataclasses import replace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

import boldwarp as bw
from boldwarp.changepoints.cohort import decided
from boldwarp.data.dataset import Dataset
from boldwarp.methods.changepoints.figures import plots
from boldwarp.paper.change_study import analysis as change_study
from boldwarp.paper.change_study import figures as study_figures
from boldwarp.paper.change_study.cohort import scored
from boldwarp.paper.change_study.settings import Settings as StudySettings
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.simulation import resting
from boldwarp.simulation.fields import resting_noise
from boldwarp.simulation.settings import RestingSettings


def run(dataset, **changes):
    return bw.analyse(dataset, "changepoints", seed=1, **{"resamples": 999} | changes)


def cohort(**changes):
    return resting.simulate(RestingSettings(side=6, **changes), 1, 0)


def table_of(curves, names):
    sites = pd.DataFrame({"site": list(map(str, names)), "region": "all"})
    time, samples = np.arange(float(curves.shape[1])), pd.DataFrame({"sample": ["all"]})
    return Dataset(curves=curves[None], time=time, sites=sites, samples=samples)


def test_a_preprocessed_cohort_gives_up_its_changes():
    dataset, truth = cohort(subjects=30, corrupt=1)
    result = scored(run(preprocess(dataset, Preprocessing())), truth)
    mean = result.summary["against_truth"]["mean"]
    assert mean["found"] >= 0.9 * mean["planted"]
    assert mean["false_discoveries"] <= 2
    assert mean["median_end_error"] <= 1
    assert result.summary["excluded"] == ["sub-031"]
    assert not result.tables["tests"]["high_passed"].any()
    assert float(result.arrays["density"].sum()) / 100**2 == pytest.approx(1)
    assert {"bootstrap", "locations", "location_density"} <= {plot.name for plot in plots(result)}


def test_short_constant_and_padded_runs_are_each_dealt_with():
    dataset, truth = cohort(subjects=3, mean_share=1, shift=6)
    dataset.curves[0, :, 20:] = dataset.curves[2, :, 190:] = dataset.curves[2, :, :3] = np.nan
    dataset.curves[1] = 5
    result = run(dataset, tests=["mean"])
    assert result.summary["excluded"] == ["sub-001 (mean)", "sub-002 (mean)"]
    row, planted = result.summary["tests"]["mean"], truth.isel(sample=2)
    assert (row["frames"], row["start_frame"]) == (190, planted["start"])
    assert row["stop_time"] == 2 * planted["stop"]
    with pytest.raises(bw.InputError, match=r"Nothing is left.*too short"):
        run(dataset.select_samples(np.array([0])))


def test_the_order_of_the_voxels_does_not_matter():
    dataset, _ = cohort(subjects=1)
    shuffled = dataset.select_sites(np.random.default_rng(0).permutation(6**3))
    pd.testing.assert_frame_equal(run(dataset).tables["tests"], run(shuffled).tables["tests"])


def test_the_pipelines_own_high_pass_is_owned_up_to():
    dataset, _ = cohort(subjects=1, mean_share=0)
    result = run(preprocess(dataset, Preprocessing(high_pass=0.008)))
    assert result.summary["tests"]["mean"]["conclusion"] == "cannot tell"
    assert "high-pass" in result.warnings[0]


def test_benjamini_hochberg_works_test_by_test():
    tests = pd.DataFrame({"sample": list("abcdabcd"), "test": np.repeat(["mean", "covariance"], 4)})
    p = [0.01, 0.02, 0.04, 0.5, 0.03, 0.4, 0.6, 0.8]
    table = decided(tests.assign(statistic=1.0, p=p, start_frame=7, high_passed=False), 0.05)
    np.testing.assert_allclose(
        table["p_adjusted"], [0.04, 0.04, 0.16 / 3, 0.5, 0.12, 0.8, 0.8, 0.8]
    )
    assert table["start_frame"].notna().tolist() == [True] * 2 + [False] * 6


def test_a_table_is_read_the_right_way_round_or_refused():
    noise = np.random.default_rng(0).normal(size=(40, 60))
    curves = 5 * np.sin(np.arange(60) / 10) + noise
    assert run(table_of(noise, range(40))).summary["sequence"] == "frames"
    assert run(table_of(curves, range(1950, 1990)), elastic=False).summary["sequence"] == "curves"
    with pytest.raises(bw.InputError, match="read in two ways"):
        run(table_of(curves, range(40)))
    with pytest.raises(bw.InputError, match="not in their order"):
        run(table_of(curves, range(1990, 1950, -1)))


def test_sydney_warms_from_about_1957(shared_data):
    years = pd.read_csv(shared_data / "sydney_tmin/sydney_365x153.csv", index_col=0).T
    result = run(table_of(years.to_numpy(), years.index))
    tests = result.summary["tests"]
    assert tests["mean"]["conclusion"] == tests["amplitude"]["conclusion"] == "change"
    assert abs(int(tests["mean"]["start_curve"]) - 1957) <= 2
    assert "curves" in {plot.name for plot in plots(result)}


@pytest.mark.parametrize(("table", "shape"), [("size", (2, 8)), ("power", (6, 10))])
def test_studies_do_not_depend_on_their_batches(table, shape):
    settings = StudySettings(table=table, noises=["iid"])
    whole = change_study.run_replicates(settings, 1, [0, 1])
    batches = [change_study.run_replicates(settings, 1, [i]) for i in (0, 1)]
    pd.testing.assert_frame_equal(whole, pd.concat(batches, ignore_index=True))
    result = change_study.collect(whole, settings)
    assert result.tables[table].shape == shape
    assert [plot.name for plot in study_figures.plots(result)] == [table]


def test_a_cohort_of_files_end_to_end(tmp_path, run_study, command):
    rng = np.random.default_rng(0)
    for name, shift in (("ann", 40), ("rerun", 0), ("dee", 0)):
        volumes = 1000 + 10 * resting_noise(rng, "drifting", 120, side=6)
        volumes[40:80, :3, :3] += shift
        nib.save(nib.Nifti1Image(np.moveaxis(volumes, 0, -1), np.eye(4)), tmp_path / f"{name}.nii")
    (tmp_path / "cat.nii").write_bytes((tmp_path / "dee.nii").read_bytes()[:5000])
    sheet = "subject,run,bold\nann,1,ann.nii\nann,2,rerun.nii\ncat,1,cat.nii\n"
    (tmp_path / "scans.csv").write_text(sheet)
    study = {
        "datasets": {"rest": {"scans": "scans.csv", "tr": 2}},
        "analyses": {
            "changes": {"method": "changepoints", "resamples": 999},
            "power": {"method": "change_study", "table": "power", "replicates": 2},
        },
    }
    output = run_study(study, "--until", "tables")
    summary = json.loads((output / "changes/summary.json").read_text())
    assert (summary["samples"], len(summary["excluded"])) == (2, 1)
    assert "cat" in summary["warnings"][0]
    changed = pd.read_csv(output / "changes/tests.csv").query("conclusion == 'change'")
    assert changed[["test", "start_time", "stop_time"]].to_numpy().tolist() == [["mean", 80, 160]]
    (path,) = output.glob("changes/samples/ann*/delta.nii.gz")
    delta = nib.load(path).get_fdata()
    assert [delta[:3, :3].mean(), delta[3:].mean()] == pytest.approx([4, 0], abs=0.6)
    assert (output / "power/power.csv").exists()

    (tmp_path / "scans.csv").write_text(sheet + "dee,1,dee.nii\n")
    planned = command("boldwarp", "run", "study.yaml", "--dry-run")
    log = planned.stdout + planned.stderr
    assert "rule change_tests" in log


def test_every_change_gets_its_row_its_date_and_its_map():
    series = np.random.default_rng(0).normal(size=(6, 200))
    series[:2] += np.repeat([0, 4, 10], [60, 70, 70])
    data = replace(table_of(series, "abcdef"), time_unit="day", time_origin="2020-01-01")
    result = run(data, tests=["mean"])
    assert result.tables["segments"]["start_date"].tolist()[1:] == ["2020-03-01", "2020-05-10"]
    expected = np.outer([4, 6], np.arange(6) < 2)
    assert result.maps["delta_mean"] == pytest.approx(expected, abs=1)
    assert "changed twice" in result.findings[0]
    assert "2020-05-10" in result.findings[0]
    assert {"changes", "delta_mean"} <= {plot.name for plot in plots(result)}


def test_a_partial_last_year_is_left_out():
    curves = 10 * np.sin(np.arange(60) / 10) + np.random.default_rng(0).normal(size=(41, 60))
    curves[-1, 40:] = np.nan
    part, whole = (
        run(table_of(x, range(1950, 1950 + len(x))), elastic=False) for x in (curves, curves[:-1])
    )
    assert part.summary["excluded"] == ["1990"]
    assert part.tables["tests"]["p"].tolist() == whole.tables["tests"]["p"].tolist()
