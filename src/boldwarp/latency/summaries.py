"""From a fit's maps to regions, to differences between conditions, and to fitted responses."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from boldwarp._utils.validation import Floats, Ints
from boldwarp.latency.estimator import LatencyModel
from boldwarp.latency.fit import STRETCH_SPREAD
from boldwarp.latency.references import lasting
from boldwarp.stats.lags import delayed
from boldwarp.stats.pvalues import benjamini_hochberg

TIMING = ("delay", "time_to_peak", "width")
_DRAWS, _POINTS = 400, 150


def two_sided(estimate: Floats, error: Floats) -> Floats:
    """Return the p-value of a normal estimate against zero."""
    return 2 * ndtr(-np.abs(estimate) / error)


def shared(model: LatencyModel, one: int, other: int) -> NDArray[np.bool_]:
    """Return which sites respond to both conditions.

    Where two maps hardly meet, their overlap is mostly false discoveries, so it has its own test.
    """
    timed = np.isfinite(model.delay_[[one, other]])
    weaker = np.where(timed.any(axis=0), model.pvalue_[[one, other]].max(axis=0), np.nan)
    return timed.all(axis=0) & (benjamini_hochberg(weaker) <= model.fdr)


def difference(model: LatencyModel, one: int, other: int) -> tuple[Floats, Floats]:
    """Return how much later each site responds to one condition than another, with errors."""
    correlation = np.zeros(len(model.sites_))
    correlation[model.sites_] = model.fit_.correlations[:, model.rows_[one], model.rows_[other]]
    first, second = model.delay_error_[[one, other]]
    variance = first**2 + second**2 - 2 * correlation * first * second
    blank = np.where(shared(model, one, other), 0, np.nan)
    return model.delay_[one] - model.delay_[other] + blank, np.sqrt(variance) + blank


def responding(model: LatencyModel, condition: int, members: Ints) -> Ints:
    """Return those `members` that have a delay, and the sign that most of those have."""
    timed = members[np.isfinite(model.delay_[condition, members])]
    negative: NDArray[np.bool_] = model.amplitude_[condition, timed] < 0
    return timed[negative == (negative.sum() > len(timed) / 2)]


def pooled(model: LatencyModel, condition: int, sites: Ints) -> dict[str, float]:
    """Return the mean response of `sites`, with errors that allow for the noise that they share.

    Timing is the mean of the sites' own estimates, weighted by their precisions.
    """
    fit, c, rows = model.fit_, model.rows_[condition], np.cumsum(model.sites_)[sites] - 1
    errors = fit.amplitude_error[rows, c] / len(rows)
    amplitude = fit.amplitude[rows, c].mean(), _spread(errors, fit.fields[0, rows])
    delay, delay_error = _weighted(model, rows, c, 0)
    stretch, error = _weighted(model, rows, c, 1) if len(fit.fields) > 2 else (0.0, 0.0)
    trust = STRETCH_SPREAD**2 / (STRETCH_SPREAD**2 + error**2)
    timing = np.array([delay - model.zero_, delay_error, stretch * trust, error * np.sqrt(trust)])
    values = (*timing[:2], *model.shape_of(*timing), *amplitude)
    names = [f"{name}{end}" for name in (*TIMING, "amplitude") for end in ("", "_error")]
    return dict(zip(names, map(float, values), strict=True))


def pooled_difference(
    model: LatencyModel, one: int, other: int, sites: Ints
) -> tuple[float, float]:
    """Return the mean of `difference` over `sites`, from their own estimates, and its error."""
    fit, pair, rows = (
        model.fit_,
        np.take(model.rows_, [one, other]),
        np.cumsum(model.sites_)[sites] - 1,
    )
    first, second = fit.precisions[rows[:, None], pair, 0].T ** -0.5
    correlation = fit.correlations[rows, pair[0], pair[1]]
    variance = first**2 + second**2 - 2 * correlation * first * second
    shares = 1 / variance / np.sum(1 / variance)
    mean = shares @ fit.own[rows[:, None], pair, 0] @ [1, -1]
    return float(mean), _spread(shares * np.sqrt(variance), fit.fields[1, rows])


def _weighted(model: LatencyModel, rows: Ints, condition: int, part: int) -> tuple[float, float]:
    fit, precisions = model.fit_, model.fit_.precisions[rows, condition, part]
    mean = np.average(fit.own[rows, condition, part], weights=precisions)
    return float(mean), _spread(np.sqrt(precisions) / precisions.sum(), fit.fields[1 + part, rows])


def _spread(errors: Floats, fields: Floats) -> float:
    """The standard deviation of a sum of errors of these sizes."""
    return float(np.sqrt(np.mean((errors @ fields) ** 2)))


def fitted_response(
    model: LatencyModel, condition: int, mean: dict[str, float], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return times, and the response that `pooled` describes with its pointwise 95% band.

    It is the response to one event of the condition's median duration, one cycle, or the first run.
    """
    shocks = np.c_[np.zeros(3), rng.normal(size=(3, _DRAWS))][..., None]
    size = mean["amplitude"] + mean["amplitude_error"] * shocks[0]
    delay = mean["delay"] + model.zero_ + mean["delay_error"] * shocks[1]
    if (shape := model.family_.shape) is not None:
        stretch = (
            np.log(mean["width"] / shape.width) + mean["width_error"] / mean["width"] * shocks[2]
        )
        duration = model.family_.durations[model.rows_[condition]]
        since = np.arange(-model.max_delay_, 24 + model.max_delay_, 0.25)
        time, draws = lasting(shape.warped(since, delay, stretch), since, duration)
        draws = draws / draws.max(axis=1, keepdims=True)
    else:
        assert model.signal_ is not None
        own, values = model.signal_[0]
        time = np.linspace(0, model.period_, _POINTS) if model.period_ else model.axis_.time
        draws = delayed(values, own, time - delay, model.period_)
    draws = size * draws
    return time, np.array([draws[0], *np.quantile(draws[1:], [0.025, 0.975], axis=0)])
