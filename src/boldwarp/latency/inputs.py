"""The checks of what `LatencyModel` is given."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats, as_floats, as_time
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.latency.runs import LEAST_TIMES, Run
from boldwarp.latency.signals import slower_than

# Events of these types mark the baseline. With the others they would fill the run.
BASELINES = ("rest", "baseline", "fixation", "null", "off")
_MOST_PATTERNS = 1000


def per_run(value: Any, n_runs: int, name: str, ndim: int) -> list[Any]:
    """Return an entry for each run, from a list of them or from one of `ndim` axes for all."""
    is_list = isinstance(value, list | tuple | np.ndarray) and len(value) > 0
    if not (is_list and np.ndim(value[0]) >= ndim):
        return [value] * n_runs
    if len(value) != n_runs:
        raise InputError(f"{name} has {len(value)} entries, but there are {n_runs} runs.")
    return list(value)


def as_runs(curves: Floats, time: Floats, offsets: Any, confounds: Any) -> list[Run]:
    """Return the runs in `curves` (n_runs, n_sites, n_times), each without its padding."""
    runs, (n_runs, n_sites, n_times) = [], curves.shape
    given = per_run(offsets, n_runs, "offsets", 1), per_run(confounds, n_runs, "confounds", 2)
    for number, (values, own, nuisance) in enumerate(zip(curves, *given, strict=True), 1):
        seen = np.flatnonzero(~np.isnan(np.fmax.reduce(values, axis=0)))
        if len(seen) < LEAST_TIMES:
            raise InputError(
                f"Run {number} has {len(seen)} time points; a delay needs at least {LEAST_TIMES}."
            )
        own = np.zeros(n_sites) if own is None else as_floats(own, "offsets", 1)
        if len(own) != n_sites:
            raise InputError(f"offsets has {len(own)} entries, but there are {n_sites} sites.")
        # The first row of a derivative is missing, as fMRIPrep writes it.
        table = pd.DataFrame(np.empty((n_times, 0)) if nuisance is None else nuisance)
        if len(table) not in (n_times, seen[-1] + 1):
            raise InputError(
                f"confounds has {len(table)} rows, but there are {n_times} time points; give a row "
                "for each."
            )
        kept = slice(seen[0], seen[-1] + 1)
        table = table.dropna(axis=1, how="all").bfill().ffill().iloc[kept]
        columns = as_floats(np.c_[np.ones(len(table)), table], "confounds", 2)
        columns[:, 1:] -= columns[:, 1:].mean(axis=0)
        runs.append(Run(_few_patterns(values[:, kept], time[kept]), time[kept], own, columns))
    return runs


def _few_patterns(curves: Floats, time: Floats) -> Floats:
    """Each pattern of gaps has a design of its own, so if there are very many, they are bridged."""
    gaps = np.isnan(curves)
    shared = gaps.all(axis=0)
    odd = np.packbits(gaps[(gaps != shared).any(axis=1)], axis=1)
    if len(odd) <= _MOST_PATTERNS or len(np.unique(odd, axis=0)) <= _MOST_PATTERNS:
        return curves
    return np.where(shared, np.nan, fill_gaps(curves, time))


def as_events(events: Any, runs: Sequence[Run], wanted: Any) -> list[pd.DataFrame]:
    """Return each run's events, of the `wanted` conditions and any others, that can show in it."""
    keys = [key for key in ("run", "sample") if key in getattr(events, "columns", ())]
    if keys and len(runs) > 1:
        events = [own for _, own in events.groupby(keys[0], sort=keys[0] == "run")]
    tables = [_event_table(own) for own in per_run(events, len(runs), "events", 2)]
    kinds = sorted(set(pd.concat(tables)["trial_type"]))
    stimuli = [kind for kind in kinds if kind.casefold() not in BASELINES or kind in (wanted or ())]
    if stimuli:
        tables, kinds = [table[table["trial_type"].isin(stimuli)] for table in tables], stimuli
    if unknown := [name for name in wanted or [] if name not in kinds]:
        raise InputError(f"conditions: no event is {unknown[0]!r}; {suggestion(unknown[0], kinds)}")
    kept = []
    for number, (table, run) in enumerate(zip(tables, runs, strict=True), 1):
        first, last = run.time[[0, -1]]
        ends = table["onset"] + table["duration"]
        if not ((table["onset"] < last) & (ends >= first - run.step)).any():
            where = "the run" if len(runs) == 1 else f"run {number}"
            onsets = f"{table['onset'].min():g} to {table['onset'].max():g}"
            found = (
                f"the onsets run from {onsets}" if len(table) else "its table of events is empty"
            )
            raise InputError(
                f"No event lies within {where}, which lasts from {first:g} to {last:g} s; {found}. "
                "Check the TR, and that onsets are in seconds from the first volume."
            )
        kept.append(table[(table["onset"] < last) & (ends > first - 30)])
    if lost := sorted(set(wanted or kinds) - set(pd.concat(kept)["trial_type"])):
        raise InputError(
            f"No event of {listed(lost)} lies within the run, which ends at {last:g} s. Check the "
            "TR and the onsets, or name the other `conditions`."
        )
    return kept


def _event_table(events: Any) -> pd.DataFrame:
    table = pd.DataFrame(events).rename(columns=lambda name: str(name).strip().casefold())
    if "onset" not in table:
        raise InputError(f"events needs a column onset, but has {list(table)}.")
    table = table.dropna(how="all")
    clean = pd.DataFrame(index=table.index)
    for name, default in (("onset", np.nan), ("duration", 0.0), ("modulation", 1.0)):
        typed = table.get(name, pd.Series(default, table.index))
        clean[name] = pd.to_numeric(typed.fillna(default), errors="coerce").astype(float)
        if (bad := ~np.isfinite(clean[name]) | ((name == "duration") & (clean[name] < 0))).any():
            raise InputError(f"events: {typed[bad].iloc[0]!r} is no {name}; give a number.")
    kinds = table.get("trial_type", pd.Series("events", table.index))
    kinds = kinds.fillna("events") if kinds.isna().all() else kinds
    names = kinds.map(lambda kind: f"{kind:g}" if isinstance(kind, float) else str(kind).strip())
    return clean.assign(trial_type=names)[kinds.notna().to_numpy()]


def as_series(regressor: Any, time: Any, run: Run, scan_time: Floats) -> tuple[Floats, Floats]:
    """Return a regressor's times and values, centred, and no faster than the scan can follow."""
    if time is None and isinstance(regressor, pd.Series):
        time = None if isinstance(regressor.index, pd.RangeIndex) else regressor.index
    values = as_floats(np.squeeze(regressor), "regressor", 1, allow_nan=True)
    if time is None and len(values) != len(scan_time):
        raise InputError(
            f"regressor has {len(values):,} values, but the scan has {len(scan_time)} time points, "
            "so it does not cover the scan point for point; give its own times or sampling rate."
        )
    seen = ~np.isnan(values)
    at, values = as_time(scan_time if time is None else time, len(values))[seen], values[seen]
    if len(values) < 2 or np.ptp(values) == 0:
        raise InputError("regressor is constant, so it has no timing.")
    step = float(np.median(np.diff(at)))
    slack = 1.001 * max(step, run.step)
    if at[0] > run.time[0] + slack or at[-1] < run.time[-1] - slack:
        raise InputError(
            f"regressor runs from {at[0]:g} to {at[-1]:g}, which does not cover the scan, from "
            f"{run.time[0]:g} to {run.time[-1]:g}. Check its sampling rate and its start."
        )
    if step < run.step / 1.5:
        even = np.linspace(at[0], at[-1], round(np.ptp(at) / step) + 1)
        values = slower_than(0.5 / run.step, np.interp(even, at, values), even[1] - even[0])
        at = np.linspace(at[0], at[-1], min(len(even), int(8 * np.ptp(at) / run.step) + 2))
        values = np.interp(at, even, values)
    return at, values - values.mean()
