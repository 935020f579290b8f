"""The series under test: checked, without its missing frames, and in few dimensions."""

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints, as_floats
from boldwarp.changepoints.cusum import difference_scale
from boldwarp.stats.principal import principal_axes

FEWEST_FRAMES = 30


def observed_series(scores: ArrayLike, fewest: int = FEWEST_FRAMES) -> tuple[Floats, Ints, int]:
    """Return the centred rows that are not missing, their frame numbers, and the frame count.

    Constant and empty columns are dropped, and empty rows. Any other NaN takes its row with it, or
    its column if that leaves more of the data.
    """
    if hasattr(scores, "dataobj"):
        raise InputError("scores is an image; pass SeparableFPCA().fit_transform(image).")
    axes = np.ndim(scores if hasattr(scores, "shape") else np.array(scores, object))
    values = as_floats(scores, "scores", max(axes, 1), allow_nan=True)
    values = values.reshape(len(values), -1)
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    series = values if varies.all() else values[:, varies]
    missing = np.isnan(series)
    rows = missing.sum(axis=1) == 0
    if not rows.all():
        recorded = (~missing).sum(axis=1) > 0
        columns = ~missing[recorded].any(axis=0)
        if columns.mean() > rows[recorded].mean():
            series, rows = series[:, columns], recorded
    frames = np.flatnonzero(rows)
    check_length(len(frames), len(values), fewest)
    series = series[frames]
    series -= series[0]  # leaves exact zeros in a constant column, as its mean might not
    series /= np.abs(series).max(initial=0) or 1.0
    return residuals(series, np.ones((len(series), 1)), "constant"), frames, len(values)


def check_length(observed: int, total: int, fewest: int = FEWEST_FRAMES) -> None:
    """Refuse a series that has too few observed frames."""
    if observed < fewest:
        raise InputError(
            f"The series has {observed} frames or curves{' without NaN' * (observed < total)}, "
            f"too short to calibrate a test: at least {fewest} are needed."
        )


def residuals(series: Floats, basis: Floats, shape: str) -> Floats:
    """Regress out the orthogonal columns of `basis`, and drop any column that they fit exactly."""
    basis = basis / np.linalg.norm(basis, axis=0)
    rest = series - basis @ (basis.T @ series)
    varies = np.einsum("tj,tj->j", rest, rest) > 1e-20 * np.einsum("tj,tj->j", series, series)
    if not varies.any():
        raise InputError(f"The series is {shape}, so it has no noise to test a change against.")
    return rest if varies.all() else rest[:, varies]


def principal_directions(series: Floats, count: int, scale: Floats | float = 1.0) -> Floats:
    """Return the leading axes of series / scale as columns, but none along which it is constant."""
    inverse = np.broadcast_to(1 / scale, series.shape[1])
    squares, axes, _ = principal_axes(
        series, series.mean(axis=0), inverse, min(count, *series.shape)
    )
    return (axes[squares > 1e-10 * squares[0]] * inverse).T


def leading_series(series: Floats, count: int) -> Floats:
    """Return at most `count` + 2 columns, each in units of its own frame-to-frame noise.

    More columns are replaced by `count` principal components, and two more that are found with
    every column in those units, so that a change in a faint column is not lost.
    """
    if series.shape[1] > count + 2:
        faint = principal_directions(series, 2, difference_scale(series))
        series = series @ np.hstack([principal_directions(series, count), faint])
    return series / difference_scale(series)
