"""The CUSUM tests of Aston and Kirch (2012), against one spell or one lasting change."""

from dataclasses import dataclass

import numpy as np

from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints import classical
from boldwarp.changepoints.covariance import innovations, products
from boldwarp.changepoints.cusum import Cusum, difference_scale, levels_at
from boldwarp.changepoints.location import IntervalFit
from boldwarp.changepoints.outcome import Outcome, Question
from boldwarp.changepoints.resampling import Null
from boldwarp.changepoints.series import leading_series, principal_directions, residuals
from boldwarp.changepoints.sieve import sieve_null

# Noise passes for a trend just when the fitted line has taken most of its slow waves, so that it
# looks less persistent than it is. In simulations, making up more only costs power.
_LOST_TO_TREND = 8  # frames


def one_change(question: Question, cusum: Cusum, calibration: str) -> Outcome:
    """Test for one interval at another level, and find the likeliest."""
    series, frames, width = question.series, question.frames, question.n_components
    of_mean, detrend = question.kind == "mean", question.detrend
    if of_mean:
        problem = _mean_problem(series, frames, width, cusum, calibration, detrend)
    else:
        problem = _covariance_problem(series, frames, width, cusum, calibration)
    null = problem.null
    replicates: Floats = np.empty(0)
    if calibration == "asymptotic" and cusum.summed:
        pvalue = classical.limit_tail(null.observed, problem.series.shape[1], cusum.epidemic)
    else:
        pvalue, replicates = null.pvalue(question.rng, question.n_resamples, question.stop_after)
    fit = IntervalFit(
        problem.series, levels_at(problem.frames, of_mean and detrend, cusum.epidemic)
    )
    where = fit.location(gradual=of_mean and not detrend, pooled=of_mean)
    count = 1 + (where.stop < len(problem.frames))
    return Outcome(
        pvalue,
        null.observed,
        replicates,
        problem.frames,
        np.array([where.start, where.stop])[:count],
        np.array([where.start_limits, where.stop_limits])[:count],
        problem.n_components,
        problem.thinning,
    )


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
    if calibration == "auto":
        found = innovations(series, frames, width, thinned=True)
        d = found.errors.shape[1]
        return _Problem(found.null(cusum), found.features(), found.frames, d, found.thinning)
    series = series @ principal_directions(series, width)
    pairs = products(series / difference_scale(series))
    return _Problem(_classical_null(pairs, cusum, calibration), pairs, frames, series.shape[1])


def _classical_null(series: Floats, cusum: Cusum, calibration: str) -> Null:
    if cusum.epidemic and not cusum.summed:
        check_limit("frames for the unbinned epidemic max", len(series), "scores")
    null = classical.block_null if calibration == "block" else classical.bridge_null
    return null(series, cusum)
