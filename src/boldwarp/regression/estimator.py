"""A number predicted from curves, as a scikit-learn regressor."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.validation import check_is_fitted

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import PlotMixin
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, Ints, as_floats, choice
from boldwarp.fpca.ordinary import Band
from boldwarp.fpca.separation import Separation, checked_curves
from boldwarp.registration.estimator import ElasticRegistration
from boldwarp.regression.evidence import Targets, dual_weights, linear_posterior, mixture
from boldwarp.regression.search import PHASE_SHARES, Search, alone, joined
from boldwarp.regression.views import DECAYS, Kernel, View, Views

KINDS = ("auto", "amplitude", "phase", "joint", "unaligned")
LEAST_CURVES = 5
_MOST_SEARCHED = 300  # curves on which the kernels are compared


class ElasticRegressor(PlotMixin, RegressorMixin, BaseEstimator):
    """Predict a number from curves (n_curves, [n_channels,] n_times), where NaN means missing.

    Registration splits a curve into an aligned curve a and a warp g. The linear model is

        y = intercept + integral of coef(t) a(t) dt + integral of phase_coef(t) (g(t) - t) dt

    with smooth coefficients (compare Tucker, Lewis and Srivastava, 2019). The nonlinear ones are
    Matérn kernels on the curves, or their first or second derivatives. All are Gaussian processes,
    and the likelihood chooses among them and sets their smoothness, so nothing needs tuning.

    Parameters
    ----------
    kind : predict from "amplitude", "phase", both ("joint"), or the "unaligned" curves. "auto"
        takes the one of most evidence.
    time : the times of the samples; by default even on [0, 1].
    linear : whether to predict with a linear model, even if a nonlinear one is better.
    registration : an `ElasticRegistration` whose settings to use, such as `max_shift`.

    Attributes
    ----------
    kind_, linear_, derivative_ : the model that predicts.
    coef_, phase_coef_ : the coefficient functions of the linear model, whichever model predicts.
        Each is None if that model, of the kind `line_kind_`, does without it.
    warped_ : whether the registration found any timing; if not, phase can predict nothing.
    coef_band_, phase_coef_band_ : their pointwise 95% posterior bands.

    >>> time, heights = np.linspace(0, 1, 60), np.linspace(1, 2, 30)
    >>> peaks = np.random.default_rng(0).normal(0.5, 0.05, (30, 1))
    >>> bumps = heights[:, None] * np.exp(-(((time - peaks) / 0.1) ** 2))
    >>> ElasticRegressor().fit(bumps[::2], heights[::2]).score(bumps[1::2], heights[1::2]) > 0.99
    True
    """

    def __init__(
        self,
        kind: str = "auto",
        time: ArrayLike | None = None,
        *,
        linear: bool = False,
        registration: ElasticRegistration | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kind = kind
        self.time = time
        self.linear = linear
        self.registration = registration
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit to the curves X and the numbers y. `groups` name the subjects of repeated curves."""
        kind = choice(self.kind, "kind", KINDS)
        curves = checked_curves(self, X, reset=True, least=LEAST_CURVES)
        check_limit("curves to regress on", len(curves), "X")
        self._targets = _targets(y, groups, len(curves))
        self._split = Separation(curves, self.axis_, self.registration, self.n_jobs)
        self.registration_, self._views = self._split.registration, Views(self._split)
        some = self._searched_rows()
        searched = {view: rows[some] for view, rows in self._views.fitted.items()}
        search = self._search = Search(searched, self._targets.subset(some))
        kinds = ["unaligned", *KINDS[1:-1] * self._split.warped] if kind == "auto" else [kind]
        winners = search.linear if self.linear else search.best
        self._kernel = search.winner(winners[name] for name in kinds)
        self.kind_ = next(name for name in kinds if winners[name] == self._kernel)
        self.linear_ = self._kernel.rate is None
        self.derivative_ = self._kernel.shares[0][0].derivative
        self._dual = self._solved(self._kernel)
        self._line = search.winner(search.linear[name] for name in kinds)
        aligned = kind == "auto" and self._line != search.linear["unaligned"]
        self.line_kind_, self.warped_ = "joint" if aligned else kinds[0], self._split.warped
        self._set_coefficients(self.line_kind_)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Return the numbers for the curves X, each aligned on its own to the fitted template."""
        return self._predicted(self._seen(X), self._kernel, self._dual)

    def predict_each(self, X: ArrayLike) -> dict[str, Floats]:
        """Return the predictions of the "chosen" model, of each kind's best, and of linear ones.

        "linear" is the model of `coef_`, and "ridge" the linear model of the unaligned curves.
        """
        views, search = self._seen(X), self._search
        others = {"linear": self._line, "ridge": search.linear["unaligned"]}
        kernels = {"chosen": self._kernel} | search.best | others
        return {name: self._predicted(views, k, self._solved(k)) for name, k in kernels.items()}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _searched_rows(self) -> Ints:
        """Whole groups, at random. A repeated row counts once, or it would deny any noise."""
        rows = np.c_[
            self._split.parts.curves.reshape(len(self._targets.values), -1), self._targets.values
        ]
        distinct = np.array(list({row.tobytes(): i for i, row in enumerate(rows)}.values()))
        if len(distinct) < LEAST_CURVES:
            distinct = np.arange(len(rows))
        ranks = np.random.default_rng(0).permutation(len(rows))[self._targets.groups[distinct]]
        return distinct[np.argsort(ranks, stable=True)[:_MOST_SEARCHED]]

    def _seen(self, X: ArrayLike) -> dict[View, Floats]:
        check_is_fitted(self)
        return self._views(self._split.split(checked_curves(self, X, reset=False)))

    def _solved(self, kernel: Kernel) -> tuple[Floats, float]:
        matrix = kernel.matrix(self._views.fitted, self._views.fitted)
        return dual_weights(matrix, self._targets, self._search.evidence(kernel).ridge)

    def _predicted(
        self, views: dict[View, Floats], kernel: Kernel, dual: tuple[Floats, float]
    ) -> Floats:
        return kernel.matrix(views, self._views.fitted) @ dual[0] + dual[1]

    def _set_coefficients(self, kind: str) -> None:
        """Average the linear models of this kind, by their evidence."""
        self.coef_ = self.coef_band_ = self.phase_coef_ = self.phase_coef_band_ = None
        if kind == "joint":
            kernels = [joined(self._search.linear, share) for share in PHASE_SHARES]
        else:
            kernels = [alone(View(kind, decay)) for decay in DECAYS]
        posteriors = []
        for kernel in kernels:
            blocks = np.vstack([np.sqrt(s) * self._views.functions(v) for v, s in kernel.shares])
            features = kernel.features(self._views.fitted)
            posteriors.append(linear_posterior(features, self._targets, blocks))
        _, mean, variance = mixture(*map(np.array, zip(*posteriors, strict=True)))
        limits = mean + 1.96 * np.sqrt(variance) * np.array([[-1], [0], [1]])
        if kind in ("joint", "phase"):
            limits, phase = np.hsplit(limits, [-self.curve_shape_[-1]])
            # On a descending axis, a warp's shift has the other sign.
            self.phase_coef_band_ = Band(*np.sort(self.axis_.sign * phase, axis=0))
            self.phase_coef_ = self.phase_coef_band_.center
        if kind != "phase":
            self.coef_band_ = Band(*limits.reshape(3, *self.curve_shape_))
            self.coef_ = self.coef_band_.center


def _targets(y: ArrayLike, groups: ArrayLike | None, n_curves: int) -> Targets:
    try:
        values = as_floats(column_or_1d(y, warn=True), "y", 1)
    except ValueError as error:
        raise InputError(f"y must be one number per curve: {error}") from None
    names = np.arange(n_curves) if groups is None else np.asarray(groups).astype(str)
    if not len(values) == len(names) == n_curves:
        name, size = ("y", len(values)) if len(values) != n_curves else ("groups", len(names))
        raise InputError(f"{name} has {size} values, but X has {n_curves} curves.")
    return Targets.of(values, names)
