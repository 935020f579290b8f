import shutil
import subprocess
import sys

import numpy as np
import pytest

from boldwarp._utils.errors import InputError
from boldwarp.io import store
from boldwarp.io.read import read_part
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.study.parts import find_parts

PREP = "derivatives/fmriprep"


@pytest.fixture
def cohort(bench):
    for subject, run in [("01", 1), ("01", 2), ("02", 1)]:
        bench.run(subject, run)
    bench.text(
        "participants.tsv",
        "participant_id\tgroup\tage\nsub-02\tcontrol\tn/a\nsub-01\tpatient\t31\n",
    )
    return bench


def test_fmriprep_runs_find_their_raw_events_and_labels(cohort):
    dataset = cohort.read(bids=PREP, label_column="group", confounds="motion")
    assert dataset.samples[["sample", "label", "group"]].to_numpy().tolist() == [
        ["sub-01_task-tap_run-1", "patient", "sub-01"],
        ["sub-01_task-tap_run-2", "patient", "sub-01"],
        ["sub-02_task-tap_run-1", "control", "sub-02"],
    ]
    np.testing.assert_array_equal(dataset.samples["age"].to_numpy(), [31, 31, np.nan])
    assert dataset.time[1] == 2
    assert dataset.events.groupby("sample").size().tolist() == [2, 2, 2]
    assert dataset.quality["mean_fd"].tolist() == pytest.approx([0.1] * 3)


def test_adding_a_subject_changes_no_other_part(cohort):
    before = cohort.parts(bids=PREP)
    cohort.run("03")
    with (cohort.folder / "participants.tsv").open("a") as file:
        file.write("sub-03\tcontrol\t20.5\n")
    after = cohort.parts(bids=PREP)
    assert list(after) == ["sub-01", "sub-02", "sub-03"]
    assert repr([after[name] for name in before]) == repr(list(before.values()))


def test_the_nearest_sidecar_wins_and_others_do_not_apply(bench):
    for session in "ab":
        bench.image(f"sub-1/ses-{session}/func/sub-1_ses-{session}_task-x_bold.nii", bench.noise())
    bench.text("task-x_bold.json", '{"RepetitionTime": 3, "StartTime": 0.5}')
    bench.text("task-y_bold.json", '{"RepetitionTime": 9}')
    bench.text("sub-1/ses-b/sub-1_ses-b_task-x_bold.json", '{"RepetitionTime": 1}')
    assert bench.read(bids=".", entities={"session": "a"}).time[:2].tolist() == [0.5, 3.5]
    assert bench.read(bids=".", entities={"ses": "ses-b"}).time[:2].tolist() == [0.5, 1.5]
    with pytest.raises(InputError, match="different time axes"):
        bench.read(bids=".")


def test_scans_of_several_kinds_must_be_chosen_among(cohort):
    for path in list(cohort.folder.glob(f"{PREP}/*/func/*space-*")):
        shutil.copy(path, str(path).replace(cohort.space, "space-T1w"))
    with pytest.raises(InputError, match="space: MNI152NLin2009cAsym, T1w"):
        cohort.parts(bids=PREP)
    with pytest.raises(InputError, match="did you mean 'MNI152NLin2009cAsym'"):
        cohort.parts(bids=PREP, entities={"space": "MNI152NLin2009"})
    with pytest.raises(InputError, match="not in one space"):
        cohort.parts(bids=PREP, entities={"space": "T1w"})
    (part,) = cohort.parts(bids=PREP, entities={"space": "T1w", "subject": 1, "run": "02"}).values()
    assert not any("MNI" in file for file in part.files)
    assert sum("brain_mask" in file for file in part.files) == 1


def test_subjects_on_different_grids_are_refused(cohort):
    cohort.run("02", affine=cohort.affine + np.eye(4, k=3))
    with pytest.raises(InputError, match=r"sub-02.* are not in one space"):
        cohort.read(bids=PREP)
    assert "not in one space" in cohort.check(bids=PREP)[0][0]


def test_other_brain_masks_and_lengths_join_without_shifting(bench):
    masks, data = np.ones((2, *bench.shape), np.uint8), [bench.noise(20), bench.noise(15)]
    masks[0, 0], masks[1, :, 0] = 0, 0
    for subject in range(2):
        bench.run(subject, data=data[subject], mask=masks[subject])
    curves, shared = bench.raw(bids=PREP).curves, masks.all(axis=0)
    np.testing.assert_array_equal(curves[0], data[0][shared])
    np.testing.assert_array_equal(curves[1, :, :15], data[1][shared])
    assert np.isnan(curves[1, :, 15:]).all()
    assert not np.isnan(bench.read(bids=PREP, keep_volumes=15).curves).any()


def test_one_poor_mask_does_not_silently_shrink_the_study(cohort):
    mask = np.zeros(cohort.shape, np.uint8)
    mask[0] = 1
    cohort.run("03", mask=mask)
    with pytest.raises(InputError, match="fewest are in 'sub-03"):
        cohort.read(bids=PREP)


def test_a_damaged_scan_is_excluded_by_name(cohort):
    path = cohort.folder / cohort.run("02")
    path.write_bytes(path.read_bytes()[:2000])
    dataset = cohort.read(bids=PREP)
    assert set(dataset.samples["subject"]) == {"sub-01"}
    assert dataset.exclusions["name"].tolist() == ["sub-02_task-tap_run-1"]
    problems, plan = cohort.check(bids=PREP)
    assert not problems
    assert "Left out: sub-02_task-tap_run-1" in "\n".join(plan)


@pytest.mark.parametrize("row", ["", "sub-03\tn/a\t20\n"])
def test_a_missing_label_names_the_subject(cohort, row):
    cohort.run("03")
    with (cohort.folder / "participants.tsv").open("a") as file:
        file.write(row)
    with pytest.raises(InputError, match=r"'sub-03'.*`exclude`"):
        cohort.parts(bids=PREP, label_column="group")
    dataset = cohort.read(bids=PREP, label_column="group", exclude="03")
    assert dataset.exclusions["name"].tolist() == ["sub-03_task-tap_run-1"]


def test_a_sample_sheet(bench):
    data = [bench.noise() for _ in range(3)]
    for folder, values in zip("abc", data, strict=True):
        bench.image(f"study/{folder}/run.nii", values, tr=2000)
    text = "File;Subject;Label;TR;dose\na/run.nii;007;no;1,5;2\n"
    text += "b/run.nii;../x;off;1,5;3\nc/run.nii;007;off;1,5;4\n"
    sheet = bench.text("study/scans.csv", text)
    assert list(bench.parts(scans=sheet)) == ["007", "%2E.%2Fx"]
    dataset = bench.raw(scans=sheet)
    assert dataset.samples[["sample", "group", "label", "dose"]].to_numpy().tolist() == [
        ["a/run", "007", "no", 2],
        ["c/run", "007", "off", 4],
        ["b/run", "../x", "off", 3],
    ]
    np.testing.assert_array_equal(dataset.curves[1], data[2].reshape(-1, 20))
    assert dataset.time[1] == 1.5
    bench.text(sheet, text + "a/../a/run.nii;8;no;1,5;2\n")
    with pytest.raises(InputError, match="twice"):
        bench.parts(scans=sheet)


def test_real_bids_folder(bench, shared_data):
    settings = {"bids": str(shared_data / "haxby_bids"), "entities": {"acq": "slice"}}
    dataset = bench.read(**settings, epochs={"length": 30}, classes=["face", "house"])
    assert dataset.curves.shape == (24, 530, 12)
    assert dataset.samples.groupby("group")["label"].agg(set).tolist() == [{"face", "house"}] * 12


@pytest.mark.parametrize(
    "file", ["test-v21_desc-confounds_timeseries", "test_desc-confounds_regressors"]
)
def test_real_confounds_match_nilearn(bench, shared_data, file):
    from nilearn.interfaces.fmriprep import load_confounds

    source = shared_data / "bids_metadata" / "fmriprep_confounds" / file
    volumes = len(source.with_suffix(".tsv").read_text().splitlines()) - 1
    bold = bench.folder / bench.run("01", data=bench.noise(volumes))
    (own,) = bold.parent.glob("*.tsv")
    own.unlink()
    for suffix in (".tsv", ".json"):
        name = own.stem.replace("timeseries", file.rpartition("_")[2])
        shutil.copy(source.with_suffix(suffix), own.with_name(name + suffix))
    read = bench.raw(bids=PREP, confounds=["motion24", "wm_csf", "compcor"]).confounds
    strategy = ("motion", "wm_csf", "high_pass", "compcor")
    expected, kept = load_confounds(str(bold), strategy, n_compcor=5, demean=False)
    np.testing.assert_allclose(read[expected.columns][1:], expected[1:])
    cleaned = bench.read(bids=PREP, confounds="wm_csf")
    np.testing.assert_array_equal(np.flatnonzero(~np.isnan(cleaned.curves[0, 0])), kept)


def test_listing_a_table_or_a_scan_imports_no_heavy_library(bench):
    bench.study(bold="a.nii")
    script = (
        "import sys; from boldwarp.study import load, parts;"
        "parts.find_parts(load.load_study('study.yaml').datasets['d']);"
        "sys.exit(bool({'numpy', 'pandas', 'nibabel'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=bench.folder).returncode == 0


def test_a_sheet_of_tables_joins_sites_by_name_and_keeps_groups_together(bench):
    bench.text("a.csv", "V1,M1\n1.5,9\n7.5,2\n2.5,8\n6.5,1\n3.5,7\n4.5,6\n")
    bench.text("b.tsv", "M1\tV1\n4.5\t1\n0.5\t5\n9.5\t2\n1.5\t4\n2.5\t3\n")
    sheet = bench.text("s.csv", "file,label,group\na.csv,before,Ann\nb.tsv,after,Ann\n")
    dataset = bench.read(scans=sheet, tr=2)
    np.testing.assert_array_equal(
        dataset.curves[:, 0], [[1.5, 7.5, 2.5, 6.5, 3.5, 4.5], [1, 5, 2, 4, 3, np.nan]]
    )
    assert dataset.samples["group"].tolist() == ["Ann", "Ann"]
    assert "2 samples x 2 sites x 5 to 6 points" in bench.check(scans=sheet, tr=2)[1][0]


def test_parts_without_samples_survive_their_files(cohort):
    (cohort.folder / cohort.run("03")).write_bytes(b"")
    cohort.run("04", motion=0.9)
    settings = cohort.study(bids=PREP, scrub=0.5, exclude="02").datasets["d"]
    for name, part in find_parts(settings).items():
        store.save(read_part(part.spec), path := cohort.folder / f"{name}.nc")
        store.save(preprocess(store.load(path), Preprocessing.of(settings)), path)
    dataset = store.load_dataset(paths := sorted(cohort.folder.glob("*.nc")))
    assert set(dataset.samples["subject"]) == {"sub-01"}
    assert [name[:6] for name in dataset.exclusions["name"]] == ["sub-02", "sub-03", "sub-04"]
    assert store.load_tables(paths, "quality")["included"].tolist() == [True, True, False]
