"""Periodic designs: fold curves into one cycle, and shift cycles around the circle.

A warp's end points are pinned, so it cannot absorb a pure delay. A circular shift can.
"""

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, number
from boldwarp.geometry.interpolation import fill_gaps, interpolate
from boldwarp.geometry.srvfs import as_curves
from boldwarp.registration.templates import centred, units
from boldwarp.stats.lags import peak

# Correlations are evaluated this many times per sample, before a parabola refines their peak.
OVERSAMPLING = 8


def cycle_points(time: Floats, period: float) -> int:
    """Return the number of samples in a cycle, or refuse a `period` that does not fit `time`."""
    step = float(np.median(np.diff(time)))
    shortest, longest = 4 * step, time[-1] - time[0] + step
    if not 0.999 * shortest <= number(period, "period") <= longest + step:
        raise InputError(
            f"period={period:g} must be between {shortest:g} (four samples) and {longest:g} "
            "(the whole record), in the units of time."
        )
    return round(period / step)


def fold_cycles(curves: ArrayLike, period: float, time: ArrayLike | None = None) -> Floats:
    """Return each curve's mean cycle, at phases time[0] + k period / m for k < m.

    m is the number of samples in a period. A sample between two phases counts towards both, NaN
    counts for nothing, and a phase that no sample reaches is NaN.

    >>> fold_cycles([0, 1, 2, 3, 2, 3, np.nan, 5], 4, time=range(8))
    array([1., 2., 2., 4.])
    """
    from scipy.sparse import csr_array  # slow to import

    values, grid = as_curves(curves, "curves", time, allow_nan=True)
    size = cycle_points(grid, period)
    before, fraction = np.divmod(np.round((grid - grid[0]) / period * size, 6), 1)
    samples, phases = np.tile(np.arange(len(grid)), 2), np.r_[before, before + 1].astype(int) % size
    shares = csr_array((np.r_[1 - fraction, fraction], (samples, phases)), (len(grid), size))
    rows = values.reshape(-1, len(grid))
    seen = ~np.isnan(rows)
    totals, weights = np.where(seen, rows, 0.0) @ shares, seen @ shares
    means = np.divide(totals, weights, out=np.full(totals.shape, np.nan), where=weights > 0)
    return means.reshape(*values.shape[:-1], size)


def complete_cycles(cycles: Floats) -> Floats:
    """Return cycles (..., m) with gaps bridged by straight lines, also across the seam."""
    size = cycles.shape[-1]
    return fill_gaps(np.tile(cycles, 3), np.arange(3.0 * size))[..., size : 2 * size]


def close_cycles(cycles: Floats) -> Floats:
    """Return cycles (..., m) with their first sample repeated at the end."""
    return np.concatenate([cycles, cycles[..., :1]], axis=-1)


def repeating_part(curves: Floats, time: Floats, period: float) -> Floats:
    """Return each curve's mean cycle, repeated over `time`."""
    cycles = close_cycles(complete_cycles(fold_cycles(curves, period, time)))
    phases = np.linspace(0.0, period, cycles.shape[-1])
    return interpolate((time - time[0]) % period, phases, cycles)


def shift_cycles(cycles: Floats, shifts: Floats) -> Floats:
    """Return cycle(phase + shift), with shifts in cycles, by trigonometric interpolation."""
    spectra = np.fft.rfft(cycles)
    each = np.reshape(shifts, (-1, *[1] * max(cycles.ndim - 1, 1)))
    turns = np.exp(2j * np.pi * each * np.arange(spectra.shape[-1]))
    return np.fft.irfft(spectra * turns, cycles.shape[-1])


def circular_shifts(cycles: Floats, reference: Floats, max_shift: float | None = None) -> Floats:
    """Return how far each cycle lags `reference`, in cycles, by their greatest correlation.

    >>> phase = np.arange(20) / 20
    >>> late = np.sin(2 * np.pi * (phase - 0.13))
    >>> circular_shifts(late[None], np.sin(2 * np.pi * phase)).round(3)
    array([0.13])
    """
    size = OVERSAMPLING * cycles.shape[-1]
    products = np.fft.rfft(centred(cycles)) * np.fft.rfft(centred(reference)).conj()
    over_channels = products.reshape(len(cycles), -1, products.shape[-1]).sum(axis=1)
    # One lag more on each side lets a peak at the limit be refined like any other.
    limit = 0.5 if max_shift is None else min(max_shift, 0.5)
    steps = np.arange(-int(limit * size) - 1, int(limit * size) + 2)
    shifts = peak(np.fft.irfft(over_channels, size)[:, steps % size], steps / size)[0]
    return (shifts + 0.5) % 1 - 0.5 if limit == 0.5 else np.clip(shifts, -limit, limit)


def circular_template(cycles: Floats, weights: Floats, max_shift: float | None = None) -> Floats:
    """Return the mean of shifted cycles (n_curves, n_channels, m), whose mean shift is zero."""
    values = units(cycles)
    rows = values.reshape(len(values), -1)
    template = values[np.argmax(weights * (rows @ (weights @ rows)))]
    for _ in range(6):
        shifts = circular_shifts(values, template, max_shift)
        shifts -= np.angle(weights @ np.exp(2j * np.pi * shifts)) / (2 * np.pi)
        template = np.average(shift_cycles(values, shifts), axis=0, weights=weights)
    return template
