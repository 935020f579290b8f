"""The views of a sample from which `ElasticClassifier` chooses. None of them sees a label."""

import numpy as np
from scipy import fft
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from boldwarp._utils.validation import Floats, Ints
from boldwarp.classification.convolutions import RandomConvolutions
from boldwarp.classification.filters import (
    EvokedCovariance,
    Whitener,
    coarsen,
    find_regions,
    moments,
    region_weights,
    time_shapes,
)
from boldwarp.classification.likeness import Likeness, QuantileLikeness
from boldwarp.classification.nodes import Nodes, SiteScaler
from boldwarp.classification.response_model import ResponseModel
from boldwarp.registration.periodic import fold_cycles
from boldwarp.stats.connectivity import FEWEST_TIMES, TangentSpace

_MOST_REGISTERED = 24  # regions; those with the clearest response
_MOST_COMPARED = 4  # of those, with other samples one by one
_FEWEST_TO_REGISTER = 8  # time points in a cycle
_N_NEIGHBOURS = 9


class Views:
    """Learns filters and templates from curves (n_samples, n_sites, n_times), and applies them.

    Each view is a fresh array with samples first, which the caller may overwrite.
    """

    def __init__(self, regions: list[Ints] | None, coords: Floats | None, cycles: float) -> None:
        self.regions, self.neighbours, self.cycles = regions, _neighbours(coords), cycles

    def learn(self, curves: Floats, betas: Floats | None, overwrite: bool) -> dict[str, Floats]:
        """Fit to `curves`, and return their views, one of which may `overwrite` them."""
        self.scale = SiteScaler(curves)
        scaled = self.scale(curves, overwrite)
        self.nodes = Nodes(scaled, self.regions)
        signals = self.nodes(scaled)
        connected = signals.shape[1] > 1 and signals.shape[2] >= FEWEST_TIMES
        self.tangents = TangentSpace(signals) if connected else None
        self.responses = EvokedCovariance(coarsen(signals)) if connected else None

        self.evoked = coarsen(scaled.mean(axis=0, dtype=float)).astype(scaled.dtype)
        self._learn_filters(coarsen(scaled) - self.evoked)
        means = self._region_means(scaled)
        folded = coarsen(means)
        clearest = np.argsort(-folded.mean(axis=0).var(axis=1), kind="stable")
        self.models = {
            int(region): ResponseModel(folded[:, region], self.cycles > 1)
            for region in clearest[:_MOST_REGISTERED]
            if folded.shape[2] >= _FEWEST_TO_REGISTER
        }
        self.compared = clearest[:_MOST_COMPARED]
        self.convolutions, self.quantiles = RandomConvolutions(), QuantileLikeness()
        self.warped = Likeness(reach=max(folded.shape[2] // 8, 1))
        learnt = {
            "local shape": self.convolutions.fit_transform(signals),
            "warped distance": self.warped.learn(folded[:, self.compared]),
            "quantiles": self.quantiles.learn(means[:, self.compared]),
        }
        return learnt | self._views(scaled, signals, folded, betas)

    def __call__(self, curves: Floats, betas: Floats | None = None) -> dict[str, Floats]:
        """Return the views of new samples."""
        scaled = self.scale(curves)
        signals, means = self.nodes(scaled), self._region_means(scaled)
        folded = coarsen(means)
        applied = {
            "local shape": self.convolutions.transform(signals),
            "warped distance": self.warped(folded[:, self.compared]),
            "quantiles": self.quantiles(means[:, self.compared]),
        }
        return applied | self._views(scaled, signals, folded, betas)

    def _learn_filters(self, noise: Floats) -> None:
        evoked = self.evoked.astype(float)
        members = self.regions or find_regions(evoked, len(noise))
        self.weights = [region_weights(evoked, noise, sites) for sites in members]
        self.shapes = time_shapes(noise).astype(noise.dtype)
        # For the pattern, sites count for more as they follow the time course that they share,
        # and shared noise counts for less.
        course = np.linalg.eigh(evoked.T @ evoked)[1][:, -1].astype(noise.dtype)
        for sample in noise:
            sample -= np.outer(sample @ course, course)
        squares = np.einsum("ist,ist->s", noise, noise)
        rest_sd = np.sqrt(squares / (len(noise) * noise.shape[2])) + 1e-6
        strength = np.abs(evoked @ course) / rest_sd
        self.emphasis = ((strength + 0.5 * strength.mean() + 1e-12) / rest_sd).astype(noise.dtype)
        self.whiten = Whitener(moments(noise) * self.emphasis, 2.0)

    def _views(
        self, scaled: Floats, signals: Floats, folded: Floats, betas: Floats | None
    ) -> dict[str, Floats]:
        views = {"spectrum": _band_powers(scaled)}
        if self.tangents is not None and self.responses is not None:
            views["connectivity"] = self.tangents(signals)
            views["evoked covariance"] = self.responses(coarsen(signals))
        fits = [model.transform(folded[:, region]) for region, model in self.models.items()]
        if fits:
            views["elastic"] = np.hstack([fit.elastic for fit in fits])
            views["amplitude"] = np.hstack([fit.amplitude for fit in fits])
        if betas is not None:
            views["betas"] = betas[..., None] * self.scale.gain
        views["curves"] = coarsen(scaled)  # `scaled` itself if short, so this comes last
        views["curves"] -= self.evoked
        scores = views["selected sites"] = views["curves"] @ self.shapes
        views["pattern"] = np.empty_like(scores)
        for rows in _batches(scores):
            views["pattern"][rows] = self.whiten(scores[rows].mT * self.emphasis).mT
        if self.neighbours is not None:
            views["selected patches"] = np.empty_like(scores)
            for sample, patches in zip(scores, views["selected patches"], strict=True):
                patches[:] = self.neighbours @ sample
        return views

    def _region_means(self, scaled: Floats) -> Floats:
        """The mean cycle of each region's weighted mean, (n_samples, n_regions, n_points)."""
        means: Floats = np.stack(
            [weights @ scaled[:, sites] for sites, weights in self.weights], axis=1
        )
        if self.cycles > 1:
            means = fold_cycles(means, means.shape[2] / self.cycles, np.arange(means.shape[2]))
        return means


def _batches(values: Floats) -> list[slice]:
    """A few samples at a time, so that no intermediate array is as large as the data."""
    size = max(2**20 // values[0].size, 1)
    return [slice(first, first + size) for first in range(0, len(values), size)]


def _band_powers(curves: Floats) -> Floats:
    """Log power in octaves, which sees activity that is not locked to the start of the curve."""
    waves = np.arange(curves.shape[2] // 2 + 1)
    starts = np.r_[0, 2 ** np.arange(2, max(int(np.log2(waves.size)), 2))]
    bands = np.eye(starts.size, dtype=curves.dtype)[np.digitize(waves, starts) - 1]
    bands[0] = 0.0  # the level is no activity
    powers = np.empty((*curves.shape[:2], starts.size), curves.dtype)
    for rows in _batches(curves):
        parts = fft.rfft(curves[rows]).view(curves.dtype)  # real and imaginary, in turn
        powers[rows] = np.log(np.square(parts, out=parts) @ bands.repeat(2, axis=0) + 1e-3)
    return powers


def _neighbours(coords: Floats | None) -> csr_array | None:
    """Gaussian weights on each site's nearest sites, as wide as the usual gap between sites."""
    if coords is None or len(coords) < 2 * _N_NEIGHBOURS:
        return None
    distances, near = KDTree(coords).query(coords, _N_NEIGHBOURS)
    weights = np.exp(-0.5 * (distances / (np.median(distances[:, 1]) or 1.0)) ** 2)
    starts = _N_NEIGHBOURS * np.arange(len(coords) + 1)
    return csr_array((weights.ravel(), near.ravel(), starts), shape=(len(coords), len(coords)))
