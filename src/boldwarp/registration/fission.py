"""Honest prediction errors of alignment settings, also when the noise is autocorrelated.

Holding out samples fails then, because the held-out noise leaks in from its neighbours. Instead
each curve y is split into two whose noise is independent (data fission; Leiner et al., 2025):
y + a e and y - e / a, where e is fresh noise with the same covariance as the noise in y. Warps are
fitted to the first, and scored by how well the other curves then predict the second.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import interpolate
from boldwarp.geometry.srvfs import warp_srvf
from boldwarp.geometry.warps import smooth_warps
from boldwarp.registration import noise
from boldwarp.registration.aligner import Aligner, fit_shapes

# The a above. Smaller leaves the fit closer to the real one, and the errors less precise.
SPLIT = 0.5


class _Trial(NamedTuple):
    """The error of one setting's predictions, and the cosine coefficients of their mean."""

    error: float
    cosines: Floats


class Split:
    """Standardised curves, each split in several draws into a half to fit and a half to predict.

    `pilot` is a first guess at the settings. An infinite penalty stands for not warping.
    """

    def __init__(self, units: Floats, pilot: Aligner, rng: np.random.Generator) -> None:
        self._pilot, self._snr = pilot, noise.signal_to_noise(units, pilot.time)
        first = pilot.template(pilot.srvfs(units, self._snr), max_iter=3)
        # The pilot's warps are kept without their detail, which has absorbed noise.
        self._warps = smooth_warps(first.warps, 0.04, np.ones(len(pilot.grid)))
        self.autocorrelation = self._noise_autocorrelation(units)
        # Draws come in opposite pairs, which cancels most of their effect on the errors.
        pairs = 2 if len(units) < 16 else 1
        variances = noise.noise_variance(units, pilot.time, self.autocorrelation)[:, None]
        extra = np.sqrt(variances) * noise.draw_noise(
            (pairs, *units.shape), self.autocorrelation, rng
        )
        extra = np.concatenate([extra, -extra])
        self._fit, self._test = units + SPLIT * extra, units - extra / SPLIT
        self._fit_on_grid = self._resample(self._fit, pilot, pilot.grid)
        self._spectra = variances * noise.noise_spectrum(self.autocorrelation, len(pilot.time))
        self._problems: dict[float | None, tuple[Floats, Floats]] = {}
        self._trials: dict[tuple[float | None, float], _Trial] = {}

    def smoothing_error(self, aligner: Aligner) -> float:
        """Return the error of predicting each curve by its own smoothed half."""
        return self._error(self._resample(self._fit, aligner, aligner.time))

    def advantage(self, aligner: Aligner, other: Aligner) -> float:
        """Return by how many standard errors `aligner` predicts better than `other`."""
        ours, theirs = self._trial(aligner), self._trial(other)
        difference = ours.cosines - theirs.cosines
        doubt = 2 * np.sqrt(np.sum(self._spectra * difference**2)) / len(difference)
        return (theirs.error - ours.error) / doubt if doubt > 1e-12 else 0.0

    def savings(self) -> list[tuple[float | None, float, float]]:
        """Return each (degrees of freedom, penalty) tried, and the error it saves on not warping.

        The saving is a share of the curves' variance.
        """
        unwarped = self._trial(replace(self._pilot, penalty=np.inf)).error
        return [
            (dof, penalty, unwarped - trial.error)
            for (dof, penalty), trial in self._trials.items()
            if np.isfinite(penalty)
        ]

    def _error(self, predicted: Floats) -> float:
        return float(np.nansum((self._test - predicted) ** 2, axis=-1).mean())

    def _trial(self, aligner: Aligner) -> _Trial:
        # Rounded, so that a step up and a step down return to the same key.
        key = (aligner.dof and round(aligner.dof, 6), float(f"{aligner.penalty:.6g}"))
        if key not in self._trials:
            predicted = self._from_others(self._fit, self._fit_on_grid, self._align(aligner))
            cosines = dct(predicted.mean(axis=0), norm="ortho")
            self._trials[key] = _Trial(self._error(predicted), cosines)
        return self._trials[key]

    def _align(self, aligner: Aligner) -> Floats:
        """Return the warps of the halves to fit. Each draw has a template of its own."""
        if np.isinf(aligner.penalty):
            return self._pilot.grid
        draws, n_curves, n_times = self._fit.shape
        if aligner.dof not in self._problems:  # all the penalties tried share their SRVFs
            q = aligner.srvfs(self._fit.reshape(-1, n_times), np.tile(self._snr, draws))
            warps = interpolate(aligner.grid, self._pilot.grid, self._warps)
            templates = warp_srvf(q.reshape(draws, n_curves, -1), warps).mean(axis=1)
            self._problems[aligner.dof] = templates, q
        templates, q = self._problems[aligner.dof]
        warps = aligner.align(templates.repeat(n_curves, axis=0), q)
        return aligner.polish(warps, templates.mean(axis=0)).reshape(draws, n_curves, -1)

    def _from_others(self, curves: Floats, on_grid: Floats, warps: Floats) -> Floats:
        """Fit each curve by the mean of the other aligned curves, warped back to its own time."""
        pilot = self._pilot
        aligned = interpolate(warps, pilot.grid, on_grid) * pilot.weights(self._snr)[:, None]
        others = aligned.sum(axis=-2, keepdims=True) - aligned
        return fit_shapes(curves, interpolate(pilot.time, warps, others))

    @staticmethod
    def _resample(halves: Floats, aligner: Aligner, at: Floats) -> Floats:
        return aligner.resample(np.concatenate(halves), at).reshape(*halves.shape[:2], -1)

    def _noise_autocorrelation(self, units: Floats) -> float:
        """Read it from residuals, both with the pilot's warps and without.

        Warps absorb slow noise, which lowers the first by up to a third. Real differences in
        timing raise the second, but it is right when there are none, and a mistake costs most.
        """
        on_grid = self._pilot.resample(units, self._pilot.grid)
        low, high = (
            noise.residual_autocorrelation(units - self._from_others(units, on_grid, warps))
            for warps in (self._warps, self._pilot.grid)
        )
        return float(np.clip(high, low, 1.5 * low))
