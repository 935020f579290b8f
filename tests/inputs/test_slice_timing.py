"""When each slice and each run was acquired, from the files to the delays."""

import json

import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose

import boldwarp as bw
from boldwarp._utils.errors import InputError
from boldwarp.data.resampling import resampled

INTERLEAVED = [0.0, 1.0, 0.33, 1.33, 0.67, 1.67]
RAW, PREP = "sub-01/func/sub-01_task-tap", "derivatives/fmriprep"


def response(time):
    """Blocks of 20 s in every 40, as smooth as haemodynamics leave them."""
    phase = 2 * np.pi * (time - 5) / 40
    return np.sin(phase) + 0.2 * np.sin(3 * phase)


def raw_scan(bench, volumes=80, noise=0.01, **sidecar):
    """One response in every voxel, with each of six slices sampled at its own times."""
    time = 2.0 * np.arange(volumes) + np.array(INTERLEAVED)[:, None]
    data = 1000 + 20 * (response(time) + noise * bench.rng.normal(size=(2, 2, *time.shape)))
    sidecar = {"RepetitionTime": 2, "SliceTiming": INTERLEAVED} | sidecar
    bench.text("task-tap_bold.json", json.dumps(sidecar))
    onsets = "".join(f"{onset}\t20\ttap\n" for onset in range(0, 2 * volumes - 39, 40))
    bench.text(f"{RAW}_events.tsv", "onset\tduration\ttrial_type\n" + onsets)
    return bench.image(f"{RAW}_bold.nii.gz", data.astype(np.float32))


def slice_spread(result, dataset):
    return np.ptp(np.bincount(dataset.sites["k"], result.maps["delay"]) / 4)


@pytest.mark.parametrize(
    ("preprocessing", "settings"),
    [
        ({}, {}),
        ({}, {"period": 40}),
        ({"epochs": {"length": 36}, "average": "run"}, {}),
        ({"period": 40, "average": "run"}, {}),
    ],
)
def test_interleaved_slices_with_one_response_have_one_delay(bench, preprocessing, settings):
    raw_scan(bench)
    dataset = bench.read(bids=".", **preprocessing)
    assert slice_spread(bw.analyse(dataset, "register", **settings), dataset) < 0.1
    ignored = bench.read(bids=".", slice_timing="none", **preprocessing)
    assert slice_spread(bw.analyse(ignored, "register", **settings), ignored) > 1


@pytest.mark.parametrize("noise", [0.003, 0.03])
def test_latency_gives_one_delay_to_a_clean_response_of_another_shape(bench, noise):
    raw_scan(bench, noise=noise)
    dataset = bench.read(bids=".")
    assert slice_spread(bw.analyse(dataset, "latency"), dataset) < 0.1


def test_bayes_gives_interleaved_slices_one_delay(bench):
    raw_scan(bench, 41, noise=0.03)
    dataset = bench.read(bids=".")
    assert slice_spread(bw.analyse(dataset, "bayes", chains=2, n_jobs=1), dataset) < 0.1


@pytest.mark.parametrize(
    ("sidecar", "settings", "axis", "expected"),
    [
        ({}, {}, "k", INTERLEAVED),
        ({"SliceEncodingDirection": "k-"}, {}, "k", INTERLEAVED[::-1]),
        ({"SliceEncodingDirection": "j", "SliceTiming": [1, 0]}, {}, "j", [1, 0]),
        ({"SliceTiming": [1, 0]}, {"slice_axis": "i-"}, "i", [0, 1]),
        ({}, {"slice_timing": "descending"}, "k", np.arange(6)[::-1] / 3),
        ({}, {"slice_timing": "interleaved_even"}, "k", np.array([3, 0, 4, 1, 5, 2]) / 3),
        ({}, {"slice_timing": [0, 1, 0, 1, 0, 1]}, "k", [0, 1, 0, 1, 0, 1]),
        ({"SliceTimingCorrected": False}, {}, "k", INTERLEAVED),
        ({"SliceTimingCorrected": True}, {}, "k", None),
        ({"SliceTiming": []}, {}, "k", None),
        ({"SliceTiming": [0, 1]}, {}, "k", "6 slices along k, but its slice timing lists 2"),
        ({"SliceTiming": [0, 300, 600, 900, 1200, 1500]}, {}, "k", "in seconds"),
    ],
)
def test_each_slice_gets_its_own_time(bench, sidecar, settings, axis, expected):
    raw_scan(bench, 20, **sidecar)
    if isinstance(expected, str):
        assert expected in bench.check(bids=".", **settings)[0][0]
        return
    dataset = bench.read(bids=".", **settings)
    assert dataset.time[0] == 0
    if expected is None:
        assert dataset.offsets is None
    else:
        assert_allclose(dataset.offsets[0], np.array(expected)[dataset.sites[axis]])


def test_smoothing_blends_the_times_as_it_blends_the_slices(bench):
    raw_scan(bench, noise=0)
    dataset = bench.read(bids=".", fwhm=4, detrend="none", scale="none").on_common_clock()
    assert np.ptp(dataset.curves[0, :, 2:-1], axis=0).max() < 0.1  # 0.1 s would be 0.5


def described(bench, version):
    about = {"GeneratedBy": [{"Name": "fMRIPrep", "Version": version}]}
    bench.text(f"{PREP}/dataset_description.json", json.dumps(about))


@pytest.mark.parametrize(
    ("raw", "own", "citation", "start"),
    [
        ({"SliceTiming": [0, 1.2, 0.6, 1.8]}, {}, None, 0.9),
        ({"RepetitionTime": 2}, {}, None, 0),
        (None, {}, "BOLD runs were slice-time\ncorrected using 3dTshift", 1),
        (None, {}, "BOLD runs were resampled", 0),
        (None, {}, None, "start_time: 1"),
        (None, {"SliceTimingCorrected": False}, None, 0),
        ({"SliceTiming": [0, 1, 0.5]}, {"SliceTimingCorrected": True, "StartTime": 0}, None, 0),
        ({"SliceTiming": [0, 1, 0.5]}, {"SliceTimingCorrected": False}, None, 0.5),
    ],
)
def test_when_a_run_of_fmriprep_starts(bench, raw, own, citation, start):
    bench.run("01", sidecar={"RepetitionTime": 2} | own)
    described(bench, "20.2.0rc0")
    if raw:
        bench.text("task-tap_bold.json", json.dumps(raw))
    if citation:
        bench.text(f"{PREP}/logs/CITATION.md", citation)
    if isinstance(start, str):
        with pytest.raises(InputError, match=start):
            bench.read(bids=PREP)
        assert "start_time: " in bench.draft(".")
        assert bench.read(bids=PREP, start_time=1).time[0] == 1
    else:
        dataset = bench.read(bids=PREP)
        assert (dataset.time[0], dataset.offsets) == (start, None)


def test_a_start_time_is_added_to_listed_times_which_must_fit(bench):
    bold, listed = bench.image("a.nii", bench.noise(4)), [0, 1, 5, 6]
    bench.text("a.json", json.dumps({"VolumeTiming": listed, "StartTime": 0.4}))
    assert_allclose(bench.raw(bold=bold).time, [0.4, 1.4, 5.4, 6.4])
    bench.text("a.json", json.dumps({"VolumeTiming": listed[:3]}))
    with pytest.raises(InputError, match="3 times for 4 volumes"):
        bench.raw(bold=bold)


@pytest.mark.parametrize(("unit", "factor"), [("sec", 1), ("msec", 1000)])
def test_the_headers_offset_is_read(bench, unit, factor):
    image = nibabel.load(bench.folder / bench.image("a.nii", bench.noise(), None, 2 * factor, unit))
    image.header["toffset"] = 0.9 * factor
    image.to_filename(bench.folder / "b.nii")
    assert_allclose(bench.raw(bold="b.nii").time[:2], [0.9, 2.9])


def clocks(bench, timings):
    """Runs whose voxels hold 1000 plus the time at which they were acquired."""
    for (subject, run), (tr, start) in timings.items():
        time = start + tr * np.arange(round(50 / tr))
        data = np.broadcast_to(1000.0 + time, (*bench.shape, len(time)))
        bench.run(subject, run, data, sidecar={"RepetitionTime": tr, "StartTime": start})
    return {"bids": PREP, "detrend": "none", "scale": "none"}


MIXED = {("01", 1): (2, 0), ("01", 2): (2.5, 1.2), ("02", 1): (0.8, 0.35), ("03", 1): (2, 0.95)}


@pytest.mark.parametrize("average", ["none", "subject"])
def test_epochs_of_any_tr_and_start_share_one_axis(bench, average):
    settings = clocks(bench, MIXED) | {"epochs": {"length": 12}, "average": average}
    epochs = bench.read(**settings)
    assert (len(epochs.samples), epochs.offsets) == (8 if average == "none" else 6, None)
    assert_allclose(epochs.time, 0.8 * np.arange(13))
    onsets = epochs.samples["label"].map({"left": 4, "right": 20}).to_numpy(float)
    assert_allclose(epochs.curves[:, 0], 1000 + onsets[:, None] + epochs.time)
    problems, plan = bench.check(**settings)
    assert not problems
    assert "TR 0.8, 2, 2.5 s" in "\n".join(plan)


def test_whole_runs_of_other_trs_are_refused_unless_resampled(bench):
    settings = clocks(bench, MIXED)
    assert "`resample: 2.5`" in bench.check(**settings)[0][0]
    runs = bench.read(**settings, resample=2.5)
    seen = runs.curves[:, 0, :18] - 1000
    assert_allclose(seen, runs.time[:18] + runs.offsets[:, :1])
    assert runs.quality["tr"].tolist() == [2, 2.5, 0.8, 2]


def test_whole_runs_keep_their_own_starts(bench):
    starts = {("01", 1): (2, 0), ("01", 2): (2, 0.9), ("02", 1): (2, 1)}
    runs = bench.read(**clocks(bench, starts))
    assert_allclose(runs.curves, 1000 + runs.time + runs.offsets[..., None])
    assert_allclose(runs.on_common_clock().curves[:, 0, 1:], np.tile(1000 + runs.time[1:], (3, 1)))


def test_resampling_is_exact_for_cubics_and_keeps_gaps_as_they_are():
    rng = np.random.default_rng(0)
    time, cubic = np.cumsum(rng.uniform(0.5, 1.5, 30)), np.polynomial.Polynomial(rng.normal(size=4))
    at = rng.uniform(time[1], time[-2], 50)
    assert_allclose(resampled(cubic(time)[None], time, at)[0], cubic(at))
    gappy, even = np.where(rng.random((5, 30)) < 0.2, np.nan, 1.0), np.arange(30.0)
    assert_allclose(resampled(gappy, even + 0.4, even), gappy)
