"""Functional principal components of curves on a common grid."""

from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import PlotMixin, gappy_rows
from boldwarp._utils.validation import Floats, as_floats, choice, count, number
from boldwarp.fpca.gaps import MOST_FACTORS, GapModel, is_sparse
from boldwarp.fpca.pace import SparseModel
from boldwarp.geometry.interpolation import trapezoid_weights
from boldwarp.stats.principal import centred_blocks, principal_axes, with_fixed_signs


class Band(NamedTuple):
    """A curve, or several, between a lower and an upper limit."""

    lower: Floats
    center: Floats
    upper: Floats

    def contains(self, curves: ArrayLike) -> np.ndarray:
        """Say which of `curves` lie within the band wherever they are observed."""
        values = np.asarray(curves, dtype=float)
        outside = (values < self.lower) | (values > self.upper)
        return np.asarray(~outside.any(axis=tuple(range(-self.center.ndim, 0))))


class FPCA(PlotMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The Karhunen-Loeve expansion X_i(t) = mean(t) + sum_l score_il component_l(t).

    The components are the eigenfunctions of the sample covariance, orthonormal under
    <f, g> = sum_j weights_j f(t_j) g(t_j) (Ramsay and Silverman, 2005).

    NaN means missing. Gaps are filled with their expectation, given the rest of the curve. Sparse
    curves get a smooth mean and covariance, and conditional scores (PACE; Yao, Müller and Wang,
    2005).

    Parameters
    ----------
    n_components : how many to keep; or a share of the variance, between 0 and 1; or None for all.
    time : the grid, which gives the trapezoidal weights. None is an even grid on [0, 1].
    weights : one positive weight per point, or one for all, in place of `time`: vertex areas,
        say, or 1 for plain PCA.
    sparse : whether to use PACE; with "auto", if over a quarter of the values are missing.

    Attributes
    ----------
    mean_, weights_ : (n_points,)
    components_ : (n_components, n_points), each with its entry of largest magnitude positive.
    explained_variance_, explained_variance_ratio_ : the scores' variances (divisor n - 1), and
        their shares of the total. For sparse curves, both leave out the noise.
    sparse_, noise_variance_ : whether PACE was used, and if so the variance of measurement error.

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
        sparse: bool | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.time = time
        self.weights = weights
        self.sparse = sparse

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

    def bands(self, X: ArrayLike, level: float = 0.95) -> Band:
        """Return each of the sparse curves X in full, within a pointwise band of this `level`.

        The band is for the smooth curve, without measurement error, and uses all components.
        """
        check_is_fitted(self)
        if not isinstance(self._gaps, SparseModel):
            raise InputError("Bands need a model of the noise; fit with sparse=True.")
        fitted, errors = self._gaps.predict(self._curves(X, reset=False))
        reach = NormalDist().inv_cdf((1 + number(level, "level", 0, 1 - 1e-12)) / 2) * errors
        return Band(fitted - reach, fitted, fitted + reach)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, curves: Floats) -> Self:
        if (n := len(curves)) < 2:
            raise InputError("X holds 1 sample, but principal components need at least 2 curves.")
        wanted, share = self._wanted(min(curves.shape))
        self.weights_ = self._quadrature(curves.shape[1])
        self.sparse_, self.noise_variance_ = self._is_sparse(curves), None
        gaps: GapModel | SparseModel | None = None
        if self.sparse_:
            gaps = SparseModel.fit(curves, self.axis_.grid)
            self.mean_, self.noise_variance_ = gaps.mean, gaps.noise
            if self.n_components is None or share is not None:
                wanted = min(wanted, len(gaps.loadings))
            # Rows whose scatter is the covariance's; those of zeros give components of no variance.
            spare = max(wanted - len(gaps.loadings), 0)
            curves = self.mean_ + np.sqrt(n - 1) * np.pad(gaps.loadings, ((0, spare), (0, 0)))
        else:
            if np.isnan(curves).any():
                gaps = GapModel.fit(curves, self.axis_.grid)
                curves = gaps.complete(curves)
            self.mean_ = curves.mean(axis=0, dtype=np.float64)
        root = np.sqrt(self.weights_)
        squares, axes, total = principal_axes(curves, self.mean_, root, wanted)
        ratios = squares / (total or 1.0)
        if share is not None:
            wanted = min(int(np.searchsorted(np.cumsum(ratios), share)) + 1, wanted)
        self.n_components_ = self._n_features_out = wanted
        self.components_ = with_fixed_signs(axes[:wanted] / root)
        self.explained_variance_ = squares[:wanted] / (n - 1)
        self.explained_variance_ratio_ = ratios[:wanted]
        self._gaps = gaps or self._gap_model(n, total / (n - 1))
        return self

    def _gap_model(self, n_curves: int, variance: float) -> GapModel:
        """The model for gaps in new curves, from the components of complete ones."""
        sizes = np.sqrt(self.explained_variance_[:MOST_FACTORS, None])
        total = variance / self.weights_.mean()
        return GapModel.of(self.mean_, sizes * self.components_[:MOST_FACTORS], total, n_curves)

    def _is_sparse(self, curves: Floats) -> bool:
        if isinstance(self.sparse, bool | np.bool_):
            return bool(self.sparse)
        choice(self.sparse, "sparse", ["auto"])
        return self.weights is None and is_sparse(curves)  # weighted points may have no order

    def _scores(self, curves: Floats) -> Floats:
        duals = self.components_ * self.weights_
        scores = np.zeros((len(curves), self.n_components_))
        for columns, block in centred_blocks(self._gaps.complete(curves), self.mean_):
            scores += block @ duals[:, columns].T
        return scores

    def _curves(self, X: ArrayLike, reset: bool) -> Floats:
        options = {"dtype": [np.float64, np.float32], "order": None}
        timed = self.weights is None
        return gappy_rows(self, X, "(n_samples, n_points)", reset=reset, timed=timed, **options)

    def _wanted(self, most: int) -> tuple[int, float | None]:
        """How many components to compute, and the share of variance at which to cut them."""
        if self.n_components is None:
            return most, None
        if 0 < (share := number(self.n_components, "n_components")) < 1:
            return most, share
        return count(self.n_components, "n_components", high=most), None

    def _quadrature(self, n_points: int) -> Floats:
        if self.weights is None:
            return trapezoid_weights(self.axis_.grid) if n_points > 1 else np.ones(1)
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
