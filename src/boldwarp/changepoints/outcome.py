"""What every change test is asked, and what it answers."""

from dataclasses import dataclass

import numpy as np

from boldwarp._utils.validation import Floats, Ints


@dataclass(frozen=True)
class Question:
    """A checked `series` at `frames`, and the options of `change_test`.

    For the covariance, the changes in its mean have been removed.
    """

    series: Floats
    frames: Ints
    kind: str
    detrend: bool
    removed: Floats | None
    blind: bool
    n_components: int
    alpha: float
    n_resamples: int
    stop_after: int | None
    rng: np.random.Generator


@dataclass(frozen=True)
class Outcome:
    """A test, and its likeliest changes as `rows` of the `frames` that it used, with `limits`.

    Change number `notable` starts the segment that stands out most. A `gradual` change was found
    as a trend, and is dated where the series crosses its mean.
    """

    pvalue: float
    statistic: float
    replicates: Floats
    frames: Ints
    rows: Ints
    limits: Ints
    n_components: int
    thinning: int = 1
    notable: int = 0
    gradual: bool = False
