"""The settings of `method: change_study`."""

from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.base import Cost, MethodSettings, Split
from boldwarp.simulation.settings import NoiseLaw


class Settings(MethodSettings):
    """How often the change tests reject on simulated data, with no change (size) or one in the
    covariance (power).
    """

    needs_dataset = False
    cost = Cost()
    split = Split(
        rule="change_replicates", over="replicates", batch="batch_size", ignores=("replicates",)
    )

    table: Literal["size", "power"] = setting("The table to compute.", default="size")
    batch_size: int = setting("Replicates per job. It changes no number.", default=50, minimum=1)
    replicates: int = setting("Simulated data sets per cell.", default=200, minimum=2)
    noises: list[NoiseLaw] | None = setting(
        "For size, the temporal laws of the noise. By default, all of them.",
        default=None,
        minItems=1,
        uniqueItems=True,
    )
    calibration: Literal["auto", "block", "asymptotic"] = setting(
        "The calibration under study, as in the changepoints method.", default="auto"
    )
