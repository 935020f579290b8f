"""The settings of `method: regress`."""

from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.alignment import AlignmentSettings
from boldwarp.methods.base import Cost


class Settings(AlignmentSettings):
    """Cross-validated prediction of a number from the amplitude and phase of curves."""

    cost = Cost(threads=8, memory=3000, memory_per_mb=60, minutes_per_mb=1)

    target: str = setting(
        "The column of the samples table to predict, from all of a sample's sites. With one "
        "sample, a column of the sites table, from each site's curve.",
        default="label",
    )
    variation: Literal["auto", "amplitude", "phase", "joint", "unaligned"] = setting(
        "What to predict from. With auto, whichever the training data favour.", default="auto"
    )
    linear: bool = setting(
        "Whether to predict with a linear model, even if a nonlinear one is better.", default=False
    )
    folds: int = setting(
        "Folds of cross-validation. Samples of one group stay together.",
        default=5,
        minimum=2,
        maximum=1000,
    )
