"""The parts of a study's `simulate:` entry."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import xarray as xr

from boldwarp.data.dataset import Dataset
from boldwarp.simulation.settings import MODELS


def simulate_part(entry: Mapping[str, Any], seed: int, index: int) -> tuple[Dataset, xr.Dataset]:
    """Return one part and its truth. `seed` is the dataset's, and the same for all its parts."""
    model = import_module(f"boldwarp.simulation.{entry['model']}")
    return model.simulate(MODELS[entry["model"]].of(entry), seed, index)
