"""The hot loops of the resampling tests.

A batch is (n_times, n_components, n_replicates). Replicates come last so that every inner loop is
long, contiguous and free of dependence, however few the components are.
"""

import numpy as np
from numba import njit

from boldwarp._utils.validation import Floats, Ints

_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})


@_kernel
def gather(values: Floats, rows: Ints) -> Floats:
    """Return the batch whose replicate r is values[rows[:, r]]."""
    batch = np.empty((rows.shape[0], values.shape[1], rows.shape[1]))
    for t in range(rows.shape[0]):
        for r in range(rows.shape[1]):
            row = rows[t, r]
            for j in range(values.shape[1]):
                batch[t, j, r] = values[row, j]
    return batch


@_kernel
def autoregress(batch: Floats, coefficients: Floats) -> None:
    """Turn innovations into x_t = e_t + sum_h coefficients[h - 1] x_(t-h), in place, from zero."""
    for t in range(batch.shape[0]):
        for lag in range(1, min(t, coefficients.shape[0]) + 1):
            for j in range(batch.shape[1]):
                now, past, weight = batch[t, j], batch[t - lag, j], coefficients[lag - 1, j]
                for r in range(now.size):
                    now[r] += weight * past[r]


@_kernel
def add_outer(batch: Floats, courses: Floats, levels: Floats) -> None:
    """Add to each replicate the outer product of its column of `courses` and that of `levels`."""
    for t in range(batch.shape[0]):
        for j in range(batch.shape[1]):
            row, course, level = batch[t, j], courses[t], levels[j]
            for r in range(row.size):
                row[r] += course[r] * level[r]


@_kernel
def partial_sums(series: Floats, line: Floats) -> Floats:
    """Remove from each column its mean and the unit vector `line`, in place; return C_0..C_n."""
    n, width = series.shape
    mean, slope, sums = np.zeros(width), np.zeros(width), np.empty((n + 1, width))
    for t in range(n):
        row, position = series[t], line[t]
        for i in range(width):
            mean[i] += row[i]
            slope[i] += position * row[i]
    for i in range(width):
        mean[i] /= n
        sums[0, i] = 0.0
    for t in range(n):
        row, position, before, after = series[t], line[t], sums[t], sums[t + 1]
        for i in range(width):
            row[i] -= mean[i] + position * slope[i]
        for i in range(width):
            after[i] = before[i] + row[i]
    return sums


@_kernel
def widest_pairs(sums: Floats, weights: Floats) -> tuple[Floats, Ints]:
    """Maximise weights[a, b] |C_b - C_a|^2 over a < b; return the maxima, and a * (n + 1) + b."""
    points, components, size = sums.shape
    best, where, squares = np.zeros(size), np.zeros(size, np.int64), np.empty(size)
    paired = components - components % 4
    for a in range(points):
        for b in range(a + 1, points):
            weight = weights[a, b]
            if weight == 0.0:
                continue
            low, high = sums[a], sums[b]
            for r in range(size):
                squares[r] = 0.0
            for j in range(0, paired, 4):  # four at a time, to spare loads and stores of `squares`
                for r in range(size):
                    w, x = high[j, r] - low[j, r], high[j + 1, r] - low[j + 1, r]
                    y, z = high[j + 2, r] - low[j + 2, r], high[j + 3, r] - low[j + 3, r]
                    squares[r] += w * w + x * x + y * y + z * z
            for j in range(paired, components):
                for r in range(size):
                    w = high[j, r] - low[j, r]
                    squares[r] += w * w
            for r in range(size):
                value = weight * squares[r]
                where[r] = a * points + b if value > best[r] else where[r]
                best[r] = max(best[r], value)
    return best, where
