"""The views of a sample from which `ElasticClassifier` chooses. None of them sees a label."""

import numpy as np
from scipy import fft
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from boldwarp._utils.validation import Floats, Ints
from boldwarp.classification.filters import (
    Whitener,
    coarsen,
    find_regions,
    region_weights,
    time_shapes,
)
from boldwarp.classification.response_model import ResponseModel
from boldwarp.registration.periodic import fold_cycles

_MOST_REGISTERED = 24  # regions; those with the clearest response
_FEWEST_TO_REGISTER = 8  # time points in a cycle
_N_NEIGHBOURS = 9


class Views:
    """Learns its filters and templates from `curves`, (n_samples, n_sites, n_times)."""

    def __init__(
        self, curves: Floats, regions: list[Ints] | None, coords: Floats | None, cycles: float
    ) -> None:
        self.cycles = cycles
        self.level = curves.mean(axis=(0, 2))[:, None]
        spread = _site_rms(curves - curves.mean(axis=0))[:, None]
        varies = spread > 1e-12 * np.abs(self.level)
        self.gain = np.divide(1.0, spread, out=np.zeros_like(spread), where=varies)
        scaled = self._scale(curves)
        evoked = coarsen(scaled.mean(axis=0))
        noise = coarsen(scaled) - evoked

        # The time course that the sites share, and those along which samples differ most.
        self.course = np.linalg.eigh(evoked.T @ evoked)[1][:, -1]
        self.shapes = time_shapes(noise)
        # For the patterns, sites that respond strongly count for more, and shared noise for less.
        rest = noise - (noise @ self.course)[..., None] * self.course
        rest_sd = _site_rms(rest) + 1e-6
        strength = np.abs(evoked @ self.course) / rest_sd
        self.emphasis = (strength + 0.5 * strength.mean() + 1e-12) / rest_sd
        rows = (rest * self.emphasis[:, None]).mT.reshape(-1, len(evoked))
        self.whiten = Whitener(rows, 2.0)
        self.neighbours = _neighbours(coords)

        members = regions or find_regions(evoked, len(curves))
        self.weights = [region_weights(evoked, noise, sites) for sites in members]
        folded = self._region_means(scaled)
        clearest = np.argsort(-folded.mean(axis=0).var(axis=1), kind="stable")[:_MOST_REGISTERED]
        self.models = {
            int(region): ResponseModel(folded[:, region], cycles > 1)
            for region in clearest
            if folded.shape[2] >= _FEWEST_TO_REGISTER
        }

    def __call__(self, curves: Floats) -> dict[str, Floats]:
        """Return each view's features, with samples first."""
        scaled = self._scale(curves)
        coarse, folded = coarsen(scaled), self._region_means(scaled)
        pattern = coarse @ self.course
        scores = coarse @ self.shapes
        views = {
            "evoked pattern": self.whiten(pattern * self.emphasis),
            "pattern": self.whiten(np.ascontiguousarray(scores.mT) * self.emphasis).mT.copy(),
            "curves": coarse,
            "selected sites": scores,
            "region means": folded,
            "region means, radial": folded,
            "spectrum": _band_powers(scaled),
        }
        if self.neighbours is not None:
            by_site = scores.swapaxes(0, 1)
            patches = self.neighbours @ by_site.reshape(len(by_site), -1)
            views["selected patches"] = patches.reshape(by_site.shape).swapaxes(0, 1).copy()
        fits = [model.transform(folded[:, region]) for region, model in self.models.items()]
        if fits:
            views["registered"] = np.hstack([fit.registered for fit in fits])
            views["elastic"] = np.hstack([fit.elastic for fit in fits])
            views["amplitude"] = np.hstack([fit.amplitude for fit in fits])
            views["phase"] = np.hstack([fit.phase for fit in fits])
        return views

    def _scale(self, curves: Floats) -> Floats:
        scaled = curves - self.level
        scaled *= self.gain
        return scaled

    def _region_means(self, scaled: Floats) -> Floats:
        """The mean cycle of each region's weighted mean, (n_samples, n_regions, n_points)."""
        means: Floats = np.stack(
            [weights @ scaled[:, sites] for sites, weights in self.weights], axis=1
        )
        if self.cycles > 1:
            means = fold_cycles(means, means.shape[2] / self.cycles, np.arange(means.shape[2]))
        return coarsen(means)


def _site_rms(curves: Floats) -> Floats:
    return np.sqrt(np.einsum("ist,ist->s", curves, curves) / (len(curves) * curves.shape[2]))


def _band_powers(curves: Floats) -> Floats:
    """Log power in octaves, which sees activity that is not locked to the start of the curve."""
    spectrum = fft.rfft(curves.reshape(-1, curves.shape[2]))
    waves = np.arange(spectrum.shape[1])
    starts = np.r_[0, 2 ** np.arange(2, max(int(np.log2(waves.size)), 2))]
    bands = np.eye(starts.size)[np.digitize(waves, starts) - 1]
    bands[0] = 0.0  # the level is no activity
    parts = spectrum.view(float)  # real and imaginary, in turn
    power = np.square(parts, out=parts) @ bands.repeat(2, axis=0)
    return np.log(power + 1e-3).reshape(*curves.shape[:2], -1)


def _neighbours(coords: Floats | None) -> csr_array | None:
    """Gaussian weights on each site's nearest sites, as wide as the usual gap between sites."""
    if coords is None or len(coords) < 2 * _N_NEIGHBOURS:
        return None
    distances, near = KDTree(coords).query(coords, _N_NEIGHBOURS)
    weights = np.exp(-0.5 * (distances / (np.median(distances[:, 1]) or 1.0)) ** 2)
    starts = _N_NEIGHBOURS * np.arange(len(coords) + 1)
    return csr_array((weights.ravel(), near.ravel(), starts), shape=(len(coords), len(coords)))
