"""Figures of the three-way comparison of principal components on a surface."""

from collections.abc import Iterator

import numpy as np

from boldwarp.data.result import Result
from boldwarp.plotting.maps import draw_map
from boldwarp.plotting.style import BLUE, Plot, new_figure, panels

_NAMES = {
    "truth": "Truth",
    "plain": "Plain PCA",
    "heat_kernel": "Heat-kernel PCA",
    "surface": "Surface FPCA",
}


def plots(result: Result) -> Iterator[Plot]:
    """Yield the estimated components of the first data set, and the angles of all."""
    assert result.layout is not None
    truth = result.maps["truth"]
    figure = new_figure((4.4 * len(truth), 1.8 * len(_NAMES)))
    grid = figure.subfigures(len(_NAMES), len(truth), squeeze=False)
    for row, (method, name) in zip(grid, _NAMES.items(), strict=True):
        for k, place in enumerate(row):
            limits = (-np.abs(truth[k]).max(), np.abs(truth[k]).max())
            values = result.maps[method][k]
            draw_map(place, values, result.layout, "loading", diverging=True, limits=limits)
            place.suptitle(f"{name}, component {k + 1}")
    caption = "The true components, and each method's estimates from the first simulated data set."
    yield Plot("components", figure, caption)

    angles = result.tables["angles"]
    measures = angles.columns.drop(["replicate", "method"])
    figure, axes = panels(1, len(measures), (2.6, 2.6), sharex=True, sharey=True)
    for panel, measure in zip(axes, measures, strict=True):
        methods = angles.groupby("method", sort=False)[measure]
        for position, (_, values) in enumerate(methods):
            jitter = np.linspace(-0.2, 0.2, len(values))
            panel.plot(values, position + jitter, "o", color=BLUE, markersize=3, alpha=0.6)
            panel.vlines(values.median(), position - 0.35, position + 0.35, color="black")
        panel.set_yticks(range(len(methods)), [_NAMES[method] for method, _ in methods])
        panel.set(title=measure.replace("_", " ").capitalize(), xlabel="angle (degrees)")
        panel.set(xscale="log", ylim=(len(methods) - 0.5, -0.5))
    caption = "Angles between estimate and truth in each data set; bars are medians."
    yield Plot("angles", figure, caption)
