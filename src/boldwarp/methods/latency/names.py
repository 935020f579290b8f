"""The names of a latency analysis's maps, and of what they show."""

from collections.abc import Sequence

from boldwarp.data.dataset import Layout, Surface, Volume

MEAN = "mean"  # the effect that every group has
# What has a delay of zero, for each kind of reference.
ZEROS = {
    "events": "the canonical response",
    "regressor": "the regressor",
    "period": "the median responding site",
    "signal": "the median responding site",
}


def map_name(kind: str, condition: str, conditions: Sequence[str]) -> str:
    """Return the name of a map: with several conditions, it ends in its own."""
    return kind if len(conditions) == 1 else f"{kind}_{condition}"


def effect_name(kind: str, effect: str) -> str:
    """Return the kind of map that shows one of a group's effects."""
    return kind if effect == MEAN else f"{effect}_{kind}"


def difference_name(one: str, other: str) -> str:
    """Return the name under which a difference stands among the conditions."""
    return f"{one}_minus_{other}"


def spoken(condition: str) -> str:
    """Return a condition or a difference as a sentence has it."""
    return condition.replace("_minus_", " minus ")


def sites_noun(layout: Layout) -> str:
    """Return what the sites are called."""
    return {Volume: "voxels", Surface: "vertices"}.get(type(layout.geometry), "sites")
