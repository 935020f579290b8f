"""The check of X that scikit-learn estimators share when X may have gaps."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, as_floats


def gappy_rows(estimator: Any, X: ArrayLike, shape: str, *, reset: bool, **least: int) -> Floats:
    """Return X as C-ordered floats, NaN where missing, with a value in every row.

    `shape` words what is expected, and `least` holds scikit-learn's `ensure_min_*` for a fit.
    """
    if isinstance(X, np.ma.MaskedArray):
        X = as_floats(X, "X", 2, allow_nan=True)
    options = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}
    try:
        rows = validate_data(estimator, X, reset=reset, **options, **(least if reset else {}))
    except ValueError as error:
        raise InputError(f"X must be {shape}. {error}") from None
    if (empty := np.flatnonzero(np.isnan(rows).all(axis=1))).size:
        raise InputError(f"Row {empty[0]} of X is all NaN; remove it.")
    return rows
