"""Register the curves that share a template, and measure what that did."""

from dataclasses import dataclass, replace

import numpy as np

from boldwarp.interpolation import fill_gaps, trapezoid_weights
from boldwarp.registration import noise, responses, scores
from boldwarp.registration.model import (
    TUNING_CURVES,
    Frame,
    Options,
    Registration,
    central_curve,
    fit_registration,
    informative,
)
from boldwarp.validation import Floats, Ints

SURROGATES = 19
# Surrogates of curves that need a finer grid than this are smoothed, to keep them quick.
SURROGATE_POINTS = 500


@dataclass(frozen=True)
class Group:
    """One template's results. `used` lists the curves that it was found from.

    `measures` has values per curve, and `scores` values for the group. `gains` holds the gain from
    alignment on the data, and then on each surrogate.
    """

    model: Registration
    used: Ints
    warps: Floats
    aligned: Floats
    template: Floats
    mean_before: Floats
    measures: dict[str, Floats]
    scores: dict[str, float]
    gains: Floats


def register_group(
    curves: Floats, time: Floats, options: Options, screen: bool, seed: int
) -> Group:
    """Register `curves`; if `screen`, as for a scan, only those that show the shared response."""
    rng, frame = np.random.default_rng(seed), Frame(time, options.period, options.max_shift)
    used, complete = np.flatnonzero(informative(curves)), fill_gaps(curves, time)
    if screen:
        used = used[responses.responsive(complete[used], frame, rng)]
    warps = np.tile(time, (len(curves), 1))
    model, warps[used] = fit_registration(curves[used], time, options, rng)
    aligned = frame.apply(complete, warps)
    basis = used if used.size else slice(None)
    center = model.tuning.aligner.center
    template = central_curve(aligned[basis], center)

    shape = responses.denoised(template, frame) if screen else template
    units = scores.standardize(aligned)
    correlation = units @ scores.standardize(shape)
    measures = {"delay": np.full(len(curves), np.nan)}
    if used.size > 1 and model.has_signal:
        measures["delay"][used] = _mean_displacement(warps[used], shape, time)
    if screen:
        measures["delay_error"] = np.full(len(curves), np.nan)
        if used.size:
            # The penalty holds warps back, so whatever lag they have left is added.
            rest = responses.match(aligned[used], shape, frame)
            measures["delay"][used] += rest.lag
            measures["delay_error"][used] = responses.match(complete[used], shape, frame).error
        measures["responsive"] = np.isfinite(measures["delay"]).astype(float)
    measures |= {"amplitude": correlation * aligned.std(axis=1), "correlation": correlation}

    before = complete[basis]
    return Group(
        model=model,
        used=used,
        warps=warps,
        aligned=frame.apply(curves, warps),
        template=template,
        mean_before=central_curve(before, center),
        measures=measures,
        scores=_scores(before, aligned[basis], warps[basis], time),
        gains=_gains(complete[used], model, options, rng),
    )


def _mean_displacement(warps: Floats, shape: Floats, time: Floats) -> Floats:
    """Average warp(t) - t where `shape` is steep: only there does a curve tell its timing."""
    weights = np.gradient(shape, time) ** 2 * trapezoid_weights(time)
    return (warps - time) @ weights / max(weights.sum(), 1e-300)


def _scores(curves: Floats, aligned: Floats, warps: Floats, time: Floats) -> dict[str, float]:
    amplitude, phase = scores.variance_shares(aligned, warps, time)
    return {
        "correlation_before": scores.mean_correlation(curves),
        "correlation_after": scores.mean_correlation(aligned),
        "amplitude_share": amplitude,
        "phase_share": phase,
        "sync": scores.sync_score(curves, aligned, time),
        "ipc": scores.ipc_score(curves, aligned),
    }


def _gains(
    curves: Floats, model: Registration, options: Options, rng: np.random.Generator
) -> Floats:
    """Send a sample of the curves, and surrogates of it, through the same steps."""
    if len(curves) < 2 or not model.has_signal:
        return np.zeros(1 + SURROGATES)
    chosen, frame = model.tuning.aligner, model.frame
    dof = chosen.dof if len(chosen.grid) <= SURROGATE_POINTS else SURROGATE_POINTS / 5
    fixed = replace(options, penalty=chosen.penalty, smoothing=dof)

    def align(sample: Floats) -> Floats:
        return frame.apply(sample, fit_registration(sample, frame.time, fixed, rng)[1])

    sample = curves[rng.permutation(len(curves))[:TUNING_CURVES]]
    return noise.surrogate_gains(sample, align, SURROGATES, rng)
