"""Noisy maps on the left fsaverage5 hemisphere, with three known principal components."""

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset, Layout, Surface
from boldwarp.fpca.heat_kernel import heat_kernel
from boldwarp.meshes import eigenfunctions, fsaverage5, surface_sites
from boldwarp.simulation.settings import SurfaceSettings

SCORE_SDS = (5.0, 3.0, 1.0)
_ORDERS = {"smooth": [1, 2, 3], "detailed": [20, 50, 100]}


class SurfaceModel:
    """Maps Σₖ scoreₖ functionₖ + noise. The functions are orthogonal, with unit mean square.

    `signal` is "smooth" or "detailed" for Laplace-Beltrami eigenfunctions, which favour a method
    with that penalty, or "patches" for local bumps of either sign, which do not.
    """

    def __init__(self, signal: str) -> None:
        self.vertices, self.faces = fsaverage5()
        if signal == "patches":
            functions = _patches()
        else:
            orders = _ORDERS[signal]
            functions = eigenfunctions(self.vertices, self.faces, orders[-1] + 1)[1][orders]
        self.functions = np.linalg.qr(functions.T)[0].T * np.sqrt(len(self.vertices))

    def draw(self, settings: SurfaceSettings, seed: int) -> tuple[Floats, Floats]:
        """Return noisy maps (n_samples, n_vertices), and their scores."""
        rng = np.random.default_rng(seed)
        scores = rng.normal(0.0, SCORE_SDS, (settings.samples, len(SCORE_SDS)))
        noise = rng.standard_normal((len(self.vertices), len(scores)))
        if settings.noise_passes:
            kernel = heat_kernel(self.vertices, self.faces)
            for _ in range(settings.noise_passes):
                noise = kernel @ noise
            noise /= noise.std()
        return scores @ self.functions + settings.noise * noise.T, scores

    def layout(self, n_samples: int) -> Layout:
        """Return the axes of `n_samples` maps."""
        mesh = Surface(self.vertices, self.faces, {"left": len(self.vertices)})
        return Layout(
            time=np.zeros(1),
            sites=surface_sites(mesh, np.arange(len(self.vertices))),
            samples=pd.DataFrame({"sample": [f"subject {i + 1}" for i in range(n_samples)]}),
            geometry=mesh,
            modality="other",
        )


def simulate(settings: SurfaceSettings, seed: int, part: int) -> tuple[Dataset, xr.Dataset]:
    """Return one map per subject, and the true functions and scores."""
    model = SurfaceModel(settings.signal)
    maps, scores = model.draw(settings, seed)
    truth = {
        "functions": (("component", "site"), model.functions),
        "scores": (("sample", "component"), scores),
    }
    return Dataset(curves=maps[..., None], **vars(model.layout(len(maps)))), xr.Dataset(truth)


def _patches() -> Floats:
    """Four bumps per function, each 0.2 radians wide on the sphere: about 15 mm of cortex."""
    sphere = fsaverage5(shape="sphere")[0]
    sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
    # The mesh's first twelve vertices are an icosahedron's, so they are evenly spread.
    bumps = np.exp((sphere[:12] @ sphere.T - 1) / 0.2**2).reshape(4, 3, -1)
    return np.tensordot([1, -1, 1, -1], bumps, axes=1)
