"""Noisy copies of one shape under known random warps."""

import numpy as np
import xarray as xr

from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats
from boldwarp.data.arrays import from_curves
from boldwarp.data.dataset import Dataset
from boldwarp.geometry.warps import invert_warps, random_warps
from boldwarp.simulation.settings import CurvesSettings


def two_peaks(
    clocks: Floats, gains: Floats | float, noise: float, rng: np.random.Generator
) -> Floats:
    """Return a noisy curve for each row of `clocks`. `gains` scales the second peaks."""
    first, second = rng.normal(1.0, 0.1, (2, len(clocks), 1))
    curves = first * np.exp(-(((clocks - 0.3) / 0.09) ** 2))
    curves += 0.7 * gains * second * np.exp(-(((clocks - 0.68) / 0.11) ** 2))
    return rng.normal(curves, noise)


def simulate(settings: CurvesSettings, seed: int, part: int) -> tuple[Dataset, xr.Dataset]:
    """Return one sample of two-peaked curves, and the warps that align them."""
    rng = np.random.default_rng(derive_seed(seed, "sample", part))
    n_curves, time = settings.curves, np.linspace(0.0, 1.0, settings.points)
    clocks = random_warps(n_curves, time, settings.warp, random_state=rng)
    curves = two_peaks(clocks, 1.0, settings.noise, rng)
    sites = {"site": [f"curve {i + 1}" for i in range(n_curves)]}
    dataset = from_curves(curves[None], time, sites, [f"sample {part + 1}"])
    return dataset, xr.Dataset({"warps": (("site", "time"), invert_warps(clocks))})
