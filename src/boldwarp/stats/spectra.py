"""The spectrum of noise, and surrogates that share it.

Real noise is filtered, has slow waves and is shared between curves, so no form such as AR(1) is
assumed. All is done on orthonormal cosine coefficients, which are nearly independent for any
stationary noise and, unlike Fourier's, do not take the step between a curve's ends for roughness.
A spectrum is the variance of each coefficient; coefficient k has k / 2 cycles in the record.
"""

import numpy as np
from scipy.fft import dct, idct
from scipy.ndimage import gaussian_filter1d

from boldwarp._utils.validation import Floats

_COEFFICIENTS_PER_KNOT, _MOST_KNOTS = 12, 24
_REFITS, _STEPS, _TRACE = 4, 12, 0.01
# Noise is measured this many coefficients (a standard deviation) around a signal's frequencies.
_BAND, _LEAST_FREEDOM = 7.0, 22.0
_DEPTH = 1e-10  # no spectrum falls below this share of its mean


def to_cosines(curves: Floats) -> Floats:
    """Return the orthonormal cosine coefficients along the last axis."""
    return dct(curves, norm="ortho")


def from_cosines(coefficients: Floats) -> Floats:
    """Undo `to_cosines`."""
    return idct(coefficients, norm="ortho")


def span(columns: Floats, weights: Floats | None = None) -> Floats:
    """Return orthonormal columns that span `columns`, which may repeat or differ in scale.

    Each row is first multiplied by its entry in `weights`, and a column that they erase is dropped.
    """
    sizes = np.linalg.norm(columns, axis=0)
    if not sizes.any():
        return columns[:, :0]
    units = columns[:, sizes > 0] / sizes[sizes > 0]
    if weights is not None:
        units = units * (weights / weights.max())[:, None]
    left, values, _ = np.linalg.svd(units, full_matrices=False)
    return left[:, values > 1e-7]


def noise_spectrum(curves: Floats, design: Floats | None = None) -> Floats:
    """Return the smooth spectrum (n_times,) of the noise in complete `curves` (n, n_times).

    The noise is what each curve's own fit of `design` (n_times, k) leaves; by default that is a
    constant. The freedom that the fit takes at each frequency is allowed for, as in restricted
    maximum likelihood.

    >>> noise = np.random.default_rng(0).normal(0, 2, (400, 100))
    >>> bool(np.allclose(noise_spectrum(noise), 4, rtol=0.2))
    True
    """
    n_times = curves.shape[1]
    columns = to_cosines(np.ones((1, n_times)) if design is None else design.T).T
    coefficients = to_cosines(np.asarray(curves, dtype=float))
    spectrum: Floats = np.ones(n_times)
    for _ in range(_REFITS):
        scales = np.sqrt(spectrum)
        basis, white = span(columns, 1 / scales), coefficients / scales
        power = np.mean((white - white @ basis @ basis.T) ** 2, axis=0) * spectrum
        if not power.any():
            return np.full(n_times, np.finfo(float).tiny)
        spectrum = smooth_spectrum(power, np.maximum(1 - np.sum(basis**2, axis=1), 0))
    return spectrum


def smooth_spectrum(power: Floats, freedom: Floats | None = None) -> Floats:
    """Return the smooth spectrum behind `power`, a mean of squared cosine coefficients.

    `freedom` is the share of the noise that a fit has left in each coefficient (by default, all).
    The spectrum's logarithm is a linear spline, finest at low frequencies, fitted by Whittle's
    likelihood, so it can follow the steep edge of a filter.

    >>> steep = np.exp(-np.arange(200) / 15)
    >>> bool(np.allclose(smooth_spectrum(steep) / steep, 1, atol=0.1))
    True
    """
    hats, freedom = _hats(len(power)), np.ones(len(power)) if freedom is None else freedom
    spectrum = np.full(len(power), max(power.sum() / max(freedom.sum(), 1e-9), 1e-300))
    floor = _DEPTH * spectrum[0]
    for _ in range(_STEPS):
        # A trace of an imagined coefficient holds a knot in place where the fit has left nothing.
        ratios = (hats @ (power / spectrum) + _TRACE) / (hats @ freedom + _TRACE)
        spectrum = np.maximum(spectrum * np.exp(np.log(ratios) @ hats), floor)
    return spectrum


def _hats(n_times: int) -> Floats:
    """Piecewise linear functions (n_knots, n_times) that sum to one."""
    n_knots = int(np.clip(n_times // _COEFFICIENTS_PER_KNOT, 3, _MOST_KNOTS))
    position = np.linspace(0, 1, n_times) ** (2 / 3) * (n_knots - 1)
    return np.maximum(1 - np.abs(position - np.arange(n_knots)[:, None]), 0)


def band_of(power: Floats, freedom: Floats | None = None) -> Floats:
    """Return weights on the coefficients at and around those where a signal has `power`.

    A mean of squared residuals with these weights is the noise that this signal must beat. It holds
    even for a curve whose spectrum is not the one that was assumed. Given the `freedom` that a fit
    leaves in each coefficient, a band that holds too little of it, as at the slow end, is widened.
    """
    band = gaussian_filter1d(power, _BAND, axis=-1, mode="reflect")
    for width in _BAND * 1.25 ** np.arange(1, 6) if freedom is not None else ():
        if not (narrow := (band @ freedom) ** 2 < _LEAST_FREEDOM * (band**2 @ freedom)).any():
            break
        wider = gaussian_filter1d(power, width, axis=-1, mode="reflect")
        band = np.where(narrow[..., None], wider, band)
    return band


def draw_noise(spectrum: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Return independent curves of `shape` (..., n_times) with exactly this `spectrum`.

    Only the signs are random. A Gaussian draw could happen to be weak at the few frequencies that
    a method is sensitive to.
    """
    return from_cosines(np.sqrt(spectrum) * rng.choice([-1.0, 1.0], shape))


def scramble(curves: Floats, rng: np.random.Generator, *, together: bool = False) -> Floats:
    """Return surrogates with each curve's own spectrum but a new timing.

    With `together`, all curves get the same random signs, so what they share is kept too.

    >>> curves = np.random.default_rng(0).normal(size=(3, 50))
    >>> new = scramble(curves, np.random.default_rng(1), together=True)
    >>> bool(np.allclose(new @ new.T, curves @ curves.T))
    True
    """
    signs = rng.choice([-1.0, 1.0], curves.shape[-1:] if together else curves.shape)
    return from_cosines(to_cosines(curves) * signs)
