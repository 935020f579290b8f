"""What `method: regress` predicts in a dataset, and whether its settings fit."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from boldwarp._utils.errors import suggestion
from boldwarp._utils.limits import check_limit
from boldwarp.data.dataset import Layout
from boldwarp.methods.observations import curve_problems
from boldwarp.methods.regress.settings import Settings

LEAST_CURVES = 10


def subjects(layout: Layout) -> pd.DataFrame:
    """Return the table of what has a target, by name: the samples, or a lone sample's sites."""
    table, key = (layout.samples, "sample") if len(layout.samples) > 1 else (layout.sites, "site")
    return table.set_index(key, drop=False)


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    yield from curve_problems(layout, len(layout.samples) > 1, LEAST_CURVES, "regress")
    table, name = subjects(layout), settings.target
    if name not in table:
        yield f"target: there is no column {name!r}; {suggestion(name, table.columns)}"
        return
    given = table[name].dropna()
    values = pd.to_numeric(given, errors="coerce").astype(float)
    if (text := given[~np.isfinite(values)]).size:
        yield (
            f"target: {name!r} is {str(text.iloc[0])!r} for {text.index[0]!r}, which is not a "
            "finite number. Correct it, or for classes use `method: classify`."
        )
    elif len(values) < LEAST_CURVES <= len(table):
        yield f"target: {name!r} has {len(values)} values, but regress needs {LEAST_CURVES}."
    elif values.nunique() == 1:
        yield f"target: {name!r} is {values.iloc[0]:g} throughout, so there is nothing to predict."
    elif "group" in table and (n := table.loc[given.index, "group"].nunique()) in (1, 2):
        yield f"regress holds out whole groups and needs at least 3, but there are {n}."
    check_limit("curves to regress on", len(values), "regress")
