"""What a scan is timed against, with the range of delays and the drifts that suit it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats
from boldwarp.latency import signals
from boldwarp.latency.car import Neighbours
from boldwarp.latency.design import sparing_drifts
from boldwarp.latency.references import Reference, of_events, of_series
from boldwarp.latency.runs import DRIFT_PERIOD, Run
from boldwarp.stats.lags import best_lags, delayed

REACH = 10.0  # seconds: the default largest delay, from the canonical response or the median site
_REPEATS = 0.85  # the correlation at which a series looks like a later copy of itself

Series = list[tuple[Floats, Floats]]


@dataclass(frozen=True)
class Choice:
    """The `kind` of reference, and the `runs` with their drifts.

    Other than events, it is a `signal`: times and values for each run. That is `shift` later than
    the regressor as it was given.
    """

    kind: str
    runs: list[Run]
    reference: Reference
    signal: Series | None = None
    period: float | None = None
    shift: float = 0.0


def by_events(
    events: Sequence[pd.DataFrame],
    runs: list[Run],
    hrf: str,
    reach: float | None,
    high_pass: float | None,
) -> Choice:
    """Time the sites against the canonical response to each run's `events`."""
    reference = of_events(events, runs, hrf, reach or REACH)
    return Choice("events", _with_drifts(runs, reference, high_pass), reference)


def by_regressor(
    series: Series, runs: list[Run], reach: float | None, high_pass: float | None
) -> Choice:
    """Time the sites against a given series. One that repeats is searched around the bulk's lag."""
    run, shift = runs[0], 0.0
    if reach is None and (repeat := _repeat(*series[0], run)):
        mean = run.with_drifts(0.75 / run.duration).cleaned().mean(axis=0, keepdims=True)
        own = delayed(series[0][1], series[0][0], run.time)
        reach, shift = repeat / 2, float(best_lags(mean, own, run.time, repeat)[0][0])
        series = [(time + shift, values) for time, values in series]
    reference = of_series("regressor", series, runs, reach or run.duration / 4)
    return Choice(
        "regressor", _with_drifts(runs, reference, high_pass), reference, series, shift=shift
    )


def by_learning(
    period: float | None,
    runs: list[Run],
    neighbours: Neighbours,
    reach: float | None,
    high_pass: float | None,
    *,
    find_period: bool = False,
) -> Choice:
    """Time the sites against their own mean cycle, if they have one, or else their slow signal."""
    duration, step = min(run.duration for run in runs), max(run.step for run in runs)
    if period is not None and not 2.1 * step < period <= duration:
        raise InputError(
            f"period={period:g} must be over two time steps ({2.1 * step:g}), and at most the "
            f"length of a run ({duration:g})."
        )
    usual = 1 / max(DRIFT_PERIOD, 3 * (period or 0))
    runs = [run.with_drifts(usual if high_pass is None else high_pass) for run in runs]
    curves = [run.cleaned() for run in runs]
    if period is not None:
        reach = min(reach or period / 4, period / 2)
        series = [signals.cycle(curves, runs, neighbours, reach, period)] * len(runs)
        return Choice(
            "period", runs, of_series("period", series, runs, reach, period), series, period
        )
    if find_period and (period := signals.find_period(curves, runs)):
        del curves  # a whole scan, which the next step makes anew
        cycle = by_learning(min(period, duration), runs, neighbours, reach, high_pass)
        # It is still the scan's own signal, and lines up with other subjects' under that name.
        return replace(cycle, reference=replace(cycle.reference, conditions=["signal"]))
    if len(curves[0]) < 2:
        raise InputError("One curve shares no signal; give events, a period or a regressor.")
    reach = reach or min(REACH, duration / 4)
    found = signals.slow_signal(curves, runs, neighbours, reach)
    series = [(run.time, values) for run, values in zip(runs, found, strict=True)]
    return Choice("signal", runs, of_series("signal", series, runs, reach), series)


def _with_drifts(runs: list[Run], reference: Reference, high_pass: float | None) -> list[Run]:
    if high_pass is None:
        return sparing_drifts(runs, reference)
    return [run.with_drifts(high_pass) for run in runs]


def _repeat(time: Floats, values: Floats, run: Run) -> float | None:
    """The first lag, within half the run, at which the series looks like itself in either sign."""
    lags = np.arange(0, run.duration / 2, run.step / 2)
    copies, seen = (
        delayed(values, time, run.time - lags[:, None]),
        run.time - lags[:, None] >= time[0],
    )
    copies, own = copies * seen, copies[0] * seen
    likeness = np.sum(copies * own, 1) / np.sqrt(np.sum(copies**2, 1) * np.sum(own**2, 1) + 1e-300)
    again = (np.cumsum(likeness < 0) > 0) & (np.abs(likeness) > _REPEATS)
    peaks = np.flatnonzero(again & (np.diff(np.abs(likeness), append=0) < 0))
    return float(lags[peaks[0]]) if len(peaks) else None
