"""Which of a dataset's curves are the observations, and their names. Imports no estimator."""

from collections.abc import Iterator

import pandas as pd

from boldwarp.data.dataset import Layout, Table

MOST_CHANNELS = 500


def has_channels(layout: Layout, channels: bool | str) -> bool:
    """Say if the observations are samples, and not each sample's sites."""
    if isinstance(channels, bool):
        return channels
    samples, sites = len(layout.samples), len(layout.sites)
    table = isinstance(layout.geometry, Table) and samples >= 10
    return sites <= MOST_CHANNELS and (samples > sites or table)


def curve_problems(layout: Layout, channels: bool | str, least: int, task: str) -> Iterator[str]:
    """Yield a message if the data hold fewer than the `least` observations that `task` needs."""
    samples, sites = len(layout.samples), len(layout.sites)
    together = has_channels(layout, channels)
    if together and sites > MOST_CHANNELS:
        yield (
            f"{sites:,} sites are past the limit of {MOST_CHANNELS} channels; "
            "set the dataset's `average_regions`."
        )
    if (n := samples if together else samples * sites) < least:
        hint = "; with `channels: false`, each site counts as one" if together and sites > 1 else ""
        yield f"{task} needs at least {least} curves, but there are {n}{hint}."
    if len(layout.time) < 4:
        yield f"{task} needs curves of at least 4 time points, but these have {len(layout.time)}."


def curve_names(table: pd.DataFrame) -> pd.Series:
    """Return the name of each row's curve: its sample, its site, or both if both vary."""
    keys = [key for key in table.filter(["sample", "site"]) if table[key].nunique() > 1]
    names = table[keys[0] if keys else "sample"].astype(str)
    return names + ", " + table["site"].astype(str) if len(keys) > 1 else names
