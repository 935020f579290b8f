"""P-values from resampling, and their adjustment for many tests. Large statistics are extreme."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boldwarp._utils.validation import Floats

_TIE = 1e-7  # a tie, such as two labels swapped whole, must not hang on rounding


def reaches(replicates: ArrayLike, observed: ArrayLike) -> NDArray[np.bool_]:
    """Return where a replicate is as extreme as what was observed. Ties and NaN count."""
    value = np.asarray(observed, dtype=float)
    return ~(np.asarray(replicates) < value * (1 - _TIE * np.sign(value)))


def pvalue_of_count(n_reaching: ArrayLike, n_replicates: int) -> Floats:
    """Return the p-value when `n_reaching` replicates reach the data, which count as one more."""
    return (1 + np.asarray(n_reaching)) / (1 + n_replicates)


def resampling_pvalue(observed: ArrayLike, replicates: ArrayLike) -> Floats:
    """Return the p-value of each of `observed` (...), from `replicates` (n_replicates, ...).

    Replicates of shape (n_replicates, 1) serve all, as maxima over a family of tests do.

    >>> float(resampling_pvalue(0.1 + 0.2, [0.0, 0.3, 0.2]))
    0.5
    """
    reached = reaches(replicates, observed)
    return pvalue_of_count(reached.sum(axis=0), len(reached))


def sequential_pvalue(
    observed: float, batches: Iterable[Floats], stop_after: int | None = None
) -> tuple[float, Floats]:
    """Return the p-value and the replicates used, drawing no more `batches` than it needs.

    If the `stop_after`-th to reach `observed` is replicate number L, it stops there, with the
    equally valid p = stop_after / L (Besag and Clifford, 1991).
    """
    drawn, n_reaching = [], 0
    for batch in batches:
        drawn.append(batch)
        n_reaching += int(reaches(batch, observed).sum())
        if stop_after is not None and n_reaching >= stop_after:
            replicates = np.concatenate(drawn)
            used = int(np.flatnonzero(reaches(replicates, observed))[stop_after - 1]) + 1
            return stop_after / used, replicates[:used]
    replicates = np.concatenate(drawn)
    return float(pvalue_of_count(n_reaching, len(replicates))), replicates


def benjamini_hochberg(pvalues: ArrayLike) -> Floats:
    """Return q-values in the shape of `pvalues`, all one family. NaN is no test, and stays NaN.

    >>> benjamini_hochberg([0.01, np.nan, 0.04])
    array([0.02,  nan, 0.04])
    """
    # scipy.stats has this too, but refuses NaN and takes a second to import.
    values = np.asarray(pvalues, dtype=float)
    order = np.argsort(values, axis=None)[: np.count_nonzero(~np.isnan(values))]
    scaled = values.flat[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(values.shape, np.nan)
    adjusted.flat[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
