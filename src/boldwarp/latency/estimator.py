"""`LatencyModel`: the delay of every site's response, with its error."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import PlotMixin, gappy_rows
from boldwarp._utils.validation import Floats, choice, number
from boldwarp.graphs import as_graph
from boldwarp.latency import inputs
from boldwarp.latency.car import Neighbours
from boldwarp.latency.choice import Choice, by_events, by_learning, by_regressor
from boldwarp.latency.design import check_design
from boldwarp.latency.detection import held_out_pvalues, qvalues
from boldwarp.latency.fit import Fit, fit_reference
from boldwarp.latency.references import HRFS
from boldwarp.latency.runs import Run, chunks, varying
from boldwarp.stats.spectra import span


class LatencyModel(PlotMixin, BaseEstimator):
    """Estimate when each site responds: to events, to a period, to a regressor or to the rest.

    Each site is the sum over conditions of an amplitude times a delayed reference, plus drift,
    confounds and noise of any smooth spectrum. The reference is the first of `events`, `period`
    and `regressor` that is given, or else the slow signal that the sites share. With a `graph`,
    neighbours' delays are pooled by a CAR prior (Besag, 1974) whose strength is chosen from the
    data. docs/methods/latency.md describes the method.

    Parameters
    ----------
    time : the time of each volume, in seconds.
    events : a table with onset, and perhaps duration, trial_type and modulation. For several runs,
        a list of them, or one with a column run.
    period : the length of a cycle of a repeating stimulus, whose response is learned.
    regressor : a series that the sites follow, or one per run. It is at `regressor_time`, at the
        times of its own index, or at `time`.
    graph : which sites are neighbours, as an adjacency matrix.
    confounds : (n_times, k), or one such per run.
    offsets : each site was acquired at `time + offset`; (n_sites,) or (n_runs, n_sites).
    conditions : the trial types to report. The others stay in the model.
    hrf : the canonical response to an event, "spm" or "glover".
    max_delay : the largest delay either way. By default 10 s for events and the shared signal,
        a quarter of a period, and for a regressor a quarter of the run unless it repeats sooner.
    high_pass : drifts slower than this many hertz are in the model. By default 1/128, or less if a
        response is that slow.
    find_period : with no reference, use the cycle of a clear line in the spectrum, if there is one.
    fdr : the false discovery rate, over all sites and conditions.
    random_state : the seed of the null fields that give the errors.

    Attributes
    ----------
    conditions_ : the name of each row of the arrays below, which are (n_conditions, n_sites).
    reference_ : "events", "period", "regressor" or "signal". Zero delay is the canonical response
        for events, the regressor itself, and otherwise the median responding site.
    period_ : the period that was given, or that of a line in the scan's spectrum, or None.
    delay_, delay_error_ : positive is later. NaN where no response is found within `max_delay_`.
    time_to_peak_, width_ : of the response to an impulse, each with its `_error_`; the width is at
        half height. For a period, the time to peak counts from the start of a cycle.
    amplitude_, amplitude_error_ : the peak response to one event, the change per unit of the
        regressor, or otherwise the response's standard deviation. It may be negative.
    pvalue_, qvalue_ : for "no response at any delay".
    signal_ : for a reference other than events, its times and values in each run.

    Examples
    --------
    >>> time, delays = np.arange(0, 400, 2.0), np.array([-2.0, 0.0, 3.0])
    >>> curves = np.sin(2 * np.pi * (time - delays[:, None]) / 40)
    >>> curves += np.random.default_rng(0).normal(0, 0.02, curves.shape)
    >>> LatencyModel(time, period=40).fit(curves).delay_.round(1) + 0
    array([[-2.,  0.,  3.]])
    """

    def __init__(
        self,
        time: ArrayLike | None = None,
        *,
        events: Any = None,
        period: float | None = None,
        regressor: Any = None,
        regressor_time: Any = None,
        graph: Any = None,
        confounds: Any = None,
        offsets: ArrayLike | None = None,
        conditions: Sequence[str] | None = None,
        hrf: str = "spm",
        max_delay: float | None = None,
        high_pass: float | None = None,
        find_period: bool = True,
        fdr: float = 0.05,
        random_state: int | None = 0,
    ) -> None:
        self.time = time
        self.events = events
        self.period = period
        self.regressor = regressor
        self.regressor_time = regressor_time
        self.graph = graph
        self.confounds = confounds
        self.offsets = offsets
        self.conditions = conditions
        self.hrf = hrf
        self.max_delay = max_delay
        self.high_pass = high_pass
        self.find_period = find_period
        self.fdr = fdr
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:
        """Fit curves (n_sites, n_times), or (n_runs, n_sites, n_times), NaN where missing."""
        runs = self._runs(X, reset=True)
        self.sites_ = varying(runs)
        if not self.sites_.any():
            raise InputError("Every curve is constant, so none has a delay.")
        neighbours = Neighbours(as_graph(self.graph, len(self.sites_)))
        if not self.sites_.all():
            runs, neighbours = [r.select(self.sites_) for r in runs], neighbours.among(self.sites_)
        rng = np.random.default_rng(self.random_state)
        chosen = self._choose(runs, neighbours)
        runs, self.family_, self.reference_ = chosen.runs, chosen.reference, chosen.kind
        self.signal_, self.period_, self.zero_ = chosen.signal, chosen.period, -chosen.shift
        check_design(runs, self.family_)
        self.max_delay_, self.n_drifts_ = self.family_.reach, max(run.n_drifts for run in runs)
        relative = self.reference_ in ("period", "signal")
        self.fit_ = fit_reference(runs, self.family_, neighbours, rng, relative=relative)
        if self.reference_ == "signal":
            pvalue = held_out_pvalues(runs, neighbours, self.max_delay_, rng)
            self.fit_ = replace(self.fit_, pvalue=pvalue)
        self._report(self.fit_, neighbours, relative)
        return self

    def remove_signal(self, X: Any) -> Floats:
        """Return the curves that were fitted, less each responding site's delayed response."""
        check_is_fitted(self)
        runs, fit, sites = self._runs(X, reset=False), self.fit_, np.flatnonzero(self.sites_)
        cleaned = np.array(X, dtype=runs[0].curves.dtype, ndmin=3)
        sizes = np.zeros(fit.amplitude.shape)
        found = (self.qvalue_[:, sites] <= self.fdr).T
        sizes[:, self.rows_] = np.where(found, fit.amplitude[:, self.rows_], 0)
        for i, run in enumerate(runs):
            columns = self.family_.columns(i, run.time).reshape(len(run.time), -1)
            basis, start = span(run.confounds), np.searchsorted(self.axis_.time, run.time[0])
            columns = columns - basis @ (basis.T @ columns)
            for rows in chunks(len(sites), max(columns.shape)):
                lags = fit.timing[rows, :, 0] - run.offsets[sites[rows], None]
                entries, near, _ = self.family_.weights(lags, fit.timing[rows, :, 1])
                weights = entries[:, :, 0] + (lags - near)[..., None] * entries[:, :, 1]
                weights = (sizes[rows, :, None] * weights).reshape(len(lags), -1)
                cleaned[i, sites[rows], start : start + len(run.time)] -= weights @ columns.T
        return cleaned.reshape(np.shape(X))

    def _runs(self, X: Any, reset: bool) -> list[Run]:
        shape = "(n_sites, n_times) or (n_runs, n_sites, n_times)"
        options: dict[str, Any] = {"allow_nd": True, "dtype": [np.float64, np.float32]}
        curves = gappy_rows(self, X, shape, reset=reset, **options)
        time = self.axis_.time
        if curves.ndim > 3 or self.axis_.sign < 0:
            raise InputError(f"X must be {shape}, with times that increase.")
        if self.time is None and np.array_equal(time, np.linspace(0, 1, len(time))):
            raise InputError("LatencyModel needs `time`, such as tr * np.arange(n_volumes).")
        return inputs.as_runs(
            np.array(curves, copy=None, ndmin=3), time, self.offsets, self.confounds
        )

    def _choose(self, runs: list[Run], neighbours: Neighbours) -> Choice:
        reach = None if self.max_delay is None else number(self.max_delay, "max_delay", 1e-9)
        high_pass = None if self.high_pass is None else number(self.high_pass, "high_pass", 0)
        if self.events is not None:
            events = inputs.as_events(self.events, runs, self.conditions)
            return by_events(events, runs, choice(self.hrf, "hrf", HRFS), reach, high_pass)
        if self.period is not None or self.regressor is None:
            period = None if self.period is None else number(self.period, "period", 0)
            return by_learning(
                period, runs, neighbours, reach, high_pass, find_period=self.find_period
            )
        values = inputs.per_run(self.regressor, len(runs), "regressor", 1)
        times = inputs.per_run(self.regressor_time, len(runs), "regressor_time", 1)
        series = [
            inputs.as_series(*own, self.axis_.time) for own in zip(values, times, runs, strict=True)
        ]
        return by_regressor(series, runs, reach, high_pass)

    def _report(self, fit: Fit, neighbours: Neighbours, relative: bool) -> None:
        """Set the maps."""
        names = self.family_.conditions
        self.conditions_ = list(self.conditions or names) if self.events is not None else names
        self.rows_ = [names.index(name) for name in self.conditions_]

        def spread(values: Floats) -> Floats:
            maps = np.full((len(self.rows_), len(self.sites_)), np.nan)
            maps[:, self.sites_] = values[:, self.rows_].T
            return maps

        self.pvalue_ = spread(fit.pvalue)
        self.qvalue_ = np.full(self.pvalue_.shape, np.nan)
        fdr = number(self.fdr, "fdr", 0, 1)
        self.qvalue_[:, self.sites_] = qvalues(fit.pvalue[:, self.rows_], neighbours, fdr).T
        delay, stretch = spread(fit.timing[..., 0]), spread(fit.timing[..., 1])
        timed = (self.qvalue_ <= fdr) & (np.abs(delay) < self.max_delay_)
        blank = np.where(timed, 0, np.nan)
        if relative and timed.any():
            self.zero_ = float(np.median(delay[timed]))
        self.delay_ = delay - self.zero_ + blank
        self.delay_error_ = spread(fit.errors[..., 0]) + blank
        self.amplitude_, self.amplitude_error_ = spread(fit.amplitude), spread(fit.amplitude_error)
        timing = self.shape_of(self.delay_, self.delay_error_, stretch, spread(fit.errors[..., 1]))
        self.time_to_peak_, self.time_to_peak_error_, self.width_, self.width_error_ = timing

    def shape_of(
        self, delay: Floats, delay_error: Floats, stretch: Floats, stretch_error: Floats
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the time to peak and the width, each with its error, for this timing."""
        blank = np.where(np.isnan(delay), np.nan, 0)
        if (shape := self.family_.shape) is not None:
            lead, width = (
                (shape.peak_time - shape.centre) * np.exp(stretch),
                shape.width * np.exp(stretch),
            )
            error = np.hypot(delay_error, lead * stretch_error)
            return shape.centre + delay + lead, error, width + blank, width * stretch_error + blank
        if self.period_ is None or self.signal_ is None:
            return blank + np.nan, blank + np.nan, blank + np.nan, blank + np.nan
        time, values = self.signal_[0]
        peak = (time[values.argmax()] + self.zero_ + delay) % self.period_
        return peak, delay_error, blank + np.nan, blank + np.nan
