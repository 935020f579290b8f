"""Smooth principal components of functions on a triangle mesh."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import PlotMixin, gappy_rows
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats, Ints, as_floats, choice, count
from boldwarp.fpca.deflation import smooth_components
from boldwarp.fpca.ordinary import as_scores
from boldwarp.fpca.smoother import MeshSmoother, default_grid
from boldwarp.meshes import areas, as_mesh
from boldwarp.stats.principal import with_fixed_signs


class SurfaceFPCA(PlotMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Smooth-manifold functional PCA (Lila, Aston and Sangalli, 2016).

    Each component f, with its scores u, minimises Σᵢⱼ (xᵢⱼ - uᵢ f(pⱼ))² + λ uᵀu ∫(Δf)² over linear
    finite elements, and is then subtracted from the data. Δ is the Laplace-Beltrami operator.

    X is (n_samples, n_vertices), with NaN where a value is missing. Vertices that never vary, such
    as the medial wall's, carry no weight. The mesh may be open, or in pieces such as hemispheres.

    Parameters
    ----------
    vertices, faces : the mesh, (n_vertices, 3) coordinates and (n_faces, 3) vertex numbers.
    n_components : how many to find.
    smoothing : λ, or the values to choose from for each component; "auto" is nine that span the
        useful range. λ is for the mesh scaled to unit area per vertex, so it has no units.
    selection : choose λ by "kfold" cross-validation, or by "gcv" with the scores held fixed.
    n_folds : the number of folds, each a run of consecutive samples.

    Attributes
    ----------
    functions_ : (n_components, n_vertices), the functions f in the order found, each of unit length
        and zero outside `mask_`. They are close to orthogonal, but not exactly so.
    components_ : the same after Gram-Schmidt, so orthonormal, in order of explained variance.
    explained_variance_, explained_variance_ratio_ : the scores' variances (divisor n - 1), and
        their shares of the total.
    smoothing_, smoothing_grid_ : each component's λ, and the candidates.
    mean_, mask_ : each vertex's mean, and whether it was used.

    Examples
    --------
    >>> vertices, faces = [[0, 0], [1, 0], [0, 1], [1, 1]], [[0, 1, 2], [1, 3, 2]]
    >>> X = np.outer(np.arange(10), np.ones(4))
    >>> SurfaceFPCA(vertices, faces, n_components=1).fit(X).components_
    array([[0.5, 0.5, 0.5, 0.5]])
    """

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        n_components: int = 3,
        smoothing: str | ArrayLike = "auto",
        selection: str = "kfold",
        n_folds: int = 5,
        n_jobs: int | None = None,
    ) -> None:
        self.vertices = vertices
        self.faces = faces
        self.n_components = n_components
        self.smoothing = smoothing
        self.selection = selection
        self.n_folds = n_folds
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the mean and the components of X, (n_samples, n_vertices)."""
        vertices, faces = as_mesh(self.vertices, self.faces)
        values = self._values(X, len(vertices), reset=True)
        folds = self._folds(len(values))
        self.mask_ = _usable(values, vertices, faces)
        n_used = int(self.mask_.sum())
        wanted = count(self.n_components, "n_components", high=min(len(values), n_used))
        self.smoothing_grid_ = self._grid(n_used)
        counts = np.sum(~np.isnan(values), axis=0)
        self.mean_ = np.nansum(values, axis=0) / np.where(counts, counts, np.nan)
        smoother = MeshSmoother(vertices, faces, self.mask_, self.smoothing_grid_, self.n_jobs)
        found, offset = smooth_components(*self._centred(values), smoother, wanted, folds)
        self.mean_[self.mask_] += offset
        functions, levels = np.zeros((wanted, n_used)), np.zeros(wanted, int)
        for k, component in enumerate(found):  # the rest stay zero: nothing was left to explain
            functions[k] = component.function / np.linalg.norm(component.function)
            levels[k] = component.level
        axes = with_fixed_signs(np.linalg.qr(functions.T)[0].T)
        centred, seen = self._centred(values)
        scores = _project(centred, seen, axes)
        variances = scores.var(axis=0, ddof=1)
        order = np.argsort(-variances, kind="stable")
        # What the components leave, at the same rate in the gaps as where it was observed.
        left = np.square(centred - scores @ axes * (1.0 if seen is None else seen)).sum(axis=0)
        total = variances.sum() + np.sum(left / (counts[self.mask_] - 1))

        self.n_components_ = self._n_features_out = wanted
        self.functions_, self.components_ = np.zeros((2, wanted, len(vertices)))
        self.functions_[:, self.mask_] = with_fixed_signs(functions)
        self.components_[:, self.mask_] = axes[order]
        self.smoothing_ = self.smoothing_grid_[levels[order]]
        self.explained_variance_ = variances[order]
        self.explained_variance_ratio_ = variances[order] / total
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return each sample's least-squares scores, from the vertices at which it was observed."""
        check_is_fitted(self)
        values = self._values(X, len(self.mask_), reset=False)
        return _project(*self._centred(values), self.components_[:, self.mask_])

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the functions whose scores are X; NaN at vertices that were never observed."""
        check_is_fitted(self)
        return self.mean_ + as_scores(X, self.n_components_) @ self.components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _values(self, X: ArrayLike, n_vertices: int, reset: bool) -> Floats:
        shape = f"(n_samples, {n_vertices} vertices)"
        values = gappy_rows(self, X, shape, reset=reset, ensure_min_samples=2)
        if values.shape[1] != n_vertices:
            raise InputError(
                f"X has {values.shape[1]} values per sample, but the mesh has {n_vertices} "
                "vertices; give one row per sample and one column per vertex, NaN where unknown."
            )
        return values

    def _centred(self, values: Floats) -> tuple[Floats, Floats | None]:
        """The usable vertices less their means, zero in gaps; and if there are gaps, 0 at those."""
        centred = np.compress(self.mask_, values, axis=1)
        centred -= self.mean_[self.mask_]
        gaps = np.isnan(centred)
        centred[gaps] = 0.0
        return centred, 1.0 - gaps if gaps.any() else None

    def _grid(self, n_observed: int) -> Floats:
        if isinstance(self.smoothing, str):
            choice(self.smoothing, "smoothing", ["auto"])
            return default_grid(n_observed)
        grid = np.unique(as_floats(np.atleast_1d(self.smoothing), "smoothing", 1))
        if grid[0] <= 0:
            raise InputError(f"smoothing={grid[0]:g} must be positive; FPCA does not smooth.")
        return grid

    def _folds(self, n_samples: int) -> list[Ints]:
        """No folds means GCV. A fold is centred on its own mean, so it needs two samples."""
        n_folds = min(count(self.n_folds, "n_folds", 2), n_samples // 2)
        if choice(self.selection, "selection", ["kfold", "gcv"]) == "gcv" or n_folds < 2:
            return []
        return np.array_split(np.arange(n_samples), n_folds)


def _usable(values: Floats, vertices: Floats, faces: Ints) -> NDArray[np.bool_]:
    """The vertices that vary across samples and lie on the surface."""
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    on_surface = np.isin(np.arange(len(vertices)), faces[areas(vertices, faces) > 0])
    if not (varies & on_surface).any():
        raise InputError("X does not vary at any vertex of a triangle, so it has no components.")
    if (stray := np.flatnonzero(varies & ~on_surface)).size:
        message = (
            f"Left out {stray.size} unused vertices, on no triangle with area: {listed(stray)}."
        )
        warnings.warn(message, stacklevel=3)
    return varies & on_surface


def _project(centred: Floats, seen: Floats | None, axes: Floats) -> Floats:
    """Least-squares coordinates along orthonormal `axes`; 0 along those a sample hardly shows."""
    products = centred @ axes.T
    if seen is None:
        return products
    grams = np.stack([seen @ (axes * axis).T for axis in axes], axis=1)
    return (np.linalg.pinv(grams, 1e-4, hermitian=True) @ products[..., None])[..., 0]
