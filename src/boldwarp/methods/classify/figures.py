"""The figures of `method: classify`."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from boldwarp.data.result import Result
from boldwarp.methods.classify.findings import rests_on_connectivity
from boldwarp.plotting.maps import map_figure
from boldwarp.plotting.style import (
    BLACK,
    BLUE,
    DIVERGING,
    GREY,
    ORANGE,
    PALETTE,
    RED,
    SEQUENTIAL,
    Plot,
    panels,
    wrapped_panels,
)

_MEASURES = {"error": "error", "balanced_accuracy": "balanced accuracy", "auc": "AUC"}
_MOST_PATTERNS = 8
_MOST_EDGES = 15
_MOST_COUNTED = 12  # classes whose confusion counts are printed


def plots(result: Result) -> Iterator[Plot]:
    """Yield the performance, the evidence behind it, the tuning surfaces and the maps."""
    assert result.layout is not None
    name = result.summary["classifier"]
    yield Plot(
        "performance",
        _performance(result),
        "Held-out performance, with 95% intervals. Baselines are grey; dashes mark chance.",
    )
    yield Plot(
        "decisions",
        _decisions(result),
        f"The held-out decisions of the {name} classifier: what it confuses and, where they apply, "
        "the permutation test, the calibration of its probabilities and the weights of its views.",
    )
    if rests_on_connectivity(result):
        yield Plot(
            "edges",
            _edges(result),
            "Left: how closely each edge's connectivity goes with the held-out decision, over "
            "samples. Right: the edges that do so most, and their mean correlation in each class.",
        )
    for svm, point in result.summary.get("chosen", {}).items():
        yield Plot(
            f"tuning_{svm}",
            _tuning(result.tables[f"tuning_{svm}"], point),
            f"The cross-validated error of {svm} on all samples, in slices through the chosen "
            "point (red). As the least of many, that point's error is optimistic.",
        )
    if len(result.layout.sites) == 1:
        return
    yield Plot(
        "relevance",
        map_figure(result.maps["relevance"], result.layout, "relevance"),
        "How closely each site's curve goes with the decision: their root mean square "
        "correlation over the main time courses, less its chance level.",
    )
    for key in [key for key in result.maps if key.startswith("pattern_")][:_MOST_PATTERNS]:
        yield Plot(
            key,
            map_figure(result.maps[key], result.layout, "correlation", diverging=True),
            f"The correlation of each site with the evidence for {key.removeprefix('pattern_')}, "
            "along the time course in the figure of decisions.",
        )


def _performance(result: Result) -> Figure:
    table, counts = result.tables["performance"], list(result.summary["classes"].values())
    colours = np.where(table["classifier"].isin(result.summary["baselines"]), GREY, BLUE)
    colours[table["classifier"] == "covariates alone"] = ORANGE
    chance = [1 - max(counts) / sum(counts), 1 / len(counts), 0.5]
    figure, panel = panels(1, 3, (2.7, 0.9 + 0.28 * len(table)), sharey=True)
    for axes, (measure, label), level in zip(panel, _MEASURES.items(), chance, strict=True):
        axes.hlines(table.index, table[f"{measure}_low"], table[f"{measure}_high"], colours)
        axes.scatter(table[measure], table.index, 25, colours)
        axes.axvline(level, color=BLACK, linestyle="--", linewidth=0.8)
        axes.set_xlabel(label)
        if measure != "auc":
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panel[0].set_yticks(table.index, table["classifier"])
    panel[0].set_ylim(len(table) - 0.5, -0.5)
    return figure


def _decisions(result: Result) -> Figure:
    drawers = [_confusion, _course]
    if "permuted_accuracy" in result.arrays:
        drawers.append(_permutations)
    if result.summary["classifier"] == "elastic":
        drawers += [_calibration, _views]
    figure, panel = wrapped_panels(len(drawers), 2 if len(drawers) == 4 else 3, (3.4, 2.9))
    for axes, draw in zip(panel, drawers, strict=True):
        draw(axes, result)
    return figure


def _confusion(axes: Axes, result: Result) -> None:
    import seaborn as sns

    classes = list(result.summary["classes"])
    counts = result.tables["confusion"]["samples"].to_numpy().reshape(len(classes), -1)
    shares = pd.DataFrame(counts / counts.sum(axis=1, keepdims=True), classes, classes)
    shown = counts if len(classes) <= _MOST_COUNTED else None
    sns.heatmap(shares, vmin=0, vmax=1, cmap="Blues", annot=shown, fmt="d", cbar=False, ax=axes)
    axes.set(title="Confusion (samples)", xlabel="predicted", ylabel="true")
    axes.tick_params("y", rotation=0)


def _edges(result: Result) -> Figure:
    import seaborn as sns

    matrix, classes = result.arrays["edges"], list(result.summary["classes"])
    names, reach = matrix["node"].values, float(abs(matrix).max())
    scale: dict[str, Any] = {
        "cmap": SEQUENTIAL,
        "cbar_kws": {"label": "root mean square correlation"},
    }
    if len(classes) == 2:
        label = f"correlation with the evidence for {classes[1]}"
        scale = {"cmap": DIVERGING, "vmin": -reach, "cbar_kws": {"label": label}}
    figure, (left, right) = panels(1, 2, (4.8, 4.0))
    frame = pd.DataFrame(matrix.values, names, names)
    sns.heatmap(frame, vmax=reach, rasterized=True, ax=left, **scale)
    left.tick_params(labelsize=7)
    left.set_title("All edges")
    top = result.tables["edges"].head(_MOST_EDGES)
    means = top[[f"correlation_{name}" for name in classes]]
    right.hlines(top.index, means.min(axis=1), means.max(axis=1), GREY, linewidth=0.8)
    for name, column, colour in zip(classes, means, cycle(PALETTE)):
        right.scatter(means[column], top.index, 22, colour, label=name, zorder=3)
    right.set_yticks(top.index, top["from"].astype(str) + " to " + top["to"].astype(str))
    right.set(title="Strongest edges", xlabel="mean correlation", ylim=(len(top) - 0.5, -0.5))
    figure.legend(loc="outside upper right", ncols=4)
    return figure


def _course(axes: Axes, result: Result) -> None:
    assert result.layout is not None
    axes.plot(result.layout.time, result.arrays["course"])
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(title="Time course of the pattern", xlabel=result.layout.time_label, ylabel="weight")


def _permutations(axes: Axes, result: Result) -> None:
    import seaborn as sns

    accuracies = result.arrays["permuted_accuracy"].values
    sns.histplot(x=accuracies[1:], bins=25, binrange=(0, 1), color=GREY, linewidth=0, ax=axes)
    axes.axvline(accuracies[0], color=RED)
    title = f"True labels (red): p = {result.summary['pvalue']:.3g}"
    axes.set(title=title, xlabel="balanced accuracy", ylabel="shuffled labellings")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _calibration(axes: Axes, result: Result) -> None:
    labels = result.tables["predictions"]["label"].to_numpy()
    hits = labels[:, None] == np.array(list(result.summary["classes"]))
    used = slice(1, None) if hits.shape[1] == 2 else slice(None)
    stated = result.arrays["scores"].values[:, used].ravel()
    frame = pd.DataFrame({"stated": stated, "seen": hits[:, used].ravel()})
    bins = frame.groupby(np.minimum(stated * 5, 4).astype(int))
    means = bins.mean()
    axes.plot([0, 1], [0, 1], "--", color=BLACK, linewidth=0.8)
    axes.scatter(means["stated"], means["seen"], 10 + 150 * bins.size() / len(frame), BLUE)
    axes.set(title="Calibration (area: samples)", xlabel="probability", ylabel="observed share")


def _views(axes: Axes, result: Result) -> None:
    weights = result.tables["view_weights"].drop(columns="fold").mean().sort_values()
    axes.barh(weights.index, weights.to_numpy())
    axes.set(title="Views", xlabel="mean weight over the folds")


def _tuning(surface: pd.DataFrame, point: dict[str, float]) -> Figure:
    import seaborn as sns

    pairs = [("rho", "max_distance"), ("srvf_pairs", "smoothing_pairs"), ("srvf_pairs", "penalty")]
    pairs = pairs if len(surface[list(pairs[0])].drop_duplicates()) > 1 else pairs[1:]
    at_point = pd.DataFrame({name: surface[name] == value for name, value in point.items()})
    slices = [
        surface[at_point.drop(columns=[x, y]).all(axis=1)].pivot(index=y, columns=x, values="error")
        for x, y in pairs
    ]
    limits = surface["error"].min(), max(errors.max(axis=None) for errors in slices) + 1e-9
    figure, panel = panels(1, len(pairs), (3.4, 2.8))
    for axes, (x, y), errors in zip(panel, pairs, slices, strict=True):
        shown = errors.rename(index="{:g}".format, columns="{:g}".format)
        sns.heatmap(shown, vmin=limits[0], vmax=limits[1], cmap=SEQUENTIAL, cbar=False, ax=axes)
        place = errors.columns.get_loc(point[x]), errors.index.get_loc(point[y])
        axes.plot(*np.add(place, 0.5), "o", color=RED, markeredgecolor="white")
        axes.invert_yaxis()
        axes.tick_params(labelsize=8, rotation=0)
    figure.colorbar(panel[0].collections[0], ax=panel, label="error", format=PercentFormatter(1))
    return figure
