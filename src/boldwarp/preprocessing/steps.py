"""Preprocessing: the steps that a dataset's settings ask for, in their order."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp.data.dataset import Dataset, Table
from boldwarp.data.joining import concatenate, stack
from boldwarp.preprocessing.calendar import cut_calendar
from boldwarp.preprocessing.cleaning import clean
from boldwarp.preprocessing.deconvolution import cut_deconvolved
from boldwarp.preprocessing.epochs import average, cut_cycles, cut_epochs, mean_of_observed
from boldwarp.preprocessing.settings import Preprocessing


def preprocess(dataset: Dataset, settings: Preprocessing) -> Dataset:
    """Return one part, preprocessed."""
    if len(dataset.time) == 2:  # one point is a map, which needs no cleaning
        raise InputError(f"{dataset.samples['sample'].iloc[0]} has 2 volumes; it needs at least 3.")
    if not settings.epochs:  # which refuse any late event themselves
        _refuse_doubtful_tr(dataset)
    runs = dataset.by_clock()
    for step in _steps(settings, series=len(dataset.time) > 1):
        runs = [step(run) if len(run.samples) else run for run in runs]
    result = concatenate(runs) if any(len(run.samples) for run in runs) else stack(runs)
    if settings.average != "none" and len(result.samples):
        result = average(result, settings.average)
    if isinstance(result.geometry, Table) and not np.array_equal(result.time, dataset.time):
        return replace(result, geometry=replace(result.geometry, time_names=[]))
    return result


def _refuse_doubtful_tr(dataset: Dataset) -> None:
    """Headers often hold a TR of 1 s for none, which events far past the run's end give away."""
    if dataset.events is None or dataset.quality is None or "tr_source" not in dataset.quality:
        return
    last = dataset.events.groupby("sample")["onset"].max()
    for run in dataset.quality.to_dict("records"):
        if run["tr_source"] == "header" and last.get(run["sample"], 0) > 1.2 * run["end"]:
            raise InputError(
                f"{run['sample']}: by its header's TR of {run['tr']:g} s it ends at "
                f"{run['end']:g} s, but its events go on to {last[run['sample']]:g} s. Set `tr` "
                "in seconds, also if the run was cut short."
            )


def _steps(settings: Preprocessing, *, series: bool) -> Iterator[Callable[[Dataset], Dataset]]:
    if settings.dummy_scans or settings.keep_volumes:
        yield partial(_trim, settings=settings)
    if series:
        yield partial(clean, settings=settings)
    if settings.average_regions:
        yield partial(_region_means, min_coverage=settings.min_coverage)
    if settings.resample and series:
        yield partial(_resample, step=settings.resample)
    if settings.derivative:
        yield partial(_derivative, order=settings.derivative)
    if settings.epochs:
        apart = settings.average != "none" and settings.epochs.deconvolve
        cut = cut_deconvolved if apart else cut_epochs
        yield partial(cut, epochs=settings.epochs, max_missing=settings.max_missing)
    if isinstance(settings.period, str):
        yield partial(cut_calendar, period=settings.period, max_missing=settings.max_missing)
    elif settings.period:
        yield partial(cut_cycles, period=settings.period, max_missing=settings.max_missing)
    if settings.classes:
        yield partial(keep_classes, classes=settings.classes)


def _trim(dataset: Dataset, settings: Preprocessing) -> Dataset:
    start = settings.dummy_scans
    kept = slice(start, settings.keep_volumes and start + settings.keep_volumes)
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


def thin_regions(sites: pd.DataFrame, min_coverage: float) -> dict[str, str]:
    """Return the regions of which too little is left to stand for the whole, and how little."""
    if "region_size" not in sites:
        return {}
    counts = sites.groupby("region", sort=False)["region_size"].agg(["size", "first"])
    thin = {
        str(name): f"{left:,} of its {size:,} sites"
        for name, left, size in counts.itertuples()
        if left < min_coverage * size
    }
    if len(thin) == len(counts):
        raise InputError(
            f"Under {min_coverage:.0%} of each region has signal; check that the scans and the "
            "regions are in one space, or lower `min_coverage`."
        )
    return thin


def _resample(dataset: Dataset, step: float) -> Dataset:
    first, last = dataset.time[[0, -1]]
    start = step * np.ceil(first / step - 1e-6)  # on multiples of the step, which all runs share
    if (count := int((last - start) / step + 1e-6) + 1) < 3:
        raise InputError(f"resample: {step:g} leaves under 3 points from {first:g} to {last:g}.")
    check_limit("points per curve", count, "resample")
    check_limit("values", len(dataset.samples) * len(dataset.sites) * count, "resample")
    return dataset.on_common_clock(start + step * np.arange(count))


def _region_means(dataset: Dataset, min_coverage: float) -> Dataset:
    if thin := thin_regions(dataset.sites, min_coverage):
        where = f"in or with {dataset.samples['sample'].iloc[0]}, which is below `min_coverage`"
        dataset = dataset.select_sites(np.flatnonzero(~dataset.sites["region"].isin(thin)))
        dataset = dataset.noting(
            (f"region {name}", f"only {left} have signal {where}") for name, left in thin.items()
        )
    means = [mean_of_observed(dataset.curves[:, rows], axis=1) for rows in dataset.regions.values()]
    geometry = dataset.geometry if isinstance(dataset.geometry, Table) else Table()
    sites = region_centres(dataset.sites)
    if (offsets := dataset.offsets) is not None:  # to first order, a mean is taken at the mean time
        offsets = np.stack([offsets[:, rows].mean(axis=1) for rows in dataset.regions.values()], 1)
    curves = np.stack(means, axis=1)
    return replace(dataset, curves=curves, sites=sites, geometry=geometry, offsets=offsets)


def _derivative(dataset: Dataset, order: int) -> Dataset:
    from boldwarp.geometry.bases import smooth  # brings in SciPy, which no other step needs

    slopes = smooth(dataset.curves, dataset.time, derivative=order)
    slopes[np.isnan(dataset.curves)] = np.nan
    kind = "rate of change" if order == 1 else "second derivative"
    label = kind if dataset.value_label == "value" else f"{kind} of {dataset.value_label}"
    return replace(dataset, curves=slopes, value_label=label, removed=None)


def keep_classes(dataset: Dataset, classes: list[str]) -> Dataset:
    """Return the samples whose label is one of `classes`, in any letter case."""
    if "label" not in dataset.samples:
        raise InputError("`classes` needs labels; set `label_column`, or cut `epochs`.")
    labels = dataset.samples["label"].astype(str).str.casefold()
    return dataset.select_samples(np.flatnonzero(labels.isin([c.casefold() for c in classes])))
