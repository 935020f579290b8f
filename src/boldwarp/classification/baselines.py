"""The simple classifiers that any other has to beat: plain features, and scikit-learn."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from boldwarp._utils.validation import Floats, Ints
from boldwarp.classification.base import completed, mean_curves
from boldwarp.classification.betas import expected_responses
from boldwarp.classification.convolutions import RandomConvolutions
from boldwarp.classification.covariates import Covariates, covariate_table
from boldwarp.classification.features import Cycle
from boldwarp.classification.nodes import Nodes, SiteScaler
from boldwarp.data.dataset import Dataset
from boldwarp.stats.connectivity import FEWEST_TIMES, edge_correlations
from boldwarp.stats.principal import BLOCK_VALUES

_PEAK_PAIRS = 5  # the smoothing before peak-to-peak heights are measured
_FEWEST_TO_CONVOLVE = 9  # time points


class Baseline(BaseEstimator):
    """`features`, less what the covariates explain of them in training, then a `classifier`."""

    def __init__(self, features: Any, classifier: Any) -> None:
        self.features, self.classifier = features, classifier

    def fit(self, X: Any, y: Ints, covariates: Any = None) -> Self:
        """Fit the features, their regression on the covariates, and the classifier."""
        self.features_ = clone(self.features)
        values = self.features_.fit_transform(X, y)
        self.covariates_ = Covariates()
        design = self.covariates_.fit_transform(covariate_table(covariates, len(y)))
        self.explained_ = np.linalg.pinv(design, 1e-9) @ values
        self.classifier_ = clone(self.classifier).fit(values - design @ self.explained_, y)
        return self

    def decide(self, X: Any, covariates: Any = None) -> tuple[Ints, Floats]:
        """Return each sample's class, and scikit-learn's decision values."""
        design = self.covariates_.transform(covariate_table(covariates, len(X)))
        values = self.features_.transform(X) - design @ self.explained_
        return self.classifier_.predict(values), self.classifier_.decision_function(values)

    def predict(self, X: Any) -> Ints:
        """Return each sample's class, for a fit without covariates."""
        return self.decide(X)[0]


def baselines(dataset: Dataset, cycles: float) -> Iterator[tuple[str, Baseline, Floats]]:
    """Yield each baseline's name, its unfitted estimator and its input, with samples first."""
    curves = complete_curves(dataset)
    n, regions = len(curves), list(dataset.regions.values())
    means = np.array([[x[sites].mean(axis=0, dtype=float) for sites in regions] for x in curves])
    # One region's mean says little, so without an atlas the summaries are of every site.
    units = means if len(regions) > 1 else curves
    linear, logistic = SVC(kernel="linear"), LogisticRegression(max_iter=1000)
    yield "voxel SVM", Baseline(_Span(), linear), curves.reshape(n, -1)
    yield "voxel SVM, ANOVA", Baseline(_Span(share=0.2), linear), curves.reshape(n, -1)
    yield "region-mean RBF SVM", Baseline(FunctionTransformer(), SVC(C=10)), means.reshape(n, -1)
    yield (
        "peak-to-peak",
        Baseline(_Span(), logistic),
        np.array([_heights(x, cycles) for x in units]),
    )
    if (regressors := expected_responses(dataset)) is not None:
        design = np.concatenate([regressors, np.ones((n, 1, dataset.time.size))], axis=1)
        betas = [(x @ fit)[:, :-1] for x, fit in zip(units, np.linalg.pinv(design), strict=True)]
        yield "GLM betas", Baseline(_Span(), logistic), np.reshape(betas, (n, -1))


def series_baselines(dataset: Dataset) -> Iterator[tuple[str, Baseline, Floats]]:
    """Yield, where they apply, the usual classifiers of time series and of connectivity."""
    curves, signals = complete_curves(dataset), _Signals(list(dataset.regions.values()))
    if curves.shape[2] >= _FEWEST_TO_CONVOLVE:
        features = make_pipeline(signals, RandomConvolutions(counts_only=True))
        ridge = RidgeClassifierCV(np.logspace(-3, 3, 10))
        yield "random convolutions", Baseline(features, ridge), curves
    if curves.shape[2] >= FEWEST_TIMES and curves.shape[1] > 1:
        features = make_pipeline(signals, FunctionTransformer(edge_correlations), _Span())
        yield "correlations", Baseline(features, LogisticRegression(max_iter=1000)), curves


def complete_curves(dataset: Dataset) -> Floats:
    """Return the curves without gaps."""
    return completed(dataset.curves, dataset.time, mean_curves(dataset.curves, dataset.time))


def _heights(sample: Floats, cycles: float) -> Floats:
    cycle = Cycle.of(sample[None].astype(float), [], cycles, _PEAK_PAIRS, 51)
    return np.ptp(cycle.coefficients[0] @ cycle.basis(cycle.grid), axis=1)


class _Signals(TransformerMixin, BaseEstimator):
    """Scaled sites, or the means of regions or parcels if there are many."""

    def __init__(self, regions: list[Ints]) -> None:
        self.regions = regions

    def fit(self, X: Floats, y: Any = None) -> Self:
        self.scale_ = SiteScaler(X)
        self.nodes_ = Nodes(self.scale_(X), self.regions)
        return self

    def transform(self, X: Floats) -> Floats:
        return self.nodes_(self.scale_(X))


class _Span(TransformerMixin, BaseEstimator):
    """Standardises features, keeps the `share` with the largest F statistics, and returns their
    coordinates in the span of the training samples.

    A linear classifier decides as it would on the features, but millions of them are never copied.
    """

    def __init__(self, share: float = 1.0) -> None:
        self.share = share

    def fit(self, X: Floats, y: Ints) -> Self:
        self.training_, self.mean_ = X, X.mean(axis=0, dtype=float)
        members = np.eye(y.max() + 1)[y].T
        members /= np.sqrt(np.maximum(members.sum(axis=1, keepdims=True), 1))
        self.gain_, explained = np.zeros((2, X.shape[1]))
        for columns in self._blocks():
            block = X[:, columns] - self.mean_[columns]
            spread = np.sqrt((block**2).mean(axis=0))
            np.divide(1.0, spread, self.gain_[columns], where=np.ptp(block, axis=0) > 0)
            explained[columns] = ((members @ block * self.gain_[columns]) ** 2).sum(axis=0)
        if self.share < 1:  # F rises with the share of variance that the classes explain
            self.gain_[explained < np.quantile(explained, 1 - self.share)] = 0.0
        self.axes_ = None
        if X.shape[1] > len(X):
            powers, axes = np.linalg.eigh(self._products(X))
            self.axes_ = axes / np.sqrt(np.maximum(powers, 1e-10 * powers[-1] + 1e-20))
        return self

    def transform(self, X: Floats) -> Floats:
        if self.axes_ is None:
            return (X - self.mean_) * self.gain_
        return self._products(X) @ self.axes_

    def _products(self, X: Floats) -> Floats:
        products = np.zeros((len(X), len(self.training_)))
        for columns in self._blocks():
            new, old = (values[:, columns] - self.mean_[columns] for values in (X, self.training_))
            new *= self.gain_[columns] ** 2
            products += new @ old.T
        return products

    def _blocks(self) -> list[slice]:
        n, size = self.training_.shape
        width = max(BLOCK_VALUES // n, 256)
        return [slice(first, first + width) for first in range(0, size, width)]
