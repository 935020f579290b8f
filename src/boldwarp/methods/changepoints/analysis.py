"""The `changepoints` method: the tests of every part, gathered into one result."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import xarray as xr

from boldwarp._utils.errors import InputError
from boldwarp.changepoints.cohort import change_locations, decided, location_density
from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.methods.changepoints.samples import TESTS, analyse_part
from boldwarp.methods.changepoints.settings import Settings


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Test every sample of `dataset` for changes. The workflow does this part by part."""
    return gather([analyse_part(dataset, settings, seed, n_jobs)], settings, seed, n_jobs)


def gather(parts: Sequence[Result], settings: Settings, seed: int, n_jobs: int | None) -> Result:
    """Control the false discovery rate over all parts, and feature the clearest change."""
    parts = list(parts)
    excluded = [row for part in parts for row in part.summary["excluded"]]
    homes = {sample: part for part in parts for sample in part.summary.get("samples", ())}
    if not homes:
        reasons = " ".join(f"{name}: {reason}" for name, reason in excluded[:3])
        raise InputError(f"Nothing is left to test. {reasons}")
    tested = pd.concat([part.tables["tests"] for part in parts if part.tables], ignore_index=True)
    settings = Settings.of(next(iter(homes.values())).summary["resolved"])
    table = decided(tested, settings.alpha)
    ranked = table[table["test"] == min(table["test"], key=TESTS.index)]
    ranked = ranked.sort_values(["p", "statistic"], ascending=[True, False], kind="stable")
    featured = ranked["sample"].iloc[0]
    home, own = homes[featured], _own_outputs(homes[featured], featured, table)
    arrays = _arrays_of(home, featured)
    quiet = ranked["sample"].iloc[1:][ranked["conclusion"] != "change"]
    example = quiet.iloc[len(quiet) // 2] if len(quiet) else None
    if example is not None:
        arrays["quiet_null"] = _arrays_of(homes[example], example)["null"]
    tables = {"tests": table} | own.tables
    for name in ("segments", "deltas"):
        if pieces := [part.tables[name] for part in parts if name in part.tables]:
            tables[name] = _of_changes(pd.concat(pieces, ignore_index=True), table)
    if len(homes) > 1:
        locations = tables["locations"] = change_locations(table)
        density = location_density(locations[locations["test"] == ranked["test"].iloc[0]])
        arrays = arrays if density is None else arrays.assign(density=density)
    if excluded:
        tables["exclusions"] = pd.DataFrame(excluded, columns=["name", "reason"])
    return Result(
        summary={
            "sequence": settings.sequence,
            "alternative": settings.alternative,
            "trend": settings.trend,
            "basis": settings.basis,
            "samples": len(homes),
            "excluded": [name for name, _ in excluded],
            "featured": featured,
            "quiet_example": example,
            "tests": {name: _summary(rows) for name, rows in table.groupby("test", sort=False)},
        },
        tables=tables,
        maps=own.maps,
        arrays=arrays,
        layout=home.layout,
    )


def sample_outputs(parts: Sequence[Result], result: Result) -> Iterator[tuple[str, Result]]:
    """Yield each changed sample of a cohort with its Delta maps and its links."""
    for part in parts if result.summary["samples"] > 1 else ():
        for sample in part.summary.get("samples", ()):
            if (own := _own_outputs(part, sample, result.tables["tests"])).maps:
                yield sample, own


def _of_changes(rows: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of those samples and tests whose change stands after the correction."""
    return rows.merge(table.loc[table["conclusion"] == "change", ["sample", "test"]])


def _own_outputs(part: Result, sample: str, table: pd.DataFrame) -> Result:
    changed = set(table["test"][(table["sample"] == sample) & (table["conclusion"] == "change")])
    names = [f"delta_{test}" for test in TESTS if test in changed] + ["delta"] * ("mean" in changed)
    number = part.summary["samples"].index(sample)
    maps = {name: part.maps[key] for name in names if (key := f"{number}_{name}") in part.maps}
    tables = {}
    if "delta" in maps:
        links = part.tables["connectivity"]
        tables["connectivity"] = links[links["sample"] == sample].drop(columns="sample")
    return Result(tables=tables, maps=maps, layout=part.layout)


def _arrays_of(part: Result, sample: str) -> xr.Dataset:
    return part.arrays.isel(sample=part.summary["samples"].index(sample))


def _summary(rows: pd.DataFrame) -> dict[str, Any]:
    """Counts, and for a single sample its whole row."""
    counts = {
        "tested": len(rows),
        "changed": int((rows["conclusion"] == "change").sum()),
        "cannot_tell": int((rows["conclusion"] == "cannot tell").sum()),
    }
    if len(rows) > 1:
        return counts
    row = rows.drop(columns=["sample", "test"]).iloc[0]
    return counts | {str(key): None if pd.isna(value) else value for key, value in row.items()}
