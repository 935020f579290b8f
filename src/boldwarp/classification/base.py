"""What the classifiers share: checks of their input, and curves made complete and evenly spaced."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import PlotMixin, gappy_rows
from boldwarp._utils.inputs import Axis, unpacked
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, Ints, as_floats, number
from boldwarp.classification.folds import label_codes
from boldwarp.geometry.interpolation import fill_gaps, interpolate

_SHAPE = "(n_samples, n_sites, n_times), or (n_samples, n_times) for one site"


class CurveClassifier(PlotMixin, ClassifierMixin, BaseEstimator):
    """A classifier of X (n_samples, n_sites, n_times), or (n_samples, n_times) for one site."""

    coords: ArrayLike | None
    regions: ArrayLike | None
    cycles: float
    time: ArrayLike | None
    axis_: Axis
    _dtypes: tuple[type, ...] = (np.float64,)  # taken as they are; others become the first

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def _training_set(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints]:
        """Return the curves and the index of each sample's class in `classes_`."""
        if y is not None and (missing := np.flatnonzero(pd.isna(np.asarray(y, object)))).size:
            raise InputError(f"y[{missing[0]}] is NaN; leave out the samples that have no label.")
        with _as_input_error():
            labels = validate_data(self, y=y)
        values = gappy_rows(self, X, _SHAPE, reset=True, allow_nd=True, dtype=list(self._dtypes))
        with _as_input_error():
            check_consistent_length(values, labels)
            check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(
                f"y holds only one class, {self.classes_.tolist()[0]!r}; classifying needs two."
            )
        if values.ndim > 3:
            raise InputError(f"X has shape {values.shape}; give (n_samples, n_sites, n_times).")
        check_limit("samples to classify", len(values), "X")
        self._sample_shape = values.shape[1:]
        curves = values.reshape(len(values), -1, values.shape[-1])
        if number(self.cycles, "cycles", 1) > max(curves.shape[2] / 4, 1):
            raise InputError(
                f"cycles={self.cycles:g} leaves fewer than 4 of the {curves.shape[2]} time points "
                "in a cycle; give the number of times that the design repeats."
            )
        self._coords = site_coords(self.coords, curves.shape[1])
        self._regions = region_members(self.regions, curves.shape[1])
        self._mean_curves = mean_curves(curves, self.axis_.grid)
        return self._complete(curves), codes

    def _new_curves(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        with_sites = len(self._sample_shape) == 2
        if with_sites and np.shape(unpacked(X)[0])[1:] != self._sample_shape:
            sites, times = self._sample_shape
            raise InputError(
                f"X has shape {np.shape(X)}, but the classifier was fitted to {sites} "
                f"sites and {times} time points; give (n_samples, {sites}, {times})."
            )
        options = {"allow_nd": with_sites, "dtype": list(self._dtypes)}
        values = gappy_rows(self, X, _SHAPE, reset=False, timed=True, **options)
        return self._complete(values.reshape(len(values), -1, values.shape[-1]))

    def _complete(self, curves: Floats) -> Floats:
        """Bridge gaps, put the training mean for a curve with no value, and space times evenly."""
        time = self.axis_.grid
        curves, steps = completed(curves, time, self._mean_curves), np.diff(time)
        if steps.size == 0 or np.ptp(steps) < 1e-3 * steps[0]:
            return curves
        size = min(round(np.ptp(time) / np.median(steps)) + 1, 4 * time.size)
        return interpolate(np.linspace(time[0], time[-1], max(size, time.size)), time, curves)


def mean_curves(curves: Floats, time: Floats) -> Floats:
    """Return each site's mean over the samples that have any value there, with gaps bridged."""
    total, seen = np.zeros(curves.shape[1:]), np.zeros((curves.shape[1], 1))
    for sample in curves:
        total += fill_gaps(sample, time)
        seen += ~np.isnan(sample).all(axis=1, keepdims=True)
    return total / np.maximum(seen, 1)


def completed(curves: Floats, time: Floats, means: Floats) -> Floats:
    """Return `curves` with gaps bridged, and its site's row of `means` for one with no value."""
    gappy = [row for row, sample in enumerate(curves) if np.isnan(sample).any()]
    filled = curves.copy() if gappy else curves
    for row in gappy:
        empty = np.isnan(curves[row]).all(axis=1, keepdims=True)
        filled[row] = fill_gaps(np.where(empty, means, curves[row]), time)
    return filled


def site_coords(coords: ArrayLike | None, n_sites: int) -> Floats | None:
    """Return `coords` as (n_sites, n_axes)."""
    if coords is None:
        return None
    points = as_floats(coords, "coords", 1 if np.ndim(coords) == 1 else 2)
    if len(points) != n_sites:
        raise InputError(
            f"coords has {len(points)} rows but X has {n_sites} sites; give one row per site."
        )
    return points.reshape(n_sites, -1)


def region_members(regions: ArrayLike | None, n_sites: int) -> list[Ints]:
    """Return the sites of each region, in order of first appearance. None is one region."""
    if regions is None:
        return [np.arange(n_sites)]
    codes = label_codes(regions, n_sites, "regions", "site")
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None
