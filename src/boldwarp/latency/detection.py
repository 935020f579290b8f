"""Which sites respond."""

from collections.abc import Sequence

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.latency.car import Neighbours
from boldwarp.latency.fit import fit_reference
from boldwarp.latency.references import of_series
from boldwarp.latency.runs import Run
from boldwarp.latency.signals import slow_signal
from boldwarp.stats.pvalues import benjamini_hochberg

_PATCH_STEPS, _BORDER = 20, 0.15
_FEWEST_NULLS, _FEWEST_NULLS_NEARBY = 0.5, 0.15


def qvalues(pvalues: Floats, neighbours: Neighbours, rate: float) -> Floats:
    """Return q-values for `pvalues` (n_sites, n_conditions), all one family.

    A first pass of Benjamini and Hochberg's procedure estimates the share of true nulls around each
    site, and a second weights each p-value by that share (after Li and Barber, 2019). If the first
    finds nothing, so does the second.
    """
    silent = 1.0 - (benjamini_hochberg(pvalues) <= rate)
    if neighbours.any:
        nulls = np.maximum(neighbours.mean(silent), _FEWEST_NULLS_NEARBY)
    else:
        nulls = np.maximum(silent.mean(axis=0), _FEWEST_NULLS)
    return benjamini_hochberg(pvalues * nulls)


def held_out_pvalues(
    runs: Sequence[Run], neighbours: Neighbours, reach: float, rng: np.random.Generator
) -> Floats:
    """Test each site against the signal that the other half of the sites share, (n_sites, 1).

    A signal that was learned from a site holds that site's noise, and its neighbours'. So the
    halves are made of patches, and sites near their borders teach nothing.
    """
    n_sites = len(runs[0].curves)
    ranks = np.argsort(np.argsort(neighbours.mean(rng.normal(size=n_sites), _PATCH_STEPS)))
    side = (ranks + 0.5) / n_sites - 0.5
    pvalues = np.empty((n_sites, 1))
    for tested in (side > 0, side <= 0):
        teachers = ~tested & (np.abs(side) >= _BORDER * neighbours.any)
        taught = [run.select(teachers) for run in runs]
        found = slow_signal([r.cleaned() for r in taught], runs, neighbours.among(teachers), reach)
        series = [(run.time, values) for run, values in zip(runs, found, strict=True)]
        own = [run.select(tested) for run in runs]
        reference = of_series("signal", series, own, reach)
        fit = fit_reference(own, reference, neighbours.among(tested), rng, steps=1)
        pvalues[tested] = fit.pvalue
    return pvalues
