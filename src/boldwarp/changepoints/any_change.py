"""The default test: against any number of changes, all of which it then finds."""

from dataclasses import replace

import numpy as np

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.covariance import innovations, relative_powers
from boldwarp.changepoints.cusum import Cusum
from boldwarp.changepoints.one_change import one_change
from boldwarp.changepoints.outcome import Outcome, Question
from boldwarp.changepoints.search import Search
from boldwarp.changepoints.series import residuals
from boldwarp.changepoints.trend import trend_pvalues
from boldwarp.stats.pvalues import resampling_pvalue

# The signs of slow noise's waves are not quite independent, so the mean's p-values are raised.
_MARGIN = 0.25
_TREND_SHARE = 0.3  # of the level, where a trend in the mean counts as a change
# Of the level, for the covariance. A fifth is spare, as spikes make both tests liberal.
_CUSUM_SHARE, _STEPS_SHARE = 0.5, 0.3


def any_change(question: Question) -> Outcome:
    """Test for steps, and for what else counts. Without a rejection, give the best guess.

    Products of prewhitened scores have no drift or slow noise to guard against, so for them the
    epidemic CUSUM is valid too. It sees one faint or gradual change sooner.
    """
    if question.kind == "mean":
        return _steps(question, 1.0 if question.detrend else 1 - _TREND_SHARE)
    steps, spell = _steps(question, _STEPS_SHARE), one_change(question, Cusum(), "auto")
    pvalue = min(steps.pvalue, spell.pvalue / _CUSUM_SHARE, 1.0)
    # The search may go on wherever its own test passes, as the level is held already.
    searched = steps.pvalue * _STEPS_SHARE <= question.alpha and len(steps.rows) > 1
    return replace(steps if searched or steps.pvalue < spell.pvalue else spell, pvalue=pvalue)


def _steps(question: Question, share: float) -> Outcome:
    """The search's outcome, given its `share` of the level."""
    search, n_components = _search(question)
    pvalue, replicates, whole = search.test(question.n_resamples, question.stop_after)
    if question.kind == "mean":
        pvalue += _MARGIN * (pvalue - 1 / (question.n_resamples + 1))
    stepped, pvalue = pvalue <= question.alpha, min(pvalue / share, 1.0)
    if question.kind == "mean" and not question.detrend:
        trend = trend_pvalues(search.columns)[0] / _TREND_SHARE
        pvalue = min(pvalue, max(trend, 1 / (question.n_resamples + 1)))
    gradual = pvalue <= question.alpha and not stepped
    passed = whole if resampling_pvalue(whole.null.observed, replicates) <= question.alpha else None
    level = question.alpha * (share if search.products else 1)
    rows = search.steps(level, passed) if stepped else np.zeros(0, int)
    rows = rows if len(rows) else search.guess(whole)
    if gradual:
        sums = np.cumsum(search.columns, axis=0)[:-1]
        rows = np.square(sums).sum(axis=1).argmax(keepdims=True) + 1
    placed, limits = search.placed(rows, rounds=3 if stepped else 1)
    rows = rows if gradual else placed
    limits = np.array([[1, len(search.frames) - 1]]) if gradual else limits
    return Outcome(
        pvalue,
        whole.null.observed,
        replicates,
        search.frames,
        rows,
        limits,
        n_components,
        notable=_notable(search.fit(rows).levels, rows, len(search.frames)) if len(rows) > 2 else 0,
        gradual=gradual,
    )


def _search(question: Question) -> tuple[Search, int]:
    series, frames, rng = question.series, question.frames, question.rng
    if question.kind == "covariance":
        found = innovations(series, frames, question.n_components, thinned=False)
        size, shape = found.size_and_shape()
        columns = np.hstack([size, shape[:, shape.any(axis=0)]])
        if series.shape[1] > question.n_components:
            columns = np.hstack([columns, relative_powers(series, frames)])
        return Search(columns, found.frames, False, rng, products=True), found.errors.shape[1]
    if question.detrend:
        series = residuals(series, (frames - frames.mean())[:, None], "a straight line")
    margin = question.blind * len(frames) // 8
    search = Search(series, frames, question.detrend, rng, margin, question.removed)
    return search, search.series.shape[1]


def _notable(levels: Floats, rows: Ints, length: int) -> int:
    """The change that starts the segment farthest from the rest; an inner one if there is any."""
    lengths = np.diff(np.r_[0, rows, length])
    squares = np.square(levels - np.average(levels, 0, lengths)).sum(axis=1)
    return int((squares * lengths / (length - lengths))[1 : max(len(rows), 2)].argmax())
