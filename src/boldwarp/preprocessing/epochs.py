"""New samples from runs: epochs around events, cycles of a period, and their averages."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset
from boldwarp.preprocessing.settings import Epochs

_ON_GRID = 1e-6  # of a time step
_NO_RUN_TABLES: dict[str, Any] = dict.fromkeys(("events", "confounds", "removed"))


def cut_epochs(dataset: Dataset, epochs: Epochs, max_missing: float) -> Dataset:
    """Return a sample for each event, labelled with its trial type unless its run has a label."""
    step = _step(dataset.time)
    time = epochs.start + _window(epochs.length, step, "epochs.length")
    pieces, late = [], []
    for i, run in enumerate(dataset.samples["sample"]):
        events = own_events(dataset, run, epochs)
        end = _last_time(dataset, i) + step
        after = (events["onset"] >= end).to_numpy()
        if after.any() and not epochs.drop_late:
            raise InputError(
                f"{run}: an event starts at {events['onset'][after].iloc[0]:g} s, but the run ends "
                f"at {end:g} s. Check the events and the TR, or set `epochs: {{drop_late: true}}`."
            )
        names = np.array([f"{run} epoch {number + 1}" for number in events.index], dtype=object)
        late += [(name, f"starts after its run ends at {end:g} s") for name in names[after]]
        piece = events[["onset", "duration", "trial_type"]].assign(sample=names, position=i)
        pieces.append(piece[~after])
    table = pd.concat(pieces, ignore_index=True)
    if "label" not in dataset.samples:
        table["label"] = table["trial_type"]
    cut = _cut(dataset, table, time, max_missing)
    unit = dataset.time_unit or "s"
    label = f"time from onset ({unit})"
    return replace(cut, time_label=label, time_unit=unit, time_zero="onset").noting(late)


def cut_cycles(dataset: Dataset, period: float, max_missing: float) -> Dataset:
    """Return a sample for each cycle, counting seconds from 0, and other times from the first."""
    step = _step(dataset.time)
    n_points = len(_window(period, step, "period"))
    origin = 0.0 if dataset.time_unit == "s" else dataset.time[0]
    # Where the volumes allow it, every cycle's points fall on them, and nothing is interpolated.
    offset = ((dataset.time[0] - origin) / step + _ON_GRID) % 1 - _ON_GRID
    time = (np.arange(n_points) + offset.round(6)) * period / n_points
    pieces = []
    for i, run in enumerate(dataset.samples["sample"]):
        start, end = dataset.time[0], _last_time(dataset, i)
        if (span := end + step - start) < period * (1 - _ON_GRID):
            raise InputError(f"period: {period:g} is longer than {run}, which spans {span:g}.")
        first, last = (int((t - origin) / period + _ON_GRID) for t in (start, end))
        cycles = np.arange(first, last + 1)
        names = [f"{run} cycle {cycle + 1}" for cycle in cycles]
        pieces.append(
            pd.DataFrame({"sample": names, "position": i, "onset": origin + period * cycles})
        )
    cut = _cut(dataset, pd.concat(pieces, ignore_index=True), time, max_missing)
    return replace(cut, time_label=f"{dataset.time_label}, within the cycle", time_zero="cycle")


def average(dataset: Dataset, within: str) -> Dataset:
    """Return the mean sample of each run or subject, for each label and trial type."""
    samples = dataset.samples
    units = ("subject", "source", "sample") if within == "subject" else ("source", "sample")
    unit = next(column for column in units if column in samples)
    keys = [unit, *(key for key in ("label", "trial_type") if key in samples)]
    groups = samples.groupby(keys, sort=False, dropna=False)
    numbers = groups.ngroup().to_numpy()
    members = [np.flatnonzero(numbers == group) for group in range(groups.ngroups)]
    curves = np.stack([mean_of_observed(dataset.curves[rows], axis=0) for rows in members])
    steady = [column for column in samples if groups[column].nunique(dropna=False).max() == 1]
    means = samples.iloc[[rows[0] for rows in members]].reset_index(drop=True)[steady]
    apart = [unit, *(key for key in keys[1:] if means.groupby(unit)[key].nunique().max() > 1)]
    names = [" ".join(dict.fromkeys(map(str, row))) for row in means[apart].to_numpy()]
    means = means.assign(sample=names, averaged=list(map(len, members)))
    if "group" in samples and "group" not in means:
        means["group"] = means[unit]
    means = means[["sample", *means.columns.drop("sample")]]
    if (offsets := dataset.offsets) is not None:
        offsets = np.stack([offsets[rows].mean(axis=0) for rows in members])
    return replace(dataset, curves=curves, samples=means, offsets=offsets, **_NO_RUN_TABLES)


def mean_of_observed(values: Floats, axis: int) -> Floats:
    """Return the mean of the values that are not NaN, and NaN where there are none."""
    counts = (~np.isnan(values)).sum(axis=axis)
    totals = np.nansum(values, axis=axis, dtype=np.float64)
    return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan).astype(values.dtype)


def trial_type(value: object) -> str:
    """Return a cell of an events table as a label: a column of codes with gaps holds 1 as 1.0."""
    return f"{value:g}" if isinstance(value, float) else str(value)


def _step(time: Floats) -> float:
    return float(np.median(np.diff(time)))


def _window(length: float, step: float, setting: str) -> Floats:
    n_points = round(length / step)
    if n_points < 3:
        raise InputError(f"{setting}: {length:g} holds under 3 points, at a step of {step:g}.")
    check_limit("points per curve", n_points, setting)
    return step * np.arange(n_points)


def _last_time(dataset: Dataset, sample: int) -> float:
    """When a run's last volume was taken, also if it is scrubbed or the run is padded."""
    name = dataset.samples["sample"].iloc[sample]
    if dataset.quality is not None and "end" in dataset.quality:
        ends = dataset.quality["end"][dataset.quality["sample"] == name]
        if len(ends):
            return min(float(ends.iloc[0]), dataset.time[-1])
    return float(dataset.time[-1])


def own_events(dataset: Dataset, run: str, epochs: Epochs) -> pd.DataFrame:
    """Return a run's events of the chosen types, numbered as they were before the choice."""
    if dataset.events is None:
        raise InputError(f"{run} has no events to cut `epochs` at; give `events:` or `bids_raw:`.")
    events = dataset.events[dataset.events["sample"] == run].reset_index(drop=True)
    if events.empty:
        raise InputError(f"{run} has no events; add its events file, or list it under `exclude`.")
    if (column := epochs.column) not in events:
        hint = suggestion(column, events.columns.drop("sample"))
        raise InputError(f"epochs.column: the events of {run} have no column {column!r}; {hint}")
    events = events.dropna(subset=column)
    kinds = events[column].map(trial_type)
    events = events.assign(trial_type=kinds)
    if wanted := epochs.trial_types:
        exact = set(wanted) & set(dataset.events[column].dropna().map(trial_type))  # R is not r
        loose = [kind.casefold() for kind in wanted if kind not in exact]
        return events[kinds.isin(exact) | kinds.str.casefold().isin(loose)]
    return events


def _cut(dataset: Dataset, pieces: pd.DataFrame, time: Floats, max_missing: float) -> Dataset:
    """Cut the window `time` out of sample `position` at each `onset` of `pieces`.

    Values are interpolated linearly between each site's own times of acquisition, so the pieces
    have no offsets. Next to a missing volume they are missing.
    """
    check_limit("values", len(pieces) * len(dataset.sites) * len(time), "epochs or cycles")
    positions, grid = pieces["position"].to_numpy(int), dataset.time
    curves = np.empty((len(pieces), len(dataset.sites), len(time)), dataset.curves.dtype)
    # Half a step at either end is held: slice-time correction moves the first volume by that.
    margin = (0.5 + _ON_GRID) * _step(grid)
    for position in np.unique(positions):
        own = np.flatnonzero(positions == position)
        at = pieces["onset"].to_numpy(float)[own, None] + time
        recorded = grid[grid <= _last_time(dataset, position) + margin]
        offsets: Floats = np.zeros(len(dataset.sites))
        if dataset.offsets is not None:
            offsets = dataset.offsets[position]
        for offset in np.unique(offsets):
            sites = np.flatnonzero(offsets == offset)
            values = _interpolated(dataset.curves[position, sites], recorded + offset, at)
            curves[np.ix_(own, sites)] = values.swapaxes(0, 1)
        first, last = recorded[0] + offsets.min(), recorded[-1] + offsets.max()
        outside, points = np.nonzero((at < first - margin) | (at > last + margin))
        curves[own[outside], :, points] = np.nan
    runs = dataset.samples.iloc[positions].reset_index(drop=True)
    if "group" not in runs and len(dataset.samples) > 1:
        runs["group"] = runs["sample"]
    runs = runs.assign(source=runs.get("source", runs["sample"]))
    samples = runs.assign(**pieces.drop(columns="position"))
    missing = np.isnan(curves).all(axis=1).sum(axis=1)
    poor = (missing > max_missing * len(time)) | (missing == len(time))
    axes: dict[str, Any] = {"time": time, "time_origin": None, "offsets": None}
    cut = replace(dataset, curves=curves, samples=samples, **axes, **_NO_RUN_TABLES)
    reasons = [f"{count} of its {len(time)} points are missing" for count in missing[poor]]
    cut = cut.select_samples(np.flatnonzero(~poor)) if poor.any() else cut
    return cut.noting(zip(samples["sample"][poor], reasons, strict=True))


def _interpolated(curves: Floats, time: Floats, at: Floats) -> Floats:
    index = np.interp(at, time, np.arange(len(time)))
    below, above = np.floor(index + _ON_GRID).astype(int), np.ceil(index - _ON_GRID).astype(int)
    return curves[:, below] + (index - below) * (curves[:, above] - curves[:, below])
