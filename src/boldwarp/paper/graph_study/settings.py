"""The settings of `method: graph_study`."""

from typing import Annotated

from boldwarp._utils.settings import Limits, setting
from boldwarp.methods.base import Cost, MethodSettings


class Settings(MethodSettings):
    """Warp error and coverage on simulated lattices, for several graphs and values of rho."""

    needs_dataset = False
    cost = Cost(threads=8, memory=2000, minutes=30)

    replicates: int = setting("The number of simulated data sets.", default=4, minimum=2)
    rho: list[Annotated[float, Limits(minimum=0, maximum=0.999)]] = setting(
        "The fixed values of rho to try, beside the learned one.", default=[0.5, 0.9, 0.99]
    )
    side: int = setting("Cells along each side of the lattice.", default=7, minimum=2, maximum=100)
    length: float = setting(
        "The true warps' correlation length, in cells; 0 makes them independent.",
        default=3,
        minimum=0,
        maximum=100,
    )
    noise: float = setting(
        "The standard deviation of the noise. The signal's is 0.86.", default=0.3, minimum=0
    )
