"""The changes found in a simulated cohort, set against those that were planted."""

from dataclasses import replace

import numpy as np
import xarray as xr

from boldwarp.data.result import Result


def scored(result: Result, truth: xr.Dataset) -> Result:
    """Add each test's false discoveries, its power and its error in location to `result`."""
    table = result.tables["tests"].merge(truth.to_dataframe(), on="sample")
    scores, findings = {}, []
    for test, rows in table.groupby("test", sort=False):
        planted, found = rows["kind"] == test, rows["conclusion"] == "change"
        hits, false = rows[planted & found], int((found & ~planted).sum())
        errors = [(hits[f"{end}_frame"] - hits[end]).abs() for end in ("start", "stop")]
        scores[test] = {
            "planted": int(planted.sum()),
            "found": len(hits),
            "false_discoveries": false,
            "false_discovery_proportion": false / max(int(found.sum()), 1),
            "median_end_error": float(np.maximum(*errors).median()) if len(hits) else None,
        }
        findings.append(
            f"Of the {planted.sum()} simulated changes in the {test}, {len(hits)} were found; "
            f"{false} of the {found.sum()} discoveries are false."
        )
    summary = result.summary | {"against_truth": scores}
    return replace(result, findings=[*result.findings, *findings], summary=summary)
