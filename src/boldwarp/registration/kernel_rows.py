"""The vector code for one row of a strip, in double or single precision.

numba's cache does not notice edits here: touch kernel.py after making one.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from boldwarp.registration.kernel_steps import BOUNDS, N_BOUNDS, REACH, STEPS, filters
from boldwarp.registration.kernel_vectors import Intrinsic, Vectors, intrinsic

# The rolling window holds cell (i, j) at ORIGIN + i * STRIDE + j. That overwrites cell
# (i + 1, j - STRIDE), which no step reaches any more, and gives each step a constant offset.
STRIDE = 32  # whole vectors, and at least one vector and REACH
ORIGIN = (REACH + 1) * STRIDE - 1


@intrinsic
def write_features(_: Any, samples: Any, features: Any) -> Intrinsic:
    """Write the linear features of a vector of points, which start at `samples`."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: Sequence[ir.Value]) -> None:
        v, (samples, features) = Vectors(context, builder, values), values
        for feature, weights in filters():
            total = v.constant(-0.0)
            for lag in np.flatnonzero(weights).tolist():
                total = v.multiply_add(v.constant(weights[lag]), v.load(samples, -lag), total)
            v.store(total, features, feature * v.lanes)

    return types.void(samples, features), emit


def _emit_steps(
    v: Vectors,
    x: ir.Value,
    y: ir.Value,
    gains: ir.Value,
    finish: Callable[[int, ir.Value], None],
) -> None:
    """Add each step's products to its entry in `gains`, and hand the sum to `finish`."""
    # Loads limit the speed, so the samples, which most steps share, are held in registers. If those
    # are scarce, the steps that read y's samples go first, and then those that read x's.
    order = np.lexsort((-STEPS[:, 1], -STEPS[:, 0]))
    of_y = STEPS[order, 3] == 0
    turns = [(order, REACH, REACH)] if v.native else [(order[of_y], 0, 4), (order[~of_y], 8, 0)]
    for steps, x_held, y_held in turns:
        rows = {lag: v.broadcast(x, lag) for lag in range(x_held)}
        columns = {lag: v.load(y, lag * v.lanes) for lag in range(y_held)}
        for step in steps.tolist():
            a, b, in_x, in_y = STEPS[step].tolist()
            total = v.load(gains, step * v.lanes)
            for k in range(min(a, b) + 1):
                left = rows.get(in_x + k) or v.broadcast(x, in_x + k)
                right = columns.get(in_y + k) or v.load(y, (in_y + k) * v.lanes)
                total = v.multiply_add(left, right, total)
            finish(step, total)
            v.keep_order()


def _emit_bound(v: Vectors, x: ir.Value, y: ir.Value, gains: ir.Value) -> ir.Value:
    """Add this channel's bound on the gain still to come to that of the others, in `gains`."""
    total = v.load(gains, len(STEPS) * v.lanes)
    for k in range(BOUNDS, BOUNDS + N_BOUNDS):
        total = v.multiply_add(v.broadcast(x, k), v.load(y, k * v.lanes), total)
    return total


@intrinsic
def add_channel(_: Any, x: Any, y: Any, gains: Any, sums: Any) -> Intrinsic:
    """Write to `sums` the steps' `gains` in one row of a strip, plus those of one more channel."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: Sequence[ir.Value]) -> None:
        v, (x, y, gains, sums) = Vectors(context, builder, values), values

        def finish(step: int, total: ir.Value) -> None:
            v.store(total, sums, step * v.lanes)

        _emit_steps(v, x, y, gains, finish)
        finish(len(STEPS), _emit_bound(v, x, y, gains))

    return types.void(x, y, gains, sums), emit


@intrinsic
def solve_row(
    _: Any, x: Any, y: Any, gains: Any, barrier: Any, window: Any, table: Any, floor: Any
) -> Intrinsic:
    """Solve one row of a strip. Return a bit for each cell on a path that may gain `floor`.

    `gains` holds what each step gains from the penalty and from the other channels.
    """

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        v, (x, y, gains, barrier, window, table, floor) = Vectors(context, builder, values), values
        bests, lines = [v.constant(-math.inf)] * 2, {}

        def line(offset: int) -> ir.Value:
            if offset not in lines:
                lines[offset] = v.load(window, offset)
            return lines[offset]

        def finish(step: int, gain: ir.Value) -> None:
            # Whole cache lines are loaded once and shifted, as a load across two costs double.
            offset = -STEPS[step, 0].item() * STRIDE - STEPS[step, 1].item()
            lane = offset % v.lanes if v.native else 0
            before = line(offset - lane)
            if lane:
                before = v.shifted(before, line(offset - lane + v.lanes), lane)
            bests[:] = bests[1], v.maximum(bests[0], v.add(before, gain))

        _emit_steps(v, x, y, gains, finish)
        best = v.add(v.maximum(*bests), v.load(barrier, 0))
        v.store(best, window, 0)
        v.store(best, table, 0)
        return v.at_least(v.add(best, _emit_bound(v, x, y, gains)), v.splat(floor))

    return types.intp(x, y, gains, barrier, window, table, x.dtype), emit
