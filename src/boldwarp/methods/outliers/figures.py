"""Figures of outliers: the curves, their distances from the rest, box plots and bands."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from boldwarp.data.dataset import Layout
from boldwarp.data.result import Result
from boldwarp.methods.observations import curve_names
from boldwarp.plotting.curves import draw_lines, shown_sites
from boldwarp.plotting.maps import is_located, map_figure
from boldwarp.plotting.style import (
    BLACK,
    BLUE,
    GREY,
    PALETTE,
    RED,
    SKY,
    Plot,
    panels,
    wrapped_panels,
)

_MOST_NAMED = 6


def plots(result: Result) -> Iterator[Plot]:
    """Yield the figures of a `method: outliers` result."""
    layout = result.layout
    assert layout is not None
    yield _curves(result, layout)
    if "outlyingness" in result.maps and is_located(layout):
        figure = map_figure(result.maps["outlyingness"], layout, "distance over the fence")
        yield Plot("map", figure, "How remote each site's curve is; above 1, it is an outlier.")
    yield _distances(result.tables["depths"])
    yield _boxes(result, layout)
    if "tolerance" in result.tables:
        yield _tolerance(result, layout)


def _curves(result: Result, layout: Layout) -> Plot:
    arrays, table = result.arrays, result.tables["depths"].iloc[result.arrays["row"].values]
    flagged, sites = table["outlier"].to_numpy(), shown_sites(result.arrays)
    figure, axes = wrapped_panels(len(sites), 2, (7.0 if len(sites) == 1 else 4.6, 3.5))
    for panel, site in zip(axes, sites, strict=True):
        curves = arrays["curves"].sel(site=site).values
        draw_lines(panel, layout.time, curves[~flagged], GREY)
        draw_lines(panel, layout.time, curves[flagged][_MOST_NAMED:], BLACK)
        named = zip(curves[flagged][:_MOST_NAMED], curve_names(table), PALETTE, strict=False)
        for curve, name, colour in named:
            seen = ~np.isnan(curve)
            panel.plot(layout.time[seen], curve[seen], color=colour, label=name)
        panel.set(title=site, xlabel=layout.time_label, ylabel=layout.value_label)
    if flagged.any():
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    caption = "The most remote outliers in colour, any others in black, and usual curves in grey."
    return Plot("outliers", figure, caption)


def _distances(table: pd.DataFrame) -> Plot:
    figure, axes = panels(1, 2, (3.8, 3.3))
    colours = np.where(table["outlier"], RED, BLUE)
    worst = table.filter(like="_outlyingness").max(axis=1).nlargest(_MOST_NAMED)
    for panel, kind, word in zip(axes, ("phase", "value"), ("timing", "value"), strict=True):
        x, y = table["amplitude_outlyingness"], table[f"{kind}_outlyingness"]
        panel.scatter(x, y, 10, colours, linewidths=0, rasterized=len(table) > 2000)
        panel.axvline(1, color=GREY, linestyle="--", linewidth=0.8)
        panel.axhline(1, color=GREY, linestyle="--", linewidth=0.8)
        for row, name in curve_names(table)[worst.index[worst > 1]].items():
            panel.annotate(name, (x[row], y[row]), (3, 3), textcoords="offset points", size=7)
        panel.set(xlabel="distance in shape", ylabel=f"distance in {word}")
    caption = "Each curve's median distance to the others, in units of the fence (dashed)."
    return Plot("distances", figure, caption)


def _boxes(result: Result, layout: Layout) -> Plot:
    table, arrays = result.tables["boxes"].fillna({"site": ""}), result.arrays
    depths = result.tables["depths"].iloc[arrays["row"].values]
    views = [("amplitude", site) for site in shown_sites(arrays)]
    views += [("phase", "")] * result.summary["warped"]
    figure, axes = wrapped_panels(len(views), 3, (4.0, 3.1))
    for panel, (part, site) in zip(axes, views, strict=True):
        _band(panel, table, f"{part} whiskers", site, layout, alpha=0.25)
        _band(panel, table, f"{part} box", site, layout, alpha=0.8)
        if part == "phase":
            curves, kinds = arrays["warps"].values - layout.time, ["phase"]
        else:
            curves, kinds = arrays["aligned"].sel(site=site).values, ["amplitude", "value"]
        remote = depths[[f"{kind}_outlyingness" for kind in kinds]].max(axis=1).to_numpy() > 1
        draw_lines(panel, layout.time, curves[remote], RED)
    caption = (
        "Functional box plots: the deepest curve (black), the deeper half (dark), all but the "
        "outliers (light), and the outliers (red)."
    )
    return Plot("boxes", figure, caption)


def _tolerance(result: Result, layout: Layout) -> Plot:
    table, arrays = result.tables["tolerance"].fillna({"site": ""}), result.arrays
    warped, sites = result.summary["warped"], shown_sites(arrays)
    views = [(part, site) for part in ["curves", "amplitude"][: 1 + warped] for site in sites]
    figure, axes = wrapped_panels(len(views) + warped, 3, (4.0, 3.1))
    for panel, (part, site) in zip(axes, [*views, ("phase", "")], strict=False):
        _band(panel, table, part, site, layout, alpha=0.35)
        if part == "phase":
            draw_lines(panel, layout.time, arrays["warps"].values - layout.time, GREY)
        else:
            name = "aligned" if part == "amplitude" else part
            draw_lines(panel, layout.time, arrays[name].sel(site=site).values, GREY)
    caption = (
        f"Bands that each hold the whole of {100 * result.summary['level']:g}% of new curves, "
        "around the mean (black), with the observed curves in grey."
    )
    return Plot("tolerance", figure, caption)


def _band(
    panel: Axes, table: pd.DataFrame, part: str, site: str, layout: Layout, alpha: float
) -> None:
    rows = table[(table["part"] == part) & (table["site"] == site)]
    kind = part.split(maxsplit=1)[0]
    limits = rows[["lower", "center", "upper"]].to_numpy().T - layout.time * (kind == "phase")
    panel.fill_between(layout.time, limits[0], limits[2], color=SKY, alpha=alpha, linewidth=0)
    panel.plot(layout.time, limits[1], color=BLACK, zorder=3)
    title = {"curves": "As observed", "amplitude": "Aligned", "phase": "Timing"}[kind]
    label = f"lateness in {layout.time_label}" if kind == "phase" else layout.value_label
    panel.set(title=title + f": {site}" * bool(site), xlabel=layout.time_label, ylabel=label)
