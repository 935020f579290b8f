"""`method: compare`: amplitude and phase compared between labels, region by region."""

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.errors import InputError
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats, Ints
from boldwarp.comparison.groups import FEATURES, Comparison, compare_groups
from boldwarp.data.dataset import Dataset, Table
from boldwarp.data.result import Result
from boldwarp.methods.compare.checks import problems, subjects
from boldwarp.methods.compare.settings import Settings
from boldwarp.methods.references import cited


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return each region's tests, and the labels' mean curves and delays."""
    if faults := list(problems(dataset, settings)):
        raise InputError("\n".join(faults))
    table, (curves, regions) = subjects(dataset), _regions(dataset, settings.by)
    covered = np.flatnonzero(~np.isnan(curves).all(axis=2).any(axis=0))
    names = np.array(list(regions))[covered].tolist()
    if not names:
        raise InputError("No region has values in every sample; `exclude` the empty samples.")
    comparison = compare_groups(
        curves[:, covered],
        table[settings.label],
        covariates=table[settings.covariates],
        groups=table.get("group"),
        time=dataset.time,
        regions=names,
        n_permutations=settings.permutations,
        random_state=seed,
        n_jobs=n_jobs,
    )
    tests = comparison.table.assign(significant=comparison.table["qvalue"] <= settings.alpha)
    axes = {
        "region": names,
        "label": [str(name) for name in comparison.labels],
        "time": dataset.time,
    }
    means = {"aligned": comparison.aligned, "delay": comparison.delays}
    arrays = xr.Dataset({name: (list(axes), values) for name, values in means.items()}, axes)
    by_feature = {feature: tests[tests["feature"] == feature] for feature in FEATURES}
    summary = {
        feature: {
            "significant_regions": rows["region"][rows["significant"]].tolist(),
            "smallest_pvalue": rows["pvalue"].min(),
            "smallest_qvalue": rows["qvalue"].min(),
        }
        for feature, rows in by_feature.items()
    }
    design = {"n_units": len(comparison.design.labels), "paired": comparison.design.paired}
    maps = {f"{k}_qvalue": _by_site(rows, regions, dataset) for k, rows in by_feature.items()}
    methods = _methods(comparison, settings)
    return Result(
        findings=[_finding(k, rows, comparison, settings) for k, rows in by_feature.items()],
        warnings=_warnings(comparison, sorted(regions.keys() - names), settings),
        methods=methods,
        references=cited(methods),
        summary={"labels": comparison.labels, "n_regions": len(names)} | design | summary,
        tables={"tests": tests, "means": arrays.to_dataframe().reset_index()},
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
    for name, qvalue in zip(tests["region"], tests["qvalue"], strict=True):
        values[regions[name]] = qvalue
    return values


def _finding(feature: str, tests: pd.DataFrame, comparison: Comparison, settings: Settings) -> str:
    found = tests[tests["significant"]].sort_values(
        ["pvalue", "r_squared"], ascending=[True, False]
    )
    verdict = "A difference" if len(found) else "No difference"
    opening = f"{verdict} in {feature} between the labels ({listed(comparison.labels)}) was found"
    if len(tests) == 1:
        test = tests.iloc[0]
        return f"{opening} (p = {test.pvalue:.2g}); the labels explain {test.r_squared:.1%} of it."
    where = f"{len(found) or 'any'} of {len(tests)} regions"
    detail = listed(found["region"]) if len(found) else f"smallest q = {tests.qvalue.min():.2g}"
    return f"{opening} in {where}, at a false discovery rate of {settings.alpha:g} ({detail})."


def _warnings(comparison: Comparison, lost: list[str], settings: Settings) -> list[str]:
    warnings, design = [], comparison.design
    if lost:
        warnings.append(f"Not tested, for want of values in some sample: {listed(lost)}.")
    if unused := design.averaging.shape[1] - design.averaging.nnz:
        warnings.append(
            f"Labels were compared within groups, so {unused} samples whose group has only one "
            "label were left out."
        )
    needed = len(comparison.aligned) / settings.alpha
    if settings.permutations + 1 < needed:
        warnings.append(
            f"A lone region cannot be significant; raise `permutations` to {needed:.0f}."
        )
    return warnings


def _methods(comparison: Comparison, settings: Settings) -> str:
    design, covariates = comparison.design, ", ".join(settings.covariates)
    exchanged = f"{len(design.labels)} curves"
    if design.averaging.nnz > len(design.labels):
        exchanged += ", each the mean of one group's samples with one label,"
    return (
        "In each region, the curves were registered elastically without their labels. Amplitude "
        "(the aligned curve, less its mean and any remaining first-order displacement) and phase "
        "(the warp) were each compared between labels by a heteroscedasticity-robust L2 statistic"
        f"{f', adjusting for {covariates}' if covariates else ''}. The residuals of {exchanged} "
        f"were permuted {settings.permutations:,} times{' within groups' * design.paired} "
        "(Freedman and Lane, 1983). P-values were adjusted across regions for the false discovery "
        "rate (Benjamini and Hochberg, 1995)."
    )
