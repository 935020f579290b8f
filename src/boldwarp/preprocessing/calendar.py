"""A sample for each year, week or day of a dated series."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Dataset, Table
from boldwarp.data.units import SECONDS, dates_of

_DAY = pd.Timedelta(days=1)
_EPOCH = pd.Timestamp("1970-01-05")  # a Monday, on which weeks start


def cut_calendar(dataset: Dataset, period: str, max_missing: float) -> Dataset:
    """Return a sample for each year, week or day, named by its date.

    A date has the same place in every year, so 29 February has none. Each value goes to the nearest
    point of the cycle, and nothing is interpolated: an absent date, or a cycle's unrecorded start
    or end, is a gap.
    """
    clock, length, axis, kept = _clock(dataset, period)
    n_points = round(length / np.median(np.diff(clock)))
    if n_points < 3:
        raise InputError(f"period: a {period} holds under 3 of the data's points.")
    check_limit("points per curve", n_points, "period")
    steps = clock * n_points / length
    phase = np.angle(np.exp(2j * np.pi * (steps % 1)).mean()) / (2 * np.pi)
    phase = round(phase + (phase < -0.25), 6)  # readings at half past stay in their hour
    cycle, point = np.divmod(np.round(steps - phase).astype(int), n_points)
    values = dataset.curves[..., kept]
    run, site, at = np.nonzero(~np.isnan(values))
    span = np.ptp(cycle) + 1
    piece, pieces = pd.factorize(run * span + cycle[at] - cycle[0], sort=True)
    shape = len(pieces), len(dataset.sites), n_points
    check_limit("values", int(np.prod(shape)), "period")
    slots = np.ravel_multi_index((piece, site, point[at]), shape)
    totals, counts = (np.bincount(slots, w, np.prod(shape)) for w in (values[run, site, at], None))
    curves = np.where(counts > 0, totals / np.maximum(counts, 1), np.nan).reshape(shape)

    runs, cycles = np.divmod(pieces, span)
    samples = _samples(dataset, runs, _names(dataset, period, cycles + cycle[0]))
    time = (np.arange(n_points) + phase) * length / n_points + axis.pop("start")
    axis |= dict.fromkeys(("time_origin", "offsets", "events", "confounds", "removed"))
    if isinstance(dataset.geometry, Table):
        axis["geometry"] = replace(dataset.geometry, time_name=axis["time_label"])
    cut = replace(dataset, curves=curves, time=time, samples=samples, time_zero="cycle", **axis)
    missing = np.isnan(curves).all(axis=1).sum(axis=1)
    poor = missing > max_missing * n_points
    reasons = [f"{count} of its {n_points} points are missing" for count in missing[poor]]
    notes = list(zip(samples["sample"][poor], reasons, strict=True))
    if not kept.all():
        notes.append(("29 February", f"only leap years have it ({(~kept).sum():,} points)"))
    return cut.select_samples(np.flatnonzero(~poor)).noting(notes)


def _clock(dataset: Dataset, period: str) -> tuple[Floats, float, dict[str, Any], Any]:
    """The times on a clock whose cycles have one length; that length; its axis; the times kept."""
    unit, time, kept = dataset.time_unit, dataset.time, np.ones(len(dataset.time), bool)
    if unit is None or (
        not dataset.time_origin and (period == "year") != (unit in ("month", "year"))
    ):
        raise InputError(
            f"period: a {period} needs dates, but the time is {dataset.time_label!r}; list the "
            "date's columns under `time_column`, or give the period as a number."
        )
    if not dataset.time_origin:  # days and months count from 1, and hours from 0
        start = float(time[0] >= 1) if unit in ("day", "month") else 0
        axis = {"time_label": f"{dataset.time_label}, within the {period}", "start": start}
        return time - start, SECONDS[period] / SECONDS[unit], axis, kept
    dates = pd.DatetimeIndex(dates_of(time, unit, dataset.time_origin))
    if period != "year":
        unit, length = ("hour", 24) if period == "day" else ("day", 7)
        label = "hour of the day" if period == "day" else "days since Monday"
        clock = (dates - _EPOCH).total_seconds().to_numpy() / SECONDS[unit]
        return clock, length, {"time_label": label, "time_unit": unit, "start": 0}, kept
    step = (dates[1:] - dates[:-1]).median()
    if step >= 28 * _DAY:
        clock = (dates.year * 12 + dates.month - 1).to_numpy(float)
        return clock, 12, {"time_label": "month", "time_unit": "month", "start": 1}, kept
    day = dates.day_of_year - 1 - (dates.is_leap_year & (dates.month > 2))
    clock = (dates.year * 365 + day + (dates - dates.normalize()) / _DAY).to_numpy(float)
    kept = ~((dates.month == 2) & (dates.day == 29) & (step <= _DAY))
    return clock[kept], 365, {"time_label": "day of the year", "time_unit": "day", "start": 1}, kept


def _names(dataset: Dataset, period: str, cycles: Ints) -> list[str]:
    if period == "year" and (dataset.time_origin or dataset.time_unit == "year"):
        return list(map(str, cycles))
    if not dataset.time_origin:
        return [f"{period} {cycle + 1}" for cycle in cycles]
    starts = np.datetime64(_EPOCH, "D") + cycles * (7 if period == "week" else 1)
    return list(map(str, starts))


def _samples(dataset: Dataset, runs: Ints, names: list[str]) -> pd.DataFrame:
    samples = dataset.samples.iloc[runs].reset_index(drop=True)
    own = samples["sample"]
    if len(dataset.samples) > 1 or "subject" in samples:
        names = [f"{run} {name}" for run, name in zip(own, names, strict=True)]
        samples["group"] = samples.get("group", own)
    return samples.assign(source=samples.get("source", own), sample=names)
