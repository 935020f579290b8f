"""The prewhitened permutation test of the covariance."""

from dataclasses import dataclass

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.cusum import Cusum, batch_sums, binned, levels_at
from boldwarp.changepoints.kernels import gather
from boldwarp.changepoints.location import IntervalFit
from boldwarp.changepoints.resampling import Null, permutations
from boldwarp.changepoints.series import leading_series, principal_directions, residuals
from boldwarp.changepoints.sieve import sieve_null
from boldwarp.changepoints.spectrum import filled, oversampling
from boldwarp.stats.autoregression import Autoregression

_FEWEST_ROWS = 24
_EDGE_ROWS = 4
_MOST_SHIFTS = 4
_PLAIN_SHIFT = 40.0  # a squared z-score, beyond what the search finds in noise
_SIZE_WEIGHT = 0.4  # gives size and shape about the same spread under the null


def products(series: Floats) -> Floats:
    """Return vech(x x') of each row x: its squares and cross-products."""
    rows, columns = np.nonzero(np.tri(series.shape[1], dtype=bool))
    return series[:, rows] * series[:, columns]


def without_mean_change(series: Floats, frames: Ints, count: int) -> Floats:
    """Remove a line, the interval that best fits the leading components, and other plain ones."""
    levels = levels_at(frames, detrend=True, epidemic=True, brief=True)
    leading, design = leading_series(series, count), [np.ones(levels.n), levels.line]
    for found in range(_MOST_SHIFTS):
        fit = IntervalFit(leading, levels)
        if found and fit.explained() < _PLAIN_SHIFT * fit.noise():
            break
        design.append(fit.contrast())
        basis = np.linalg.qr(np.column_stack(design))[0]
        leading = leading - basis @ (basis.T @ leading)
    return residuals(series, basis, "constant but for a line and steps")


@dataclass(frozen=True)
class Innovations:
    """Standardised prediction errors u at `frames`, which are `thinning` apart.

    With s = |u|^2 + d / 2, their covariance is split into a size, log s, and a shape, u u' / s.
    Noise whose level comes and goes moves the size alone, and an outlier hardly moves either.
    """

    errors: Floats
    frames: Ints
    thinning: int

    def size_and_shape(self) -> tuple[Floats, Floats]:
        """Return the size, (n, 1), and the shape, (n, d (d + 1) / 2), with mean variance 1."""
        d = self.errors.shape[1]
        softened = np.square(self.errors).sum(axis=1, keepdims=True) + d / 2
        on_diagonal = products(np.eye(d)).any(axis=0)
        shape = products(self.errors) * np.where(on_diagonal, 0.5**0.5, 1) / softened
        shape -= on_diagonal * shape[:, on_diagonal].mean(axis=1, keepdims=True)
        return _standardised(np.log(softened)), _standardised(shape)

    def features(self) -> Floats:
        """The series whose mean changes when the covariance does."""
        size, shape = self.size_and_shape()
        return np.hstack([size * self.errors.shape[1] ** 0.5, shape])

    def null(self, cusum: Cusum) -> Null:
        """The shape's statistic, whose blocks are permuted, plus the root of the size's.

        The size may well be autocorrelated, so it is resampled by the sieve.
        """
        size, shape = self.size_and_shape()
        sizes = sieve_null(size, self.frames, cusum, detrend=False, order=1)
        if not shape.any():
            return sizes
        width = max(min(5, len(shape) // 20), len(shape) // 50, 1)
        blocks = _standardised(binned(shape, width)) / shape.shape[1] ** 0.25
        inflation = self._dependence_between_blocks(width)

        def draw(rng: np.random.Generator, count: int) -> Floats:
            shapes = cusum.of_sums(
                batch_sums(gather(blocks, permutations(rng, len(blocks), count)))
            )
            return inflation * shapes + _SIZE_WEIGHT * np.sqrt(sizes.draw(rng, count))

        return Null(cusum.of(blocks) + _SIZE_WEIGHT * sizes.observed**0.5, draw, blocks.size)

    def _dependence_between_blocks(self, width: int) -> float:
        """By how much permuting blocks shrinks the products' long-run variance.

        No autoregression fills the notch of a high-pass filter. Where Gaussian errors keep the
        autocorrelation r(h), their products have r(h)^2.
        """
        u, lags = self.errors, np.arange(1, min(10, len(self.errors) // 5) + 1)
        squares = np.square([np.vdot(u[lag:], u[:-lag]) / u[lag:].size for lag in lags])
        return (1 + 2 * squares.sum()) / (1 + 2 * squares @ np.maximum(1 - lags / width, 0))


def innovations(series: Floats, frames: Ints, count: int) -> Innovations:
    """Thin out filtered frames, remove the mean's changes, keep `count` components, prewhiten."""
    thinning = oversampling(filled(leading_series(series, count), frames))
    if thinning > 1:
        kept = _thinned(frames, thinning)
        series, frames = series[kept], frames[kept]
    series = without_mean_change(series, frames, count)
    if series.shape[1] > count:
        # Directions chosen on rows that are nearly independent favour no part of the scan.
        persistence = (series[1:] * series[:-1]).sum() / np.square(series).sum()
        series = series @ principal_directions(series[1:] - persistence * series[:-1], count)
    errors = _prediction_errors(series)
    # A frame that follows a gap was predicted from too far back.
    follows = np.diff(frames, prepend=frames[0])[-len(errors) :] == thinning
    errors, frames = errors[follows], frames[-len(errors) :][follows]
    if len(errors) < _FEWEST_ROWS - 4:
        raise InputError(
            f"Only {len(errors)} frames follow a frame that is not missing, too short to calibrate "
            "a test of the covariance; drop fewer frames."
        )
    errors = errors[:, errors.std(axis=0) > 0]
    return Innovations((errors - errors.mean(axis=0)) / errors.std(axis=0), frames, thinning)


def _thinned(frames: Ints, thinning: int) -> Ints:
    """Every `thinning`-th frame, but none at the ends, where a filter leaves transients."""
    kept = np.flatnonzero((frames - frames[0]) % thinning == thinning // 2)
    if len(kept) < _FEWEST_ROWS:
        raise InputError(
            f"The series is so smooth that its {len(frames)} frames hold only {len(kept)} separate "
            f"values, too short to calibrate a test of the covariance: at least {_FEWEST_ROWS} "
            "are needed. Use the data from before any low-pass filter."
        )
    edge = min(_EDGE_ROWS, (len(kept) - _FEWEST_ROWS) // 2)
    return kept[edge : len(kept) - edge]


def _prediction_errors(series: Floats) -> Floats:
    """Each column's errors under an autoregression, of the one order that suits them on average."""
    model = Autoregression.fit(series.T, min(10, len(series) // 10), select=True)
    return model.whiten(series.T).T[model.reflections.shape[1] :]


def _standardised(columns: Floats) -> Floats:
    """Centred, and scaled as a whole to mean variance 1."""
    centred = columns - columns.mean(axis=0)
    return centred / (centred.std() or 1.0)
