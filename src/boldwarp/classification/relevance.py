"""Which sites drive a classifier's decisions.

A classifier's weights also load on sites that merely cancel noise. Correlations of the data with
its output do not (Haufe et al., 2014), and they serve for any classifier.
"""

import numpy as np

from boldwarp.validation import Floats


def decision_maps(curves: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each site's relevance, each score's pattern over sites, and the patterns' time course.

    `scores` is (n_samples, n_scores), held out. Relevance is the root of the squared correlation of
    a site's values with the scores, averaged over time, less the 1 / (n - 1) due to chance. A
    pattern is the signed correlation along the one time course that carries most of it.
    """
    n, n_sites, n_times = curves.shape
    units = _standardised(scores)
    correlations = (units.T @ _standardised(curves).reshape(n, -1)).reshape(-1, n_sites, n_times)
    relevance = np.sqrt(np.maximum((correlations**2).mean(axis=(0, 2)) - 1 / (n - 1), 0.0))
    course = np.linalg.svd(correlations.reshape(-1, n_times), full_matrices=False)[2][0]
    course *= np.sign(course[np.abs(course).argmax()])
    return relevance, units.T @ _standardised(np.nan_to_num(_centred(curves)) @ course), course


def _centred(values: Floats) -> Floats:
    seen = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    return values - np.nansum(values, axis=0, dtype=float) / seen


def _standardised(values: Floats) -> Floats:
    """Centred, and of length 1 over the samples; a missing value counts as the mean."""
    centred = np.nan_to_num(_centred(values), copy=False)
    length = np.sqrt(np.einsum("i...,i...->...", centred, centred))
    return centred / np.where(length > 0, length, 1.0)
