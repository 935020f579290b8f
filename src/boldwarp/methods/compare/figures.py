"""Figures of a comparison of amplitude and phase between labels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from boldwarp.data.result import Result
from boldwarp.plotting.style import BLUE, ORANGE, Plot, panels

_MOST_CURVES, _MOST_TESTS = 4, 30


def plots(result: Result) -> Iterator[Plot]:
    """Yield the figures of a `method: compare` result, strongest regions first."""
    tests = result.tables["tests"]
    ranked = tests.sort_values(["qvalue", "r_squared"], ascending=[True, False])["region"].unique()
    yield _means(result, list(ranked[:_MOST_CURVES]))
    if len(ranked) > 1:
        yield _tests(tests, list(ranked[:_MOST_TESTS]))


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
            means = result.arrays[name].sel(region=region)
            panel.plot(layout.time, means.values.T)
            qvalue = tests["qvalue"][region, feature]
            panel.set(title=f"{region}: {feature}, q = {qvalue:.2g}", ylabel=unit)
    for panel in axes[-2:]:
        panel.set_xlabel(layout.time_label)
    figure.legend(axes[0].lines, result.arrays["label"].values, loc="outside right center")
    caption = (
        "Each label's mean aligned curve and mean shift, warp(t) - t, adjusted for any covariates, "
        "in the regions with the most evidence. A positive shift is late."
    )
    return Plot("means", figure, caption)


def _tests(tests: pd.DataFrame, regions: list[str]) -> Plot:
    figure, (axes,) = panels(size=(6.0, 1.2 + 0.22 * len(regions)))
    positions = np.arange(len(regions))
    for feature, colour, shift in (("amplitude", BLUE, -0.15), ("phase", ORANGE, 0.15)):
        rows = tests[tests["feature"] == feature].set_index("region").loc[regions]
        fills = np.where(rows["significant"], colour, "white")
        axes.scatter(rows["qvalue"], positions + shift, 24, fills, edgecolors=colour)
        axes.plot([], [], "o", color=colour, label=feature)
    axes.set_yticks(positions, regions)
    axes.set(xscale="log", xlabel="q-value", ylim=(len(regions) - 0.5, -0.5))
    axes.set_xlim(min(tests["qvalue"].min(), 0.01) / 1.5, 1.5)
    figure.legend(loc="outside right center")
    caption = "P-values adjusted for the false discovery rate; filled points are significant."
    return Plot("tests", figure, caption)
