"""Elastic registration as a scikit-learn transformer."""

import warnings
from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import PlotMixin, gappy_rows
from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.registration.model import central_curve, fit_registration
from boldwarp.registration.options import Options, check_options


class ElasticRegistration(PlotMixin, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Align curves (n_curves, n_times) to their Karcher mean, without aligning noise.

    Minimises the sum over curves of |mu - (q o warp) sqrt(warp')|^2 + penalty |1 - sqrt(warp')|^2
    over the warps and the template's SRVF mu (Srivastava et al., 2011). The warps' Karcher mean is
    the identity. `penalty=0, smoothing=None` is the classic method.

    Parameters
    ----------
    time : the increasing, possibly uneven, times of the samples; by default even on [0, 1].
    penalty : the cost of warping, without units; 0.01 is light and 10 is heavy. "auto" chooses the
        one that best predicts held-out data, and warps nothing if the curves are only noise.
    smoothing : the degrees of freedom of the spline from which warps are estimated; None for the
        raw curves, or "auto". The warps are applied to the raw curves in any case.
    center : "mean", or "median" for a template that resists outlying curves.
    max_shift : the most that |warp(t) - t| may be, in the units of `time`.
    period : for curves that repeat, the length of a cycle. One warp serves all cycles of a curve,
        and includes a circular shift, so its ends are not pinned.
    solver : "boldwarp", or "fdasrsf" for the reference implementation.
    random_state : seeds the choice of "auto" settings.
    n_jobs : the number of threads.

    Attributes
    ----------
    warps_ : aligned(t) = curve(warp(t)). A constant curve has the identity.
    aligned_ : the aligned curves, with gaps bridged by straight lines.
    template_ : their pointwise mean or median, leaving out constant curves.
    missing_ : which samples were NaN.
    penalty_, smoothing_ : the values used. An infinite penalty means that warping did not help.

    >>> time = np.linspace(0, 1, 101)
    >>> bumps = np.exp(-(((time - np.array([[0.4], [0.5], [0.6]])) / 0.1) ** 2))
    >>> ElasticRegistration().fit(bumps).aligned_.argmax(axis=1)
    array([50, 50, 50])
    """

    def __init__(
        self,
        time: ArrayLike | None = None,
        penalty: float | str = "auto",
        smoothing: float | str | None = "auto",
        *,
        center: str = "mean",
        max_shift: float | None = None,
        period: float | None = None,
        solver: str = "boldwarp",
        random_state: int | np.random.Generator | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.time = time
        self.penalty = penalty
        self.smoothing = smoothing
        self.center = center
        self.max_shift = max_shift
        self.period = period
        self.solver = solver
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the template and the warps of the curves `X`, which may hold NaN."""
        curves = self._validated(X, reset=True)
        time = self.axis_.grid
        options = Options(**{field.name: getattr(self, field.name) for field in fields(Options)})
        rng = np.random.default_rng(self.random_state)
        self._model, warps = fit_registration(curves, *check_options(options, time), rng)
        chosen = self._model.tuning.aligner
        self.penalty_, self.smoothing_ = chosen.penalty, chosen.dof
        self.warps_, self.aligned_ = self.axis_.sign * warps, self._aligned(curves, warps)
        self.missing_ = np.isnan(curves)
        self.template_ = central_curve(self.aligned_, chosen.center)
        if (gappy := np.flatnonzero(self.missing_.any(axis=1))).size:
            warnings.warn(
                f"{self.missing_.sum()} missing (NaN) samples in {gappy.size} curves, the first in "
                f"curve {gappy[0]}. Warps rest on the observed samples; `missing_` marks the gaps.",
                stacklevel=2,
            )
        return self

    def warp(self, X: ArrayLike) -> Floats:
        """Return the warps that align new curves to the fitted template."""
        check_is_fitted(self)
        return self.axis_.sign * self._model.warps(self._validated(X, reset=False))

    def transform(self, X: ArrayLike) -> Floats:
        """Return new curves aligned to the fitted template. Each is aligned on its own."""
        check_is_fitted(self)
        curves = self._validated(X, reset=False)
        return self._aligned(curves, self._model.warps(curves))

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        """Fit, and return the aligned curves."""
        return self.fit(X).aligned_.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _aligned(self, curves: Floats, warps: Floats) -> Floats:
        frame = self._model.frame
        return frame.apply(fill_gaps(curves, frame.time), warps)

    def _validated(self, X: ArrayLike, *, reset: bool) -> Floats:
        return gappy_rows(self, X, "(n_curves, n_times)", reset=reset, ensure_min_features=2)


def fresh_registration(
    registration: ElasticRegistration | None, time: Any, n_jobs: int | None = None, **defaults: Any
) -> ElasticRegistration:
    """Return an unfitted copy of the `registration=` that another estimator was given.

    If that is None, the copy has `defaults`. The estimator's own `time` and `n_jobs` are passed on,
    unless they are None.

    >>> fresh_registration(ElasticRegistration(max_shift=2), None, n_jobs=4)
    ElasticRegistration(max_shift=2, n_jobs=4)
    """
    if registration is None:
        registration = ElasticRegistration(**defaults)
    elif not isinstance(registration, ElasticRegistration):
        raise InputError(
            f"registration={registration!r} must be an ElasticRegistration, such as "
            "ElasticRegistration(max_shift=2), or None."
        )
    shared = {"time": time, "n_jobs": n_jobs}
    return clone(registration).set_params(**{k: v for k, v in shared.items() if v is not None})
