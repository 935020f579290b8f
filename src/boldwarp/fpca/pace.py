"""Curves from a few noisy points each, by conditional expectation (Yao, Müller and Wang, 2005).

The model is y_i(t) = mean(t) + sum_k z_ik loading_k(t) + noise, with standard normal z. The mean
and the loadings, and so the covariance, are penalised splines. They are fitted to the likelihood
by variational EM (Bishop, 1999), and each has the smoothness that the data support. Unlike a
smooth of raw products, the covariance is then always positive, and needs no bandwidth.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats
from boldwarp.fpca.gaps import conditional_factors, outer_products
from boldwarp.geometry.bases import roughness_basis
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.stats.principal import principal_axes

_FACTORS, _MOST_FACTORS = 6, 12
_MOST_PASSES, _TOLERANCE = 100, 1e-3
_HIDDEN = 8.0  # standard errors of a covariance; set so that small simulated samples are covered
_LEAST_NOISE = 1e-6  # as a share of the variance; exact values would make the factors singular


@dataclass(frozen=True)
class SparseModel:
    """`functions` (n_times, 1 + r) are the mean and the loadings; `doubt` is their covariance.

    `redundancy` is how many neighbouring values are worth one, if their residuals are correlated.
    """

    functions: Floats
    doubt: Floats
    noise: float
    redundancy: float = 1.0

    @classmethod
    def fit(cls, curves: Floats, time: Floats) -> Self:
        """Fit the model to `curves` (n_curves, n_times), which are NaN where not observed."""
        seen = (~np.isnan(curves)).astype(float)
        points = seen.sum(axis=1)
        if (repeated := np.count_nonzero(points > 1)) < 3:
            raise InputError(
                f"Only {repeated} of the {len(curves)} curves have two or more points, but the "
                "covariance between times needs at least 3 such curves; add curves or points."
            )
        level, scale = np.nanmean(curves), np.nanstd(curves) or 1.0
        values = np.nan_to_num((curves - level) / scale)
        basis = roughness_basis(time, int(np.clip(1.5 * points.mean(), 14, 40)))
        rank = int(min(np.clip(points.mean() / 2, _FACTORS, _MOST_FACTORS), len(curves) - 1))
        model = cls._start(values, seen, time, rank)
        stiffness, energy = np.full(model.functions.shape[1], 1e-3), np.sum(values**2)
        for _ in range(_MOST_PASSES):
            means, moments = _standardised(*model._factors(values, seen))
            squares = (seen.T @ _flat(moments)).reshape(len(time), *moments.shape[1:])
            crossed, before = values.T @ means, model
            functions, doubt, stiffness = _regress(squares, crossed, basis, stiffness, model.noise)
            explained = np.sum(functions * crossed) * 2
            explained -= np.sum(squares * (outer_products(functions) + doubt))
            noise = max((energy - explained) / points.sum(), _LEAST_NOISE)
            # A factor that the data do not support shrinks to nothing, and is dropped.
            kept = np.mean(functions**2, axis=0) > 1e-4 * noise
            kept[:2] = True
            model = cls(functions[:, kept], doubt[:, kept][:, :, kept], noise)
            stiffness = stiffness[kept]
            if model._is_near(before):
                break
        model = replace(model, redundancy=model._redundancy(values, seen))
        functions = model.functions * scale
        functions[:, 0] += level
        # Variation too weak to be told from noise in so many pairs of points is fitted as noise,
        # yet it belongs to the curves. Bands allow for it.
        hidden = min(_HIDDEN / np.sqrt(points @ (points - 1) / 2), 1.0) * model.noise
        doubt = model.doubt.copy()
        doubt[:, 0, 0] += hidden
        return cls(functions, doubt * scale**2, model.noise * scale**2, model.redundancy)

    @property
    def mean(self) -> Floats:
        """The mean curve."""
        return self.functions[:, 0]

    @property
    def loadings(self) -> Floats:
        """(r, n_times); the covariance is `loadings.T @ loadings`."""
        return self.functions[:, 1:].T

    def complete(self, curves: Floats) -> Floats:
        """Return the expected smooth curves, given each one's values."""
        return self.predict(curves)[0]

    def predict(self, curves: Floats) -> tuple[Floats, Floats]:
        """Return the expected smooth curves, and their standard errors."""
        means, covariances = self._factors(np.nan_to_num(curves), ~np.isnan(curves))
        own = _flat(covariances) @ _flat(outer_products(self.functions)).T
        shared = _flat(covariances + outer_products(means)) @ _flat(self.doubt).T
        return means @ self.functions.T, np.sqrt(own + shared)

    @classmethod
    def _start(cls, values: Floats, seen: Floats, time: Floats, rank: int) -> Self:
        """The principal components of curves bridged by straight lines."""
        bridged = fill_gaps(np.where(seen > 0, values, np.nan), time)
        mean = bridged.mean(axis=0)
        squares, axes, _ = principal_axes(bridged, mean, np.ones(len(time)), min(rank, len(time)))
        functions = np.c_[mean, axes.T * np.sqrt(squares / len(values))]
        return cls(functions, np.zeros((len(time), *[functions.shape[1]] * 2)), 0.1)

    def _factors(self, values: Floats, seen: np.ndarray) -> tuple[Floats, Floats]:
        """Each curve's factors, after a constant 1 for the mean, and their covariance."""
        squares = outer_products(self.functions) + self.doubt
        crossed = values @ self.functions[:, 1:] - seen @ squares[:, 0, 1:]
        noise = self.noise * self.redundancy
        means, covariances = conditional_factors(seen, squares[:, 1:, 1:], crossed, noise)
        padded = np.zeros((len(values), *squares.shape[1:]))
        padded[:, 1:, 1:] = covariances
        return np.c_[np.ones(len(values)), means], padded

    def _redundancy(self, values: Floats, seen: Floats) -> float:
        curve = np.nonzero(seen)[0]
        residuals = (values - self._factors(values, seen)[0] @ self.functions.T)[seen > 0]
        lagged = np.sum(residuals[1:] * residuals[:-1] * (curve[1:] == curve[:-1]))
        memory = np.clip(lagged / (residuals @ residuals + 1e-300), 0, 0.95)
        return float((1 + memory) / (1 - memory))

    def _is_near(self, other: Self) -> bool:
        """Whether the mean and covariance differ from `other`'s by little beside the noise."""
        own, others = self.loadings, other.loadings
        change = sum(
            weight * np.sum((left @ right.T) ** 2)
            for weight, left, right in [(1, own, own), (-2, own, others), (1, others, others)]
        )
        moved = np.sqrt(abs(change)) / len(self.mean) + np.mean((self.mean - other.mean) ** 2)
        return bool(max(moved, abs(self.noise / other.noise - 1)) < _TOLERANCE)


def _standardised(means: Floats, covariances: Floats) -> tuple[Floats, Floats]:
    """Return the factors' means and second moments, moved to mean 0 and covariance I over curves.

    The model is the same, and EM needs far fewer passes (Liu, Rubin and Wu, 1998).
    """
    moments = covariances + outer_products(means)
    whiten = np.linalg.inv(np.linalg.cholesky(moments.mean(axis=0)))
    moments = _flat(moments) @ np.kron(whiten, whiten).T
    return means @ whiten.T, moments.reshape(covariances.shape)


def _regress(
    squares: Floats, crossed: Floats, basis: Floats, stiffness: Floats, noise: float
) -> tuple[Floats, Floats, Floats]:
    """Regress the values on the factors; return the functions, their doubt, and a new stiffness.

    `squares` and `crossed` sum, at each time, the factors times themselves and times the values.
    """
    r, k, basis_squares = len(stiffness), basis.shape[1], _flat(outer_products(basis))
    precision = (_flat(squares).T @ basis_squares).reshape(r, r, k, k)
    precision = precision.transpose(0, 2, 1, 3).reshape(r * k, r * k) / noise
    precision[np.diag_indices(r * k)] += stiffness.repeat(k)
    covariance = np.linalg.inv(precision)
    weights = (covariance @ (crossed.T @ basis).ravel()).reshape(r, k) / noise
    # MacKay's (1992) update: the degrees of freedom that the data set, over the roughness.
    freedom = k - stiffness * covariance.diagonal().reshape(r, k).sum(axis=1)
    stiffness = np.clip(freedom / (np.sum(weights**2, axis=1) + 1e-300), 1e-6, 1e12)
    blocks = covariance.reshape(r, k, r, k).transpose(1, 3, 0, 2).reshape(k * k, r * r)
    return basis @ weights.T, (basis_squares @ blocks).reshape(-1, r, r), stiffness


def _flat(matrices: Floats) -> Floats:
    return matrices.reshape(len(matrices), -1)
