"""Figures of principal components: modes of curves, maps, scores and explained variance."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from boldwarp.data.dataset import Layout, Surface
from boldwarp.data.result import Result
from boldwarp.plotting.maps import draw_map, is_located
from boldwarp.plotting.style import (
    BLACK,
    BLUE,
    ORANGE,
    PALETTE,
    RED,
    SKY,
    Plot,
    evenly_spaced,
    new_figure,
    panels,
    wrapped_panels,
)

_MOST_SHOWN, _MOST_SITES = 6, 3
_MODE_ROWS = {
    None: ("curve",),
    "joint": ("curve", "aligned", "warp"),
    "amplitude": ("aligned",),
    "phase": ("curve", "warp"),
}
_STEP_COLOURS = (BLUE, SKY, BLACK, ORANGE, RED)


def plots(result: Result) -> Iterator[Plot]:
    """Yield the figures of a `method: fpca` result."""
    layout, variance = result.layout, result.tables["variance"]
    assert layout is not None
    shares = variance["share"][:_MOST_SHOWN]
    titles = [f"Component {k} ({share:.1%})" for k, share in enumerate(shares, 1)]
    if "curve" in result.arrays:
        yield _modes(result, layout, titles)
    if "fitted" in result.arrays:
        yield _bands(result, layout)
    if "components" in result.maps:
        caption = "The components, of unit length, with the share of variance that each explains."
        yield Plot(
            "components", _maps(result.maps["components"], layout, titles, "loading"), caption
        )
    if "scores" in result.maps and is_located(layout):
        caption = "Each site's score on the components, averaged over the samples."
        yield Plot("score_maps", _maps(result.maps["scores"], layout, titles, "score"), caption)
    if "time" in result.tables["scores"] and len(layout.samples) == 1:
        yield _series(result.tables["scores"], layout, titles)
    elif len(titles) > 1:
        yield _scatter(result.tables["scores"], titles)
    yield _scree(variance)


def _modes(result: Result, layout: Layout, titles: list[str]) -> Plot:
    modes, variation = result.arrays, result.summary.get("variation")
    names = _MODE_ROWS[variation if result.summary.get("warped", True) else None]
    rows = []
    for name in names:
        label = f"aligned {layout.value_label}" if name == "aligned" else layout.value_label
        if name == "warp":
            rows.append((f"shift in {layout.time_label}", modes[name].values - layout.time))
        elif "site" in modes[name].dims:
            for k, site in enumerate(modes["site"].values[:_MOST_SITES]):
                rows.append((f"{site}: {label}", modes[name].values[:, :, k]))
        else:
            rows.append((label, modes[name].values))
    figure, axes = panels(len(rows), len(titles), (3.0, 2.3), sharex=True, sharey="row")
    for row, (label, values) in zip(axes.reshape(len(rows), -1), rows, strict=True):
        row[0].set_ylabel(label)
        for panel, curves in zip(row, values, strict=False):
            for curve, sd, colour in zip(curves, modes["sd"].values, _STEP_COLOURS, strict=True):
                panel.plot(layout.time, curve, color=colour, label=f"{sd:+g} sd" if sd else "mean")
    for top, bottom, title in zip(axes, axes[-len(titles) :], titles, strict=False):
        top.set_title(title)
        bottom.set_xlabel(layout.time_label)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    caption = "Each mode of variation, from two standard deviations below the mean to two above."
    if "warp" in names:
        caption += " The shift is warp(t) - t, positive where a curve is late."
    return Plot("modes", figure, caption)


def _bands(result: Result, layout: Layout) -> Plot:
    arrays, index = result.arrays, result.tables["scores"]
    by_points = np.argsort(arrays["observed"].count("time").values, stable=True)
    shown = by_points[evenly_spaced(len(by_points), 8)]
    figure, axes = wrapped_panels(len(shown), 4, (2.4, 2.1))
    names = index["sample" if len(layout.samples) > 1 else "site"]
    for panel, row in zip(axes, shown, strict=True):
        own = arrays.isel(observation=row)
        panel.fill_between(layout.time, own["lower"], own["upper"], color=SKY, alpha=0.35, lw=0)
        panel.plot(layout.time, own["fitted"], color=BLUE)
        panel.plot(layout.time, own["observed"], "o", color=BLACK, markersize=3)
        panel.set(title=str(names.iloc[row]), xlabel=layout.time_label)
    for panel in axes[1:]:
        panel.sharey(axes[0])
    axes[0].autoscale(axis="y")
    for panel in axes[::4]:
        panel.set_ylabel(layout.value_label)
    caption = (
        "Some curves, from that with the fewest points to that with the most: the points, and the "
        "smooth curve behind them with its pointwise 95% band."
    )
    return Plot("bands", figure, caption)


def _maps(values: np.ndarray, layout: Layout, titles: list[str], label: str) -> Figure:
    columns = min(len(titles), 2)
    rows, geometry = math.ceil(len(titles) / columns), layout.geometry
    height = 0.3 + 1.7 * len(geometry.hemispheres) if isinstance(geometry, Surface) else 3.8
    figure = new_figure((5.2 * columns, height * rows))
    places = figure.subfigures(rows, columns, squeeze=False).ravel()
    for place, row, title in zip(places, values, titles, strict=False):
        draw_map(place, row, layout, label, diverging=True)
        place.suptitle(title)
    return figure


def _series(scores: pd.DataFrame, layout: Layout, titles: list[str]) -> Plot:
    figure, axes = panels(len(titles), 1, (7.2, 1.4), sharex=True)
    series = scores.set_index("time").reindex(layout.time)  # so that scrubbed frames show as gaps
    for k, (panel, title) in enumerate(zip(axes, titles, strict=True), 1):
        panel.plot(layout.time, series[f"component_{k}"], linewidth=0.8)
        panel.set(title=title, ylabel="score")
    axes[-1].set_xlabel(layout.time_label)
    return Plot("scores", figure, "Each frame's score on the components.")


def _scatter(scores: pd.DataFrame, titles: list[str]) -> Plot:
    figure, (axes,) = panels(size=(5.4, 4.0))
    classes = scores.filter(["label", "region"]).nunique().between(2, len(PALETTE))
    groups = scores.groupby(classes.idxmax(), dropna=False) if classes.any() else [("", scores)]
    for name, rows in groups:
        style = {"s": np.clip(3000 / len(scores), 2, 25), "linewidths": 0, "alpha": 0.8}
        raster = len(scores) > 2000
        axes.scatter(rows.component_1, rows.component_2, label=name, rasterized=raster, **style)
    axes.set(xlabel=titles[0], ylabel=titles[1])
    if classes.any():
        figure.legend(title=classes.idxmax(), loc="outside right center")
    return Plot("scores", figure, "Scores on the first two components.")


def _scree(variance: pd.DataFrame) -> Plot:
    figure, (axes,) = panels(size=(4.4, 3.0))
    axes.bar(variance["component"], variance["share"], label="each")
    axes.plot(variance["component"], variance["total"], "o-", color=BLACK, ms=3, label="total")
    axes.set(xlabel="component", ylabel="variance explained")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right center")
    return Plot("variance", figure, "The share of variance that the components explain.")
