"""Principal components of a series of images, one axis at a time."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import PlotMixin
from boldwarp._utils.parallel import progress
from boldwarp._utils.validation import Floats, count
from boldwarp.fpca.frames import Frames
from boldwarp.fpca.ordinary import as_scores
from boldwarp.stats.principal import leading_eigenpairs

_FEWEST_COLUMNS = 24  # narrower matrices are joined, as one large product beats many tiny ones


class SeparableFPCA(PlotMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Components that are products u_i(x) v_j(y) w_k(z) of each axis's own eigenvectors.

    With Y_t(a) the centred image t unfolded along axis a, the eigenvectors are those of
    sum_t Y_t(a) Y_t(a)' (Aston and Kirch, 2012). The images are read twice, a few at a time, so
    memory does not grow with their number. Components come in order of `eigenvalues_`.

    X is an array (n_times, nx, ny) or (n_times, nx, ny, nz); a 4-D nibabel image, its `dataobj`
    or its path; or, given `mask`, an array (n_times, voxels in the mask). NaN means missing:
    a value counts as its voxel's mean, and a frame with no values has NaN for scores.

    Parameters
    ----------
    n_components : eigenvectors per axis, as one number or one for each axis. An axis gives no
        more than its rank, so a single slice gives one.
    n_products : keep only this many products, those of largest eigenvalue. None keeps them all.
    mask : an array, image or path. Voxels where it is zero are ignored.

    Attributes
    ----------
    mean_ : the mean image.
    axis_components_ : for each axis, its eigenvectors as rows.
    indices_ : (n_components, n_axes), the eigenvector that each component takes from each axis.
    eigenvalues_ : the variances that the scores would have if the covariance were separable.
    explained_variance_, explained_variance_ratio_ : the scores' actual variances (divisor n - 1),
        and their shares of the total.

    Examples
    --------
    >>> volumes = np.random.default_rng(0).normal(size=(50, 6, 7, 8))
    >>> SeparableFPCA(n_components=(2, 2, 3)).fit_transform(volumes).shape
    (50, 12)
    """

    def __init__(
        self, n_components: int | Sequence[int] = 4, n_products: int | None = None, mask: Any = None
    ) -> None:
        self.n_components = n_components
        self.n_products = n_products
        self.mask = mask

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the mean and the components of the images X."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        """Fit to the images X, and return their scores, (n_times, n_components)."""
        frames = Frames(X, self.mask)
        wanted = self._per_axis(frames.shape)
        most = None if self.n_products is None else count(self.n_products, "n_products")
        self.mean_, scatters = _axis_scatters(frames)
        total = scatters[0].trace()
        if total <= 1e-28 * frames.count * np.square(self.mean_).sum():
            raise InputError(
                f"The {frames.count} image(s) of X do not vary over time, so have no components."
            )
        shares, self.axis_components_ = [], []
        for scatter, size in zip(scatters, wanted, strict=True):
            values, vectors = leading_eigenpairs(scatter / total, min(size, len(scatter)))
            varies = values > 10 * np.finfo(frames.dtype).eps
            shares.append(values[varies])
            self.axis_components_.append(vectors[varies])
        products = reduce(np.multiply.outer, shares)
        order = np.argsort(-products, axis=None, kind="stable")[:most]
        self.indices_ = np.column_stack(np.unravel_index(order, products.shape))
        self.n_components_ = self._n_features_out = len(order)
        variance = total / (np.sum(~frames.missing) - 1)
        self.eigenvalues_ = products.ravel()[order] * variance
        scores = self._scores(frames)
        self.explained_variance_ = scores[~frames.missing].var(axis=0, ddof=1)
        self.explained_variance_ratio_ = self.explained_variance_ / variance
        return scores

    def transform(self, X: Any) -> Floats:
        """Return the scores of the images X, (n_times, n_components)."""
        check_is_fitted(self)
        frames = Frames(X, self.mask, self.mean_)
        if frames.shape != self.mean_.shape:
            raise InputError(
                f"X has images of shape {frames.shape}, but {self.mean_.shape} was fitted."
            )
        return self._scores(frames)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the images whose scores are X, with time first."""
        check_is_fitted(self)
        return self.mean_ + self._expand(as_scores(X, self.n_components_))

    @property
    def components_(self) -> Floats:
        """The components as orthonormal images, (n_components, nx, ...). Built on each access."""
        return self._expand(np.eye(self.n_components_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.input_tags.allow_nan = True
        return tags

    def _per_axis(self, shape: tuple[int, ...]) -> list[int]:
        sizes = np.ravel(self.n_components).tolist()
        if np.ndim(self.n_components) == 0:
            sizes *= len(shape)
        if len(sizes) != len(shape):
            raise InputError(
                f"n_components={self.n_components!r} does not fit images of shape {shape}; "
                "give one number, or one for each axis."
            )
        return [count(size, "n_components") for size in sizes]

    def _scores(self, frames: Frames) -> Floats:
        grids = [_along_axes(block - self.mean_, self.axis_components_) for block in frames]
        scores = np.concatenate(grids)[:, *self.indices_.T]
        scores[frames.missing] = np.nan
        return scores

    def _expand(self, scores: Floats) -> Floats:
        grid = np.zeros((len(scores), *map(len, self.axis_components_)))
        grid[:, *self.indices_.T] = scores
        return _along_axes(grid, [vectors.T for vectors in self.axis_components_])


def _along_axes(images: Floats, matrices: list[Floats]) -> Floats:
    """Apply one matrix along each axis but the first."""
    for axis, matrix in enumerate(matrices, 1):
        shape = (*images.shape[:axis], len(matrix), *images.shape[axis + 1 :])
        images = _times(matrix, _unfolded(images, axis)).reshape(shape)
    return images


def _times(matrix: Floats, stack: Floats) -> Floats:
    """matrix @ stack, as one large product if the stack's matrices are single columns."""
    return stack[..., 0] @ matrix.T if stack.shape[2] == 1 else matrix @ stack


def _unfolded(images: Floats, axis: int) -> Floats:
    """A view as a stack of matrices whose rows run along `axis`."""
    return images.reshape(-1, images.shape[axis], math.prod(images.shape[axis + 1 :]))


def _axis_scatters(frames: Frames) -> tuple[Floats, list[Floats]]:
    """Return the mean image and each axis's centred sum of squares and products, in one pass.

    Each block is centred in float64 before it is multiplied, or a baseline would swamp the signal.
    The centre lies between the block's mean and that of the blocks before it, just where the
    squares about it also hold the scatter between the two (Chan, Golub and LeVeque, 1983).
    """
    mean, seen = np.zeros(frames.shape), 0
    scatters: list[Floats] = [np.zeros((size, size)) for size in frames.shape]
    for block in progress(frames, "Separable FPCA"):
        size = len(block)
        gap = (block.mean(axis=0, dtype=np.float64) if size > 1 else block[0]) - mean
        centre = mean + (1 - math.sqrt(seen / (seen + size))) * gap
        centred = np.subtract(block, centre, out=np.empty(block.shape, frames.dtype))
        seen += size
        mean += size / seen * gap
        for axis, scatter in enumerate(scatters, 1):
            stack = _unfolded(centred, axis)
            if stack.shape[2] < _FEWEST_COLUMNS:
                stack = stack.swapaxes(0, 1).reshape(1, len(scatter), -1)
            scatter += (stack @ stack.mT).sum(axis=0, dtype=np.float64)
    return mean, scatters
