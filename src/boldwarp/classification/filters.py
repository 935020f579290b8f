"""Linear filters that bring out the response that samples share. None of them sees a label."""

import math

import numpy as np
from scipy.linalg import eigh, qr

from boldwarp._utils.validation import Floats, Ints
from boldwarp.stats.connectivity import TangentSpace, shrunk_covariance

_MOST_TIMES = 128
_N_SHAPES = 12
_MOST_SITES = 200  # that one region's mean draws on
_MOST_FOUND_REGIONS = 4
_N_RESPONSES = 8


def coarsen(curves: Floats) -> Floats:
    """Return long curves averaged in bins, and others as they are."""
    n_times = curves.shape[-1]
    if n_times <= _MOST_TIMES:
        return curves
    width = math.ceil(n_times / _MOST_TIMES)
    sums = curves[..., ::width].copy()
    for offset in range(1, width):
        later = curves[..., offset::width]
        sums[..., : later.shape[-1]] += later
    sums /= np.bincount(np.arange(n_times) // width)
    return sums


def time_shapes(curves: Floats) -> Floats:
    """Return the few time courses along which curves vary most, (n_times, n_shapes)."""
    flat, time = curves.reshape(-1, curves.shape[2]), np.linspace(0, _N_SHAPES, curves.shape[2])
    covariance = (flat.T @ flat).astype(float) / len(flat)
    # White noise would leave the choice to chance; this tips it towards smooth courses.
    smooth = 0.2 * np.exp(-0.5 * (time - time[:, None]) ** 2)
    tipped = covariance + smooth * np.trace(covariance) / time.size
    shapes = np.linalg.eigh(tipped)[1][:, -_N_SHAPES:]
    # A nuisance such as each sample's own baseline must not drown the rest.
    powers = np.einsum("tk,tk->k", shapes, covariance @ shapes)
    return shapes / np.sqrt(np.maximum(powers, 5 * np.median(powers)) + 1e-12)


def nonzero_axes(rows: Floats) -> tuple[Floats, Floats]:
    """Return the non-zero eigenvalues of rows'rows and their vectors, by the smaller product."""
    wide = len(rows) < rows.shape[1]
    powers, axes = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = powers > max(np.finfo(rows.dtype).eps ** (2 / 3) * powers[-1], 1e-20)
    powers, axes = powers[kept], axes[:, kept]
    return powers, rows.T @ (axes / np.sqrt(powers)) if wide else axes


def region_weights(evoked: Floats, noise: Floats, sites: Ints) -> tuple[Ints, Floats]:
    """Return sites, and the weights whose sum over them has the most response for its noise.

    `evoked` is the mean over samples, (n_sites, n_times), and `noise` the departures from it. The
    weights maximise w'EE'w / w'Nw (xDAWN; Rivet et al., 2009). Where every site responds alike
    they are the generalised least-squares mean, N⁻¹1. The weighted noise has variance 1.
    """
    response = evoked[sites] - evoked[sites].mean(axis=1, keepdims=True)
    best = np.argsort(-(response**2).sum(axis=1), kind="stable")[:_MOST_SITES]
    rows = noise[:, sites[best]].mT.reshape(-1, best.size)
    signal, top = response[best] @ response[best].T, [best.size - 1] * 2
    weights = eigh(signal, shrunk_covariance(rows), subset_by_index=top)[1][:, 0]
    return sites[best], weights if weights @ signal.sum(axis=1) >= 0 else -weights


class EvokedCovariance:
    """How a sample's clearest responses vary with each other and with their mean over `signals`.

    The responses come from xDAWN filters, and their covariance is taken to the tangent space, as
    is usual for evoked potentials (Congedo et al., 2017), but with one mean for all classes.
    """

    def __init__(self, signals: Floats) -> None:
        centred = signals - signals.mean(axis=2, keepdims=True)
        evoked = centred.mean(axis=0, dtype=float)
        axes = eigh(evoked @ evoked.T, shrunk_covariance(moments(centred)))[1]
        self.filters = axes[:, -_N_RESPONSES:].T
        means = self.filters @ evoked
        self.means = means / (means.std(axis=1, keepdims=True) + 1e-6)
        self.tangents = TangentSpace(self._beside_means(signals), standardised=False)

    def __call__(self, signals: Floats) -> Floats:
        return self.tangents(self._beside_means(signals))

    def _beside_means(self, signals: Floats) -> Floats:
        return np.array([np.vstack([self.means, self.filters @ sample]) for sample in signals])


def find_regions(evoked: Floats, n_samples: int) -> list[Ints]:
    """Group the sites by the shape of their mean curve; `evoked` is in units of the noise."""
    response = evoked - evoked.mean(axis=1, keepdims=True)
    strengths, shapes = np.linalg.eigh(response.T @ response)
    # Twice the largest singular value that the mean of white noise would have.
    chance = 4 * np.sqrt(response.shape).sum() ** 2 / n_samples
    n_shapes = np.clip((strengths > max(chance, strengths[-1] / 20)).sum(), 1, _MOST_FOUND_REGIONS)
    scores = response @ shapes[:, -n_shapes:]
    seeds = scores[qr(scores.T, mode="r", pivoting=True)[1][:n_shapes]]
    nearest = np.abs(scores @ seeds.T / (np.linalg.norm(seeds, axis=1) + 1e-12)).argmax(axis=1)
    return [np.flatnonzero(nearest == seed) for seed in np.unique(nearest)]


def moments(curves: Floats) -> Floats:
    """Return all sites at evenly spread times and samples, (n_rows, n_sites): as many rows as an
    estimate of the covariance between sites can afford.
    """
    n, n_sites, n_times = curves.shape
    most = 20_000 if n_sites <= 1000 else min(max(2**23 // n_sites, 40), 1000)
    places = np.linspace(0, n * n_times - 1, min(n * n_times, most), dtype=int)
    return curves[places // n_times, :, places % n_times]


class Whitener:
    """Multiplies patterns by (N + shrinkage · I)^(-1/2), N being the covariance of noise `rows`.

    N is scaled to a mean variance of 1, and is never formed if sites outnumber rows.
    """

    def __init__(self, rows: Floats, shrinkage: float) -> None:
        size = rows.shape[1]
        powers, self.axes = nonzero_axes(rows)
        self.cuts = 1 - (1 + powers * size / powers.sum() / shrinkage) ** -0.5

    def __call__(self, patterns: Floats) -> Floats:
        flat = patterns.reshape(-1, len(self.axes))
        return (flat - (flat @ self.axes * self.cuts) @ self.axes.T).reshape(patterns.shape)
