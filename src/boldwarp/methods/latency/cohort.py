"""The subjects' results side by side."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.errors import InputError
from boldwarp.data.dataset import Layout, same_space
from boldwarp.data.result import Result
from boldwarp.methods.latency.checks import subjects
from boldwarp.methods.latency.names import map_name

AVERAGED = ("time_to_peak", "width", "amplitude")
KINDS = [f"{measure}{end}" for measure in ("delay", *AVERAGED) for end in ("", "_error")]
_TABLES = ("regions", "differences", "responses")


@dataclass
class Cohort:
    """What is kept of each fit: a row about it, its regions' tables, and its responding sites.

    `values` has a table for each fit, indexed by condition and by position among `layout`'s sites.
    """

    rows: list[dict[str, Any]] = field(default_factory=list)
    values: list[pd.DataFrame] = field(default_factory=list)
    tables: dict[str, list[pd.DataFrame]] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    samples: list[pd.DataFrame] = field(default_factory=list)
    layout: Layout | None = None

    def add(self, name: str, fit: Result, **columns: str) -> None:
        """Take in one subject's result."""
        assert fit.layout is not None
        samples, conditions = fit.layout.samples, fit.summary["conditions"]
        positions, pieces = self._place(name, fit.layout, fit.summary), {}
        for condition in (*conditions, *fit.summary["differences"]):
            own = {kind: fit.maps.get(map_name(kind, condition, conditions)) for kind in KINDS}
            table = pd.DataFrame(own, positions, dtype=np.float32)
            pieces[condition] = table.dropna(subset="delay")
        self.values.append(pd.concat(pieces, names=["condition", "position"]))
        steady = samples.iloc[0][samples.nunique(dropna=False) == 1].to_dict()
        counts = {key: fit.summary[key] for key in ("n_runs", "n_responding", "n_beyond_reach")}
        self.rows.append(
            steady | counts | {"sample": name, "subject": subjects(samples).iloc[0]} | columns
        )
        self.samples.append(samples)
        for key in filter(fit.tables.__contains__, _TABLES):
            self.tables.setdefault(key, []).append(fit.tables[key].assign(sample=name))

    def add_analysis(self, analysis: str, result: Result) -> None:
        """Take in every subject of another analysis's result."""
        assert result.layout is not None
        if "subjects" not in result.tables:
            # Files of one name, in a folder for each subject, give their subjects one name too.
            self.add(analysis, result, analysis=analysis, subject=analysis)
            return
        conditions, differences = result.summary["subject_conditions"]
        summary = result.summary | {"conditions": conditions, "differences": differences}
        positions, values = self._place(analysis, result.layout, summary), _restored(result.arrays)
        values["position"] = positions[values["position"]]
        for row in result.tables["subjects"].to_dict("records"):
            own = values[values["sample"] == row["sample"]].drop(columns="sample")
            self.values.append(own.set_index(["condition", "position"]))
            self.rows.append({**row, "sample": f"{analysis} {row['sample']}", "analysis": analysis})
        self.samples.append(result.layout.samples)
        for key in _TABLES:
            if (table := result.tables.get(f"subject_{key}")) is not None:
                renamed = table.assign(sample=f"{analysis} " + table["sample"])
                self.tables.setdefault(key, []).append(renamed)

    def _place(self, name: str, layout: Layout, summary: dict[str, Any]) -> np.ndarray:
        """Return where the sites of `layout` are among the cohort's, adding new ones."""
        known, first = self.layout or layout, self.summary or summary
        if not same_space(known.geometry, layout.geometry):
            raise InputError(
                f"{name} is not in the space of {self.rows[0]['sample']}, so their maps cannot be "
                "averaged; register the scans to one template, or set `average_regions: true`."
            )
        # A stimulus that repeats is the scan's own signal too, and both have the median site as
        # zero.
        zeros = {own["reference"].replace("period", "signal") for own in (first, summary)}
        if len(zeros) > 1:
            raise InputError(
                f"{name} is timed against its {summary['reference']}, but {self.rows[0]['sample']} "
                f"against its {first['reference']}; give every subject events, or `exclude` some."
            )
        new = layout.sites[~layout.sites["site"].isin(known.sites["site"])]
        sites = pd.concat([known.sites, new], ignore_index=True) if len(new) else known.sites
        self.layout = replace(known, sites=sites, offsets=None)
        lists = ("conditions", "differences")
        self.summary = first | {
            key: list(dict.fromkeys(first[key] + summary[key])) for key in lists
        }
        return pd.Index(sites["site"]).get_indexer(layout.sites["site"])


def stored(values: pd.DataFrame) -> xr.Dataset:
    """Return the subjects' values, for another analysis to test; each name is kept once."""
    index = values.index
    assert isinstance(index, pd.MultiIndex)
    columns = {kind: ("value", values[kind].to_numpy()) for kind in KINDS}
    columns["position"] = ("value", index.get_level_values("position").to_numpy(np.int32))
    names = {key: index.levels[i].to_numpy(str) for i, key in enumerate(("sample", "condition"))}
    columns |= {f"{key}_index": ("value", index.codes[i]) for i, key in enumerate(names)}
    return xr.Dataset(columns, names)


def _restored(arrays: xr.Dataset) -> pd.DataFrame:
    table = pd.DataFrame({kind: arrays[kind].values for kind in ("position", *KINDS)})
    for key in ("sample", "condition"):
        table[key] = pd.Categorical.from_codes(arrays[f"{key}_index"].values, arrays[key].values)
    return table
