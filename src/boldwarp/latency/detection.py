"""Which sites respond."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph

from boldwarp._utils.validation import Floats
from boldwarp.latency.car import Neighbours
from boldwarp.latency.fit import fit_reference
from boldwarp.latency.references import of_series
from boldwarp.latency.runs import Run
from boldwarp.latency.signals import slow_signal
from boldwarp.stats.pvalues import benjamini_hochberg

_UNRELATED, _SHARED_LEVEL = 0.02, 0.02  # a correlation too small to matter; a false discovery rate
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
    halves are alternate shells, and only their cores teach. Unless one half's cores follow the
    other's, nothing is shared beyond a patch of noise.
    """
    first, core = _shells(runs[0], neighbours)
    pvalues = np.empty((len(first), 1))
    for tested in (first, ~first):
        teachers = core & ~tested
        curves = [run.select(teachers).cleaned() for run in runs]
        found = slow_signal(curves, runs, neighbours.among(teachers), reach)
        series = [(run.time, values) for run, values in zip(runs, found, strict=True)]
        own = [run.select(tested) for run in runs]
        reference = of_series("signal", series, own, reach)
        fit = fit_reference(own, reference, neighbours.among(tested), rng, steps=1)
        pvalues[tested] = fit.pvalue
    shared = (benjamini_hochberg(pvalues[core]) <= _SHARED_LEVEL).any()
    return pvalues if shared else np.ones_like(pvalues)


def _shells(run: Run, neighbours: Neighbours) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which sites are in the first half, and which are too far from the other's cores to matter."""
    parts = csgraph.connected_components(neighbours.graph, directed=False)[1]
    if neighbours.any:
        starts = np.unique(parts, return_index=True)[1]
        steps = csgraph.dijkstra(neighbours.graph, indices=starts, unweighted=True, min_only=True)
        pairs = np.array(neighbours.graph.nonzero())
        one, other = (run.select(ends).cleaned() for ends in pairs[:, :: 1 + pairs.shape[1] // 500])
        # Smoothed noise's correlation falls as this to the squared distance. In a volume, a step
        # between shells may be as short as 1 / sqrt(3) voxels.
        adjacent = np.clip(np.median(np.sum(one * other, axis=1)), 1e-3, 0.999)
        gap = max(min(np.sqrt(3 * np.log(_UNRELATED) / np.log(adjacent)), steps.max() / 3), 1)
        phase = (steps / gap + 2 * parts) % 4
        first, core = (phase + 0.5) % 4 < 2, phase % 2 < 1
        if (core & first).any() and (core & ~first).any():
            return first, core
    return np.arange(len(parts)) % 2 == 0, np.ones(len(parts), bool)
