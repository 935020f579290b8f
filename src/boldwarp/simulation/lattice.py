"""Noisy copies of one shape on a square lattice, under warps that vary smoothly in space."""

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset, Volume
from boldwarp.geometry.warps import invert_warps
from boldwarp.simulation.fields import autocorrelated
from boldwarp.simulation.outlier import harmonic_warps
from boldwarp.simulation.settings import LatticeSettings


def true_template(time: Floats) -> Floats:
    """Return the shape that every curve shares. Its standard deviation is 0.86."""
    return np.sin(2 * np.pi * time) + 0.7 * np.sin(6 * np.pi * time + 0.5)


def lattice_curves(
    seed: int,
    side: int = 7,
    points: int = 101,
    warp: float = 0.1,
    length: float = 3.0,
    noise: float = 0.3,
    autocorrelation: float = 0.0,
) -> tuple[Floats, Floats]:
    """Return side^2 curves, row by row, and the centred warps that align them.

    The warps' coefficients are not from a CAR prior: along each axis they have Matern-3/2
    correlation over `length` cells. The noise is AR(1) in time, with standard deviation `noise`.
    """
    rng, time, cells = np.random.default_rng(seed), np.linspace(0, 1, points), np.arange(side)
    reach = np.sqrt(3) * np.abs(cells[:, None] - cells) / max(length, 1e-3)
    root = np.linalg.cholesky((1 + reach) * np.exp(-reach))
    fields = root @ rng.standard_normal((6, side, side)) @ root.T
    warps = harmonic_warps(fields.reshape(6, -1).T, warp, time)
    errors = autocorrelated(rng.standard_normal(warps.shape).T, autocorrelation).T
    return true_template(invert_warps(warps)) + noise * errors, warps


def simulate(settings: LatticeSettings, seed: int, part: int) -> tuple[Dataset, xr.Dataset]:
    """Return the lattice as one slice of an image."""
    curves, warps = lattice_curves(seed, **settings.as_dict())
    i, j = np.divmod(np.arange(len(curves)), settings.side)
    places = {"i": i, "j": j, "k": 0, "x": i * 1.0, "y": j * 1.0, "z": 0.0}
    names = [f"{row}_{column}" for row, column in zip(i, j, strict=True)]
    dataset = Dataset(
        curves=curves[None],
        time=np.linspace(0, 1, curves.shape[1]),
        sites=pd.DataFrame({"site": names, "region": "all"} | places),
        samples=pd.DataFrame({"sample": ["all"]}),
        geometry=Volume((settings.side, settings.side, 1), np.eye(4)),
        modality="other",
    )
    return dataset, xr.Dataset({"warps": (("sample", "site", "time"), warps[None])})
