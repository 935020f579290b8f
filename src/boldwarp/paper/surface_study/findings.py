"""The sentences of the three-way comparison of principal components on a surface."""

from dataclasses import replace

from boldwarp.data.result import Result
from boldwarp.paper.surface_study.settings import Settings

_METHODS = {"plain": "plain PCA", "heat_kernel": "heat-kernel PCA", "surface": "surface FPCA"}


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its finding and methods."""
    angles = result.summary["median_subspace_angle"]
    listed = ", ".join(f"{angles[key]:.1f}° for {name}" for key, name in _METHODS.items())
    finding = (
        f"Over {settings.replicates} simulated data sets, the median largest angle between the "
        f"estimated and the true three-dimensional subspace was {listed}."
    )
    methods = (
        f"Each data set held {settings.samples} maps on the left fsaverage5 pial surface: "
        f"three {settings.signal} components with score standard deviations 5, 3 and 1, "
        f"plus Gaussian noise of standard deviation {settings.noise:g} after "
        f"{settings.noise_passes} smoothing passes. Heat-kernel PCA and smooth-manifold "
        "FPCA (Lila et al., 2016) chose their smoothing by 5-fold cross-validation."
    )
    return replace(result, findings=[finding], methods=methods)
