"""The latency model of a dataset."""

from typing import Any

from boldwarp.data.dataset import Dataset
from boldwarp.latency.estimator import LatencyModel


def model_of(scan: Dataset, *, use_events: bool, **options: Any) -> LatencyModel:
    """Return the model for the runs of `scan`, with its slice times and what was regressed out."""
    names, events = scan.samples["sample"], None
    if use_events and scan.events is not None:
        events = [scan.events[scan.events["sample"] == name] for name in names]
    removed = [scan.removed_from(i) for i in range(len(names))]
    return LatencyModel(
        scan.time, events=events, confounds=removed, offsets=scan.offsets, **options
    )
