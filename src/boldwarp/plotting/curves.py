"""Panels of curves and of warps."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from boldwarp._utils.validation import Floats
from boldwarp.plotting.style import BLACK, SEQUENTIAL, evenly_spaced

MOST_CURVES = 100


def draw_curves(
    axes: Axes, time: Floats, curves: Floats, mean: Floats | None = None, **labels: str
) -> None:
    """Draw `curves` (n_curves, n_times) as thin lines, and `mean` over them in black.

    A curve's colour depends on its row alone, so it can be followed from panel to panel. Of many
    curves, an evenly spaced `MOST_CURVES` are drawn. `labels` are title, xlabel and ylabel.
    """
    shown = curves[evenly_spaced(len(curves), MOST_CURVES)]
    lines = LineCollection(
        list(np.stack(np.broadcast_arrays(time, shown), axis=-1)),
        colors=colormaps[SEQUENTIAL](np.linspace(0.1, 0.9, len(shown))),
        linewidths=1.1 if len(shown) <= 12 else 0.7,
        alpha=float(np.clip(25 / len(shown), 0.35, 0.9)),
    )
    axes.add_collection(lines)
    if mean is not None:
        axes.plot(time, mean, color=BLACK, linewidth=2, label="mean")
    axes.autoscale_view()
    axes.set(xlim=(time[0], time[-1]), **labels)


def draw_warps(
    axes: Axes, time: Floats, warps: Floats, *, displacement: bool = False, **labels: str
) -> None:
    """Draw `warps` with the identity dashed; if `displacement`, as warp(t) - t."""
    origin = time if displacement else np.zeros(len(time))
    draw_curves(axes, time, warps - origin, None, **labels)
    axes.plot(time, time - origin, color=BLACK, linestyle="--", linewidth=0.8)


def draw_lines(axes: Axes, time: Floats, curves: Floats, colour: str) -> None:
    """Draw `curves` as thin lines of one colour, each joining the points that it has."""
    points = [np.c_[time, curve][~np.isnan(curve)] for curve in curves]
    alpha = float(np.clip(20 / max(len(curves), 1), 0.3, 0.8))
    axes.add_collection(LineCollection(points, colors=colour, linewidths=0.7, alpha=alpha))
    axes.autoscale_view()


def shown_sites(arrays: Any, most: int = 4) -> list[str]:
    """Return the names of the first few channels of a result's arrays."""
    return [str(site) for site in arrays["site"].values[:most]]
