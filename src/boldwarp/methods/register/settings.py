"""The settings of `method: register`."""

from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.base import MethodSettings


class Settings(MethodSettings):
    """Align curves in time, and map each site's delay and amplitude."""

    templates: Literal["region", "common", "site"] = setting(
        "Which curves share a template. Those of a region, all of them (common), or the samples "
        "of one site.",
        default="region",
    )
    period: float | None = setting(
        "The length of one cycle of a repeating design, in seconds for scans. Cycles are "
        "averaged, and may also shift as a whole.",
        default=None,
        exclusiveMinimum=0,
    )
    max_shift: float | Literal["auto"] | None = setting(
        "The most that time may move, or none. With auto, 10 seconds for scans (at most a "
        "quarter of the period), and none for tables.",
        default="auto",
        exclusiveMinimum=0,
    )
    penalty: float | Literal["auto"] = setting(
        "The cost of warping; 0.01 is light and 10 is heavy. With auto, it is chosen from the "
        "data, and noise is left alone.",
        default="auto",
        minimum=0,
    )
    smoothing: float | Literal["auto"] | None = setting(
        "The degrees of freedom of the spline from which warps are estimated, or none. With "
        "auto, they are chosen from the data.",
        default="auto",
        minimum=3,
    )
    center: Literal["mean", "median"] = setting(
        "The template is the Karcher mean, or the median, which resists outlying curves.",
        default="mean",
    )
    solver: Literal["boldwarp", "fdasrsf"] = setting(
        "With fdasrsf, the reference implementation finds the warps, far more slowly.",
        default="boldwarp",
    )
