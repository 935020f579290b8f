"""Alignment with fixed settings: from curves on any grid to SRVFs on an even one, and back."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.bases import Smoother, SplineBasis
from boldwarp.geometry.interpolation import fill_gaps, interpolate, interpolate_cubic
from boldwarp.geometry.srvfs import soften, srvf, warp_srvf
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
ANCHORED_PASSES = 4


@dataclass(frozen=True, kw_only=True)
class Aligner:
    """Settings and steps for non-constant curves (n_curves, n_channels, n_times) on [0, 1].

    With no penalty and no smoothing, this is the classic method. Warps leave `anchors` in place.
    """

    time: Floats
    penalty: float = 0.0
    dof: float | None = None
    smoother: Smoother | None = None
    center: str = "mean"
    max_shift: float | None = None
    solver: str = "boldwarp"
    n_jobs: int | None = None
    anchors: Floats | None = None
    typical_snr: float = GOOD_SNR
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
        typical = ranked[np.searchsorted(shares, shares[-1] / 2)]
        unscaled = replace(self, typical_snr=typical, mean_weight=1.0)
        return replace(unscaled, mean_weight=unscaled.weights(snr).mean())

    def weights(self, snr: Floats) -> Floats:
        """Return the say of curves with these signal-to-noise ratios; it averages 1."""
        ratio = np.minimum(snr / min(self.typical_snr / 2, GOOD_SNR), 1.0)
        # Pure noise has a small ratio by chance, so small ones are shrunk further.
        return ratio * np.minimum(4 * ratio, 1.0) / self.mean_weight

    def resample(self, curves: Floats, at: Floats) -> Floats:
        """Return the curves, smoothed if asked and with gaps bridged, at the points `at`."""
        values = fill_gaps(curves, self.time)
        if self.dof is not None and self.smoother is not None:
            rows = values.reshape(-1, len(self.time))
            return self.smoother.smooth(rows, self.dof, at).reshape(*values.shape[:-1], -1)
        if len(at) == len(self.time) and np.abs(at - self.time).max() < 1e-9:
            return values
        return interpolate_cubic(at, self.time, values)

    def srvfs(self, curves: Floats, snr: Floats | None = None) -> Floats:
        """Return the SRVFs on `grid`. With a penalty, they are conditioned in three ways.

        The square root, which magnifies noise wherever a curve is flat, is softened to
        q = f' / (f'^2 + floor)^(1/4). Each is scaled to norm 1, so that neither units nor gain
        matter. And an unusually noisy one is scaled down, which penalises its warp more.
        """
        q = srvf(self.resample(curves, self.grid), channels=True)
        if not self.penalty:
            return q
        snr = signal_to_noise(curves, self.time) if snr is None else snr
        q = _unit(q)
        knee = SOFTENING * np.sqrt(np.mean(np.sum(q**2, axis=1) ** 2, axis=1) / snr)
        softened = soften(q, knee[:, None, None], channels=True)
        return _unit(softened) * self.weights(snr)[:, None, None]

    def reference(self, template: Floats) -> Floats:
        """Return the SRVF of a given `template`, conditioned as that of a typical curve is."""
        q = self.srvfs(template[None], np.array([self.typical_snr]))[0]
        return _unit(q) if self.penalty else q

    def template(self, q: Floats, max_iter: int = 20, start: Floats | None = None) -> KarcherFit:
        """Return the Karcher mean or median of SRVFs on `grid`."""
        if self.anchors is not None:
            return self._anchored_template(q, min(max_iter, ANCHORED_PASSES))
        classic = self.penalty == 0 and self.dof is None  # nothing tames the SRVFs' noise
        return karcher_template(
            q,
            self.penalty,
            center=self.center,
            start=start,
            max_iter=min(max_iter, 10) if classic else max_iter,
            patience=4 if classic else 0,
            max_shift=self.max_shift,
            solver=self.solver,
            n_jobs=self.n_jobs,
        )

    def align(self, reference: Floats, q: Floats) -> Floats:
        """Return the warps on `grid` that align SRVFs to `reference`."""
        last = len(self.grid) - 1
        inner = np.round(last * (np.empty(0) if self.anchors is None else self.anchors)).astype(int)
        warps = np.empty((len(q), last + 1))
        # The cost is a sum over the stretches between anchors, so each is a problem of its own.
        for start, stop in pairwise(np.unique([0, *inner, last])):
            part, share = slice(start, stop + 1), (stop - start) / last
            shift = None if self.max_shift is None else self.max_shift / share
            settings = self.penalty, shift, self.solver, self.n_jobs
            found = optimal_warps(reference[..., part], q[..., part], *settings)
            warps[:, part] = start / last + share * found
        return warps

    def polish(self, warps: Floats, reference: Floats) -> Floats:
        """Smooth warps on `grid`, most where the SRVF `reference` is too flat to tell timing.

        This removes the solver's lattice of slopes, and detail finer than the curves' own. The
        classic method's warps are left as they are.
        """
        if self.dof is not None:
            width = SMOOTHED_WIDTH / self.dof
        elif self.penalty:
            turns = int(np.count_nonzero(np.diff(reference > 0), axis=1).max())
            width = RAW_WIDTH / max(turns, 6)
        else:
            return warps
        smooth = smooth_warps(warps, width, np.sum(_unit(reference) ** 2, axis=0) + 0.02)
        if self.anchors is None:
            return smooth
        knots = np.r_[0.0, self.anchors, 1.0]
        return interpolate(smooth, interpolate(knots, self.grid, smooth), knots)

    def _anchored_template(self, q: Floats, n_passes: int) -> KarcherFit:
        """The anchors have aligned the curves roughly, and fix where the template sits."""
        average = np.median if self.center == "median" else np.mean
        template = average(q, axis=0)
        for _ in range(n_passes):
            reference, warps = template, self.align(template, q)
            template = average(warp_srvf(q, warps[:, None]), axis=0)
        return KarcherFit(template, warps, reference, warps, self.grid)


def _unit(q: Floats) -> Floats:
    energy = np.einsum("...ct,...ct->...", q, q)[..., None, None] / q.shape[-1]
    return q / np.maximum(np.sqrt(energy), 1e-150)
