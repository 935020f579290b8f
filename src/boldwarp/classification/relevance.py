"""Which sites and edges drive a classifier's decisions.

A classifier's weights also load on sites that merely cancel noise. Correlations of the data with
its output do not (Haufe et al., 2014), and they serve for any classifier.
"""

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.classification.filters import coarsen, time_shapes
from boldwarp.stats.principal import BLOCK_VALUES, principal_axes


def decision_maps(curves: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each site's relevance, each score's pattern over sites, and the patterns' time course.

    `scores` is (n_samples, n_scores), held out. Relevance is the root of the squared correlation of
    a site with the scores, averaged over the curves' main time courses, less the 1 / (n - 1) due to
    chance. A pattern is the signed correlation along the one course that carries most of it.
    """
    n, n_sites, n_times = curves.shape
    width = max(BLOCK_VALUES // (n * n_times), 1)
    blocks = [curves[:, first : first + width] for first in range(0, n_sites, width)]
    shapes = time_shapes(_unit_sized(curves[:, :: -(-len(blocks) // 4)]))
    main = np.hstack([correlations(scores, _unit_sized(block) @ shapes) for block in blocks])
    relevance = np.sqrt(np.maximum((main**2).mean(axis=(0, 2)) - 1 / (n - 1), 0.0))
    pointwise = np.hstack([correlations(scores, block) for block in blocks]).reshape(-1, n_times)
    course = principal_axes(pointwise, np.zeros(n_times), np.ones(n_times), 1)[1][0]
    patterns = np.hstack([correlations(scores, _centred(block) @ course) for block in blocks])
    return relevance, patterns, course


def correlations(scores: Floats, values: Floats) -> Floats:
    """Return the correlation over samples of each score with each value, (n_scores, ...)."""
    return np.tensordot(_standardised(scores).T, _standardised(values), 1)


def _unit_sized(curves: Floats) -> Floats:
    coarse = coarsen(_centred(curves))
    return coarse / (np.sqrt((coarse**2).mean(axis=(0, 2), keepdims=True)) + 1e-100)


def _centred(values: Floats) -> Floats:
    """Less their mean over the samples, which a missing value is taken to equal."""
    seen = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    return np.nan_to_num(values - np.nansum(values, axis=0, dtype=float) / seen, copy=False)


def _standardised(values: Floats) -> Floats:
    centred = _centred(values)
    length = np.sqrt(np.einsum("i...,i...->...", centred, centred))
    return centred / np.where(length > 0, length, 1.0)
