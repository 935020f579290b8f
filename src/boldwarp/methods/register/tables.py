"""The tables and the summary of a registration's groups."""

from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Dataset
from boldwarp.registration.groups import Group

MOST_TEXT_ROWS = 100_000


def group_table(groups: dict[str, Group], members: dict[str, Ints]) -> pd.DataFrame:
    """Return a row per template: its settings, scores and test against noise."""
    return pd.DataFrame(
        {
            "group": name,
            "curves": len(members[name]),
            "curves_used": len(group.used),
            "has_signal": group.model.has_signal
            or bool(np.any(group.measures.get("responsive", 0))),
            "penalty": group.model.tuning.aligner.penalty,
            "smoothing": group.model.tuning.aligner.dof or np.nan,
            "faint": group.model.tuning.predictor is not None,
            **group.scores,
            "beats_noise": group.beats_noise,
        }
        for name, group in groups.items()
    )


def template_table(groups: dict[str, Group], time: Floats) -> pd.DataFrame:
    """Return each template, and the centre of its curves before alignment."""
    columns = {
        "group": np.repeat(list(groups), len(time)),
        "time": np.tile(time, len(groups)),
        "template": np.concatenate([group.template[0] for group in groups.values()]),
        "unaligned": np.concatenate([group.mean_before[0] for group in groups.values()]),
    }
    return pd.DataFrame(columns)


def search_table(groups: dict[str, Group]) -> pd.DataFrame:
    """Return each setting that was tried, and the share of the timing error that it saved."""
    rows = [
        (name, dof or np.nan, penalty, saving)
        for name, group in groups.items()
        for dof, penalty, saving in group.model.tuning.search
    ]
    return pd.DataFrame(rows, columns=["group", "smoothing", "penalty", "error_saved"])


def curve_table(dataset: Dataset, measures: dict[str, Floats]) -> pd.DataFrame:
    """Return a row per curve: its `measures` and its count of missing values."""
    n_samples, n_sites = dataset.curves.shape[:2]
    # Millions of rows would take more memory as text than the curves themselves do.
    kind = "category" if n_samples * n_sites > MOST_TEXT_ROWS else None
    samples, sites = (
        table.astype(kind or table.dtypes).reset_index(drop=True)
        for table in (dataset.samples[["sample"]], dataset.sites[["site", "region"]])
    )
    columns = {"sample": samples["sample"].array.repeat(n_sites)}
    every = np.tile(np.arange(n_sites, dtype=np.int32), n_samples)
    columns |= {name: sites[name].array.take(every) for name in sites}
    columns |= {name: values.ravel() for name, values in measures.items()}
    return pd.DataFrame(columns | {"missing": _n_missing(dataset).ravel()}, copy=False)


def _n_missing(dataset: Dataset) -> Ints:
    return np.array([np.isnan(sample).sum(axis=-1, dtype=np.int32) for sample in dataset.curves])


def summary(
    groups: dict[str, Group], table: pd.DataFrame, delays: Floats, dataset: Dataset
) -> dict[str, Any]:
    """Pool the groups: settings by their median, and scores by their mean over curves."""
    sizes = table["curves_used"] if table["curves_used"].any() else table["curves"]
    scores = table[[x for x in next(iter(groups.values())).scores if x != "channel_weight"]]
    pooled = scores.mul(sizes, axis=0).sum() / scores.notna().mul(sizes, axis=0).sum()
    warped, known = table[np.isfinite(table["penalty"])], delays[np.isfinite(delays)]
    counts = _n_missing(dataset)
    samples, sites = np.nonzero((counts > 0) & (counts < len(dataset.time)))
    by_site = dataset.modality != "bold" and len(dataset.sites) > 1
    gappy = (
        dataset.sites["site"].iloc[sites] if by_site else dataset.samples["sample"].iloc[samples]
    )
    return {
        "n_curves": int(table["curves"].sum()),
        "n_curves_used": int(table["curves_used"].sum()),
        "n_templates": len(table),
        "n_missing": int(counts[samples, sites].sum()),
        "with_gaps": list(map(str, gappy.unique())),
        "has_signal": bool(table["has_signal"].any()),
        "penalty": warped["penalty"].median(),
        "smoothing": warped["smoothing"].median(),
        "n_faint": int(table["faint"].sum()),
        **pooled.to_dict(),
        "beats_noise": bool(table["beats_noise"].any()),
        "delay_percentiles_5_95": np.percentile(known, [5, 95]).tolist() if known.size else None,
    }
