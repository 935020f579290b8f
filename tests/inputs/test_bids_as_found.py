"""Folders and files as fMRIPrep's versions, XCP-D and the atlases' makers leave them."""

import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import nibabel
import numpy as np
import pandas as pd
import pytest
import yaml
from nibabel.cifti2 import BrainModelAxis, Cifti2Image, LabelAxis, ParcelsAxis, SeriesAxis
from nibabel.gifti import GiftiDataArray, GiftiImage
from numpy.testing import assert_allclose, assert_array_equal

import boldwarp as bw
from boldwarp._utils.errors import InputError
from boldwarp.data.result import Result
from boldwarp.io.outputs import write_outputs

PREP, FUNC = "derivatives/fmriprep", "sub-01/func/sub-01_task-tap"
EVENTS = "onset\tduration\ttrial_type\n4\t6\tleft\n20\t6\tright\n"


def drafted(bench, path="."):
    """The first dataset that `init` drafts, which has passed the check."""
    assert bench.check_draft(path) == []
    return next(iter(yaml.safe_load(bench.draft(path))["datasets"].values()))


def tsv(bench, name, /, **columns):
    return bench.text(name, pd.DataFrame(columns).to_csv(sep="\t", index=False, na_rep="n/a"))


def gifti(bench, name, *arrays):
    (bench.folder / name).parent.mkdir(parents=True, exist_ok=True)
    darrays = [GiftiDataArray(np.ascontiguousarray(array, np.float32)) for array in arrays]
    GiftiImage(darrays=darrays).to_filename(bench.folder / name)
    return name


def test_a_draft_hides_no_difference_between_trs(bench):
    names = [bench.image(f"{tr}.nii", bench.noise(100), tr=tr) for tr in (2, 2.5, 0.8)]
    dataset = drafted(bench, bench.text("scans.csv", "\n".join(["bold", *names])))
    assert "tr" not in dataset
    assert bench.read(**dataset).quality["tr"].tolist() == [2, 2.5, 0.8]


def test_a_draft_asks_for_the_tr_when_the_events_outlast_the_headers(bench, shared_data):
    text = bench.draft(shared_data / "localizer")
    assert "events go on to 296.7 s" in text
    (dataset,) = yaml.safe_load(text)["datasets"].values()
    found = [Path(dataset[key]).name for key in ("events", "atlas", "anatomy")]
    assert (dataset["tr"], found) == (None, ["events.tsv", "atlas.nii.gz", "anatomy.nii.gz"])
    assert "Set `tr`" in bench.check(**dataset)[0][0]
    assert not bench.check(**dataset | {"tr": 2.4})[0]


def test_the_rest_example_gives_each_scan_its_own_tr(bench, monkeypatch):
    examples = Path(__file__).parents[2] / "config" / "examples"
    scans = [bench.folder / bench.image(f"{tr}/a.nii", bench.noise(100), tr=tr) for tr in (2, 2.5)]
    files = SimpleNamespace(func=list(map(str, scans)), t_r=2.0)
    monkeypatch.setattr("nilearn.datasets.fetch_adhd", lambda **_: files)
    runpy.run_path(shutil.copy(examples / "fetch.py", bench.folder))["rest"]()
    dataset = yaml.safe_load((examples / "rest.yaml").read_text())["datasets"]["rest"]
    assert bench.read(**dataset).quality["tr"].tolist() == [2, 2.5]


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        (["echo-1_", "echo-2_", ""], {"echo": "none"}),
        (["part-mag_", "part-phase_", "part-imag_"], {"part": "mag"}),
        (["part-phase_", ""], {"part": "none"}),
    ],
)
def test_a_draft_takes_the_combined_magnitude_series(bench, kinds, expected):
    for kind in kinds:
        bench.image(f"{FUNC}_{kind}bold.nii", bench.noise())
    assert drafted(bench)["entities"] == expected


@pytest.mark.parametrize("raw", ["", "rawbids/", "sourcedata/raw/"])
@pytest.mark.parametrize("prep", [PREP, "derivatives/fmriprep-20.2.7/fmriprep"])
def test_derivatives_and_their_raw_folder_are_found(bench, raw, prep):
    bench.image(f"{raw}{FUNC}_bold.nii", bench.noise())
    bench.text(f"{raw}{FUNC}_events.tsv", EVENTS)
    bench.text("sourcedata/sub-01/1.dcm", "")
    bench.image(f"{prep}/{FUNC}_{bench.space}_desc-preproc_bold.nii", bench.noise())
    assert drafted(bench)["bids"] == prep
    assert bench.read(bids=prep).events["onset"].tolist() == [4, 20]


def test_labels_may_be_those_of_sessions(bench):
    tsv(bench, "participants.tsv", participant_id=["sub-1", "sub-2"], age=[20, 30])
    for subject, drugs in {"sub-1": ["yes", "no"], "sub-2": ["no", "yes"]}.items():
        sessions = {"session_id": ["ses-b", "ses-a"], "drug": drugs, "age": [41, 40]}
        tsv(bench, f"{subject}/{subject}_sessions.tsv", **sessions)
        for session in ("ses-a", "ses-b"):
            bench.image(f"{subject}/{session}/func/{subject}_{session}_bold.nii", bench.noise())
    samples = bench.read(bids=".", label_column="drug").samples
    assert samples["label"].tolist() == ["no", "yes", "yes", "no"]
    assert samples["age"].tolist() == [40, 41, 40, 41]
    assert samples["group"].tolist() == ["sub-1", "sub-1", "sub-2", "sub-2"]


def test_a_pattern_may_be_absent_from_a_run_but_a_slip_is_caught(bench):
    for subject in "12":
        bench.run(subject)
    (path,) = bench.folder.glob(f"{PREP}/sub-1/func/*.tsv")
    tsv(bench, path, motion_outlier00=np.eye(20)[7], spike=np.eye(20)[9])
    dataset = bench.read(bids=PREP, confounds=["motion_outlier*", "cosine*", "spi*"])
    assert [dataset.removed_from(i).shape[1] for i in (0, 1)] == [4, 2]
    assert_allclose(dataset.curves[0, :, 7], 0, atol=1e-4)
    assert not bench.check(bids=PREP, confounds=["motion_outlier*", "cosine*", "spi*"])[0]
    assert "'trnas*'" in bench.check(bids=PREP, confounds="trnas*")[0][0]
    with pytest.raises(InputError, match="trnas"):
        bw.read(bids=bench.folder / PREP, confounds="trnas*")


@pytest.mark.parametrize("bold", ["tsv/a.nii", "x_desc-smoothAROMAnonaggr_bold.nii.gz"])
def test_compcor_comes_from_the_table_and_its_json(bench, bold):
    names = [f"a_comp_cor_{n:02d}" for n in range(12)]
    table = tsv(bench, "tsv/c.tsv", **{n: bench.rng.normal(size=20) for n in [*names, "cosine00"]})
    settings = {"bold": bench.image(bold, bench.noise()), "confounds_file": table}
    assert "c.json" in bench.check(**settings, confounds="compcor")[0][0]
    masks = ["CSF"] * 3 + ["WM"] * 2 + ["combined"] * 7
    bench.text(
        "tsv/c.json", json.dumps({n: {"Mask": m} for n, m in zip(names, masks, strict=True)})
    )
    removed = bench.read(**settings, confounds="compcor").removed
    assert list(removed)[4:] == [*names[5:10], "cosine00"]


def test_a_confound_without_values_is_named(bench):
    table = tsv(bench, "c.tsv", csf=np.full(20, np.nan), white_matter=np.arange(20.0))
    with pytest.raises(InputError, match="'csf' is n/a in every row"):
        bench.read(
            bold=bench.image("a.nii", bench.noise()), confounds_file=table, confounds="wm_csf"
        )


def test_labels_stored_as_scaled_integers(bench):
    labels = bench.rng.choice([0.0, 17, 53, 2035], bench.shape)
    image = nibabel.Nifti1Image(labels, bench.affine, dtype=np.int16)
    image.to_filename(bench.folder / "atlas.nii")
    assert np.abs(nibabel.load(bench.folder / "atlas.nii").get_fdata() - labels).max() > 1e-3
    sites = bench.raw(bold=bench.image("a.nii", bench.noise()), atlas="atlas.nii").sites
    assert_array_equal(sites["region"].astype(int), labels[sites["i"], sites["j"], sites["k"]])


def test_an_atlas_that_starts_before_the_grid_and_has_templateflows_names(bench):
    labels, affine = bench.rng.integers(1, 4, (9, 9, 9)).astype(np.uint8), bench.affine.copy()
    affine[:3, 3] -= [4, 2, 6]
    atlas = bench.image("tpl-MNI_res-02_atlas-S_desc-3P_dseg.nii.gz", labels, affine)
    tsv(bench, "tpl-MNI_atlas-S_desc-3P_dseg.tsv", index=[1, 2, 3], name=list("abc"))
    tsv(bench, "tpl-MNI_atlas-S_desc-9P_dseg.tsv", index=[1, 2, 3], name=list("xyz"))
    sites = bench.raw(bold=bench.image("a.nii", bench.noise()), atlas=atlas).sites
    expected = labels[sites["i"] + 2, sites["j"] + 1, sites["k"] + 3]
    assert (len(sites), sites["region"].tolist()) == (90, ["abc"[n - 1] for n in expected])


@pytest.mark.parametrize("by", ["signal", "mask"])
def test_a_region_with_one_voxel_left_is_not_averaged(bench, by):
    labels, data = np.ones(bench.shape, np.uint8), bench.noise()
    labels[:2] = 2
    kept = labels == 1
    kept[0, 0, 0] = True
    settings = {"atlas": bench.image("atlas.nii", labels), "average_regions": True}
    if by == "mask":
        settings["mask"] = bench.image("mask.nii", kept.astype(np.uint8))
    else:
        data[~kept] = 0
    dataset = bench.read(bold=bench.image("a.nii", data), **settings)
    assert dataset.sites["site"].tolist() == ["1"]
    assert "only 1 of its 36" in dict(dataset.left_out)["region 2"]
    assert len(bench.read(bold="a.nii", min_coverage=0, **settings).sites) == 2


def test_schaefers_background_is_no_region(bench):
    names = ["Background+FreeSurfer_Defined_Medial_Wall", "7Networks_LH_Vis_1"]
    colours = np.array([[1, 1, 1, 0], [9, 9, 9, 0]])
    nibabel.freesurfer.write_annot(bench.folder / "lh.S.annot", np.arange(30) % 2, colours, names)
    bold = gifti(bench, "lh.func.gii", *bench.rng.normal(size=(8, 30)))
    assert list(bench.raw(bold=bold, atlas="lh.S.annot", tr=1).regions) == names[1:]


def test_regions_below_the_cortex_are_listed(bench):
    cortex = BrainModelAxis.from_mask(np.ones(30), name="CortexLeft")
    places = cortex + BrainModelAxis.from_mask(np.ones((2, 2, 2)), "ThalamusLeft", np.eye(4))
    series = Cifti2Image(bench.rng.normal(size=(8, 38)), (SeriesAxis(0, 1, 8), places))
    series.to_filename(bench.folder / "a.dtseries.nii")
    names = {key: (name, (0, 0, 0, 1)) for key, name in enumerate(["???", "V1", "thalamus"])}
    labels = Cifti2Image(np.repeat([[1.0, 2]], [30, 8], 1), (LabelAxis(["x"], [names]), places))
    labels.to_filename(bench.folder / "a.dlabel.nii")
    dataset = bench.raw(bold="a.dtseries.nii", atlas="a.dlabel.nii")
    assert list(dataset.regions) == ["V1"]
    assert dataset.left_out == [("region thalamus", "has no signal in the cortex of a")]


@pytest.mark.parametrize(("space", "placed"), [("fsaverage5", True), ("onavg_den-10k", False)])
def test_only_fsaverage5_gets_its_mesh_unasked(bench, space, placed):
    bold = gifti(bench, f"s_hemi-L_space-{space}_bold.func.gii", *bench.rng.normal(size=(4, 10242)))
    assert ("x" in bench.raw(bold=bold, tr=1).sites) == placed
    assert ("give `mesh`" in "\n".join(bench.check(bold=bold, tr=1)[1])) != placed


@pytest.mark.parametrize(("shape", "turned"), [((12, 100), 1), ((100, 12), 0), ((700, 642), 1)])
def test_a_gifti_with_one_array(bench, shape, turned):
    values = bench.rng.normal(size=shape).astype(np.float32)
    bold = gifti(bench, "lh.func.gii", values)
    assert_array_equal(bench.raw(bold=bold, tr=1).curves[0], values.T if turned else values)
    bench.image("mask.nii", np.ones(bench.shape, np.uint8))
    assert "mask.nii" not in bench.draft(bold)


@pytest.mark.parametrize("name", ["space-fsaverage5_hemi-{}", "bold_space-fsaverage5.{}"])
def test_surfaces_of_older_fmriprep(bench, name):
    for side in "LR":
        gifti(bench, f"{PREP}/{FUNC}_{name.format(side)}.func.gii", *bench.rng.normal(size=(20, 9)))
    bench.text(f"{FUNC}_bold.json", '{"RepetitionTime": 1.5}')
    dataset = bench.read(**drafted(bench))
    assert (dataset.geometry.hemispheres, dataset.time[1]) == ({"left": 9, "right": 9}, 1.5)


def test_volumes_masks_and_confounds_of_the_first_fmriprep(bench):
    run, mask = f"{PREP}/{FUNC}_bold", np.zeros(bench.shape, np.uint8)
    mask[:2] = 1
    for variant in ("", "_variant-smoothAROMAnonaggr"):
        bench.image(f"{run}_space-MNI152NLin2009cAsym{variant}_preproc.nii.gz", bench.noise())
    bench.image(f"{run}_space-MNI152NLin2009cAsym_brainmask.nii.gz", mask)
    names = ["CSF", "WhiteMatter", "X", "Y", "Z", "RotX", "RotY", "RotZ", "aCompCor00"]
    tsv(bench, f"{run}_confounds.tsv", **{name: bench.rng.normal(size=20) for name in names})
    assert drafted(bench)["confounds"] == ["motion", "wm_csf"]
    dataset = bench.read(bids=PREP, confounds=["motion", "wm_csf", "compcor"])
    assert (len(dataset.sites), set(list(dataset.removed)[4:])) == (36, set(names))


def test_a_folder_of_subjects_tables_is_told_the_way(bench):
    tsv(bench, "sub-01/series.tsv", V1=np.arange(9.0))
    with pytest.raises(InputError, match=r"like sub-01/series\.tsv.*`scans:`"):
        bench.draft(".")


@pytest.mark.parametrize("link", [True, False])
def test_a_file_that_datalad_has_not_fetched(bench, link):
    path = bench.folder / bench.text(f"{FUNC}_bold.nii.gz", "/annex/objects/MD5E-s1--0.nii.gz\n")
    if link:
        path.unlink()
        path.symlink_to("../../.git/annex/objects/x")
    for given in (".", path):
        with pytest.raises(InputError, match="datalad get"):
            bench.draft(given)


def test_written_files_keep_their_times_and_mark_what_is_outside(bench):
    surface = bench.raw(bold=gifti(bench, "lh.func.gii", *bench.rng.normal(size=(8, 9))), tr=1.4)
    (path,) = write_outputs(Result(curves={"a": surface.curves}, layout=surface), bench.folder)
    assert_allclose(bench.raw(bold=path.name).time, surface.time)
    volume = bench.raw(bold=bench.image("a.nii", bench.noise())).select_sites(np.arange(5))
    (path,) = write_outputs(Result(maps={"delay": np.zeros(5)}, layout=volume), bench.folder)
    assert np.isnan(nibabel.load(path).get_fdata()).sum() == 85


@pytest.mark.parametrize("atlas", ["atlas-{}_stat-mean", "seg-{}_stat-mean", "atlas-{}"])
def test_xcp_ds_parcellated_series_keep_their_censored_volumes_as_gaps(bench, atlas):
    series, outliers = bench.rng.normal(size=(30, 3)), np.isin(np.arange(30), [4, 5, 20])
    for subject, run in [("1", "_run-1"), ("1", "_run-2"), ("1", ""), ("2", "_run-1")]:
        stem = f"derivatives/xcp_d/sub-{subject}/func/sub-{subject}_task-rest{run}"
        tsv(bench, f"{stem}_outliers.tsv", framewise_displacement=outliers.astype(int))
        tsv(bench, f"{stem}_motion.tsv", framewise_displacement=0.1 + outliers)
        bench.image(f"{stem}_space-MNI152NLin6Asym_desc-denoised_bold.nii.gz", bench.noise(27))
        table = pd.DataFrame(
            series[~outliers] if subject == "1" else series, None, ["1", "NA", "t"]
        )
        if subject == "2":
            table["1"] = np.nan
        for name in ("Gordon", "Tian"):
            own = f"{stem}_space-MNI152NLin6Asym_{atlas.format(name)}_timeseries"
            tsv(bench, f"{own}.tsv", **table)
            bench.text(f"{own}.json", '{"RepetitionTime": 0.8}')
    dataset = bench.read(**drafted(bench))
    assert (dataset.modality, dataset.time[1]) == ("bold", 0.8)
    assert dataset.sites["site"].tolist() == ["NA", "t"]
    assert_allclose(dataset.curves, [np.where(outliers, np.nan, series.T[1:])] * 3)
    assert "n/a or constant throughout sub-2" in dict(dataset.left_out)["region 1"]
    images = bench.read(bids="derivatives/xcp_d")
    assert_array_equal(np.isnan(images.curves[0, 0]), outliers)


def test_a_ptseries(bench):
    cortex = BrainModelAxis.from_mask(np.ones(4), name="CortexLeft")
    parcels = ParcelsAxis.from_brain_models([("V1", cortex[:2]), ("M1", cortex[2:])])
    values = bench.rng.normal(size=(9, 2)).astype(np.float32)
    Cifti2Image(values, (SeriesAxis(0, 0.72, 9), parcels)).to_filename(
        bench.folder / "a.ptseries.nii"
    )
    dataset = bench.read(**drafted(bench, "a.ptseries.nii"), regions="m1")
    assert_array_equal(dataset.curves[0], values.T[1:])
    assert dataset.time[1] == 0.72


@pytest.mark.parametrize(
    ("task", "events", "expected"),
    [
        ("rest", None, {"latency": False}),
        ("tap", EVENTS, {"latency": False}),
        ("tap", EVENTS.replace("\t6\t", "\t12\t"), {"register": True, "latency": False}),
        ("film", None, {"latency": False, "register": False}),
    ],
)
def test_a_draft_maps_latency_on_whole_runs(bench, task, events, expected):
    bench.image(f"sub-1/func/sub-1_task-{task}_bold.nii", bench.noise(80))
    if events:
        bench.text(f"task-{task}_events.tsv", events)
    assert bench.check_draft(".") == []
    study = yaml.safe_load(bench.draft("."))
    cut = {name: "epochs" in entry for name, entry in study["datasets"].items()}
    assert {a["method"]: cut[a["dataset"]] for a in study["analyses"].values()} == expected


@pytest.mark.parametrize("parcel", ["a", "b"])
def test_one_subjects_parcel_without_values_is_named(bench, parcel):
    for subject in "12":
        table = pd.DataFrame(bench.rng.normal(size=(30, 4)), columns=list("abcd"))
        tsv(bench, f"{subject}.tsv", **table.assign(**{parcel: np.nan} if subject == "2" else {}))
    dataset = bench.read(scans=bench.text("scans.csv", "file\n1.tsv\n2.tsv\n"), tr=2)
    assert dataset.sites["site"].tolist() == [name for name in "abcd" if name != parcel]
    assert parcel in dict(dataset.left_out)
