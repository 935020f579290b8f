"""Principal components of amplitude, of phase, and of both together."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import gappy_rows
from boldwarp._utils.validation import Floats, as_floats, as_time, choice
from boldwarp.fpca.ordinary import FPCA
from boldwarp.geometry.bases import Smoother, SplineBasis
from boldwarp.geometry.interpolation import fill_gaps, trapezoid_weights
from boldwarp.geometry.srvfs import inverse_srvf, soften, srvf, unsoften
from boldwarp.geometry.warps import apply_warps, exp_map, invert_warps, karcher_mean_warp, log_map
from boldwarp.registration.estimator import ElasticRegistration

# The parts of a curve that each kind decomposes. The others are held at their means.
_PARTS = {
    "joint": ("shape", "level", "phase", "rest"),
    "amplitude": ("shape", "level", "rest"),
    "phase": ("phase",),
}
# Small enough to leave the leading components alone, and large enough to survive rounding.
_REST_WEIGHT = 1e-6
# Slopes up to this many times those that noise causes enter the shape about linearly.
_SOFTENING = 10.0
_SHAPE = "(n_curves, n_times)"

Parts = dict[str, Floats]


class ElasticFPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Elastic functional PCA (Tucker, Wu and Srivastava, 2013; Lee and Jung, 2017).

    Registration splits a curve f into an aligned curve a = f o warp, and the warp. Amplitude is
    a's SRVF (its shape) and a's mean (its level). Phase is the warp's tangent vector at the warps'
    Karcher mean. For "joint", each of the three is scaled to the variance that it causes in the
    curves. What smoothing and resampling lose is carried along at a negligible weight, so that
    all components together give the curves back exactly.

    A square root magnifies noise where a curve is flat. So when curves are smoothed, the shape is
    a' / (a'^2 + e^2)^(1/4), with e in proportion to the noise. Otherwise e = 0: the SRVF.

    Parameters
    ----------
    n_components : how many to keep; or a share of the variance, between 0 and 1; or None for all.
    kind : "joint", "amplitude" (vertical) or "phase" (horizontal).
    time, penalty, smoothing, n_jobs : as for `ElasticRegistration`. Shapes are smoothed alike.

    Attributes
    ----------
    components_ : (n_components, n_features). Side by side, as far as `kind` uses them: the SRVF
        (n_times), the level (1), the tangent vector (n_times - 1) and the rest (n_times).
    explained_variance_, explained_variance_ratio_ : the scores' variances and their shares. They
        are in units of the SRVF for amplitude, radians for phase, and the curves for joint.
    smoothing_ : the degrees of freedom of each shape, or None.
    registration_ : the fitted `ElasticRegistration`, or None if `fit` was given the warps.

    Examples
    --------
    >>> time = np.linspace(0, 1, 50)
    >>> curves = np.exp(-(((time - np.linspace(0.4, 0.6, 8)[:, None]) / 0.1) ** 2))
    >>> model = ElasticFPCA(n_components=None).fit(curves)
    >>> np.allclose(model.inverse_transform(model.transform(curves)), curves, atol=1e-6)
    True
    """

    def __init__(
        self,
        n_components: float | None = 3,
        kind: str = "joint",
        time: ArrayLike | None = None,
        penalty: float | str = "auto",
        smoothing: float | str | None = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.kind = kind
        self.time = time
        self.penalty = penalty
        self.smoothing = smoothing
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None, warps: ArrayLike | None = None) -> Self:
        """Register the curves X, (n_samples, n_times), unless given `warps`, and decompose them."""
        self.fit_transform(X, warps=warps)
        return self

    def fit_transform(
        self, X: ArrayLike, y: object = None, warps: ArrayLike | None = None
    ) -> Floats:
        """Fit to the curves X, and return their scores."""
        self.kind_ = choice(self.kind, "kind", _PARTS)
        curves = gappy_rows(
            self, X, _SHAPE, reset=True, ensure_min_samples=2, ensure_min_features=2
        )
        self.time_ = as_time(self.time, curves.shape[1])
        self._unit = (self.time_ - self.time_[0]) / np.ptp(self.time_)
        registration = ElasticRegistration(
            self.time, self.penalty, self.smoothing, n_jobs=self.n_jobs
        ).fit(curves)
        self.registration_ = registration if warps is None else None
        warps = self._unit_warps(registration.warps_ if warps is None else warps, curves)
        curves = fill_gaps(curves, self._unit)
        self.smoothing_ = registration.smoothing_
        self._smoother = None
        if self.smoothing_ is not None:
            self._smoother = Smoother(SplineBasis(self._unit, 3), self._unit)
        # The slope of a wiggle as large as what smoothing removes, and as quick as any it keeps.
        wiggle = np.std(curves - self._smoothed(curves)) * np.pi * (self.smoothing_ or 0.0)
        self._softening = _SOFTENING * wiggle
        self._mean_warp = karcher_mean_warp(warps, self._unit)
        parts = self._split(curves, warps)
        self._means = {name: part.mean(axis=0) for name, part in parts.items()}
        weights = self._weights(parts)
        features = self._side_by_side(parts)
        self._pca = FPCA(self.n_components, weights=self._side_by_side(weights)).fit(features)
        self.n_components_ = self._n_features_out = self._pca.n_components_
        self.components_ = self._pca.components_
        self.explained_variance_ = self._pca.explained_variance_
        self.explained_variance_ratio_ = self._pca.explained_variance_ratio_
        return np.asarray(self._pca.transform(features))

    def transform(self, X: ArrayLike, warps: ArrayLike | None = None) -> Floats:
        """Align the curves X to the fitted template, unless given `warps`, and score them."""
        check_is_fitted(self)
        curves = gappy_rows(self, X, _SHAPE, reset=False)
        if warps is None:
            if self.registration_ is None:
                raise InputError("fit was given warps, so give transform these curves' warps too.")
            warps = self.registration_.warp(curves)
        parts = self._split(fill_gaps(curves, self._unit), self._unit_warps(warps, curves))
        return np.asarray(self._pca.transform(self._side_by_side(parts)))

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the curves whose scores are X.

        For "amplitude" these are aligned curves, and for "phase" warped copies of the mean shape.
        """
        parts = self._parts(X)
        return self._curves_of(parts) + parts["rest"]

    def decompose(self, X: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """Return the smooth curves whose scores are X, the same aligned, and the warps between."""
        parts = self._parts(X)
        warps = self.time_[0] + np.ptp(self.time_) * self._warps_of(parts)
        return self._curves_of(parts), self._aligned_of(parts), warps

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _unit_warps(self, warps: ArrayLike, curves: Floats) -> Floats:
        unit = (as_floats(warps, "warps", 2) - self.time_[0]) / np.ptp(self.time_)
        pinned = np.allclose(unit[:, [0, -1]], [0, 1], rtol=0, atol=1e-6)
        if unit.shape != curves.shape or not pinned or np.diff(unit).min() < -1e-9:
            raise InputError(
                f"warps has shape {unit.shape}; give {curves.shape}, each row rising from "
                f"{self.time_[0]:g} to {self.time_[-1]:g}."
            )
        return unit

    def _smoothed(self, curves: Floats) -> Floats:
        if self._smoother is None or self.smoothing_ is None:
            return curves
        return self._smoother.smooth(curves, self.smoothing_, self._unit)

    def _split(self, curves: Floats, warps: Floats) -> Parts:
        """Each curve's shape, level and phase, and the rest that those do not give back."""
        aligned = apply_warps(self._smoothed(curves), warps, self._unit)
        q = soften(srvf(aligned, self._unit), self._softening)
        parts = {
            "shape": q,
            "level": aligned @ trapezoid_weights(self._unit)[:, None],
            "phase": log_map(warps, self._mean_warp, self._unit),
        }
        if self.kind_ == "amplitude":
            curves = apply_warps(curves, warps, self._unit)
        return parts | {"rest": curves - self._curves_of(parts)}

    def _weights(self, parts: Parts) -> Parts:
        """The inner product on each part, as a weight per feature."""
        points, intervals = trapezoid_weights(self._unit), np.diff(self._unit)

        def variance(values: Floats, weights: Floats = points) -> float:
            return values.var(axis=0) @ weights

        if self.kind_ == "joint":
            means = {name: mean[None] for name, mean in self._means.items()}
            shape = variance(self._aligned_of(means | {"shape": parts["shape"]}))
            phase = variance(self._curves_of(means | {"phase": parts["phase"]}))
            shape = (shape or 1.0) / (variance(parts["shape"]) or 1.0)
            phase = (phase or 1.0) / (variance(parts["phase"], intervals) or 1.0)
            level = rest = 1.0
        else:
            # As in Tucker et al., the level counts as one more point of the SRVF, on a root scale:
            # here one that is linear about the curves' total variation, so a baseline is no matter.
            rest = 0.25 / (np.mean(parts["shape"] ** 2 @ points) + self._softening or 1.0)
            shape, phase, level = 1.0, 1.0, rest / len(points)
        return {
            "shape": shape * points,
            "level": np.array([level]),
            "phase": phase * intervals,
            "rest": _REST_WEIGHT * rest * points,
        }

    def _side_by_side(self, parts: Parts) -> Floats:
        return np.concatenate([parts[name] for name in _PARTS[self.kind_]], axis=-1)

    def _parts(self, scores: ArrayLike) -> Parts:
        check_is_fitted(self)
        features, names = self._pca.inverse_transform(scores), _PARTS[self.kind_]
        ends = np.cumsum([self._means[name].size for name in names])
        held = {name: np.tile(mean, (len(features), 1)) for name, mean in self._means.items()}
        return held | dict(zip(names, np.split(features, ends[:-1], axis=1), strict=True))

    def _aligned_of(self, parts: Parts) -> Floats:
        aligned = inverse_srvf(unsoften(parts["shape"], self._softening), self._unit)
        return aligned - aligned @ trapezoid_weights(self._unit)[:, None] + parts["level"]

    def _warps_of(self, parts: Parts) -> Floats:
        return exp_map(parts["phase"], self._mean_warp, self._unit)

    def _curves_of(self, parts: Parts) -> Floats:
        if self.kind_ == "amplitude":
            return self._aligned_of(parts)
        inverse = invert_warps(self._warps_of(parts), self._unit)
        return apply_warps(self._aligned_of(parts), inverse, self._unit)
