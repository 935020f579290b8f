"""The exact dynamic program for the best warp between two SRVFs, x and y, on an even grid.

A warp is a path of steps from cell (0, 0) to cell (n - 1, n - 1); rows are points of x, and columns
points of y. Warping keeps the norm, so the path of least penalised distance is that of greatest
*gain*, the integral of (x(t) . y(g(t)) + penalty) sqrt(g'(t)). The dot product runs over channels.

Columns 1 to n - 1 are solved in *strips* one vector wide, a row at a time, so that a strip's
operands stay in the first-level cache. A strip covers only rows that can still beat a known path.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from boldwarp._utils.validation import Floats, Ints
from boldwarp.registration.kernel_rows import ORIGIN, STRIDE, add_channel, solve_row, write_features
from boldwarp.registration.kernel_steps import BOUNDS, N_FEATURES, REACH, STEPS
from boldwarp.registration.kernel_vectors import lanes_of, pointer

# As shares of the greatest possible gain: differences that count as ties, and a penalty just large
# enough to outweigh them, which straightens the path wherever the curves leave it free.
ROUNDING, TIE_PENALTY = 5e-16, 2e-13

FIRST, LAST, OFFSET = range(3)  # of a strip: its rows, and where its row 0 would be in the table
AHEAD = 16  # rows that are kept while paths are followed back; over REACH

# Constants are passed as np.int64, since numba compiles a routine anew for each literal.
# Inner routines allocate nothing and are never called from Python. Dropping reference counts
# halves the time to trace a path, and dropping wrappers saves compiling them.
_BARE: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_inner = njit(error_model="numpy", **_BARE)
_ALLOCATING: dict[str, Any] = _BARE | {"_nrt": True}


@_inner
def _place(point: int, lanes: int) -> int:
    """Locate a column's first feature; the rest follow `lanes` apart. Point 0 ends no step."""
    return (point - 1) // lanes * (N_FEATURES * lanes) + (point - 1) % lanes


@_inner
def _transpose(columns: Floats, rows: Floats) -> None:
    """Put each point's features side by side, so that a row reads few lines of the cache."""
    lanes = lanes_of(columns)
    for channel in range(len(rows)):
        for i in range(1, rows.shape[1]):
            features = pointer(columns, channel * columns.shape[1] + _place(i, lanes))
            for k in range(N_FEATURES):
                rows[channel, i, k] = features[k * lanes]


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
    n, lanes, least = len(q), lanes_of(features), np.finfo(features.dtype).eps ** 2 * size
    for i in range(n):  # far tails become zero, because subnormal products are slow
        samples[REACH + i] = q[i] / size if abs(q[i]) > least else 0.0
    for i in range(1, n, lanes):
        write_features(pointer(samples, REACH + i), pointer(features, _place(i, lanes)))

    # By Cauchy-Schwarz, what remains of two curves gains at most the product of the norms of their
    # positive parts, plus that of their negative parts, plus that of the penalty's square root.
    positive = negative = 0.0
    for i in range(n - 1, 0, -1):
        bounds = pointer(features, _place(i, lanes) + BOUNDS * lanes)
        bounds[0], bounds[lanes] = math.sqrt(positive), math.sqrt(negative)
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
    total, lanes = 0.0, lanes_of(y)
    for channel in range(len(x)):
        left = pointer(x, (channel * x.shape[1] + i) * N_FEATURES + STEPS[step, 2])
        right = pointer(y, channel * y.shape[1] + _place(j, lanes) + STEPS[step, 3] * lanes)
        for k in range(min(STEPS[step, 0], STEPS[step, 1]) + 1):
            total += left[k] * right[k * lanes]
    return total


@_inner
def _step_gains(x: Floats, y: Floats, gains: Floats, i: int, j: int, first: int) -> Any:
    """Point at the gains, a vector apart, of the steps into (i, j), from channel `first` on."""
    lane, known, sums = (j - 1) % lanes_of(y), pointer(gains, 0), pointer(gains, gains.shape[1])
    for channel in range(first, len(x)):
        row = pointer(x, (channel * x.shape[1] + i) * N_FEATURES)
        strip = pointer(y, channel * y.shape[1] + _place(j - lane, lanes_of(y)))
        add_channel(row, strip, known, sums)
        known = sums
    return pointer(gains, gains.shape[1] + lane)


@_inner
def _follow(
    x: Floats, y: Floats, bonus: Floats, guide: Ints, n: int, radius: int, strips: Ints
) -> float:
    """Limit the strips to `radius` rows around the guide; return the gain of a path inside them."""
    i = j = taken = int(np.int64(0))
    guided, diagonal, lanes = 0.0, 0.0, lanes_of(y)
    while i < n - 1:
        step = int(np.int64(guide[taken]))
        a, b = STEPS[step, 0], STEPS[step, 1]
        for column in range(j, j + b):
            if column % lanes == 0:
                strips[column // lanes, FIRST] = i - radius
            strips[column // lanes, LAST] = i + a + radius
        i, j, taken = i + a, j + b, taken + 1
        guided += _product(x, y, i, j, step) + bonus[step]
    if radius < n:
        return guided
    for i in range(1, n):
        diagonal += _product(x, y, i, i, np.int64(0)) + bonus[0]
    return max(guided, diagonal)


@_inner
def _clear(window: Floats, start: int, stop: int, column: int) -> None:
    for row in range(start, stop):
        cells = pointer(window, ORIGIN + row * STRIDE + column)
        for lane in range(lanes_of(window)):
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
    (strips, table, window, barrier, gains), lanes = room, lanes_of(y)
    for k in range(len(STEPS) * lanes):
        gains[0, k] = bonus[k // lanes]
    for k in range(len(window)):
        window[k] = -np.inf
    window[ORIGIN] = 0.0
    for k in range(len(barrier)):  # k is n + column - row
        barrier[k] = 0.0 if abs(k - n) <= band else -np.inf

    # A strip is entered from the promising rows, low to high, of the strip before it. Long steps
    # also jump in from the last lanes of the strip before that, whose first such row is `jump`.
    low = high = high_before = jump = jump_before = used = deepest = 0
    for strip in range(len(strips)):
        j = 1 + strip * lanes
        end = min(j + lanes, n) - 1
        first = max(strips[strip, FIRST], j - band, n - 1 - REACH * (n - 1 - j))
        last = min(strips[strip, LAST], end + band, n - 1 - (n - 1 - end) // REACH)
        first, reach = max(first, min(low, jump_before) + 1), max(high, high_before) + REACH
        jump_before, high_before, jump, low, high = jump, high, n, n, 0
        _clear(window, first - REACH, first, j)
        strips[strip, FIRST], strips[strip, OFFSET] = first, used - first * lanes
        i = first
        while i <= min(last, reach):
            known = _step_gains(x, y, gains, i, j, np.int64(1)) if len(x) > 1 else pointer(gains, 0)
            promising = solve_row(
                pointer(x, i * N_FEATURES),
                pointer(y, _place(j, lanes)),
                known,
                pointer(barrier, n + j - i),
                pointer(window, ORIGIN + i * STRIDE + j),
                pointer(table, used),
                floor,
            )
            if promising:
                low, high, reach = min(low, i), i, max(reach, i + REACH)
            if promising >> min(2 * lanes - REACH, lanes):
                jump = min(jump, i)
            i, used = i + 1, used + lanes
        strips[strip, LAST], deepest = i - 1, max(deepest, i)
        _clear(window, i, deepest, j)


@_inner
def _look_up(strips: Ints, table: Floats, i: int, j: int) -> float:
    if i <= 0 or j <= 0:
        return 0.0 if i == j == 0 else -np.inf
    lanes = lanes_of(table)
    strip, lane = pointer(strips, (j - 1) // lanes * 3), (j - 1) % lanes
    if strip[FIRST] <= i <= strip[LAST]:
        return pointer(table, strip[OFFSET])[i * lanes + lane]
    return -np.inf


@_inner
def _trace(
    x: Floats,
    y: Floats,
    gains: Floats,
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
        enough, best, chosen = _look_up(strips, table, i, j) - tie, -np.inf, int(np.int64(0))
        own = _step_gains(x, y, gains, i, j, np.int64(0))
        for step in range(len(STEPS)):
            gain = _look_up(strips, table, i - STEPS[step, 0], j - STEPS[step, 1])
            gain += own[step * lanes_of(y)]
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


@_inner
def _enclose(
    x: Floats,
    y: Floats,
    gains: Floats,
    slack: float,
    strips: Ints,
    table: Floats,
    room: tuple[Floats, Ints],
    corridor: Ints,
) -> None:
    """Write each column's first and last row on any path that is within `slack` of the best.

    Where such paths are too many to be worth following, that is every row.
    """
    (ahead, spans), n = room, x.shape[1]  # of each row: the gains to the end, and their columns
    for i in range(n):
        spans[i, FIRST], spans[i, LAST], corridor[i, FIRST], corridor[i, LAST] = n, 0, n, 0
        for row in range(AHEAD):
            ahead[row, i] = -np.inf
    ahead[(n - 1) % AHEAD, n - 1], spans[n - 1, FIRST], spans[n - 1, LAST] = 0.0, n - 1, n - 1
    enough, patience = _look_up(strips, table, n - 1, n - 1) - slack, n + n * n // 256
    for i in range(n - 1, 0, -1):
        for j in range(max(spans[i, FIRST], 1), spans[i, LAST] + 1):
            rest, ahead[i % AHEAD, j] = ahead[i % AHEAD, j], -np.inf
            if rest == -np.inf:
                continue
            if (patience := patience - 1) < 0:
                for column in range(n):
                    corridor[column, FIRST], corridor[column, LAST] = 0, n
                return
            own = _step_gains(x, y, gains, i, j, np.int64(0))
            for step in range(len(STEPS)):
                row, start = i - STEPS[step, 0], j - STEPS[step, 1]
                gain = rest + own[step * lanes_of(y)]
                if _look_up(strips, table, row, start) + gain >= enough:
                    ahead[row % AHEAD, start] = max(ahead[row % AHEAD, start], gain)
                    _widen(spans, row, start, start)
                    for column in range(start, j):
                        _widen(corridor, column, row, i)


@_inner
def _widen(ranges: Ints, k: int, first: int, last: int) -> None:
    ranges[k, FIRST], ranges[k, LAST] = min(ranges[k, FIRST], first), max(ranges[k, LAST], last)


@njit(error_model="numpy", **_ALLOCATING)
def _aligned_zeros(n_rows: int, n_columns: int, like: Floats) -> Floats:
    """Return zeros that start on a cache line, as a load that straddles two costs double."""
    size = n_rows * n_columns
    room = np.zeros(size + lanes_of(like), like.dtype)
    start = -np.int64(room.ctypes.data // like.itemsize) % lanes_of(like)
    return room[start : start + size].reshape(n_rows, n_columns)


@njit(cache=True, nogil=True, error_model="numpy")
def solve(
    references: Floats,
    q: Floats,
    penalties: Floats,
    band: int,
    radius: int,
    paths: Ints,
    samples: Floats,
    corridors: Ints,
    slack: float | None,
    warps: Floats | None,
) -> Floats:
    """Align each of `q` (n_curves, n_channels, n) to its one of `references`, or to the only one.

    Warps move no point by more than `band` grid steps, and stay within `radius` rows of the guides
    that `paths` holds as rows of STEPS, padded with the diagonal step 0. The best paths replace the
    guides, and their warps go in `warps`, in grid steps. Returns each mean of x (y o g) sqrt(g').

    `samples` is REACH + n + 16 zeros, whose precision the sweep takes. Any `corridors`, (n_curves,
    n, 2), hold the rows to search after each column. With a `slack` in place of `warps`, they are
    written instead: they hold every path within slack (1 + the penalty's rate) of the best.
    """
    (_, n_channels, n), lanes = q.shape, lanes_of(samples)
    n_strips = (n + lanes - 2) // lanes
    height = min(n, min(2 * band + lanes, 2 * radius + REACH * lanes + 1))
    table = np.empty(n_strips * lanes * height, samples.dtype)
    strips = np.empty((n_strips, 3), np.int64)
    x = np.zeros((n_channels, n, N_FEATURES), samples.dtype)
    y = _aligned_zeros(n_channels, n_strips * lanes * N_FEATURES, samples)
    # Row 0 has the penalty's gains, and row 1 those with the channels added.
    gains = _aligned_zeros(np.int64(2), (len(STEPS) + 1) * lanes, samples)
    bonus, products = np.empty(len(STEPS)), np.zeros(len(q))
    ahead, spans = np.empty((AHEAD, n)), np.empty((n, 2), np.int64)
    window = _aligned_zeros(np.int64(1), ORIGIN + (n + 1) * (STRIDE + 1) + lanes, samples)[0]
    barrier = np.empty(2 * n + lanes, samples.dtype)

    size_x = 0.0
    for curve in range(len(q)):
        if curve < len(references):
            size_x = _describe(references[curve], samples, y)
            _transpose(y, x)
        size_y = _describe(q[curve], samples, y)
        if warps is not None:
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
            y[0, _place(i, lanes) + (BOUNDS + 2) * lanes] = x[0, i, BOUNDS + 2]
        tie = ROUNDING * n * (1 + rate)
        # The margin covers the rounding of n steps, so that no tied path is pruned.
        floor = _follow(x, y, bonus, paths[curve], n, radius, strips) - 100 * n * tie
        if slack is not None:
            floor -= 2 * slack * (1 + rate)
        elif len(corridors):
            for strip in range(n_strips):
                strips[strip, FIRST] = corridors[curve, strip * lanes, FIRST]
                strips[strip, LAST] = corridors[curve, min((strip + 1) * lanes, n - 1) - 1, LAST]
        _sweep(x, y, bonus, n, band, floor, (strips, table, window, barrier, gains))
        if slack is not None:
            room = ahead, spans
            _enclose(x, y, gains, slack * (1 + rate), strips, table, room, corridors[curve])
        if warps is not None:
            total = _trace(x, y, gains, tie, strips, table, paths[curve], warps[curve])
            products[curve] = total / (n - 1) * size_x * size_y
    return products
