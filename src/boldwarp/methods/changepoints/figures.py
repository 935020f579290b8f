"""Figures of a change-point analysis."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num, num2date
from matplotlib.figure import Figure

from boldwarp.data.dataset import Layout
from boldwarp.data.result import Result
from boldwarp.data.units import SECONDS
from boldwarp.plotting.maps import draw_map, map_figure
from boldwarp.plotting.style import (
    BLACK,
    BLUE,
    DIVERGING,
    GREY,
    ORANGE,
    RED,
    Plot,
    new_figure,
    panels,
    wrapped_panels,
)

_MOST_NAMES = 25
_MOST_MAPS = 6


def plots(result: Result) -> Iterator[Plot]:
    """Yield figures of the sample with the clearest change, and of the cohort if there is one."""
    table, name, layout = result.tables["tests"], result.summary["featured"], result.layout
    assert layout is not None
    own = table[table["sample"] == name]
    changes = {row.test: row for row in own.itertuples() if row.conclusion == "change"}
    frames = result.summary["sequence"] == "frames"
    axis = layout.time_label if frames else "curve"
    change = changes.get("mean", changes.get("covariance"))
    # Results that were stored before all changes were sought have no segments.
    segments = result.tables.get("segments", own[:0]).query("sample == @name")
    if len(segments):
        yield _changes(result, segments, axis)
    yield _components(result, name, change, axis)
    if change is not None and change.test == "mean":
        yield _single_component(result, name, change, axis)
    if result.arrays["null"].notnull().any():
        yield _null_distributions(result, own)
    if not frames and changes.keys() - {"covariance"}:
        yield _curves(result, changes, layout)
    if "delta" in result.maps:
        label = f"Δ, inside less outside: {layout.value_label}"
        caption = (
            f"{name}: the mean during the change less that outside it. The interval was chosen "
            "from the same data, so this map is a description and not a test of each site."
        )
        yield Plot(
            "delta", map_figure(result.maps["delta"], layout, label, diverging=True), caption
        )
    yield from _delta_maps(result, segments, layout)
    if len(deltas := result.tables.get("deltas", own[:0]).query("sample == @name")):
        yield _delta_curves(deltas, segments, layout)
    if len(result.tables.get("connectivity", ())):
        yield _connectivity(result.tables["connectivity"], name)
    if len(locations := result.tables.get("locations", pd.DataFrame())):
        test = own["test"].iloc[0] if own["test"].iloc[0] in changes else locations["test"].iloc[0]
        yield from _locations(result, locations[locations["test"] == test], test)


def _stacked(result: Result, heights: list[float], change: Any, axis: str) -> tuple[Figure, Any]:
    """Panels over a shared time axis with the change shaded, and head motion last if known."""
    position, motion = result.arrays["position"].values, result.arrays.get("motion")
    moved = motion is not None and bool(motion.notnull().any())
    heights = heights + [0.9] * moved
    size = (7.2, (sum(heights) + 0.7) / len(heights))
    figure, axes = panels(len(heights), 1, size, sharex=True, height_ratios=heights)
    if moved:
        axes[-1].plot(position, motion, color=BLACK, linewidth=0.8)
        axes[-1].set(ylabel="motion\n(mm)", ylim=(0, None))
    for panel in axes if change is not None else ():
        panel.axvspan(change.start_time, change.stop_time, color=ORANGE, alpha=0.2, linewidth=0)
    axes[-1].set_xlabel(axis)
    figure.align_ylabels()
    return figure, axes


def _changes(result: Result, segments: pd.DataFrame, axis: str) -> Plot:
    tests, layout = segments.groupby("test", sort=False), result.layout
    assert layout is not None
    figure, axes = _stacked(result, [1.9] * len(tests), None, axis)
    position = result.arrays["position"].values
    for panel, (test, rows) in zip(axes, tests, strict=False):
        course = result.arrays["course"].sel(test=test).values
        panel.plot(position, course, color=BLUE, linewidth=0.8)
        for row in rows.itertuples():
            part = course[row.start_frame : row.stop_frame]
            spread = 2 * np.nanstd(part) * np.array([-1, 1]) if test == "covariance" else 0
            panel.hlines(np.nanmean(part) + spread, row.start_time, row.stop_time, color=RED)
            if row.segment:
                limits = row.start_time_low, row.start_time_high
                if row.start_frame_high - row.start_frame_low < 0.9 * len(position):  # not a trend
                    panel.axvspan(*limits, color=ORANGE, alpha=0.3, linewidth=0)
                panel.axvline(row.start_time, color=BLACK, linewidth=0.8)
        units = {"covariance": "standard deviations", "phase": layout.time_label}
        panel.set(title=test, ylabel=units.get(str(test), layout.value_label))
    if "start_date" in segments:
        _date_ticks(axes[-1], layout)
    caption = (
        f"{segments['sample'].iloc[0]}: every change (black) with its 95% limits (shaded), in the "
        "combination of the data that changes most. Red is each segment's mean or, for the "
        "covariance, two standard deviations either side of it."
    )
    return Plot("changes", figure, caption)


def _date_ticks(panel: Axes, layout: Layout) -> None:
    """Label a shared axis of times with the dates that they stand for."""
    origin = date2num(np.datetime64(layout.time_origin))
    days = SECONDS[str(layout.time_unit)] / SECONDS["day"]
    locator = AutoDateLocator()
    ticks = locator.tick_values(*num2date(origin + days * layout.time[[0, -1]]))
    ticks = ticks[
        (ticks >= origin + days * layout.time[0]) & (ticks <= origin + days * layout.time[-1])
    ]
    panel.set_xticks((ticks - origin) / days, ConciseDateFormatter(locator).format_ticks(ticks))
    panel.set_xlabel("date")


def _named(change: Any) -> str:
    """A change by its curve or date, or else by its time."""
    return str(
        getattr(change, "start_curve", getattr(change, "start_date", f"{change.start_time:g}"))
    )


def _delta_maps(result: Result, segments: pd.DataFrame, layout: Layout) -> Iterator[Plot]:
    for test, what in (("mean", "level"), ("covariance", "standard deviation")):
        if (deltas := result.maps.get(f"delta_{test}")) is None or len(layout.sites) == 1:
            continue
        changes = list(segments[segments["test"] == test].itertuples())[1:]
        shown = np.sort(np.argsort([-change.delta_rms for change in changes])[:_MOST_MAPS])
        reach = np.nanpercentile(np.abs(deltas[shown]), 99) or 1.0
        columns = min(len(shown), 2)
        rows = -(-len(shown) // columns)
        figure = new_figure((5.0 * columns, 3.8 * rows))
        unit = " s" * (layout.time_unit == "s" and not layout.time_origin)
        parts = figure.subfigures(rows, columns, squeeze=False).flat
        for part, index in zip(parts, shown, strict=False):
            label = f"Δ: {layout.value_label}"
            draw_map(part, deltas[index], layout, label, diverging=True, limits=(-reach, reach))
            part.suptitle(f"change {index + 1}, at {_named(changes[index])}{unit}")
        which = "each change" if len(shown) == len(changes) else "the largest changes"
        caption = (
            f"Each site's {what} after {which} in the {test}, less that before it. Changes were "
            "found in the same data, so the maps are descriptions and not tests of each site."
        )
        yield Plot(f"delta_{test}", figure, caption)


def _delta_curves(deltas: pd.DataFrame, segments: pd.DataFrame, layout: Layout) -> Plot:
    tests = deltas.groupby("test", sort=False)
    figure, axes = wrapped_panels(len(tests), 2, (3.6, 2.8))
    for panel, (test, rows) in zip(axes, tests, strict=True):
        changes = segments[segments["test"] == test].iloc[1:].nlargest(_MOST_MAPS, "delta_rms")
        for change in changes.sort_values("segment").itertuples():
            own = rows[rows["change"] == change.segment]
            panel.plot(own["time"], own["delta"], linewidth=0.9, label=f"at {_named(change)}")
        panel.axhline(0, color=GREY, linewidth=0.8)
        units = {"covariance": f"sd of {layout.value_label}", "phase": layout.time_label}
        unit = units.get(str(test), layout.value_label)
        panel.set(title=test, xlabel=layout.time_label, ylabel=f"Δ: {unit}")
        panel.legend()
    return Plot("deltas", figure, "The curves after each change less those before it.")


def _components(result: Result, name: str, change: Any, axis: str) -> Plot:
    scores = result.arrays["scores"].dropna("component", how="all").values.T
    figure, axes = _stacked(result, [0.6] * len(scores), change, axis)
    for number, (panel, series) in enumerate(zip(axes, scores, strict=False), 1):
        panel.plot(result.arrays["position"], series, color=BLUE, linewidth=0.8)
        panel.set_ylabel(f"PC {number}")
    shading = "" if change is None else f" The change in the {change.test} is shaded."
    caption = f"{name}: the leading principal components, in standard deviations.{shading}"
    return Plot("components", figure, caption)


def _single_component(result: Result, name: str, change: Any, axis: str) -> Plot:
    scores = result.arrays["scores"].dropna("component", how="all").values
    position, rows = result.arrays["position"].values, np.arange(len(scores))
    inside = (rows >= change.start_frame) & (rows < change.stop_frame)
    within, without = np.nanmean(scores[inside], axis=0), np.nanmean(scores[~inside], axis=0)
    best = np.abs(within - without).argmax()
    figure, axes = _stacked(result, [2.4], change, axis)
    axes[0].plot(position, scores[:, best], color=BLUE, linewidth=0.9)
    levels = np.where(inside, within[best], without[best])[: change.frames]
    axes[0].step(position[: change.frames], levels, color=RED, where="post")
    for end in ("start", "stop") if change.stop_frame < change.frames else ("start",):
        limits = [getattr(change, f"{end}_frame_{side}") for side in ("low", "high")]
        bar = {"color": BLACK, "marker": "|", "transform": axes[0].get_xaxis_transform()}
        axes[0].plot(position.take(np.array(limits, int), mode="clip"), [0.98, 0.98], **bar)
    axes[0].set_ylabel(f"PC {best + 1} (standard deviations)")
    caption = (
        f"{name}: the component that shifts most, with its mean inside and outside the change "
        "(shaded). The bars on top are 95% confidence limits of the change's ends."
    )
    return Plot("single_component", figure, caption)


def _null_distributions(result: Result, own: pd.DataFrame) -> Plot:
    table, quiet = result.tables["tests"], result.summary["quiet_example"]
    shown = [(row, result.arrays["null"]) for row in own.itertuples()]
    others = table[table["sample"] == quiet].itertuples()
    shown += [(row, result.arrays["quiet_null"]) for row in others]
    figure, axes = wrapped_panels(len(shown), 2, (3.6, 2.4))
    for panel, (row, null) in zip(axes, shown, strict=True):
        replicates = null.sel(test=row.test).dropna("replicate").values
        replicates = replicates[replicates <= np.quantile(replicates, 0.995)]
        panel.hist(replicates, 30, density=True, color=GREY, histtype="stepfilled")
        panel.axvline(row.statistic, color=RED)
        whose = f"{row.sample}, " * (result.summary["samples"] > 1)
        title = f"{whose}{row.test}\n{row.conclusion} (p = {row.p:.2g})"
        panel.set(title=title, xlabel="statistic", ylabel="density")
    caption = "The statistic (red) against its resampled distribution when nothing changes (grey)."
    return Plot("bootstrap", figure, caption)


def _curves(result: Result, changes: dict[str, Any], layout: Layout) -> Plot:
    sources = {"mean": "curves", "amplitude": "aligned", "phase": "warps"}
    shown = [changes[test] for test in sources if test in changes]
    figure, axes = panels(1, len(shown), (max(7.2 / len(shown), 3.2), 3.0))
    for panel, row in zip(axes, shown, strict=True):
        phase = row.test == "phase"
        values = pd.DataFrame(result.arrays[sources[row.test]].values - phase * layout.time)
        inside = (values.index >= row.start_frame) & (values.index < row.stop_frame)
        last = layout.sites["site"].iloc[int(row.stop_frame) - 1]
        labels = ("the other curves", f"{row.start_curve} to {last}")
        for chosen, colour, label in zip((~inside, inside), (BLUE, RED), labels, strict=True):
            low, high = values[chosen].quantile([0.25, 0.75]).to_numpy()
            panel.fill_between(layout.time, low, high, color=colour, alpha=0.2, linewidth=0)
            panel.plot(layout.time, values[chosen].mean(), color=colour, label=label)
        quantity = f"delay, in {layout.time_label}" if phase else layout.value_label
        panel.set(title=row.test, xlabel=layout.time_label, ylabel=quantity)
        panel.legend()
    caption = "The mean and quartiles of the changed curves and of the others, for each change."
    if "amplitude" in changes:
        caption += " Alignment sharpens noise into ripples; read only the gap between the means."
    return Plot("curves", figure, caption)


def _connectivity(links: pd.DataFrame, name: str) -> Plot:
    nodes = pd.Index(pd.concat([links["first"], links["second"]]).unique())
    first, second = nodes.get_indexer(links["first"]), nodes.get_indexer(links["second"])
    difference = links["before"] - links["after"]
    figure, axes = panels(1, 3, (3.3, 3.0))
    for panel, title, values, reach in (
        (axes[0], "with the change", links["before"], 1.0),
        (axes[1], "change removed", links["after"], 1.0),
        (axes[2], "difference", difference, difference.abs().max()),
    ):
        matrix = np.full((len(nodes), len(nodes)), np.nan)
        matrix[first, second] = matrix[second, first] = values
        drawn = panel.imshow(matrix, cmap=DIVERGING, vmin=-reach, vmax=reach)
        figure.colorbar(drawn, ax=panel, label="correlation", shrink=0.7)
        panel.set_title(title)
        _name_nodes(panel, nodes)
    caption = (
        f"{name}: correlations before and after the change in the mean is removed. A shift that "
        "two places share passes for connectivity. connectivity.csv names the sites or regions."
    )
    return Plot("connectivity", figure, caption)


def _name_nodes(panel: Axes, nodes: pd.Index) -> None:
    if len(nodes) > _MOST_NAMES:
        panel.set(xlabel="site or region", ylabel="site or region")
    else:
        panel.set_xticks(range(len(nodes)), nodes, rotation=90, size=7)
        panel.set_yticks(range(len(nodes)), nodes, size=7)


def _locations(result: Result, locations: pd.DataFrame, test: str) -> Iterator[Plot]:
    among = f"among the {len(locations):,} series with a detected change in the {test}"
    ordered = locations.sort_values("start")
    figure, axes = panels(1, 2, (3.6, 3.2))
    ends = ordered["start"] + ordered["duration"]
    width = min(130 / len(ordered), 5)
    axes[0].hlines(np.arange(len(ordered)), ordered["start"], ends, color=BLUE, linewidth=width)
    axes[0].set(xlim=(0, 1), xlabel="share of the series", ylabel="series, by start", yticks=[])
    for column in ("start", "duration"):
        axes[1].ecdf(locations[column], label=column)
    axes[1].set(xlim=(0, 1), xlabel="share of the series", ylabel="cumulative share")
    axes[1].legend()
    yield Plot("locations", figure, f"Each change, and the distribution of its timing, {among}.")
    if (density := result.arrays.get("density")) is None:
        return
    figure, (panel,) = panels(size=(4.6, 3.8))
    drawn = panel.contourf(density["start"], density["duration"], density.T, 10, cmap="Blues")
    panel.plot(locations["start"], locations["duration"], ".", color=BLACK, markersize=3)
    panel.plot([0, 1], [1, 0], color=GREY, linewidth=0.8)
    panel.set(xlabel="start (share of the series)", ylabel="duration (share of the series)")
    figure.colorbar(drawn, ax=panel, label="density")
    caption = (
        f"Start and duration {among}. Changes that last about half of a series are the easiest "
        "to detect, so this is not their distribution in the population."
    )
    yield Plot("location_density", figure, caption)
