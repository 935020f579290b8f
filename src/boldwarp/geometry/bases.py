"""Fourier and B-spline bases, and penalised smoothing of many curves on any grid.

Ramsay and Silverman (2005), Functional Data Analysis.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, as_floats, choice, count, number
from boldwarp.geometry.srvfs import as_curves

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


def roughness_basis(time: Floats, n_basis: int) -> Floats:
    """Return (n_times, n_basis) splines, smoothest first, whose ridge penalty is their roughness.

    So standard normal weights draw a smooth random curve. Straight lines have no roughness, and
    count as ten times likelier in size than the first bend, whose root mean square is about 1.
    """
    bends = np.diff(np.eye(n_basis), 2, axis=0)
    roughness, vectors = np.linalg.eigh(bends.T @ bends)
    sizes = np.sqrt(n_basis / (np.abs(roughness) / roughness[2] + 0.01))
    return bspline_basis(time, n_basis).T @ (vectors * sizes)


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
    spline = choice(basis, "basis", ("spline", "fourier")) == "spline"
    functions = SplineBasis(grid, order) if spline else FourierBasis(grid, order, period)
    points = grid if at is None else as_floats(at, "at", 1)

    rows = values.reshape(-1, len(grid))
    result = np.full((len(rows), len(points)), np.nan)
    patterns: dict[bytes, list[int]] = {}
    for row, gaps in enumerate(np.isnan(rows)):
        patterns.setdefault(gaps.tobytes(), []).append(row)
    for members in patterns.values():
        seen = ~np.isnan(rows[members[0]])
        if seen.sum() > order:
            observed, smoother = rows[np.ix_(members, seen)], Smoother(functions, grid[seen])
            chosen = dof or smoother.best_dof(observed, pooled)
            result[members] = smoother.smooth(observed, chosen, points, derivative)
    return result.reshape(*values.shape[:-1], -1)


class SplineBasis:
    """B-splines with a knot at each sample. `roughness` is the Gram matrix of their derivatives."""

    def __init__(self, time: Floats, order: int) -> None:
        ranks = np.linspace(0, len(time) - 1, min(len(time), MAX_BASIS))
        breaks = np.interp(ranks, np.arange(len(time)), time)
        # Knots that almost coincide add nothing to a smooth fit, and would swamp the penalty.
        apart = np.minimum(np.diff(breaks)[:-1], breaks[-1] - breaks[1:-1])
        breaks = np.delete(breaks, 1 + np.flatnonzero(apart < np.ptp(time) / len(breaks) / 10))
        self.order, self.splines = order, _splines(breaks, 2 * order - 1)
        nodes, weights = np.polynomial.legendre.leggauss(order)
        halves = np.diff(breaks)[:, None] / 2
        points = (breaks[:-1, None] + halves * (nodes + 1)).ravel()
        root = self(points, order) * np.sqrt(halves * weights).reshape(-1, 1)
        self.roughness = root.T @ root

    def __call__(self, at: Floats, derivative: int = 0) -> Floats:
        """Return the basis at `at`, (n_points, n_basis)."""
        return self.splines(at, derivative)


class FourierBasis:
    """As many harmonics as the samples resolve, with the Gram matrix of their derivatives."""

    def __init__(self, time: Floats, order: int, period: float | None) -> None:
        step = float(np.ptp(time)) / (len(time) - 1)
        self.order = order
        self.period = len(time) * step if period is None else number(period, "period", 3 * step)
        n_basis = (min(round(self.period / step), len(time), MAX_BASIS) - 1) | 1
        self.roughness = np.diag(((np.arange(n_basis) + 1) // 2) ** (2.0 * order))

    def __call__(self, at: Floats, derivative: int = 0) -> Floats:
        """Return the basis at `at`, (n_points, n_basis)."""
        return fourier_basis(at, len(self.roughness), self.period, derivative).T


class Smoother:
    """Penalised least squares on one grid, unchecked.

    One diagonalisation (Demmler and Reinsch, 1975) serves every curve and every lambda.
    """

    def __init__(self, basis: SplineBasis | FourierBasis, time: Floats) -> None:
        from scipy.linalg import eigh

        self.basis, self._time, self._design = basis, time, basis(time)
        gram = self._design.T @ self._design
        # The spectrum runs from 1 / reach to reach. From its middle, both ends stay accurate.
        reach = float(len(gram)) ** basis.order
        balance = reach * np.diag(gram).mean() / np.median(np.diag(basis.roughness))
        shares, self._vectors = eigh(gram, gram + balance * basis.roughness)
        self._shares = np.clip(shares, 0.0, 1.0)
        lambdas = np.geomspace(10 * reach, 1e-3 / reach, 200)[:, None]
        self._gains = 1 / (self._shares + lambdas * (1 - self._shares))
        self._dofs = self._gains @ self._shares

    def coefficients(self, values: Floats, dof: Floats | float) -> Floats:
        """Return the coefficients of fits with `dof` degrees of freedom (one, or one each)."""
        nearest = np.abs(self._dofs - np.reshape(dof, (-1, 1))).argmin(axis=1)
        return (values @ self._design @ self._vectors * self._gains[nearest]) @ self._vectors.T

    def smooth(
        self, values: Floats, dof: Floats | float, at: Floats, derivative: int = 0
    ) -> Floats:
        """Return the fits, or a derivative, at `at`. A large level costs them no precision."""
        level = values.mean(axis=1, keepdims=True)
        at_samples = not derivative and np.array_equal(at, self._time)
        design = self._design if at_samples else self.basis(at, derivative)
        fits = self.coefficients(values - level, dof) @ design.T
        return fits if derivative else fits + level

    def best_dof(self, values: Floats, pooled: bool = True) -> Floats:
        """Return the degrees of freedom that minimise GCV: one for all curves, or one for each."""
        values = values - values.mean(axis=1, keepdims=True)
        energy = (values @ self._design @ self._vectors) ** 2
        total = (values**2).sum(axis=1, keepdims=True)
        energy /= np.where(total > 0, total, 1.0)  # an equal say, whatever a curve's amplitude
        if pooled:
            energy = energy.sum(axis=0, keepdims=True) / max(np.count_nonzero(total), 1)
        explained = energy @ (2 * self._gains - self._shares * self._gains**2).T
        # Near interpolation the criterion is 0 / 0, so one degree of freedom is always kept back.
        spare = values.shape[1] - self._dofs
        allowed = spare > min(1.0, spare[0] / 2)
        scores = np.maximum(1 - explained[:, allowed], 1e-13) / spare[allowed] ** 2
        return self._dofs[allowed][scores.argmin(axis=1)]


def _splines(breaks: Floats, degree: int) -> Any:
    from scipy.interpolate import BSpline  # slow to import, and most jobs never smooth

    knots = np.pad(breaks, degree, mode="edge")
    return BSpline(knots, np.eye(len(knots) - degree - 1), degree)
