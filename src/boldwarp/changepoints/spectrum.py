"""What the spectrum says about filters that were applied before the data arrived."""

import math

import numpy as np
from scipy import fft, special

from boldwarp._utils.validation import Floats, Ints

_MOST_COLUMNS = 256


def filled(series: Floats, frames: Ints) -> Floats:
    """Return the rows at `frames` on an even grid, with straight lines across the gaps."""
    grid = np.arange(frames[0], frames[-1] + 1)
    if len(grid) == len(frames):
        return series
    return np.column_stack([np.interp(grid, frames, column) for column in series.T])


def oversampling(series: Floats) -> int:
    """Return the k for which every k-th frame holds all that a low-pass filter has left.

    The band is that which holds 95% of the first differences' variance. For white or autoregressive
    noise, however persistent, it reaches almost to the Nyquist frequency, and k is 1.

    >>> noise = np.random.default_rng(0).normal(size=(600, 4))
    >>> oversampling(noise), oversampling(fft.irfft(fft.rfft(noise, axis=0)[:80], 600, axis=0))
    (1, 4)
    """
    steps = np.diff(series, axis=0)
    steps -= steps.mean(axis=0)
    # A jump or spike would fill the empty band.
    bound = 4 * np.abs(steps).mean(axis=0)
    power = np.square(fft.dct(steps.clip(-bound, bound), axis=0)).sum(axis=1).cumsum()
    band = (np.searchsorted(power, 0.95 * power[-1]) + 1) / len(power)
    return math.ceil(1 / band - 0.15)


def is_high_passed(series: Floats) -> bool:
    """Whether the slowest waves have far less power than the next, as after a high-pass filter.

    Those waves carry a change in the mean. The very slowest is ignored, as a linear detrend takes
    it. The power must fall below a quarter, and by more than chance allows. A task's rhythm is a
    narrow peak among the faster waves, so none of them counts for more than thrice their level.
    """
    series = series[:, :: -(-series.shape[1] // _MOST_COLUMNS)]
    series = (series - series.mean(axis=0)) / series.std(axis=0)
    independent = series.shape[1] ** 2 / np.square(series.T @ series / len(series)).sum()
    median_to_mean = independent / special.chdtri(independent, 0.5)
    # Regression on slow waves empties the plain transform. A recursive filter leaves transients at
    # both ends, which only a taper hides; the taper also halves the degrees of freedom.
    for taper, freedom in ((np.ones(len(series)), 1.0), (np.hanning(len(series)), 0.5)):
        level = taper @ series / taper.sum()
        power = np.square(fft.dct(taper[:, None] * (series - level), axis=0)).mean(axis=1)
        for last in (3, 4, 6, 9, 14):
            slow, faster = power[2 : last + 1], power[last + 3 : 2 * last + 16]
            ratio = slow.mean() / np.minimum(faster, 3 * median_to_mean * np.median(faster)).mean()
            sizes = freedom * independent * np.array([len(slow), len(faster)])
            if ratio < 0.25 and special.fdtr(*sizes, ratio) < 1e-3:
                return True
    return False
