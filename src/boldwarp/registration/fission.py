"""Honest prediction errors of alignment settings, also when the noise is autocorrelated.

Holding out samples fails then, because the held-out noise leaks in from its neighbours. Instead
each curve y is split into two whose noise is independent (data fission; Leiner et al., 2025):
y + a e and y - e / a, where e is fresh noise with the same covariance as the noise in y. Warps are
fitted to the first, and scored by how well the other curves then predict the second.
"""

from dataclasses import replace

import numpy as np
from scipy.fft import dct

from boldwarp.interpolation import interpolate
from boldwarp.registration import noise
from boldwarp.registration.aligner import Aligner, fit_shapes
from boldwarp.srvfs import warp_srvf
from boldwarp.validation import Floats
from boldwarp.warps import smooth_warps

# The a above. Smaller leaves the fit closer to the real one, and the errors less precise.
SPLIT = 0.5


class Split:
    """Standardised curves, each split into a half to fit and a half to predict.

    `pilot` is a first guess at the settings. An infinite penalty stands for not warping.
    """

    def __init__(self, units: Floats, pilot: Aligner, rng: np.random.Generator) -> None:
        self._pilot, self._snr = pilot, noise.signal_to_noise(units, pilot.time)
        first = pilot.template(pilot.srvfs(units, self._snr), max_iter=3)
        # The pilot's warps are kept without their detail, which has absorbed noise.
        self._warps = smooth_warps(first.warps, 0.04, np.ones(len(pilot.grid)))
        self.autocorrelation = self._noise_autocorrelation(units)
        # Draws come in opposite pairs, which cancels most of their effect on the errors.
        pairs = min(-(-16 // len(units)), 3)
        variances = noise.noise_variance(units, pilot.time, self.autocorrelation)[:, None]
        extra = np.sqrt(variances) * noise.draw_noise(
            (pairs, *units.shape), self.autocorrelation, rng
        )
        extra = np.concatenate([extra, -extra])
        self._fit, self._test = units + SPLIT * extra, units - extra / SPLIT
        self._spectra = variances * noise.noise_spectrum(self.autocorrelation, len(pilot.time))
        self._predictions: dict[tuple[float | None, float], Floats] = {}

    def smoothing_error(self, aligner: Aligner) -> float:
        """Return the error of predicting each curve by its own smoothed half."""
        smoothed = aligner.resample(np.concatenate(self._fit), aligner.time)
        return self._error(smoothed.reshape(self._fit.shape))

    def advantage(self, aligner: Aligner, other: Aligner) -> float:
        """Return by how many standard errors `aligner` predicts better than `other`."""
        ours, theirs = self._predict(aligner), self._predict(other)
        difference = dct((ours - theirs).mean(axis=0), norm="ortho")
        error = 2 * np.sqrt(np.sum(self._spectra * difference**2)) / len(difference)
        return (self._error(theirs) - self._error(ours)) / error if error > 1e-12 else 0.0

    def savings(self) -> list[tuple[float | None, float, float]]:
        """Return each (degrees of freedom, penalty) tried, and the error it saves on not warping.

        The saving is a share of the curves' variance.
        """
        unwarped = self._error(self._predict(replace(self._pilot, penalty=np.inf)))
        return [
            (dof, penalty, unwarped - self._error(predicted))
            for (dof, penalty), predicted in self._predictions.items()
            if np.isfinite(penalty)
        ]

    def _error(self, predicted: Floats) -> float:
        return float(np.nansum((self._test - predicted) ** 2, axis=-1).mean())

    def _predict(self, aligner: Aligner) -> Floats:
        # Rounded, so that a step up and a step down return to the same key.
        key = (aligner.dof and round(aligner.dof, 6), float(f"{aligner.penalty:.6g}"))
        if key not in self._predictions:
            fits = [self._from_others(half, self._align(half, aligner)) for half in self._fit]
            self._predictions[key] = np.array(fits)
        return self._predictions[key]

    def _align(self, curves: Floats, aligner: Aligner) -> Floats:
        if np.isinf(aligner.penalty):
            return np.tile(self._pilot.grid, (len(curves), 1))
        q = aligner.srvfs(curves, self._snr)
        template = warp_srvf(q, interpolate(aligner.grid, self._pilot.grid, self._warps)).mean(0)
        return aligner.polish(aligner.align(template, q), template)

    def _from_others(self, curves: Floats, warps: Floats) -> Floats:
        """Fit each curve by the mean of the other aligned curves, warped back to its own time."""
        pilot = self._pilot
        aligned = interpolate(warps, pilot.grid, pilot.resample(curves, pilot.grid))
        aligned *= pilot.weights(self._snr)[:, None]
        return fit_shapes(curves, interpolate(pilot.time, warps, aligned.sum(axis=0) - aligned))

    def _noise_autocorrelation(self, units: Floats) -> float:
        """Read it from residuals, both with the pilot's warps and without.

        Warps absorb slow noise, which lowers the first by up to a third. Real differences in
        timing raise the second, but it is right when there are none, and a mistake costs most.
        """
        low, high = (
            noise.residual_autocorrelation(units - self._from_others(units, warps))
            for warps in (self._warps, np.tile(self._pilot.grid, (len(units), 1)))
        )
        return float(np.clip(high, low, 1.5 * low))
