"""What the methods that study a set of curves, each with one warp, ask of a dataset."""

from collections.abc import Iterator
from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.data.dataset import Layout, Table
from boldwarp.methods.alignment import AlignmentSettings

MOST_CHANNELS = 500


class CurveSettings(AlignmentSettings):
    """Which curves are the observations."""

    channels: bool | Literal["auto"] = setting(
        "Whether each sample is one observation, whose sites are channels that share a warp. If "
        "not, each site of each sample is one. With auto, true if the samples outnumber the sites "
        "or there are at least ten of them in a table.",
        default="auto",
    )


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
