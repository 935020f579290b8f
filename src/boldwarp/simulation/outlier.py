"""The dissertation's section 3.4: ten warped sine waves, and one of five times their frequency."""

import numpy as np
import xarray as xr
from scipy import sparse

from boldwarp._utils.validation import Floats
from boldwarp.data.arrays import from_curves
from boldwarp.data.dataset import Dataset
from boldwarp.geometry.bases import fourier_basis
from boldwarp.geometry.warps import center_warps, exp_map, invert_warps
from boldwarp.simulation.settings import OutlierSettings

N_SINES = 10


def harmonic_warps(normals: Floats, spread: float, time: Floats) -> Floats:
    """Return centred warps from rows of 2L standard normals: harmonic l has sd spread / l."""
    orders = np.arange(normals.shape[1]) // 2 + 1
    basis = fourier_basis((time[1:] + time[:-1]) / 2, len(orders) + 1, period=1)[1:]
    return center_warps(exp_map(normals * spread / orders @ basis, time=time), time)[0]


def outlier_curves(points: int, warp: float, noise: float, seed: int) -> tuple[Floats, Floats]:
    """Return sin(2 pi gamma_i(t)) ten times and then sin(10 pi t), and their aligning warps."""
    rng, time = np.random.default_rng(seed), np.linspace(0, 1, points)
    warps = np.vstack([harmonic_warps(rng.standard_normal((N_SINES, 6)), warp, time), time])
    curves = np.sin(2 * np.pi * invert_warps(warps))
    curves[-1] = np.sin(10 * np.pi * time)
    return curves + noise * rng.standard_normal(curves.shape), warps


def hub_and_ring() -> sparse.csr_array:
    """Return the graph of Figure 3.4: the sines form a ring, and each is joined to the outlier."""
    graph = np.pad(np.roll(np.eye(N_SINES), 1, axis=1), (0, 1))
    graph[:N_SINES, -1] = 1.0
    return sparse.csr_array(graph + graph.T)


def simulate(settings: OutlierSettings, seed: int, part: int) -> tuple[Dataset, xr.Dataset]:
    """Return the sines as sites on a circle round the outlier; radius 1 gives the paper's graph."""
    curves, warps = outlier_curves(settings.points, settings.warp, settings.noise, seed)
    places = np.r_[np.exp(2j * np.pi * np.arange(N_SINES) / N_SINES), 0]
    names = [*(f"sine {i + 1}" for i in range(N_SINES)), "outlier"]
    sites = {"site": names, "x": places.real, "y": places.imag}
    dataset = from_curves(curves[None], np.linspace(0, 1, curves.shape[1]), sites, ["all"])
    return dataset, xr.Dataset({"warps": (("sample", "site", "time"), warps[None])})
