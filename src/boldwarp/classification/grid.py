"""The tuning grid of the spatial functional SVM."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, count, number


@dataclass(frozen=True)
class Grid:
    """The values to try; by default the dissertation's Table 2.2. All increase but `penalty`."""

    smoothing_pairs: tuple[int, ...] = (3, 4, 5, 6, 7)
    rho: tuple[float, ...] = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
    max_distance: tuple[float, ...] = (3.0, 4.0, 5.0, 6.0, 7.0)
    srvf_pairs: tuple[int, ...] = (5, 6, 7, 8, 9, 10, 11)
    penalty: tuple[float, ...] = (1.0, 0.1, 0.01, 0.001, 0.0001)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a surface over the grid, whose axes are the fields in order."""
        return tuple(map(len, vars(self).values()))

    @property
    def middle(self) -> dict[str, Any]:
        """The point at the middle of every axis."""
        return {name: values[len(values) // 2] for name, values in vars(self).items()}

    def best(self, errors: Floats, losses: Floats) -> dict[str, Any]:
        """Return the point of least error. Ties abound, and go to the least hinge loss."""
        place = np.unravel_index(np.lexsort((losses.ravel(), errors.ravel()))[0], self.shape)
        return {name: axis[i] for (name, axis), i in zip(vars(self).items(), place, strict=True)}


def checked_grid(values: dict[str, Any], n_points: int = 51) -> Grid:
    """Return the grid of `values`: for any of its axes, one number or several in any order."""
    axes: dict[str, Any] = {}
    for name, given in values.items():
        listed = np.ravel(np.asarray(given, dtype=object)).tolist()
        if name.endswith("pairs"):
            checked: list[Any] = [count(value, name) for value in listed]
        else:
            low, high = {"rho": (0, 1), "penalty": (1e-9, math.inf)}.get(name, (0, math.inf))
            checked = [number(value, name, low, high) for value in listed]
        if not checked:
            raise InputError(f"{name} is empty; give at least one value.")
        axes[name] = tuple(sorted(set(checked), reverse=name == "penalty"))
    grid = Grid(**axes)
    check_limit("tuning grid points", math.prod(grid.shape), "The grid")
    pairs = max(grid.smoothing_pairs[-1], grid.srvf_pairs[-1])
    if count(n_points, "n_points") < 2 * pairs + 2:
        raise InputError(
            f"{pairs} pairs of sines and cosines need n_points of at least {2 * pairs + 2}, "
            f"not {n_points}; use fewer pairs."
        )
    return grid
