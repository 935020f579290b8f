"""k-means with alignment: each cluster has a template, and each curve a warp to it."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import pdist
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import PlotMixin
from boldwarp._utils.validation import Floats, Ints, choice, count
from boldwarp.clustering.valleys import valley_pvalue
from boldwarp.fpca.separation import Separation, checked_curves, lone, quiet_fit
from boldwarp.geometry.interpolation import interpolate, trapezoid_weights
from boldwarp.geometry.warps import apply_warps
from boldwarp.registration.align import optimal_warps
from boldwarp.registration.estimator import ElasticRegistration

MOST_FITTED = 1000  # templates and their number come from a random sample of this many curves
APART = 0.02  # the p-value below which two clusters count as apart
_PENALTY = 0.2  # lighter, and one shape is bent into another; heavier, and timing splits a shape
_MOST_PASSES, _PATIENCE, _ANCHORS = 10, 3, 30

# By which curves a cluster holds: its registration, and all curves' features as that aligns them.
_Known = dict[bytes, tuple[ElasticRegistration, Floats]]


@dataclass(frozen=True)
class _Partition:
    """`features` (n_clusters, n_curves, n_features) are the curves' as each cluster aligns them."""

    registrations: list[ElasticRegistration]
    centers: Floats
    features: Floats
    labels: Ints

    @property
    def squares(self) -> Floats:
        """The squared distances, (n_clusters, n_curves)."""
        return np.sum((self.features - self.centers[:, None]) ** 2, axis=2)

    @property
    def cost(self) -> float:
        """The sum of squares, once each curve has gone to its nearest centre."""
        return float(self.squares.min(axis=0).sum())

    def pvalue(self) -> float:
        """The valley test's p-value for the two clusters that are least apart."""
        squares, sizes = self.squares, np.bincount(self.labels)[self.labels]
        # A curve draws its own centre towards itself, which alone would open a valley in noise.
        squares[self.labels, np.arange(len(sizes))] *= (sizes / np.maximum(sizes - 1, 1)) ** 2
        if squares.max() <= 1e-12 * np.sum(self.centers**2):  # copies, but for rounding
            return float(len(squares) > 1)
        # The difference of two squared distances is a curve's place on the line between centres.
        pairs = combinations(range(len(squares)), 2)
        places = ((squares[a] - squares[b])[np.isin(self.labels, (a, b))] for a, b in pairs)
        return max(map(valley_pvalue, places), default=0.0)


class ElasticKMeans(PlotMixin, ClusterMixin, BaseEstimator):
    """Cluster curves by shape, whatever their timing (Sangalli et al., 2010); or by timing.

    Alternates between registering each cluster, and moving each curve to the cluster whose mean it
    is nearest once aligned to it. As with SRVFs, a curve's level does not count, and its size
    counts on a square-root scale. X is (n_curves, [n_channels,] n_times), and NaN means missing.

    Parameters
    ----------
    n_clusters : how many; or "auto" for the most, up to `max_clusters`, of which every two have
        a valley of density between them. That is 1 for a single population, however varied.
    time : the times of the samples; by default even on [0, 1].
    kind : "amplitude", or "phase" to cluster the warps of one registration.
    registration : an `ElasticRegistration` whose settings to use, such as `max_shift`.
    random_state : seeds the sample from which the templates of over 1,000 curves are found.

    Attributes
    ----------
    labels_, n_clusters_ : each curve's cluster, numbered from the largest, and how many there are.
    cluster_centers_ : the mean aligned curve of each cluster; for "phase", its mean warp.
    aligned_, warps_ : each curve registered within its cluster, and its warp.
    distances_ : (n_curves, n_clusters), from each curve to each centre.
    pvalues_ : for each number of clusters tried, the valley test of the two that are least apart.

    >>> time = np.linspace(0, 1, 60) ** np.linspace(0.7, 1.4, 10)[:, None]
    >>> ElasticKMeans().fit(np.r_[np.sin(7 * time), np.sin(13 * time[:8])]).labels_
    array([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1])
    """

    def __init__(
        self,
        n_clusters: int | str = "auto",
        time: ArrayLike | None = None,
        *,
        kind: str = "amplitude",
        max_clusters: int = 8,
        registration: ElasticRegistration | None = None,
        random_state: int | np.random.Generator | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.time = time
        self.kind = kind
        self.max_clusters = max_clusters
        self.registration = registration
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the clusters of the curves X."""
        self.kind_ = choice(self.kind, "kind", ("amplitude", "phase"))
        curves = checked_curves(self, X, reset=True)
        tried = self._numbers(len(curves))
        size = max(MOST_FITTED, 20 * tried[-1])
        some = np.sort(np.random.default_rng(self.random_state).permutation(len(curves))[:size])
        self._split = Separation(curves[some], self.axis_, self.registration, self.n_jobs)
        self.registration_ = self._split.registration
        trees = self._trees()
        known: _Known = {}
        best, self.pvalues_ = None, {}
        for k in tried:
            starts = (self._partition(cut_tree(tree, k)[:, 0], known) for tree in trees)
            found = self._refined(min(starts, key=lambda start: start.cost), known)
            self.pvalues_[k] = found.pvalue()
            if best is None or (self.pvalues_[k] < APART):
                best = found
            elif k >= len(best.centers) + _PATIENCE:
                break
        assert best is not None
        self._registrations, self._centers = best.registrations, best.centers
        return self._label(self._split.complete(curves))

    def predict(self, X: ArrayLike) -> Ints:
        """Return the nearest cluster of each of the curves X."""
        check_is_fitted(self)
        curves = self._split.complete(checked_curves(self, X, reset=False))
        return self._distances(curves).argmin(axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _numbers(self, n_curves: int) -> list[int]:
        if isinstance(self.n_clusters, str) and choice(self.n_clusters, "n_clusters", ["auto"]):
            most = min(count(self.max_clusters, "max_clusters"), max(n_curves // 4, 1))
            return list(range(1, most + 1))
        if (wanted := count(self.n_clusters, "n_clusters")) > n_curves:
            raise InputError(f"n_clusters={wanted} is more than the {n_curves} curves there are.")
        return [wanted]

    def _trees(self) -> list[Floats]:
        """Ward's trees, to start from: after one registration, and after aligning pairs.

        One template can align a shape in two ways, and so split it. Pairs are free of that, but
        know nothing of the registration's settings.
        """
        split = self._split
        curves, _, warps = split.parts
        views = [self._features(curves, warps)]
        if self.kind_ == "amplitude":
            views.append(self._profiles(curves))
        return [linkage(pdist(view), "ward") for view in views]

    def _profiles(self, curves: Floats) -> Floats:
        """Each curve's distances from a few others, once aligned to each of them."""
        split, unmoved = self._split, np.tile(self.axis_.grid, (len(curves), 1))
        coarse = np.linspace(0, 1, int(np.clip(2 * (split.dof or len(split.unit)), 50, 120)))
        q = interpolate(coarse, split.unit, split.shapes(curves, unmoved))
        q /= np.sqrt(np.mean(np.sum(q**2, axis=1), axis=1))[:, None, None] + 1e-300
        values = interpolate(coarse, split.unit, self._values(curves, unmoved))
        distances = []
        for anchor in np.random.default_rng(0).permutation(len(q))[:_ANCHORS]:
            aligned = apply_warps(values, optimal_warps(q[anchor], q, _PENALTY)[:, None])
            distances.append(np.linalg.norm(aligned - values[anchor], axis=(1, 2)))
        # A noisy curve is far from all the others, which says nothing of its cluster.
        return (distances - np.mean(distances, axis=0)).T

    def _partition(self, labels: Ints, known: _Known) -> _Partition:
        """Register each cluster, unless it is already `known`."""
        curves, members = self._split.parts.curves, [labels == k for k in np.unique(labels)]
        for own in members:
            if own.tobytes() not in known:
                fit = self._registered(curves[own])
                known[own.tobytes()] = fit, self._features(curves, self._warps(fit, curves))
        registrations, features = zip(*(known[own.tobytes()] for own in members), strict=True)
        centers = [rows[own].mean(axis=0) for rows, own in zip(features, members, strict=True)]
        labels = np.argmax(members, axis=0)
        return _Partition(list(registrations), np.array(centers), np.array(features), labels)

    def _refined(self, found: _Partition, known: _Known) -> _Partition:
        """Lloyd's passes. New templates give new warps, so a pass may fit worse; that ends them."""
        for _ in range(_MOST_PASSES):
            labels = found.squares.argmin(axis=0)
            if np.mean(labels != found.labels) <= 0.01 or len(set(labels)) < len(found.centers):
                break
            if (moved := self._partition(labels, known)).cost > found.cost:
                break
            found = moved
        return found

    def _registered(self, curves: Floats) -> ElasticRegistration:
        if self.kind_ == "phase":
            return self.registration_
        # Tuned on a mixture of shapes, the penalty would say little about any one of them.
        fit, split = clone(self.registration_), self._split
        if isinstance(fit.penalty, str):
            fit.set_params(penalty=_PENALTY)
        if isinstance(fit.smoothing, str):
            dof = split.dof and min(float(split.dof), len(split.unit) - 1) / split.n_cycles
            fit.set_params(smoothing=dof and max(dof, 3.0))
        return fit.fit(lone(curves))

    def _warps(self, registration: ElasticRegistration, curves: Floats) -> Floats:
        return self.axis_.sign * registration.warp(lone(curves))

    def _features(self, curves: Floats, warps: Floats) -> Floats:
        """Rows whose Euclidean distances the clusters minimise."""
        rows = warps - self.axis_.grid if self.kind_ == "phase" else self._values(curves, warps)
        return (rows * np.sqrt(trapezoid_weights(self._split.unit))).reshape(len(curves), -1)

    def _values(self, curves: Floats, warps: Floats) -> Floats:
        """The curves smoothed and aligned, less their levels, at the roots of their sizes."""
        split, weights = self._split, trapezoid_weights(self._split.unit)
        aligned = split.weights * split.applied(split.smoothed(curves), warps)
        aligned -= aligned @ weights[:, None]
        return aligned / (np.sum(aligned**2 @ weights, axis=1)[:, None, None] + 1e-300) ** 0.25

    def _distances(self, curves: Floats) -> Floats:
        features = (self._features(curves, self._warps(fit, curves)) for fit in self._registrations)
        gaps = (rows - center for rows, center in zip(features, self._centers, strict=True))
        return np.transpose([np.linalg.norm(gap, axis=1) for gap in gaps])

    def _label(self, curves: Floats) -> Self:
        distances = self._distances(curves)
        sizes = np.bincount(distances.argmin(axis=1))
        order = np.argsort(-sizes, stable=True)[: np.count_nonzero(sizes)]
        self._registrations = [self._registrations[k] for k in order]
        self._centers, self.distances_ = self._centers[order], distances[:, order]
        self.labels_, self.n_clusters_ = self.distances_.argmin(axis=1), len(order)
        members = [self.labels_ == k for k in range(self.n_clusters_)]
        self.warps_ = np.empty((len(curves), curves.shape[2]))
        for own in members:
            if self.kind_ == "phase":
                self.warps_[own] = self.registration_.warp(lone(curves[own]))
            else:
                # The light penalty that compares shapes also aligns noise, which must not show in
                # the means. So each cluster is registered afresh, with the user's settings.
                self.warps_[own] = quiet_fit(clone(self.registration_), curves[own]).warps_
        aligned = self._split.applied(curves, self.axis_.sign * self.warps_)
        self.aligned_ = aligned.reshape(-1, *self.curve_shape_)
        shown = self.warps_ if self.kind_ == "phase" else self.aligned_
        self.cluster_centers_ = np.array([shown[own].mean(axis=0) for own in members])
        return self
