"""What a change in the mean does to each site, and to the correlations between them."""

import numpy as np
import pandas as pd

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Layout

_MOST_NODES = 400
_SAMPLED_NODES = 40


def shift_map(series: Floats, start: int, stop: int, detrend: bool) -> Floats:
    """Return Delta, each column's level in rows [start, stop) less that outside them.

    If `detrend`, a line is fitted with it. Missing values are skipped.

    >>> shift_map(np.array([[0.0], [1], [7], [8], [4], [np.nan]]), 2, 4, detrend=True).round(6)
    array([5.])
    """
    return _coefficients(series, _design(len(series), start, stop, detrend))[-1]


def connectivity(
    series: Floats, layout: Layout, start: int, stop: int, detrend: bool
) -> pd.DataFrame:
    """Return the correlation of each pair of nodes, before and after the change is removed.

    The covariance before is that after plus theta (1 - theta) Delta Delta', with theta the share of
    changed frames: so a shift passes for connectivity. The nodes are the sites; or the regions, if
    the sites are too many; or else some sites, spread evenly from the lowest Delta to the highest.
    """
    design = _design(len(series), start, stop, detrend)
    names, regions = layout.sites["site"].to_numpy(), layout.regions
    if len(names) > _MOST_NODES and 1 < len(regions) <= _MOST_NODES:
        names = np.array(list(regions))
        series = np.column_stack(
            [pd.DataFrame(series[:, i]).mean(axis=1) for i in regions.values()]
        )
    elif len(names) > _MOST_NODES:
        ranks = np.linspace(0, len(names) - 1, _SAMPLED_NODES).astype(int)
        chosen = np.argsort(_coefficients(series, design)[-1])[ranks]
        names, series = names[chosen], series[:, chosen]
    first, second = np.triu_indices(len(names), 1)
    table = pd.DataFrame({"first": names[first], "second": names[second]})
    for stage, columns in (("before", design[:, :-1]), ("after", design)):
        rest = np.nan_to_num(series - columns @ _coefficients(series, columns))
        rest /= np.linalg.norm(rest, axis=0) + 1e-300
        table[stage] = (rest.T @ rest)[first, second]
    return table


def _design(n: int, start: int, stop: int, detrend: bool) -> Floats:
    frames = np.arange(n)
    line = [frames / n - 0.5] if detrend else []
    return np.column_stack([np.ones(n), *line, (frames >= start) & (frames < stop)])


def _coefficients(series: Floats, design: Floats) -> Floats:
    """Least squares for each column, on the rows where it is observed."""
    seen = ~np.isnan(series)
    recorded = seen.any(axis=1)
    coefficients = np.linalg.pinv(design[recorded]) @ series[recorded]
    for column in np.flatnonzero(seen.any(axis=0) & np.isnan(coefficients[0])):
        rows = seen[:, column]
        coefficients[:, column] = np.linalg.pinv(design[rows]) @ series[rows, column]
    return coefficients
