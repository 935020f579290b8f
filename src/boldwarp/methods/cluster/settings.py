"""The settings of `method: cluster`."""

from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.curve_settings import CurveSettings


class Settings(CurveSettings):
    """Groups of curves that are alike in shape, whatever their timing; or alike in timing."""

    clusters: int | Literal["auto"] = setting(
        "How many clusters. With auto, the most that all have a valley between them, which is "
        "one if the data have no such structure.",
        default="auto",
        minimum=1,
        maximum=20,
    )
    max_clusters: int = setting("The most that auto tries.", default=8, minimum=2, maximum=20)
    variation: Literal["amplitude", "phase"] = setting(
        "Cluster the curves' shapes, or their warps.", default="amplitude"
    )
