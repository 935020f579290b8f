"""The sentences of `method: cluster`."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from boldwarp.data.result import Result
from boldwarp.methods.cluster.settings import Settings

_MOST_CLASSES = 8


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its findings, warnings and methods."""
    valleys, warnings = result.tables["valleys"], []
    if settings.clusters != "auto" and not valleys["apart"].all():
        warnings.append(
            f"Not all of the {settings.clusters} clusters asked for are apart: at least two have "
            f"no clear valley between them (p = {valleys['pvalue'].iloc[0]:.2g}), and may be the "
            "ends of one population."
        )
    if settings.clusters == "auto" and result.summary["n_clusters"] == settings.max_clusters:
        warnings.append("There may be more clusters than `max_clusters` allows; raise it.")
    methods = (
        "The curves were registered elastically, and their warps clustered by k-means."
        if settings.variation == "phase"
        else "The curves were clustered by k-means with alignment (Sangalli et al., 2010): each "
        "cluster was registered elastically (Srivastava et al., 2011), and each curve went to the "
        "nearest mean once smoothed and aligned to it."
    )
    if settings.clusters == "auto":
        methods += (
            " The number of clusters was the largest for which every two had a valley of density "
            "on the line between their centres (binomial test, p < 0.02)."
        )
    findings = list(_findings(result, settings))
    return replace(result, findings=findings, warnings=warnings, methods=methods)


def _findings(result: Result, settings: Settings) -> Iterator[str]:
    summary = result.summary
    n, k = summary["n_curves"], summary["n_clusters"]
    word = "timing" if settings.variation == "phase" else "shape"
    if word == "timing" and not summary["warped"]:
        yield "Cannot tell whether the curves cluster in timing: none stood out from the noise."
    elif k == 1:
        yield (
            f"The {n:,} curves form one cluster: no groups stand apart in {word}. Groups that "
            "overlap or are small cannot be told; set `clusters` to divide the curves anyway."
        )
    else:
        *first, last = (f"{size:,}" for size in summary["sizes"])
        verb = "form" if settings.clusters == "auto" else "were divided into"
        sizes = f"{', '.join(first)} and {last}"
        yield f"The {n:,} curves {verb} {k} clusters by {word}, of {sizes} curves."
        yield from _make_up(result.tables["clusters"])


def _make_up(table: pd.DataFrame) -> Iterator[str]:
    """How the clusters line up with known classes, which the clustering never saw."""
    for column in table.filter(["label", "region"]):
        if 2 <= table[column].nunique() <= _MOST_CLASSES:
            counts = pd.crosstab(table["cluster"], table[column])
            parts = (
                f"cluster {k} has "
                + ", ".join(f"{n:,} {str(name)!r}" for name, n in row.items() if n)
                for k, row in counts.iterrows()
            )
            yield f"By {column}, {'; '.join(parts)}."
