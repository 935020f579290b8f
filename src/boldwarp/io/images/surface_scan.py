"""A run on a mesh, behind the interface that `VolumeScan` gives a run of voxels."""

import os
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Surface
from boldwarp.io.images import surfaces
from boldwarp.io.images.damage import Unreadable
from boldwarp.meshes import surface_sites

_FSAVERAGE5 = {10_242, 20_484}  # vertices in one hemisphere, and in both
_OTHER_TEMPLATE = re.compile(r"(space|tpl)-(?!fsaverage)|onavg", re.IGNORECASE)


class SurfaceScan:
    """A series, or a single map, on one or both hemispheres. See `VolumeScan` for the methods."""

    def __init__(self, paths: list[str], mesh: list[str] | None) -> None:
        try:
            data = surfaces.read_surface(paths)
        except InputError as error:
            raise Unreadable(str(error)) from None
        self.path, self.values, self.n_frames = data.source, data.values, data.values.shape[1]
        self.header = data.header
        # Other templates, such as onavg at 10k, have as many vertices in other places.
        other = _OTHER_TEMPLATE.search(os.path.basename(paths[0]))
        if mesh or (_FSAVERAGE5.issuperset(data.hemispheres.values()) and not other):
            self.geometry = surfaces.read_mesh(mesh or [surfaces.TEMPLATE], data)
        else:  # only drawing, spheres and surface FPCA need to know where the vertices are
            nowhere = np.zeros((len(self.values), 3))
            self.geometry = Surface(nowhere, np.zeros((0, 3), int), data.hemispheres)

    def series(self, vertices: Ints) -> Floats:
        return self.values[vertices]

    def extremes(self, n_frames: int) -> tuple[Floats, Floats]:
        first = self.values[:, :n_frames]
        return np.fmin.reduce(first, axis=1), np.fmax.reduce(first, axis=1)

    def verify(self) -> None:
        """Opening the scan has read all of it."""

    def mask(self, paths: list[str]) -> NDArray[np.bool_]:
        return surfaces.read_surface_mask(paths, self.geometry)

    def atlas(self, paths: list[str]) -> tuple[Ints, dict[int, str]]:
        return surfaces.read_surface_atlas(paths, self.geometry)

    def positions(self) -> Floats:
        if not self.geometry.faces.size:
            raise InputError(f"{self.path}: `spheres` need the vertices' places; give `mesh:`.")
        return self.geometry.vertices

    def sites(self, vertices: Ints, regions: Any) -> pd.DataFrame:
        sites = surface_sites(self.geometry, vertices, regions)
        return sites if self.geometry.faces.size else sites.drop(columns=list("xyz"))
