"""The experiments that the BOLD simulator ships: images, regions, stimuli and noise scenarios."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Volume


@dataclass(frozen=True)
class Stimulus:
    """Blocks of one task, in seconds."""

    name: str
    onsets: tuple[float, ...]
    duration: float


@dataclass(frozen=True)
class Region:
    """The `size` voxels nearest to `centre`, in millimetres, which respond to `stimulus`."""

    name: str
    centre: tuple[float, float, float]
    size: int
    stimulus: Stimulus


@dataclass(frozen=True)
class Setup:
    """An experiment of `n_times` scans that holds `cycles` repeats of its design."""

    volume: Volume
    regions: tuple[Region, ...]
    n_times: int
    cycles: int
    defaults: dict[str, Any]
    tr: float = 2.0

    def place_regions(self) -> tuple[Ints, Ints, Floats]:
        """Return every voxel's indices, its region (-1: none) and its distance from that centre."""
        voxels = np.indices(self.volume.shape).reshape(3, -1).T
        centres = np.array([(*region.centre, 1.0) for region in self.regions])
        centres = np.linalg.solve(self.volume.affine, centres.T)[:3].T
        owner, radius = np.full(len(voxels), -1), np.zeros(len(voxels))
        for index, (region, centre) in enumerate(zip(self.regions, centres, strict=True)):
            squares = np.where(owner < 0, ((voxels - centre) ** 2).sum(axis=1), np.inf)
            near = np.flatnonzero(squares <= np.partition(squares, region.size)[region.size])
            chosen = near[np.argsort(squares[near], kind="stable")[: region.size]]
            owner[chosen], radius[chosen] = index, np.sqrt(squares[chosen])
        return voxels, owner, radius


def _two_discs(**defaults: float) -> Setup:
    """Tables 2.1 and 2.3 of the dissertation."""
    regions = (
        Region("ROI 1", (45.0, 45.0, 0.0), 49, Stimulus("task 1", (1, 50, 100, 150), 20.0)),
        Region("ROI 2", (105.0, 105.0, 0.0), 49, Stimulus("task 2", (15, 65, 115, 165), 10.0)),
    )
    volume = Volume((50, 50, 1), np.diag([3.0, 3.0, 3.0, 1.0]))
    return Setup(volume, regions, 100, 4, {"subjects": 100, "amplitude_spread": 0.0} | defaults)


def _antisaccade() -> Setup:
    """A stand-in with the sizes of the dissertation's private study; its design is not given."""
    task = Stimulus("antisaccade", tuple(range(14, 364, 52)), 24.0)
    # Rough positions, and the right and left sizes of Table 2.4. Those add up to 1,648, so the
    # first 18 regions get one voxel more, which makes the text's 1,666.
    pairs = {
        "thal": ((12, -18, 8), 81, 84),
        "precuneus": ((12, -60, 50), 87, 92),
        "PFC": ((36, 40, 28), 76, 80),
        "MOG": ((32, -84, 10), 82, 91),
        "medFEF": ((24, -6, 56), 85, 85),
        "latFEF": ((46, -2, 40), 83, 89),
        "IPL": ((44, -46, 44), 84, 76),
        "cuneus": ((11, -80, 24), 80, 80),
        "BG": ((22, 6, 2), 73, 73),
    }
    listed = [("SEF", (0, 4, 58), 80), ("rIFC", (48, 20, 8), 87)]
    for name, ((x, y, z), right, left) in pairs.items():
        listed += [(f"r{name}", (x, y, z), right), (f"l{name}", (-x, y, z), left)]
    regions = tuple(
        Region(name, centre, size + (index < 18), task)
        for index, (name, centre, size) in enumerate(listed)
    )
    affine = np.diag([220 / 64, 220 / 64, 4.0, 1.0])
    affine[:3, 3] = (-108.28125, -126.0, -50.0)
    defaults = {"subjects": 61, "amplitude_spread": 0.2, "snr": 2.0, "peak_shape": 6.0}
    return Setup(Volume((64, 64, 33), affine), regions, 182, 7, defaults)


SETUPS = {
    "I": _two_discs(snr=2.0, peak_shape=7.0),
    "II": _two_discs(snr=5.0, peak_shape=6.0),
    "antisaccade": _antisaccade(),
}

# What the dissertation leaves open. B has neuRosim's scaling of the noise.
SCENARIOS: dict[str, dict[str, Any]] = {
    "A": {"scale_all": True, "per_cycle": True, "warp": 0.1, "autocorrelation": 0.2, "fwhm": 4.0},
    "B": {"scale_all": False, "per_cycle": True, "warp": 0.1, "autocorrelation": 0.2, "fwhm": 4.0},
    "C": {
        "scale_all": False,
        "per_cycle": False,
        "warp": 0.02,
        "autocorrelation": 0.4,
        "fwhm": 3.0,
    },
}
