"""From an observed statistic and a way to draw it under the null, to a p-value."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from boldwarp._utils.parallel import progress
from boldwarp._utils.validation import Floats, Ints

_BATCH_VALUES = 1 << 15  # a batch and its working copies stay in the processor's cache


@dataclass(frozen=True)
class Null:
    """`draw(rng, size)` gives replicates of `observed`; each handles about `values` numbers."""

    observed: float
    draw: Callable[[np.random.Generator, int], Floats]
    values: int

    def pvalue(
        self, rng: np.random.Generator, n_resamples: int, stop_after: int | None = None
    ) -> tuple[float, Floats]:
        """Return (1 + replicates that reach the observed value) / (1 + replicates), and them.

        If the `stop_after`-th to reach it is replicate number L, stop there, with the equally valid
        p = stop_after / L (Besag and Clifford, 1991).
        """
        size = int(np.clip(_BATCH_VALUES // self.values // 32 * 32, 32, 256))
        size = max(min(size, 256 * _BATCH_VALUES // self.values), 1)
        threshold = self.observed * (1 - 1e-10)  # a tie must not hang on rounding
        batches, reached = [], 0
        for done in progress(range(0, n_resamples, size), "Resampling"):
            batches.append(self.draw(rng, min(size, n_resamples - done)))
            reached += int((batches[-1] >= threshold).sum())
            if stop_after is not None and reached >= stop_after:
                replicates = np.concatenate(batches)
                used = int(np.flatnonzero(replicates >= threshold)[stop_after - 1]) + 1
                return stop_after / used, replicates[:used]
        return (1 + reached) / (1 + n_resamples), np.concatenate(batches)


def permutations(rng: np.random.Generator, length: int, size: int) -> Ints:
    """Return `size` random orders of range(length), as columns."""
    orders = np.repeat(np.arange(length)[:, None], size, axis=1)
    return rng.permuted(orders, axis=0, out=orders)
