"""The replicates of the SVM study as tables, and the arrays behind its figures."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.errors import InputError, suggestion
from boldwarp.classification.features import Cycle, fit_templates
from boldwarp.classification.grid import checked_grid
from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.geometry.srvfs import srvf
from boldwarp.geometry.warps import apply_warps
from boldwarp.methods.classify.checks import SWITCHES, labelled
from boldwarp.methods.classify.models import count_cycles
from boldwarp.paper.svm_study.settings import Settings
from boldwarp.registration.align import optimal_warps

_SETS = ("training", "test", "fresh")
_STATISTICS = {"mean": "mean", "std": "sd", "sem": "se", "median": "median"}
_SHOWN_REGIONS = 2
_SHOWN_SAMPLES = 20


def collect(
    replicates: pd.DataFrame, dataset: Dataset, truth: xr.Dataset | None, settings: Settings
) -> Result:
    """Summarise the table from `run_replicates`. `truth` is the simulator's, if there is one."""
    sets = [name for name in _SETS if f"{name}_error" in replicates]
    columns = [f"{name}_error" for name in sets]
    by_classifier = replicates.groupby("classifier", sort=False)
    errors = by_classifier[columns].agg(list(_STATISTICS))
    errors.columns = [f"{column}_{_STATISTICS[statistic]}" for column, statistic in errors.columns]
    decisive = replicates.pivot(index="replicate", columns="classifier", values=columns[-1])
    ranking = decisive.mean().sort_values(kind="stable")
    count, cycles = len(decisive), settings.cycles or count_cycles(dataset)
    summary: dict[str, Any] = {
        "replicates": count,
        "cycles": cycles,
        "ranking": list(ranking.index),
        "errors": errors.to_dict("index"),
    }
    if len(svms := [name for name in ranking.index if name in SWITCHES]) > 1 and count > 1:
        lead = decisive[svms[1]] - decisive[svms[0]]
        wins = int((decisive[svms[0]] <= decisive[svms].min(axis=1)).sum())
        summary["best_svm"] = {
            "name": svms[0],
            "second": svms[1],
            "lead": lead.mean(),
            "lead_se": lead.sem(),
            "wins": wins,
        }
    first = replicates[replicates["replicate"] == 1][["classifier", *columns]]
    brief = [f"{column}_{statistic}" for column in columns for statistic in ("mean", "sd")]
    return Result(
        summary=summary,
        tables={
            "errors": errors[brief].reset_index().round(4),
            "first_replicate": first.round(4),
            "replicates": replicates,
        },
        arrays=_examples(dataset, truth, settings, cycles),
    )


def _examples(
    dataset: Dataset, truth: xr.Dataset | None, settings: Settings, cycles: float
) -> xr.Dataset:
    """Some samples' region means, as they are, smoothed and registered."""
    names = settings.show_regions or list(dataset.regions)[:_SHOWN_REGIONS]
    if unknown := [name for name in names if name not in dataset.regions]:
        hint = suggestion(unknown[0], dataset.regions)
        raise InputError(f"show_regions: there is no region {unknown[0]!r}; {hint}")
    regions, samples = [dataset.regions[name] for name in names], labelled(dataset, settings)
    curves = fill_gaps(dataset.curves[samples.rows].astype(float), dataset.time)
    pairs = checked_grid(settings.grid.given()).middle["smoothing_pairs"]
    cycle = Cycle.of(curves, regions, cycles, pairs, 101)
    fits, basis = fit_templates(cycle.mean_srvfs()), cycle.basis(cycle.grid)
    smoothed = np.stack([cycle.coefficients[:, s].mean(axis=1) @ basis for s in regions], axis=1)
    registered = apply_warps(smoothed, np.stack([fit.warps for fit in fits], axis=1))
    voxels = cycle.coefficients[0, regions[0]] @ basis
    by_voxel = apply_warps(voxels, optimal_warps(fits[0].template, srvf(voxels)))

    means = np.stack([curves[:, sites].mean(axis=1) for sites in regions], axis=1)
    members = [np.flatnonzero(samples.codes == code) for code in range(len(samples.classes))]
    shown = np.concatenate([rows[: max(_SHOWN_SAMPLES // len(members), 1)] for rows in members])
    period = (np.ptp(dataset.time) + np.median(np.diff(dataset.time))) / cycles
    arrays = xr.Dataset(
        {
            "class_means": (("label", "region", "time"), [means[m].mean(axis=0) for m in members]),
            "means": (("sample", "region", "time"), means[shown]),
            "smoothed": (("sample", "region", "phase"), smoothed[shown]),
            "registered": (("sample", "region", "phase"), registered[shown]),
            "code": ("sample", samples.codes[shown]),
            "by_region": ("phase", registered[0, 0]),
            "by_voxel": ("phase", by_voxel.mean(axis=0)),
            "unregistered": ("phase", smoothed[0, 0]),
        },
        {
            "label": samples.classes,
            "region": names,
            "time": dataset.time,
            "phase": period * cycle.grid,
        },
        {"time_label": dataset.time_label, "value_label": dataset.value_label},
    )
    if truth is not None and "response" in truth and set(names) <= set(truth["region"].values):
        known = truth["response"].sel(region=names)
        arrays["activation"] = known.rename(label="true_label", time="true_time")
    return arrays
