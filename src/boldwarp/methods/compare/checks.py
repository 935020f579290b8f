"""What `method: compare` compares in a dataset, and whether its settings fit."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats
from boldwarp.comparison.design import make_design
from boldwarp.data.dataset import Layout
from boldwarp.graphs import on_globe
from boldwarp.methods.compare.settings import Settings


def subjects(layout: Layout) -> pd.DataFrame:
    """Return the table of what is compared: the samples, or the curves of a lone sample."""
    if len(layout.samples) > 1:
        return layout.samples.set_index("sample", drop=False)
    return layout.sites.set_index("site", drop=False)


def positions(layout: Layout) -> Floats | None:
    """Return where the curves of a lone sample lie: at their coordinates, or in their order."""
    sites = layout.sites
    if len(layout.samples) > 1 or "group" in sites:
        return None
    if {"latitude", "longitude"} <= set(sites):
        places = on_globe(sites[["latitude", "longitude"]].to_numpy(float))
    else:
        places = np.full(1, np.nan) if layout.coords is None else layout.coords
    return places if np.isfinite(places).all() else np.arange(float(len(sites)))


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    if len(layout.samples) == 1 and layout.modality == "bold":
        yield (
            "compare needs several samples, but there is one scan, whose sites share their noise "
            "and are not independent observations; give more scans, or cut `epochs`."
        )
        return
    if len(layout.time) < 2:
        yield "compare needs curves, but the data have a single time point."
    table = subjects(layout)
    if faults := list(_absences(table, settings)):
        yield from faults
        return
    if positions(layout) is not None:
        check_limit("neighbouring curves to compare", len(table), "compare (or name a `group`)")
    labels = table[settings.label]
    try:
        make_design(len(table), labels, table[settings.covariates], table.get("group"))
    except InputError as error:
        measured = labels.dtype.kind in "fiu" and labels.nunique() > len(labels) / 2
        yield (
            f"label: {settings.label!r} takes {labels.nunique()} values in {len(labels)} samples, "
            "so it is a measurement; name a column of classes, or use `method: regress`."
            if measured
            else str(error)
        )


def _absences(table: pd.DataFrame, settings: Settings) -> Iterator[str]:
    for key, names in (("label", [settings.label]), ("covariates", settings.covariates)):
        for name in names:
            if name not in table:
                yield f"{key}: there is no column {name!r}; {suggestion(name, table.columns)}"
            elif (missing := table.index[table[name].isna()]).size:
                yield f"{key}: {name!r} is missing for {missing[0]!r}; fill it in, or `exclude` it."
