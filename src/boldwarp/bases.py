"""Fourier and B-spline bases, and penalised smoothing of many curves on any grid.

Ramsay and Silverman (2005), Functional Data Analysis, chapters 3 to 5.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boldwarp.errors import InputError
from boldwarp.srvfs import as_curves
from boldwarp.validation import Floats, as_floats, choice, count, number

# The penalty, not the basis, sets the smoothness. The cap keeps long curves cheap.
MAX_BASIS = 500


def fourier_basis(
    time: ArrayLike, n_basis: int, period: float | None = None, derivative: int = 0
) -> Floats:
    """Return (n_basis, n_times): 1, sqrt(2) sin(w t), sqrt(2) cos(w t), sqrt(2) sin(2 w t), ...

    w = 2 pi / period, and the period is by default the span of `time`. Over one period the
    functions are orthogonal with mean square 1.

    >>> fourier_basis([0.0, 0.25], 2, period=1).round(3)
    array([[1.   , 1.   ],
           [0.   , 1.414]])
    """
    grid = as_floats(time, "time", 1)
    index = np.arange(count(n_basis, "n_basis"))[:, None]
    rates = 2 * np.pi * ((index + 1) // 2) / (period or np.ptp(grid))
    quarter_turns = derivative + (index + 1) % 2
    waves = rates**derivative * np.sin(rates * grid + quarter_turns * np.pi / 2)
    waves[1:] *= np.sqrt(2)
    return waves


def bspline_basis(time: ArrayLike, n_basis: int, degree: int = 3, derivative: int = 0) -> Floats:
    """Return (n_basis, n_times): B-splines with evenly spaced knots over the span of `time`.

    >>> bspline_basis([0.0, 0.25, 1.0], 2, degree=1)
    array([[1.  , 0.75, 0.  ],
           [0.  , 0.25, 1.  ]])
    """
    grid = as_floats(time, "time", 1)
    n_breaks = count(n_basis, "n_basis", degree + 1) - degree + 1
    return _splines(np.linspace(grid.min(), grid.max(), n_breaks), degree)(grid, derivative).T


def smooth(
    curves: ArrayLike,
    time: ArrayLike | None = None,
    *,
    derivative: int = 0,
    at: ArrayLike | None = None,
    basis: str = "spline",
    period: float | None = None,
    dof: float | None = None,
    pooled: bool = True,
) -> Floats:
    """Return smoothed curves, or their first or second derivative, at `at` (by default `time`).

    Minimises sum (y - f(t))^2 + lambda integral (D^m f)^2 over the observed (not NaN) samples,
    with m = 2, or m = 3 when a derivative is wanted. Generalised cross-validation (Craven and
    Wahba, 1979) chooses lambda, unless `dof` gives the fit's degrees of freedom.

    Parameters
    ----------
    basis : "spline", or "fourier" for curves that repeat every `period` (by default the span of
        `time` plus one step).
    pooled : choose one lambda for all curves that have the same samples missing, so that they
        stay comparable. If False, each curve gets its own.

    A curve with no more than m samples comes back as NaN.

    >>> time = np.array([0.0, 1.0, 1.5, 3.0, 5.0, 6.0])
    >>> smooth(time**2, time, derivative=1, at=[2.0, 4.0]).round(6)
    array([4., 8.])
    """
    values, grid = as_curves(curves, "curves", time, allow_nan=True)
    derivative = count(derivative, "derivative", 0, 2)
    order = 3 if derivative else 2
    if len(grid) <= order:
        raise InputError(f"Smoothing needs {order + 1} or more time points, not {len(grid)}.")
    if dof is not None:
        dof = number(dof, "dof", 1)
    if choice(basis, "basis", ("spline", "fourier")) == "spline":
        functions, roughness = _spline_model(grid, order)
    else:
        functions, roughness = _fourier_model(grid, order, period)
    design = functions(grid, 0)
    output = functions(grid if at is None else as_floats(at, "at", 1), derivative)

    rows = values.reshape(-1, len(grid))
    result = np.full((len(rows), len(output)), np.nan)
    patterns: dict[bytes, list[int]] = {}
    for row, gaps in enumerate(np.isnan(rows)):
        patterns.setdefault(gaps.tobytes(), []).append(row)
    for members in patterns.values():
        seen = ~np.isnan(rows[members[0]])
        if seen.sum() > order:
            observed = rows[np.ix_(members, seen)]
            level = observed.mean(axis=1, keepdims=True)
            fit = _penalised_fit(observed - level, design[seen], roughness, order, dof, pooled)
            result[members] = fit @ output.T + (0.0 if derivative else level)
    return result.reshape(*values.shape[:-1], -1)


Functions = Callable[[Floats, int], Floats]


def _splines(breaks: Floats, degree: int) -> Any:
    from scipy.interpolate import BSpline  # slow to import, and most jobs never smooth

    knots = np.pad(breaks, degree, mode="edge")
    return BSpline(knots, np.eye(len(knots) - degree - 1), degree)


def _spline_model(time: Floats, order: int) -> tuple[Functions, Floats]:
    """Return splines with a knot at each sample, and the Gram matrix of their derivatives."""
    ranks = np.linspace(0, len(time) - 1, min(len(time), MAX_BASIS))
    breaks = np.interp(ranks, np.arange(len(time)), time)
    # Knots that almost coincide add nothing to a smooth fit, and would swamp the penalty.
    apart = np.minimum(np.diff(breaks)[:-1], breaks[-1] - breaks[1:-1])
    breaks = np.delete(breaks, 1 + np.flatnonzero(apart < np.ptp(time) / len(breaks) / 10))
    functions = _splines(breaks, 2 * order - 1)
    nodes, weights = np.polynomial.legendre.leggauss(order)
    halves = np.diff(breaks)[:, None] / 2
    points = (breaks[:-1, None] + halves * (nodes + 1)).ravel()
    root = functions(points, order) * np.sqrt(halves * weights).reshape(-1, 1)
    return functions, root.T @ root


def _fourier_model(time: Floats, order: int, period: float | None) -> tuple[Functions, Floats]:
    step = np.ptp(time) / (len(time) - 1)
    cycle = len(time) * step if period is None else number(period, "period", 2 * step)
    n_basis = (min(round(cycle / step), len(time), MAX_BASIS) - 1) | 1

    def functions(at: Floats, derivative: int) -> Floats:
        return fourier_basis(at, n_basis, cycle, derivative).T

    return functions, np.diag(((np.arange(n_basis) + 1) // 2) ** (2.0 * order))


def _penalised_fit(
    values: Floats, design: Floats, roughness: Floats, order: int, dof: float | None, pooled: bool
) -> Floats:
    """Return coefficients. One diagonalisation (Demmler and Reinsch) serves every lambda."""
    from scipy.linalg import eigh

    gram, size = design.T @ design, float(design.shape[1])
    # The spectrum spans size^(2 order). Starting from its middle keeps both ends accurate.
    balance = np.median(np.diag(gram)) or np.mean(np.diag(gram))
    balance *= size**order / max(np.median(np.diag(roughness)), np.finfo(float).tiny ** 0.5)
    share, vectors = eigh(gram, gram + balance * roughness)
    share = np.clip(share, 0.0, 1.0)
    lambdas = np.geomspace(1e-3 / size**order, 10 * size**order, 200)[:, None]
    gains = 1 / (share + lambdas * (1 - share))
    dofs = gains @ share
    scores = values @ design @ vectors

    if dof is not None:
        chosen = np.abs(dofs - dof).argmin()
    else:
        energy, total = scores**2, (values**2).sum(axis=1, keepdims=True)
        if pooled:
            # Each curve has an equal say, whatever its amplitude.
            energy = (energy / np.where(total > 0, total, 1.0)).sum(axis=0, keepdims=True)
            total = np.array([[np.count_nonzero(total)]])
        residual = np.maximum(total - energy @ (2 * gains - share * gains**2).T, 1e-13 * total)
        # Near interpolation the criterion is 0 / 0, so one degree of freedom is always kept back.
        spare = values.shape[1] - dofs
        chosen = np.where(spare > min(1.0, spare[-1] / 2), residual / spare**2, np.inf).argmin(1)
    return (scores * gains[chosen]) @ vectors.T
