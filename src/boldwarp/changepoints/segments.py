"""Given the changes: their sizes, what they leave of a series, and their exact places."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import sparse

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.location import DROP
from boldwarp.stats.autoregression import Autoregression

_BLOCK_VALUES = 1 << 22
_OUTLIER = 4.0  # standard deviations


def drift_terms(frames: Ints, degree: int, removed: Floats | None = None) -> Floats:
    """Return orthonormal columns for polynomials up to `degree` and `removed`, less a constant."""
    terms = legvander(np.interp(frames, frames[[0, -1]], [-1, 1]), degree)
    if removed is not None:
        terms = np.hstack([terms, removed / (np.abs(removed).max(axis=0) + 1e-300)])
    left, sizes, _ = np.linalg.svd(terms - terms.mean(axis=0), full_matrices=False)
    return left[:, sizes > 1e-7 * max(sizes[0], 1)]


@dataclass(frozen=True)
class Segments:
    """A series as `levels` (n_segments, n_columns) that change at `rows`, `drift` and `noise`."""

    rows: Ints
    levels: Floats
    drift: Floats
    noise: Floats

    @classmethod
    def fit(cls, series: Floats, rows: Ints, terms: Floats) -> Self:
        """Fit the levels together with the drift `terms`, allowing for each column's AR(1) noise.

        Least squares would count slow noise into a step's size, and so leave a false jump.
        """
        n, count = len(series), len(rows) + 1
        labels = np.searchsorted(rows, np.arange(n), "right")
        members = sparse.csr_array((np.ones(n), labels, np.arange(n + 1)), shape=(n, count))
        design = sparse.hstack([members, sparse.csr_array(terms)], format="csr")
        if n * design.shape[1] < _BLOCK_VALUES:
            design = design.toarray()
        now, before = design[1:], design[:-1]
        own, lagged, inner = (
            product.toarray() if sparse.issparse(product) else product
            for product in (design.T @ design, now.T @ before, now[:-1].T @ now[:-1])
        )
        own = own + np.diag(1e-9 * (np.arange(len(own)) >= count))  # a term may be a step itself
        sums = design.T @ series
        crossed, inner_sums = now.T @ series[:-1] + before.T @ series[1:], now[:-1].T @ series[1:-1]
        weights = np.linalg.solve(own, sums)
        for _ in range(2):
            lag_one = Autoregression.fit((series - design @ weights).T).reflections[:, 0]
            # Columns share a solution if 1 - rho is alike to a third.
            persistence = 1 - 1.5 ** np.round(
                np.emath.logn(1.5, (1 - lag_one - 4 / n).clip(1e-4, 1))
            )
            for rho in np.unique(persistence):
                alike = persistence == rho
                normal = own - rho * (lagged + lagged.T) + rho**2 * inner
                target = (sums - rho * crossed + rho**2 * inner_sums)[:, alike]
                weights[:, alike] = np.linalg.solve(normal, target)
        drift = terms @ weights[count:]
        return cls(rows, weights[:count], drift, series - weights[labels] - drift)

    def placed(self, gap: int, pooled: bool = True) -> tuple[Ints, Ints]:
        """Return each change's likeliest row between its neighbours, and 95% limits (n_changes, 2).

        The series is read along the change's own direction, and its noise taken as AR(1). Unless
        that is `pooled`, it is as on the noisier side: products vary more as their mean grows.
        """
        edges, places = np.r_[0, self.rows, len(self.noise)], self.rows.copy()
        limits = np.empty((len(places), 2), int)
        scale = self.noise.std(axis=0) + 1e-9 * np.ptp(self.levels) + 1e-300
        for i, shift in enumerate(np.diff(self.levels, axis=0) / scale):
            first, row, last = edges[i : i + 3]
            size = np.linalg.norm(shift) + 1e-300
            reach, direction = max(last - first, 200), shift / size / scale
            around = self.noise[max(row - reach, 0) : row + reach] @ direction
            model = Autoregression.fit(around).unbiased(len(around), 3)
            rho, shocks = max(float(model.reflections[0]), 0.0), float(model.shocks)
            along = self.noise[first:last] @ direction
            if not pooled:
                sides = np.split(along, [row - first])
                shocks *= max(np.mean(side**2) for side in sides) / np.mean(around**2)
            # A frame helped to set its own segment's level, which must not hold it there.
            pulls = np.square(self.noise[first:last] / scale).sum(axis=1) / size
            along += pulls / np.where(np.arange(first, last) < row, row - first, row - last)
            bound = _OUTLIER * float(model.variance) ** 0.5
            along = (along + size * (np.arange(first, last) >= row)).clip(-bound, size + bound)
            # A step leaves its whole size in one prediction error, and 1 - rho of it in the later.
            errors = along[1:] - rho * along[:-1]
            later = np.cumsum((2 * errors - (1 - rho) * size)[::-1])[::-1] * (1 - rho)
            fits = size * (2 * errors - size + np.r_[later[1:], 0.0])
            candidates = np.arange(first + 1, last)
            lowest = max(first, places[i - 1] if i else 0) + gap
            allowed = (candidates >= lowest) & (candidates <= last - gap) | (candidates == row)
            places[i] = candidates[np.where(allowed, fits, -np.inf).argmax()]
            likely = candidates[fits >= fits[places[i] - first - 1] - DROP * shocks]
            limits[i] = likely[[0, -1]]
        return places, limits
