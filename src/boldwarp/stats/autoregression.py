"""Autoregressions of many series at once. Time is the last axis, and NaN is a gap."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from boldwarp._utils.validation import Floats

MOST_PERSISTENT = 0.99  # keeps a corrected fit stationary


@dataclass(frozen=True)
class Autoregression:
    """Each series' `variance` (...) and partial autocorrelations, `reflections` (..., order).

    >>> model = Autoregression(np.array(1.0), np.array([0.5]))
    >>> float(model.shocks), float(model.long_run_variance)
    (0.75, 3.0)
    """

    variance: Floats
    reflections: Floats

    @classmethod
    def fit(cls, series: Floats, order: int = 1, *, select: bool = False) -> Self:
        """Fit centred series by Burg's method, on the stretches that have no gap.

        With `select`, `order` is only the highest: all get the one that Akaike's criterion
        prefers on average.
        """
        seen = ~np.isnan(series)
        forward = backward = np.where(seen, series, 0.0)
        variance = _dot(forward, forward) / np.maximum(seen.sum(axis=-1), 1)
        reflections, gaps = np.zeros((*series.shape[:-1], order)), not seen.all()
        pairs = np.empty_like(reflections)
        for lag in range(order):
            forward, backward = forward[..., 1:], backward[..., :-1]
            seen = seen[..., 1:] & seen[..., :-1]
            pairs[..., lag] = seen.sum(axis=-1)
            if gaps:
                forward, backward = forward * seen, backward * seen
            energy = _dot(forward, forward) + _dot(backward, backward)
            reflections[..., lag] = 2 * _dot(forward, backward) / np.maximum(energy, 1e-300)
            if lag + 1 < order:
                kappa = reflections[..., lag, None]
                forward, backward = forward - kappa * backward, backward - kappa * forward
        reflections = np.clip(reflections, 1e-12 - 1, 1 - 1e-12)
        if select and order > 1:
            gains = (pairs * np.log1p(-(reflections**2))).reshape(-1, order)
            reflections = reflections[..., : np.cumsum(gains.mean(axis=0) + 2).argmin() + 1]
        return cls(variance, reflections)

    def unbiased(self, n_times: int, n_slow: int = 1) -> Self:
        """Restore the persistence lost to `n_slow` fitted slow terms: 1 for a mean, 2 for a line.

        The variance of the shocks is kept. The correction is of first order in 1 / n_times
        (Kendall, 1954).
        """
        reflections = self.reflections + n_slow / n_times
        reflections[..., :1] += (n_slow + 2) * self.reflections[..., :1] / n_times
        reflections = np.clip(reflections, -MOST_PERSISTENT, MOST_PERSISTENT)
        return type(self)(self.shocks / np.prod(1 - reflections**2, axis=-1), reflections)

    @property
    def coefficients(self) -> Floats:
        """The a, (..., order), of x[t] = a[0] x[t - 1] + a[1] x[t - 2] + ... + shock."""
        return list(self._predictors())[-1][0]

    @property
    def shocks(self) -> Floats:
        """The variance of the prediction errors."""
        return self.variance * np.prod(1 - self.reflections**2, axis=-1)

    @property
    def long_run_variance(self) -> Floats:
        """n times the variance of the mean of n values, for large n."""
        return self.variance * np.prod((1 + self.reflections) / (1 - self.reflections), axis=-1)

    def spectrum(self, frequencies: Floats) -> Floats:
        """Return the power at `frequencies`, in cycles a step. Its mean is the variance."""
        lags = np.arange(1, self.reflections.shape[-1] + 1)
        response = 1 - self.coefficients @ np.exp(-2j * np.pi * np.outer(lags, frequencies))
        return self.shocks[..., None] / np.abs(response) ** 2

    def whiten(self, series: Floats) -> Floats:
        """Return prediction errors of variance 1, in the shape that `series` and the model share.

        After the start or a gap, a value is predicted from the fewer values that there are.
        """
        errors = np.full(1, np.nan)
        for order, (weights, variance) in enumerate(self._predictors()):
            missed = series + np.zeros_like(variance)[..., None]
            for lag in range(1, order + 1):
                missed[..., lag:] -= weights[..., lag - 1, None] * series[..., :-lag]
            missed[..., :order] = np.nan
            missed /= np.sqrt(np.maximum(variance, 1e-300))[..., None]
            errors = np.where(np.isnan(missed), errors, missed)
        return errors

    def colour(self, errors: Floats) -> Floats:
        """Undo `whiten` where there are no gaps: white noise becomes a stationary draw."""
        predictors = [(weights[..., ::-1], v**0.5) for weights, v in self._predictors()]
        series = errors + np.zeros_like(self.variance)[..., None]
        for t in range(series.shape[-1]):
            order = min(t, len(predictors) - 1)
            weights, sd = predictors[order]
            series[..., t] = sd * series[..., t] + _dot(weights, series[..., t - order : t])
        return series

    def _predictors(self) -> Iterator[tuple[Floats, Floats]]:
        """The weights and error variance of each order from 0 up (Levinson and Durbin)."""
        weights, variance = self.reflections[..., :0], np.asarray(self.variance)
        yield weights, variance
        for kappa in np.moveaxis(self.reflections[..., None], -2, 0):
            weights = np.concatenate([weights - kappa * weights[..., ::-1], kappa], axis=-1)
            variance = variance * (1 - kappa[..., 0] ** 2)
            yield weights, variance


def _dot(left: Floats, right: Floats) -> Floats:
    return np.einsum("...t,...t->...", left, right)
