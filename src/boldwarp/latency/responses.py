"""The one response that each site follows most clearly, among several that a scan may hold."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from boldwarp._utils.validation import Floats, Ints
from boldwarp.latency.estimator import LatencyModel
from boldwarp.latency.inputs import as_runs
from boldwarp.latency.runs import DRIFT_PERIOD
from boldwarp.latency.signals import find_period

_MOST_PERIODS = 4


@dataclass(frozen=True)
class Responses:
    """For each site: which of `names` it follows (-1 for none), its delay, error and sign."""

    reference: str
    names: list[str]
    followed: Ints
    delay: Floats
    delay_error: Floats
    sign: Floats
    n_drifts: int


def strongest_responses(model: LatencyModel, curves: Floats) -> Responses:
    """Fit `model` to `curves` (n_runs, n_sites, n_times), and choose each site's condition.

    If the scan turns out to repeat, the sites that do not follow that cycle are searched for
    others.
    """
    fits = [model.fit(curves)]
    while model.period is None and fits[-1].period_ and len(fits) < _MOST_PERIODS:
        left = np.all([~(fit.qvalue_[0] <= fit.fdr) for fit in fits], axis=0) & model.sites_
        if not left.any() or (period := _another_period(fits, curves[:, left])) is None:
            break
        fits.append(clone(model).set_params(period=period).fit(curves))
    delay, error, amplitude, doubt = (
        np.vstack([getattr(fit, name) for fit in fits])
        for name in ("delay_", "delay_error_", "amplitude_", "amplitude_error_")
    )
    best = np.where(np.isnan(delay), -1, np.abs(amplitude) / doubt).argmax(axis=0)
    chosen = best, np.arange(len(best))
    cycles = [f"{fit.period_:.3g} s cycle" for fit in fits if fit.period_]
    return Responses(
        reference=model.reference_,
        names=cycles or model.conditions_,
        followed=np.where(np.isnan(delay[chosen]), -1, best),
        delay=delay[chosen],
        delay_error=error[chosen],
        sign=np.where(np.isfinite(delay[chosen]) & (amplitude[chosen] < 0), -1.0, 1.0),
        n_drifts=min(fit.n_drifts_ for fit in fits),
    )


def _another_period(fits: list[LatencyModel], curves: Floats) -> float | None:
    """A period in `curves` that none of the `fits` has."""
    runs = as_runs(curves, fits[0].axis_.time, None, fits[0].confounds)
    runs = [run.with_drifts(1 / DRIFT_PERIOD) for run in runs]
    return find_period([run.cleaned() for run in runs], runs, [fit.period_ or 0 for fit in fits])
