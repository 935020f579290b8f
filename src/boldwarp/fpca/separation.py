"""Curves with channels and gaps, completed and then split into aligned curves and warps.

Elastic FPCA, regression, depth and clustering all start from these parts. Curves here are
(n_curves, n_channels, n_times), and times are on the increasing grid of their axis.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.estimators import gappy_rows
from boldwarp._utils.inputs import Axis, as_axis, checked_axis, unpacked
from boldwarp._utils.validation import Floats
from boldwarp.fpca.gaps import GapModel, is_sparse
from boldwarp.fpca.pace import SparseModel
from boldwarp.geometry.bases import Smoother, SplineBasis
from boldwarp.geometry.interpolation import interpolate
from boldwarp.geometry.srvfs import as_curves, soften, srvf
from boldwarp.registration.estimator import (
    ElasticRegistration,
    NotAlignedWarning,
    fresh_registration,
)

SHAPE = "(n_curves, n_times) or (n_curves, n_channels, n_times)"
# Slopes up to this many times those that noise causes enter a shape about linearly.
_SOFTENING = 10.0
# Shapes keep at least this many degrees of freedom, and this share of the curves' variance.
_LEAST_DOF, _KEPT_VARIANCE = 18.0, 0.9


def checked_curves(estimator: Any, X: Any, *, reset: bool, least: int = 2) -> Floats:
    """Return X with an axis of channels. A fit sets the estimator's `axis_` and `curve_shape_`."""
    options: dict[str, Any] = {
        "allow_nd": True,
        "ensure_min_samples": least,
        "ensure_min_features": 2,
    }
    rows = gappy_rows(estimator, X, SHAPE, reset=reset, **options)
    if reset:
        estimator.curve_shape_ = rows.shape[1:]
        own = getattr(estimator.registration, "time", None)
        if estimator.time is None and own is not None:
            estimator.axis_ = checked_axis(as_axis(own), rows)
    if rows.shape[1:] != estimator.curve_shape_:
        raise InputError(
            f"Each curve of X has shape {rows.shape[1:]}, but the fit had {estimator.curve_shape_}."
        )
    return with_channels(rows, "X")


def given_curves(curves: Any, time: Any, registration: Any) -> tuple[Floats, Axis]:
    """Return the curves that a plain function was given, in their own shape, and their axis."""
    given, axis = unpacked(curves, getattr(registration, "time", None) if time is None else time)
    values = as_curves(given, "curves", None, allow_nan=True)[0]
    if (empty := np.isnan(with_channels(values, "curves")).all(axis=(1, 2))).any():
        raise InputError(f"curves[{empty.argmax()}] is all NaN; remove it.")
    return values, checked_axis(axis, values, "curves")


def with_channels(curves: Floats, name: str) -> Floats:
    """Return `curves` as (n_curves, n_channels, n_times)."""
    if curves.ndim not in (2, 3) or curves.shape[-1] < 2:
        raise InputError(f"{name} has shape {curves.shape}; give {SHAPE}, with 2 or more times.")
    return curves.reshape(len(curves), -1, curves.shape[-1])


class Completion:
    """Fills gaps channel by channel, from the curves that it was given."""

    def __init__(self, curves: Floats, grid: Floats) -> None:
        self._models = [
            (SparseModel if is_sparse(channel) else GapModel).fit(channel, grid)
            for channel in curves.swapaxes(0, 1)
        ]

    def __call__(self, curves: Floats) -> Floats:
        """Return `curves` without gaps. Sparse curves come back smooth."""
        return np.stack([model.complete(curves[:, k]) for k, model in enumerate(self._models)], 1)


class Parts(NamedTuple):
    """Complete `curves`, the same `aligned`, and their `warps` (n_curves, n_times)."""

    curves: Floats
    aligned: Floats
    warps: Floats


class Separation:
    """A registration fitted to completed curves. `parts` are those of the fitted curves.

    `weights` (n_channels, 1) bring the channels to a common scale. `dof` is the shapes'
    smoothing, and `knee` the slope, per whole record, below which weighted shapes are mostly noise.
    """

    def __init__(
        self,
        curves: Floats,
        axis: Axis,
        registration: ElasticRegistration | None,
        n_jobs: int | None,
        **defaults: Any,
    ) -> None:
        self.axis, self.unit = axis, (axis.grid - axis.grid[0]) / np.ptp(axis.grid)
        self.complete = Completion(curves, axis.grid)
        curves = self.complete(curves)
        fit = quiet_fit(fresh_registration(registration, axis.time, n_jobs, **defaults), curves)
        self.registration, self.n_cycles = (
            fit,
            np.ptp(axis.grid) / (fit.period or np.ptp(axis.grid)),
        )
        self.dof = fit.smoothing_ and fit.smoothing_ * self.n_cycles  # it smooths one cycle
        self.parts = Parts(curves, fit.aligned_.reshape(curves.shape), axis.sign * fit.warps_)
        # Registration keeps what the curves share, and takes their differences for noise. Here
        # those are the subject, so smoothing and weights that it chose by itself are reconsidered.
        choose = isinstance(fit.smoothing, str) and (self.dof is not None or not self.warped)
        self._smoother = None
        if self.dof is not None or (choose and len(self.unit) > 4):
            self._smoother = Smoother(SplineBasis(self.unit, 3), self.unit)
            if choose:
                self.dof = max(self.dof or 0.0, _shape_dof(curves, self._smoother, self.unit))
        smooth = self.smoothed(curves)
        self.weights: Floats = np.ones((curves.shape[1], 1))
        if np.ptp(fit.channel_weights_):
            self.weights = _channel_weights(curves, smooth)
        # The slope of a wiggle as large as what smoothing removes, and as quick as any it keeps.
        removed = np.linalg.norm(self.weights * (curves - smooth), axis=1)
        self.knee = _SOFTENING * np.sqrt(np.mean(removed**2)) * np.pi * (self.dof or 0.0)

    @property
    def warped(self) -> bool:
        """Whether the registration found any timing to correct."""
        return bool(np.ptp(self.parts.warps, axis=0).any())

    def split(self, curves: Floats) -> Parts:
        """Return the parts of new curves, each aligned on its own to the fitted template."""
        curves = self.complete(curves)
        warps = self.axis.sign * self.registration.warp(lone(curves))
        return Parts(curves, self.applied(curves, warps), warps)

    def applied(self, curves: Floats, warps: Floats) -> Floats:
        """Return curve(warp(t))."""
        grid = self.axis.grid
        return interpolate(self._wrapped(warps, grid)[:, None], grid, curves)

    def undone(self, aligned: Floats, warps: Floats) -> Floats:
        """Return the curves that `warps` turn into `aligned`."""
        return interpolate(self._wrapped(self.axis.grid, warps)[:, None], warps[:, None], aligned)

    def smoothed(self, curves: Floats) -> Floats:
        """Return `curves` smoothed to `dof` degrees of freedom."""
        if self._smoother is None or self.dof is None:
            return curves
        rows = curves.reshape(-1, len(self.unit))
        return self._smoother.smooth(rows, float(self.dof), self.unit).reshape(curves.shape)

    def shapes(self, curves: Floats, warps: Floats) -> Floats:
        """Return the softened SRVFs, on [0, 1], of the curves smoothed, weighted and aligned."""
        aligned = self.weights * self.applied(self.smoothed(curves), warps)
        return soften(srvf(aligned, self.unit, channels=True), self.knee, channels=True)

    def phases(self, warps: Floats) -> Floats:
        """Return rows whose distances are, for near warps, their Fisher-Rao distances.

        Those do not see a shift of the whole warp, so the mean of the ends' moves is added.
        """
        grid = self.axis.grid
        roots = np.sqrt(np.maximum(np.diff(warps), 0) / np.ptp(grid))
        shifts = (warps[:, [0, -1]] - grid[[0, -1]]).mean(axis=1)
        return np.c_[roots, np.pi / 2 * shifts / (self.registration.period or np.ptp(grid))]

    def _wrapped(self, times: Floats, span: Floats) -> Floats:
        """Bring times outside `span` back in by one period, if the curves repeat."""
        outside = (times < span[..., :1]).astype(float) - (times > span[..., -1:])
        return times + (self.registration.period or 0.0) * outside


def _shape_dof(curves: Floats, smoother: Smoother, unit: Floats) -> float:
    """Cross-validation takes smooth noise for signal, so it only sets the most that is kept."""
    rows = np.concatenate(curves[:: 1 + curves[..., 0].size // 1000])
    most, dof, variances = smoother.best_dof(rows).item(), _LEAST_DOF, rows.var(axis=1) + 1e-300
    while dof < most:
        lost = (rows - smoother.smooth(rows, dof, unit)).var(axis=1) / variances
        if lost.mean() <= 1 - _KEPT_VARIANCE:
            break
        dof *= 1.25
    return max(min(dof, most), 3.0)


def _channel_weights(curves: Floats, smooth: Floats) -> Floats:
    """Each channel's share of signal, as smoothing keeps it, over its standard deviation."""
    total = curves.var(axis=2).mean(axis=0)
    flat = total <= 1e-24 * np.mean(curves**2, axis=(0, 2))
    total = np.where(flat, np.inf, total)
    weights = smooth.var(axis=2).mean(axis=0) / total**1.5
    # A channel of no weight could not be rebuilt from its weighted values.
    return np.where(weights > 0, weights / (weights.max() or 1.0), 1e-9)[:, None]


def quiet_fit(registration: ElasticRegistration, curves: Floats) -> ElasticRegistration:
    """Fit without a warning if nothing is warped. Callers say so in their own terms."""
    with warnings.catch_warnings(action="ignore", category=NotAlignedWarning):
        return registration.fit(lone(curves))


def lone(curves: Floats) -> Floats:
    """Return curves of one channel without that axis."""
    return curves[:, 0] if curves.shape[1] == 1 else curves
