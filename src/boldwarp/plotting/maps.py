"""One value per site, drawn in the dataset's own space."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure, FigureBase

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Layout, Surface, Table, Volume
from boldwarp.plotting.style import SEQUENTIAL, VIEWERS, class_colours, new_figure

# Its zero is pale yellow, which no grey of an anatomy and no white of a page can be taken for.
_DIVERGING = "RdYlBu_r"
_MOST_NAMES = 40


def map_figure(values: Floats, layout: Layout, label: str, **options: Any) -> Figure:
    """Return a figure of one map; see `draw_map` for the options."""
    one_row = isinstance(layout.geometry, Surface) and len(layout.geometry.hemispheres) == 1
    figure = new_figure((7.2, 2.9 if one_row else 5.0))
    draw_map(figure, values, layout, label, **options)
    return figure


def is_located(layout: Layout) -> bool:
    """Say if the sites have places, so that a map of them is more than a list."""
    return not isinstance(layout.geometry, Table) or bool({"y", "latitude"} & set(layout.sites))


def draw_map(
    figure: FigureBase,
    values: Floats,
    layout: Layout,
    label: str,
    *,
    diverging: bool = False,
    limits: tuple[float, float] | None = None,
    classes: int = 0,
) -> None:
    """Draw `values` (n_sites,) on a figure or subfigure: as slices, a surface, points or a list.

    Sites whose value is NaN are grey, or show the anatomy. By default the colours span the central
    98% of the values, symmetrically about zero if `diverging`. With `classes`, the values are the
    numbers 1 to that, each with its own colour.
    """
    known = values[np.isfinite(values)]
    low, high = limits or (np.percentile(known, [1, 99]) if known.size else (0.0, 1.0))
    if diverging and limits is None:
        high = max(abs(low), abs(high)) or 1.0
        low = -high
    cmap = _DIVERGING if diverging else SEQUENTIAL
    if classes:
        low, high, cmap = 0.5, classes + 0.5, f"{classes} classes"
        if cmap not in colormaps:
            colormaps.register(ListedColormap(class_colours(classes), cmap))
    if isinstance(layout.geometry, Surface):
        from boldwarp.plotting.surfaces import draw_surface

        draw_surface(figure, values, layout, label, cmap, low, high)
        return
    colours = {"cmap": colormaps[cmap].with_extremes(bad="0.75"), "vmin": low, "vmax": high}
    volume = layout.geometry
    if (
        isinstance(volume, Volume)
        and volume.shape[2] == 1
        and not (volume.anatomy or volume.in_mni)
    ):
        axes = _lattice(figure, values, layout, volume, colours)
    elif isinstance(volume, Volume):
        axes = _on_anatomy(figure, values, layout, label, colours | {"cmap": colormaps[cmap]})
    elif {"longitude", "latitude"} <= set(layout.sites) or {"x", "y"} <= set(layout.sites):
        axes = _points(figure, values, layout, colours)
    else:
        _listing(figure, values, layout, label)
        return
    clipped = known.size and (known.min() < low or known.max() > high)
    scale = ScalarMappable(Normalize(low, high), cmap)
    figure.colorbar(
        scale,
        ax=axes,
        label=label,
        shrink=0.8,
        extend="both" if clipped else "neither",
        ticks=range(1, classes + 1) or None,
    )


def _on_anatomy(
    figure: FigureBase, values: Floats, layout: Layout, label: str, colours: dict[str, Any]
) -> Axes:
    from boldwarp.plotting.slices import anatomy_of, draw_slices  # tables need no nibabel
    from boldwarp.plotting.viewer import viewer_page

    volume = layout.geometry
    assert isinstance(volume, Volume)
    axes, anatomy = draw_slices(figure, values, layout, volume, colours), anatomy_of(volume)
    if anatomy is not None and min(volume.shape) > 1 and np.isfinite(values).any():
        VIEWERS.setdefault(
            figure.figure, partial(viewer_page, values, layout, anatomy, label, colours)
        )
    return axes


def _lattice(
    figure: FigureBase, values: Floats, layout: Layout, volume: Volume, colours: dict[str, Any]
) -> Axes:
    """A plane of sites with no head behind it."""
    cells = layout.sites[["j", "i"]].to_numpy()
    (bottom, left), (top, right) = cells.min(axis=0), cells.max(axis=0)
    shown, inside = np.full((2, top - bottom + 1, right - left + 1), np.nan)
    places = tuple((cells - [bottom, left]).T)
    shown[places], inside[places] = values, 0.75
    across, up = np.linalg.norm(volume.affine[:3, :2], axis=0)
    shared: dict[str, Any] = {"origin": "lower", "interpolation": "nearest", "aspect": up / across}
    shared["extent"] = (left - 0.5, right + 0.5, bottom - 0.5, top + 0.5)
    axes = figure.subplots()
    axes.imshow(inside, cmap="gray", vmin=0, vmax=1, **shared)
    axes.imshow(shown, **colours | {"cmap": colours["cmap"].name}, **shared)
    axes.locator_params(integer=True)
    axes.set(xlabel="i", ylabel="j")
    return axes


def _points(figure: FigureBase, values: Floats, layout: Layout, colours: dict[str, Any]) -> Axes:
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
    axes.scatter(x, y, size, values, **outline, **colours)  # type: ignore[arg-type]
    return axes


def _listing(figure: FigureBase, values: Floats, layout: Layout, label: str) -> None:
    axes, positions = figure.subplots(), np.arange(1, len(values) + 1)
    axes.plot(positions, values, "o", markersize=4)
    axes.set(xlabel="site", ylabel=label)
    if len(values) <= _MOST_NAMES:
        axes.set_xticks(positions, layout.sites["site"], rotation=90, size=7)
