"""A series as waves from slow to fast, and the spectra that its noise may have.

The waves of stationary noise are nearly independent, so each is as likely with either sign,
whatever the spectrum. Those of a step are not: their signs agree on where it is.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from boldwarp._utils.validation import Floats, Ints

DRIFT_DEGREE = 3
MOST_BINS = 256
_NARROWEST_BAND = 12  # waves
_PERSISTENCES = np.linspace(0, 1, 21)
_RHYTHM = 8  # a wave with this many times its neighbours' power is a rhythm, such as a task's


@dataclass(frozen=True)
class Waves:
    """Orthonormal `shapes` (n_waves, n_bins), with `numbers` of half cycles.

    Column t of `steps` holds the waves of a unit step whose first bin is t.
    """

    shapes: Floats
    numbers: Ints
    steps: Floats

    @property
    def n_bins(self) -> int:
        return self.shapes.shape[1]

    @property
    def drifts(self) -> np.ndarray:
        """Which waves are the polynomials."""
        return self.numbers <= DRIFT_DEGREE


def in_waves(series: Floats, detrend: bool) -> tuple[Floats, Waves, int]:
    """Average (n_times, ...) into bins; return its waves, their description and the bins' width."""
    width = -(-len(series) // MOST_BINS)
    waves = _waves(len(series) // width, detrend)
    return waves.shapes @ binned(series, width), waves, width


def binned(series: Floats | Ints, width: int) -> Floats:
    """Return the means of consecutive runs of `width` rows, without the remainder."""
    count = len(series) // width
    return series[: count * width].reshape(count, width, *series.shape[1:]).mean(axis=1)


@lru_cache(maxsize=32)
def _waves(n_bins: int, detrend: bool) -> Waves:
    """Polynomials first, so that a drift has few waves; then the axes of what they leave of a
    random walk, which are close to cosines.
    """
    drifts = np.linalg.qr(legvander(np.linspace(-1, 1, n_bins), DRIFT_DEGREE))[0]
    steps = np.tri(n_bins)
    rest = steps - drifts @ (drifts.T @ steps)
    others = np.linalg.eigh(rest @ rest.T)[1][:, :DRIFT_DEGREE:-1]
    shapes = np.vstack([drifts.T[1 + detrend :], others.T])
    shapes *= np.sign(shapes[:, :1])
    return Waves(shapes, np.arange(1 + detrend, n_bins), (shapes @ steps).astype(np.float32))


class Spectra(NamedTuple):
    """Three accounts of one series' power, each (n_waves,), which its signs do not affect.

    In `brief` the noise has no slow part, so that steps must explain any. In `slow` it has all the
    slow power that the series shows, and drifts. `between` drifts too, with less slow power.
    """

    brief: Floats
    between: Floats
    slow: Floats

    @classmethod
    def fit(cls, power: Floats, waves: Waves) -> "Spectra":
        """Follow the faster waves' `power` band by band, and fit a shape to the slower ones'."""
        edges, centres, shapes, costs = _families(int(waves.numbers[0]), waves.n_bins)
        bands = np.split(power, edges[:-1] - waves.numbers[0])[1:]
        levels = np.array([np.minimum(b, 12 * np.sort(b)[len(b) // 2]).mean() for b in bands])
        walk = np.sin(np.pi * centres / (2 * waves.n_bins)) ** 2
        levels, persistence = _steadied(levels + 1e-30, np.diff(edges), walk)
        # A band that a filter emptied holds only leakage, and must not outweigh the others. So no
        # spectrum falls faster than a step's own.
        levels = np.maximum.accumulate(levels * walk) / walk
        brief = np.exp(np.interp(np.log(waves.numbers), np.log(centres), np.log(levels)))
        free = ~waves.drifts
        shape = shapes[((power / brief)[free] @ (1 / shapes[:, free]).T + costs).argmin()]
        # Whatever the slowest waves happen to show, persistence goes on raising them.
        paces = np.sin(np.pi * waves.numbers / (2 * waves.n_bins)) ** 2
        rise = _inverse_spectrum(persistence, walk[0]) / _inverse_spectrum(persistence, paces)
        rhythms = np.where(waves.numbers >= edges[0], power / _RHYTHM, 0)
        floor = np.where(waves.drifts, power - 3 * brief * shape, rhythms)
        return cls(
            np.maximum(brief, rhythms),
            np.maximum(brief * np.maximum(shape / 6, shape**0.25), floor),
            np.maximum(brief * np.maximum(shape, rise), floor),
        )


def _steadied(levels: Floats, sizes: Ints, walk: Floats) -> tuple[Floats, float]:
    """Shrink the bands' levels towards an AR(1) spectrum, as far as chance explains the rest.

    Also returns its coefficient, which counts only as far as it fits.
    """
    errors = np.log(levels * _inverse_spectrum(_PERSISTENCES[:, None], walk))
    errors -= (errors @ sizes)[:, None] / sizes.sum()
    misfits = errors**2 @ sizes / 2
    best, trust = misfits.argmin(), len(sizes) / max(misfits.min(), len(sizes))
    return levels / np.exp(trust * errors[best]), trust * min(_PERSISTENCES[best], 0.8)


def _inverse_spectrum(persistence: Floats | float, walk: Floats) -> Floats:
    """That of AR(1) noise, from that of a random walk."""
    return (1 - persistence) ** 2 + 4 * persistence * walk


@lru_cache(maxsize=32)
def _families(first: int, n_bins: int) -> tuple[Ints, Floats, Floats, Floats]:
    """The bands' edges and centres; the shapes of slow noise, and their part of the deviance."""
    edges = [max(n_bins // 10, 5)]
    while edges[-1] + _NARROWEST_BAND * 3 // 2 < n_bins:
        edges.append(edges[-1] + max(min(edges[-1], n_bins // 5), _NARROWEST_BAND))
    edges = [*(edge for edge in edges if edge + _NARROWEST_BAND // 2 <= n_bins), n_bins]
    centres = np.sqrt(np.multiply(edges[:-1], edges[1:]))
    k, corners = np.arange(first, n_bins), np.geomspace(2, 2 * centres[0], 12)[:, None]
    k = np.minimum(k, centres[0])
    walks = np.sqrt((1 + (corners / k) ** 4) / (1 + (corners / centres[0]) ** 4))
    autoregressions = (corners**2 + centres[0] ** 2) / (corners**2 + k**2)
    shapes = np.vstack([np.ones(len(k)), autoregressions, walks, walks**2])
    costs = np.log(shapes[:, k > DRIFT_DEGREE]).sum(axis=1)
    costs[0] -= 2  # Akaike's allowance for the corner that a flat shape does without
    return np.array(edges), centres, shapes, costs
