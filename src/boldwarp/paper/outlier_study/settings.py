"""The settings of `method: outlier_study`."""

from typing import Annotated

from boldwarp._utils.settings import Limits, setting
from boldwarp.methods.base import Cost, MethodSettings


class Settings(MethodSettings):
    """Ten sine waves and an outlier, under the dissertation's sampler and under the default."""

    needs_dataset = False
    cost = Cost(threads=8, memory=2000, minutes=30)

    replicates: int = setting("The number of simulated data sets.", default=10, minimum=2)
    points: int = setting("Time points per curve.", default=101, minimum=21)
    lengths: list[Annotated[int, Limits(minimum=100, maximum=10000000)]] = setting(
        "The chain lengths at which the dissertation's sampler is run on the first data set.",
        default=[1000, 3000, 10000, 30000, 100000, 300000],
        minItems=1,
    )
