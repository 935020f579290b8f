"""Register curves whose lags are known already: they shift first, and warps take up the rest."""

from dataclasses import replace

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.registration.frame import Frame
from boldwarp.registration.groups import SCORED_VALUES, Group, agreement, register_group
from boldwarp.registration.options import Plan
from boldwarp.registration.templates import central_curve
from boldwarp.stats.spectra import from_cosines, to_cosines


def register_lagged(
    curves: Floats, lags: Floats, signs: Floats, n_drifts: int, plan: Plan, seed: int
) -> Group:
    """Register those of `curves` (n_curves, 1, n_times) that have a lag, and not NaN.

    The template is made without the first `n_drifts` cosines, and with each curve times its sign.
    """
    frame, time, timed = plan.frame, plan.frame.time, np.isfinite(lags)
    moves = (lags[timed] - np.median(lags[timed] if timed.any() else 0))[:, None]
    prepared = _without_drifts(curves, time, n_drifts)
    prepared *= signs[:, None, None]
    before = prepared[timed]
    prepared[timed] = frame.apply(before, _shifted(time, moves, frame))
    group = register_group(prepared, plan, seed, responsive=timed)

    warps, aligned = group.warps, group.aligned
    warps[timed] = time + frame.limited(_shifted(warps[timed], moves, frame) - time)
    aligned[:] = curves
    aligned[timed] = frame.apply(curves[timed], warps[timed])
    measures: dict[str, Floats] = {
        name: signs[:, None] * group.measures[name] for name in ("amplitude", "correlation")
    }
    group = replace(group, measures=measures)
    if not timed.any():
        return group
    some = slice(None, None, -(-before.size // SCORED_VALUES))
    sample = before[some].astype(np.float64)
    return replace(
        group,
        mean_before=central_curve(sample, time, plan.base.center),
        scores=group.scores | agreement(sample, warps[timed][some], group.model),
    )


def _without_drifts(curves: Floats, time: Floats, n_drifts: int) -> Floats:
    coefficients = to_cosines(fill_gaps(curves, time))
    coefficients[..., 1 : n_drifts + 1] = 0
    return np.where(np.isnan(curves), np.nan, from_cosines(coefficients))


def _shifted(times: Floats, lags: Floats, frame: Frame) -> Floats:
    """`times` plus `lags`, eased in and out where the ends of the record are pinned."""
    if frame.period is not None or frame.free_ends:
        return times + lags
    room = np.minimum(times - frame.time[0], frame.time[-1] - times) / 2
    return times + np.clip(lags, -room, room)
