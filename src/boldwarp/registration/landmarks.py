"""Warps through landmarks: the times of events that every curve has (Kneip and Gasser, 1992)."""

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, as_floats
from boldwarp.geometry.interpolation import fill_gaps


def check_landmarks(
    landmarks: ArrayLike,
    name: str,
    n_curves: int,
    time: Floats,
    sign: int = 1,
    names: list[str] | None = None,
) -> Floats:
    """Return `landmarks` as (n_curves, n_landmarks) on the increasing `time`; NaN is unknown.

    `time` is the user's axis multiplied by `sign`. Messages call the curves by their `names`.
    """
    given = as_floats(landmarks, name, max(np.ndim(landmarks), 1), allow_nan=True)
    marks = (
        given.reshape(n_curves, -1) if given.ndim == 1 and n_curves in (1, len(given)) else given
    )
    if marks.ndim != 2 or len(marks) != n_curves:
        raise InputError(
            f"{name} has shape {given.shape}; give a row for each of the {n_curves} curves, and a "
            "column for each landmark."
        )
    places, whose = sign * marks, names or range(1, n_curves + 1)
    if (outside := np.argwhere((places <= time[0]) | (places >= time[-1]))).size:
        row, column = outside[0]
        raise InputError(
            f"{name}: landmark {column + 1} of curve {whose[row]} is at {marks[row, column]:g}, "
            f"but must lie strictly between {sign * time[0]:g} and {sign * time[-1]:g}, in the "
            "units of time."
        )
    if (early := np.argwhere(places[:, 1:] <= np.fmax.accumulate(places, axis=1)[:, :-1])).size:
        row = early[0, 0]
        raise InputError(
            f"{name}: those of curve {whose[row]} are out of order "
            f"({', '.join(f'{mark:g}' for mark in marks[row])}); list them in the order of time."
        )
    return places


def mean_landmarks(marks: Floats) -> Floats:
    """Return where the landmarks lie on average, if that can be told."""
    if (unknown := np.flatnonzero(np.isnan(marks).all(axis=0))).size:
        raise InputError(f"landmarks: no curve has landmark {unknown[0] + 1}; drop its column.")
    targets = np.nanmean(marks, axis=0)
    if (np.diff(targets) <= 0).any():
        raise InputError(
            "landmarks: so many are missing that their means are out of order; fill more of them."
        )
    return targets


def landmark_warps(marks: Floats, targets: Floats, time: Floats) -> Floats:
    """Return the monotone cubic warps that take the `targets` to each curve's `marks`.

    >>> landmark_warps(np.array([[3.0]]), np.array([2.0]), np.arange(5.0))[0, ::2]
    array([0., 3., 4.])
    """
    from scipy.interpolate import PchipInterpolator  # slow to import

    knots = np.r_[time[0], targets, time[-1]]
    places = np.tile(knots, (len(marks), 1))
    places[:, 1:-1] = marks
    return np.clip(PchipInterpolator(knots, fill_gaps(places, knots), axis=1)(time), *time[[0, -1]])
