"""Which sites drive a classifier's decisions.

A classifier's weights also load on sites that merely cancel noise. Correlations of the data with
its output do not (Haufe et al., 2014), and they serve for any classifier.
"""

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.classification.filters import coarsen, time_shapes


def decision_maps(curves: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each site's relevance, each score's pattern over sites, and the patterns' time course.

    `scores` is (n_samples, n_scores), held out. Relevance is the root of the squared correlation of
    a site with the scores, averaged over the curves' main time courses, less the 1 / (n - 1) due to
    chance. A pattern is the signed correlation along the one course that carries most of it.
    """
    n, _, n_times = curves.shape
    units, departures = _standardised(scores), _centred(curves)
    coarse = coarsen(departures)
    coarse /= np.sqrt((coarse**2).mean(axis=(0, 2), keepdims=True)) + 1e-100
    main = np.tensordot(units.T, _standardised(coarse @ time_shapes(coarse)), 1)
    relevance = np.sqrt(np.maximum((main**2).mean(axis=(0, 2)) - 1 / (n - 1), 0.0))
    correlations = np.tensordot(units.T, _standardised(departures), 1).reshape(-1, n_times)
    course = np.linalg.svd(correlations, full_matrices=False)[2][0]
    course *= np.sign(course[np.abs(course).argmax()])
    return relevance, units.T @ _standardised(departures @ course), course


def _centred(values: Floats) -> Floats:
    """Less their mean over the samples, which a missing value is taken to equal."""
    seen = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    return np.nan_to_num(values - np.nansum(values, axis=0, dtype=float) / seen, copy=False)


def _standardised(values: Floats) -> Floats:
    centred = _centred(values)
    length = np.sqrt(np.einsum("i...,i...->...", centred, centred))
    return centred / np.where(length > 0, length, 1.0)
