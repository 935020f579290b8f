"""Register curves whose lags are known already: they shift first, and warps take up the rest."""

from dataclasses import replace

import numpy as np

from boldwarp._utils.validation import Floats, Ints
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.registration.frame import Frame
from boldwarp.registration.groups import SCORED_VALUES, Group, agreement, register_group
from boldwarp.registration.model import chunks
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
    middle, prepared = np.median(lags[timed] if timed.any() else 0), np.empty_like(curves)

    def timed_in(part: slice) -> tuple[Ints, Floats]:
        rows = part.start + np.flatnonzero(timed[part])
        return rows, (lags[rows] - middle)[:, None]

    for part in chunks(curves):
        prepared[part] = _without_drifts(curves[part], time, n_drifts) * signs[part, None, None]
    some = np.flatnonzero(timed)[:: max(-(-timed.sum() * curves[0].size // SCORED_VALUES), 1)]
    sample = prepared[some].astype(np.float64)
    for rows, moves in map(timed_in, chunks(curves)):
        prepared[rows] = frame.apply(prepared[rows], _shifted(time, moves, frame))
    group = register_group(prepared, plan, seed, responsive=timed)

    warps, aligned = group.warps, group.aligned
    aligned[:] = curves
    for rows, moves in map(timed_in, chunks(curves)):
        warps[rows] = time + frame.limited(_shifted(warps[rows], moves, frame) - time)
        aligned[rows] = frame.apply(curves[rows], warps[rows])
    for values in group.measures.values():
        values *= signs[:, None]
    if not timed.any():
        return group
    return replace(
        group,
        mean_before=central_curve(sample, time, plan.base.center),
        scores=group.scores | agreement(sample, warps[some], group.model),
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
