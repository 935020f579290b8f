"""The passage between a user's time axis and the interval [0, 1] on which curves are aligned.

Elastic warps are pinned at both ends. What they cannot do is done on the way in. A rough warp
shifts each curve or its mean cycle, or passes through its landmarks; or an unobserved margin is
added at each end, in which the curve's own ends are free to move.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import interpolate
from boldwarp.registration import periodic, shifts
from boldwarp.registration.landmarks import landmark_warps
from boldwarp.registration.templates import bridged, warped

# Without `max_shift`, the share of the record by which a curve may shift as a whole.
REACH = 1 / 3
# The share of the record that is added at each free end, as room for that end to move in.
MARGIN = 0.25


@dataclass(frozen=True)
class Frame:
    """Maps curves (n_curves, n_channels, n_times) on `time` to what is aligned, on [0, 1].

    Channels are multiplied by `weights`. With a `period`, or if `rigid`, curves are shifted to fit
    `shape`; with `targets`, their landmarks are moved there.
    """

    time: Floats
    period: float | None = None
    max_shift: float | None = None
    free_ends: bool = False
    rigid: bool = False
    weights: Floats | None = None
    shape: Floats | None = None
    targets: Floats | None = None

    @cached_property
    def inner_time(self) -> Floats:
        """The times of the samples that `enter` returns."""
        time = self.time
        if self.period is not None:
            size = periodic.cycle_points(time, self.period) + 1
            return time[0] + np.linspace(0.0, self.period, size)
        if not self.free_ends:
            return time
        margin = np.arange(1, MARGIN * len(time) + 1) * np.ptp(time) / (len(time) - 1)
        return np.r_[time[0] - margin[::-1], time, time[-1] + margin]

    @property
    def length(self) -> float:
        """The span of time that [0, 1] stands for."""
        return self.period or float(np.ptp(self.inner_time))

    @property
    def unit_time(self) -> Floats:
        """`inner_time` on [0, 1]."""
        return (self.inner_time - self.inner_time[0]) / np.ptp(self.inner_time)

    @property
    def unit_shift(self) -> float | None:
        """`max_shift` as a share of `length`."""
        return None if self.max_shift is None else self.max_shift / self.length

    @property
    def reach(self) -> float:
        """The most that a curve may shift as a whole."""
        span = float(np.ptp(self.time))
        return REACH * span if self.max_shift is None else min(self.max_shift, span / 2)

    def shifting(self, curves: Floats, says: Floats, template: Floats | None) -> Self:
        """Return this frame with the `shape` that curves shift to: theirs, or the `template`."""
        values = self._prepared(curves if template is None else template[None])
        if template is not None:
            return replace(self, shape=values[0])
        if self.period is None:
            return replace(self, shape=shifts.shift_template(values, self.time, self.reach))
        return replace(self, shape=periodic.circular_template(values, says, self.unit_shift))

    def enter(self, curves: Floats, marks: Floats | None = None) -> tuple[Floats, Floats]:
        """Return what is aligned, and how far the rough warp moves each time (or the two ends)."""
        values, time = self._prepared(curves), self.time
        lags: Floats = np.zeros(len(curves))
        if self.targets is not None and marks is not None:
            rough = landmark_warps(marks, self.targets, time)
            return warped(bridged(values, time), rough, time), rough - time
        if self.period is not None:
            if self.shape is not None:
                lags = periodic.circular_shifts(values, self.shape, self.unit_shift)
                values, lags = periodic.shift_cycles(values, lags), lags * self.period
            values = periodic.close_cycles(values)
        elif self.shape is not None:
            lags = shifts.best_shifts(values, self.shape, time, self.reach)
            values = shifts.shifted(values, lags, time)
        elif margin := (len(self.inner_time) - len(time)) // 2:
            values = np.pad(values, [(0, 0), (0, 0), (margin, margin)], constant_values=np.nan)
        return values, np.column_stack([lags, lags])

    def leave(self, warps: Floats, rough: Floats) -> Floats:
        """Return warps on an even grid on [0, 1], after the `rough` ones, as warps on `time`."""
        grid, phase = np.linspace(0.0, 1.0, warps.shape[1]), self.time - self.inner_time[0]
        phase = phase / self.length if self.period is None else phase / self.period % 1
        moves = interpolate(phase, grid, warps - grid) * self.length
        shifts_only = rough.shape[1] == 2
        moves += rough[:, :1] if shifts_only else interpolate(self.time + moves, self.time, rough)
        # Centring can carry a warp a little past the band. Landmarks go where they are told.
        return self.time + (self.limited(moves) if shifts_only else moves)

    def limited(self, moves: Floats) -> Floats:
        """Return displacements cut to `max_shift`."""
        return moves if self.max_shift is None else np.clip(moves, -self.max_shift, self.max_shift)

    def apply(self, curves: Floats, warps: Floats) -> Floats:
        """Return curve(warp(t)). Past a free end, a curve keeps its last value."""
        return warped(curves, self.wrap(warps), self.time)

    def observed(self, curves: Floats, warps: Floats) -> Floats:
        """Return curve(warp(t)), which is NaN in long gaps and past the ends of what was seen."""
        aligned = self.apply(bridged(curves, self.time), warps)
        if self.period is None:
            aligned.swapaxes(1, -1)[shifts.outside(warps, self.time)] = np.nan
        return aligned

    def wrap(self, times: Floats) -> Floats:
        """Bring times that lie outside a periodic record back in, by one period."""
        if self.period is None:
            return times
        outside = (times < self.time[0]).astype(np.int8) - (times > self.time[-1])
        return times + float(self.period) * outside

    def _prepared(self, curves: Floats) -> Floats:
        values = np.asarray(curves, dtype=np.float64)
        values = values if self.weights is None else values * self.weights[:, None]
        if self.period is None:
            return values
        return periodic.complete_cycles(periodic.fold_cycles(values, self.period, self.time))
