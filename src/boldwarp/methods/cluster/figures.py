"""Figures of clusters: their means, their curves, and where they lie."""

from collections.abc import Iterator

from boldwarp.data.dataset import Layout
from boldwarp.data.result import Result
from boldwarp.plotting.curves import draw_lines, shown_sites
from boldwarp.plotting.maps import is_located, map_figure
from boldwarp.plotting.style import Plot, class_colours, panels, wrapped_panels

_MOST_SHOWN = 8


def plots(result: Result) -> Iterator[Plot]:
    """Yield the figures of a `method: cluster` result."""
    layout, k = result.layout, result.summary["n_clusters"]
    assert layout is not None
    if "cluster" in result.maps and k > 1 and is_located(layout):
        figure = map_figure(result.maps["cluster"], layout, "cluster", classes=k)
        yield Plot("map", figure, "Each site's cluster; over several samples, its commonest.")
    yield _centers(result, layout)
    yield _members(result, layout)


def _centers(result: Result, layout: Layout) -> Plot:
    table, summary = result.tables["centers"].fillna({"site": ""}), result.summary
    phase, colours = summary["variation"] == "phase", class_colours(summary["n_clusters"])
    sites = [""] if phase else shown_sites(result.arrays)
    figure, axes = wrapped_panels(len(sites), 2, (6.6 if len(sites) == 1 else 4.6, 3.4))
    for panel, site in zip(axes, sites, strict=True):
        for k, (size, colour) in enumerate(zip(summary["sizes"], colours, strict=True), 1):
            rows = table[(table["site"] == site) & (table["cluster"] == k)]
            lower, mean, upper = (
                rows[["lower", "center", "upper"]].to_numpy().T - phase * layout.time
            )
            panel.fill_between(layout.time, lower, upper, color=colour, alpha=0.2, linewidth=0)
            panel.plot(layout.time, mean, color=colour, label=f"{k} ({size:,} curves)")
        label = f"lateness in {layout.time_label}" if phase else layout.value_label
        panel.set(title=site, xlabel=layout.time_label, ylabel=label)
    figure.legend(*axes[0].get_legend_handles_labels(), title="cluster", loc="outside right center")
    what = "warp, less the identity" if phase else "aligned curve"
    return Plot(
        "centers", figure, f"Each cluster's mean {what}, with the middle half of its curves."
    )


def _members(result: Result, layout: Layout) -> Plot:
    arrays, k = result.arrays, result.summary["n_clusters"]
    clusters = result.tables["clusters"]["cluster"].to_numpy()[arrays["row"].values]
    site, count = shown_sites(arrays)[0], min(k, _MOST_SHOWN)
    figure, axes = panels(2, count, (max(2.8, 6 / count), 2.4), sharex=True, sharey=True)
    for row, name in zip(axes.reshape(2, count), ("curves", "aligned"), strict=True):
        for number, (panel, colour) in enumerate(zip(row, class_colours(k), strict=False), 1):
            draw_lines(
                panel, layout.time, arrays[name].sel(site=site).values[clusters == number], colour
            )
            if name == "curves":
                panel.set_title(f"Cluster {number}" + f": {site}" * bool(site))
            else:
                panel.set_xlabel(layout.time_label)
        row[0].set_ylabel("aligned " * (name == "aligned") + layout.value_label)
    return Plot("members", figure, "Up to 40 curves of each cluster, as observed and aligned.")
