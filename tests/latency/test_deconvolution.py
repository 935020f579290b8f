"""Averaged epochs that overlap."""

import numpy as np
import pandas as pd
import pytest

import boldwarp as bw
from boldwarp.stats.design import spm_response

EPOCHS = {"length": 20, "start": -2}


def averaged(curves, events, **epochs):
    return bw.as_dataset(curves, tr=2, events=events, epochs=EPOCHS | epochs, average="run")


def test_each_condition_gets_its_own_response_back(plant):
    events = plant.events("ab")
    curves = plant.evoked(events, [0, 2]) + plant.evoked(events, [1, 0], "b") * [[3], [0]]
    curves += np.linspace(0, 4, 200) ** 2 / 4 + 0.02 * plant.noise(2)
    curves[:, 30:34] = np.nan
    clean, mixed = (
        averaged(curves, events, trial_types=["a"], deconvolve=d) for d in (True, False)
    )
    truth = spm_response(clean.time - np.array([[0], [2]]))
    np.testing.assert_allclose(clean.curves[0], truth, atol=0.08)
    assert np.abs(mixed.curves[0] - truth).max() > 0.4


def test_epochs_that_do_not_overlap_are_plain_means(plant):
    curves, events = plant.noise(2), pd.DataFrame({"onset": np.arange(10, 380, 30)})
    means = (averaged(curves, events, deconvolve=d).curves for d in (True, False))
    np.testing.assert_array_equal(*means)


def test_regular_events_that_leave_room_are_separated_and_others_are_refused(plant):
    events = pd.DataFrame({"onset": np.arange(10, 380, 16), "trial_type": "a"})
    data = averaged(plant.evoked(events, [0]), events)
    assert np.corrcoef(data.curves[0, 0], spm_response(data.time))[0, 1] > 0.99
    pairs = pd.concat([events, events.assign(onset=events["onset"] + 2, trial_type="b")])
    with pytest.raises(bw.InputError, match="too regular to separate"):
        averaged(plant.noise(2), pairs)


def test_the_localizers_auditory_response_is_upright(shared_data):
    names = {"bold": "bold.nii.gz", "events": "events.tsv", "atlas": "atlas.nii.gz"}
    files = {key: shared_data / "localizer" / name for key, name in names.items()}
    epochs = {"length": 20, "trial_types": ["audio"]}
    data = bw.read(tr=2.4, epochs=epochs, average="run", **files)
    for region in ("R_temporal", "L_temporal"):
        mean = data.curves[0, data.regions[region]].mean(axis=0)
        assert data.time[np.abs(mean).argmax()] == data.time[mean.argmax()] == pytest.approx(4.8)
