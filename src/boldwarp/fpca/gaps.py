"""Gaps in curves that are mostly observed, filled from what the other curves do there."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.stats.principal import principal_axes

MOST_FACTORS = 10
_PASSES = 40


@dataclass(frozen=True)
class GapModel:
    """A curve is `mean` + z @ `loadings` + a residual of variance `noise`; z is standard normal."""

    mean: Floats
    loadings: Floats
    noise: float

    @classmethod
    def of(cls, mean: Floats, loadings: Floats, total: float, n_curves: int) -> Self:
        """Return the model of principal `loadings`; `total` sums the variance of all points."""
        # With more factors, too little variance is left over to tell the residuals' size.
        kept = loadings[: min(MOST_FACTORS, n_curves // 3, len(mean) // 3)]
        sizes = np.sum(kept**2, axis=1)
        left = max(total - sizes.sum(), 1e-9 * total, 1e-300)
        # Smooth residuals can mimic a factor far better than white ones of the same variance. So
        # the noise is the most that they could hold in any one direction.
        return cls(mean, kept, float(max(left / len(mean), sizes.min(initial=left))))

    @classmethod
    def fit(cls, curves: Floats, time: Floats) -> Self:
        """Alternate between principal components and filling (Josse and Husson, 2012)."""
        n, seen = len(curves), ~np.isnan(curves)
        with np.errstate(invalid="ignore"):
            mean = fill_gaps(np.nansum(curves, axis=0, dtype=float) / seen.sum(axis=0), time)
        filled = mean + _bridged(curves - mean)
        for _ in range(_PASSES):
            mean, ones = filled.mean(axis=0), np.ones(len(time))
            squares, axes, total = principal_axes(
                filled, mean, ones, min(MOST_FACTORS, *seen.shape)
            )
            model = cls.of(mean, np.sqrt(squares / n)[:, None] * axes, total / n, n)
            if seen.all():
                break
            step = model.complete(curves) - filled
            if np.sum(step**2) <= 1e-5 * total * np.mean(~seen):
                break
            filled += 1.5 * step  # plain steps creep where gaps are long
        return model

    def complete(self, curves: Floats) -> Floats:
        """Return `curves` with each NaN replaced by its expectation, given the curve's values."""
        rows = np.flatnonzero(np.isnan(curves).any(axis=1))
        if not rows.size:
            return curves
        gappy, filled = curves[rows], curves.copy()
        seen = ~np.isnan(gappy)
        crossed = np.where(seen, gappy - self.mean, 0.0) @ self.loadings.T
        factors, _ = conditional_factors(seen, outer_products(self.loadings.T), crossed, self.noise)
        fitted = self.mean + factors @ self.loadings
        filled[rows] = np.where(seen, gappy, fitted + _bridged(gappy - fitted))
        return filled


def is_sparse(curves: Floats) -> bool:
    """Say if over a quarter of the values are missing, at the times that any curve was observed."""
    missing = np.isnan(curves).mean(axis=0)
    return bool(missing[missing < 1].sum() > 0.25 * np.count_nonzero(missing < 1))


def conditional_factors(
    seen: np.ndarray, squares: Floats, crossed: Floats, noise: float
) -> tuple[Floats, Floats]:
    """Return the mean and covariance of each curve's standard normal factors, given its values.

    `squares` (n_times, r, r) holds the loadings' products at each time, and `crossed`
    (n_curves, r) the sums of the loadings times a curve's residuals.
    """
    size = squares.shape[1]
    precision = (seen @ squares.reshape(len(squares), -1)).reshape(len(seen), size, size)
    covariance = np.linalg.inv(precision / noise + np.eye(size))
    return np.einsum("nij,nj->ni", covariance, crossed / noise), covariance


def outer_products(rows: Floats) -> Floats:
    """Return each row's outer product with itself."""
    return rows[:, :, None] * rows[:, None, :]


def _bridged(residuals: Floats) -> Floats:
    """Carry residuals into their gaps as an AR(1) process would: fully if smooth, not if white."""
    seen, n = ~np.isnan(residuals), residuals.shape[1]
    values, places = np.where(seen, residuals, 0.0), np.arange(n)
    left, right, paired = values[:, :-1], values[:, 1:], seen[:, :-1] & seen[:, 1:]
    spread = np.sum((left**2 + right**2) * paired, axis=1) / 2 + 1e-300
    memory = np.clip(np.sum(left * right, axis=1) / spread, 0, 1 - 1e-6)
    rows, gaps = np.nonzero(~seen)
    before = np.maximum.accumulate(np.where(seen, places, -1), axis=1)[rows, gaps]
    after = np.minimum.accumulate(np.where(seen, places, n)[:, ::-1], axis=1)[rows, n - 1 - gaps]
    a = np.where(before >= 0, memory[rows] ** (gaps - before), 0.0)
    b = np.where(after < n, memory[rows] ** (after - gaps), 0.0)
    carried = a * (1 - b**2) * values[rows, before] + b * (1 - a**2) * values[rows, after % n]
    values[rows, gaps] = carried / (1 - (a * b) ** 2)
    return values
