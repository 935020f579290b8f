"""A dataset as a set of curves: its samples with their sites as channels, or every site alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Dataset
from boldwarp.fpca.ordinary import Band
from boldwarp.methods.alignment import AlignmentSettings
from boldwarp.methods.observations import has_channels
from boldwarp.registration.estimator import ElasticRegistration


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

    def examples(self, dataset: Dataset, rows: Ints, aligned: Floats, warps: Floats) -> xr.Dataset:
        """Return the curves at `rows`, the same aligned, and their warps, for figures."""
        sites = _channel_names(dataset, self.curves.ndim > 2)
        axes, shape = ("row", "site", "time"), (len(rows), len(sites), -1)
        arrays = {
            "curves": (axes, self.curves[rows].reshape(shape)),
            "aligned": (axes, aligned[rows].reshape(shape)),
            "warps": (("row", "time"), warps[rows]),
        }
        return xr.Dataset(arrays, {"row": rows, "site": sites, "time": dataset.time})


def curve_set(dataset: Dataset, channels: bool | str) -> CurveSet:
    """Return the dataset's observations, for a setting of `channels`."""
    seen, n_sites = ~np.isnan(dataset.curves).all(axis=2), len(dataset.sites)
    described = dataset.samples.filter(["sample", "label", "group"])
    if n_sites > 1 and has_channels(dataset, channels):
        samples = np.flatnonzero(np.any(seen, axis=1))
        index = described.iloc[samples].reset_index(drop=True)
        return CurveSet(dataset.curves[samples], index, samples, None, n_sites)
    samples, sites = np.nonzero(seen)
    whose = [described.iloc[samples], dataset.sites[["site", "region"]].iloc[sites]]
    index = pd.concat([table.reset_index(drop=True) for table in whose], axis=1)
    return CurveSet(
        dataset.curves[samples, sites], index, samples, sites if n_sites > 1 else None, n_sites
    )


def registration_of(
    dataset: Dataset, settings: AlignmentSettings, seed: int, n_jobs: int | None
) -> ElasticRegistration:
    """Return the unfitted registration that the settings ask for."""
    given = settings.alignment(dataset.modality)
    return ElasticRegistration(dataset.time, **given, random_state=seed, n_jobs=n_jobs)


def band_table(dataset: Dataset, bands: Mapping[Any, Band | None]) -> pd.DataFrame:
    """Return bands as a long table. `site` is empty for a band of one channel, or of warps."""
    tables = []
    for part, band in bands.items():
        if band is not None:
            sites = _channel_names(dataset, band.center.ndim > 1)
            index = pd.MultiIndex.from_product([[part], sites, dataset.time])
            limits = {name: values.ravel() for name, values in band._asdict().items()}
            tables.append(pd.DataFrame(limits, index.set_names(["part", "site", "time"])))
    return pd.concat(tables).reset_index()


def _channel_names(dataset: Dataset, several: bool) -> list[str]:
    return dataset.sites["site"].astype(str).tolist() if several else [""]
