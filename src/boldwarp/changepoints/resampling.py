"""From an observed statistic and a way to draw it under the null, to a p-value."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from boldwarp._utils.parallel import progress
from boldwarp._utils.validation import Floats, Ints
from boldwarp.stats.pvalues import sequential_pvalue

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
        """Return the p-value and its replicates; see `sequential_pvalue` for `stop_after`."""
        size = int(np.clip(_BATCH_VALUES // self.values // 32 * 32, 32, 256))
        size = max(min(size, 256 * _BATCH_VALUES // self.values), 1)
        firsts = progress(range(0, n_resamples, size), "Resampling")
        batches = (self.draw(rng, min(size, n_resamples - done)) for done in firsts)
        return sequential_pvalue(self.observed, batches, stop_after)


def permutations(rng: np.random.Generator, length: int, size: int) -> Ints:
    """Return `size` random orders of range(length), as columns."""
    orders = np.repeat(np.arange(length)[:, None], size, axis=1)
    return rng.permuted(orders, axis=0, out=orders)
