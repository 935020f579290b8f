"""The dissertation's explanatory Figures 2.1 to 2.4."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from boldwarp.plotting.curves import draw_curves, draw_warps
from boldwarp.plotting.style import BLACK, GREY, PALETTE, RED, Plot, panels
from boldwarp.results import Result


def plots(result: Result) -> Iterator[Plot]:
    """Yield the four illustrations."""
    for draw in (_response, _pinching, _template, _margin):
        yield draw(result.arrays)


def _response(arrays: xr.Dataset) -> Plot:
    figure, (axes,) = panels(size=(4.8, 3.0))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.plot(arrays["seconds"], arrays["response"])
    axes.set(xlabel="time after the stimulus (s)", ylabel="BOLD response")
    caption = "The double-gamma haemodynamic response: a peak and an undershoot, but no first dip."
    return Plot("response", figure, caption)


def _pinching(arrays: xr.Dataset) -> Plot:
    time, pair = arrays["time"].values, arrays["pair"].values
    figure, panel = panels(1, 3, (2.8, 2.6))
    for axes, other, title in zip(panel, pair[1:], ("Two curves", "One pinched"), strict=False):
        axes.plot(time, pair[0])
        axes.plot(time, other, "--")
        axes.set(title=title, xlabel="time", ylabel="value")
    draw_warps(panel[2], time, arrays["pinch"].values[None], title="The warp", xlabel="time")
    panel[2].set_ylabel("warped time")
    caption = "The pinching effect: a warp can make the L2 distance as small as it likes."
    return Plot("pinching", figure, caption)


def _template(arrays: xr.Dataset) -> Plot:
    time, labels = arrays["time"].values, {"xlabel": "time", "ylabel": "value"}
    figure, panel = panels(1, 3, (3.0, 2.8))
    draw_curves(panel[0], time, arrays["sample"].values, title="A sample", **labels)
    draw_warps(panel[1], time, arrays["warps"].values, title="Its centred warps", xlabel="time")
    panel[1].set_ylabel("warped time")
    draw_curves(panel[2], time, arrays["aligned"].values, title="Aligned", **labels)
    panel[2].plot(time, arrays["templates"][0], "--", color=RED, label="before centring")
    panel[2].plot(time, arrays["templates"][1], color=BLACK, label="template")
    figure.legend(loc="outside upper right", ncols=2)
    caption = "Of all warped versions of the mean, the template is the one whose warps are centred."
    return Plot("template", figure, caption)


def _margin(arrays: xr.Dataset) -> Plot:
    points, (slope_x, slope_y, intercept) = arrays["points"].values, arrays["line"].values
    figure, (axes,) = panels(size=(4.8, 3.4))
    axes.scatter(*points.T, 20, np.array(PALETTE)[arrays["side"].values])
    axes.scatter(*points[arrays["supports"].values].T, 90, facecolors="none", edgecolors=BLACK)
    y = np.array([-0.1, 1.5])
    for level, style in ((-1, "--"), (0, "-"), (1, "--")):
        axes.plot((level - intercept - slope_y * y) / slope_x, y, style, color=BLACK, linewidth=1)
    axes.set(xlabel="feature 1", ylabel="feature 2", aspect="equal")
    caption = "An SVM draws the boundary with the widest margin. The support vectors are ringed."
    return Plot("margin", figure, caption)
