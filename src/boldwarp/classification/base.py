"""What the classifiers share: checks of their input, and curves made complete and evenly spaced."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, Ints, as_floats, as_time, number
from boldwarp.classification.folds import label_codes
from boldwarp.geometry.interpolation import fill_gaps, interpolate

_ARRAY: dict[str, Any] = {"allow_nd": True, "dtype": np.float64, "ensure_all_finite": "allow-nan"}


class CurveClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of X (n_samples, n_sites, n_times), or (n_samples, n_times) for one site."""

    coords: ArrayLike | None
    regions: ArrayLike | None
    cycles: float
    time: ArrayLike | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def _training_set(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints]:
        """Return the curves and the index of each sample's class in `classes_`."""
        if y is not None and (missing := np.flatnonzero(pd.isna(np.asarray(y, object)))).size:
            raise InputError(f"y[{missing[0]}] is NaN; leave out the samples that have no label.")
        with _as_input_error():
            values, labels = validate_data(self, X, y, **_ARRAY)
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
        self._mean_curves = mean_curves(curves, as_time(self.time, curves.shape[2]))
        return self._complete(curves), codes

    def _new_curves(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        if len(self._sample_shape) == 2 and np.asarray(X).shape[1:] != self._sample_shape:
            sites, times = self._sample_shape
            raise InputError(
                f"X has shape {np.asarray(X).shape}, but the classifier was fitted to {sites} "
                f"sites and {times} time points; give (n_samples, {sites}, {times})."
            )
        with _as_input_error():
            values = validate_data(
                self, X, reset=False, **_ARRAY | {"allow_nd": len(self._sample_shape) == 2}
            )
        return self._complete(values.reshape(len(values), -1, values.shape[-1]))

    def _complete(self, curves: Floats) -> Floats:
        """Bridge gaps, put the training mean for a curve with no value, and space times evenly."""
        time = as_time(self.time, curves.shape[2])
        curves, steps = completed(curves, time, self._mean_curves), np.diff(time)
        if steps.size == 0 or np.ptp(steps) < 1e-3 * steps[0]:
            return curves
        size = min(round(np.ptp(time) / np.median(steps)) + 1, 4 * time.size)
        return interpolate(np.linspace(time[0], time[-1], max(size, time.size)), time, curves)


def mean_curves(curves: Floats, time: Floats) -> Floats:
    """Return each site's mean over the samples that have any value there, with gaps bridged."""
    seen = (~np.isnan(curves).all(axis=2)).sum(axis=0)
    return fill_gaps(curves, time).sum(axis=0) / np.maximum(seen, 1)[:, None]


def completed(curves: Floats, time: Floats, means: Floats) -> Floats:
    """Return `curves` with gaps bridged, and its site's row of `means` for one with no value."""
    if (empty := np.isnan(curves).all(axis=2, keepdims=True)).any():
        curves = np.where(empty, means, curves)
    return fill_gaps(curves, time)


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
