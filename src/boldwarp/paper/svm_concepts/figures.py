"""The dissertation's explanatory Figures 2.1 and 2.4."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from boldwarp.data.result import Result
from boldwarp.plotting.style import BLACK, GREY, PALETTE, Plot, panels


def plots(result: Result) -> Iterator[Plot]:
    """Yield the two illustrations."""
    yield _response(result.arrays)
    yield _margin(result.arrays)


def _response(arrays: xr.Dataset) -> Plot:
    figure, (axes,) = panels(size=(4.8, 3.0))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.plot(arrays["seconds"], arrays["response"])
    axes.set(xlabel="time after the stimulus (s)", ylabel="BOLD response")
    caption = "The double-gamma haemodynamic response: a peak and an undershoot, but no first dip."
    return Plot("response", figure, caption)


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
