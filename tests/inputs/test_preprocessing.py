import numpy as np
import pytest

from boldwarp._utils.errors import InputError

PREP = "derivatives/fmriprep"
AS_IS = {"detrend": "none", "scale": "none"}


def clock(bench, volumes=20, start=0.0):
    """A scan in which every voxel holds the time."""
    return np.broadcast_to(start + 2.0 * np.arange(volumes), (*bench.shape, volumes)).copy()


def table(bench, time, *curves):
    rows = np.column_stack([time, *curves])
    header = ",".join(["time", *"abcdef"[: len(curves)]])
    return bench.text("a.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def test_an_int16_scan_becomes_percent_change_without_its_drift(bench):
    signal = np.tile([3, -3, -3, 3], 5)
    data = np.broadcast_to(1981 + 2 * np.arange(20) + signal, (*bench.shape, 20)).astype(np.int16)
    dataset = bench.read(bold=bench.image("a.nii", data))
    np.testing.assert_allclose(dataset.curves[0, 0], signal / 20, atol=1e-5)
    assert dataset.value_label == "signal change (%)"


def test_centred_data_are_not_divided_by_their_mean(bench):
    dataset = bench.read(bold=bench.image("a.nii", bench.noise(50) - 1000))
    assert dataset.curves.std() == pytest.approx(10, rel=0.05)
    with pytest.raises(InputError, match="positive baseline"):
        bench.read(bold="a.nii", scale="percent")


def test_a_voxel_without_a_baseline_is_listed_not_blown_up(bench):
    data = bench.noise()
    data[0, 0, 0] -= 1000
    dataset = bench.read(bold=bench.image("a.nii", data), mask=bench.image("m.nii", data[..., 0]))
    assert np.abs(dataset.curves).max() < 5
    assert "no baseline" in dataset.exclusions["reason"].item()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_cleaning_matches_nilearn(bench):
    from nilearn.signal import clean

    data = bench.noise(80).astype(float)
    bench.run("01", data=data)
    motion = bench.raw(bids=PREP, confounds="motion").confounds.filter(regex="trans|rot")
    options = {"confounds": motion, "high_pass": 0.02, "filter": "cosine", "t_r": 2.0}
    expected = clean(data.reshape(-1, 80).T, detrend=False, standardize=None, **options).T
    ours = bench.read(bids=PREP, confounds="motion", high_pass=0.02, **AS_IS).curves[0]
    centred = [values - values.mean(axis=1, keepdims=True) for values in (ours, expected)]
    np.testing.assert_allclose(*centred, atol=1e-6)


def test_scrubbed_volumes_keep_their_place_and_touch_nothing(bench):
    data, motion = bench.noise(), np.r_[np.nan, np.full(19, 0.1)]
    motion[[5, 6]] = 0.9
    bench.run("01", data=data, motion=motion)
    calm = bench.read(bids=PREP, scrub=0.5)
    data[..., [5, 6]] += 5000
    bench.run("01", data=data, motion=motion)
    bench.run("02", motion=0.9)
    dataset = bench.read(bids=PREP, scrub=0.5)
    np.testing.assert_array_equal(dataset.time, 2 * np.arange(20))
    assert np.flatnonzero(np.isnan(dataset.curves[0, 0])).tolist() == [5, 6]
    np.testing.assert_array_equal(dataset.curves, calm.curves)
    assert dataset.exclusions.to_numpy().tolist() == [
        ["sub-02_task-tap_run-1", "20 of its 20 volumes are scrubbed or missing"]
    ]
    assert dataset.quality[["missing", "included"]].to_numpy().tolist() == [[2, True], [20, False]]
    with pytest.raises(InputError, match=r"No sample is left.*sub-01"):
        bench.read(bids=PREP, scrub=0.01)


def test_displacement_comes_from_the_motion_parameters_if_need_be(bench):
    rows = ["0 0 0 0 0 0"] * 10 + ["0.25 0 -0.25 0 0.01 0"] * 10
    file = bench.text("c.txt", "\n".join(["trans_x trans_y trans_z rot_x rot_y rot_z", *rows]))
    dataset = bench.read(bold=bench.image("a.nii", bench.noise()), confounds_file=file, scrub=0.9)
    assert np.flatnonzero(np.isnan(dataset.curves[0, 0])).tolist() == [10]
    assert dataset.quality["max_fd"].item() == 1


def test_a_run_is_cleaned_alike_beside_a_longer_one(bench):
    bench.run("01", 1, bench.noise(20))
    settings = {"bids": PREP, "high_pass": 0.03, "confounds": "trans_*", "dummy_scans": 2}
    alone = bench.read(**settings)
    bench.run("01", 2, bench.noise(30))
    np.testing.assert_allclose(bench.read(**settings).curves[0, :, :18], alone.curves[0], atol=1e-5)
    assert alone.time[0] == 4


@pytest.mark.parametrize("start", [0, 1])
def test_epochs_are_cut_at_their_onsets(bench, start):
    bench.run(
        "01", data=clock(bench, start=start), sidecar={"RepetitionTime": 2, "StartTime": start}
    )
    bench.text(
        "sub-01/func/sub-01_task-tap_run-01_events.tsv",
        "onset\ttrial_type\n8\ta\n20.5\tb\n9\tn/a\n",
    )
    dataset = bench.read(bids=PREP, epochs={"start": -2, "length": 10}, dummy_scans=2, **AS_IS)
    assert dataset.time.tolist() == [-2, 0, 2, 4, 6]
    np.testing.assert_allclose(dataset.curves[:, 0], np.add.outer([8, 20.5], dataset.time))
    assert dataset.samples["label"].tolist() == ["a", "b"]


def test_a_table_is_cut_into_epochs_too(bench):
    events = bench.text("e.csv", "Onset,Trial Type\n3,a\n10,b\n")
    dataset = bench.read(
        curves=table(bench, range(20), range(20)), events=events, epochs={"length": 3}
    )
    assert dataset.curves[:, 0].tolist() == [[3, 4, 5], [10, 11, 12]]
    assert dataset.samples["label"].tolist() == ["a", "b"]


def test_an_onset_past_the_end_of_a_run(bench):
    bench.run("01", 1, clock(bench, 10))
    bench.run("01", 2, clock(bench, 13))
    bench.run("01", 3, clock(bench, 11))
    message = "run-1: an event starts at 20 s, but the run ends at 20 s"
    with pytest.raises(InputError, match=message):
        bench.read(bids=PREP, epochs={"length": 8})
    assert message in bench.check(bids=PREP, epochs={"length": 8})[0][0]
    dataset = bench.read(bids=PREP, epochs={"length": 8, "drop_late": True}, **AS_IS)
    assert dict(dataset.exclusions.to_numpy()) == {
        "sub-01_task-tap_run-1 epoch 2": "starts after its run ends at 20 s",
        "sub-01_task-tap_run-3 epoch 2": "3 of its 4 points are missing",
    }
    np.testing.assert_array_equal(dataset.curves[2, 0], [20, 22, 24, np.nan])


def test_averages_keep_subjects_and_trial_types_apart(bench):
    for subject, run in [(1, 1), (1, 2), (2, 1)]:
        bench.run(subject, run, clock(bench, start=100 * subject + 10 * run))
    dataset = bench.read(bids=PREP, epochs={"length": 6}, average="subject", **AS_IS)
    assert dict(zip(dataset.samples["sample"], dataset.curves[:, 0, 0], strict=True)) == {
        "sub-1 left": 119,
        "sub-1 right": 135,
        "sub-2 left": 214,
        "sub-2 right": 230,
    }
    assert dataset.samples["group"].tolist() == ["sub-1", "sub-1", "sub-2", "sub-2"]


def test_folding_keeps_the_phase_after_dummy_scans_and_a_late_start(bench):
    bench.run("01", data=clock(bench, start=1) % 10, sidecar={"RepetitionTime": 2, "StartTime": 1})
    dataset = bench.read(bids=PREP, period=10, dummy_scans=1, **AS_IS)
    assert dataset.time.tolist() == [1, 3, 5, 7, 9]
    np.testing.assert_array_equal(dataset.curves[:, 0], [[np.nan, 3, 5, 7, 9], *[dataset.time] * 3])
    assert dataset.samples["group"].nunique() == 1


def test_folding_by_a_period_that_is_no_multiple_of_the_step(bench):
    time = np.arange(200.0)
    curves = table(bench, time, np.sin(2 * np.pi * time / 24.4))
    dataset = bench.read(curves=curves, period=24.4, average="run")
    assert dataset.curves.shape == (1, 1, 24)
    np.testing.assert_allclose(
        dataset.curves[0, 0], np.sin(2 * np.pi * dataset.time / 24.4), atol=0.01
    )


def test_the_derivative_on_an_uneven_grid(bench):
    time = np.linspace(1, 4, 40) ** 2
    dataset = bench.read(curves=table(bench, time, 100 + 20 * np.sin(time / 4)), derivative=1)
    np.testing.assert_allclose(dataset.curves[0, 0], 5 * np.cos(time / 4), atol=0.05)


def test_tables_are_scaled_only_when_asked_and_gaps_are_skipped(bench):
    curves = table(bench, range(4), [1, np.nan, 3, 5], [7, 7, 7, 7])
    np.testing.assert_array_equal(bench.read(curves=curves).curves[0, 0], [1, np.nan, 3, 5])
    expected = [np.array([-1, np.nan, 0, 1]) * 1.5**0.5, np.zeros(4)]
    np.testing.assert_allclose(bench.read(curves=curves, scale="zscore").curves[0], expected)


def test_region_means(bench):
    data, labels = bench.noise(), np.ones(bench.shape, np.int16)
    labels[3:] = 2
    files = {"bold": bench.image("a.nii", data), "atlas": bench.image("l.nii", labels)}
    dataset = bench.read(**files, average_regions=True, **AS_IS)
    expected = [data[labels == label].mean(axis=0) for label in (1, 2)]
    np.testing.assert_allclose(dataset.curves[0], expected, rtol=1e-6)
    assert dataset.coords.tolist() == [[-2, -1, 0], [3, -1, 0]]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"high_pass": 128}, "for a cut-off of 128 s, give 0.00781"),
        ({"dummy_scans": 19}, "leaves fewer than 3"),
        ({"confounds": "tran_x"}, "did you mean 'trans_x'"),
        ({"period": 500}, "500 is longer than"),
        ({"epochs": {"length": 2}}, "under 3 points"),
        ({"epochs": {"length": 8, "trial_types": "lfet"}}, "did you mean 'left'"),
        ({"epochs": {"length": 8}, "classes": ["left", "rihgt"]}, "did you mean 'right'"),
        ({"classes": "left"}, "needs labels"),
        ({"sites": "study.yaml"}, "`sites` does nothing for `bids`"),
        ({"curves": "study.yaml"}, "not curves and bids"),
    ],
)
def test_the_check_explains_a_setting_that_does_not_fit(bench, setting, message):
    bench.run("01")
    assert message in bench.check(bids=PREP, **setting)[0][0]
