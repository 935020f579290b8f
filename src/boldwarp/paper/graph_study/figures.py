"""Warp error and coverage against rho, for each graph."""

from collections.abc import Iterator

import numpy as np

from boldwarp.data.result import Result
from boldwarp.plotting.style import GREY, RED, Plot, panels


def plots(result: Result) -> Iterator[Plot]:
    """Yield the study's one figure."""
    figure, axes = panels(1, 2, (4.4, 3.3))
    priors = result.tables["priors"].query("graph != 'none'").groupby("graph", sort=False)
    measures = (
        ("error_ratio", "warp error / independent prior's", 1),
        ("coverage", "coverage of 95% bands", 0.95),
    )
    for panel, (column, label, ideal) in zip(axes, measures, strict=True):
        for dodge, (graph, rows) in enumerate(priors):
            places = np.arange(len(rows)) + 0.08 * (dodge - 1.5)
            panel.errorbar(places, rows[column], rows[f"{column}_se"], fmt="o", label=graph)
            panel.set_xticks(range(len(rows)), rows["rho"])
        panel.axhline(ideal, color=GREY, linestyle="--", linewidth=0.8)
        panel.set(xlabel="spatial dependence rho", ylabel=label)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    if result.warnings:
        figure.suptitle(result.warnings[0], color=RED, weight="bold", size=9)
    caption = (
        "Means over data sets, with standard errors. The shuffled graph joins the wrong cells."
    )
    yield Plot("priors", figure, caption)
