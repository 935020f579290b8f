"""A dataset as a set of curves: its samples with their sites as channels, or every site alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Dataset
from boldwarp.methods.curve_settings import has_channels


@dataclass(frozen=True)
class CurveSet:
    """The `curves` that have values, (n, n_times) or (n, n_sites, n_times), and whose they are.

    `samples` and `sites` are positions in the dataset. `sites` is None if sites are channels.
    """

    curves: Floats
    index: pd.DataFrame
    samples: Ints
    sites: Ints | None
    n_sites: int

    def site_means(self, **values: np.ndarray) -> dict[str, Floats]:
        """Return values per curve, (n,) or (n, k), as maps of their means; none for channels."""
        if self.sites is None:
            return {}
        maps = {}
        for name, value in values.items():
            means = pd.DataFrame(value, dtype=float).groupby(self.sites).mean()
            rows = means.reindex(range(self.n_sites)).to_numpy().T
            maps[name] = rows if value.ndim > 1 else rows[0]
        return maps


def curve_set(dataset: Dataset, channels: bool | str) -> CurveSet:
    """Return the dataset's observations, for a setting of `channels`."""
    seen, n_sites = ~np.isnan(dataset.curves).all(axis=2), len(dataset.sites)
    described = dataset.samples.filter(["sample", "label", "group"])
    if n_sites > 1 and has_channels(dataset, channels):
        samples = np.flatnonzero(seen.any(axis=1))
        index = described.iloc[samples].reset_index(drop=True)
        return CurveSet(dataset.curves[samples], index, samples, None, n_sites)
    samples, sites = np.nonzero(seen)
    whose = [described.iloc[samples], dataset.sites[["site", "region"]].iloc[sites]]
    index = pd.concat([table.reset_index(drop=True) for table in whose], axis=1)
    return CurveSet(
        dataset.curves[samples, sites], index, samples, sites if n_sites > 1 else None, n_sites
    )
