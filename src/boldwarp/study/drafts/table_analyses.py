"""The analyses that fit a table of curves."""

import numpy as np

from boldwarp.data.dataset import Dataset, Table
from boldwarp.study.drafts.draft import Draft

_FEW_POINTS = 10  # a curve with fewer shows too little of its shape to be aligned
_MANY_POINTS = 5_000  # as in a spectrum, whose peaks move little; any warp would take minutes


def offer_analyses(draft: Draft, dataset: Dataset) -> None:
    """Set the analysis that these curves allow, and suggest those that their columns invite."""
    curves = dataset.curves.reshape(-1, len(dataset.time))
    if len(curves) == 1 and not draft.has("period"):
        draft.analyses = {"changepoints": ({}, "whether and when the series changes", True)}
        return
    if np.median((~np.isnan(curves)).sum(axis=1)) < min(_FEW_POINTS, curves.shape[1] / 2):
        draft.analyses = {"fpca": ({}, "the main modes of variation, from sparse curves", True)}
        return
    draft.analyses |= {
        "cluster": ({}, "group the curves by shape", False),
        "outliers": ({}, "curves of an unusual shape or timing", False),
    }
    if dataset.time_unit == "s" or any(line[0] in ("tr", "events") for line in draft.lines):
        draft.analyses["latency"] = ({}, "for fMRI, when each site responds", False)
    if len(dataset.time) > _MANY_POINTS and not draft.has("period"):
        limit = {"max_shift": float(f"{np.ptp(dataset.time) / 100:.1g}")}
        draft.analyses["register"] = (limit, "align the curves; so many points need a limit", True)
    samples = dataset.samples
    measures = [n for n in samples.select_dtypes("number") if samples[n].nunique() > _FEW_POINTS]
    assert isinstance(dataset.geometry, Table)
    if measures := [n for n in measures if n not in dataset.geometry.reading["sample_column"]]:
        offer = f"predict a number from the curves; one of {', '.join(measures[:8])}"
        draft.analyses["regress"] = ({"target": measures[0]}, offer, False)
    for label in (value for key, value, *_ in draft.lines if key == "label_column"):
        settings = {} if draft.has("label_column") else {"label": label}
        draft.analyses["compare"] = (
            settings,
            "whether the classes differ in shape or timing",
            False,
        )
