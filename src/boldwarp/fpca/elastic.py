"""Principal components of amplitude, of phase, and of both together."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import PlotMixin
from boldwarp._utils.validation import Floats, as_floats, choice
from boldwarp.fpca.ordinary import FPCA
from boldwarp.fpca.separation import Separation, checked_curves
from boldwarp.geometry.interpolation import trapezoid_weights
from boldwarp.geometry.srvfs import inverse_srvf, unsoften
from boldwarp.geometry.warps import exp_map, karcher_mean_warp, log_map
from boldwarp.registration.estimator import ElasticRegistration

# The parts of a curve that each kind decomposes. The others are held at their means.
_PARTS = {
    "joint": ("shape", "level", "phase", "ends", "rest"),
    "amplitude": ("shape", "level", "rest"),
    "phase": ("phase", "ends"),
}
# Small enough to leave the leading components alone, and large enough to survive rounding.
_REST_WEIGHT = 1e-6

Parts = dict[str, Floats]


class ElasticFPCA(PlotMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Elastic functional PCA (Tucker, Wu and Srivastava, 2013; Lee and Jung, 2017).

    Registration splits a curve f into an aligned curve a = f o warp, and the warp. Amplitude is
    a's SRVF (its shape) and a's mean (its level). Phase is the warp's tangent vector at the warps'
    Karcher mean. For "joint", each of the three is scaled to the variance that it causes in the
    curves. What smoothing and resampling lose is carried along at a negligible weight, so that
    all components together give the curves back exactly.

    A square root magnifies noise where a curve is flat. So when curves are smoothed, the shape is
    a' / (a'^2 + e^2)^(1/4), with e in proportion to the noise. Otherwise e = 0: the SRVF.

    Curves may be (n_curves, n_channels, n_times), with one warp each and the channels weighted as
    in the registration. NaN means missing; gaps are filled as in `FPCA`.

    Parameters
    ----------
    n_components : how many to keep; or a share of the variance, between 0 and 1; or None for all.
    kind : "joint", "amplitude" (vertical) or "phase" (horizontal).
    time, penalty, smoothing, n_jobs : as for `ElasticRegistration`. Shapes are smoothed alike.
    registration : an `ElasticRegistration` to use in place of `penalty` and `smoothing`, say one
        with a `period` or a `max_shift`.

    Attributes
    ----------
    components_ : (n_components, n_features). Side by side, as far as `kind` uses them: the SRVF
        (n_times a channel), the level (1 a channel), the tangent vector (n_times - 1), the moves of
        the warp's ends (2, unless they are pinned) and the rest (n_times a channel).
    explained_variance_, explained_variance_ratio_ : the scores' variances and their shares. They
        are in units of the SRVF for amplitude, radians for phase, and the curves for joint.
    smoothing_ : the degrees of freedom of each shape, or None.
    warped_ : whether the warps differ at all; registration leaves mere noise alone.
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
        *,
        registration: ElasticRegistration | None = None,
    ) -> None:
        self.n_components = n_components
        self.kind = kind
        self.time = time
        self.penalty = penalty
        self.smoothing = smoothing
        self.n_jobs = n_jobs
        self.registration = registration

    def fit(self, X: ArrayLike, y: object = None, warps: ArrayLike | None = None) -> Self:
        """Register the curves X, unless given `warps`, and decompose them."""
        self.fit_transform(X, warps=warps)
        return self

    def fit_transform(
        self, X: ArrayLike, y: object = None, warps: ArrayLike | None = None
    ) -> Floats:
        """Fit to the curves X, and return their scores."""
        self.kind_ = choice(self.kind, "kind", _PARTS)
        curves = checked_curves(self, X, reset=True)
        own = {"penalty": self.penalty, "smoothing": self.smoothing}
        split = self._split = Separation(curves, self.axis_, self.registration, self.n_jobs, **own)
        self.time_, self.smoothing_, self._unit = self.axis_.time, split.dof, split.unit
        self.registration_ = split.registration if warps is None else None
        moved = split.parts.warps if warps is None else self._checked_warps(warps, len(curves))
        grid, self.warped_ = self.axis_.grid, bool(np.ptp(moved, axis=0).any())
        self._free_ends = np.abs(moved[:, [0, -1]] - grid[[0, -1]]).max() > 1e-6 * np.ptp(grid)
        self._mean_warp = karcher_mean_warp(_pinned(moved), self._unit)
        parts = self._parts_of(split.parts.curves, moved)
        self._means = {name: part.mean(axis=0) for name, part in parts.items()}
        weights = self._weights(parts)
        features = self._side_by_side(parts)
        self._pca = FPCA(self.n_components, weights=self._side_by_side(weights)[0]).fit(features)
        self.n_components_ = self._n_features_out = self._pca.n_components_
        self.components_ = self._pca.components_
        self.explained_variance_ = self._pca.explained_variance_
        self.explained_variance_ratio_ = self._pca.explained_variance_ratio_
        return np.asarray(self._pca.transform(features))

    def transform(self, X: ArrayLike, warps: ArrayLike | None = None) -> Floats:
        """Align the curves X to the fitted template, unless given `warps`, and score them."""
        check_is_fitted(self)
        curves = checked_curves(self, X, reset=False)
        if warps is not None:
            moved, curves = self._checked_warps(warps, len(curves)), self._split.complete(curves)
        elif self.registration_ is None:
            raise InputError("fit was given warps, so give transform these curves' warps too.")
        else:
            curves, _, moved = self._split.split(curves)
        parts = self._parts_of(curves, moved)
        return np.asarray(self._pca.transform(self._side_by_side(parts)))

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the curves whose scores are X.

        For "amplitude" these are aligned curves, and for "phase" warped copies of the mean shape.
        """
        parts = self._parts(X)
        return self._as_given(self._curves_of(parts) + parts["rest"])

    def decompose(self, X: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """Return the smooth curves whose scores are X, the same aligned, and the warps between."""
        parts = self._parts(X)
        curves, aligned = map(self._as_given, (self._curves_of(parts), self._aligned_of(parts)))
        return curves, aligned, self.axis_.sign * self._warps_of(parts)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked_warps(self, warps: ArrayLike, n_curves: int) -> Floats:
        moved, grid = self.axis_.sign * as_floats(warps, "warps", 2), self.axis_.grid
        shape, span = (n_curves, len(grid)), np.ptp(grid)
        # Only a user's own registration, such as one with a period, frees the ends.
        slack = span * (1e-6 if self.registration is None else 1)
        near = np.abs(moved[:, [0, -1]] - grid[[0, -1]]).max() <= slack
        if moved.shape != shape or not near or np.diff(moved).min() < -1e-9 * span:
            raise InputError(
                f"warps has shape {moved.shape}; give {shape}, each row rising from "
                f"{self.time_[0]:g} to {self.time_[-1]:g}."
            )
        return moved

    def _parts_of(self, curves: Floats, warps: Floats) -> Parts:
        """Each curve's weighted shape and level, its phase, and the rest that those leave out."""
        split, grid = self._split, self.axis_.grid
        aligned = split.weights * split.applied(split.smoothed(curves), warps)
        ends = (warps[:, [0, -1]] - grid[[0, -1]]) / np.ptp(grid)
        parts = {
            "shape": split.shapes(curves, warps),
            "level": aligned @ trapezoid_weights(self._unit)[:, None],
            "phase": log_map(_pinned(warps), self._mean_warp, self._unit),
            "ends": ends if self._free_ends else ends[:, :0],
        }
        if self.kind_ == "amplitude":
            curves = split.applied(curves, warps)
        return parts | {"rest": split.weights * curves - self._curves_of(parts)}

    def _weights(self, parts: Parts) -> Parts:
        """The inner product on each part, as a weight per feature."""
        points, intervals = trapezoid_weights(self._unit), np.diff(self._unit)
        means = {name: mean[None] for name, mean in self._means.items()}

        def variance(values: Floats, weights: Floats = points) -> float:
            return float(np.sum(values.var(axis=0) * weights)) or 1.0

        def effect(name: str, rebuild: Callable[[Parts], Floats], weights: Floats) -> float:
            """The variance that a part causes in the curves, over its own."""
            return variance(rebuild(means | {name: parts[name]})) / variance(parts[name], weights)

        if self.kind_ == "joint":
            shape = effect("shape", self._aligned_of, points)
            phase = effect("phase", self._curves_of, intervals)
            ends = effect("ends", self._curves_of, np.ones(1)) if self._free_ends else 1.0
            level = rest = 1.0
        else:
            # As in Tucker et al., the level counts as one more point of the SRVF, on a root scale:
            # here one that is linear about the curves' total variation, so a baseline is no matter.
            energy = np.sum(np.mean(parts["shape"] ** 2, axis=0) * points)
            rest = 0.25 / (energy + self._split.knee or 1.0)
            # A tangent vector of one radian moves the middle of a warp by about 2 / pi.
            shape, phase, ends, level = 1.0, 1.0, np.pi**2 / 8, rest / len(points)
        weights = {
            "shape": shape * points,
            "level": level,
            "phase": phase * intervals,
            "ends": ends,
            "rest": _REST_WEIGHT * rest * points,
        }
        return {name: np.broadcast_to(weights[name], mean.shape) for name, mean in means.items()}

    def _side_by_side(self, parts: Parts) -> Floats:
        return np.hstack([parts[name].reshape(len(parts[name]), -1) for name in _PARTS[self.kind_]])

    def _parts(self, scores: ArrayLike) -> Parts:
        check_is_fitted(self)
        features, names = self._pca.inverse_transform(scores), _PARTS[self.kind_]
        stops = np.cumsum([self._means[name].size for name in names])
        parts = {name: mean[None].repeat(len(features), 0) for name, mean in self._means.items()}
        for name, columns in zip(names, np.split(features, stops[:-1], axis=1), strict=True):
            parts[name] = columns.reshape(parts[name].shape)
        return parts

    def _as_given(self, weighted: Floats) -> Floats:
        return (weighted / self._split.weights).reshape(-1, *self.curve_shape_)

    def _aligned_of(self, parts: Parts) -> Floats:
        q = unsoften(parts["shape"], self._split.knee, channels=True)
        aligned = inverse_srvf(q, self._unit, channels=True)
        return aligned - aligned @ trapezoid_weights(self._unit)[:, None] + parts["level"]

    def _warps_of(self, parts: Parts) -> Floats:
        unit, grid = exp_map(parts["phase"], self._mean_warp, self._unit), self.axis_.grid
        if self._free_ends:
            unit = unit + (1 - unit) * parts["ends"][:, :1] + unit * parts["ends"][:, 1:]
        return grid[0] + np.ptp(grid) * unit

    def _curves_of(self, parts: Parts) -> Floats:
        if self.kind_ == "amplitude":
            return self._aligned_of(parts)
        return self._split.undone(self._aligned_of(parts), self._warps_of(parts))


def _pinned(warps: Floats) -> Floats:
    """The warps, stretched to rise from 0 to 1."""
    return (warps - warps[:, :1]) / (warps[:, -1:] - warps[:, :1])
