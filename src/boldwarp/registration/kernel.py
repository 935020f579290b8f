"""The exact dynamic program for the best warp between two SRVFs, x and y, on an even grid.

A warp is a path of steps from cell (0, 0) to cell (n - 1, n - 1); rows are points of x, and columns
points of y. Warping keeps the norm, so the path of least penalised distance is that of greatest
*gain*, the integral of (x(t) . y(g(t)) + penalty) sqrt(g'(t)). The dot product runs over channels.

Columns 1 to n - 1 are solved in *strips* of LANES, a row at a time, so that a strip's operands stay
in the first-level cache. A strip covers only rows that can still beat a known path.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types

from boldwarp._utils.validation import Floats, Ints
from boldwarp.registration.kernel_steps import BOUNDS, N_BOUNDS, N_FEATURES, REACH, STEPS, filters
from boldwarp.registration.kernel_vectors import LANES, Intrinsic, Vectors, intrinsic, pointer

# As shares of the greatest possible gain: differences that count as ties, and a penalty just large
# enough to outweigh them, which straightens the path wherever the curves leave it free.
ROUNDING, TIE_PENALTY = 5e-16, 2e-13

# The rolling window holds cell (i, j) at ORIGIN + i * STRIDE + j. That overwrites cell
# (i + 1, j - STRIDE), which no step reaches any more, and gives each step a constant offset.
STRIDE = 3 * LANES
ORIGIN = (REACH + 1) * STRIDE - 1

FIRST, LAST, OFFSET = range(3)  # of a strip: its rows, and where its row 0 would be in the table

# Inner routines allocate nothing and are never called from Python. Dropping reference counts
# halves the time to trace a path, and dropping wrappers saves compiling them.
_BARE: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_inner = njit(error_model="numpy", **_BARE)
_ALLOCATING: dict[str, Any] = _BARE | {"_nrt": True}


@intrinsic
def _filter(_: Any, samples: Any, features: Any) -> Intrinsic:
    """Write the linear features of the LANES points that start at `samples`."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: Sequence[ir.Value]) -> None:
        v, (samples, features) = Vectors(context, builder), values
        for feature, weights in filters():
            total = v.constant(-0.0)
            for lag in np.flatnonzero(weights).tolist():
                total = v.multiply_add(v.constant(weights[lag]), v.load(samples, -lag), total)
            v.store(total, features, feature * LANES)

    return types.void(samples, features), emit


def _emit_steps(
    v: Vectors,
    x: ir.Value,
    y: ir.Value,
    start: Callable[[int], ir.Value],
    finish: Callable[[int, ir.Value], None],
) -> None:
    """Add each step's products to `start(step)`, and hand the sum to `finish`."""
    # Loads limit the speed, so the samples, which most steps share, are held in registers. If those
    # are scarce, the steps that read y's samples go first, and then those that read x's.
    order = np.lexsort((-STEPS[:, 1], -STEPS[:, 0]))
    of_y = STEPS[order, 3] == 0
    turns = [(order, REACH, REACH)] if v.native else [(order[of_y], 0, 4), (order[~of_y], 8, 0)]
    for steps, x_held, y_held in turns:
        rows = {lag: v.broadcast(x, lag) for lag in range(x_held)}
        columns = {lag: v.load(y, lag * LANES) for lag in range(y_held)}
        for step in steps.tolist():
            a, b, in_x, in_y = STEPS[step].tolist()
            total = start(step)
            for k in range(min(a, b) + 1):
                left = rows.get(in_x + k) or v.broadcast(x, in_x + k)
                right = columns.get(in_y + k) or v.load(y, (in_y + k) * LANES)
                total = v.multiply_add(left, right, total)
            finish(step, total)
            v.keep_order()


def _emit_bound(v: Vectors, x: ir.Value, y: ir.Value, gains: ir.Value) -> ir.Value:
    """Add this channel's bound on the gain still to come to that of the others, in `gains`."""
    total = v.load(gains, len(STEPS) * LANES)
    for k in range(BOUNDS, BOUNDS + N_BOUNDS):
        total = v.multiply_add(v.broadcast(x, k), v.load(y, k * LANES), total)
    return total


@intrinsic
def _add_channel(_: Any, x: Any, y: Any, gains: Any, sums: Any) -> Intrinsic:
    """Write to `sums` the steps' `gains` in one row of a strip, plus those of one more channel."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: Sequence[ir.Value]) -> None:
        v, (x, y, gains, sums) = Vectors(context, builder), values

        def finish(step: int, total: ir.Value) -> None:
            v.store(total, sums, step * LANES)

        _emit_steps(v, x, y, lambda step: v.load(gains, step * LANES), finish)
        finish(len(STEPS), _emit_bound(v, x, y, gains))

    return types.void(x, y, gains, sums), emit


@intrinsic
def _solve_row(
    _: Any, x: Any, y: Any, gains: Any, barrier: Any, window: Any, table: Any, floor: Any
) -> Intrinsic:
    """Solve one row of a strip. Return a bit for each cell on a path that may gain `floor`.

    `gains` holds what each step gains from the penalty and from the other channels.
    """

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        v, (x, y, gains, barrier, window, table, floor) = Vectors(context, builder), values
        bests, lines = [v.constant(-math.inf)] * 2, {}

        def line(offset: int) -> ir.Value:
            if offset not in lines:
                lines[offset] = v.load(window, offset)
            return lines[offset]

        def start(step: int) -> ir.Value:
            # Whole cache lines are loaded once and shifted, as a load across two costs double.
            offset = -STEPS[step, 0].item() * STRIDE - STEPS[step, 1].item()
            lane = offset % LANES if v.native else 0
            before = line(offset - lane)
            if lane:
                before = v.shifted(before, line(offset - lane + LANES), lane)
            return v.add(before, v.load(gains, step * LANES))

        def finish(_: int, total: ir.Value) -> None:
            bests[:] = bests[1], v.maximum(bests[0], total)

        _emit_steps(v, x, y, start, finish)
        best = v.add(v.maximum(*bests), v.load(barrier, 0))
        v.store(best, window, 0)
        v.store(best, table, 0)
        return v.at_least(v.add(best, _emit_bound(v, x, y, gains)), v.splat(floor))

    return types.intp(x, y, gains, barrier, window, table, floor), emit


@_inner
def _place(point: int) -> int:
    """Locate a column's first feature; the rest follow LANES apart. Point 0 ends no step."""
    return (point - 1) // LANES * (N_FEATURES * LANES) + (point - 1) % LANES


@_inner
def _transpose(columns: Floats, rows: Floats) -> None:
    """Put each point's features side by side, so that a row reads few lines of the cache."""
    for channel in range(len(rows)):
        for i in range(1, rows.shape[1]):
            features = pointer(columns, channel * columns.shape[1] + _place(i))
            for k in range(N_FEATURES):
                rows[channel, i, k] = features[k * LANES]


@_inner
def _describe(q: Floats, samples: Floats, features: Floats) -> float:
    """Write the features of q (n_channels, n) over its root mean square length; return that."""
    peak = energy = 0.0
    for value in q.flat:
        peak = max(peak, math.fabs(value))
    if peak == 0:
        return 0.0
    for value in q.flat:
        energy += float(value / peak) ** 2
    size = peak * math.sqrt(energy / q.shape[1])
    for channel in range(len(q)):
        _describe_channel(q[channel], size, samples, features[channel])
    return size


@_inner
def _describe_channel(q: Floats, size: float, samples: Floats, features: Floats) -> None:
    n = len(q)
    for i in range(n):  # far tails become zero, because subnormal products are slow
        samples[REACH + i] = q[i] / size if abs(q[i]) > 1e-30 * size else 0.0
    for i in range(1, n, LANES):
        _filter(pointer(samples, REACH + i), pointer(features, _place(i)))

    # By Cauchy-Schwarz, what remains of two curves gains at most the product of the norms of their
    # positive parts, plus that of their negative parts, plus that of the penalty's square root.
    positive = negative = 0.0
    for i in range(n - 1, 0, -1):
        bounds = pointer(features, _place(i) + BOUNDS * LANES)
        bounds[0], bounds[LANES] = math.sqrt(positive), math.sqrt(negative)
        before, after = samples[REACH + i - 1], samples[REACH + i]
        low, high = min(before, after), max(before, after)
        if low >= 0:
            positive += (low * low + low * high + high * high) / 3
        elif high <= 0:
            negative += (low * low + low * high + high * high) / 3
        else:
            positive += high * high * high / (3 * (high - low))
            negative -= low * low * low / (3 * (high - low))


@_inner
def _product(x: Floats, y: Floats, i: int, j: int, step: int) -> float:
    """Return the gain, penalty apart, of a step that ends in cell (i, j)."""
    total = 0.0
    for channel in range(len(x)):
        left = pointer(x, (channel * x.shape[1] + i) * N_FEATURES + STEPS[step, 2])
        right = pointer(y, channel * y.shape[1] + _place(j) + STEPS[step, 3] * LANES)
        for k in range(min(STEPS[step, 0], STEPS[step, 1]) + 1):
            total += left[k] * right[k * LANES]
    return total


@_inner
def _follow(
    x: Floats, y: Floats, bonus: Floats, guide: Ints, n: int, radius: int, strips: Ints
) -> float:
    """Limit the strips to `radius` rows around the guide; return the gain of a path inside them."""
    i = j = taken = 0
    guided = diagonal = 0.0
    while i < n - 1:
        step = guide[taken]
        a, b = STEPS[step, 0], STEPS[step, 1]
        for column in range(j, j + b):
            if column % LANES == 0:
                strips[column // LANES, FIRST] = i - radius
            strips[column // LANES, LAST] = i + a + radius
        i, j, taken = i + a, j + b, taken + 1
        guided += _product(x, y, i, j, step) + bonus[step]
    if radius < n:
        return guided
    for i in range(1, n):
        diagonal += _product(x, y, i, i, 0) + bonus[0]
    return max(guided, diagonal)


@_inner
def _clear(window: Floats, start: int, stop: int, column: int) -> None:
    for row in range(start, stop):
        cells = pointer(window, ORIGIN + row * STRIDE + column)
        for lane in range(LANES):
            cells[lane] = -np.inf


@_inner
def _sweep(
    x: Floats,
    y: Floats,
    bonus: Floats,
    n: int,
    band: int,
    floor: float,
    room: tuple[Ints, Floats, Floats, Floats, Floats],
) -> None:
    """Tabulate the best gain up to each cell that a path gaining `floor` or more could visit."""
    strips, table, window, barrier, gains = room
    for k in range(len(STEPS) * LANES):
        gains[0, k] = bonus[k // LANES]
    for k in range(len(window)):
        window[k] = -np.inf
    window[ORIGIN] = 0.0
    for k in range(len(barrier)):  # k is n + column - row
        barrier[k] = 0.0 if abs(k - n) <= band else -np.inf

    # A strip is entered from the promising rows, low to high, of the strip before it. Long steps
    # also jump in from the last lanes of the strip before that, whose first such row is `jump`.
    low = high = high_before = jump = jump_before = used = deepest = 0
    for strip in range(len(strips)):
        j = 1 + strip * LANES
        end = min(j + LANES, n) - 1
        first = max(strips[strip, FIRST], j - band, n - 1 - REACH * (n - 1 - j))
        last = min(strips[strip, LAST], end + band, n - 1 - (n - 1 - end) // REACH)
        first, reach = max(first, min(low, jump_before) + 1), max(high, high_before) + REACH
        jump_before, high_before, jump, low, high = jump, high, n, n, 0
        _clear(window, first - REACH, first, j)
        strips[strip, FIRST], strips[strip, OFFSET] = first, used - first * LANES
        i = first
        while i <= min(last, reach):
            known = pointer(gains, 0)
            for channel in range(1, len(x)):
                sums = pointer(gains, gains.shape[1])
                row = pointer(x, (channel * n + i) * N_FEATURES)
                _add_channel(row, pointer(y, channel * y.shape[1] + _place(j)), known, sums)
                known = sums
            promising = _solve_row(
                pointer(x, i * N_FEATURES),
                pointer(y, _place(j)),
                known,
                pointer(barrier, n + j - i),
                pointer(window, ORIGIN + i * STRIDE + j),
                pointer(table, used),
                floor,
            )
            if promising:
                low, high, reach = min(low, i), i, max(reach, i + REACH)
            if promising >> (2 * LANES - REACH):
                jump = min(jump, i)
            i, used = i + 1, used + LANES
        strips[strip, LAST], deepest = i - 1, max(deepest, i)
        _clear(window, i, deepest, j)


@_inner
def _look_up(strips: Ints, table: Floats, i: int, j: int) -> float:
    if i <= 0 or j <= 0:
        return 0.0 if i == j == 0 else -np.inf
    strip, lane = (j - 1) // LANES, (j - 1) % LANES
    if strips[strip, FIRST] <= i <= strips[strip, LAST]:
        return table[strips[strip, OFFSET] + i * LANES + lane]
    return -np.inf


@_inner
def _trace(
    x: Floats,
    y: Floats,
    bonus: Floats,
    tie: float,
    strips: Ints,
    table: Floats,
    path: Ints,
    warp: Floats,
) -> float:
    """Write the best path's steps and its warp in grid units; return its gain, penalty apart."""
    i = j = len(warp) - 1
    taken, total = 0, 0.0
    while i > 0:
        enough, best, chosen = _look_up(strips, table, i, j) - tie, -np.inf, 0
        for step in range(len(STEPS)):
            gain = _look_up(strips, table, i - STEPS[step, 0], j - STEPS[step, 1])
            gain += _product(x, y, i, j, step) + bonus[step]
            if gain > best:
                best, chosen = gain, step
            if best >= enough:
                break
        total += _product(x, y, i, j, chosen)
        a, b = STEPS[chosen, 0], STEPS[chosen, 1]
        i, j, path[taken], taken = i - a, j - b, chosen, taken + 1
        for k in range(a):
            warp[i + k] = j + k * b / a
    for k in range(taken // 2):
        path[k], path[taken - 1 - k] = path[taken - 1 - k], path[k]
    for k in range(taken, len(path)):
        path[k] = 0
    return total


@njit(error_model="numpy", **_ALLOCATING)
def _aligned_zeros(n_rows: int, n_columns: int) -> Floats:
    """Return zeros that start on a cache line, as a load that straddles two costs double."""
    room = np.zeros(n_rows * n_columns + LANES)
    start = -np.int64(room.ctypes.data // 8) % LANES
    return room[start : start + n_rows * n_columns].reshape(n_rows, n_columns)


@njit(cache=True, nogil=True, error_model="numpy")
def solve(
    references: Floats,
    q: Floats,
    penalties: Floats,
    band: int,
    radius: int,
    paths: Ints,
    warps: Floats,
) -> Floats:
    """Align each of `q` (n_curves, n_channels, n) to its one of `references`, or to the only one.

    Warps move no point by more than `band` grid steps, and stay within `radius` rows of the guides
    that `paths` holds as rows of STEPS, padded with the diagonal step 0. The best paths replace the
    guides, and their warps go in `warps`, in grid steps. Returns each mean of x (y o g) sqrt(g').
    """
    _, n_channels, n = q.shape
    n_strips = (n + LANES - 2) // LANES
    height = min(n, min(2 * band + LANES, 2 * radius + REACH * LANES + 1))
    table, strips = np.empty(n_strips * LANES * height), np.empty((n_strips, 3), np.int64)
    x = np.zeros((n_channels, n, N_FEATURES))
    y = _aligned_zeros(n_channels, n_strips * LANES * N_FEATURES)
    gains = _aligned_zeros(2, (len(STEPS) + 1) * LANES)  # the penalty's; then with channels added
    samples, bonus, products = np.zeros(REACH + n + LANES), np.empty(len(STEPS)), np.zeros(len(q))
    window = _aligned_zeros(1, ORIGIN + (n + 1) * (STRIDE + 1) + LANES)[0]
    barrier = np.empty(2 * n + LANES)

    size_x = 0.0
    for curve in range(len(q)):
        if curve < len(references):
            size_x = _describe(references[curve], samples, y)
            _transpose(y, x)
        size_y = _describe(q[curve], samples, y)
        for i in range(n):
            warps[curve, i] = i
        if not (size_x > 0 and size_y > 0):
            continue
        # Past the cap, one step off the diagonal costs more than any alignment gains.
        rate = min(penalties[curve] / size_x / size_y, 100.0 * n) + TIE_PENALTY * n
        for step in range(len(STEPS)):
            bonus[step] = rate * math.sqrt(STEPS[step, 0] * STEPS[step, 1])
        for i in range(1, n):  # the penalty's factor of the bound
            x[0, i, BOUNDS + 2] = math.sqrt(rate * (n - 1 - i))
            y[0, _place(i) + (BOUNDS + 2) * LANES] = x[0, i, BOUNDS + 2]
        tie = ROUNDING * n * (1 + rate)
        # The margin covers the rounding of n steps, so that no tied path is pruned.
        floor = _follow(x, y, bonus, paths[curve], n, radius, strips) - 100 * n * tie
        _sweep(x, y, bonus, n, band, floor, (strips, table, window, barrier, gains))
        total = _trace(x, y, bonus, tie, strips, table, paths[curve], warps[curve])
        products[curve] = total / (n - 1) * size_x * size_y
    return products
