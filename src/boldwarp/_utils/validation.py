"""Checks of what users pass in. Every refusal is an InputError that names the value and the fix."""

import math
import numbers
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boldwarp._utils.errors import InputError, suggestion

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]


def as_floats(
    values: ArrayLike, name: str, ndim: int, *, allow_nan: bool = False, dtype: Any = float
) -> Floats:
    """Return `values` as a C-ordered array of floats with `ndim` axes, copying only if needed."""
    if getattr(getattr(values, "dtype", None), "kind", "") == "c":
        raise InputError(f"Complex data not supported: {name} must hold real numbers.")
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    try:
        array = np.asarray(values, dtype=dtype, order="C")
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.ndim != ndim or array.size == 0:
        raise InputError(f"{name} must be a non-empty {ndim}-D array, but has shape {array.shape}.")
    bad = np.isinf(array) if allow_nan else ~np.isfinite(array)
    if bad.any():
        where = tuple(int(i) for i in np.argwhere(bad)[0])
        kind = "NaN" if np.isnan(array[where]) else "infinite"
        fix = "mark a missing value with NaN" if allow_nan else "fill or remove it"
        raise InputError(f"{name}{list(where)} is {kind}; {fix}.")
    return array


def as_time(time: ArrayLike | None, n_times: int) -> Floats:
    """Return a strictly increasing grid of `n_times` points; None is the even grid on [0, 1]."""
    if time is None:
        return np.linspace(0.0, 1.0, n_times)
    grid = as_floats(time, "time", 1)
    if grid.size != n_times:
        raise InputError(
            f"time has {grid.size} points but the curves have {n_times}; "
            "time runs along the last axis."
        )
    stalls = np.flatnonzero(np.diff(grid) <= 0)
    if stalls.size:
        i = stalls[0]
        raise InputError(
            f"time must increase, but time[{i + 1}] = {grid[i + 1]:g} follows {grid[i]:g}; "
            "sort the samples and remove repeats."
        )
    return grid


def choice(value: object, name: str, options: Iterable[str]) -> str:
    """Return the option that `value` names, whatever its letter case."""
    known = {option.casefold(): option for option in options}
    try:
        return known[str(value).casefold()]
    except KeyError:
        raise InputError(
            f"{name}={value!r} is not known; {suggestion(value, known.values())}"
        ) from None


def number(value: object, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a finite float between `low` and `high`, inclusive."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{name}={value!r} must be a finite number.")
    real = float(value)
    if not low <= real <= high:
        bound = f"at least {low:g}" if real < low else f"at most {high:g}"
        raise InputError(f"{name}={real:g} must be {bound}.")
    return real


def count(value: object, name: str, low: int = 1, high: float = math.inf) -> int:
    """Return `value` as a whole number between `low` and `high`, inclusive."""
    real = number(value, name, low, high)
    if not real.is_integer():
        raise InputError(f"{name}={value!r} must be a whole number.")
    return int(real)
