"""The amplitude of noisy curves: elastic registration, refined by least squares.

SRVF registration finds large warps, but it works on slopes and so follows the noise, and the height
of an SRVF grows only as the root of the curve's. Its warps therefore start a fit of the
shape-invariant model (Lawton, Sylvestre and Maggio, 1972)

    y_i(t) = level_i + gain_i · template(t + Σ_k c_ik φ_k(t)) + noise,    c_i ~ N(0, Σ),

in which Σ is learnt from the curves, so that they warp only in the ways that the sample does.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.bases import bspline_basis, fourier_basis
from boldwarp.geometry.interpolation import interpolate
from boldwarp.geometry.srvfs import srvf
from boldwarp.geometry.warps import apply_warps, invert_warps
from boldwarp.registration.align import optimal_warps
from boldwarp.registration.karcher import karcher_template

_FINE = np.linspace(0.0, 1.0, 513)  # where the template is tabulated
_BASIS_SIZES = (5, 7, 9, 11, 15, 19, 25, 33, 45)
_LEARNING_STEPS, _FITTING_STEPS = 12, 6
_LONGEST_STEP = 0.05


@dataclass(frozen=True)
class Responses:
    """Each curve's level and height, and the smoothed curve under its elastic warp."""

    amplitude: Floats
    elastic: Floats


class ResponseModel:
    """The model of `curves` (n, n_times), which span one cycle, without its end if `periodic`."""

    def __init__(self, curves: Floats, periodic: bool) -> None:
        n_times = curves.shape[1]
        self.periodic = periodic
        self.time = np.linspace(0.0, 1.0, n_times, endpoint=not periodic)
        # A delay, a stretch and bends: unlike an elastic warp, these may move the ends.
        bends = np.sin(np.pi * np.arange(1, min(6, n_times // 4) + 1)[:, None] * self.time)
        self.modes = np.vstack([np.ones(n_times), self.time - 0.5, bends])
        sizes = [size for size in _BASIS_SIZES if size <= 2 * n_times / 3]
        size = min(sizes, key=lambda size: _gcv(curves, *_fitter(n_times, size, periodic)))
        self.grid = np.linspace(0.0, 1.0, max(41, 2 * size + 1))
        self.smoother = _fitter(n_times, size, periodic)[1] @ _basis(self.grid, size, periodic)
        # The template pools all curves, so it can afford more detail than one curve.
        self.basis = _basis(_FINE, min(2 * size + 1, sizes[-1]), periodic)
        self.covariance = np.diag((0.05 / np.r_[2, 2, 1 : len(bends) + 1]) ** 2)
        self.variance = float(curves.var(axis=0).mean()) + 1e-12

        elastic = karcher_template(srvf(curves @ self.smoother), max_iter=3)
        self.q_template = elastic.template
        fit = self._start(curves, elastic.warps)
        for _ in range(_LEARNING_STEPS):
            fit[:, 2:] -= fit[:, 2:].mean(axis=0)
            self._learn_template(curves, fit)
            fit, precision, squares = self._step(curves, fit)
            spread = np.linalg.inv(precision)[:, 2:, 2:].mean(axis=0)
            used = fit.shape[1] - np.trace(np.linalg.solve(self.covariance, spread))
            self.variance = squares.mean() / max(n_times - used, 1.0) + 1e-6
            self.covariance = fit[:, 2:].T @ fit[:, 2:] / len(fit) + spread
            self.covariance += 1e-8 * np.eye(len(spread))

    def transform(self, curves: Floats) -> Responses:
        """Fit each curve from its elastic warp and from no warp, and keep the likelier."""
        n, twice = len(curves), np.vstack([curves, curves])
        smooth = curves @ self.smoother
        warps = optimal_warps(self.q_template, srvf(smooth))
        fit = self._start(twice, np.vstack([warps, np.tile(self.grid, (n, 1))]))
        for _ in range(_FITTING_STEPS):
            fit, _, squares = self._step(twice, fit)
        prior = (fit[:, 2:] @ np.linalg.inv(self.covariance) * fit[:, 2:]).sum(axis=1)
        cost = (squares / self.variance + prior).reshape(2, n)
        fit = fit[np.arange(n) + n * cost.argmin(axis=0)]
        return Responses(fit[:, :2] * [1.0, self.template.std()], apply_warps(smooth, warps))

    def _start(self, curves: Floats, warps: Floats) -> Floats:
        moves = interpolate(self.time, self.grid, invert_warps(warps)) - self.time
        bends = moves @ np.linalg.pinv(self.modes[2:])
        return np.column_stack([curves.mean(axis=1), np.tile([1.0, 0, 0], (len(curves), 1)), bends])

    def _clock(self, fit: Floats) -> Floats:
        clock = self.time + fit[:, 2:] @ self.modes
        return clock % 1.0 if self.periodic else clock.clip(0.0, 1.0)

    def _learn_template(self, curves: Floats, fit: Floats) -> None:
        bins = np.rint(self._clock(fit) * (_FINE.size - 1)).astype(int).ravel()
        gain = np.broadcast_to(fit[:, 1:2], curves.shape)
        weight = np.bincount(bins, (gain**2).ravel(), _FINE.size)
        total = np.bincount(bins, (gain * (curves - fit[:, :1])).ravel(), _FINE.size)
        normal = self.basis * weight @ self.basis.T
        normal += 1e-6 * (1 + np.trace(normal) / len(normal)) * np.eye(len(normal))
        self.template = np.linalg.solve(normal, self.basis @ total) @ self.basis
        self.template -= self.template.mean()
        self.slope = np.gradient(self.template, _FINE)
        if not self.periodic:
            self.slope[[0, -1]] = 0.0  # the template is flat beyond its ends

    def _step(self, curves: Floats, fit: Floats) -> tuple[Floats, Floats, Floats]:
        """One Gauss-Newton step; also the posterior precisions, and the squared residuals left."""
        position = self._clock(fit) * (_FINE.size - 1)
        nearest = np.rint(position).astype(int)
        slope = self.slope[nearest]
        shape = self.template[nearest] + slope * (position - nearest) * _FINE[1]
        jacobian = np.empty((*fit.shape, self.time.size))
        jacobian[:, 0], jacobian[:, 1] = 1.0, shape
        jacobian[:, 2:] = (fit[:, 1:2] * slope)[:, None] * self.modes
        prior = 1e-6 * np.eye(fit.shape[1])
        prior[2:, 2:] = np.linalg.inv(self.covariance)
        precision = jacobian @ jacobian.mT / self.variance + prior
        residual = curves - fit[:, :1] - fit[:, 1:2] * shape
        pull = jacobian @ residual[..., None] / self.variance - (fit @ prior)[..., None]
        move = np.linalg.solve(precision, pull)[..., 0]
        reach = np.abs(move[:, 2:] @ self.modes).max(axis=1, keepdims=True)
        move /= np.maximum(reach / _LONGEST_STEP, 1.0)
        residual -= (move[:, None] @ jacobian)[:, 0]
        return fit + move, precision, (residual**2).sum(axis=1)


def _basis(at: Floats, size: int, periodic: bool) -> Floats:
    return fourier_basis(at, size, 1.0) if periodic else bspline_basis(at, size)


@lru_cache(maxsize=4 * len(_BASIS_SIZES))
def _fitter(n_times: int, size: int, periodic: bool) -> tuple[Floats, Floats]:
    """The basis at the curves' times, and its pseudo-inverse. Regions and folds share them."""
    basis = _basis(np.linspace(0.0, 1.0, n_times, endpoint=not periodic), size, periodic)
    return basis, np.linalg.pinv(basis)


def _gcv(curves: Floats, basis: Floats, inverse: Floats) -> float:
    """The generalised cross-validation score of fitting every curve in `basis`."""
    residuals = curves - curves @ inverse @ basis
    return float((residuals**2).sum()) / (curves.shape[1] - len(basis)) ** 2
