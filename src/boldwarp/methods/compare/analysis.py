"""`method: compare`: amplitude, phase and level compared between labels, region by region."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints
from boldwarp.comparison.features import FEATURES
from boldwarp.comparison.groups import compare_groups
from boldwarp.data.dataset import Dataset, Table
from boldwarp.data.result import Result
from boldwarp.methods.compare.checks import positions, subjects
from boldwarp.methods.compare.settings import Settings
from boldwarp.registration.estimator import ElasticRegistration
from boldwarp.stats.connectivity import FEWEST_TIMES

_MOST_CONNECTED = 400


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return each region's tests and differences, and the labels' mean curves and delays."""
    table, (curves, regions) = subjects(dataset), _regions(dataset, settings.by)
    covered = np.flatnonzero(~np.isnan(curves).all(axis=2).any(axis=0))
    names = np.array(list(regions))[covered].tolist()
    if not names:
        raise InputError("No region has values in every sample; `exclude` the empty samples.")
    connected = 2 <= len(names) <= _MOST_CONNECTED and len(dataset.time) >= FEWEST_TIMES
    wanted = settings.connectivity
    found = compare_groups(
        curves[:, covered],
        table[settings.label],
        covariates=table[settings.covariates],
        groups=table.get("group"),
        regions=names,
        positions=positions(dataset),
        registration=ElasticRegistration(dataset.time, **settings.alignment(dataset.modality)),
        connectivity=connected and dataset.modality == "bold" if wanted is None else wanted,
        n_permutations=settings.permutations,
        random_state=seed,
        n_jobs=n_jobs,
    )
    tests = found.table.assign(significant=found.table["qvalue"] <= settings.alpha)
    axes = {"region": names, "label": list(map(str, found.labels)), "time": dataset.time}
    means = {
        name + end: (list(axes), mean + sign * margin)
        for name, mean, margin in (
            ("aligned", found.aligned, found.aligned_margin),
            ("delay", found.delays, found.delays_margin),
        )
        for end, sign in (("", 0), ("_lower", -1), ("_upper", 1))
    }
    arrays, by_feature = xr.Dataset(means, axes), dict(list(tests.groupby("feature", sort=False)))
    summary: dict[str, Any] = {
        feature: {
            "significant_regions": rows["region"][rows["significant"]].tolist(),
            "smallest_pvalue": rows["pvalue"].min(),
            "smallest_qvalue": rows["qvalue"].min(),
        }
        for feature, rows in by_feature.items()
    }
    averaging = found.design.averaging
    summary |= {
        "labels": found.labels,
        "n_regions": len(names),
        "n_units": averaging.shape[0],
        "n_samples_used": averaging.nnz,
        "paired": found.design.paired,
        "untested_regions": sorted(regions.keys() - names),
    }
    maps = {f"{k}_qvalue": _by_site(by_feature[k], regions, dataset) for k in FEATURES}
    tables = {"tests": tests, "differences": found.differences}
    tables |= {"means": arrays.to_dataframe().reset_index()}
    return Result(
        summary=summary,
        tables=tables if found.edges is None else tables | {"edges": found.edges},
        maps=maps if len(regions) > 1 else {},
        arrays=arrays,
        layout=dataset,
    )


def _regions(dataset: Dataset, by: str) -> tuple[Floats, dict[str, Ints]]:
    """The curves to compare, (n, n_regions, n_times), and each region's sites."""
    if len(dataset.samples) == 1:
        return dataset.curves.swapaxes(0, 1), {"all": np.arange(len(dataset.sites))}
    regions = dataset.regions
    if by == "site" or (by == "auto" and len(regions) == 1 and isinstance(dataset.geometry, Table)):
        names = dataset.sites["site"]
        return dataset.curves, {str(name): np.array([i]) for i, name in enumerate(names)}
    means = [
        np.ma.masked_invalid(dataset.curves[:, sites]).mean(axis=1, dtype=float).filled(np.nan)
        for sites in regions.values()
    ]
    return np.stack(means, axis=1), regions


def _by_site(tests: pd.DataFrame, regions: dict[str, Ints], dataset: Dataset) -> Floats:
    values = np.full(len(dataset.sites), np.nan)
    for name, qvalue in zip(
        tests["region"],
        tests["qvalue"].where(tests["cannot_tell"].isna() | tests["significant"]),
        strict=True,
    ):
        values[regions[name]] = qvalue
    return values
