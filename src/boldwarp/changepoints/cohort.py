"""Decisions across subjects, and the distribution of their changes."""

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp.changepoints.change import conclusion
from boldwarp.stats.pvalues import benjamini_hochberg

_FEWEST_FOR_DENSITY = 5


def decided(tests: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Add Benjamini-Hochberg p-values, test by test, and conclusions; locate real changes only."""
    adjusted = tests.groupby("test")["p"].transform(benjamini_hochberg)
    changed = adjusted <= alpha
    table = tests.astype({name: "Int64" for name in tests if "_frame" in name})
    table.insert(4, "p_adjusted", adjusted)
    table.insert(5, "conclusion", list(map(conclusion, changed, tests["high_passed"])))
    for name in table.columns[table.columns.str.match("start_|stop_")]:
        table[name] = table[name].where(changed)
    for name in table.columns.intersection(["changes", "gradual"]):
        table[name] *= changed
    return table


def change_locations(table: pd.DataFrame) -> pd.DataFrame:
    """Return each detected change's start and duration, as shares of its series' length."""
    found = table[table["conclusion"] == "change"]
    start, stop = (
        found[f"{end}_frame"].astype(float) / found["frames"] for end in ("start", "stop")
    )
    return found[["sample", "test"]].assign(start=start, duration=stop - start)


def location_density(locations: pd.DataFrame) -> xr.DataArray | None:
    """Return a Gaussian kernel density of (start, duration) on start + duration <= 1.

    It describes the detected subjects only: a change that lasts half the scan is easiest to see.
    """
    if len(locations) < _FEWEST_FOR_DENSITY:
        return None
    points, grid = locations[["start", "duration"]].to_numpy(), np.linspace(0.005, 0.995, 100)
    widths = np.maximum(points.std(axis=0, ddof=1) * len(points) ** (-1 / 6), 0.02)  # Scott's rule
    starts, durations = np.exp(-0.5 * ((grid - points.T[..., None]) / widths[:, None, None]) ** 2)
    density = np.where(np.add.outer(grid, grid) <= 1 + 1e-9, starts.T @ durations, np.nan)
    density *= grid.size**2 / np.nansum(density)
    return xr.DataArray(density, coords={"start": grid, "duration": grid})
