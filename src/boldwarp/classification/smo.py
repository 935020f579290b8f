"""Support vector machines on a precomputed kernel, for a whole path of costs at once.

scikit-learn's SVC spends about a millisecond a call on checks and copies, and a tuning grid needs
tens of thousands of tiny fits. This solves the same problem by the same rule.
"""

import numpy as np
from numba import njit

from boldwarp._utils.validation import Floats, Ints

_TINY = 1e-12
_PLACE = 2**14 - 1  # room for the index of any of the most samples that limits.py allows


@njit(cache=True, nogil=True, inline="always")
def _place_of_largest(bits: Ints) -> int:
    """The argmax of non-negative floats, given as their bits, which sort as the floats do.

    With the index in the last bits it is a plain integer maximum, and so runs in vector registers.
    """
    largest = 0
    for t in range(bits.size):
        largest = max(largest, (bits[t] & ~_PLACE) | t)
    return largest & _PLACE


@njit(cache=True, nogil=True, error_model="numpy")
def decision_paths(kernels: Floats, signs: Floats, costs: Floats, tolerance: float) -> Floats:
    """Return the decisions (n_kernels, n_costs, n_held_out) of an SVM for each kernel and cost.

    `kernels` is (n_kernels, n_train + n_held_out, n_train), the training samples first, and `signs`
    their classes as ±1. Each fit maximises Σa - ½ΣΣ a_i a_j y_i y_j K_ij subject to 0 ≤ a ≤ C and
    Σay = 0, by sequential minimal optimisation with the second-order choice of pairs of Fan, Chen
    and Lin (2005). `costs` must increase, so that each solution is a feasible start for the next.
    """
    n_kernels, n_rows, n = kernels.shape
    decisions = np.empty((n_kernels, costs.size, n_rows - n))
    # In terms of β = ay, the box is [low, high] and the gradient is y - Kβ.
    beta, gradient, diagonal = np.empty(n), np.empty(n), np.empty(n)
    low, high, merit = np.empty(n), np.empty(n), np.empty(n)
    merit_bits = merit.view(np.int64)
    for which in range(n_kernels):
        kernel = kernels[which]
        for t in range(n):
            beta[t], gradient[t], diagonal[t] = 0.0, signs[t], kernel[t, t]
        for step in range(costs.size):
            for t in range(n):
                low[t] = min(signs[t] * costs[step], 0.0)
                high[t] = max(signs[t] * costs[step], 0.0)
            top, floor = 0.0, gradient.min() - 1.0
            for _ in range(100_000 + 100 * n):  # a kernel of low rank can take millions
                # A step leaves j free to rise, and no lower than it was: so some merit is positive.
                for t in range(n):
                    merit[t] = max(gradient[t] - floor, 0.0) if beta[t] < high[t] else 0.0
                i = _place_of_largest(merit_bits)
                top, row, violations = gradient[i], kernel[i], 0
                for t in range(n):
                    gap = max(top - gradient[t], 0.0) if beta[t] > low[t] else 0.0
                    violations += gap >= tolerance
                    merit[t] = gap * gap / max(diagonal[i] + diagonal[t] - 2 * row[t], _TINY)
                if violations == 0:
                    break
                j = _place_of_largest(merit_bits)
                floor = min(floor, gradient[j] - 1.0)
                curvature = max(diagonal[i] + diagonal[j] - 2 * kernel[i, j], _TINY)
                room_i, room_j = high[i] - beta[i], beta[j] - low[j]
                move = min((top - gradient[j]) / curvature, room_i, room_j)
                beta[i] = high[i] if move == room_i else beta[i] + move
                beta[j] = low[j] if move == room_j else beta[j] - move
                for t in range(n):
                    gradient[t] -= move * (kernel[i, t] - kernel[j, t])
            total, free, bottom = 0.0, 0, np.inf
            for t in range(n):
                if beta[t] > low[t]:
                    bottom = min(bottom, gradient[t])
                if low[t] < beta[t] < high[t]:
                    total, free = total + gradient[t], free + 1
            intercept = total / free if free else (top + bottom) / 2
            for new in range(n, n_rows):
                decision = intercept
                for t in range(n):
                    decision += beta[t] * kernel[new, t]
                decisions[which, step, new - n] = decision
    return decisions
