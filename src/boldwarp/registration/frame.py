"""The passage between a user's time axis and the interval [0, 1] on which curves are aligned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.bases import Smoother, SplineBasis
from boldwarp.geometry.interpolation import interpolate
from boldwarp.registration import periodic


@dataclass(frozen=True)
class Frame:
    """Maps curves on `time` to what is aligned, on [0, 1]: themselves, or their shifted cycles."""

    time: Floats
    period: float | None = None
    max_shift: float | None = None
    cycle: Floats | None = None

    @property
    def length(self) -> float:
        """The span of time that [0, 1] stands for."""
        return self.period or float(self.time[-1] - self.time[0])

    @property
    def unit_time(self) -> Floats:
        """The times of the samples that `enter` returns."""
        if self.period is None:
            return (self.time - self.time[0]) / self.length
        return np.linspace(0.0, 1.0, periodic.cycle_points(self.time, self.period) + 1)

    @property
    def unit_shift(self) -> float | None:
        """`max_shift` as a share of `length`."""
        return None if self.max_shift is None else self.max_shift / self.length

    def enter(self, curves: Floats) -> tuple[Floats, Floats]:
        """Return what is aligned, and the circular shifts that it took, in cycles."""
        shifts: Floats = np.zeros(len(curves))
        if self.period is None:
            return curves, shifts
        cycles = periodic.complete_cycles(periodic.fold_cycles(curves, self.period, self.time))
        if self.cycle is not None:
            shifts = periodic.circular_shifts(cycles, self.cycle, self.unit_shift)
            cycles = periodic.shift_cycles(cycles, shifts)
        return periodic.close_cycles(cycles), shifts

    def leave(self, warps: Floats, shifts: Floats) -> Floats:
        """Return warps on an even grid on [0, 1], and shifts, as warps in the units of `time`."""
        grid, phase = np.linspace(0.0, 1.0, warps.shape[1]), self.time - self.time[0]
        phase = phase / self.length if self.period is None else phase / self.period % 1
        moves = (interpolate(phase, grid, warps - grid) + shifts[:, None]) * self.length
        return self.time + self.limited(moves)  # centring can carry a warp a little past the band

    def limited(self, moves: Floats) -> Floats:
        """Return displacements cut to `max_shift`."""
        return moves if self.max_shift is None else np.clip(moves, -self.max_shift, self.max_shift)

    def apply(self, curves: Floats, warps: Floats) -> Floats:
        """Return curve(warp(t))."""
        return interpolate(self.wrap(warps), self.time, curves)

    def wrap(self, times: Floats) -> Floats:
        """Bring times that lie outside a periodic record back in, by one period."""
        outside = (times < self.time[0]).astype(np.int8) - (times > self.time[-1])
        return times if self.period is None else times + float(self.period) * outside

    def denoised(self, shape: Floats) -> Floats:
        """Return one curve as its repeating part if there is a period, or else smoothed."""
        if self.period is not None:
            return periodic.repeating_part(shape[None], self.time, self.period)[0]
        if len(shape) <= 4:
            return shape
        rows = shape[None]
        return self._smoother.smooth(rows, self._smoother.best_dof(rows), self.time)[0]

    @cached_property
    def _smoother(self) -> Smoother:
        return Smoother(SplineBasis(self.time, 2), self.time)
