"""The figures of the SVM study: the dissertation's Figures 2.5 to 2.13."""

from collections.abc import Iterator

import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from boldwarp.data.result import Result
from boldwarp.plotting.style import BLACK, BLUE, GREY, PALETTE, SKY, Plot, panels

_SETS = {"training": "Training set", "test": "Test set", "fresh": "Fresh subjects"}


def plots(result: Result) -> Iterator[Plot]:
    """Yield the errors, and the examples of the data and of their registration."""
    arrays, count = result.arrays, result.summary["replicates"]
    yield Plot(
        "errors",
        _errors(result.tables["replicates"]),
        f"Error rates over {count} replicates. Boxes span the quartiles, with the median as a line "
        "and the mean as a diamond. The dissertation's SVMs are light blue, the baselines grey.",
    )
    if "activation" in arrays:
        yield Plot(
            "activation",
            _by_region(arrays, arrays["activation"], "activation"),
            "Each group's true response, before warping and noise.",
        )
    figure = _by_region(arrays, arrays["class_means"], arrays.attrs["value_label"])
    for axes, region in zip(figure.axes, arrays["region"], strict=True):
        _samples(axes, arrays, arrays["means"].sel(region=region), alpha=0.15)
    yield Plot(
        "averages",
        figure,
        "The pointwise average over each region: some subjects (thin), and each class (thick).",
    )
    yield Plot(
        "registration",
        _registration(arrays),
        "Some subjects' smoothed region means, before (above) and after (below) registration to "
        "the region's template, which does not see the classes.",
    )
    yield Plot(
        "by_voxel",
        _by_voxel(arrays),
        "One subject's region mean, after registration with one warp for the region, and with one "
        "for each voxel.",
    )


def _errors(replicates: pd.DataFrame) -> Figure:
    import seaborn as sns

    sets = [name for name in _SETS if f"{name}_error" in replicates]
    names = list(replicates["classifier"].unique())
    colours = {name: SKY if name.endswith("fSVM") else "0.8" for name in names} | {"elastic": BLUE}
    figure, panel = panels(1, len(sets), (2.9, 1 + 0.28 * len(names)), sharex=True, sharey=True)
    for axes, name in zip(panel, sets, strict=True):
        sns.boxplot(
            replicates,
            x=f"{name}_error",
            y="classifier",
            hue="classifier",
            palette=colours,
            saturation=1,
            width=0.6,
            fliersize=2,
            showmeans=True,
            meanprops={"marker": "D", "markersize": 3, "mfc": "white", "mec": BLACK},
            ax=axes,
        )
        axes.set(title=_SETS[name], xlabel="error", ylabel=None)
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    return figure


def _by_region(arrays: xr.Dataset, values: xr.DataArray, ylabel: str) -> Figure:
    label, _, time = values.dims
    figure, panel = panels(1, arrays.sizes["region"], sharey=True)
    for axes, region in zip(panel, arrays["region"].values, strict=True):
        axes.plot(values[time], values.sel(region=region).T, zorder=3)
        axes.set(title=region, xlabel=arrays.attrs["time_label"])
    panel[0].set_ylabel(ylabel)
    figure.legend(panel[0].lines, values[label].values, loc="outside upper right", ncols=4)
    return figure


def _samples(axes: Axes, arrays: xr.Dataset, curves: xr.DataArray, alpha: float) -> None:
    for code, curve in zip(arrays["code"].values, curves.values, strict=True):
        colour, name = PALETTE[code % len(PALETTE)], arrays["label"].values[code]
        axes.plot(curves[curves.dims[1]], curve, color=colour, lw=0.8, alpha=alpha, label=name)


def _registration(arrays: xr.Dataset) -> Figure:
    n_regions = arrays.sizes["region"]
    figure, panel = panels(2, n_regions, (3.6, 2.4), sharex=True, sharey=True)
    for row, stage in zip(panel.reshape(2, -1), ("smoothed", "registered"), strict=True):
        for axes, region in zip(row, arrays["region"].values, strict=True):
            _samples(axes, arrays, arrays[stage].sel(region=region), alpha=0.8)
            axes.set(title=f"{region}, {stage}", xlabel=arrays.attrs["time_label"])
            axes.set_ylabel(arrays.attrs["value_label"])
            axes.label_outer()
    lines = {line.get_label(): line for line in panel[0].lines}
    figure.legend(lines.values(), lines, loc="outside upper right", ncols=4)
    return figure


def _by_voxel(arrays: xr.Dataset) -> Figure:
    figure, (axes,) = panels(size=(6.0, 3.2))
    axes.plot(arrays["phase"], arrays["unregistered"], ":", color=BLACK, label="unregistered")
    axes.plot(arrays["phase"], arrays["by_voxel"], color=GREY, label="a warp per voxel")
    axes.plot(arrays["phase"], arrays["by_region"], color=BLUE, label="one warp")
    labels = {"xlabel": arrays.attrs["time_label"], "ylabel": arrays.attrs["value_label"]}
    axes.set(title=arrays["region"].values[0], **labels)
    figure.legend(loc="outside upper right", ncols=3)
    return figure
