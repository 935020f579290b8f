"""Samples that are neighbours, in space or in a sequence, are not independent observations."""

from itertools import product
from operator import itemgetter

import numpy as np
from scipy import linalg
from scipy.spatial.distance import pdist, squareform

from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats
from boldwarp.comparison.design import Design

_SHAPES = (lambda r: np.exp(-r), lambda r: np.exp(-(r**2) / 2))  # a rough field, and a smooth one
_OWN_SHARES = np.array([0.9, 0.7, 0.5, 0.3, 0.15, 0.06, 0.02, 0.005])
_N_RANGES, _N_COMPONENTS = 6, 5
_EVIDENCE = 1.0  # the least difference in log likelihood that counts
_PLAUSIBLE = 3.0  # the drop in it that bounds a 95% confidence region of the range and the share


class Neighbourhood:
    """The correlations that samples at `positions` (n_samples, n_dimensions) might have."""

    def __init__(self, positions: Floats, design: Design) -> None:
        self.design = design
        counts = design.averaging @ np.asarray(positions, dtype=float)
        check_limit("neighbouring curves to compare", len(counts), "compare")
        distances = squareform(pdist(counts))
        nearest = np.median(np.where(distances > 0, distances, np.inf).min(axis=1))
        self.spectra: list[tuple[Floats, Floats]] = []
        if np.isfinite(nearest):
            ranges = np.geomspace(nearest, max(distances.max() / 2, nearest), _N_RANGES)
            for shape, reach in product(_SHAPES, ranges):
                values, vectors = np.linalg.eigh(shape(distances / reach))
                self.spectra.append((np.maximum(values, 0), vectors))

    def design_for(self, vectors: Floats) -> Design:
        """Return the design in which the residuals of `vectors` (n_samples, k) are independent.

        Their correlation is a field plus each sample's own noise, by restricted maximum likelihood.
        """
        design = self.design
        model = np.c_[np.ones(len(design.labels)), design.nuisance, design.contrast]
        units = design.units(vectors)
        left, sizes, _ = np.linalg.svd(units - model @ np.linalg.lstsq(model, units)[0], False)
        if not sizes[0] > 0:
            return design
        # Each component counts by its share of the variance, as it does in the statistic.
        components, weights = left[:, :_N_COMPONENTS], (sizes[:_N_COMPONENTS] / sizes[0]) ** 2
        fits = []
        for values, axes in self.spectra:
            rotated, terms = axes.T @ components, axes.T @ model
            for variances in _OWN_SHARES[:, None] + (1 - _OWN_SHARES[:, None]) * values:
                root = np.sqrt(variances)[:, None]
                likelihood, doubt = _fit(rotated / root, weights, terms / root)
                likelihood -= weights.sum() * np.log(root).sum()
                fits.append((likelihood, doubt, variances, axes))
        best = max((fit[0] for fit in fits), default=-np.inf)
        if best < _fit(components, weights, model)[0] + _EVIDENCE:
            return design
        # The correlation is itself uncertain, so take the most cautious that fits about as well.
        _, _, variances, axes = max(
            (f for f in fits if f[0] > best - _PLAUSIBLE), key=itemgetter(1)
        )
        centred = axes - axes.mean(axis=0)
        return design.whitened(_inverse_root(centred * variances @ centred.T))


def _fit(components: Floats, weights: Floats, model: Floats) -> tuple[float, float]:
    """The restricted log likelihood of independent rows, and the variance of the last term."""
    basis, triangle = linalg.qr(model, mode="economic")
    squares = np.sum((components - basis @ (basis.T @ components)) ** 2, axis=0) + 1e-300
    freedom, volume = len(model) - model.shape[1], np.log(np.abs(triangle.diagonal())).sum()
    likelihood = -weights @ (freedom / 2 * np.log(squares) + volume)
    return float(likelihood), float(weights @ squares / triangle[-1, -1] ** 2)


def _inverse_root(covariance: Floats) -> Floats:
    """It is symmetric, so each row stays near its own sample, and it keeps centred values so."""
    values, axes = np.linalg.eigh(covariance)
    return axes[:, 1:] / np.sqrt(values[1:]) @ axes[:, 1:].T
