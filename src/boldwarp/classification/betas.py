"""GLM betas: how strongly each site responds to a run's kinds of event, or to one trial."""

import numpy as np
import pandas as pd

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset
from boldwarp.stats.design import response

_PENALTY = 0.3  # on a trial's departure from the mean response, relative to its regressor's energy


def trial_betas(dataset: Dataset) -> Floats | None:
    """Return each epoch's beta at each site, free of its neighbours' responses; None if no epochs
    of BOLD overlap.

    A run's epochs are fitted together, with a regressor for each (Mumford et al., 2012) and a ridge
    towards their mean. Only onsets and durations are used, never labels.
    """
    samples, time = dataset.samples, dataset.time
    if dataset.modality != "bold" or not {"source", "onset", "duration"} <= set(samples):
        return None
    runs = samples.groupby("source", sort=False).indices.values()
    onsets, durations = samples["onset"].to_numpy(float), samples["duration"].fillna(0).to_numpy()
    if not any((np.diff(np.sort(onsets[rows])) < np.ptp(time)).any() for rows in runs):
        return None
    betas = np.zeros(dataset.curves.shape[:2])
    for rows in runs:
        seen = np.array([~np.isnan(dataset.curves[row]).all(axis=0) for row in rows])
        at = (onsets[rows, None] + time)[seen]
        design = np.array([response(at, onsets[row], durations[row]) for row in rows])
        # A volume that several epochs hold counts once.
        starts, half = np.sort(onsets[rows]), np.diff(time).min() / 2
        ends = (np.searchsorted(starts, at - edge) for edge in (time[0] - half, time[-1] + half))
        weights = 1 / np.subtract(*ends)
        penalty = _PENALTY * (design**2 @ weights).mean() * np.r_[np.ones(len(rows)), 1e-6, 1e-6]
        design = np.vstack([design, design.sum(axis=0), np.ones(at.size)])
        solver = np.linalg.solve(design * weights @ design.T + np.diag(penalty), design * weights)
        values = np.hstack([dataset.curves[i][:, k] for i, k in zip(rows, seen, strict=True)])
        level = np.nansum(values, axis=1) / np.maximum((~np.isnan(values)).sum(axis=1), 1)
        betas[rows] = (solver[:-2] + solver[-2]) @ np.nan_to_num(values - level[:, None]).T
    return betas


def expected_responses(dataset: Dataset) -> Floats | None:
    """The expected responses, (n_samples, n_regressors, n_times), where the events are known."""
    samples, events = dataset.samples, dataset.events
    if events is None or not set(samples["sample"]) <= set(events["sample"]):
        if not {"onset", "duration"} <= set(samples):
            return None
        epoch = response(dataset.time, 0.0, samples["duration"].fillna(0).median())
        return np.tile(epoch, (len(samples), 1, 1))
    events = events[events["sample"].isin(samples["sample"])].fillna({"duration": 0.0})
    kinds = events["trial_type"].astype(str)
    # If samples differ in their kinds of event, a regressor for each kind would give labels away.
    shared = (kinds.groupby(events["sample"]).nunique() == kinds.nunique()).all()
    onsets, durations = events["onset"].to_numpy(), events["duration"].to_numpy()
    if not shared:
        kinds = pd.Series("any", kinds.index)
    rows = events.groupby([events["sample"], kinds]).indices
    return np.array(
        [
            [
                response(dataset.time, onsets[rows[sample, kind]], durations[rows[sample, kind]])
                for kind in kinds.unique()
            ]
            for sample in samples["sample"]
        ]
    )
