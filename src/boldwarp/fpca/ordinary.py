"""Functional principal components of curves on a common grid."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, as_floats, as_time, count, number
from boldwarp.stats.principal import centred_blocks, principal_axes, with_fixed_signs


class FPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The Karhunen-Loeve expansion X_i(t) = mean(t) + sum_l score_il component_l(t).

    The components are the eigenfunctions of the sample covariance, orthonormal under
    <f, g> = sum_j weights_j f(t_j) g(t_j) (Ramsay and Silverman, 2005).

    Parameters
    ----------
    n_components : how many to keep; or a share of the variance, between 0 and 1; or None for all.
    time : the grid, which gives the trapezoidal weights. None is an even grid on [0, 1].
    weights : one positive weight per point, or one for all, in place of `time`: vertex areas,
        say, or 1 for plain PCA.

    Attributes
    ----------
    mean_, weights_ : (n_points,)
    components_ : (n_components, n_points), each with its entry of largest magnitude positive.
    explained_variance_, explained_variance_ratio_ : the scores' variances (divisor n - 1), and
        their shares of the total.

    Examples
    --------
    >>> time = np.linspace(0, 1, 101)
    >>> curves = np.outer([-1, 0, 1], np.sqrt(2) * np.sin(np.pi * time))
    >>> FPCA(n_components=1).fit(curves).explained_variance_.round(6)
    array([1.])
    """

    def __init__(
        self,
        n_components: float | None = None,
        time: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> None:
        self.n_components = n_components
        self.time = time
        self.weights = weights

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the mean and the components of the curves X, (n_samples, n_points)."""
        return self._fit(self._curves(X, reset=True))

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        """Fit to the curves X, and return their scores, (n_samples, n_components)."""
        curves = self._curves(X, reset=True)
        return self._fit(curves)._scores(curves)

    def transform(self, X: ArrayLike) -> Floats:
        """Return the scores of the curves X, (n_samples, n_components)."""
        check_is_fitted(self)
        return self._scores(self._curves(X, reset=False))

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the curves whose scores are X."""
        check_is_fitted(self)
        return self.mean_ + as_scores(X, self.n_components_) @ self.components_

    def _fit(self, curves: Floats) -> Self:
        if len(curves) < 2:
            raise InputError("X holds 1 sample, but principal components need at least 2 curves.")
        wanted, share = self._wanted(min(curves.shape))
        self.weights_ = self._quadrature(curves.shape[1])
        self.mean_ = curves.mean(axis=0, dtype=np.float64)
        root = np.sqrt(self.weights_)
        squares, axes, total = principal_axes(curves, self.mean_, root, wanted)
        ratios = squares / (total or 1.0)
        if share is not None:
            wanted = min(int(np.searchsorted(np.cumsum(ratios), share)) + 1, wanted)
        self.n_components_ = self._n_features_out = wanted
        self.components_ = with_fixed_signs(axes[:wanted] / root)
        self.explained_variance_ = squares[:wanted] / (len(curves) - 1)
        self.explained_variance_ratio_ = ratios[:wanted]
        return self

    def _scores(self, curves: Floats) -> Floats:
        duals = self.components_ * self.weights_
        scores = np.zeros((len(curves), self.n_components_))
        for columns, block in centred_blocks(curves, self.mean_):
            scores += block @ duals[:, columns].T
        return scores

    def _curves(self, X: ArrayLike, reset: bool) -> Floats:
        try:
            return validate_data(self, X, reset=reset, dtype=[np.float64, np.float32])
        except ValueError as error:
            raise InputError(f"X must be finite curves, (n_samples, n_points): {error}") from None

    def _wanted(self, most: int) -> tuple[int, float | None]:
        """How many components to compute, and the share of variance at which to cut them."""
        if self.n_components is None:
            return most, None
        if 0 < (share := number(self.n_components, "n_components")) < 1:
            return most, share
        return count(self.n_components, "n_components", high=most), None

    def _quadrature(self, n_points: int) -> Floats:
        if self.weights is None:
            steps = np.diff(as_time(self.time, n_points))
            return np.convolve(steps, [0.5, 0.5]) if n_points > 1 else np.ones(1)
        if self.time is not None:
            raise InputError("Both time and weights are given; weights replaces time, so drop one.")
        weights = as_floats(np.atleast_1d(self.weights), "weights", 1)
        if weights.size not in (1, n_points) or weights.min() <= 0:
            raise InputError(
                f"weights must be 1 or {n_points} positive numbers, but has {weights.size}, "
                f"of which the least is {weights.min():g}."
            )
        return np.full(n_points, weights)


def as_scores(values: ArrayLike, n_components: int) -> Floats:
    """Return `values` as scores on `n_components` components."""
    scores = as_floats(values, "X", 2)
    if scores.shape[1] != n_components:
        raise InputError(f"X has {scores.shape[1]} scores per row, but {n_components} were fitted.")
    return scores
