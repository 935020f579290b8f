"""How much less the curves say than the likelihood assumes.

It takes their innovations for independent values of one size. Real ones are shared by neighbours,
crowd into the band that a filter left, or into the moments at which the curves' shapes differ. Each
of these makes the noise repeat, and warps would chase it.
"""

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.registration.scores import standardize
from boldwarp.stats.spectra import to_cosines


def repeats(innovations: Floats) -> float:
    """Return how many of `innovations` (n_curves, n_times) are worth one independent value.

    >>> noise = np.random.default_rng(0).normal(size=(40, 200))
    >>> round(repeats(noise)), round(repeats(noise[np.arange(40) // 2]))
    (1, 2)
    """
    units, (n_curves, n_times) = standardize(innovations), innovations.shape
    crowding = _unevenness(to_cosines(units)[:, 1:]) * _unevenness(units)
    products = units @ units.T if n_curves < n_times else units.T @ units
    # A curve's summed squared correlations with all curves, less what chance gives.
    sharing = np.sum(products**2) / n_curves - (n_curves - 1) * crowding / (n_times - 1)
    return crowding * max(float(sharing), 1.0)


def _unevenness(values: Floats) -> float:
    """The mean of variance^2 along the last axis, over that for an even variance.

    Neighbours' products stand in for squares, which their own sampling error would inflate.
    """
    variances = np.mean(values**2, axis=0)
    return max(float(np.mean(variances[1:] * variances[:-1]) / (variances.mean() ** 2 or 1.0)), 1.0)
