"""Preprocessing: the steps that a dataset's settings ask for, in their order."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp.data.dataset import Dataset, Table
from boldwarp.preprocessing.cleaning import clean
from boldwarp.preprocessing.epochs import average, cut_cycles, cut_epochs, mean_of_observed

Settings = dict[str, Any]


def preprocess(dataset: Dataset, settings: Settings) -> Dataset:
    """Return one part, preprocessed. `settings` are the dataset's; docs/data.md lists them."""
    if len(dataset.time) == 2:  # one point is a map, which needs no cleaning
        raise InputError(f"{dataset.samples['sample'].iloc[0]} has 2 volumes; it needs at least 3.")
    series, limit = len(dataset.time) > 1, settings["max_missing"]
    steps: list[tuple[Any, Callable[[Dataset], Dataset]]] = [
        (settings["dummy_scans"] or settings["keep_volumes"], lambda d: _trim(d, settings)),
        (series, lambda d: clean(d, settings)),
        (settings["average_regions"], _region_means),
        (settings["derivative"], lambda d: _derivative(d, settings["derivative"])),
        (settings["epochs"], lambda d: cut_epochs(d, settings["epochs"], limit)),
        (settings["period"], lambda d: cut_cycles(d, settings["period"], limit)),
        (settings["classes"], lambda d: keep_classes(d, settings["classes"])),
        (settings["average"] != "none", lambda d: average(d, settings["average"])),
    ]
    result = dataset
    for wanted, step in steps:
        if wanted and len(result.samples):
            result = step(result)
    if isinstance(result.geometry, Table) and not np.array_equal(result.time, dataset.time):
        return replace(result, geometry=replace(result.geometry, time_names=[]))
    return result


def _trim(dataset: Dataset, settings: Settings) -> Dataset:
    start = settings["dummy_scans"]
    kept = slice(start, settings["keep_volumes"] and start + settings["keep_volumes"])
    if len(time := dataset.time[kept]) < 3:
        raise InputError(
            f"dummy_scans: dropping {start} of the {len(dataset.time)} volumes of "
            f"{dataset.samples['sample'].iloc[0]} leaves fewer than 3."
        )
    confounds, slack = dataset.confounds, np.diff(time).min() / 2
    if confounds is not None:
        confounds = confounds[confounds["time"].between(time[0] - slack, time[-1] + slack)]
    return replace(dataset, curves=dataset.curves[..., kept], time=time, confounds=confounds)


def region_centres(sites: pd.DataFrame) -> pd.DataFrame:
    """Return a sites table with a row for each region of `sites`, at its centre."""
    axes = [axis for axis in (*"xyz", "latitude", "longitude") if axis in sites]
    centres = sites.groupby("region", sort=False)[axes].mean()
    centres.insert(0, "region", "all")
    return centres.rename_axis("site").reset_index()


def _region_means(dataset: Dataset) -> Dataset:
    means = [mean_of_observed(dataset.curves[:, rows], axis=1) for rows in dataset.regions.values()]
    geometry = dataset.geometry if isinstance(dataset.geometry, Table) else Table()
    sites = region_centres(dataset.sites)
    return replace(dataset, curves=np.stack(means, axis=1), sites=sites, geometry=geometry)


def _derivative(dataset: Dataset, order: int) -> Dataset:
    from boldwarp.geometry.bases import smooth  # brings in SciPy, which no other step needs

    slopes = smooth(dataset.curves, dataset.time, derivative=order)
    slopes[np.isnan(dataset.curves)] = np.nan
    kind = "rate of change" if order == 1 else "second derivative"
    label = kind if dataset.value_label == "value" else f"{kind} of {dataset.value_label}"
    return replace(dataset, curves=slopes, value_label=label)


def keep_classes(dataset: Dataset, classes: list[str]) -> Dataset:
    """Return the samples whose label is one of `classes`, in any letter case."""
    if "label" not in dataset.samples:
        raise InputError("`classes` needs labels; set `label_column`, or cut `epochs`.")
    labels = dataset.samples["label"].astype(str).str.casefold()
    return dataset.select_samples(np.flatnonzero(labels.isin([c.casefold() for c in classes])))
