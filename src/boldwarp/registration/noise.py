"""How noisy curves are, and whether they hold anything but noise.

Warping can make any two noise curves look alike, so the defaults first ask whether there is a
signal to align.
"""

import numpy as np
from numba import njit
from scipy.special import fdtrc

from boldwarp._utils.validation import Floats
from boldwarp.registration.scores import standardize
from boldwarp.registration.templates import centred, units
from boldwarp.stats.spectra import to_cosines

# The level of each test for a signal. Aligning noise is a false finding, so it is strict.
FALSE_ALARMS = 1e-3
ORDER = 6  # of the differences that measure noise


def noise_variance(curves: Floats, time: Floats) -> Floats:
    """Return the variance of each curve's rough noise, from its observed samples on any grid.

    Divided differences of high order cancel a smooth signal and leave the noise (after Gasser,
    Sroka and Jennen-Steinmetz, 1986).
    """
    # Copies have the one array type that the kernel is compiled for.
    rows = np.array(curves, np.float64, order="C").reshape(-1, len(time))
    return _noise_variance(rows, np.array(time, np.float64)).reshape(curves.shape[:-1])


@njit(cache=True, nogil=True, error_model="numpy")
def _noise_variance(curves: Floats, time: Floats) -> Floats:
    variances, stencils = np.zeros(len(curves)), np.empty((len(time), ORDER + 1))
    times, values, known = np.zeros(len(time)), np.empty(len(time)), 0
    for row, curve in enumerate(curves):
        n, same = 0, True
        for i in range(len(time)):
            if not np.isnan(curve[i]):
                same &= times[n] == time[i]
                times[n], values[n], n = time[i], curve[i], n + 1
        order = min(ORDER, n // 2)
        for start in range(n - order):
            if not (same and n == known):  # neighbouring curves mostly have the same gaps
                _stencil(times[start : start + order + 1], stencils[start])
            difference = 0.0
            for k in range(order + 1):
                difference += stencils[start, k] * values[start + k]
            variances[row] += difference * difference / (n - order)
        known = n
    return variances


@njit(cache=True, nogil=True, error_model="numpy")
def _stencil(times: Floats, weights: Floats) -> None:
    """Write the weights of a divided difference, scaled so that unit noise gives variance 1."""
    n, scale, variance = len(times), 1 / (times[-1] - times[0]), 0.0
    for i in range(n):
        product = 1.0
        for k in range(n):
            product *= 1.0 if k == i else (times[i] - times[k]) * scale
        weights[i] = 1 / product
        variance += weights[i] * weights[i]
    for i in range(n):
        weights[i] /= np.sqrt(variance)


def signal_to_noise(curves: Floats, time: Floats) -> Floats:
    """Return the ratio of smooth to rough variance of curves (n_curves, n_channels, n_times)."""
    counts = np.maximum(np.count_nonzero(~np.isnan(curves), axis=-1), 1)
    total = (np.nansum(centred(curves) ** 2, axis=-1) / counts).sum(axis=1)
    rough = noise_variance(curves, time).sum(axis=1)
    return np.maximum(total / np.maximum(rough, 1e-16 * total + 1e-300) - 1, 0.01)


def shared_signal_pvalue(curves: Floats) -> float:
    """Return a bound on the chance that independent noise has as large a mean as `curves`.

    It is Chernoff's bound over all the surrogates that `spectra.scramble` can make, so it holds
    whatever the spectrum of the noise. Curves are (n_curves, n_channels, n_times).
    """
    coefficients = to_cosines(units(curves)).reshape(len(curves), -1)
    variances, observed = (coefficients**2).sum(axis=0), np.sum(coefficients.sum(axis=0) ** 2)
    tilts = np.linspace(0, 0.5, 50, endpoint=False) / variances.max()
    bounds = -tilts * observed - np.log1p(-2 * np.outer(tilts, variances)).sum(axis=1) / 2
    return float(np.exp(bounds.min()))


def rhythm_pvalue(curves: Floats, n_cycles: float) -> float:
    """Return the p-value of "no rhythm" in complete, even `curves` that span `n_cycles` periods.

    Whatever their phases, rhythmic curves have a peak in their mean spectrum. It must stand above
    the frequencies on both sides, which a slope or the edge of a filter cannot bring about.
    """
    rows = standardize(curves.reshape(-1, curves.shape[-1]))
    power = np.mean(to_cosines(rows) ** 2, axis=0)
    offsets = np.arange(float(len(power))) - 2 * n_cycles
    offsets[0] = np.inf  # the level was removed
    peak, *sides = (power[np.abs(offsets - middle) < 1.5] for middle in (0, -3, 3))
    if not all(len(band) for band in (peak, *sides)):
        return 1.0
    return max(
        float(fdtrc(len(rows) * len(peak), len(rows) * len(side), peak.mean() / side.mean()))
        for side in sides
    )
