"""Values on a mesh, drawn from the side and from the midline as flat, shaded triangles."""

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.collections import TriMesh
from matplotlib.colors import Normalize
from matplotlib.figure import FigureBase
from matplotlib.tri import Triangulation

from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Layout, Surface

# Each view's rows are the page's right, the page's up, and the direction of the viewer.
_FROM_LEFT = np.array([[0, -1, 0], [0, 0, 1], [-1, 0, 0]])
_FROM_RIGHT = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
_VIEWS = {
    "left": {"left lateral": _FROM_LEFT, "left medial": _FROM_RIGHT},
    "right": {"right lateral": _FROM_RIGHT, "right medial": _FROM_LEFT},
}


def draw_surface(
    figure: FigureBase,
    values: Floats,
    layout: Layout,
    label: str,
    cmap: str,
    vmin: float,
    vmax: float,
) -> None:
    """Draw `values` (n_sites,) on two views of each hemisphere. Other vertices are grey."""
    mesh = layout.geometry
    assert isinstance(mesh, Surface)
    if not mesh.faces.size:
        axes = figure.subplots()
        axes.hist(values[np.isfinite(values)], bins=50)
        axes.set(xlabel=label, ylabel="vertices", title="Set `mesh` to see this on the surface")
        return
    full = np.full(len(mesh.vertices), np.nan)
    full[layout.sites["vertex"].to_numpy()] = values
    scale = ScalarMappable(Normalize(vmin, vmax), colormaps[cmap].with_extremes(bad="0.6"))
    colours = scale.to_rgba(full)
    grid, start = figure.subplots(len(mesh.hemispheres), 2, squeeze=False), 0
    for row, (side, size) in zip(grid, mesh.hemispheres.items(), strict=True):
        own = (mesh.faces[:, 0] >= start) & (mesh.faces[:, 0] < start + size)
        vertices, faces = mesh.vertices[start : start + size], mesh.faces[own] - start
        views = _VIEWS.get(side) or _broadside(vertices)
        for axes, (name, view) in zip(row, views.items(), strict=True):
            points = vertices @ view.T
            axes.add_collection(_shaded(points, faces, colours[start : start + size]), False)
            axes.update_datalim(points[:, :2])
            axes.margins(0)
            axes.set_aspect("equal", adjustable="datalim")
            axes.set_title(name, size=8, loc="center")
            axes.set_axis_off()
        start += size
    extend = "both" if ((values < vmin) | (values > vmax)).any() else "neither"
    figure.colorbar(scale, ax=grid, label=label, shrink=0.7, extend=extend)


def _broadside(vertices: Floats) -> dict[str, Floats]:
    """The two views along a shape's thinnest direction."""
    view = np.linalg.eigh(np.cov(vertices.T))[1].T[::-1]
    view[2] = np.cross(view[0], view[1])
    return {"one side": view, "other side": view * [[-1], [1], [-1]]}


def _shaded(points: Floats, faces: Ints, colours: Floats) -> TriMesh:
    """Triangles from far to near, so that near ones hide the rest, lit from the viewer."""
    corners = points[faces]
    sides = corners[:, 1:] - corners[:, :1]
    outward, normals = np.cross(sides[:, 0], sides[:, 1]), np.zeros(points.shape)
    np.add.at(normals, faces, outward[:, None])
    facing = np.abs(normals[:, 2]) / np.maximum(np.linalg.norm(normals, axis=1), 1e-300)
    lit = colours.copy()
    lit[:, :3] *= (0.6 + 0.4 * facing)[:, None]
    order = np.argsort(corners[..., 2].sum(axis=1))
    if 2 * len(points) - len(faces) == 4:  # a closed surface hides the half that faces away
        order = order[outward[order, 2] * outward[order[-1], 2] >= 0]
    triangles = Triangulation(points[:, 0], points[:, 1], faces[order])
    return TriMesh(triangles, facecolors=lit, rasterized=True)
