"""The figures of `method: classify`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from boldwarp.data.result import Result
from boldwarp.plotting.maps import map_figure
from boldwarp.plotting.style import BLACK, BLUE, GREY, RED, Plot, panels, wrapped_panels

_MEASURES = {"error": "error", "balanced_accuracy": "balanced accuracy", "auc": "AUC"}
_MOST_PATTERNS = 8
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
    classes = list(result.summary["classes"])
    counts = result.tables["confusion"]["samples"].to_numpy().reshape(len(classes), -1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set(title="Confusion (samples)", xlabel="predicted", ylabel="true")
    if len(classes) <= _MOST_COUNTED:
        axes.set_xticks(range(len(classes)), classes, rotation=90 * (len(classes) > 3))
        axes.set_yticks(range(len(classes)), classes)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.6 else BLACK
            axes.text(column, row, str(count), ha="center", va="center", color=colour)


def _course(axes: Axes, result: Result) -> None:
    assert result.layout is not None
    axes.plot(result.layout.time, result.arrays["course"])
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(title="Time course of the pattern", xlabel=result.layout.time_label, ylabel="weight")


def _permutations(axes: Axes, result: Result) -> None:
    accuracies = result.arrays["permuted_accuracy"].values
    axes.hist(accuracies[1:], 25, range=(0, 1), color=GREY)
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
        image = axes.imshow(errors, origin="lower", aspect="auto", clim=limits)
        axes.set_xticks(range(errors.shape[1]), [f"{v:g}" for v in errors.columns], size=8)
        axes.set_yticks(range(errors.shape[0]), [f"{v:g}" for v in errors.index], size=8)
        place = errors.columns.get_loc(point[x]), errors.index.get_loc(point[y])
        axes.plot(*place, "o", color=RED, markeredgecolor="white")
        axes.set(xlabel=x, ylabel=y)
    figure.colorbar(image, ax=panel, label="error", format=PercentFormatter(1))
    return figure
