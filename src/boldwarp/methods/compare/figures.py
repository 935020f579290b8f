"""Figures of a comparison of amplitude and phase between labels."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from boldwarp.data.result import Result
from boldwarp.plotting.style import DIVERGING, PALETTE, Plot, panels

_MOST_CURVES, _MOST_TESTS = 4, 30


def plots(result: Result) -> Iterator[Plot]:
    """Yield the figures of a `method: compare` result, strongest regions first."""
    tests = result.tables["tests"]
    tests = tests[tests["feature"] != "connectivity"]
    ranked = tests.sort_values(["qvalue", "r_squared"], ascending=[True, False])["region"].unique()
    figures = [partial(_means, result, list(ranked[:_MOST_CURVES]))]
    if len(ranked) > 1:
        figures.append(partial(_tests, tests, list(ranked[:_MOST_TESTS])))
    if "edges" in result.tables:  # first, if it holds the only finding
        alone = (
            result.summary["connectivity"]["significant_regions"] and not tests["significant"].any()
        )
        figures.insert(0 if alone else len(figures), partial(_edges, result))
    for figure in figures:
        yield figure()


def _means(result: Result, regions: list[str]) -> Plot:
    layout, tests = result.layout, result.tables["tests"].set_index(["region", "feature"])
    assert layout is not None
    figure, axes = panels(len(regions), 2, (3.8, 2.3), sharex=True)
    for panel in axes[3::2]:
        panel.sharey(axes[1])
    columns = [
        ("amplitude", "aligned", f"aligned {layout.value_label}"),
        ("phase", "delay", f"shift in {layout.time_label}"),
    ]
    for row, region in zip(axes.reshape(-1, 2), regions, strict=True):
        for panel, (feature, name, unit) in zip(row, columns, strict=True):
            own, test = result.arrays.sel(region=region), tests.loc[region, feature]
            lines = panel.plot(layout.time, own[name].values.T)
            for line, *band in zip(lines, own[f"{name}_lower"], own[f"{name}_upper"], strict=True):
                panel.fill_between(layout.time, *band, color=line.get_color(), alpha=0.2, lw=0)
            blind = pd.notna(test["cannot_tell"]) and not test["significant"]
            verdict = "cannot tell" if blind else f"q = {test['qvalue']:.2g}"
            panel.set(title=f"{region}: {feature}, {verdict}", ylabel=unit)
    for panel in axes[-2:]:
        panel.set_xlabel(layout.time_label)
    figure.legend(axes[0].lines, result.arrays["label"].values, loc="outside right center")
    caption = (
        "Each label's mean aligned curve and mean shift, warp(t) - t, adjusted for any covariates, "
        "with pointwise 95% bands, in the regions with the most evidence. A positive shift is late."
    )
    return Plot("means", figure, caption)


def _tests(tests: pd.DataFrame, regions: list[str]) -> Plot:
    figure, (axes,) = panels(size=(6.0, 1.2 + 0.22 * len(regions)))
    positions = np.arange(len(regions))
    for feature, colour, shift in zip(
        ("amplitude", "phase", "level"), PALETTE, (-0.2, 0, 0.2), strict=False
    ):
        rows = tests[tests["feature"] == feature].set_index("region").loc[regions]
        fills = np.where(rows["significant"], colour, "white")
        seen = rows["qvalue"].where(rows["cannot_tell"].isna() | rows["significant"])
        axes.scatter(seen, positions + shift, 24, fills, edgecolors=colour)
        axes.plot([], [], "o", color=colour, label=feature)
    axes.set_yticks(positions, regions)
    axes.set(xscale="log", xlabel="q-value", ylim=(len(regions) - 0.5, -0.5))
    axes.set_xlim(min(tests["qvalue"].min(), 0.01) / 1.5, 1.5)
    figure.legend(loc="outside right center")
    caption = (
        "P-values adjusted for the false discovery rate; filled points are significant. A feature "
        "that could not be seen has no point."
    )
    return Plot("tests", figure, caption)


def _edges(result: Result) -> Plot:
    import seaborn  # slow to import

    edges, names = result.tables["edges"], result.arrays["region"].values.tolist()
    first, second = edges.loc[edges["pvalue"].idxmin(), ["first", "second"]]
    edges = edges[(edges["first"] == first) & (edges["second"] == second)]
    below = edges.pivot(index="target", columns="source").reindex(names[1:])
    change, qvalue = (
        below[column].reindex(columns=names[:-1]) for column in ("difference", "qvalue")
    )
    figure, (axes,) = panels(size=(6.0, 5.0))
    reach, title = change.abs().max(axis=None), f"correlation, {second} less {first}"
    options = {"vmin": -reach, "vmax": reach, "cbar_kws": {"label": title}, "rasterized": True}
    seaborn.heatmap(change, cmap=DIVERGING, square=True, ax=axes, **options)
    rows, columns = np.nonzero(qvalue.to_numpy() <= result.settings.get("alpha", 0.05))
    axes.scatter(
        columns + 0.5,
        rows + 0.5,
        min(30, 12000 / len(names) ** 2),
        "white",
        edgecolors="black",
        lw=0.5,
    )
    axes.set(xlabel="", ylabel="")
    caption = "The difference in the correlation between every two regions. Dots are significant."
    return Plot("connectivity", figure, caption)
