"""The recommended classifier: several views of the curves, weighed by how well each predicts."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from boldwarp._utils.parallel import thread_map
from boldwarp._utils.validation import Floats, Ints, choice
from boldwarp.classification.base import CurveClassifier
from boldwarp.classification.folds import assign_folds, group_codes, require_groups
from boldwarp.classification.ridge import Coefficients, ContrastRidge, KernelRidge
from boldwarp.classification.stacking import Stack, fit_stack
from boldwarp.classification.views import Views

# The views whose time course is chosen by the labels, and how strongly each selects among sites.
_SELECTIVITY = {"pattern": 0.0, "selected patches": 1.0, "selected sites": 2.0}
_INNER_FOLDS = 5


class ElasticClassifier(CurveClassifier):
    """Classify samples of spatially indexed curves, with calibrated probabilities.

    X is (n_samples, n_sites, n_times), with NaN for a missing value. Each view of a sample gets a
    ridge regression: the noise-weighted mean of each region, that mean after elastic registration,
    its amplitude and its phase; the pattern over sites; the whole curves; and their spectrum. The
    views' scores for held-out groups then decide how they are weighed (stacking; Breiman, 1996).

    Parameters
    ----------
    coords : (n_sites, n_axes) positions, in any unit. They add a view of smoothed patches.
    regions : each site's region. By default, sites are grouped by the shape of their mean curve.
    cycles : how many times the design repeats within a curve. Registration is of the mean cycle.
    time : the sampling times, if they are uneven.
    priors : "observed" gives probabilities for the training set's class frequencies; "equal" for
        classes that are equally common, which makes `predict` aim at balanced accuracy.

    Attributes
    ----------
    view_weights_ : each view's share of the decision.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> y = np.resize(["low", "high"], 40)
    >>> peaks = np.exp(-50 * (np.linspace(0, 1, 30) - rng.uniform(0.3, 0.7, (40, 1, 1))) ** 2)
    >>> X = peaks * np.where(y == "high", 1.5, 1)[:, None, None] + rng.normal(0, 0.1, (40, 4, 30))
    >>> ElasticClassifier().fit(X[:30], y[:30]).score(X[30:], y[30:])
    1.0
    """

    def __init__(
        self,
        coords: ArrayLike | None = None,
        regions: ArrayLike | None = None,
        cycles: float = 1,
        *,
        time: ArrayLike | None = None,
        priors: str = "observed",
        n_jobs: int | None = None,
    ) -> None:
        self.coords = coords
        self.regions = regions
        self.cycles = cycles
        self.time = time
        self.priors = priors
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from X and the labels y. `groups` (subjects or runs) are held out whole."""
        self._equal_priors = choice(self.priors, "priors", ("observed", "equal")) == "equal"
        curves, codes = self._training_set(X, y)
        self._groups = group_codes(groups, len(codes))
        require_groups(codes, self._groups, self.classes_, 2, "weighing the views")
        regions = None if self.regions is None else self._regions
        self._views = Views(curves, regions, self._coords, self.cycles)
        features = self._views(curves)

        def prepare(name: str) -> ContrastRidge | KernelRidge:
            if name in _SELECTIVITY:
                return ContrastRidge(features[name], _SELECTIVITY[name])
            return KernelRidge(features[name], self._groups, radial=name.endswith("radial"))

        names = list(features)
        self._ridges = dict(
            zip(names, thread_map(prepare, names, self.n_jobs, "Views"), strict=True)
        )
        self._coefficients, self._stack = self._learn(codes)
        self.view_weights_ = dict(zip(names, self._stack.shares.tolist(), strict=True))
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return the log-odds of `classes_[1]`, or with more classes a score for each."""
        logits = self._logits(X)
        return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of each class in `classes_`, (n_samples, n_classes)."""
        return softmax(self._logits(X), axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the likeliest class of each sample."""
        likeliest = self._logits(X).argmax(axis=1)
        return self.classes_[likeliest]

    def relabeller(self, X: ArrayLike) -> Callable[[Ints], Ints]:
        """Return a function from other training classes to the classes then predicted for X.

        Both are indices into `classes_`. It repeats only the steps that see labels, so a
        permutation test costs far less than refitting.
        """
        described = self._describe(X)
        return lambda codes: self._combine(described, *self._learn(codes)).argmax(axis=1)

    def _learn(self, codes: Ints) -> tuple[list[Coefficients], Stack]:
        indicators = np.eye(len(self.classes_))[codes]
        targets = indicators - indicators.mean(axis=0)
        folds = assign_folds(codes, self._groups, _INNER_FOLDS, seed=0)
        fits = [
            ridge.fit(targets, folds) if isinstance(ridge, ContrastRidge) else ridge.fit(targets)
            for ridge in self._ridges.values()
        ]
        held_out = np.array([scores for scores, _ in fits])
        stack = fit_stack(held_out, codes, self._groups, self._equal_priors)
        return [coefficients for _, coefficients in fits], stack

    def _describe(self, X: ArrayLike) -> list[Floats]:
        curves = self._new_curves(X)
        return [self._ridges[name].describe(view) for name, view in self._views(curves).items()]

    def _logits(self, X: ArrayLike) -> Floats:
        return self._combine(self._describe(X), self._coefficients, self._stack)

    @staticmethod
    def _combine(described: list[Floats], fits: list[Coefficients], stack: Stack) -> Floats:
        return stack(np.array([fit(view) for view, fit in zip(described, fits, strict=True)]))
