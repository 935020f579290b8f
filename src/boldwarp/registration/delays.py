"""The one meaning of a curve's delay: warp(t) - t, averaged where the template is steep.

Only there does a curve tell its timing. To first order, this average is also the shift of the
template that fits the curve best, so it agrees with a lag found by correlation.
"""

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import trapezoid_weights


def delay_weights(template: Floats, time: Floats) -> Floats:
    """Return the template's squared slope as weights on `time` that sum to 1.

    `template` is (n_times,) or (n_channels, n_times), and should be free of noise. A flat one
    weighs all times alike.
    """
    steepness = (np.gradient(np.atleast_2d(template), time, axis=1) ** 2).sum(axis=0)
    weights = (steepness if steepness.any() else 1.0) * trapezoid_weights(time)
    return weights / weights.sum()


def mean_delay(warps: Floats, template: Floats, time: Floats) -> Floats:
    """Return the delay of each of `warps` (..., n_times). Positive is later than the template.

    >>> time = np.arange(5.0)
    >>> float(mean_delay(time + [0, 0.5, 0.5, 0.5, 0], np.array([0.0, 0, 1, 0, 0]), time))
    0.5
    """
    return (warps - time) @ delay_weights(template, time)
