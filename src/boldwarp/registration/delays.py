"""The one meaning of a curve's delay: warp(t) - t, averaged where the template is steep.

Only there does a curve tell its timing. To first order, this average is also the shift of the
template that fits the curve best, so it agrees with a lag found by correlation.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import fill_gaps, interpolate, trapezoid_weights
from boldwarp.registration.align import even_grid
from boldwarp.registration.periodic import repeating_part
from boldwarp.registration.shifts import own_direction, refined_lags
from boldwarp.registration.templates import centred, clear_shares, fit_shapes, shared_shape, units
from boldwarp.stats.spectra import from_cosines, noise_spectrum, to_cosines

# Past this many curves, one curve's own noise in the template no longer matters.
LEAVE_OUT_CURVES = 200
# Warps absorb the noise along the slope times each of the slowest few cosines.
ABSORBED = 5


def delay_weights(template: Floats, time: Floats) -> Floats:
    """Return the template's squared slope as weights on `time` that sum to 1.

    `template` is (n_times,) or (n_channels, n_times), and should be free of noise. A flat one
    weighs all times alike.
    """
    steepness = (np.gradient(np.atleast_2d(template), time, axis=1) ** 2).sum(axis=0)
    weights = (steepness if steepness.any() else 1.0) * trapezoid_weights(time)
    return weights / weights.sum()


def mean_delay(warps: Floats, template: Floats, time: Floats) -> Floats:
    """Return the delay of each of `warps` (..., n_times). Positive is later than the template.

    >>> time = np.arange(5.0)
    >>> float(mean_delay(time + [0, 0.5, 0.5, 0.5, 0], np.array([0.0, 0, 1, 0, 0]), time))
    0.5
    """
    return (warps - time) @ delay_weights(template, time)


@dataclass(frozen=True)
class DelayModel:
    """Measures delays that no penalty has shrunk, with standard errors that allow for the noise.

    A penalty and pinned ends hold warps back, so the lag that an aligned curve still has behind the
    template is added to its warp's delay. Curves are (n_curves, n_channels, n_times), with NaN
    where they were not observed. `spectra` are those of the noise, scaled to a variance of 1.
    """

    time: Floats
    period: float | None
    shape: Floats
    shares: Floats
    spectra: Floats
    n_averaged: int

    @classmethod
    def fit(
        cls, aligned: Floats, time: Floats, period: float | None, template: Floats | None
    ) -> Self:
        """Learn the noise from `aligned` curves, and their shape unless a `template` is given."""
        even, values = even_grid(time), units(aligned)
        shape = shared_shape(values, time) if template is None else template
        rest = interpolate(even, time, fill_gaps(values - fit_shapes(values, shape)[0], time))
        on_even = interpolate(even, time, shape)
        shares = clear_shares(on_even, rest) if template is None else np.ones(on_even.shape)
        clear = from_cosines(to_cosines(on_even) * shares)
        slow = from_cosines(np.eye(max(min(ABSORBED, len(even) // 6), 1), len(even)))
        spectra = []
        for channel, curve in enumerate(clear):
            design = np.vstack([slow[0], curve, slow * np.gradient(curve)]).T
            rows = units(rest[:, channel, None])[:, 0]
            spectra.append(noise_spectrum(rows, design))
        n_averaged = len(values) if template is None else 0
        return cls(time, period, shape, shares, np.array(spectra), n_averaged)

    def measure(self, aligned: Floats, warps: Floats) -> tuple[Floats, Floats]:
        """Return the delays and their standard errors; NaN where a curve is unlike the template."""
        time, values, n = self.time, units(aligned), self.n_averaged
        clear = shapes = self._cleared(self.shape)
        if leave_out := len(values) == n <= LEAVE_OUT_CURVES:
            # Its own noise in the template would hold each curve where it is.
            own = np.nan_to_num(values - fit_shapes(values, self.shape)[0])
            shapes = self._cleared(self.shape - own / max(n - 1, 1))
        lags, gains, residuals = refined_lags(values, shapes, time, np.zeros(len(values)))

        seen = ~np.isnan(residuals)
        slopes = np.where(seen, np.gradient(clear, time, axis=-1), np.nan)
        direction = interpolate(even_grid(time), time, gains * own_direction(slopes, clear))
        power = to_cosines(direction) ** 2
        variances = np.nansum(centred(residuals) ** 2, axis=-1) / np.maximum(seen.sum(axis=-1), 1)
        steepness = np.where(gains.any(axis=(1, 2)), power.sum(axis=(1, 2)), np.nan)
        errors = np.sqrt(np.sum(variances * (power * self.spectra).sum(axis=-1), axis=1))
        # A lag behind the others is a little more than that behind the mean of all.
        share = (n - 1) / n if leave_out else 1.0
        errors *= share / np.where(steepness > 0, steepness, np.nan)
        delays = mean_delay(warps, clear, time) + share * lags
        return np.where(np.isnan(errors), np.nan, delays), errors

    def _cleared(self, shapes: Floats) -> Floats:
        if self.period is not None:
            shapes = repeating_part(shapes, self.time, self.period)
        even = even_grid(self.time)
        noise = to_cosines(interpolate(even, self.time, centred(shapes))) * (1 - self.shares)
        return shapes - interpolate(self.time, even, from_cosines(noise))
