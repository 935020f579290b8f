"""Modality, the unit and origin of time, and each site's offset are data that every step keeps."""

import json
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import boldwarp as bw
from boldwarp.data.dataset import Dataset, Table, Volume
from boldwarp.data.joining import concatenate
from boldwarp.io import store
from boldwarp.preprocessing.settings import Epochs, Preprocessing
from boldwarp.preprocessing.steps import preprocess


def ramp(name="a", offsets=(0.0, 1.0, 0.5), **fields):
    """Three voxels whose value is the time at which it was acquired."""
    time = 2.0 * np.arange(30)
    usual = {"geometry": Volume((3, 1, 1), np.eye(4)), "offsets": np.array([offsets])}
    return Dataset(
        curves=time + np.array([offsets])[..., None],
        time=time,
        sites=pd.DataFrame({"site": list("xyz"), "region": list("AAB")}),
        samples=pd.DataFrame({"sample": [name]}),
        events=pd.DataFrame({"sample": name, "onset": [7.0, 30], "duration": 0, "trial_type": "t"}),
        **usual | fields,
    )


def test_a_dataset_built_by_hand_gets_sensible_values():
    assert (ramp().modality, ramp().time_unit, ramp().time_origin) == ("bold", "s", None)
    table = ramp(geometry=Table(), time_label="days since 2020-02-29")
    assert (table.modality, table.time_unit, table.time_origin) == ("other", "day", "2020-02-29")
    assert replace(table, time_label="Time (s)").time_unit == "day"


def test_offsets_follow_their_samples_and_sites(tmp_path):
    both = concatenate([ramp(), replace(ramp("b", (0, 0, 0)), offsets=None)])
    store.save(both.select_sites(np.array([2, 1])).select_samples(np.array([1, 0])), tmp_path / "a")
    assert_allclose(bw.load(tmp_path / "a").offsets, [[0, 0], [0.5, 1]])


def test_regions_of_a_scan_are_still_bold_and_keep_their_times():
    means = preprocess(ramp(), Preprocessing(average_regions=True, detrend="none", scale="none"))
    assert (means.modality, means.time_unit) == ("bold", "s")
    assert_allclose(means.curves, means.time + means.offsets[..., None])


def test_epochs_are_cut_at_each_sites_own_times():
    settings = Preprocessing(epochs=Epochs(length=10), detrend="none", scale="none")
    epochs = preprocess(ramp(), settings)
    assert epochs.samples[["source", "onset"]].to_numpy().tolist() == [["a", 7], ["a", 30]]
    assert epochs.offsets is None
    for curves, onset in zip(epochs.curves, (7, 30), strict=True):
        assert_allclose(curves, np.tile(onset + epochs.time, (3, 1)))


def test_what_was_removed_is_kept_and_is_orthogonal_to_what_is_left():
    noisy = replace(ramp(), curves=100 + np.random.default_rng(0).normal(size=(1, 3, 30)))
    short = replace(ramp("b"), curves=noisy.curves[..., :20], time=noisy.time[:20])
    both = concatenate([preprocess(run, Preprocessing(high_pass=0.02)) for run in (noisy, short)])
    assert [both.removed_from(i).shape for i in (0, 1)] == [(30, 4), (30, 3)]
    for i in (0, 1):
        assert_allclose(np.nan_to_num(both.curves[i]) @ both.removed_from(i), 0, atol=1e-9)


@pytest.mark.parametrize("heading", ["time (s)", "Time (s)", "time_sec", "Time [seconds]"])
def test_cycles_do_not_depend_on_how_seconds_are_spelled(heading, tmp_path):
    time = np.arange(6.0, 102, 2)
    pd.DataFrame({heading: time, "a": time % 24}).to_csv(tmp_path / "a.csv", index=False)
    cycles = bw.read(curves=str(tmp_path / "a.csv"), period=24)
    assert_allclose(cycles.curves[1, 0], cycles.time)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"time_label": "time (s), within the cycle"}, ("bold", "s", None)),
        ({"time_label": "time"}, ("other", None, None)),
        (
            {"geometry": Table(), "time_label": "time (s)", "value_label": "signal change (%)"},
            ("bold", "s", None),
        ),
        ({"geometry": Table(), "time_label": "Time (s)"}, ("other", "s", None)),
        (
            {"geometry": Table(), "time_label": "days since 2001-02-03 04:05"},
            ("other", "day", "2001-02-03T04:05"),
        ),
    ],
)
def test_version_1_gets_these_fields_from_its_labels(fields, expected, tmp_path):
    store.save(replace(ramp(**fields), offsets=None), tmp_path / "a.nc")
    with h5py.File(tmp_path / "a.nc", "r+") as file:
        described = json.loads(file.attrs["fields"])
        for name in ("modality", "time_unit", "time_origin", "time_zero", "offsets", "removed"):
            del described["names"][name], described["values"][name]
        file.attrs.update(fields=json.dumps(described), format_version=1)
    old = bw.load(tmp_path / "a.nc")
    assert (old.modality, old.time_unit, old.time_origin) == expected
