"""Alignment with fixed settings: from curves on any grid to SRVFs on an even one, and back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from boldwarp._utils.validation import Floats
from boldwarp.geometry.bases import Smoother, SplineBasis
from boldwarp.geometry.interpolation import fill_gaps, interpolate, interpolate_cubic
from boldwarp.geometry.srvfs import soften, srvf
from boldwarp.geometry.warps import smooth_warps
from boldwarp.registration.align import even_grid, optimal_warps
from boldwarp.registration.karcher import KarcherFit, karcher_template
from boldwarp.registration.noise import signal_to_noise

# Curves with at least this signal-to-noise ratio all count fully.
GOOD_SNR = 100.0
# The SRVF turns linear in the slope below this multiple of (rms slope) / sqrt(signal-to-noise).
SOFTENING = 5.0
# Warps are smoothed over this share of the smoother's resolution, or of a raw curve's turns.
SMOOTHED_WIDTH, RAW_WIDTH = 0.9, 0.2


@dataclass(frozen=True, kw_only=True)
class Aligner:
    """Settings and steps for non-constant curves (n_curves, n_times), with `time` on [0, 1].

    With no penalty and no smoothing, this is the classic method.
    """

    time: Floats
    penalty: float = 0.0
    dof: float | None = None
    smoother: Smoother | None = None
    center: str = "mean"
    max_shift: float | None = None
    solver: str = "boldwarp"
    n_jobs: int | None = None
    full_snr: float = GOOD_SNR
    mean_weight: float = 1.0

    @cached_property
    def grid(self) -> Floats:
        """The even grid on which warps are found."""
        n = len(self.time)
        if self.dof is not None:
            # Smoothed curves need a few points per degree of freedom, however many they came with.
            size = int(np.clip(5 * self.dof, 101, max(n, 101)))
        else:
            size = len(even_grid(self.time))
            if self.penalty:  # a finer grid resolves shifts of a fraction of a sample
                size = (size - 1) * -(-200 // size) + 1
        return np.linspace(0.0, 1.0, size)

    def smoothing(self, dof: float) -> Self:
        """Return these settings with a smoothing spline of `dof` degrees of freedom."""
        smoother = self.smoother or Smoother(SplineBasis(self.time, 3), self.time)
        return replace(self, dof=dof, smoother=smoother)

    def weighing(self, snr: Floats) -> Self:
        """Return these settings with half the typical `snr` as the least that counts fully."""
        # A median weighted by the share of signal, so that a majority of noise cannot set it.
        ranked = np.sort(snr)
        shares = np.cumsum((ranked / (1 + ranked)) ** 2)
        full = min(ranked[np.searchsorted(shares, shares[-1] / 2)] / 2, GOOD_SNR)
        unscaled = replace(self, full_snr=full, mean_weight=1.0)
        return replace(unscaled, mean_weight=unscaled.weights(snr).mean())

    def weights(self, snr: Floats) -> Floats:
        """Return the say of curves with these signal-to-noise ratios; it averages 1."""
        ratio = np.minimum(snr / self.full_snr, 1.0)
        # Pure noise has a small ratio by chance, so small ones are shrunk further.
        return ratio * np.minimum(4 * ratio, 1.0) / self.mean_weight

    def resample(self, curves: Floats, at: Floats) -> Floats:
        """Return the curves, smoothed if asked and with gaps bridged, at the points `at`."""
        values = fill_gaps(curves, self.time)
        if self.dof is not None and self.smoother is not None:
            return self.smoother.smooth(values, self.dof, at)
        if len(at) == len(self.time) and np.abs(at - self.time).max() < 1e-9:
            return values
        return interpolate_cubic(at, self.time, values)

    def srvfs(self, curves: Floats, snr: Floats | None = None) -> Floats:
        """Return the SRVFs on `grid`. With a penalty, they are conditioned in three ways.

        The square root, which magnifies noise wherever a curve is flat, is softened to
        q = f' / (f'^2 + floor)^(1/4). Each is scaled to norm 1, so that neither units nor gain
        matter. And an unusually noisy one is scaled down, which penalises its warp more.
        """
        q = srvf(self.resample(curves, self.grid))
        if not self.penalty:
            return q
        snr = signal_to_noise(curves, self.time) if snr is None else snr
        q = _unit(q)
        knee = SOFTENING * np.sqrt(np.mean(q**2 * q**2, axis=1) / snr)
        return _unit(soften(q, knee[:, None])) * self.weights(snr)[:, None]

    def template(self, q: Floats, max_iter: int = 20) -> KarcherFit:
        """Return the Karcher mean or median of SRVFs on `grid`."""
        classic = self.penalty == 0 and self.dof is None  # nothing tames the SRVFs' noise
        return karcher_template(
            q,
            self.penalty,
            center=self.center,
            max_iter=min(max_iter, 10) if classic else max_iter,
            patience=4 if classic else 0,
            max_shift=self.max_shift,
            solver=self.solver,
            n_jobs=self.n_jobs,
        )

    def align(self, reference: Floats, q: Floats) -> Floats:
        """Return the warps on `grid` that align SRVFs to `reference`."""
        return optimal_warps(reference, q, self.penalty, self.max_shift, self.solver, self.n_jobs)

    def polish(self, warps: Floats, reference: Floats) -> Floats:
        """Smooth warps on `grid`, most where the SRVF `reference` is too flat to tell timing.

        This removes the solver's lattice of slopes, and detail finer than the curves' own. The
        classic method's warps are left as they are.
        """
        if self.dof is not None:
            width = SMOOTHED_WIDTH / self.dof
        elif self.penalty:
            turns = int(np.count_nonzero(np.diff(reference > 0)))
            width = RAW_WIDTH / max(turns, 6)
        else:
            return warps
        return smooth_warps(warps, width, _unit(reference) ** 2 + 0.02)

    def register(self, curves: Floats) -> Floats:
        """Return complete `curves` aligned, in a few passes, to a template of their own."""
        fit = self.template(self.srvfs(curves), max_iter=3)
        warps = self.polish(fit.warps, fit.template)
        return interpolate(interpolate(self.time, self.grid, warps), self.time, curves)


def fit_shapes(curves: Floats, shapes: Floats) -> Floats:
    """Return offset + gain * shape for each curve, by least squares on its observed samples.

    The gain is never negative.
    """
    seen = ~np.isnan(curves)
    values, sizes = np.where(seen, curves, 0.0), seen.sum(axis=-1, keepdims=True)
    level = values.sum(axis=-1, keepdims=True) / sizes
    shapes = shapes - _dot(shapes, seen) / sizes
    observed = shapes * seen
    gains = _dot(values - level, observed) / np.maximum(_dot(observed, observed), 1e-300)
    return level + np.maximum(gains, 0.0) * shapes


def _dot(left: Floats, right: Floats | NDArray[np.bool_]) -> Floats:
    return np.einsum("...t,...t->...", left, right)[..., None]


def _unit(q: Floats) -> Floats:
    return q / np.maximum(np.sqrt(_dot(q, q) / q.shape[-1]), 1e-150)
