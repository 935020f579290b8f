"""`boldwarp-bids`, on subjects whose response is late by a known time."""

import json

import nibabel
import numpy as np
import pytest
from scipy.stats import gamma

from boldwarp.bids_cli import main

ONSETS = np.cumsum(np.random.default_rng(0).uniform(8, 16, 18)).round(1)
MAP = "task-tap_space-MNI152NLin2009cAsym_res-2_desc-delay_boldmap.nii.gz"


@pytest.fixture
def project(bench, monkeypatch):
    monkeypatch.setattr("boldwarp.study.bids_app.page", lambda result: "")  # drawing is slow
    for subject, delay in {"01": 0.5, "02": 1.0, "03": 1.5}.items():
        since = 2.0 * np.arange(120) - ONSETS[:, None] - delay
        response = (gamma.pdf(since, 6) - gamma.pdf(since, 16) / 6).sum(axis=0)
        bench.run(subject, data=bench.noise(120) + 600 * response)
        events = "onset\tduration\ttrial_type\n" + "".join(f"{t}\t0\ttap\n" for t in ONSETS)
        bench.text(f"sub-{subject}/func/sub-{subject}_task-tap_run-01_events.tsv", events)
    return bench.folder


def delay(path):
    return np.nanmedian(nibabel.load(path).get_fdata())


def test_participants_and_then_their_group(project):
    out = project / "derivatives" / "boldwarp"
    assert main([str(project), str(out), "participant", "--participant_label", "01", "sub-03"]) == 0
    assert [path.name for path in sorted(out.glob("sub-*/"))] == ["sub-01", "sub-03"]
    own = out / "sub-03" / "func" / f"sub-03_{MAP.replace('_space', '_run-1_space')}"
    assert delay(own) == pytest.approx(1.5, abs=0.1)
    assert json.loads((out / "dataset_description.json").read_text())["DatasetType"] == "derivative"
    fits = {path: path.stat().st_mtime_ns for path in out.glob("sourcedata/*/fits/*/*.nc")}
    assert main([str(project), str(out), "group"]) == 0
    assert delay(out / MAP) == pytest.approx(1.0, abs=0.1)
    assert len(fits) == 2
    assert all(path.stat().st_mtime_ns == made for path, made in fits.items())

    (out / "task-tap.html").write_text("my notes")
    with pytest.raises(SystemExit, match=r"task-tap\.html exists"):
        main([str(project), str(out), "group"])


@pytest.mark.parametrize(
    ("output", "more", "message"),
    [
        (".", [], "holds another dataset"),
        ("derivatives/fmriprep", [], "holds another dataset"),
        ("out", ["--participant-label", "07"], "no scan in .* has '07'"),
        ("out", ["--task", "tab"], "did you mean 'tap'"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(project, output, more, message):
    before = set(project.rglob("*"))
    with pytest.raises(SystemExit, match=message):
        main([str(project), str(project / output), "participant", *more])
    assert set(project.rglob("*")) == before


def test_settings_come_from_a_file_and_paths_start_there(project, bench):
    bench.image("code/mask.nii", (np.indices(bench.shape)[0] < 2).astype(np.uint8))
    config = bench.text("code/a.yaml", "dataset: {mask: mask.nii}\nanalysis: {spatial: no}\n")
    arguments = [project, project / "out", "participant", "--config", project / config]
    assert main([*map(str, arguments), "--participant-label", "1"]) == 0
    (path,) = project.glob("out/sub-01/func/*desc-delay_boldmap.nii.gz")
    assert np.isfinite(nibabel.load(path).get_fdata()).sum() == 36
    about = json.loads(path.with_suffix("").with_suffix(".json").read_text())
    assert about["Settings"]["spatial"] is False
