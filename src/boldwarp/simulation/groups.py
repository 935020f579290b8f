"""Two groups of subjects whose responses differ in size in one region, and in timing in another."""

import numpy as np
import xarray as xr

from boldwarp._utils.validation import Floats
from boldwarp.data.arrays import from_curves
from boldwarp.data.dataset import Dataset
from boldwarp.geometry.warps import random_warps
from boldwarp.simulation.curves import two_peaks
from boldwarp.simulation.settings import GroupsSettings

TIME = np.linspace(0.0, 1.0, 41)
REGIONS = ("larger", "later", "same")


def responses(gains: Floats, delays: Floats, noise: float, rng: np.random.Generator) -> Floats:
    """Return noisy two-peaked curves on `TIME`, each under its own random warp.

    `gains` scales each one's second peak, and `delays` is its mean delay at mid-time.
    """
    clocks = random_warps(len(gains), TIME, 0.06, random_state=rng)
    clocks = clocks - delays[:, None] * np.sin(np.pi * clocks)
    return two_peaks(clocks, gains[:, None], noise, rng)


def simulate(settings: GroupsSettings, seed: int, part: int) -> tuple[Dataset, xr.Dataset]:
    """Return the subjects' curves. Patients are older, and age delays every region."""
    rng, n = np.random.default_rng(seed), settings.subjects
    patient = np.arange(n) % 2
    age = rng.normal(45 + 10 * patient, 10).round()
    gains = 1.0 + np.outer([0.3, 0, 0], patient)
    delays = np.outer([0, 0.08, 0], patient) + 0.002 * (age - 50)
    curves = responses(gains.ravel(), delays.ravel(), settings.noise, rng)
    dataset = from_curves(
        curves.reshape(len(REGIONS), n, -1).swapaxes(0, 1),
        TIME,
        {"site": REGIONS, "region": REGIONS},
        {
            "sample": [f"subject {i + 1}" for i in range(n)],
            "label": np.where(patient, "patient", "control"),
            "age": age,
        },
    )
    axes = ("site", "sample")
    return dataset, xr.Dataset({"gains": (axes, gains), "delays": (axes, delays)})
