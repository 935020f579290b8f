"""Figures of the `register` method."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MultipleLocator

from boldwarp.data.dataset import Layout
from boldwarp.data.result import Result
from boldwarp.plotting.curves import draw_curves, draw_warps
from boldwarp.plotting.maps import map_figure
from boldwarp.plotting.style import BLACK, BLUE, GREY, Plot, panels
from boldwarp.registration.templates import bridged


def plots(result: Result) -> Iterator[Plot]:
    """Yield the curves before and after, the warps, the templates, the search and the maps."""
    layout = result.layout
    assert layout is not None
    names = list(dict.fromkeys(result.arrays["group"].values.tolist()))
    total = result.summary["n_templates"]
    note = f" The {len(names)} largest of {total} groups are shown." if total > len(names) else ""
    yield _before_and_after(result, layout, names, note)
    # Channels share their warps, and the search for them.
    fitted = _one_per_region(layout, names) if result.summary.get("channels") else names
    yield _warps(result, layout, fitted, note)
    yield _templates(result, layout, names, note)
    search = result.tables.get("penalty_search")
    if search is not None and (searched := [n for n in fitted if (search["group"] == n).any()]):
        yield _search(result, searched)
    if len(layout.sites) > 1 and not result.summary.get("channels"):
        yield from _maps(result, layout)


def _one_per_region(layout: Layout, sites: list[str]) -> list[str]:
    shown = layout.sites[layout.sites["site"].astype(str).isin(sites)]
    return shown.drop_duplicates("region")["site"].astype(str).tolist()


def _examples(result: Result, name: str, kind: str) -> np.ndarray:
    chosen = result.arrays["group"].values == name
    if kind == "unaligned":
        return result.arrays[kind].values[chosen]
    values = result.curves[kind]
    return values.reshape(-1, values.shape[-1])[result.arrays["row"].values[chosen]]


def _rows(result: Result, table: str, name: str) -> pd.DataFrame:
    return result.tables[table][result.tables[table]["group"] == name]


def _title(result: Result, name: str, title: str = "") -> str:
    return ": ".join(filter(None, [name if result.summary["n_templates"] > 1 else "", title]))


def _time_unit(layout: Layout) -> str:
    return layout.time_unit or layout.time_label


def _grid(names: list[str]) -> tuple[Any, np.ndarray]:
    if len(names) == 1:
        return panels(size=(5.4, 3.4))
    return panels(2, 2) if len(names) == 4 else panels(1, len(names))


def _before_and_after(result: Result, layout: Layout, names: list[str], note: str) -> Plot:
    figure, axes = panels(len(names), 2, (4.0, 3.0 if len(names) == 1 else 2.1), sharey="row")
    stages = (("before", "unaligned", "unaligned"), ("after", "aligned", "template"))
    for name, pair in zip(names, axes.reshape(-1, 2), strict=True):
        for panel, (stage, kind, centre) in zip(pair, stages, strict=True):
            correlation = _rows(result, "groups", name)[f"correlation_{stage}"].item()
            title = _title(result, name, f"{stage} (mean correlation {correlation:.3f})")
            mean = _rows(result, "template", name)[centre].to_numpy()
            curves = bridged(_examples(result, name, kind), layout.time)
            draw_curves(panel, layout.time, curves, mean, title=title)
        pair[0].set_ylabel(layout.value_label)
    for panel in axes[-2:]:
        panel.set_xlabel(layout.time_label)
    caption = (
        "Up to 100 of the registered curves before and after alignment; their centre is black."
    )
    return Plot("before_after", figure, caption + note)


def _warps(result: Result, layout: Layout, names: list[str], note: str) -> Plot:
    figure, axes = _grid(names)
    for name, panel in zip(names, axes, strict=True):
        draw_warps(panel, layout.time, _examples(result, name, "warps"), displacement=True)
        shared = " and the other channels" if result.summary.get("channels") else ""
        panel.set(title=_title(result, name + shared), xlabel=layout.time_label)
        panel.set_ylabel(f"shift ({_time_unit(layout)})")
    caption = "The warps, as warp(t) - t. Above zero, a curve runs later than its template."
    return Plot("warps", figure, caption + note)


def _templates(result: Result, layout: Layout, names: list[str], note: str) -> Plot:
    figure, axes = _grid(names)
    for name, panel in zip(names, axes, strict=True):
        rows = _rows(result, "template", name)
        panel.plot(layout.time, rows["unaligned"], color=GREY, label="before alignment")
        panel.plot(layout.time, rows["template"], color=BLUE, label="template")
        panel.set(title=_title(result, name), xlabel=layout.time_label, ylabel=layout.value_label)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    caption = "The centre of the curves before alignment, and after it: the template."
    return Plot("template", figure, caption + note)


def _search(result: Result, names: list[str]) -> Plot:
    figure, axes = _grid(names)
    for name, panel in zip(names, axes, strict=True):
        for dof, rows in _rows(result, "penalty_search", name).groupby("smoothing", dropna=False):
            rows = rows.sort_values("penalty")
            label = f"{dof:.0f} degrees of freedom" if dof > 0 else "no smoothing"
            panel.plot(rows["penalty"], 100 * rows["error_saved"], "o-", markersize=4, label=label)
        if np.isfinite(chosen := _rows(result, "groups", name)["penalty"].item()):
            panel.axvline(chosen, color=BLACK, linestyle=":", label="penalty used")
        panel.axhline(0, color=GREY, linewidth=0.8)
        panel.set(title=_title(result, name), xlabel="penalty")
        panel.set(ylabel="error saved (%)", xscale="log" if chosen else "linear")
        tried = np.unique(_rows(result, "penalty_search", name)["penalty"])
        ticks = tried[:: -(-len(tried) // 6)]
        panel.set_xticks(ticks, [f"{penalty:.2g}" for penalty in ticks])
        panel.minorticks_off()
        panel.legend(fontsize=8)
    caption = (
        "The share of the expected squared differences in timing that each setting's warps "
        "remove. The best setting is used."
    )
    return Plot("penalty_search", figure, caption)


def _maps(result: Result, layout: Layout) -> Iterator[Plot]:
    unit = _time_unit(layout)
    maps = {
        "delay": (
            f"delay ({unit})",
            "How much later than its template each site is. A site without a value (grey) shows "
            "too little of the shared signal to have a delay.",
        ),
        "delay_error": (f"standard error of delay ({unit})", "The precision of each delay."),
        "response": ("response", "Which response each site follows, and so which template it has."),
        "amplitude": (
            f"amplitude: {layout.value_label}",
            "The standard deviation over time of the part of each aligned curve that follows its "
            "template. It is negative where the curve is inverted.",
        ),
    }
    for name, (label, caption) in maps.items():
        values = result.maps.get(name, np.array(np.nan))
        values = np.where(values > 0, values, np.nan) if name == "response" else values
        if np.isfinite(values).any():
            options: dict[str, Any] = {"diverging": name == "delay" or np.nanmin(values) < 0}
            # The one false discovery in twenty has an arbitrary delay, and must not set the scale.
            if name == "delay" and layout.modality == "bold":
                reach = np.nanpercentile(np.abs(values), 95) or 1.0
                options["limits"] = (-reach, reach)
            figure = map_figure(values, layout, label, **options)
            if name == "response":  # the last axes are the colour bar
                figure.axes[-1].yaxis.set_major_locator(MultipleLocator(1))
            yield Plot(name, figure, caption)
