"""The settings of `method: register`."""

from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.alignment import AlignmentSettings


class Settings(AlignmentSettings):
    """Align curves in time, and map each site's delay and amplitude."""

    templates: Literal["region", "common", "site"] = setting(
        "Which curves share a template. Those of a region, all of them (common), or the samples "
        "of one site.",
        default="region",
    )
    center: Literal["mean", "median"] = setting(
        "The template is the Karcher mean, or the median, which resists outlying curves.",
        default="mean",
    )
    solver: Literal["boldwarp", "fdasrsf"] = setting(
        "With fdasrsf, the reference implementation finds the warps, far more slowly.",
        default="boldwarp",
    )
