"""The recommended classifier: several views of the curves, weighed by how well each predicts."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.metrics import accuracy_score

from boldwarp._utils.errors import InputError
from boldwarp._utils.parallel import thread_map
from boldwarp._utils.validation import Floats, Ints, as_floats, choice
from boldwarp.classification.base import CurveClassifier
from boldwarp.classification.covariates import Covariates, covariate_table
from boldwarp.classification.folds import assign_folds, group_codes, require_groups
from boldwarp.classification.ridge import Coefficients, ContrastRidge, KernelRidge, Split
from boldwarp.classification.stacking import Stack, fit_stack
from boldwarp.classification.views import Views

# The views whose time course is chosen by the labels, and how strongly each selects among sites.
_SELECTIVITY = {"pattern": 0.0, "selected patches": 1.0, "selected sites": 2.0, "betas": 1.0}
# The stack's prior. Little credit favours few views; these two are seldom far from the best.
_USUAL_CREDIT, _CREDIT = 0.2, {"local shape": 1.0, "evoked covariance": 1.0}
# Choosing penalties by held-out error did no better, and made those scores flatter the views.
_USUAL_PENALTY, _PENALTY = 0.25, {"local shape": 0.05}
_INNER_FOLDS = 5


class ElasticClassifier(CurveClassifier):
    """Classify samples of spatially indexed curves, with calibrated probabilities.

    X is (n_samples, n_sites, n_times), with NaN for a missing value. Each view of a sample gets a
    ridge regression: local shape; connectivity; the pattern over sites; the whole curves; their
    spectrum; and each region's noise-weighted mean, compared by warping and by quantiles, and
    after elastic registration. The views' scores for held-out groups then decide how they are
    weighed (stacking; Breiman, 1996).

    Parameters
    ----------
    coords : (n_sites, n_axes) positions, in any unit. They add a view of smoothed patches.
    regions : each site's region. By default, sites are grouped by the shape of their mean curve.
    cycles : how many times the design repeats within a curve. Registration is of the mean cycle.
    time : the sampling times, if they are uneven.
    priors : "observed" gives probabilities for the training set's class frequencies; "equal" for
        classes that are equally common, which makes `predict` aim at balanced accuracy.
    copy_X : if False, `fit` may overwrite X, which saves a copy of it.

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

    _dtypes = (np.float64, np.float32)

    def __init__(
        self,
        coords: ArrayLike | None = None,
        regions: ArrayLike | None = None,
        cycles: float = 1,
        *,
        time: ArrayLike | None = None,
        priors: str = "observed",
        copy_X: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.coords = coords
        self.regions = regions
        self.cycles = cycles
        self.time = time
        self.priors = priors
        self.copy_X = copy_X
        self.n_jobs = n_jobs

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        covariates: Any = None,
        betas: ArrayLike | None = None,
    ) -> Self:
        """Learn from X and the labels y. `groups` (subjects or runs) are held out whole.

        `covariates` is a table with a row per sample; the classifier then uses only what they do
        not explain. `betas`, (n_samples, n_sites), adds a view of each trial's GLM estimates. New
        samples need whichever of the two is given here.
        """
        self._equal_priors = choice(self.priors, "priors", ("observed", "equal")) == "equal"
        curves, codes = self._training_set(X, y)
        self._groups = group_codes(groups, len(codes))
        if self._groups.max() + 1 < len(codes):  # else a class might be told by its one group
            require_groups(codes, self._groups, self.classes_, 2, "weighing the views")
        table = covariate_table(covariates, len(codes))
        self._covariates = Covariates().fit(table)
        self._design = design = self._covariates.transform(table)
        self._views = Views(
            None if self.regions is None else self._regions, self._coords, self.cycles
        )
        features = self._views.learn(curves, _checked_betas(betas, curves), not self.copy_X)

        def prepare(name: str) -> ContrastRidge | KernelRidge:
            if name in _SELECTIVITY:
                return ContrastRidge(features[name], design, _SELECTIVITY[name])
            penalty = _PENALTY.get(name, _USUAL_PENALTY)
            return KernelRidge(features[name], self._groups, design, penalty)

        names = list(features)
        self._ridges = dict(
            zip(names, thread_map(prepare, names, self.n_jobs, "Views"), strict=True)
        )
        self._coefficients, self._stack = self._learn(codes)
        self.view_weights_ = dict(zip(names, self._stack.shares.tolist(), strict=True))
        return self

    def decision_function(self, X: ArrayLike, **known: Any) -> Floats:
        """Return the log-odds of `classes_[1]`, or with more classes a score for each.

        Here and below, `known` is X's `covariates` and `betas`, if the fit had any.
        """
        logits = self._logits(X, **known)
        return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits

    def predict_proba(self, X: ArrayLike, **known: Any) -> Floats:
        """Return the probability of each class in `classes_`, (n_samples, n_classes)."""
        return softmax(self._logits(X, **known), axis=1)

    def predict(self, X: ArrayLike, **known: Any) -> np.ndarray:
        """Return the likeliest class of each sample."""
        likeliest = self._logits(X, **known).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None, **known: Any) -> float:
        """Return the share of X that is given its class in y."""
        return float(accuracy_score(y, self.predict(X, **known), sample_weight=sample_weight))

    def relabeller(self, X: ArrayLike, **known: Any) -> Callable[[Ints], Ints]:
        """Return a function from other training classes to the classes then predicted for X.

        Both are indices into `classes_`. It repeats only the steps that see labels, so a
        permutation test costs far less than refitting.
        """
        described = self._describe(X, **known)
        return lambda codes: self._combine(described, *self._learn(codes)).argmax(axis=1)

    def _learn(self, codes: Ints) -> tuple[list[Coefficients], Stack]:
        indicators = np.eye(len(self.classes_))[codes]
        folds = assign_folds(codes, self._groups, _INNER_FOLDS, seed=0)
        # No sample is in fold -1, so the last split is the whole training set.
        splits = [Split(indicators, self._design, folds != k) for k in [*np.unique(folds), -1]]
        targets = splits[-1].targets
        fits = [
            ridge.fit(splits) if isinstance(ridge, ContrastRidge) else ridge.fit(targets)
            for ridge in self._ridges.values()
        ]
        held_out = np.array([scores for scores, _ in fits])
        credit = tuple(_CREDIT.get(name, _USUAL_CREDIT) for name in self._ridges)
        stack = fit_stack(held_out, indicators, targets, self._groups, credit, self._equal_priors)
        return [coefficients for _, coefficients in fits], stack

    def _describe(self, X: ArrayLike, covariates: Any = None, betas: Any = None) -> list[Floats]:
        curves = self._new_curves(X)
        if betas is None and "betas" in self._ridges:
            raise InputError("The classifier was fitted with betas; give them for new samples too.")
        design = self._covariates.transform(covariate_table(covariates, len(curves)))
        views = self._views(curves, _checked_betas(betas, curves))
        return [ridge.describe(views[name], design) for name, ridge in self._ridges.items()]

    def _logits(self, X: ArrayLike, **known: Any) -> Floats:
        return self._combine(self._describe(X, **known), self._coefficients, self._stack)

    @staticmethod
    def _combine(described: list[Floats], fits: list[Coefficients], stack: Stack) -> Floats:
        return stack(np.array([fit(view) for view, fit in zip(described, fits, strict=True)]))


def _checked_betas(betas: ArrayLike | None, curves: Floats) -> Floats | None:
    if betas is None:
        return None
    values = as_floats(betas, "betas", 2)
    if values.shape != curves.shape[:2]:
        raise InputError(f"betas has shape {values.shape}; X needs {curves.shape[:2]}.")
    return values
