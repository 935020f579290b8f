"""One value per site, drawn in the dataset's own space."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure, FigureBase

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Layout, Surface, Volume
from boldwarp.plotting.style import DIVERGING, SEQUENTIAL, evenly_spaced, new_figure

_MOST_SLICES = 12
_MOST_NAMES = 40


def map_figure(values: Floats, layout: Layout, label: str, **options: Any) -> Figure:
    """Return a figure of one map; see `draw_map` for the options."""
    figure = new_figure((7.2, 5.0))
    draw_map(figure, values, layout, label, **options)
    return figure


def draw_map(
    figure: FigureBase,
    values: Floats,
    layout: Layout,
    label: str,
    *,
    diverging: bool = False,
    limits: tuple[float, float] | None = None,
) -> None:
    """Draw `values` (n_sites,) on a figure or subfigure: as slices, a surface, points or a list.

    Sites whose value is NaN are grey. By default the colours span the central 98% of the values,
    symmetrically about zero if `diverging`.
    """
    known = values[np.isfinite(values)]
    low, high = limits or (np.percentile(known, [1, 99]) if known.size else (0.0, 1.0))
    if diverging and limits is None:
        high = max(abs(low), abs(high)) or 1.0
        low = -high
    cmap = DIVERGING if diverging else SEQUENTIAL
    if isinstance(layout.geometry, Surface):
        from boldwarp.plotting.surfaces import draw_surface

        draw_surface(figure, values, layout, label, cmap, low, high)
        return
    colours = {"cmap": colormaps[cmap].with_extremes(bad="0.75"), "vmin": low, "vmax": high}
    if isinstance(layout.geometry, Volume):
        drawn = _slices(figure, values, layout, layout.geometry, colours)
    elif {"longitude", "latitude"} <= set(layout.sites) or {"x", "y"} <= set(layout.sites):
        drawn = _points(figure, values, layout, colours)
    else:
        _listing(figure, values, layout, label)
        return
    clipped = known.size and (known.min() < low or known.max() > high)
    extend = "both" if clipped else "neither"
    figure.colorbar(drawn, ax=drawn.axes, label=label, shrink=0.8, extend=extend)


def _slices(
    figure: FigureBase, values: Floats, layout: Layout, volume: Volume, colours: dict[str, Any]
) -> Any:
    """Axial slices as one mosaic, turned so that the head's right is right and its front is up."""
    from nibabel.affines import apply_affine
    from nibabel.orientations import io_orientation

    turn = io_orientation(volume.affine)
    order = np.argsort(turn[:, 0])
    voxels = (layout.sites[["i", "j", "k"]].to_numpy() * turn[:, 1].astype(int))[:, order]
    voxels -= voxels.min(axis=0)
    extent = voxels.max(axis=0) + 1
    across = int(np.argmin(extent)) if extent.min() == 1 and extent[2] > 1 else 2
    right, up = (axis for axis in range(3) if axis != across)
    levels = np.unique(voxels[:, across])
    shown = levels
    if levels.size > _MOST_SLICES:  # the outermost slices hold little
        shown = levels[evenly_spaced(levels.size, _MOST_SLICES + 2)[1:-1]]
    columns = math.ceil(math.sqrt(shown.size))
    rows = math.ceil(shown.size / columns)
    width, height = extent[right] + 2, extent[up] + 2 + extent[up] // 8
    mosaic, inside = np.full((2, rows * height, columns * width), np.nan)
    axes = figure.subplots()
    world = apply_affine(volume.affine, layout.sites[["i", "j", "k"]].to_numpy())
    for place, level in enumerate(shown):
        here = voxels[:, across] == level
        left, bottom = place % columns * width, (rows - 1 - place // columns) * height
        cells = (bottom + voxels[here, up], left + voxels[here, right])
        mosaic[cells], inside[cells] = values[here], 1.0
        position = f"{'xyz'[across]} = {world[here, across].mean():.0f} mm"
        axes.text(left, bottom + extent[up], position, size=7, va="bottom")
    spacing = np.linalg.norm(volume.affine[:3, :3], axis=0)[order]
    shared: dict[str, Any] = {"origin": "lower", "interpolation": "nearest"}
    shared["aspect"] = spacing[up] / spacing[right]
    axes.imshow(inside, cmap="gray", vmin=0, vmax=4 / 3, **shared)
    drawn = axes.imshow(mosaic, **colours | {"cmap": colours["cmap"].name}, **shared)
    directions = ("left to right", "back to front", "bottom to top")
    axes.set(xticks=[], yticks=[], xlabel=directions[right], ylabel=directions[up], frame_on=False)
    return drawn


def _points(figure: FigureBase, values: Floats, layout: Layout, colours: dict[str, Any]) -> Any:
    sites, axes = layout.sites, figure.subplots()
    if {"longitude", "latitude"} <= set(sites):
        x, y = sites["longitude"], sites["latitude"]
        stretch = 1 / max(np.cos(np.radians(y.mean())), 0.2)
        axes.set(
            xlabel="longitude (degrees east)", ylabel="latitude (degrees north)", aspect=stretch
        )
    else:
        x, y = sites["x"], sites["y"]
        axes.set(xlabel="x", ylabel="y", aspect="equal")
    size = np.clip(6000 / len(sites), 4, 70)
    outline = {"edgecolors": "0.3", "linewidths": 0.4, "plotnonfinite": True}
    return axes.scatter(x, y, size, values, **outline, **colours)  # type: ignore[arg-type]


def _listing(figure: FigureBase, values: Floats, layout: Layout, label: str) -> None:
    axes, positions = figure.subplots(), np.arange(1, len(values) + 1)
    axes.plot(positions, values, "o", markersize=4)
    axes.set(xlabel="site", ylabel=label)
    if len(values) <= _MOST_NAMES:
        axes.set_xticks(positions, layout.sites["site"], rotation=90, size=7)
