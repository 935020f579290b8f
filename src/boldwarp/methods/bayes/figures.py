"""Figures of `method: bayes`, and the panels that its studies share."""

from collections.abc import Iterator, Mapping
from typing import Any

import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from boldwarp.data.result import Result
from boldwarp.plotting.curves import draw_curves, draw_warps
from boldwarp.plotting.maps import draw_map, is_located
from boldwarp.plotting.style import (
    BLUE,
    GREY,
    RED,
    SEQUENTIAL,
    Plot,
    evenly_spaced,
    new_figure,
    panels,
)

MOST_BANDS, MOST_INTERVALS = 12, 40
TITLES = {
    "model1": "Model 1, independent",
    "model2": "Model 2, CAR",
    "srvf": "Default, SRVF likelihood",
    "function": "Default, function likelihood",
    "independent": "Default, independent",
    "car": "Default, CAR",
}
TRACES = {
    "log_likelihood": "log likelihood",
    "sigma_g": "sigma_g, the warps' scale",
    "rho": "rho, the spatial dependence",
    "sigma": "sigma, the SRVFs' error",
    "delay": "the least certain delay",
}


def plots(result: Result) -> Iterator[Plot]:
    """Yield the analysis's figures. Each says so if the chains did not converge."""
    for plot in _plots(result):
        flag(plot.figure, {"": result.summary})
        yield plot


def flag(figure: Figure, fits: Mapping[str, Mapping[str, Any]]) -> None:
    """Head the figure with a line for each of the named fits that did not converge."""
    lines = [
        f"NOT CONVERGED{name and f' ({name})'}: R-hat {fit['max_rhat']:.2f}, "
        f"effective sample size {fit['min_ess']:.0f}"
        for name, fit in fits.items()
        if not fit["converged"]
    ]
    if lines:
        figure.suptitle("\n".join(lines), color=RED, weight="bold", size=9)


def overview(fit: xr.Dataset, scores: Mapping[str, Any], xlabel: str, ylabel: str) -> Figure:
    """Return the dissertation's six panels: curves and SRVFs before and after, warps and means."""
    figure, axes = panels(2, 3, (3.2, 2.6))
    time = fit["time"].values
    values: dict[str, Any] = {"xlabel": xlabel, "ylabel": ylabel}
    title = f"Aligned: Sync {scores['sync']:.2f}, IPC {scores['ipc']:.2f}"
    draw_curves(axes[0], time, fit["curves"].values, None, title="Curves", **values)
    draw_curves(axes[1], time, fit["aligned"].values, None, title=title, **values)
    draw_bands(axes[1], fit, "aligned")
    draw_shifts(axes[2], fit, "Warps", xlabel)
    for panel, name, title in ((3, "srvfs", "SRVFs"), (4, "aligned_srvfs", "Aligned SRVFs")):
        draw_curves(axes[panel], time, fit[name].values, title=title, xlabel=xlabel, ylabel="SRVF")
    draw_means(axes[5], fit, title="Pointwise means", **values)
    axes[5].legend()
    return figure


def draw_bands(axes: Axes, fit: xr.Dataset, name: str, origin: Any = 0.0) -> None:
    """Shade the 95% bands of `name` in its lines' colours; of many curves, a few."""
    n_curves = fit.sizes["curve"]
    for row in evenly_spaced(n_curves, MOST_BANDS):
        ends = (fit[f"{name}_{end}"].values[row] - origin for end in ("lower", "upper"))
        colour = colormaps[SEQUENTIAL](0.1 + 0.8 * row / max(n_curves - 1, 1))
        axes.fill_between(fit["time"].values, *ends, color=colour, alpha=0.13, linewidth=0)


def draw_shifts(axes: Axes, fit: xr.Dataset, title: str, xlabel: str) -> None:
    """Draw the mean warps less the identity, with their bands."""
    time, labels = fit["time"].values, {"title": title, "xlabel": xlabel, "ylabel": "warp(t) - t"}
    draw_warps(axes, time, fit["warps"].values, displacement=True, **labels)
    draw_bands(axes, fit, "warps", time)


def draw_means(axes: Axes, fit: xr.Dataset, *, spread: bool = False, **labels: Any) -> None:
    """Draw the curves' mean before and after alignment; with `spread`, two deviations round it."""
    for name, label, colour, line in (
        ("curves", "before", GREY, "--"),
        ("aligned", "after", BLUE, "-"),
    ):
        mean, sd = fit[name].mean("curve"), fit[name].std("curve")
        axes.plot(fit["time"], mean, line, color=colour, label=label)
        if spread:
            axes.fill_between(
                fit["time"], mean - 2 * sd, mean + 2 * sd, color=colour, alpha=0.2, lw=0
            )
    axes.set(**labels)


def _plots(result: Result) -> Iterator[Plot]:
    fit, layout = result.arrays, result.layout
    assert layout is not None
    labels: dict[str, Any] = {"xlabel": layout.time_label, "ylabel": layout.value_label}
    if result.maps and is_located(layout):
        figure = new_figure((9.6, 4.2))
        left, right = figure.subfigures(1, 2, squeeze=False)[0]
        unit = layout.time_label
        draw_map(left, result.maps["delay"], layout, f"delay, in {unit}", diverging=True)
        draw_map(right, result.maps["delay_sd"], layout, f"posterior sd, in {unit}")
        yield Plot(
            "delay",
            figure,
            "Each site's delay, and its posterior standard deviation. A "
            "positive delay is later than the template.",
        )
    else:
        yield _delays(result)

    yield Plot(
        "registration",
        overview(fit, result.summary, **labels),
        "Curves and their SRVFs before and after alignment by the posterior mean warps. Shading is "
        f"the pointwise 95% credible band, for up to {MOST_BANDS} curves.",
    )

    figure, axes = panels(1, 2, (4.2, 3.0))
    axes[0].fill_between(fit["time"], fit["template_lower"], fit["template_upper"], alpha=0.3, lw=0)
    axes[0].plot(fit["time"], fit["template"])
    axes[0].set(title="Template, with its 95% band", **labels)
    draw_means(axes[1], fit, spread=True, title="Mean ± 2 sd across curves", **labels)
    axes[1].legend()
    yield Plot("template", figure, "The posterior template, and the curves' mean and spread.")

    traces = [name for name in TRACES if f"trace_{name}" in fit]
    figure, axes = panels(len(traces), 1, (7.2, 1.5), sharex=True)
    for panel, name in zip(axes, traces, strict=True):
        panel.plot(fit[f"trace_{name}"].T, linewidth=0.6, alpha=0.8)
        panel.set_title(TRACES[name])
    axes[-1].set_xlabel("kept draw")
    yield Plot("traces", figure, "The kept draws, a colour per chain. Converged chains overlap.")


def _delays(result: Result) -> Plot:
    assert result.layout is not None
    curves = result.tables["curves"].dropna(subset="delay").sort_values("delay")
    curves = curves.iloc[evenly_spaced(len(curves), MOST_INTERVALS)]
    figure, (axes,) = panels(size=(5.5, 1.0 + 0.18 * len(curves)))
    rows = range(len(curves))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows, curves["delay_lower"], curves["delay_upper"], color=BLUE)
    axes.plot(curves["delay"], rows, "o", color=BLUE, markersize=3.5)
    axes.set_yticks(rows, curves.iloc[:, 0].astype(str))
    axes.set(xlabel=f"delay, in {result.layout.time_label}", ylim=(len(curves) - 0.5, -0.5))
    caption = (
        f"Each curve's delay with its 95% credible interval, for up to {MOST_INTERVALS} curves. A "
        "positive delay is later than the template."
    )
    return Plot("delay", figure, caption)
