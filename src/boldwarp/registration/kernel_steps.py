"""The steps that a warp is made of, and the integral along each as a short dot product.

Along step (a, b), the integral of x(t) y(g(t)) sqrt(g'(t)) is a fixed bilinear form in the a + 1
samples of x and the b + 1 samples of y under it. Contracting the longer side ahead of time leaves
min(a, b) + 1 products of a *feature* of x's end point with a feature of y's.

numba's cache does not notice edits here: touch kernel.py after making one.
"""

import math
from collections.abc import Iterator

import numpy as np

from boldwarp._utils.validation import Floats

REACH = 10  # the longest side of a step

# Most diagonal first, which is the order in which steps win ties.
_SIDES = sorted(
    ((a, b) for a in range(1, REACH + 1) for b in range(1, a + 1) if math.gcd(a, b) == 1),
    key=lambda sides: sides[0] / sides[1],
)

# A point's features are the REACH + 1 samples that end at it, latest first; then three factors of
# a bound on the gain still to come; then each step's contracted terms.
BOUNDS, N_BOUNDS = REACH + 1, 3
*_STARTS, N_FEATURES = np.cumsum([BOUNDS + N_BOUNDS] + [b + 1 for _, b in _SIDES]).tolist()


def _steps() -> Iterator[tuple[int, int, int, int]]:
    for (long, short), start in zip(_SIDES, _STARTS, strict=True):
        yield long, short, start, 0
        if long > short:
            yield short, long, 0, start


# A row per step: a, b, and where its terms start among the features of x and of y.
STEPS = np.array(list(_steps()))


def filters() -> Iterator[tuple[int, Floats]]:
    """Yield each linear feature's index, and its weights on the samples, latest first."""
    yield from enumerate(np.eye(REACH + 1))
    for (long, short), start in zip(_SIDES, _STARTS, strict=True):
        yield from enumerate(math.sqrt(long * short) * _hat_products(short, long), start)


def _hat_products(a: int, b: int) -> Floats:
    """Integrate the products of the hat functions on a and on b equal parts of [0, 1].

    A product is quadratic on each of a b equal parts, so Simpson's rule is exact.
    """
    whole = 2 * a * b
    nodes = np.arange(whole + 1)
    simpson = np.where(nodes % 2, 4.0, 2.0)
    simpson[[0, -1]] = 1
    left, right = (
        np.maximum(1 - abs(parts * nodes / whole - np.arange(parts + 1)[:, None]), 0)
        for parts in (a, b)
    )
    return (left * simpson) @ right.T / simpson.sum()
