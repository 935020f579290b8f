"""The settings of `method: bayes`."""

from typing import Annotated, Literal

from boldwarp._utils.settings import File, Limits, setting
from boldwarp.methods.base import Cost, MethodSettings, Split


class Settings(MethodSettings):
    """Bayesian registration with credible bands, under a prior that ties neighbours' warps."""

    cost = Cost(threads=4, memory=2000, memory_per_mb=4, minutes=120)
    split = Split(rule="bayes_chain", over="chains", cost=Cost(memory=2000, minutes=120))

    region: str | None = setting(
        "Register only this region's sites. By default, all sites together.", default=None
    )
    sample: str | None = setting(
        "The sample (run or subject) to register, if there are several.", default=None
    )
    graph: Literal["auto", "none", "lattice", "mesh", "nearest", "radius", "edges"] = setting(
        "Which sites are neighbours. With auto, what edges, max_distance or neighbors implies; "
        "else the lattice for images, the mesh for surfaces, the 4 nearest for sites with "
        "coordinates, or none.",
        default="auto",
    )
    max_distance: float | None = setting(
        "Join sites this close (Dmax), in millimetres for images and kilometres for latitude and"
        " longitude.",
        default=None,
        exclusiveMinimum=0,
    )
    neighbors: int | None = setting(
        "Join each site to this many nearest sites.", default=None, minimum=1
    )
    weighted: bool = setting(
        "Weight the edges of max_distance or neighbors by one over their length.", default=False
    )
    edges: File | None = setting(
        "A table of edges, with columns source and target (site names) and perhaps weight.",
        default=None,
    )
    model: Literal["default", "model1", "model2"] = setting(
        "The default, or the dissertation's Model 1 (independent) or Model 2 (CAR) with its own "
        "sampler.",
        default="default",
    )
    likelihood: Literal["function", "srvf"] = setting(
        "For the default model. function suits noisy curves; srvf is a loss, whose bands are not"
        " calibrated.",
        default="function",
    )
    rho: float | None = setting(
        "The spatial dependence. By default it is learned, or 0.9 in model2.",
        default=None,
        minimum=0,
        maximum=0.999,
    )
    typical_shift: float | None = setting(
        "The prior's scale for the warps' root mean square shift, in units of time. By default, "
        "from the width of the mean curve's features.",
        default=None,
        exclusiveMinimum=0,
    )
    power: float | None = setting(
        "The power to which the likelihood is raised. By default it falls as far as the noise "
        "repeats between curves, frequencies or times.",
        default=None,
        minimum=0,
        maximum=1,
    )
    n_basis: int | None = setting(
        "Coefficients per warp. By default 20, or 40 in the dissertation's models.",
        default=None,
        minimum=1,
        maximum=200,
    )
    chains: int = setting(
        "The number of chains, each a job of its own.", default=4, minimum=1, maximum=64
    )
    max_rhat: float = setting(
        "Sampling goes on until every R-hat is at most this.", default=1.05, minimum=1
    )
    min_ess: float = setting(
        "Sampling goes on until every bulk effective sample size is at least this.",
        default=400,
        minimum=0,
        maximum=100000,
    )
    max_sweeps: int | None = setting(
        "The cap on each chain's sweeps. By default 50,000, or up to 250,000 for a few short "
        "curves; the dissertation's models run exactly 10,000.",
        default=None,
        minimum=100,
        maximum=10000000,
    )
    betas: list[Annotated[float, Limits(minimum=0, maximum=1)]] | None = setting(
        "The step sizes that the dissertation's sampler mixes. By default 0.0005 and 0.0001.",
        default=None,
    )
