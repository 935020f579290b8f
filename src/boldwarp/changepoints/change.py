"""Test a series for a change in its mean or its covariance."""

import warnings
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, Ints, choice, count, number
from boldwarp.changepoints import classical
from boldwarp.changepoints.covariance import innovations, products, without_mean_change
from boldwarp.changepoints.cusum import Cusum, difference_scale, levels_at
from boldwarp.changepoints.location import IntervalFit
from boldwarp.changepoints.resampling import Null
from boldwarp.changepoints.series import (
    leading_series,
    observed_series,
    principal_directions,
    residuals,
)
from boldwarp.changepoints.sieve import sieve_null
from boldwarp.changepoints.spectrum import filled, is_high_passed

BLIND = (
    "The slowest waves are missing from the series, as after a high-pass filter. A change in the "
    "mean lies in those waves, so the test cannot tell whether there was one. Use unfiltered data."
)
# Noise passes for a trend just when the fitted line has taken most of its slow waves, so that it
# looks less persistent than it is. In simulations, making up more only costs power.
_LOST_TO_TREND = 8  # frames


class BlindTestWarning(UserWarning):
    """A filter has removed what the test looks for, so a large p-value says nothing."""


@dataclass(frozen=True)
class ChangeTest:
    """The outcome of `change_test`.

    Attributes
    ----------
    conclusion : "change", "no change", or "cannot tell" if the test is `blind` and found nothing.
    pvalue, statistic : the p-value, and the statistic that it comes from.
    start, stop : the changed frames are [start, stop), counted from 0. A lasting change stops at
        the series' length. They mean something only if there is a change.
    start_interval, stop_interval : approximate 95% confidence limits of each, both included.
    blind : a high-pass filter has removed most of any change in the mean.
    thinning : the covariance test used one frame in this many; above 1 for low-passed data.
    n_components : the dimension of the series that was tested.
    null_distribution : the resampled statistics.
    """

    conclusion: str
    pvalue: float
    statistic: float
    start: int
    stop: int
    start_interval: tuple[int, int]
    stop_interval: tuple[int, int]
    blind: bool
    thinning: int
    n_components: int
    null_distribution: Floats = field(repr=False, compare=False)


def change_test(
    scores: ArrayLike,
    kind: str = "mean",
    alternative: str = "epidemic",
    n_resamples: int = 999,
    random_state: int | np.random.Generator | None = 0,
    *,
    statistic: str = "sum",
    calibration: str = "auto",
    detrend: bool = True,
    n_components: int = 8,
    alpha: float = 0.05,
    stop_after: int | None = None,
) -> ChangeTest:
    """Test whether the mean or the covariance of a series changes, and find where.

    The statistic is n^-3 sum_(a<b) |C_b - C_a|^2 (Aston and Kirch, 2012), where C_k sums the first
    k centred scores, or their products, each in units of its long-run standard deviation.

    Parameters
    ----------
    scores : (n_times,), (n_times, n_columns), or images with time first. Rows with NaN are skipped.
    kind : "mean", or "covariance", for which a change in the mean is removed first.
    alternative : "epidemic", a change and a return; or "amoc", at most one change.
    n_resamples : the smallest possible p-value is 1 / (n_resamples + 1).
    statistic : "sum" or "max" over the possible intervals.
    calibration : "auto" is a sieve bootstrap for the mean and prewhitened permutation for the
        covariance. "block" (bootstrap) and "asymptotic" reject far too often under the null.
    detrend : whether a linear drift in the mean is no change. Set it false to let a trend count.
    n_components : wider input is reduced to this many principal components; for the mean, two more
        are added that give every column the same weight.
    alpha : the level at which `conclusion` is drawn.
    stop_after : stop resampling once this many replicates have reached the statistic. The p-value
        stays valid, with a relative error of about 1 / sqrt(stop_after).

    Examples
    --------
    >>> scores = np.random.default_rng(0).normal(size=(200, 8))
    >>> scores[60:120] += 2
    >>> result = change_test(scores)
    >>> result.conclusion, result.start, result.stop
    ('change', 60, 120)
    """
    kind = choice(kind, "kind", ("mean", "covariance"))
    calibration = choice(calibration, "calibration", ("auto", "block", "asymptotic"))
    cusum = Cusum(
        epidemic=choice(alternative, "alternative", ("epidemic", "amoc")) == "epidemic",
        summed=choice(statistic, "statistic", ("sum", "max")) == "sum",
    )
    n_resamples, width = count(n_resamples, "n_resamples"), count(n_components, "n_components")
    check_limit("resamples", n_resamples, "n_resamples")
    alpha = number(alpha, "alpha", 0, 1)
    stop_after = None if stop_after is None else count(stop_after, "stop_after")
    series, frames, n_times = observed_series(scores)
    if kind == "mean":
        problem = _mean_problem(series, frames, width, cusum, calibration, bool(detrend))
    else:
        problem = _covariance_problem(series, frames, width, cusum, calibration)

    replicates: Floats = np.empty(0)
    if calibration == "asymptotic" and cusum.summed:
        pvalue = classical.limit_tail(
            problem.null.observed, problem.series.shape[1], cusum.epidemic
        )
    else:
        rng = np.random.default_rng(random_state)
        pvalue, replicates = problem.null.pvalue(rng, n_resamples, stop_after)
    blind = kind == "mean" and is_high_passed(filled(series, frames))
    if blind and pvalue > alpha:
        warnings.warn(BLIND, BlindTestWarning, stacklevel=2)

    levels = levels_at(problem.frames, kind == "mean" and bool(detrend), cusum.epidemic)
    fit = IntervalFit(problem.series, levels)
    where = fit.location(gradual=kind == "mean" and not detrend, pooled=kind == "mean")
    # A change between two rows that are frames apart may lie anywhere between them.
    earliest = [0, *(problem.frames[:-1] + 1).tolist(), n_times]
    latest = [*problem.frames.tolist(), n_times]
    return ChangeTest(
        conclusion=conclusion(pvalue <= alpha, blind),
        pvalue=pvalue,
        statistic=problem.null.observed,
        start=latest[where.start],
        stop=earliest[where.stop],
        start_interval=(earliest[where.start_limits[0]], latest[where.start_limits[1]]),
        stop_interval=(earliest[where.stop_limits[0]], latest[where.stop_limits[1]]),
        blind=blind,
        thinning=problem.thinning,
        n_components=problem.n_components,
        null_distribution=replicates,
    )


def conclusion(rejected: bool, blind: bool) -> str:
    """Return the outcome in words."""
    return "change" if rejected else "cannot tell" if blind else "no change"


@dataclass(frozen=True)
class _Problem:
    """A test's null distribution, and the series at `frames` in which its change is located."""

    null: Null
    series: Floats
    frames: Ints
    n_components: int
    thinning: int = 1


def _mean_problem(
    series: Floats, frames: Ints, width: int, cusum: Cusum, calibration: str, detrend: bool
) -> _Problem:
    if detrend:
        series = residuals(series, (frames - frames.mean())[:, None], "a straight line")
    series = leading_series(series, width)
    if calibration == "auto":
        null = sieve_null(series, frames, cusum, detrend, lost=0 if detrend else _LOST_TO_TREND)
    else:
        fit = IntervalFit(series, levels_at(frames, detrend, cusum.epidemic))
        # What the line took of a step is given back, or it would pass for slow noise.
        taken = np.outer(fit.levels.line, fit.shift()) * fit.levels.tilt(fit.start, fit.stop)
        null = _classical_null(series + taken, cusum, calibration)
    return _Problem(null, series, frames, series.shape[1])


def _covariance_problem(
    series: Floats, frames: Ints, width: int, cusum: Cusum, calibration: str
) -> _Problem:
    check_limit("components in a covariance test", min(width, series.shape[1]), "n_components")
    if calibration == "auto":
        found = innovations(series, frames, width)
        d = found.errors.shape[1]
        return _Problem(found.null(cusum), found.features(), found.frames, d, found.thinning)
    series = without_mean_change(series, frames, width)
    series = series @ principal_directions(series, width)
    pairs = products(series / difference_scale(series))
    return _Problem(_classical_null(pairs, cusum, calibration), pairs, frames, series.shape[1])


def _classical_null(series: Floats, cusum: Cusum, calibration: str) -> Null:
    if cusum.epidemic and not cusum.summed:
        check_limit("frames for the unbinned epidemic max", len(series), "scores")
    null = classical.block_null if calibration == "block" else classical.bridge_null
    return null(series, cusum)
