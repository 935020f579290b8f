"""Resting-state noise: a smooth field plus networks, with a choice of temporal laws."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from boldwarp._utils.validation import Floats

TR = 2.0
_NETWORKS = 8
_NEIGHBOUR_CORRELATION = 0.6

Shape = tuple[int, int]


def autoregressive(
    rng: np.random.Generator, shape: Shape, coefficient: float | Floats, gain: Floats | float = 1.0
) -> Floats:
    """Independent stationary AR(1) columns of variance 1, with innovations times `gain`."""
    return autocorrelated(rng.standard_normal(shape) * gain, coefficient)


def autocorrelated(series: Floats, coefficient: float | Floats) -> Floats:
    """Turn columns of white noise, in place, into stationary AR(1) noise of the same variance."""
    series[1:] *= np.sqrt(1 - np.square(coefficient))
    for t in range(1, len(series)):
        series[t] += coefficient * series[t - 1]
    return series


def _blend(
    rng: np.random.Generator, shape: Shape, share: float, slow: float, fast: float
) -> Floats:
    parts = autoregressive(rng, shape, slow), autoregressive(rng, shape, fast)
    return np.sqrt(share) * parts[0] + np.sqrt(1 - share) * parts[1]


def _mixed(rng: np.random.Generator, shape: Shape) -> Floats:
    return autoregressive(rng, shape, rng.uniform(0, 0.8, shape[1]))


def _heavy_tailed(rng: np.random.Generator, shape: Shape) -> Floats:
    return autoregressive(rng, shape, 0.3, np.sqrt(3 / rng.chisquare(5, (shape[0], 1))))


def _drifting(rng: np.random.Generator, shape: Shape) -> Floats:
    drift = np.outer(np.linspace(-1, 1, shape[0]), rng.standard_normal(shape[1]))
    return autoregressive(rng, shape, 0.3) + drift


def _filtered(rng: np.random.Generator, shape: Shape, band: float | list[float]) -> Floats:
    from scipy import signal

    kind = "bandpass" if isinstance(band, list) else "lowpass"
    sections = signal.butter(5, band, kind, fs=1 / TR, output="sos")
    series = signal.sosfiltfilt(sections, autoregressive(rng, shape, 0.3), axis=0)
    return series / series.std()


def _volatile(rng: np.random.Generator, shape: Shape, shared: bool) -> Floats:
    level = autoregressive(rng, (shape[0], 1 if shared else shape[1]), 0.8)
    return autoregressive(rng, shape, 0.3) * np.exp(0.25 * level - 0.25**2)


NOISES: dict[str, Callable[[np.random.Generator, Shape], Floats]] = {
    "iid": partial(autoregressive, coefficient=0.0),
    "ar0.3": partial(autoregressive, coefficient=0.3),
    "ar0.6": partial(autoregressive, coefficient=0.6),
    "ar0.8": partial(autoregressive, coefficient=0.8),
    "ar+white": partial(_blend, share=0.5, slow=0.8, fast=0.0),
    "heavy-tailed": _heavy_tailed,
    "drifting": _drifting,
    "low-passed": partial(_filtered, band=0.1),
    "band-passed": partial(_filtered, band=[0.01, 0.1]),
    "two-timescale": partial(_blend, share=0.2, slow=0.9, fast=0.3),
    "mixed": _mixed,
    "shared-volatility": partial(_volatile, shared=True),
    "separate-volatility": partial(_volatile, shared=False),
}


def blob(rng: np.random.Generator, side: int) -> Floats:
    """A Gaussian bump of height 1 and a sixth of the cube wide, away from the cube's faces."""
    centre = rng.uniform(0.2, 0.8, (3, 1)) * (side - 1)
    profiles = np.exp(-0.5 * ((np.arange(side) - centre) / (side / 6)) ** 2)
    return reduce(np.multiply.outer, profiles)


def resting_noise(rng: np.random.Generator, noise: str, n_times: int, side: int = 10) -> Floats:
    """Return volumes (n_times, side, side, side) with no change in them.

    A separable field of variance 1, with correlation 0.6 per voxel step, is added to eight networks
    of two blobs each, so the sum is not separable. Every source follows the law `noise`.

    >>> resting_noise(np.random.default_rng(0), "ar0.3", 50, side=4).shape
    (50, 4, 4, 4)
    """
    sources = NOISES[noise](rng, (n_times, side**3 + _NETWORKS))
    steps = np.abs(np.subtract.outer(np.arange(side), np.arange(side)))
    root = np.linalg.cholesky(_NEIGHBOUR_CORRELATION**steps)
    field = root @ (sources[:, _NETWORKS:].reshape(-1, side) @ root.T).reshape(-1, side, side)
    field = (root @ field.reshape(n_times, side, -1)).reshape(n_times, -1)
    networks = np.array([(blob(rng, side) + blob(rng, side)).ravel() for _ in range(_NETWORKS)])
    return (field + sources[:, :_NETWORKS] @ networks).reshape(n_times, side, side, side)


def shift_pattern(rng: np.random.Generator, volumes: Floats) -> Floats:
    """A blob whose size is one standard deviation of `volumes` projected on it."""
    pattern = blob(rng, volumes.shape[1])
    pattern /= np.linalg.norm(pattern)
    return pattern * np.tensordot(volumes, pattern, 3).std()
