"""The dissertation's four support vector machines, as one estimator with two switches."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv
from sklearn.svm import SVC

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints, count, number
from boldwarp.classification.base import CurveClassifier
from boldwarp.classification.features import Cycle, fit_templates, warps_to
from boldwarp.classification.folds import assign_folds, group_codes, require_folds
from boldwarp.classification.grid import Grid, checked_grid
from boldwarp.classification.spatial import SpatialKernels, gram_matrices, kernel_scales
from boldwarp.classification.tuning import Split, cross_validate_grid, held_out_decisions, vote

_TABLE_2_2 = Grid()


class _SpatialSVM(CurveClassifier):
    """An SVM at one point of the grid."""

    register: bool
    spatial: bool
    n_points: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on features that do not form a curve
        return tags

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return Σ a_i y_i K(X_i, X) + b, positive for `classes_[1]`; or a score for each class."""
        kernel = self.kernel(X)
        return self.svc_.decision_function(kernel)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each sample's class. More than two classes vote in pairs."""
        kernel = self.kernel(X)
        return self.classes_[self.svc_.predict(kernel)]

    def kernel(self, X: ArrayLike) -> Floats:
        """Return the scaled kernel between X and the training samples."""
        cycle = self._cycle(self._new_curves(X), self._point["smoothing_pairs"])
        warps = warps_to(self.templates_, cycle.mean_srvfs()) if self.templates_ else None
        return self._kernel(cycle.features(warps, self._point["srvf_pairs"])) / self._scale

    def relabeller(self, X: ArrayLike) -> Callable[[Ints], Ints]:
        """Return a function from other training classes to the classes then predicted for X.

        Both are indices into `classes_`. The kernel, which sees no labels, is computed once.
        """
        grams, penalty = np.vstack([self._gram, self.kernel(X)])[None], [self._point["penalty"]]
        return lambda codes: vote(held_out_decisions(grams, codes, penalty))[0, 0]

    def _fit_at(self, curves: Floats, codes: Ints, point: dict[str, Any]) -> Self:
        self._point = point
        cycle = self._cycle(curves, point["smoothing_pairs"])
        self.templates_ = fit_templates(cycle.mean_srvfs()) if self.register else []
        warps = [fit.warps for fit in self.templates_] if self.register else None
        features = cycle.features(warps, point["srvf_pairs"])
        setting = point["rho"], point["max_distance"]
        kernels = SpatialKernels(self._spatial_coords, self._regions, [setting])
        self._weighted = kernels.weigh(0, features)
        gram = self._kernel(features)
        self._scale = float(kernel_scales(gram))
        self._gram = gram / self._scale
        cost = 1 / (2 * len(codes) * point["penalty"])
        self.svc_ = SVC(C=cost, kernel="precomputed").fit(self._gram, codes)
        return self

    @property
    def _spatial_coords(self) -> Floats | None:
        return self._coords if self.spatial else None

    def _cycle(self, curves: Floats, pairs: int) -> Cycle:
        return Cycle.of(curves, self._regions, self.cycles, pairs, int(self.n_points))

    def _kernel(self, features: list[Floats]) -> Floats:
        return gram_matrices(features, self._weighted, [self._point["srvf_pairs"]])[0]


class SpatialFunctionalSVC(_SpatialSVM):
    """A support vector machine on the SRVFs of spatially indexed curves.

    K(X_i, X_j) = Σ_s Σ_u w_su <q_is, q_ju>, where w_su = rho^d(s, u) for sites of one region that
    are at most `max_distance` apart. This is equation 2.14 of the dissertation, with w made
    positive semi-definite and K divided by its mean centred diagonal.

    Parameters
    ----------
    coords : (n_sites, n_axes), in the unit of `max_distance`: voxels, in the dissertation.
        Without them, no two sites are neighbours.
    regions : each site's region. By default there is one.
    penalty : lambda in mean hinge loss + lambda |w|², so C = 1 / (2 n lambda).
    smoothing_pairs, srvf_pairs : L1 and L2, the sine and cosine pairs for a curve and its SRVF.
    register, spatial : both is srfSVM; `register` alone rfSVM; `spatial` alone sfSVM; neither fSVM.
    cycles : how many times the design repeats within a curve, the paper's "fourier period".
    time : the sampling times, if they are uneven.
    n_points : the size of the grid on which one cycle is registered.

    Examples
    --------
    >>> rng, y = np.random.default_rng(0), np.arange(20) % 2
    >>> X = (1 + y[:, None, None]) * np.sin(np.arange(30) / 5) + rng.normal(0, 0.1, (20, 3, 30))
    >>> SpatialFunctionalSVC(coords=[0, 1, 2]).fit(X[:14], y[:14]).score(X[14:], y[14:])
    1.0
    """

    def __init__(
        self,
        coords: ArrayLike | None = None,
        regions: ArrayLike | None = None,
        rho: float = 0.9,
        max_distance: float = 5.0,
        *,
        penalty: float = 0.01,
        smoothing_pairs: int = 5,
        srvf_pairs: int = 8,
        register: bool = True,
        spatial: bool = True,
        cycles: float = 1,
        time: ArrayLike | None = None,
        n_points: int = 51,
    ) -> None:
        self.coords = coords
        self.regions = regions
        self.rho = rho
        self.max_distance = max_distance
        self.penalty = penalty
        self.smoothing_pairs = smoothing_pairs
        self.srvf_pairs = srvf_pairs
        self.register = register
        self.spatial = spatial
        self.cycles = cycles
        self.time = time
        self.n_points = n_points

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from X, (n_samples, n_sites, n_times). Nothing is tuned, so `groups` is unused."""
        values = {name: number(getattr(self, name), name) for name in vars(_TABLE_2_2)}
        return self._fit_at(*self._training_set(X, y), checked_grid(values, self.n_points).middle)


class SpatialFunctionalSVCCV(_SpatialSVM):
    """`SpatialFunctionalSVC`, tuned by cross-validation over every combination of the given values.

    The default grid is the dissertation's Table 2.2: 8,750 points. Templates are fitted within each
    training fold. `cv` is a number of folds, stratified and grouped, or a scikit-learn splitter.

    Attributes
    ----------
    best_params_ : the point with the least held-out error, and among those the least hinge loss.
    best_score_ : its held-out accuracy. As the best of many, it flatters; test on other samples.
    cv_results_ : a table of every point, with its `error` and `hinge_loss`.

    Examples
    --------
    >>> rng, y = np.random.default_rng(0), np.arange(20) % 2
    >>> X = (1 + y[:, None, None]) * np.sin(np.arange(30) / 5) + rng.normal(0, 0.1, (20, 3, 30))
    >>> search = SpatialFunctionalSVCCV(coords=[0, 1, 2], smoothing_pairs=3).fit(X, y)
    >>> len(search.cv_results_), search.best_score_
    (1750, 1.0)
    """

    def __init__(
        self,
        coords: ArrayLike | None = None,
        regions: ArrayLike | None = None,
        rho: float | Sequence[float] = _TABLE_2_2.rho,
        max_distance: float | Sequence[float] = _TABLE_2_2.max_distance,
        *,
        penalty: float | Sequence[float] = _TABLE_2_2.penalty,
        smoothing_pairs: int | Sequence[int] = _TABLE_2_2.smoothing_pairs,
        srvf_pairs: int | Sequence[int] = _TABLE_2_2.srvf_pairs,
        register: bool = True,
        spatial: bool = True,
        cycles: float = 1,
        time: ArrayLike | None = None,
        n_points: int = 51,
        cv: Any = 5,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.coords = coords
        self.regions = regions
        self.rho = rho
        self.max_distance = max_distance
        self.penalty = penalty
        self.smoothing_pairs = smoothing_pairs
        self.srvf_pairs = srvf_pairs
        self.register = register
        self.spatial = spatial
        self.cycles = cycles
        self.time = time
        self.n_points = n_points
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune on X and y, keeping each of `groups` within one fold; then refit on all of X."""
        curves, codes = self._training_set(X, y)
        values = {name: getattr(self, name) for name in vars(_TABLE_2_2)}
        unused = {"rho": 0.0, "max_distance": 0.0} if self._spatial_coords is None else {}
        grid = checked_grid(values | unused, self.n_points)
        splits = self._splits(codes, groups)
        cycles = [self._cycle(curves, pairs) for pairs in grid.smoothing_pairs]
        errors, losses = cross_validate_grid(
            cycles, codes, splits, grid, self._spatial_coords, self.register, self.n_jobs
        )
        points = pd.MultiIndex.from_product(vars(grid).values(), names=list(vars(grid)))
        scores = {"error": errors.ravel(), "hinge_loss": losses.ravel()}
        self.cv_results_ = pd.DataFrame(scores, points).reset_index()
        self.best_params_, self.best_score_ = grid.best(errors, losses), float(1 - errors.min())
        return self._fit_at(curves, codes, self.best_params_)

    def _splits(self, codes: Ints, groups: ArrayLike | None) -> list[Split]:
        members = group_codes(groups, len(codes))
        splits: list[Split]
        if isinstance(self.cv, int | float | np.number):
            n_folds = count(self.cv, "cv", 2)
            require_folds(codes, members, self.classes_, n_folds, "tuning")
            folds = assign_folds(codes, members, n_folds, self.random_state)
            splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in set(folds)]
        else:
            splits = list(check_cv(self.cv).split(codes, codes, groups))
        if any(np.unique(codes[train]).size < len(self.classes_) for train, _ in splits):
            raise InputError("A training fold lacks a class; use fewer folds, or stratified ones.")
        return splits
