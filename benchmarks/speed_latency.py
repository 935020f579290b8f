"""Latency maps beside nilearn's GLM and rapidtide, whose command must be on the PATH."""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import latency_scans as scans
import nibabel as nib
import numpy as np
from harness import Case
from nilearn.glm.first_level import FirstLevelModel
from scipy import ndimage

import boldwarp as bw
from boldwarp.graphs import lattice_graph


def events_case(rng, shape):
    """Every voxel responds to two conditions."""
    time, events = 2.0 * np.arange(300), scans.random_events(rng, 600, (3, 9), "ab")
    truth = scans.z(ndimage.gaussian_filter(rng.normal(size=shape), 4).ravel())
    curves = 100 + rng.standard_normal((len(truth), len(time)), np.float32)
    for _, own in events.groupby("trial_type"):
        for rows in np.array_split(np.arange(len(truth)), 20):
            curves[rows] += scans.evoked(own["onset"], time, truth[rows])
    image, mask = (
        nib.Nifti1Image(x, np.eye(4)) for x in (curves.reshape(*shape, -1), np.ones(shape, "u1"))
    )
    glm = FirstLevelModel(t_r=2.0, hrf_model="spm", mask_img=mask)
    return Case(
        "LatencyModel, two conditions",
        f"{len(truth):,} voxels x 300",
        lambda: bw.LatencyModel(time, events=events, graph=lattice_graph(shape)).fit(curves).delay_,
        {"nilearn's FirstLevelModel": partial(glm.fit, image, events=events)},
        lambda delays, _: f"error {np.sqrt(np.nanmean((delays - truth) ** 2)):.2f} s",
    )


def resting_case(rng, noise, folder, shape=(16, 16, 12)):
    """The scan's own signal, from a NIfTI file to a map of delays."""
    curves, _, _, truth = scans.resting(rng, noise, shape)
    bold, mask, out = (str(Path(folder, name)) for name in ("bold.nii", "mask.nii", "out"))
    image = nib.Nifti1Image(
        (1000 + 10 * curves).reshape(*shape, -1).astype("f"), np.diag([3.0, 3, 3, 1])
    )
    image.header.set_zooms((3, 3, 3, 2))
    image.header.set_xyzt_units("mm", "sec")
    nib.save(image, bold)
    nib.save(nib.Nifti1Image(np.ones(shape, np.uint8), image.affine), mask)

    def ours():
        result = bw.analyse(bw.read(bold=bold, mask=mask), "latency")
        return result.image("delay").get_fdata().ravel()

    def rapidtide():
        command = ["rapidtide", bold, out, "--delaymapping", "--brainmask", mask, "--nprocs", "1"]
        settings = os.environ | {"HOME": folder, "DO_NOT_TRACK": "1"}
        subprocess.run(command, env=settings, check=True, capture_output=True)
        return nib.load(f"{out}_desc-maxtimerefined_map.nii.gz").get_fdata().ravel()

    def errors(delays, peers):
        known = np.isfinite(delays + truth)
        own, theirs = (np.std((found - truth)[known]) for found in (delays, *peers.values()))
        timed = known.sum() / np.isfinite(truth).sum()
        return f"error {own:.2f} s, rapidtide {theirs:.2f} s, on the {timed:.0%} that we time"

    size = f"{len(truth):,} voxels x 300, noise {noise}"
    return Case("latency at rest, from NIfTI", size, ours, {"rapidtide": rapidtide}, errors)


def cases():
    rng = np.random.default_rng(2027)
    for shape in ((20, 20, 10), (60, 60, 56)):
        yield events_case(rng, shape)
    for noise in (1, 2, 4):
        with tempfile.TemporaryDirectory() as folder:
            yield resting_case(rng, noise, folder)
