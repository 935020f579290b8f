"""Figures of the `latency` method."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Layout, Table
from boldwarp.data.result import Result
from boldwarp.methods.latency.findings import stimulus
from boldwarp.methods.latency.names import MEAN, ZEROS, effect_name, map_name, sites_noun, spoken
from boldwarp.plotting.maps import map_figure
from boldwarp.plotting.style import GREY, PALETTE, Plot, panels, wrapped_panels

_MOST_CONDITIONS, _MOST_REGIONS, _MOST_PANELS = 4, 40, 6
_TIME_LABELS = {"events": "time from onset (s)", "period": "time within the cycle (s)"}


def plots(result: Result) -> Iterator[Plot]:
    """Yield the maps of delay, the regions' responses and delays, and then the other maps."""
    layout, summary = result.layout, result.summary
    assert layout is not None
    names, regions = summary["conditions"], result.tables["regions"]
    regions = regions[regions["effect"] == MEAN] if "effect" in regions else regions
    regions = regions[regions["condition"].isin(names)].dropna(subset="delay")
    counts = {
        name: np.isfinite(result.maps[map_name("delay", name, names)]).sum() for name in names
    }
    shown = [name for name in sorted(names, key=lambda name: -counts[name]) if counts[name]]
    mapped = not isinstance(layout.geometry, Table) or layout.coords is not None
    shown = shown[: _MOST_CONDITIONS * mapped]
    yield from (_delay_map(result, layout, name) for name in shown)
    if regions["region"].nunique() > 1:
        yield _regional_delays(result, regions)
    if len(result.tables.get("responses", ())):
        yield _responses(result, layout, regions)
    if mapped:
        yield from _contrasts(result, layout)
    for name in shown[:2]:
        yield from _other_maps(result, layout, name)
    if regions.empty and "subjects" not in result.tables:
        yield _nothing(result, layout)


def _title(result: Result, label: str, condition: str) -> str:
    return label if len(result.summary["conditions"]) == 1 else f"{spoken(condition)}: {label}"


def _limits(values: Floats) -> tuple[float, float]:
    """Centred on the median. False discoveries have any delay, and must not set the scale."""
    middle = float(np.nanmedian(values))
    reach = float(np.nanpercentile(np.abs(values - middle), 93)) or 1.0
    middle = 0.0 if abs(middle) < reach / 4 else middle
    return middle - reach, middle + reach


def _delay_map(result: Result, layout: Layout, condition: str) -> Plot:
    summary = result.summary
    values = result.maps[name := map_name("delay", condition, summary["conditions"])]
    label = _title(result, "delay (s)", condition)
    figure = map_figure(values, layout, label, diverging=True, limits=_limits(values))
    group = f", as the mean of {summary['n_subjects']} subjects" if "n_subjects" in summary else ""
    caption = (
        f"How much later than {ZEROS[summary['reference']]} each site responds to "
        f"{stimulus(summary, condition)}{group}. Blue is early and red is late. Where there is no "
        "colour, no response was found."
    )
    return Plot(name, figure, caption)


def _regional_delays(result: Result, regions: pd.DataFrame) -> Plot:
    precise = regions.groupby("region")["delay_error"].min().nsmallest(_MOST_REGIONS).index
    best = regions[regions["region"].isin(precise)].sort_values("delay_error")
    order = pd.Index(best.drop_duplicates("region").sort_values("delay")["region"])
    figure, (axes,) = panels(size=(6.0, 1.4 + 0.24 * len(order)))
    groups = regions[regions["region"].isin(order)].groupby("condition", sort=False)
    for i, ((condition, rows), colour) in enumerate(zip(groups, cycle(PALETTE))):
        height = order.get_indexer(rows["region"]) + 0.6 * ((i + 0.5) / len(groups) - 0.5)
        reach = (
            rows["delay_upper"] - rows["delay"]
            if "delay_upper" in rows
            else 1.96 * rows["delay_error"]
        )
        axes.errorbar(
            rows["delay"], height, xerr=reach, fmt="o", ms=4, color=colour, label=condition
        )
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(order)), order)
    axes.set(xlabel="delay (s)", ylim=(len(order) - 0.4, -0.6))
    if len(result.summary["conditions"]) > 1:
        figure.legend(loc="outside upper right", ncols=min(len(groups), 4))
    cut = (
        f" The {len(order)} most precise are shown."
        if len(order) < regions["region"].nunique()
        else ""
    )
    zero = ZEROS[result.summary["reference"]]
    return Plot(
        "regions",
        figure,
        f"Each responding region's delay behind {zero}, with its 95% interval.{cut}",
    )


def _responses(result: Result, layout: Layout, regions: pd.DataFrame) -> Plot:
    table, reference = result.tables["responses"], result.summary["reference"]
    precise = regions.groupby("region")["delay_error"].min().sort_values().index
    names = [name for name in precise if (table["region"] == name).any()] or list(
        table["region"][:1]
    )
    long = reference not in _TIME_LABELS
    names = names[: 3 if long else _MOST_PANELS]
    size = (7.2, 1.8) if long else (5.4, 3.2) if len(names) == 1 else (2.7, 2.3)
    figure, axes = wrapped_panels(len(names), 1 if long else 3, size)
    colours, handles = dict(zip(table["condition"].unique(), cycle(PALETTE))), {}
    for name, panel in zip(names, axes, strict=True):
        for condition, rows in table[table["region"] == name].groupby("condition", sort=False):
            rows = rows.sort_values("time")
            panel.fill_between(
                rows["time"],
                rows["lower"],
                rows["upper"],
                color=colours[condition],
                alpha=0.2,
                lw=0,
            )
            (handles[condition],) = panel.plot(
                rows["time"], rows["response"], color=colours[condition]
            )
        panel.axhline(0, color=GREY, linewidth=0.6, zorder=0)
        panel.set_title("" if name == "all" else name)
        if reference == "events":
            panel.set_xlim(
                min(
                    table["time"][
                        table["response"].abs() > table["response"].abs().max() / 50
                    ].min(),
                    0,
                )
                - 1
            )
    figure.supxlabel(_TIME_LABELS.get(reference, "time (s)"), size="medium")
    figure.supylabel(layout.value_label, size="medium")
    if len(colours) > 1:
        figure.legend(
            handles.values(), handles, loc="outside upper right", ncols=min(len(handles), 4)
        )
    whose = "across subjects" if "subjects" in result.tables else "of the responding sites"
    caption = f"The mean fitted response {whose}, with its pointwise 95% band."
    return Plot(
        "responses",
        figure,
        caption + " The most precise regions are shown." * (len(precise) > len(names)),
    )


def _contrasts(result: Result, layout: Layout) -> Iterator[Plot]:
    """The maps of differences between conditions, and of a group's other effects."""
    summary, names = result.summary, result.summary["conditions"]
    wanted = [(name, MEAN) for name in summary["differences"]]
    wanted += [(name, effect) for effect in summary.get("effects", [])[1:] for name in names]
    for condition, effect in wanted[:_MOST_PANELS]:
        values = result.maps[name := map_name(effect_name("delay", effect), condition, names)]
        if np.isfinite(values).any():
            what = "delay (s)" if effect == MEAN else f"delay (s), {spoken(effect)}"
            figure = map_figure(values, layout, _title(result, what, condition), diverging=True)
            test = map_name(
                effect_name("pvalue" if "effects" in summary else "qvalue", effect),
                condition,
                names,
            )
            caption = (
                f"The {_title(result, what, condition)}, wherever it can be measured. The map "
                f"{test} tests it."
            )
            yield Plot(name, figure, caption)


def _other_maps(result: Result, layout: Layout, condition: str) -> Iterator[Plot]:
    summary, names = result.summary, result.summary["conditions"]
    size = {"events": "peak response to one event", "regressor": "change per unit of the regressor"}
    maps = {
        "delay_error": ("standard error of delay (s)", "The precision of each delay."),
        "amplitude": (
            f"amplitude: {layout.value_label}",
            f"The {size.get(summary['reference'], 'standard deviation of the response')}.",
        ),
        "width": ("width (s)", "How long the response to a brief event stays above half its peak."),
    }
    timed = np.isfinite(result.maps[map_name("delay", condition, names)])
    for kind, (label, caption) in maps.items():
        if (name := map_name(kind, condition, names)) in result.maps:
            values = np.where(timed, result.maps[name], np.nan)
            figure = map_figure(
                values, layout, _title(result, label, condition), diverging=kind == "amplitude"
            )
            yield Plot(name, figure, caption)


def _nothing(result: Result, layout: Layout) -> Plot:
    names = result.summary["conditions"]
    qvalues = np.fmin.reduce([result.maps[map_name("qvalue", name, names)] for name in names])
    figure = map_figure(qvalues, layout, "q-value", limits=(0, 1))
    return Plot(
        "qvalue",
        figure,
        f"The least q-value of each of the {sites_noun(layout)}. None has a delay.",
    )
