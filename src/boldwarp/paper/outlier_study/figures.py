"""The dissertation's Figures 3.1 and 3.3 to 3.8, with the default model beside its own."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from boldwarp.data.result import Result
from boldwarp.geometry.warps import log_map, root_slopes
from boldwarp.methods.bayes.figures import TITLES, draw_means, flag, overview
from boldwarp.plotting.curves import draw_curves, draw_warps
from boldwarp.plotting.style import BLUE, GREY, ORANGE, PALETTE, Plot, panels

_PUBLISHED = {"model1": 0.2787, "model2": 0.0403}


def plots(result: Result) -> Iterator[Plot]:
    """Yield the figures of the first data set, then d_overfit against chain length."""
    first = result.tables["fits"].query("replicate == 1").set_index("fit").to_dict("index")
    fits, titled = result.arrays, {TITLES[name]: row for name, row in first.items()}
    yield _geometry(fits.sel(fit="function"))
    yield _graph(fits["graph"].values)
    for name, row in first.items():
        figure = overview(fits.sel(fit=name), row, "time", "value")
        flag(figure, {TITLES[name]: row})
        yield Plot(name, figure, f"{TITLES[name]}. Shading is the pointwise 95% credible band.")

    figure, axes = panels(1, 2, (4.2, 2.8))
    for panel, name in zip(axes, ("model2", "srvf"), strict=True):
        panel.plot(fits["trace_log_likelihood"].sel(fit=name).T, linewidth=0.6)
        panel.set(title=TITLES[name], xlabel="kept draw, after burn-in", ylabel="log likelihood")
    flag(figure, {TITLES[name]: first[name] for name in ("model2", "srvf")})
    yield Plot("traces", figure, "The log likelihood in four chains. Converged chains overlap.")

    (figure, axes), (means, beside) = (panels(2, 2, (4.0, 2.5), sharey=True) for _ in range(2))
    for panel, other, name in zip(axes, beside, first, strict=True):
        fit, labels = fits.sel(fit=name), {"xlabel": "time", "ylabel": "value"}
        panel.plot(fit["time"], fit["curves"][-1], "--", color=GREY, label="before")
        panel.plot(fit["time"], fit["aligned"][-1], color=BLUE, label="after")
        panel.set(title=f"{TITLES[name]}: d_overfit {first[name]['d_overfit']:.3f}", **labels)
        draw_means(other, fit, spread=False, title=TITLES[name], **labels)
        other.legend()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    flag(figure, titled)
    flag(means, titled)
    yield Plot("outlier", figure, "The outlier before and after alignment. It should not move.")
    yield Plot(
        "means", means, "The pointwise mean of the eleven curves before and after alignment."
    )

    figure, axes = panels(1, 2, (4.2, 3.0))
    lengths = result.tables["chain_lengths"].groupby("fit")
    for colour, (name, rows) in zip(PALETTE, lengths, strict=False):
        for panel, column in zip(axes, ("d_overfit", "sync_sines"), strict=True):
            panel.semilogx(rows["sweeps"], rows[column], "o-", color=colour, label=TITLES[name])
        axes[0].plot(
            10_000, _PUBLISHED[name], "*", color=colour, markersize=11, label="its value in print"
        )
    axes[0].set(xlabel="iterations", ylabel="d_overfit (radians)")
    axes[1].set(xlabel="iterations", ylabel="Sync on the ten sines")
    axes[0].legend(fontsize=8)
    yield Plot(
        "chain_length",
        figure,
        "The dissertation's sampler on one data set, with the first half of each chain as burn-in. "
        "A converged value would not depend on the length.",
    )


def _geometry(fit: xr.Dataset) -> Plot:
    figure, axes = panels(1, 3, (3.0, 2.6))
    time, warps = fit["time"].values, fit["warps"].values[:4]
    between = (time[1:] + time[:-1]) / 2
    draw_warps(axes[0], time, warps, title="Warps", xlabel="time", ylabel="warp(t)")
    draw_curves(
        axes[1], between, root_slopes(warps), title="On the sphere", xlabel="time", ylabel="ψ"
    )
    draw_curves(
        axes[2], between, log_map(warps), title="In the tangent space", xlabel="time", ylabel="g"
    )
    caption = (
        "Four warps, the roots ψ of their slopes, and the tangent vectors g that have the prior."
    )
    return Plot("geometry", figure, caption)


def _graph(graph: np.ndarray) -> Plot:
    figure, (axes,) = panels(size=(3.4, 3.4))
    places = np.r_[np.exp(2j * np.pi * np.arange(len(graph) - 1) / (len(graph) - 1)), 0]
    ends = places[np.argwhere(np.triu(graph)).T]
    axes.plot(ends.real, ends.imag, color=GREY, zorder=0)
    axes.scatter(places.real, places.imag, 330, [BLUE] * (len(graph) - 1) + [ORANGE])
    for number, place in enumerate(places, 1):
        axes.text(place.real, place.imag, str(number), color="white", ha="center", va="center")
    axes.set(aspect="equal", xlim=(-1.2, 1.2), ylim=(-1.2, 1.2))
    axes.set_axis_off()
    return Plot("graph", figure, "The sines form a ring, and each is joined to the outlier, 11.")
