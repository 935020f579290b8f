"""Register the curves that share a template, and measure what that did."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from boldwarp._utils.validation import Floats, Ints
from boldwarp.geometry.interpolation import fill_gaps, interpolate
from boldwarp.registration import noise, scores
from boldwarp.registration.aligner import Aligner
from boldwarp.registration.delays import mean_delay
from boldwarp.registration.frame import Frame
from boldwarp.registration.matching import match
from boldwarp.registration.model import Registration, central_curve, fit_registration, informative
from boldwarp.registration.tuning import SURROGATE_CURVES, Auto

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
    curves: Floats,
    frame: Frame,
    base: Aligner,
    auto: Auto,
    responsive: NDArray[np.bool_] | None,
    seed: int,
) -> Group:
    """Register `curves`; for a scan, just those that are `responsive`."""
    rng, time = np.random.default_rng(seed), frame.time
    complete, scan = fill_gaps(curves, time), responsive is not None
    used = np.flatnonzero(informative(curves) if responsive is None else responsive)
    warps = np.tile(time, (len(curves), 1))
    model, warps[used] = fit_registration(curves[used], frame, base, auto, rng)
    timed = used if used.size > 1 and model.has_signal else used[:0]  # the curves with a delay
    shifting = scan and auto.penalty and timed.size > 0
    if shifting:
        warps[used] = _take_up_lags(complete[used], warps[used], frame)
    aligned = frame.apply(complete, warps)
    basis = used if used.size else slice(None)
    template = central_curve(aligned[basis], base.center)

    shape = frame.denoised(template) if scan else template
    measures = {"delay": np.full(len(curves), np.nan)}
    measures["delay"][timed] = mean_delay(warps[timed], shape, time)
    if scan:
        measures["delay_error"] = np.full(len(curves), np.nan)
        measures["responsive"] = np.isfinite(measures["delay"]).astype(float)
    if scan and timed.size:
        # Pinned ends and a penalty hold warps back, so whatever lag they leave is added.
        measures["delay"][timed] += match(aligned[timed], shape, frame).lag
        measures["delay_error"][timed] = match(complete[timed], shape, frame).error
    correlation = scores.standardize(aligned) @ scores.standardize(shape)
    measures |= {"amplitude": correlation * aligned.std(axis=1), "correlation": correlation}

    before = complete[basis]
    return Group(
        model=model,
        used=used,
        warps=warps,
        aligned=frame.apply(curves, warps),
        template=template,
        mean_before=central_curve(before, base.center),
        measures=measures,
        scores=_scores(before, aligned[basis], warps[basis], time),
        gains=_gains(complete[timed], model, frame, shifting, rng),
    )


def _take_up_lags(curves: Floats, warps: Floats, frame: Frame) -> Floats:
    """Return `warps` extended by the lag that each aligned curve still has behind their mean.

    One voxel is often too noisy to tell a whole warp, but not too noisy to tell one number.
    """
    aligned, time = frame.apply(curves, warps), frame.time
    shape = frame.denoised(scores.standardize(aligned).mean(axis=0))
    lags = match(aligned, shape, frame).lag[:, None]
    if frame.period is None:  # eased in and out, so that the ends stay pinned
        room = np.minimum(time - time[0], time[-1] - time) / 2
        lags = interpolate(time + np.clip(lags, -room, room), time, warps) - warps
    return time + frame.limited(warps - time + lags)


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
    curves: Floats, model: Registration, frame: Frame, shifting: bool, rng: np.random.Generator
) -> Floats:
    """Send a sample of the curves, and then surrogates of it, through the same steps.

    A surrogate needs no alignment: it keeps the mean, and scrambles each curve's departure from it.
    """
    if not len(curves):
        return np.zeros(1 + SURROGATES)
    fixed = model.tuning.aligner
    if len(fixed.grid) > SURROGATE_POINTS:
        fixed = fixed.smoothing(SURROGATE_POINTS / 5)

    def gain(sample: Floats) -> float:
        warps = fit_registration(sample, frame, fixed, Auto(), rng)[1]
        warps = _take_up_lags(sample, warps, frame) if shifting else warps
        return scores.alignment_gain(sample, frame.apply(sample, warps))

    units = scores.standardize(curves[rng.permutation(len(curves))[:SURROGATE_CURVES]])
    mean = units.mean(axis=0)
    surrogates = (mean + noise.scramble(units - mean, rng) for _ in range(SURROGATES))
    return np.array([gain(units), *map(gain, surrogates)])
