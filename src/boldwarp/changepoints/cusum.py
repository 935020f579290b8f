"""The four CUSUM statistics, and the two-level model of the mean that goes with them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.kernels import partial_sums, widest_pairs

_MOST_ENDS = 512


@dataclass(frozen=True)
class Cusum:
    """With C_k the partial sums of the centred series, and |x|^2 = sum_l x_l^2 / v_l:

    ======== ================================ ==============================
    .        sum                              max
    epidemic n^-3 sum_(a<b) |C_b - C_a|^2     n^-1 max_(a<b) |C_b - C_a|^2
    amoc     n^-2 sum_k |C_k|^2               n^-1 max_k |C_k|^2
    ======== ================================ ==============================

    The epidemic sum equals n^-2 sum_k |C_k - mean C|^2, which takes O(n d) time.

    >>> Cusum(epidemic=True, summed=True).of([0, 0, 1, 3, 2, 0, 0, 2])
    0.123046875
    """

    epidemic: bool = True
    summed: bool = True

    def of(self, series: ArrayLike, variances: ArrayLike = 1.0) -> float:
        """Return the statistic of one series, (n_times,) or (n_times, n_components)."""
        return float(self.of_sums(batch_sums(as_batch(series)), np.reshape(variances, (-1, 1)))[0])

    def of_sums(self, sums: Floats, variances: Floats | float = 1.0) -> Floats:
        """Return each replicate's statistic, from C_0..C_n and v, (n_components, n_replicates)."""
        n = len(sums) - 1
        if self.summed:
            squares = np.einsum("kjr,kjr->jr", sums, sums)
            if self.epidemic:
                squares -= sums.sum(axis=0) ** 2 / n
            return (squares / variances).sum(axis=0) / n**2
        scaled = sums / np.sqrt(variances)
        if self.epidemic:
            return widest_pairs(scaled, np.ones((n + 1, n + 1)))[0] / n
        return np.einsum("kjr,kjr->kr", scaled, scaled).max(axis=0) / n


class Levels:
    """The regression of a series on a constant, a line if `detrend`, and one interval [a, b)."""

    def __init__(self, time: Floats | Ints, detrend: bool, epidemic: bool) -> None:
        self.n, self.epidemic = len(time), epidemic
        centred = time - time.mean()
        self.line = centred / np.linalg.norm(centred) * detrend
        self.line_sums = np.concatenate([[0.0], self.line.cumsum()])
        self._shortest = max(round(0.05 * self.n), 1)

    def weights(self, a: Ints | int, b: Ints | int) -> Floats:
        """What turns |C_b - C_a|^2 into the sum of squares that [a, b) explains; 0 if not allowed.

        An interval holds 5% to 95% of the series. As [0, b) is
        the same model as [b, n), a > 0.
        """
        length = np.subtract(b, a)
        allowed = (length >= self._shortest) & (length <= self.n - self._shortest) & (a > 0)
        allowed &= self.epidemic | np.equal(b, self.n)
        norms = length * (1 - length / self.n) - np.square(self.tilt(a, b))
        return allowed / np.maximum(norms, 1e-9)

    @cached_property
    def search(self) -> tuple[Ints, Floats]:
        """The ends to try, which are all of them unless the series is long, and their weights."""
        ends = np.linspace(0, self.n, min(self.n + 1, _MOST_ENDS)).round().astype(int)
        return ends, self.weights(ends[:, None], ends)

    def contrasts(self, a: Ints, b: Ints) -> Floats:
        """The intervals' indicators less their own mean and line, (n_times, n_intervals)."""
        frames = np.arange(self.n)[:, None]
        inside = (frames >= a) & (frames < b)
        return inside - (b - a) / self.n - self.line[:, None] * self.tilt(a, b)

    def tilt(self, a: Ints | int, b: Ints | int) -> Floats:
        """The coefficient of each interval's indicator on the line."""
        return self.line_sums[b] - self.line_sums[a]


def levels_at(time: Floats | Ints, detrend: bool, epidemic: bool) -> Levels:
    """Return `Levels`, shared between series with the same frames, as a cohort's are."""
    return _levels(np.asarray(time, np.float64).tobytes(), detrend, epidemic)


@lru_cache(maxsize=16)
def _levels(time: bytes, detrend: bool, epidemic: bool) -> Levels:
    return Levels(np.frombuffer(time), detrend, epidemic)


def as_batch(series: ArrayLike) -> Floats:
    """Return a copy of one series as a batch of one replicate."""
    values = np.array(series, dtype=np.float64, order="C")
    return values.reshape(len(values), -1, 1)


def batch_sums(batch: Floats, line: Floats | None = None) -> Floats:
    """Centre a batch and remove `line` from it, in place, and return its partial sums C_0..C_n."""
    n = len(batch)
    sums = partial_sums(batch.reshape(n, -1), np.zeros(n) if line is None else line)
    return sums.reshape(n + 1, *batch.shape[1:])


def difference_scale(series: Floats) -> Floats:
    """Each column's root mean squared first difference: a noise level that a step barely moves."""
    steps = series[1:] - series[:-1]
    return np.sqrt(np.einsum("t...,t...->...", steps, steps) / len(steps) + 1e-300)
