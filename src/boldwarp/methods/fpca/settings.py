"""The settings of `method: fpca`."""

from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.base import Cost
from boldwarp.methods.curve_settings import CurveSettings


class Settings(CurveSettings):
    """Principal components of curves, of volumes or of maps on a surface."""

    cost = Cost(threads=8, memory=3000, memory_per_mb=30, minutes_per_mb=1)

    kind: Literal["auto", "ordinary", "elastic", "separable", "surface"] = setting(
        "ordinary and elastic decompose the curves; separable (volumes) and surface decompose "
        "the images. With auto, ordinary for tables, separable for volumes and surface for "
        "surfaces.",
        default="auto",
    )
    components: int = setting("How many components to keep.", default=3, minimum=1, maximum=1000)
    variation: Literal["joint", "amplitude", "phase"] = setting(
        "What kind elastic decomposes.", default="joint"
    )
    sparse: bool | Literal["auto"] = setting(
        "Whether kind ordinary treats each curve as a few noisy points of a smooth one (PACE), "
        "and gives it a band. With auto, if over a quarter of the values are missing.",
        default="auto",
    )
    selection: Literal["kfold", "gcv"] = setting(
        "How kind surface chooses each component's smoothing; 5-fold or generalised "
        "cross-validation.",
        default="kfold",
    )
