"""What the spectrum says about filters that were applied before the data arrived."""

import numpy as np
from scipy import fft, special

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.repair import filled, on_every_frame
from boldwarp.changepoints.segments import drift_terms
from boldwarp.changepoints.waves import DRIFT_DEGREE

_MOST_COLUMNS = 128
_BLINDED = 0.5  # a test that is left less than this share of a change cannot tell


def oversampling(series: Floats) -> int:
    """Return the k for which every k-th frame holds all that a low-pass filter has left.

    It is read from the median frequency of the first differences, which a weak wide-band part
    hardly moves. For white or autoregressive noise, however persistent, that is at least half the
    Nyquist frequency, and k is 1.

    >>> noise = np.random.default_rng(0).normal(size=(600, 4))
    >>> oversampling(noise), oversampling(fft.irfft(fft.rfft(noise, axis=0)[:80], 600, axis=0))
    (1, 4)
    """
    steps = np.diff(series, axis=0)
    steps -= steps.mean(axis=0)
    # A jump or spike would fill the empty band.
    bound = 4 * np.abs(steps).mean(axis=0)
    power = np.square(fft.dct(steps.clip(-bound, bound), axis=0)).sum(axis=1).cumsum()
    median = (np.searchsorted(power, power[-1] / 2) + 1) / len(power)
    return round(0.8 / median) if median < 0.38 else 1


def share_left(frames: Ints, removed: Floats) -> float:
    """Return the share of a typical step, beyond a drift, that regressing out `removed` left."""
    before = np.arange(1, len(frames) + 1)
    whole = before * (1 - before / len(frames))
    left, usual = (
        np.sum(whole - np.square(terms.cumsum(axis=0)).sum(axis=1))
        for terms in (drift_terms(frames, DRIFT_DEGREE, extra) for extra in (removed, None))
    )
    return float(left / usual)


def is_blind(series: Floats, frames: Ints, removed: Floats | None) -> bool:
    """Whether a filter or a regression has taken most of any change in the mean."""
    if removed is not None and share_left(frames, removed) < _BLINDED:
        return True
    some = series[:, :: -(-series.shape[1] // _MOST_COLUMNS)]
    return len(frames) >= 30 and _is_high_passed(filled(on_every_frame(some, frames)))


def _is_high_passed(series: Floats) -> bool:
    """Whether the slowest waves have far less power than the next, as after a high-pass filter.

    Those waves carry a change in the mean. The very slowest is ignored, as a linear detrend takes
    it. The power must fall below a half, and by more than chance allows. A task's rhythm is a
    narrow peak among the faster waves, so none of them counts for more than thrice their level.
    """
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
            if ratio < _BLINDED and special.fdtr(*sizes, ratio / 0.8) < 1e-3:
                return True
    return False
