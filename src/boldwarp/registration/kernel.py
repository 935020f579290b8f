"""Dynamic programming for the optimal warp between two SRVFs on an even grid."""

import math

import numpy as np
from numba import njit

from boldwarp.validation import Floats, Ints

REACH = 10
STEPS = np.array(
    sorted(
        ((a, b) for a in range(1, 11) for b in range(1, 11) if math.gcd(a, b) == 1),
        key=lambda step: max(step) / min(step),
    )
)


def _weights(a: int, b: int) -> Floats:
    u = np.linspace(0, 1, 2 * a * b + 1)
    simpson = np.where(np.arange(u.size) % 2, 4.0, 2.0)
    simpson[[0, -1]] = 1
    left, right = (np.maximum(1 - abs(n * u - np.arange(n + 1)[:, None]), 0) for n in (a, b))
    weights = np.zeros((REACH + 1, REACH + 1))
    weights[: a + 1, : b + 1] = (left * simpson) @ right.T * math.sqrt(a * b) / simpson.sum()
    return weights


WEIGHTS = np.array([_weights(a, b) for a, b in STEPS])


@njit(cache=True, nogil=True, fastmath={"contract"})
def solve(
    references: Floats, q: Floats, penalty: float, band: int, steps: Ints, weights: Floats
) -> Floats:
    """Return the optimal warps on [0, 1]."""
    n = q.shape[1]
    warps = np.empty(q.shape)
    value = np.empty((n, n))
    right = np.empty((len(steps), REACH + 1, n))
    total = np.empty(n)
    for curve in range(len(q)):
        x, y = references[curve % len(references)], q[curve]
        xx = yy = 0.0
        for i in range(n):
            xx += x[i] * x[i]
            yy += y[i] * y[i]
            warps[curve, i] = i / (n - 1)
            for j in range(n):
                value[i, j] = -np.inf
        scale = math.sqrt(xx) * math.sqrt(yy) / n
        if scale == 0:
            continue
        rate = (penalty + 1e-11 * scale) / 2
        for s in range(len(steps)):
            a, b = steps[s, 0], steps[s, 1]
            for k in range(a + 1):
                out = right[s, k]
                for j in range(n):
                    out[j] = 0.0
                for m in range(b + 1):
                    w, source = weights[s, k, m], y[m:]
                    if w != 0:
                        for j in range(n - b):
                            out[j] += w * source[j]
        value[0, 0] = 0.0
        for i in range(1, n):
            low = max(i - band, (i + 9) // 10, n - 1 - 10 * (n - 1 - i))
            high = min(i + band, 10 * i, n - 1 - (n - 1 - i + 9) // 10)
            for s in range(len(steps)):
                a, b = steps[s, 0], steps[s, 1]
                start = max(low, b)
                width = high + 1 - start
                if a > i or width <= 0:
                    continue
                source, cost = value[i - a, start - b :], rate * (a + b - 2 * math.sqrt(a * b))
                for j in range(width):
                    total[j] = source[j] - cost
                for k in range(a + 1):
                    w, source = x[i - a + k], right[s, k, start - b :]
                    for j in range(width):
                        total[j] += w * source[j]
                out = value[i, start:]
                for j in range(width):
                    out[j] = total[j] if total[j] > out[j] else out[j]
        i = j = n - 1
        while i > 0:
            best, up, back = -np.inf, 1, 1
            for s in range(len(steps)):
                a, b = steps[s, 0], steps[s, 1]
                if a <= i and b <= j:
                    gain = value[i - a, j - b] - rate * (a + b - 2 * math.sqrt(a * b))
                    for k in range(a + 1):
                        gain += x[i - a + k] * right[s, k, j - b]
                    if gain > best + 1e-15 * n * scale:
                        best, up, back = gain, a, b
            i, j = i - up, j - back
            for k in range(up):
                warps[curve, i + k] = (j + k * back / up) / (n - 1)
    return warps
