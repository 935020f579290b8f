"""The settings of `method: changepoints`."""

from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.base import Cost, MethodSettings, Split


class Settings(MethodSettings):
    """Test each scan, or a sequence of curves, for changes in its mean and its covariance."""

    reads_offsets = True  # a change is not timed within a volume
    cost = Cost(memory_per_mb=4)
    split = Split(rule="change_tests", cost=Cost(memory_per_mb=14, minutes_per_mb=0.1))

    sequence: Literal["auto", "frames", "curves"] = setting(
        "What follows one another, frames in time or whole curves. With auto, curves if a "
        "table's curves are named by years or dates; a table that could be either is refused.",
        default="auto",
    )
    tests: list[Literal["mean", "covariance"]] = setting(
        "What may change.", default=["mean", "covariance"], minItems=1, uniqueItems=True
    )
    elastic: bool = setting(
        "For a sequence of curves, also test amplitude and phase separately.", default=True
    )
    alternative: Literal["auto", "any", "epidemic", "amoc"] = setting(
        "Any number of changes, or the CUSUM test for a change and a return (epidemic) or for at "
        "most one change (amoc). With auto, any, unless `statistic` or `calibration` is set.",
        default="auto",
    )
    trend: Literal["auto", "drift", "change"] = setting(
        "Whether a smooth trend is drift, to be ignored, or a change. With auto, drift for "
        "frames and a change for curves.",
        default="auto",
    )
    statistic: Literal["sum", "max"] = setting(
        "For a CUSUM test, the sum or the maximum over all possible intervals.", default="sum"
    )
    calibration: Literal["auto", "block", "asymptotic"] = setting(
        "For a CUSUM test. With auto, a sieve bootstrap for the mean and prewhitened permutation "
        "for the covariance. The other two reject far too often, and are for comparison.",
        default="auto",
    )
    basis: Literal["auto", "separable", "ordinary"] = setting(
        "The kind of principal components. With auto, separable for volumes.", default="auto"
    )
    per_axis: int = setting(
        "Separable components along each axis of a volume.", default=4, minimum=1
    )
    components: int = setting(
        "The leading components whose covariance is tested, or whose mean by a CUSUM test.",
        default=8,
        minimum=1,
        maximum=128,
    )
    resamples: int = setting(
        "The most resamples per test. A cohort needs at least its size divided by `alpha`.",
        default=9999,
        minimum=19,
        maximum=10000000,
    )
    alpha: float = setting(
        "The level of each test; in a cohort, its false discovery rate.",
        default=0.05,
        exclusiveMinimum=0,
        exclusiveMaximum=1,
    )
