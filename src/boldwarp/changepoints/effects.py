"""What a change does to each site, and to the correlations between them."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.change import regressors_at
from boldwarp.changepoints.segments import Segments, drift_terms
from boldwarp.data.dataset import Layout
from boldwarp.geometry.interpolation import fill_gaps

_MOST_NODES = 400
_SAMPLED_NODES = 40


def shift_maps(
    series: Floats, changes: Ints, degree: int, removed: ArrayLike | None = None
) -> Floats:
    """Return each column's level after each change less that before it, (n_changes, n_columns).

    A drift of `degree` and the `removed` regressors are fitted too. Missing frames are skipped.

    >>> shift_maps(np.array([[0.0], [1], [7], [8], [4], [np.nan]]), np.array([2, 4]), 1).round(4)
    array([[ 5.],
           [-5.]])
    """
    if not len(changes):
        return np.empty((0, series.shape[1]))
    frames = np.flatnonzero(~np.isnan(series).all(axis=1))
    values, rows = series[frames].astype(float), np.searchsorted(frames, changes)
    seen = np.add.reduceat(~np.isnan(values), np.r_[0, rows]) > 0
    values = np.nan_to_num(fill_gaps(values.T, frames.astype(float)).T)
    terms = drift_terms(frames, degree, regressors_at(removed, frames, len(series)))
    levels = Segments.fit(values - values[0], rows, terms).levels
    return np.diff(np.where(seen, levels, np.nan), axis=0)


def spread_maps(series: Floats, changes: Ints) -> Floats:
    """Return each column's standard deviation after each change less that before it."""
    if not len(changes):
        return np.empty((0, series.shape[1]))
    labels = np.searchsorted(changes, np.arange(len(series)), "right")
    return np.diff(pd.DataFrame(series, dtype=float).groupby(labels).std().to_numpy(), axis=0)


def spell_map(series: Floats, start: int, stop: int, degree: int) -> Floats:
    """Return Delta, each column's level in rows [start, stop) less that outside them.

    >>> spell_map(np.array([[0.0], [1], [7], [8], [4], [np.nan]]), 2, 4, degree=1).round(6)
    array([5.])
    """
    return _coefficients(series, _design(len(series), start, stop, degree))[-1]


def connectivity(
    series: Floats, layout: Layout, start: int, stop: int, degree: int
) -> pd.DataFrame:
    """Return the correlation of each pair of nodes, before and after the change is removed.

    The covariance before is that after plus theta (1 - theta) Delta Delta', with theta the share of
    changed frames: so a shift passes for connectivity. The nodes are the sites; or the regions, if
    the sites are too many; or else some sites, spread evenly from the lowest Delta to the highest.
    """
    design = _design(len(series), start, stop, degree)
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


def _design(n: int, start: int, stop: int, degree: int) -> Floats:
    frames = np.arange(n)
    return np.column_stack(
        [np.ones(n), drift_terms(frames, degree), (frames >= start) & (frames < stop)]
    )


def _coefficients(series: Floats, design: Floats) -> Floats:
    """Least squares for each column, on the rows where it is observed."""
    seen = ~np.isnan(series)
    recorded = seen.any(axis=1)
    coefficients = np.linalg.pinv(design[recorded]) @ series[recorded]
    for column in np.flatnonzero(seen.any(axis=0) & np.isnan(coefficients[0])):
        rows = seen[:, column]
        coefficients[:, column] = np.linalg.pinv(design[rows]) @ series[rows, column]
    return coefficients


def level_course(series: Floats, shifts: Floats) -> Floats:
    """Return `series` along a pattern that shows all its `shifts`, in one column's units."""
    pattern = np.zeros(series.shape[1])
    for shift in np.nan_to_num(shifts):
        pattern += np.copysign(1 / (np.linalg.norm(shift) + 1e-300), pattern @ shift) * shift
    pattern /= np.linalg.norm(pattern) + 1e-300
    pattern *= np.copysign(len(pattern) ** -0.5, pattern.sum())
    centred = pd.DataFrame(series).pipe(lambda frame: frame - frame.mean()).to_numpy()
    return np.where(np.isnan(centred).all(axis=1), np.nan, np.nan_to_num(centred) @ pattern)


def spread_course(scores: Floats, start: int, stop: int) -> Floats:
    """Return the blend of standardised `scores` whose spread [start, stop) alters most."""
    scores = scores[:, ~np.isnan(scores).all(axis=0)]
    inside, outside = scores[start:stop], np.delete(scores, slice(start, stop), axis=0)
    first, second = (np.nan_to_num(pd.DataFrame(part).cov()) for part in (inside, outside))
    values, vectors = np.linalg.eigh(first - second)
    return scores @ vectors[:, np.abs(values).argmax()]
