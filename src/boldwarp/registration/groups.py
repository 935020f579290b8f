"""Register the curves that share a template, and measure what that did."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from boldwarp._utils.validation import Floats, Ints
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.registration import scores
from boldwarp.registration.model import (
    TUNING_CURVES,
    Registration,
    chunks,
    fit_registration,
    informative_rows,
)
from boldwarp.registration.options import Plan
from boldwarp.registration.templates import bridged, central_curve
from boldwarp.registration.tuning import Auto

SCORED_VALUES = 500_000  # a larger group is scored on a sample of its curves


@dataclass(frozen=True)
class Group:
    """One template's results. `used` lists the curves that it was found from.

    Curves and templates have a channel axis before time. `measures` has values for each channel of
    each curve, and `scores` values for the group. `beats_noise` says if timing clearly differs.
    """

    model: Registration
    used: Ints
    warps: Floats
    aligned: Floats
    template: Floats
    mean_before: Floats
    measures: dict[str, Floats]
    scores: dict[str, float]
    beats_noise: bool


def register_group(
    curves: Floats,
    plan: Plan,
    seed: int,
    *,
    responsive: NDArray[np.bool_] | None = None,
    template: Floats | None = None,
    marks: Floats | None = None,
    targets: Floats | None = None,
) -> Group:
    """Register `curves` (n_curves, n_channels, n_times).

    Warps and aligned curves have the precision of `curves`, if that can hold the times. Where some
    are known to be `responsive`, so are their delays: only those curves move, and in place.
    """
    rng, time, parts = np.random.default_rng(seed), plan.frame.time, list(chunks(curves))
    used = informative_rows(curves, responsive)
    fine_enough = np.abs(time).max() * np.finfo(curves.dtype).eps < 1e-3 * np.diff(time).min()
    warps = np.empty((len(curves), len(time)), curves.dtype if fine_enough else np.float64)
    guides = {"template": template, "marks": marks, "targets": targets}
    model = fit_registration(curves, plan, rng, out=warps, among=responsive, **guides)[0]
    some = _scored(used, curves)
    before = curves[some].astype(np.float64)
    centre = model.centre(*((curves, warps) if responsive is None else (before, warps[some])))

    aligned = np.empty_like(curves) if responsive is None else curves
    correlation, amplitude = np.empty((2, *curves.shape[:2]), curves.dtype)
    for part in parts:
        aligned[part] = model.frame.apply(_joined(curves[part], time), _exact(warps[part], time))
        complete = fill_gaps(aligned[part], time)
        correlation[part] = np.sum(scores.standardize(complete) * scores.standardize(centre), -1)
        amplitude[part] = correlation[part] * complete.std(axis=-1)
    measures = {"amplitude": amplitude, "correlation": correlation}
    if responsive is None:
        delays = (x.astype(warps.dtype) for x in model.delays(aligned, np.isnan(curves), warps))
        timing = (np.broadcast_to(x[:, None], amplitude.shape) for x in delays)
        measures = dict(zip(("delay", "delay_error"), timing, strict=True)) | measures

    tested = model if plan.auto.penalty else _cautious(before, plan, rng, template)
    return Group(
        model=model,
        used=used,
        warps=warps,
        aligned=aligned,
        template=centre,
        mean_before=central_curve(bridged(before, time), time, plan.base.center),
        measures=measures,
        scores={"timing_evidence": tested.tuning.evidence} | agreement(before, warps[some], model),
        beats_noise=tested.moves_curves or marks is not None,
    )


def channel_of(group: Group, curves: Floats, channel: int) -> Group:
    """Return the results for one channel of the group's `curves`."""
    own, some = slice(channel, channel + 1), _scored(group.used, curves)
    weights = group.model.frame.weights
    scores = agreement(curves[some, own].astype(np.float64), group.warps[some], group.model)
    return replace(
        group,
        aligned=group.aligned[:, own],
        template=group.template[own],
        mean_before=group.mean_before[own],
        measures={name: values[:, own] for name, values in group.measures.items()},
        scores=group.scores
        | scores
        | {"channel_weight": 1.0 if weights is None else weights[channel]},
    )


def _scored(used: Ints, curves: Floats) -> Ints:
    rows = used if used.size else np.arange(len(curves))
    return rows[:: -(-len(rows) * curves[0].size // SCORED_VALUES)]


def _joined(curves: Floats, time: Floats) -> Floats:
    """Join up the curves that were seen at times of their own, or no warped value would be left."""
    seen = ~np.isnan(curves)
    alone = 2 * np.sum(seen[..., 1:] & seen[..., :-1], axis=-1) < seen.sum(axis=-1)
    return np.where(alone[..., None], bridged(curves, time), curves) if alone.any() else curves


def _completed(curves: Floats, time: Floats) -> Floats:
    """Let gaps follow the mean. A straight line through a long one would count as disagreement."""
    mean = central_curve(curves, time)
    rest = mean + fill_gaps(curves - mean, time)
    return np.where(np.isnan(curves), rest, curves) * ~np.isnan(curves).all(axis=-1, keepdims=True)


def _exact(warps: Floats, time: Floats) -> Floats:
    """Undo the rounding of times that a warp leaves in place, which would widen gaps."""
    return np.where(warps == time.astype(warps.dtype), time, warps)


def _cautious(
    curves: Floats, plan: Plan, rng: np.random.Generator, template: Floats | None
) -> Registration:
    """What the defaults make of a sample of the curves: they warp only if timing differs."""
    base = replace(plan.base, penalty=np.inf if plan.frame.rigid else 0.0, solver="boldwarp")
    sample = curves[rng.permutation(len(curves))[:TUNING_CURVES]]
    defaults = Plan(plan.frame, base, Auto(penalty=True, smoothing=True))
    return fit_registration(sample, defaults, rng, template=template)[0]


def agreement(curves: Floats, warps: Floats, model: Registration) -> dict[str, float]:
    """Return how well the curves agree before and after, averaged over their channels."""
    time = model.frame.time
    warps = _exact(warps, time)
    before, after = (
        _completed(x, time)
        for x in (bridged(curves, time), model.frame.apply(bridged(curves, time), warps))
    )

    def of_channel(before: Floats, after: Floats) -> dict[str, float]:
        amplitude, phase = scores.variance_shares(after, warps, time)
        return {
            "correlation_before": scores.mean_correlation(before),
            "correlation_after": scores.mean_correlation(after),
            "amplitude_share": amplitude,
            "phase_share": phase,
            "sync": scores.sync_score(before, after, time),
            "ipc": scores.ipc_score(before, after),
            "gain": scores.alignment_gain(before, after),
        }

    each = list(map(of_channel, before.swapaxes(0, 1), after.swapaxes(0, 1)))
    return {name: float(np.mean([channel[name] for channel in each])) for name in each[0]}
