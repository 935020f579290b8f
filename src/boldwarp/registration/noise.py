"""How noisy curves are, and whether they hold anything but noise.

Warping can make any two noise curves look alike, so the defaults first ask whether there is a
signal to align.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy.fft import dct, idct
from scipy.special import chdtrc, fdtrc

from boldwarp._utils.validation import Floats
from boldwarp.registration.scores import standardize

# Smoother curves than this AR(1) process count as signal, not as noise.
MAX_AUTOCORRELATION = 0.9
# The level of each test for a signal. Aligning noise is a false finding, so it is strict.
FALSE_ALARMS = 1e-3
ORDER = 6  # of the differences that measure noise
BANDS = (3, 12)  # the widths of a spectrum's peak and hump, in cosine coefficients


def noise_variance(curves: Floats, time: Floats, autocorrelation: float = 0.0) -> Floats:
    """Return each curve's AR(1) noise variance, from its observed samples on any grid.

    Divided differences of high order cancel a smooth signal and leave the noise (after Gasser,
    Sroka and Jennen-Steinmetz, 1986).
    """
    # Copies have the one array type that the kernel is compiled for.
    curves, time = np.array(curves, np.float64, order="C"), np.array(time, np.float64)
    return _noise_variance(curves, time, autocorrelation ** np.arange(ORDER + 1.0))


@njit(cache=True, nogil=True, error_model="numpy")
def _noise_variance(curves: Floats, time: Floats, correlations: Floats) -> Floats:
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
                _stencil(times[start : start + order + 1], correlations, stencils[start])
            difference = 0.0
            for k in range(order + 1):
                difference += stencils[start, k] * values[start + k]
            variances[row] += difference * difference / (n - order)
        known = n
    return variances


@njit(cache=True, nogil=True, error_model="numpy")
def _stencil(times: Floats, correlations: Floats, weights: Floats) -> None:
    """Write the weights of a divided difference, scaled so that unit noise gives variance 1."""
    n, scale, variance = len(times), 1 / (times[-1] - times[0]), 0.0
    for i in range(n):
        product = 1.0
        for k in range(n):
            product *= 1.0 if k == i else (times[i] - times[k]) * scale
        weights[i] = 1 / product
        for k in range(i + 1):
            variance += (1 if k == i else 2) * weights[i] * weights[k] * correlations[i - k]
    for i in range(n):
        weights[i] /= np.sqrt(variance)


def signal_to_noise(curves: Floats, time: Floats) -> Floats:
    """Return each non-constant curve's ratio of smooth to rough variance."""
    total = np.nanvar(curves, axis=1)
    return np.maximum(total / np.maximum(noise_variance(curves, time), 1e-16 * total) - 1, 0.01)


def residual_autocorrelation(residuals: Floats) -> float:
    """Return the AR(1) coefficient of `residuals`, read from their differences.

    Differences have lag-one correlation (coefficient - 1) / 2. Unlike the residuals themselves
    they are hardly touched by smooth misfit, or by the slow noise that warps have absorbed.
    """
    steps = np.diff(residuals)
    early, late = steps[:, :-1], steps[:, 1:]
    power = np.nansum((early**2 + late**2) / 2)
    coefficient = 1 + 2 * np.nansum(early * late) / power if power > 0 else 0.0
    return float(np.clip(coefficient, 0.0, MAX_AUTOCORRELATION))


def noise_spectrum(autocorrelation: Floats | float, n_times: int) -> Floats:
    """Return the variances of the orthonormal cosine coefficients of AR(1) noise of variance 1."""
    cosines = np.cos(np.pi * np.arange(n_times) / n_times)
    return (1 - autocorrelation**2) / (1 + autocorrelation**2 - 2 * autocorrelation * cosines)


@dataclass(frozen=True)
class ResidualNoise:
    """Each curve's AR(1) noise, read from what a fit of a level, a gain and a lag leaves.

    It is held as the variance of its `shocks`, whose estimate is independent of the coefficient's.
    """

    shocks: Floats
    autocorrelation: Floats

    @classmethod
    def fit(cls, residuals: Floats) -> Self:
        """Estimate the noise of standardised curves from their residuals (n_curves, n_times)."""
        n_times = residuals.shape[1]
        power = np.maximum(np.einsum("ij,ij->i", residuals, residuals), 1e-12)
        rho = np.einsum("ij,ij->i", residuals[:, 1:], residuals[:, :-1]) / power
        unbiased = rho + (2 + 4 * rho) / n_times
        shocks = power * (1 - np.clip(rho, 0.0, MAX_AUTOCORRELATION) ** 2) / max(n_times - 3, 1)
        return cls(shocks, np.clip(unbiased, 0.0, MAX_AUTOCORRELATION))

    def variance_along(self, direction: Floats) -> Floats:
        """Return the variance of each curve's inner product with `direction`."""
        return self.shocks * self._gain(direction, self.autocorrelation)

    def dof_along(self, direction: Floats) -> Floats:
        """Return that estimate's degrees of freedom (Satterthwaite), counting both its parts."""
        rho, n_times = self.autocorrelation, len(direction)
        doubt = np.sqrt((1 - rho**2) / n_times)
        swing = np.log(self._gain(direction, rho + doubt) / self._gain(direction, rho - doubt)) / 2
        return np.maximum(2 / (2 / n_times + swing**2), 3.0)

    @staticmethod
    def _gain(direction: Floats, autocorrelations: Floats) -> Floats:
        known = np.linspace(-0.5, 0.98, 75)
        gains = noise_spectrum(known[:, None], len(direction)) @ dct(direction, norm="ortho") ** 2
        return np.maximum(np.interp(autocorrelations, known, gains / (1 - known**2)), 1e-280)


def draw_noise(shape: tuple[int, ...], autocorrelation: float, rng: np.random.Generator) -> Floats:
    """Return noise with exactly the spectrum of an AR(1) process of variance 1, on the last axis.

    Only the signs are random. A Gaussian draw that happened to be weak at the few frequencies that
    warps can absorb would make warping look useful.
    """
    scales = np.sqrt(noise_spectrum(autocorrelation, shape[-1]))
    return idct(scales * rng.choice([-1.0, 1.0], shape), norm="ortho")


def scramble(curves: Floats, rng: np.random.Generator) -> Floats:
    """Return surrogates with each curve's own spectrum but independent timing.

    The signs of the cosine coefficients are randomised. Unlike Fourier phases (Theiler et al.,
    1992), they do not treat the step between a curve's two ends as roughness.
    """
    return idct(dct(curves) * rng.choice([-1.0, 1.0], curves.shape))


def shared_signal_pvalue(curves: Floats) -> float:
    """Return a bound on the chance that independent noise has as large a mean as `curves`.

    It is Chernoff's bound over all the surrogates that `scramble` can make, so it holds whatever
    the spectrum of the noise.
    """
    coefficients = dct(standardize(curves), norm="ortho")
    variances, observed = (coefficients**2).sum(axis=0), np.sum(coefficients.sum(axis=0) ** 2)
    tilts = np.linspace(0, 0.5, 50, endpoint=False) / variances.max()
    bounds = -tilts * observed - np.log1p(-2 * np.outer(tilts, variances)).sum(axis=1) / 2
    return float(np.exp(bounds.min()))


def structure_pvalue(curves: Floats) -> float:
    """Return the p-value of "each curve is AR(1) noise" against more power in some octave.

    It is a likelihood-ratio test on the mean spectrum (Whittle, 1953).
    """
    n_curves, n_times = curves.shape
    power = (dct(standardize(curves), norm="ortho")[:, 1:] ** 2).mean(axis=0)
    orders = np.arange(1, n_times)
    rho = np.linspace(-MAX_AUTOCORRELATION, MAX_AUTOCORRELATION, 181)[:, None]
    spectra = noise_spectrum(rho, n_times)[:, 1:]
    misfit = np.log((power / spectra).mean(axis=1)) + np.log(spectra).mean(axis=1)
    ratios = power / spectra[misfit.argmin()]
    octaves = np.log2(orders + 1).astype(int) - 1
    sizes = np.bincount(octaves)
    levels = np.bincount(octaves, ratios / ratios.mean()) / sizes
    deviance = -n_curves * sizes @ np.log(np.maximum(levels, 1e-300))
    return float(chdtrc(max(len(sizes) - 1, 1), deviance))


def excess_pvalues(curves: Floats, others: Floats) -> Floats:
    """Return each curve's p-value of "it has the spectrum of `others`" against a peak or a hump."""
    power, usual = (dct(standardize(x))[:, 1:] ** 2 for x in (curves, others))
    sums = np.cumsum(np.pad(power / np.maximum(usual.mean(axis=0), 1e-12), [(0, 0), (1, 0)]), 1)
    pvalues, size = np.ones(len(curves)), power.shape[1]
    for width in (width for width in BANDS if 2 * width < size):
        band, rest = (sums[:, width:] - sums[:, :-width]).max(axis=1), size - width
        excess = band / width / np.maximum((sums[:, -1] - band) / rest, 1e-300)
        n_tests = len(BANDS) * rest / np.sqrt(width)  # overlapping bands count for less
        pvalues = np.minimum(pvalues, n_tests * fdtrc(width, rest, excess))
    return pvalues
