"""The settings of `method: register`."""

from typing import Literal

from boldwarp._utils.settings import File, setting
from boldwarp.methods.alignment import AlignmentSettings


class Settings(AlignmentSettings):
    """Align curves in time, and map each site's delay and amplitude."""

    templates: Literal["auto", "region", "common", "site"] = setting(
        "Which curves share a template. Those of a region, all of them (common), or the samples "
        "of one site. With auto, those of a region, but a table's sites of different shapes are "
        "kept apart.",
        default="auto",
    )
    channels: bool = setting(
        "Give the sites of a sample one warp, as for the joints of one stride. Each region has "
        "its own, unless `templates` is common.",
        default=False,
    )
    warping: Literal["elastic", "shift", "landmarks"] = setting(
        "Warp elastically, only shift each curve as a whole, or only pass through the landmarks.",
        default="elastic",
    )
    ends: Literal["pinned", "free"] = setting(
        "With free, the first and last times may move too. Where a curve starts late or stops "
        "early, its warp is free in any case.",
        default="pinned",
    )
    template: File | None = setting(
        "A table of times and values to align to, with a column for each site if they differ.",
        default=None,
    )
    reference: str | None = setting(
        "The name of a sample or site to align the others to.", default=None
    )
    landmarks: list[str] = setting(
        "Columns of the samples table (with one sample, of the sites table) that hold the times "
        "of events, in order. The warps bring these together.",
        default=[],
    )
    template_landmarks: list[float] = setting(
        "Where the landmarks are moved to. By default, to the reference's, or to their means.",
        default=[],
    )
    center: Literal["mean", "median"] = setting(
        "The template is the Karcher mean, or the median, which resists outlying curves.",
        default="mean",
    )
    solver: Literal["boldwarp", "fdasrsf"] = setting(
        "With fdasrsf, the reference implementation finds the warps, far more slowly.",
        default="boldwarp",
    )
