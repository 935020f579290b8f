"""The settings of `method: prior_study`."""

from boldwarp._utils.settings import setting
from boldwarp.methods.base import Cost, MethodSettings


class Settings(MethodSettings):
    """One region under the CAR prior and under independent priors, as published and by default."""

    cost = Cost(threads=4, memory=2000, minutes=120)

    region: str | None = setting(
        "The region to register. By default, all sites together.", default=None
    )
    sample: str | None = setting(
        "The sample (run or subject) to register, if there are several.", default=None
    )
    max_distance: float | None = setting(
        "Join sites this close (Dmax). By default the graph is that of the method bayes.",
        default=None,
        exclusiveMinimum=0,
    )
    chains: int = setting("The number of chains in each fit.", default=4, minimum=1, maximum=64)
    max_sweeps: int | None = setting(
        "The cap on each chain's sweeps. By default 50,000; the dissertation's models run "
        "exactly 10,000.",
        default=None,
        minimum=100,
        maximum=10000000,
    )
