"""Aston's three-way comparison of principal components on a surface, on known truth."""

import numpy as np
import pandas as pd
from scipy.linalg import subspace_angles

from boldwarp._utils.parallel import thread_map
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats
from boldwarp.data.result import Result
from boldwarp.fpca.heat_kernel import heat_kernel_pca, plain_pca
from boldwarp.fpca.surface import SurfaceFPCA
from boldwarp.paper.surface_study.settings import Settings
from boldwarp.simulation.settings import SurfaceSettings
from boldwarp.simulation.surface import SCORE_SDS, SurfaceModel


def analyse(_: None, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Fit each method to each simulated data set, and measure its angles to the truth."""
    model, size = SurfaceModel(settings.signal), len(SCORE_SDS)
    truth = model.functions / np.linalg.norm(model.functions, axis=1, keepdims=True)

    def replicate(index: int) -> dict[str, Floats]:
        maps = model.draw(
            SurfaceSettings.of(settings.as_dict()), derive_seed(seed, "replicate", index)
        )[0]
        return {
            "plain": plain_pca(maps, size),
            "heat_kernel": heat_kernel_pca(maps, model.vertices, model.faces, size)[0],
            "surface": SurfaceFPCA(model.vertices, model.faces, size).fit(maps).components_,
        }

    fits = thread_map(replicate, range(settings.replicates), n_jobs, "Replicates")
    angles = pd.DataFrame(
        {"replicate": index, "method": method, **_angles(axes, truth)}
        for index, fit in enumerate(fits, 1)
        for method, axes in fit.items()
    )
    medians = angles.drop(columns="replicate").groupby("method", sort=False).median()
    # The standard error of a normal sample's median.
    errors = np.sqrt(np.pi / 2) * angles.groupby("method", sort=False)["subspace"].sem()
    first = {key: axes * np.sign(np.sum(axes * truth, 1))[:, None] for key, axes in fits[0].items()}
    return Result(
        summary={
            "median_subspace_angle": medians["subspace"].to_dict(),
            "median_subspace_angle_se": errors.to_dict(),
        },
        tables={"angles": angles, "median_angles": medians.reset_index()},
        maps={"truth": truth, **first},
        layout=model.layout(settings.samples),
    )


def _angles(axes: Floats, truth: Floats) -> dict[str, float]:
    """In degrees: each component's angle to its true one, and the subspaces' largest."""
    each = np.degrees(np.arccos(np.minimum(np.abs(np.sum(axes * truth, axis=1)), 1)))
    largest = np.degrees(subspace_angles(axes.T, truth.T).max())
    return {f"component_{k}": angle for k, angle in enumerate(each, 1)} | {"subspace": largest}
