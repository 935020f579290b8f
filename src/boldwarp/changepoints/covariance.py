"""Series whose mean changes when a covariance does, and the permutation test of one change."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.cusum import Cusum, batch_sums
from boldwarp.changepoints.kernels import gather
from boldwarp.changepoints.repair import filled, on_every_frame
from boldwarp.changepoints.resampling import Null, permutations
from boldwarp.changepoints.search import Search
from boldwarp.changepoints.segments import Segments, drift_terms
from boldwarp.changepoints.series import leading_series, principal_directions, residuals
from boldwarp.changepoints.sieve import sieve_null
from boldwarp.changepoints.spectrum import oversampling
from boldwarp.changepoints.waves import DRIFT_DEGREE, binned
from boldwarp.stats.autoregression import Autoregression

_FEWEST_ROWS = 20
_FEWEST_THINNED = 40
_EDGE_ROWS = 4
_PLAIN_STEP = 0.02  # the chance of removing a step that is not there
_SOFTENING = 3.0  # medians, which keep the logarithm of a small square from straying
_SIZE_WEIGHT = 0.4  # gives size and shape about the same spread under the null


def products(series: Floats) -> Floats:
    """Return vech(x x') of each row x: its squares and cross-products."""
    rows, columns = np.nonzero(np.tri(series.shape[1], dtype=bool))
    return series[:, rows] * series[:, columns]


def without_mean_changes(
    series: Floats, frames: Ints, rng: np.random.Generator, removed: Floats | None = None
) -> Floats:
    """Remove a smooth drift and every plain step, which would pass for a change in covariance."""
    series = residuals(series, drift_terms(frames, 1), "a straight line")
    search = Search(series, frames, True, rng, removed=removed)
    rows = search.steps(_PLAIN_STEP)
    terms = drift_terms(frames, DRIFT_DEGREE, removed)
    noise = (
        Segments.fit(series, rows, terms).noise
        if len(rows)
        else series - terms @ (terms.T @ series)
    )
    varies = noise.std(axis=0) > 1e-7 * series.std(axis=0)
    if not varies.any():
        raise InputError("The series is only drift and steps, so it has no covariance to test.")
    # A regression takes most of the noise from the frames at which its terms are extreme.
    return noise[:, varies] / np.sqrt(np.maximum(1 - np.square(terms).sum(axis=1), 0.25))[:, None]


@dataclass(frozen=True)
class Innovations:
    """Standardised prediction errors u at `frames`, which are `thinning` apart.

    Their covariance is split into a size, log(|u|^2 + at most d / 2), and a shape, u u' over
    |u|^2 plus half its running median.
    Noise whose level comes and goes moves the size alone, and an outlier hardly moves either.
    """

    errors: Floats
    frames: Ints
    thinning: int

    def size_and_shape(self) -> tuple[Floats, Floats]:
        """Return the size, (n, 1), and the shape, (n, d (d + 1) / 2), with mean variance 1."""
        d = self.errors.shape[1]
        squares = np.square(self.errors).sum(axis=1, keepdims=True)
        usual = ndimage.median_filter(squares[:, 0], 15, mode="mirror")[:, None]
        softened = squares + usual / 2 + 1e-12
        on_diagonal = products(np.eye(d)).any(axis=0)
        shape = products(self.errors) * np.where(on_diagonal, 0.5**0.5, 1) / softened
        shape -= on_diagonal * shape[:, on_diagonal].mean(axis=1, keepdims=True)
        # Softened by the mean, a loud stretch would flatten the quiet ones, and hide its own steps.
        quiet = min(float(np.quantile(usual, 0.2)), d / 2) + 1e-12
        return _standardised(np.log(squares + quiet)), _standardised(shape)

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


def innovations(series: Floats, frames: Ints, count: int, thinned: bool) -> Innovations:
    """Keep `count` components and prewhiten each; if `thinned`, at a low-pass filter's own rate."""
    thinning = 1
    if thinned:
        whole = filled(on_every_frame(leading_series(series, count), frames))
        usable = len(whole) * (len(frames) / len(whole)) ** 3  # a row needs the two before it
        thinning = min(oversampling(whole), int(usable) // _FEWEST_THINNED)
        thinning = max(thinning, 1)
    if thinning > 1:
        kept = np.flatnonzero((frames - frames[0]) % thinning == thinning // 2)
        kept = kept[_EDGE_ROWS:-_EDGE_ROWS]  # a filter leaves transients at the ends
        series, frames = series[kept], frames[kept]
    if series.shape[1] > count:
        # Directions chosen on rows that are nearly independent favour no part of the scan.
        persistence = (series[1:] * series[:-1]).sum() / np.square(series).sum()
        series = series @ principal_directions(series[1:] - persistence * series[:-1], count)
    # A higher order would amplify whatever leaks into a band that a filter has emptied. Thinning
    # closes that band, but leaves the rhythm of a narrow one.
    errors, rows = _prediction_errors(series, (frames - frames[0]) // thinning, 1 + (thinning > 1))
    frames = frames[rows]
    if len(errors) < _FEWEST_ROWS:
        raise InputError(
            f"Only {len(errors)} frames follow a frame that is not missing, too short to calibrate "
            "a test of the covariance; drop fewer frames."
        )
    errors = errors[:, errors.std(axis=0) > 0]
    return Innovations((errors - errors.mean(axis=0)) / errors.std(axis=0), frames, thinning)


def relative_powers(series: Floats, frames: Ints) -> Floats:
    """Return each column's log power less the columns' mean, at the frames of `innovations`.

    A few principal components blur a change in some of many columns, which shows here.
    """
    errors = _prediction_errors(series, frames - frames[0], 1)[0]
    squares = np.square(errors)
    squares /= np.median(squares, axis=0) + 1e-12 * squares.mean()
    # Noise whose level comes and goes in all columns alike must leave these as they are.
    squares /= np.median(squares, axis=1, keepdims=True) + 1e-12
    logs = np.log(squares + _SOFTENING)
    return _standardised(logs - logs.mean(axis=1, keepdims=True))


def _prediction_errors(series: Floats, slots: Ints, order: int) -> tuple[Floats, Ints]:
    """An autoregression's errors, and their rows. One after a gap was predicted from too little."""
    spread = on_every_frame(series, slots).T
    errors = Autoregression.fit(spread, order).whiten(spread).T[slots]
    follows = np.flatnonzero(slots[order:] - slots[:-order] == order) + order
    return errors[follows], follows


def _standardised(columns: Floats) -> Floats:
    """Centred, and scaled as a whole to mean variance 1."""
    centred = columns - columns.mean(axis=0)
    return centred / (centred.std() or 1.0)
