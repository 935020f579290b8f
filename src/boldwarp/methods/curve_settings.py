"""The settings of the methods that study a set of curves, each with one warp."""

from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.alignment import AlignmentSettings


class CurveSettings(AlignmentSettings):
    """Which curves are the observations."""

    channels: bool | Literal["auto"] = setting(
        "Whether each sample is one observation, whose sites are channels that share a warp. If "
        "not, each site of each sample is one. With auto, true if the samples outnumber the sites "
        "or there are at least ten of them in a table.",
        default="auto",
    )
