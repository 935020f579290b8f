"""How far the mean delay differs between interleaved slices that hold one response.

`python benchmarks/accuracy_slice_timing.py`

The scan is raw BIDS: TR 2 s, 160 volumes, 12 slices of 8 x 8 voxels. Each voxel has real resting
noise of its own, with a third of the response's SD. A slice's mean is of 64 voxels, so it has
sampling error too; the last column subtracts what the same noise gives without interleaving.
"""

import json
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from harness import markdown
from resting import hrf, unrelated

import boldwarp as bw

TR, VOLUMES, SHAPE = 2.0, 160, (8, 8, 12)
INTERLEAVED = np.argsort(np.r_[0:12:2, 1:12:2]) * TR / 12
BLOCKS = pd.DataFrame({"onset": np.arange(0, 320, 40.0), "duration": 20.0, "trial_type": "on"})
CASES = {
    "`register`": ({}, "register", {}),
    "`register`, `period`": ({}, "register", {"period": 40}),
    "`register` on epochs": ({"epochs": {"length": 36}, "average": "run"}, "register", {}),
    "`latency`": ({}, "latency", {}),
}


def write_scan(root, slices):
    ticks = (BLOCKS["onset"].to_numpy()[:, None] + np.arange(0.05, 20, 0.1)).ravel()
    response = hrf((TR * np.arange(VOLUMES) + slices[:, None])[..., None] - ticks).sum(axis=-1)
    noise = unrelated(np.random.default_rng(0), np.prod(SHAPE), VOLUMES).reshape(*SHAPE, -1)
    data = 1000 + 10 * (response / response.std() + noise / 3)
    (func := root / "sub-1" / "func").mkdir(parents=True)
    nibabel.Nifti1Image(data, np.diag([3, 3, 3, 1])).to_filename(func / "sub-1_task-a_bold.nii")
    BLOCKS.to_csv(root / "task-a_events.tsv", sep="\t", index=False)
    sidecar = {"RepetitionTime": TR, "SliceTiming": slices.tolist()}
    (root / "task-a_bold.json").write_text(json.dumps(sidecar))
    return root


def slice_means(root, reading, method, settings):
    data = bw.read(bids=root, **reading)
    delays = pd.Series(bw.analyse(data, method, **settings).maps["delay"])
    return delays.groupby(data.sites["k"]).mean().to_numpy()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        apart = write_scan(Path(folder, "apart"), INTERLEAVED)
        together = write_scan(Path(folder, "together"), 0 * INTERLEAVED)
        print(markdown(["Range in seconds", "Default", "`slice_timing: none`", "Less noise"], []))
        for name, (reading, *analysis) in CASES.items():
            runs = [(apart, {}), (apart, {"slice_timing": "none"}), (together, {})]
            own, blind, noise = (slice_means(at, reading | more, *analysis) for at, more in runs)
            cells = [f"{np.ptp(means):.3f}" for means in (own, blind, own - noise)]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
