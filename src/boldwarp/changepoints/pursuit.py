"""The hot loop of the test for any number of changes: add steps one by one, the best first."""

import numpy as np
from numba import njit

from boldwarp._utils.validation import Floats, Ints

MOST_STEPS = 24
NEVER = np.float32(1e30)  # the cost of a bin at which no step may be

_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)


@_kernel
def pursue(scores: Floats, grams: Floats, costs: Floats, gap: int) -> tuple[Floats, Ints]:
    """Return each replicate's evidence for steps, and the last replicate's best steps.

    `scores` (n_columns, n_replicates, n_bins) holds the whitened series' inner products with the
    step at each bin, and `grams` those of the steps with each other. A step gains the sum of
    squares that it explains in all columns, less its bin's cost, and the gain is summed as a
    likelihood over the bins where it might be. The evidence, twice a log likelihood ratio, is the
    highest total of one step or more. Steps are at least `gap` bins apart. Arrays are float32.
    """
    columns, replicates, size = scores.shape
    evidence, path, kept = np.empty(replicates), np.zeros(MOST_STEPS, np.int64), 0
    factor = np.empty((columns, MOST_STEPS, size), np.float32)
    score, norm = np.empty((columns, size), np.float32), np.empty((columns, size), np.float32)
    whole, cost, gain = np.empty_like(norm), np.empty_like(costs), np.empty_like(costs)
    for j in range(columns):
        for t in range(size):
            whole[j, t] = grams[j, t, t] + np.float32(1e-20)
    for replicate in range(replicates):
        for j in range(columns):
            for t in range(size):
                score[j, t], norm[j, t] = scores[j, replicate, t], whole[j, t]
        for t in range(size):
            cost[t] = costs[t]
        total, best, losses = 0.0, -1e300, 0
        for k in range(MOST_STEPS):
            for t in range(size):
                gain[t] = -cost[t]
            for j in range(columns):
                for t in range(size):
                    gain[t] += score[j, t] * score[j, t] / norm[j, t]
            at, added = _best(gain)
            total, path[k] = total + added, at
            if total > best:
                best, kept = total, k + 1
            losses = losses + 1 if added < 0 else 0
            if losses == 2:  # a spell's first edge may lose, and its second more than make up
                break
            for j in range(columns):  # the next row of a Cholesky factor takes the step out
                scale = np.float32(1) / np.sqrt(norm[j, at])
                height = score[j, at] * scale
                for t in range(size):
                    gain[t] = grams[j, at, t]
                for earlier in range(k):
                    weight = factor[j, earlier, at]
                    for t in range(size):
                        gain[t] -= weight * factor[j, earlier, t]
                for t in range(size):
                    factor[j, k, t] = gain[t] * scale
                for t in range(size):
                    score[j, t] -= height * scale * gain[t]
                for t in range(size):
                    left = norm[j, t] - (gain[t] * scale) ** 2
                    norm[j, t] = max(left, np.float32(1e-5) * whole[j, t])
            for t in range(max(at - gap + 1, 0), min(at + gap, size)):
                cost[t] = NEVER
        evidence[replicate] = best
    return evidence, path[:kept]


@_kernel
def _best(gain: Floats) -> tuple[int, float]:
    """The highest gain's bin, and 2 log sum exp(gain / 2)."""
    at, top = 0, gain[0]
    for t in range(len(gain)):
        if gain[t] > top:
            at, top = t, gain[t]
    bins = np.float32(0)
    for t in range(len(gain)):  # (1 + x / 32) ** 16 stands in for exp(x / 2), which is slow
        share = max(np.float32(1) + (gain[t] - top) * np.float32(1 / 32), np.float32(0))
        share *= share
        share *= share
        share *= share
        bins += share * share
    return at, top + 2 * np.log(bins)
