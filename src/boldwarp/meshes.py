"""Triangle meshes: their checks, their graph, and linear finite elements on them (Dziuk 1988)."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, Ints, as_floats
from boldwarp.data.dataset import Surface

# A triangle this much thinner than it is long is a line, to the precision of a mesh file.
_FLAT = 1e-7


def as_mesh(vertices: ArrayLike, faces: ArrayLike, name: str = "mesh") -> tuple[Floats, Ints]:
    """Return checked vertices (n_vertices, 3) and faces (n_faces, 3); a flat mesh gets z = 0."""
    points = as_floats(vertices, f"{name}: vertices", 2)
    corners = as_floats(faces, f"{name}: faces", 2)
    if points.shape[1] not in (2, 3) or corners.shape[1] != 3:
        raise InputError(
            f"{name}: vertices has shape {points.shape} and faces {corners.shape}; give one row "
            "of coordinates per vertex, and one row of three vertex numbers per triangle."
        )
    check_limit("mesh vertices", len(points), name)
    bad = (corners < 0) | (corners >= len(points)) | (corners % 1 != 0)
    if bad.any():
        raise InputError(
            f"{name}: face {np.argwhere(bad)[0, 0]} names vertex {corners[bad][0]:g}, but there "
            f"are {len(points):,} vertices; number them from 0 to {len(points) - 1}."
        )
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1]))), corners.astype(np.intp)


def areas(vertices: Floats, faces: Ints) -> Floats:
    """Return each triangle's area, exactly 0 for one whose corners lie on a line."""
    sides = _sides(vertices, faces)
    area = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / 2
    return np.where(area > _FLAT * np.square(sides).sum(axis=(1, 2)), area, 0.0)


def adjacency(faces: Ints, n_vertices: int) -> sparse.csr_array:
    """Return the mesh's graph: 1 where two vertices share an edge.

    >>> adjacency(np.array([[0, 1, 2], [1, 2, 3]]), 4).sum(axis=1)
    array([2., 3., 3., 2.])
    """
    apart = faces[:, :, None] != faces[:, None, :]
    return (_assemble(apart.astype(float), faces, n_vertices) > 0).astype(float)


def finite_elements(vertices: Floats, faces: Ints) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return the mass matrix ∫ψᵢψⱼ and the stiffness matrix ∫∇ψᵢ·∇ψⱼ of the hat functions ψ.

    Triangles without area add nothing, and an open mesh has natural (Neumann) boundaries.

    >>> mass, stiffness = finite_elements(np.eye(3), np.array([[0, 1, 2]]))
    >>> print(f"{mass.sum():.3f} {abs(stiffness.sum()):.3f}")
    0.866 0.000
    """
    area = areas(vertices, faces)
    faces, area = faces[area > 0], area[area > 0, None, None]
    sides = _sides(vertices, faces)
    mass = area * (1 + np.eye(3)) / 12
    stiffness = sides @ sides.mT / (4 * area)
    return _assemble(mass, faces, len(vertices)), _assemble(stiffness, faces, len(vertices))


def eigenfunctions(vertices: Floats, faces: Ints, count: int) -> tuple[Floats, Floats]:
    """Return the `count` lowest Laplace-Beltrami eigenvalues, and their functions as rows."""
    from scipy.sparse.linalg import eigsh

    mass, stiffness = finite_elements(vertices, faces)
    start = np.random.default_rng(0).standard_normal(len(vertices))
    values, functions = eigsh(stiffness, count, mass, sigma=-1 / mass.sum(), v0=start)
    order = np.argsort(values)
    return values[order], functions.T[order]


def nilearn_data() -> Path:
    """Return the folder of nilearn's templates, without the import that takes longer than they."""
    nilearn = find_spec("nilearn")
    assert nilearn is not None
    return Path(str(nilearn.origin)).parent / "datasets" / "data"


def fsaverage5(hemisphere: str = "left", shape: str = "pial") -> tuple[Floats, Ints]:
    """Return FreeSurfer's fsaverage5 mesh, of `shape` "pial", "white", "infl" or "sphere"."""
    import nibabel

    folder = nilearn_data() / "fsaverage5"
    image = nibabel.GiftiImage.from_filename(folder / f"{shape}_{hemisphere}.gii.gz")
    return as_mesh(*image.agg_data(("pointset", "triangle")))


def surface_sites(
    geometry: Surface, vertices: Ints, regions: ArrayLike | None = None
) -> pd.DataFrame:
    """Return the sites table of `vertices`; their region is their hemisphere unless given."""
    sizes = list(geometry.hemispheres.values())
    sides = np.repeat(list(geometry.hemispheres), sizes)[vertices]
    within = np.concatenate([np.arange(size) for size in sizes])[vertices]
    names = [f"{side} {vertex}" for side, vertex in zip(sides, within, strict=True)]
    columns = {"site": names, "region": sides if regions is None else regions, "vertex": vertices}
    return pd.DataFrame(columns | dict(zip("xyz", geometry.vertices[vertices].T, strict=True)))


def _sides(vertices: Floats, faces: Ints) -> Floats:
    """The edge vector opposite each corner, (n_faces, 3 corners, 3)."""
    return vertices[faces[:, [2, 0, 1]]] - vertices[faces[:, [1, 2, 0]]]


def _assemble(local: Floats, faces: Ints, n_vertices: int) -> sparse.csr_array:
    places = np.repeat(faces, 3, axis=1).ravel(), np.tile(faces, 3).ravel()
    return sparse.csr_array((local.ravel(), places), shape=(n_vertices, n_vertices))
