"""Responses to events that follow too closely for their epochs to be averaged as they are.

The mean of such epochs holds the neighbouring events' responses too, and can even have the wrong
sign. So each run is fitted as a sum of one free-form response per trial type.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset
from boldwarp.preprocessing.epochs import cut_epochs, own_events
from boldwarp.preprocessing.settings import Epochs

# In seconds after an event ends: a BOLD response's main lobe is over, and then its undershoot.
_LOBE, _TAIL = 10.0, 24.0
_FINEST, _DRIFT_PERIOD = 1.5, 128.0  # seconds between a BOLD response's knots; the fastest drift
# The prior's standard deviation, in units of the noise's, within the main lobe and outside it. It
# is so wide that it only settles what the timing of the events leaves open.
_WITHIN, _OUTSIDE = 10.0, 1.0
_MOST_LOST = 0.3  # of a typical response, which the fit must give back
_SAMPLE = 500  # sites from which the noise's spectrum is taken


def cut_deconvolved(dataset: Dataset, epochs: Epochs, max_missing: float) -> Dataset:
    """Return epochs for averaging. Where they overlap, each is its trial type's fitted response."""
    cut = cut_epochs(dataset, epochs, max_missing)
    sources = dataset.samples.get("source", dataset.samples["sample"])
    for i, (run, source) in enumerate(zip(dataset.samples["sample"], sources, strict=True)):
        events = own_events(dataset, run, replace(epochs, trial_types=None))
        own = (cut.samples["source"] == source).to_numpy()
        if own.any() and (np.diff(np.sort(events["onset"])) < np.ptp(cut.time)).any():
            kinds = cut.samples["trial_type"][own]
            for kind, response in _responses(dataset, i, events, cut.time, set(kinds)).items():
                cut.curves[np.flatnonzero(own)[kinds == kind]] = response
    return cut


def _responses(
    dataset: Dataset, run: int, events: pd.DataFrame, window: Floats, wanted: set[str]
) -> dict[str, Floats]:
    """The response of each site of a run to each `wanted` trial type, (n_sites, len(window))."""
    # These bring in SciPy and numba, which most datasets never need.
    from boldwarp.geometry.interpolation import fill_gaps
    from boldwarp.stats.spectra import from_cosines, noise_spectrum, span, to_cosines

    seen = ~np.isnan(np.fmax.reduce(dataset.curves[run], axis=0))
    length = np.flatnonzero(seen)[-1] + 1
    time, curves = dataset.time[:length], dataset.curves[run, :, :length]
    model = _Model(events, window, bold=dataset.modality == "bold")
    phase, slowest = np.linspace(0, np.pi, length), max(_DRIFT_PERIOD, 3 * float(np.ptp(window)))
    drifts = np.cos(np.outer(phase, np.arange(1 + model.bold * int(2 * np.ptp(time) / slowest))))
    gaps = np.arange(length)[:, None] == np.flatnonzero(~seen[:length])
    nuisance = np.hstack([drifts, dataset.removed_from(run)[:length], gaps])

    sample = fill_gaps(curves[:: -(-len(curves) // _SAMPLE)].astype(float), time)
    sample = sample / np.maximum(sample.std(axis=1, keepdims=True), 1e-300)
    design = model.design(time)
    roomy = design.shape[1] + nuisance.shape[1] < 0.7 * length
    spectrum = noise_spectrum(sample, np.hstack([nuisance, design]) if roomy else nuisance)
    # The floor keeps a filter's stop band, which lost the response too, from ruling the fit.
    weights = np.maximum(spectrum / spectrum.mean(), 0.2) ** -0.5
    basis = span(to_cosines(nuisance.T).T, weights)

    responses = np.empty((len(model.onsets), len(curves), len(window)), curves.dtype)
    offsets = np.zeros(len(curves)) if dataset.offsets is None else dataset.offsets[run]
    for offset in np.unique(offsets):
        white = to_cosines(model.design(time + offset).T) * weights
        white -= white @ basis @ basis.T
        solver = np.linalg.solve(white @ white.T + np.diag(model.spreads.ravel() ** -2.0), white)
        if lost := wanted & model.lost(solver @ white.T):
            raise InputError(
                f"{dataset.samples['sample'].iloc[run]}: the epochs of {listed(sorted(lost))} "
                "overlap others, at intervals too regular to separate the responses. Shorten "
                "them, remove the events that only mark rest, or set `epochs: "
                "{deconvolve: false}`."
            )
        filters = from_cosines(solver * weights).reshape(*model.spreads.shape, -1)
        sites = np.flatnonzero(offsets == offset)
        responses[:, sites] = fill_gaps(curves[sites], time) @ (model.splines(window) @ filters).mT
    responses[:, np.isnan(curves).all(axis=1)] = np.nan
    return {kind: own for kind, own in zip(model.onsets, responses, strict=True) if kind in wanted}


class _Model:
    """Each trial type's response as cubic B-splines, for as long as it may last."""

    def __init__(self, events: pd.DataFrame, window: Floats, *, bold: bool) -> None:
        kinds, step = events.groupby("trial_type"), window[1] - window[0]
        self.onsets = {str(kind): own["onset"].to_numpy(float) for kind, own in kinds}
        self.durations = kinds["duration"].median().fillna(0).to_numpy(float)[:, None]
        self.bold, self.window, self.spacing = bold, window, max(step, _FINEST * bold)
        last = max(window[-1], bold * (self.durations.max() + _TAIL))
        self.knots = np.arange(min(window[0], 0), last + self.spacing / 2, self.spacing)
        lobe = (self.knots > 0) & (self.knots < self.durations + _LOBE)
        self.spreads = np.where(lobe | (not bold), _WITHIN, _OUTSIDE)

    def splines(self, since: Floats) -> Floats:
        """The splines at times `since` an onset, (..., n_knots)."""
        away = np.abs(since[..., None] - self.knots) / self.spacing
        return (np.maximum(2 - away, 0) ** 3 - 4 * np.maximum(1 - away, 0) ** 3) / 6

    def design(self, time: Floats) -> Floats:
        """The sum over each type's events of the splines, (n_times, n_types * n_knots)."""
        columns = np.zeros((len(time), *self.spreads.shape))
        reach = self.knots[[0, -1]] + 2 * self.spacing * np.array([-1, 1])
        for kind, onsets in enumerate(self.onsets.values()):
            for onset in onsets:
                near = slice(*np.searchsorted(time, onset + reach))
                columns[near, kind] += self.splines(time[near] - onset)
        return columns.reshape(len(time), -1)

    def lost(self, resolution: Floats) -> set[str]:
        """The types whose response, if it were a smooth bump, the fit would not give back."""
        width = (
            self.durations + _LOBE if self.bold else np.full_like(self.durations, self.knots[-1])
        )
        bumps = np.sin(np.pi * np.clip(self.knots / width, 0, 1)) ** 2
        blocks = resolution.reshape(*bumps.shape, *bumps.shape)
        returned, basis = np.einsum("cjck,ck->cj", blocks, bumps), self.splines(self.window).T
        errors = np.std((returned - bumps) @ basis, axis=1)
        failed = errors > _MOST_LOST * np.abs(bumps).max(axis=1) / 3
        return {kind for kind, fails in zip(self.onsets, failed, strict=True) if fails}
