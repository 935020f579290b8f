"""What the scikit-learn estimators share: the check of their curves, and `plot`."""

from importlib import import_module
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from boldwarp._utils.errors import InputError
from boldwarp._utils.inputs import Axis, checked_axis, is_rows, moved_to, unpacked
from boldwarp._utils.validation import Floats

# scikit-learn's checks insist that a flat array of up to three numbers is refused.
_SHORTEST_LONE_CURVE = 4


def gappy_rows(
    estimator: Any, X: Any, shape: str, *, reset: bool, timed: bool = True, **options: Any
) -> Floats:
    """Return the curves X as C-ordered floats, NaN where missing, with a value in every row.

    X is anything that `inputs.unpacked` takes; after the fit, also one curve. A fit (`reset`) reads
    `estimator.time`, and sets `estimator.axis_`. `shape` words what is expected. `options` go to
    scikit-learn's check: `allow_nd=True` for channels, or `ensure_min_*`, which hold for a fit.
    Columns that are not `timed` may be in any order, so nothing is inferred from their smoothness.
    """
    time = getattr(estimator, "time", None)
    if not reset and is_rows(time):
        time = None  # the times of each fitted curve, which say nothing of new ones
    values, axis = unpacked(X, time)
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    if not reset and _is_one_curve(values):
        values = np.asarray(values)[None]
    if not reset and axis is not None and time is None:
        values = _on_fitted_axis(estimator, values, axis)
    kept = {k: v for k, v in options.items() if reset or not k.startswith("ensure_min")}
    check = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"} | kept
    try:
        rows = validate_data(estimator, values, reset=reset, **check)
    except ValueError as error:
        raise InputError(f"X must be {shape}. {error}") from None
    if (empty := np.flatnonzero(np.isnan(rows).reshape(len(rows), -1).all(axis=1))).size:
        raise InputError(f"Row {empty[0]} of X is all NaN; remove it.")
    if reset:
        axis = axis if timed else Axis(np.linspace(0, 1, rows.shape[-1]))
        estimator.axis_ = checked_axis(axis, rows)
    return rows


def _is_one_curve(values: Any) -> bool:
    flat = isinstance(values, list | tuple) and len(values) > 0 and np.isscalar(values[0])
    return (flat or getattr(values, "ndim", None) == 1) and len(values) >= _SHORTEST_LONE_CURVE


def _on_fitted_axis(estimator: Any, values: Any, axis: Axis) -> Any:
    """New curves go by their own times if the fit went by times too, and otherwise by position."""
    fitted = estimator.axis_
    by_position = np.array_equal(fitted.time, np.linspace(0, 1, len(fitted.time)))
    same_length = np.shape(values)[-1] == len(fitted.time)
    if same_length and (by_position or np.array_equal(axis.time, fitted.time)):
        return values
    return moved_to(np.asarray(values, float), axis, fitted)


class PlotMixin:
    """Gives an estimator `plot`, which plotting/estimators.py draws."""

    def plot(self, ax: Any = None) -> Any:
        """Draw the fit, on the matplotlib axes `ax` if given, and return the axes."""
        check_is_fitted(self)
        # By name, so that estimators neither import nor depend on the layer that draws.
        return import_module("boldwarp.plotting.estimators").plot(self, ax)
