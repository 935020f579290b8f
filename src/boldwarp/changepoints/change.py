"""Test a series for changes in its mean or its covariance."""

import warnings
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, as_floats, choice, count, number
from boldwarp.changepoints.any_change import any_change
from boldwarp.changepoints.covariance import without_mean_changes
from boldwarp.changepoints.cusum import Cusum
from boldwarp.changepoints.one_change import one_change
from boldwarp.changepoints.outcome import Outcome, Question
from boldwarp.changepoints.repair import spiked_rows
from boldwarp.changepoints.segments import Segments, drift_terms
from boldwarp.changepoints.series import FEWEST_FRAMES, observed_series
from boldwarp.changepoints.spectrum import is_blind
from boldwarp.changepoints.trend import trend_pvalues

_BLIND = (
    "The slowest waves are missing from the series, as after a high-pass filter or the regression "
    "of many confounds. A change in the mean lies in those waves, so the test cannot tell whether "
    "there was one. Use the data from before that step."
)
FEWEST_FOR_ANY = 12  # frames, for the mean
_CLEAR_TREND = 0.01


class BlindTestWarning(UserWarning):
    """Preprocessing has removed what the test looks for, so a large p-value says nothing."""


@dataclass(frozen=True)
class ChangeTest:
    """The outcome of `change_test`.

    Attributes
    ----------
    conclusion : "change", "no change", or "cannot tell" if the test is `blind` and found nothing.
    pvalue, statistic : the p-value, and the statistic that it comes from.
    changes : the first frame of each new segment, counted from 0; empty without a change.
    change_intervals : approximate 95% confidence limits of each, both included.
    start, stop, start_interval, stop_interval : the same for the segment [start, stop) that stands
        out most. A lasting change stops at the series' length. They mean something only if there
        is a change.
    trend : "linear" or "curved" if the mean clearly drifts, apart from any steps; otherwise None.
    gradual : the change was found as a trend, and is dated where the series crosses its mean.
        Its limits then span the series.
    blind : a filter or a regression has removed most of any change in the mean, or the series has
        under 30 frames.
    thinning : an "epidemic" or "amoc" test of a low-passed covariance used one frame in this many.
    n_components : the dimension of the series that was tested.
    null_distribution : the resampled statistics.
    """

    conclusion: str
    pvalue: float
    statistic: float
    changes: tuple[int, ...]
    change_intervals: tuple[tuple[int, int], ...]
    start: int
    stop: int
    start_interval: tuple[int, int]
    stop_interval: tuple[int, int]
    trend: str | None
    gradual: bool
    blind: bool
    thinning: int
    n_components: int
    null_distribution: Floats = field(repr=False, compare=False)


def change_test(
    scores: ArrayLike,
    kind: str = "mean",
    alternative: str = "auto",
    n_resamples: int = 999,
    random_state: int | np.random.Generator | None = 0,
    *,
    statistic: str = "sum",
    calibration: str = "auto",
    detrend: bool = True,
    removed: ArrayLike | None = None,
    n_components: int = 8,
    alpha: float = 0.05,
    stop_after: int | None = None,
    min_frames: int = FEWEST_FRAMES,
) -> ChangeTest:
    """Test whether the mean or the covariance of a series changes, and find where.

    The default statistic is a log Bayes factor of steps against drift and slow noise. Its
    replicates give each wave of the series a random sign, so they have the data's own spectrum.

    Parameters
    ----------
    scores : (n_times,), (n_times, n_columns), or images with time first. Rows with NaN are skipped.
    kind : "mean", or "covariance", for which the changes in the mean are removed first.
    alternative : "any" number of changes; or the CUSUM tests of Aston and Kirch (2012) against an
        "epidemic", a change and a return, or "amoc", at most one change. "auto" is "any", unless
        `statistic` or `calibration` is set, which choose among the epidemic tests.
    n_resamples : the smallest possible p-value is 1 / (n_resamples + 1).
    statistic : a CUSUM's "sum" or "max" over the possible intervals.
    calibration : for a CUSUM, "auto" is a sieve bootstrap for the mean and prewhitened permutation
        for the covariance. "block" (bootstrap) and "asymptotic" reject far too often.
    detrend : whether a drift in the mean is no change. Set it false to let a trend count.
    removed : (n_times, n_regressors), whatever was regressed out of the series, if that is known.
    n_components : the principal components whose covariance is tested. A CUSUM of the mean uses as
        many, and two more that give every column the same weight.
    alpha : the level at which `conclusion` is drawn, and the chance of any false change.
    stop_after : stop resampling once this many replicates have reached the statistic. The p-value
        stays valid, with a relative error of about 1 / sqrt(stop_after).
    min_frames : a shorter series is refused. The default test of the mean can go down to 12.

    Examples
    --------
    >>> scores = np.random.default_rng(0).normal(size=(200, 8))
    >>> scores[60:120] += 2
    >>> result = change_test(scores)
    >>> result.conclusion, result.changes
    ('change', (60, 120))
    """
    kind = choice(kind, "kind", ("mean", "covariance"))
    calibration = choice(calibration, "calibration", ("auto", "block", "asymptotic"))
    statistic = choice(statistic, "statistic", ("sum", "max"))
    alternative = chosen_alternative(alternative, statistic, calibration)
    n_resamples, width = count(n_resamples, "n_resamples"), count(n_components, "n_components")
    check_limit("resamples", n_resamples, "n_resamples")
    alpha = number(alpha, "alpha", 0, 1)
    stop_after = None if stop_after is None else count(stop_after, "stop_after")
    fewest = count(min_frames, "min_frames", FEWEST_FOR_ANY)
    fewest = fewest if (kind, alternative) == ("mean", "any") else max(fewest, FEWEST_FRAMES)
    series, frames, n_times = observed_series(scores, fewest)
    regressors, rng = regressors_at(removed, frames, n_times), np.random.default_rng(random_state)
    filtered = kind == "mean" and is_blind(series, frames, regressors)
    if kind == "covariance":
        check_limit("components in a covariance test", min(width, series.shape[1]), "n_components")
        # Spikes would take over the principal components, and hide the noise's persistence.
        if (calm := ~spiked_rows(series)).sum() >= fewest and calibration == "auto":
            series, frames = series[calm], frames[calm]
            regressors = regressors_at(removed, frames, n_times)
        series = without_mean_changes(series, frames, rng, regressors)
    question = Question(
        series=series,
        frames=frames,
        kind=kind,
        detrend=bool(detrend),
        removed=regressors,
        blind=filtered,
        n_components=width,
        alpha=alpha,
        n_resamples=n_resamples,
        stop_after=stop_after,
        rng=rng,
    )
    if alternative == "any":
        outcome = any_change(question)
    else:
        cusum = Cusum(epidemic=alternative == "epidemic", summed=statistic == "sum")
        outcome = one_change(question, cusum, calibration)
    if filtered and outcome.pvalue > alpha:
        warnings.warn(_BLIND, BlindTestWarning, stacklevel=2)
    return _reported(question, outcome, n_times)


def chosen_alternative(alternative: str, statistic: str, calibration: str) -> str:
    """Return the alternative that is meant, given options that only the CUSUM tests have."""
    alternative = choice(alternative, "alternative", ("auto", "any", "epidemic", "amoc"))
    cusum = (statistic, calibration) != ("sum", "auto")
    if cusum and alternative == "any":
        raise InputError(
            "`statistic` and `calibration` belong to the CUSUM tests; leave them out, or choose "
            "the alternative epidemic or amoc."
        )
    return alternative if alternative != "auto" else "epidemic" if cusum else "any"


def regressors_at(removed: ArrayLike | None, frames: np.ndarray, n_times: int) -> Floats | None:
    """Return the rows of `removed` at `frames`, or None if it holds no regressor."""
    if removed is None or not np.size(removed):
        return None
    values = as_floats(removed, "removed", min(np.ndim(removed), 2), allow_nan=True)
    if len(values) != n_times:
        raise InputError(
            f"removed has {len(values)} rows but the series has {n_times}; give a row per frame."
        )
    return np.nan_to_num(values.reshape(n_times, -1)[frames])


def conclusion(rejected: bool, blind: bool) -> str:
    """Return the outcome in words."""
    return "change" if rejected else "cannot tell" if blind else "no change"


def _reported(question: Question, outcome: Outcome, n_times: int) -> ChangeTest:
    # A change between two rows that are frames apart may lie anywhere between them.
    earliest = [0, *(outcome.frames[:-1] + 1).tolist(), n_times]
    latest = [*outcome.frames.tolist(), n_times]
    intervals = [(earliest[low], latest[high]) for low, high in outcome.limits]
    rows, first = [*outcome.rows, len(outcome.frames)], outcome.notable
    rejected = outcome.pvalue <= question.alpha
    blind = question.blind or len(question.frames) < FEWEST_FRAMES
    steps = outcome.rows[: len(rows) * (rejected and not outcome.gradual)]
    return ChangeTest(
        conclusion=conclusion(rejected, blind),
        pvalue=outcome.pvalue,
        statistic=outcome.statistic,
        changes=tuple(latest[row] for row in outcome.rows if rejected),
        change_intervals=tuple(intervals) if rejected else (),
        start=latest[rows[first]],
        stop=earliest[rows[first + 1]],
        start_interval=intervals[first],
        stop_interval=[*intervals, (n_times, n_times)][first + 1],
        trend=_trend(question, steps) if question.kind == "mean" else None,
        gradual=outcome.gradual,
        blind=blind,
        thinning=outcome.thinning,
        n_components=outcome.n_components,
        null_distribution=outcome.replicates,
    )


def _trend(question: Question, rows: np.ndarray) -> str | None:
    """The kind of drift that is clear, both with the steps at `rows` and without them."""
    pvalues = np.array(trend_pvalues(question.series))
    if len(rows) and pvalues.min() < _CLEAR_TREND:
        line = drift_terms(question.frames, 1)
        fit = Segments.fit(question.series, rows, line)
        if fit.noise.std() < 1e-6 * question.series.std():
            return None
        # Only the line's rise within the segments tells it from the steps.
        within = sum(len(part) * part.var() for part in np.split(line, rows))
        pvalues = np.maximum(pvalues, trend_pvalues(fit.noise + within**0.5 * fit.drift))
    line_is_clear, curve_is_clear = pvalues < _CLEAR_TREND
    return "curved" if curve_is_clear else "linear" if line_is_clear else None
