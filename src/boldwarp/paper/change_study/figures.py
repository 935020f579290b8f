"""Figures of the size and power studies of the change tests."""

from collections.abc import Iterator

import pandas as pd

from boldwarp.data.result import Result
from boldwarp.plotting.style import GREY, Plot, panels


def plots(result: Result) -> Iterator[Plot]:
    """Yield the figure of the table that was computed."""
    draw = _size if "size" in result.tables else _power
    yield draw(result.tables["rates"], result.summary["replicates"])


def _size(rates: pd.DataFrame, count: int) -> Plot:
    noises = pd.Index(rates["noise"].unique())
    figure, axes = panels(1, 2, (3.9, 1.5 + 0.26 * len(noises)), sharex=True, sharey=True)
    margin = 200 * (0.05 * 0.95 / count) ** 0.5
    for panel, (test, rows) in zip(axes, rates.groupby("test", sort=False), strict=True):
        panel.axvspan(max(5 - margin, 0), 5 + margin, color=GREY, alpha=0.25, linewidth=0)
        panel.axvline(5, color=GREY)
        for place, (_, cells) in enumerate(rows.groupby(["basis", "d"])):
            label = f"{cells['basis'].iloc[0]}, d = {cells['d'].iloc[0]}"
            heights = noises.get_indexer(cells["noise"]) + 0.1 * (place - 2.5)
            style = {"color": f"C{place // 3}", "markersize": 4, "label": label}
            panel.plot(100 * cells["rate"], heights, "os^"[place % 3], **style)
        panel.set(title=test, xlabel="data sets rejected (%)")
    axes[0].set_yticks(range(len(noises)), noises)
    axes[0].invert_yaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right upper")
    caption = (
        f"False rejections in {count:,} data sets per point. The line is the nominal 5%, and the "
        "band two Monte Carlo standard errors about it."
    )
    return Plot("size", figure, caption)


def _power(rates: pd.DataFrame, count: int) -> Plot:
    levels = rates.groupby("alpha", sort=False)
    figure, axes = panels(1, len(levels), (2.8, 2.8), sharey=True)
    for panel, (alpha, rows) in zip(axes, levels, strict=True):
        for n, cells in rows.groupby("n"):
            errors = 2 * cells["standard_error"]
            panel.errorbar(cells["delta"], cells["rate"], errors, fmt="o-", ms=3, label=f"n = {n}")
        panel.axhline(alpha, color=GREY, linestyle=":")
        panel.set(title=f"level {alpha}", xlabel="δ, the largest change in the covariance")
    axes[0].set(ylabel="share of data sets rejected")
    axes[-1].legend()
    caption = (
        f"Power against one change in the covariance of n Brownian motions, from {count:,} data "
        "sets per point, with two Monte Carlo standard errors."
    )
    return Plot("power", figure, caption)
