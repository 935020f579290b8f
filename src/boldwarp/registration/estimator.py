"""Elastic registration as a scikit-learn transformer."""

import warnings
from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import PlotMixin, gappy_rows
from boldwarp._utils.inputs import unpacked
from boldwarp._utils.validation import Floats, as_floats
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.registration.landmarks import check_landmarks
from boldwarp.registration.model import chunks, fit_registration
from boldwarp.registration.options import Options, check_options, check_template

_SHAPE = "(n_curves, n_times), or (n_curves, n_channels, n_times)"


class NotAlignedWarning(UserWarning):
    """The curves were left as they are, since warping them would have aligned noise."""


class ElasticRegistration(PlotMixin, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Align curves to their Karcher mean, or to a template, without aligning noise.

    Minimises the sum over curves of |mu - (q o warp) sqrt(warp')|^2 + penalty |1 - sqrt(warp')|^2
    over the warps and the template's SRVF mu (Srivastava et al., 2011). The warps' Karcher mean is
    the identity. `penalty=0, smoothing=None` is the classic method.

    Curves are (n_curves, n_times), or (n_curves, n_channels, n_times) for channels that share one
    warp. NaN is missing; where a curve starts late or stops early, its warp is free.

    Parameters
    ----------
    time : the increasing, possibly uneven, times of the samples; by default even on [0, 1].
    penalty : the cost of warping, without units; 0.01 is light and 10 is heavy. "auto" chooses the
        one with the least expected error, and warps nothing unless timing clearly differs.
    smoothing : the degrees of freedom of the spline from which warps are estimated; None for the
        raw curves, or "auto". The warps are applied to the raw curves in any case.
    center : "mean", or "median" for a template that resists outlying curves.
    max_shift : the most that |warp(t) - t| may be, in the units of `time`.
    period : for curves that repeat, the length of a cycle. One warp serves all cycles of a curve,
        and includes a circular shift, so its ends are not pinned.
    warping : "elastic"; "shift" to move each curve only as a whole; or "landmarks" for nothing but
        a smooth warp through those given to `fit`.
    ends : "pinned", or "free" for records that catch different parts of the same course.
    template : a curve to align to, at the same times. Warps are then not centred.
    template_landmarks : where the landmarks are moved to; by default, to their means.
    solver : "boldwarp", or "fdasrsf" for the reference implementation.
    random_state : seeds the samples that are drawn from many curves.
    n_jobs : the number of threads.

    Attributes
    ----------
    warps_ : aligned(t) = curve(warp(t)). A constant curve has the identity.
    aligned_ : the aligned curves, with gaps bridged by straight lines.
    template_ : the pointwise mean or median of their observed values, or the given template.
    delay_, delay_error_ : how much later than the template each curve runs where that is steep,
        and the standard error. No penalty shrinks it. NaN for a curve without the shared signal.
    missing_ : which samples were NaN.
    penalty_, smoothing_ : the values used. An infinite penalty means no elastic warping.
    faint_ : with both on "auto", timing was so faint that the warps are not those of a match of
        SRVFs, but those that a mixed model of warps and noise expects.
    channel_weights_ : what each channel was multiplied by. The classic method takes them as given.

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
        warping: str = "elastic",
        ends: str = "pinned",
        template: ArrayLike | None = None,
        template_landmarks: ArrayLike | None = None,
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
        self.warping = warping
        self.ends = ends
        self.template = template
        self.template_landmarks = template_landmarks
        self.solver = solver
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None, landmarks: ArrayLike | None = None) -> Self:
        """Find the template and the warps of the curves `X`.

        `landmarks` (n_curves, n_landmarks) are times that the warps must bring together.
        """
        given = self._validated(X, reset=True)
        curves, time = _with_channels(given), self.axis_.grid
        options = Options(**{field.name: getattr(self, field.name) for field in fields(Options)})
        plan = check_options(options, time, landmarks is not None)
        template, marks = self._template(given), self._marks(landmarks, len(curves))
        rng = np.random.default_rng(self.random_state)
        self._model, warps = fit_registration(
            curves, plan, rng, template=template, marks=marks, targets=self._targets(marks)
        )
        chosen, weights = self._model.tuning.aligner, self._model.frame.weights
        self.penalty_, self.smoothing_ = chosen.penalty, chosen.dof
        self.faint_ = self._model.tuning.predictor is not None
        self.channel_weights_ = np.ones(curves.shape[1]) if weights is None else weights
        self.aligned_, self.missing_ = self._aligned(given, warps), np.isnan(given)
        self.template_ = self._model.centre(curves, warps).reshape(given.shape[1:])
        self._delays: tuple[Floats, Floats] | None = None
        self.warps_ = np.multiply(warps, self.axis_.sign, out=warps)
        self._warn(plan.auto.penalty)
        return self

    @property
    def delay_(self) -> Floats:
        """How much later than the template each curve runs, in the units of time."""
        return self._measured()[0] * self.axis_.sign

    @property
    def delay_error_(self) -> Floats:
        """The standard error of `delay_`."""
        return self._measured()[1]

    def warp(self, X: ArrayLike, landmarks: ArrayLike | None = None) -> Floats:
        """Return the warps that align new curves to the fitted template."""
        check_is_fitted(self)
        return self.axis_.sign * self._warps(self._validated(X, reset=False), landmarks)

    def transform(self, X: ArrayLike, landmarks: ArrayLike | None = None) -> Floats:
        """Return new curves aligned to the fitted template. Each is aligned on its own."""
        check_is_fitted(self)
        curves = self._validated(X, reset=False)
        return self._aligned(curves, self._warps(curves, landmarks))

    def fit_transform(
        self, X: ArrayLike, y: object = None, landmarks: ArrayLike | None = None
    ) -> Floats:
        """Fit, and return the aligned curves."""
        return self.fit(X, landmarks=landmarks).aligned_.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _measured(self) -> tuple[Floats, Floats]:
        """Delays wait until they are asked for, since other estimators make many small fits."""
        check_is_fitted(self)
        if self._delays is None:
            aligned, missing = (_with_channels(x) for x in (self.aligned_, self.missing_))
            warps = self.warps_ if self.axis_.sign > 0 else -self.warps_
            self._delays = self._model.delays(aligned, missing, warps)
        return self._delays

    def _warps(self, curves: Floats, landmarks: ArrayLike | None) -> Floats:
        marks, targets = self._marks(landmarks, len(curves)), self._model.frame.targets
        n_given, n_fitted = (0 if x is None else x.shape[-1] for x in (marks, targets))
        if n_given != n_fitted:
            raise InputError(
                f"The fit had {n_fitted} landmarks for each curve, but these curves have "
                f"{n_given}; give `landmarks` as for `fit`."
            )
        return self._model.warps(_with_channels(curves), marks)

    def _aligned(self, curves: Floats, warps: Floats) -> Floats:
        frame, aligned = self._model.frame, np.empty_like(curves)
        for part in chunks(curves):
            aligned[part] = frame.apply(fill_gaps(curves[part], frame.time), warps[part])
        return aligned

    def _validated(self, X: ArrayLike, *, reset: bool) -> Floats:
        kinds = [np.float64, np.float32]
        options: dict[str, Any] = {"ensure_min_features": 2, "allow_nd": True, "dtype": kinds}
        curves = gappy_rows(self, X, _SHAPE, reset=reset, **options)
        if curves.ndim > 3 or curves.shape[-1] < 2:
            raise InputError(f"X has shape {curves.shape}, but must be {_SHAPE}, n_times >= 2.")
        if not reset and curves.shape[1:] != self.template_.shape:
            raise InputError(
                f"Each curve of X has shape {curves.shape[1:]}, but those of the fit had "
                f"{self.template_.shape}."
            )
        return curves

    def _template(self, curves: Floats) -> Floats | None:
        if self.template is None:
            return None
        values, axis = unpacked(self.template, name="template")
        values = as_floats(values, "template", max(np.ndim(values), 1), allow_nan=True)
        # A template's own labels count only if the curves have times to compare them with.
        timed = axis is not None and not np.array_equal(
            self.axis_.time, np.linspace(0, 1, curves.shape[-1])
        )
        own = axis.time if timed and axis is not None else None
        return check_template(values, own, self.axis_.time, _with_channels(curves).shape[1])

    def _marks(self, landmarks: ArrayLike | None, n_curves: int) -> Floats | None:
        if landmarks is None:
            return None
        return check_landmarks(landmarks, "landmarks", n_curves, self.axis_.grid, self.axis_.sign)

    def _targets(self, marks: Floats | None) -> Floats | None:
        if self.template_landmarks is None:
            if marks is not None and self.template is not None:
                raise InputError(
                    "With both a template and landmarks, give `template_landmarks`: the times of "
                    "the same events in the template."
                )
            return None
        name, axis = "template_landmarks", self.axis_
        targets = check_landmarks(self.template_landmarks, name, 1, axis.grid, axis.sign)[0]
        if marks is None or marks.shape[1] != len(targets) or np.isnan(targets).any():
            raise InputError(
                f"template_landmarks has {np.isfinite(targets).sum()} times, so give `fit` as many "
                "`landmarks` for each curve."
            )
        return targets

    def _warn(self, auto_penalty: bool) -> None:
        gaps = self.missing_.reshape(len(self.missing_), -1)
        if (gappy := np.flatnonzero(gaps.any(axis=1))).size:
            warnings.warn(
                f"{self.missing_.sum()} missing (NaN) samples in {gappy.size} curves, the first in "
                f"curve {gappy[0]}. Warps rest on the observed samples; `missing_` marks the gaps.",
                stacklevel=3,
            )
        if auto_penalty and not self._model.moves_curves:
            cause = "their differences in timing cannot be told from noise"
            cause = cause if self._model.has_signal else "they share no signal clear of the noise"
            warnings.warn(
                f"The curves were not aligned: {cause}. To align them anyway, set `penalty`, for "
                "example to 1.",
                NotAlignedWarning,
                stacklevel=3,
            )


def _with_channels(curves: NDArray[Any]) -> NDArray[Any]:
    return curves.reshape(len(curves), -1, curves.shape[-1])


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
