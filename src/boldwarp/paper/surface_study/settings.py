"""The settings of `method: surface_study`."""

from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.base import Cost, MethodSettings


class Settings(MethodSettings):
    """Plain, heat-kernel and smooth-manifold PCA compared on simulated fsaverage5 maps."""

    needs_dataset = False
    cost = Cost(threads=8, memory=2000, minutes=30)

    replicates: int = setting("The number of simulated data sets.", default=15, minimum=2)
    samples: int = setting("Subjects per data set.", default=50, minimum=10)
    signal: Literal["smooth", "detailed", "patches"] = setting(
        "The true components, as in the surface simulation.", default="smooth"
    )
    noise: float = setting(
        "The standard deviation of the noise. Each component has unit mean square.",
        default=10,
        exclusiveMinimum=0,
    )
    noise_passes: int = setting(
        "Passes of heat-kernel smoothing that correlate the noise in space; 0 for white noise.",
        default=0,
        minimum=0,
        maximum=1000,
    )
