"""A fitted registration, without scikit-learn, which takes longer to import than most fits take."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from boldwarp._utils.parallel import progress
from boldwarp._utils.validation import Floats, Ints
from boldwarp.geometry.interpolation import fill_gaps, interpolate
from boldwarp.geometry.warps import center_warps
from boldwarp.registration import noise, periodic, tuning
from boldwarp.registration.aligner import Aligner
from boldwarp.registration.frame import Frame
from boldwarp.registration.gaps import align_with_gaps, mean_shape
from boldwarp.registration.scores import standardize

# The template is found, and settings are chosen, on random samples of at most this many curves.
TEMPLATE_CURVES, TUNING_CURVES = 1000, 100
CHUNK_VALUES = 100_000


@dataclass(frozen=True)
class Registration:
    """All that is needed to align a curve as the training curves were.

    Curves are aligned to the SRVF `reference`, whose curve is `shape`, and then centred by the
    warp `inner`. Without a reference, nothing is warped elastically.
    """

    frame: Frame
    tuning: tuning.Tuning
    has_signal: bool = True
    reference: Floats | None = None
    shape: Floats | None = None
    inner: Floats | None = None

    def warps(self, curves: Floats) -> Floats:
        """Return the warps of `curves`, in the units of time."""
        warps = np.tile(self.frame.time, (len(curves), 1))
        if self.has_signal and (rows := np.flatnonzero(informative(curves))).size:
            raw, shifts = self.uncentered_warps(curves[rows])
            warps[rows] = self.frame.leave(self.centered(raw), shifts)
        return warps

    def uncentered_warps(self, curves: Floats) -> tuple[Floats, Floats]:
        """Return the warps to `reference` and the circular shifts of informative curves."""
        chunks = np.array_split(curves, min(-(-curves.size // CHUNK_VALUES), len(curves)))
        entered = (self.frame.enter(chunk) for chunk in progress(chunks, "Aligning"))
        warps, shifts = zip(*((self._align(x), shift) for x, shift in entered), strict=True)
        return np.concatenate(warps), np.concatenate(shifts)

    def centered(self, warps: Floats) -> Floats:
        """Return uncentred warps composed with the centring warp."""
        if self.inner is None:
            return warps
        return interpolate(self.inner, self.tuning.aligner.grid, warps)

    def _align(self, curves: Floats) -> Floats:
        aligner = self.tuning.aligner
        if self.reference is None or self.shape is None:
            return np.tile([0.0, 1.0], (len(curves), 1))
        warps = align_with_gaps(curves, self.reference, self.shape, aligner)[1]
        return aligner.polish(warps, self.reference)


def fit_registration(
    curves: Floats, frame: Frame, base: Aligner, auto: tuning.Auto, rng: np.random.Generator
) -> tuple[Registration, Floats]:
    """Return the registration of `curves` (n_curves, n_times), which may hold NaN, and warps.

    `options.check_options` makes `frame`, `base` and `auto` from a user's settings.
    """
    warps = np.tile(frame.time, (len(curves), 1))
    unwarped = Registration(frame, tuning.Tuning(replace(base, penalty=np.inf)), has_signal=False)
    rows = np.flatnonzero(informative(curves))
    if not rows.size:
        return unwarped, warps

    usable = curves[rows]
    weights: Floats = np.ones(len(rows))
    values = frame.enter(usable)[0]
    if base.penalty or any(auto):
        snr = noise.signal_to_noise(values, base.time)
        base = base.weighing(snr)
        weights = base.weights(snr)
    chosen = _sample(weights, TEMPLATE_CURVES, rng)
    # A long curve tells more, and costs more, so fewer of them are used.
    few = _sample(weights, int(np.clip(10_000 / len(base.time), 24, TUNING_CURVES)), rng)
    if auto.penalty and len(rows) > 1:
        if frame.period is None:
            has_signal = tuning.has_signal(values, _units(values[few], base.time), base, auto, rng)
        else:
            has_signal = _has_rhythm(usable[few], values, frame.time)
        if not has_signal:
            return unwarped, warps

    if frame.period is not None:
        cycle = periodic.circular_template(values[chosen, :-1], weights[chosen], frame.unit_shift)
        frame = replace(frame, cycle=cycle)
    tuned = tuning.Tuning(base)
    if any(auto):
        tuned = tuning.tune(_units(frame.enter(usable[few])[0], base.time), base, auto, rng)
    model = Registration(frame, tuned)
    if np.isinf(tuned.aligner.penalty):
        return model, model.warps(curves)
    model, warps[rows] = _with_template(model, usable, chosen, weights[chosen])
    return model, warps


def informative(curves: Floats) -> NDArray[np.bool_]:
    """Return which curves can tell a warp: those with three or more values, not all the same."""
    high, low = np.fmax.reduce(curves, axis=1), np.fmin.reduce(curves, axis=1)
    varies = high - low > 1e-14 * np.maximum(np.abs(high), np.abs(low))
    return varies & (np.count_nonzero(~np.isnan(curves), axis=1) >= 3)


def central_curve(aligned: Floats, center: str) -> Floats:
    """Return the pointwise mean or median of the informative curves, or else of all."""
    useful = informative(aligned)
    rows = aligned[useful] if useful.any() else aligned
    return np.median(rows, axis=0) if center == "median" else rows.mean(axis=0)


def _has_rhythm(curves: Floats, cycles: Floats, time: Floats) -> bool:
    """Whether closed `cycles` share a signal, or `curves` hold more than AR(1) noise.

    Cycles may be shifted so far apart that their mean is flat; the rhythm then still shows.
    """
    rhythm = noise.structure_pvalue(fill_gaps(curves, time))
    return min(noise.shared_signal_pvalue(cycles[:, :-1]), rhythm) < noise.FALSE_ALARMS


def _with_template(
    model: Registration, curves: Floats, chosen: Ints, weights: Floats
) -> tuple[Registration, Floats]:
    """Return `model` with a template from the `chosen` curves, and the warps of all `curves`."""
    aligner = model.tuning.aligner
    values, shifts = model.frame.enter(curves[chosen])
    fit = aligner.template(aligner.srvfs(values))
    shape = mean_shape(values, fit.uncentered, weights, aligner)
    if gaps := np.isnan(values).any():  # the first template fills the gaps for the second
        fit = aligner.template(align_with_gaps(values, fit.reference, shape, aligner)[0])
        shape = mean_shape(values, fit.uncentered, weights, aligner)
    model = replace(model, reference=fit.reference, shape=shape)
    if len(chosen) < len(curves) or gaps:
        raw, shifts = model.uncentered_warps(curves)
    else:
        raw = aligner.polish(fit.uncentered, fit.reference)
    centered, inner = center_warps(raw)
    return replace(model, inner=inner), model.frame.leave(centered, shifts)


def _sample(weights: Floats, size: int, rng: np.random.Generator) -> Ints:
    if len(weights) <= size:
        return np.arange(len(weights))
    return np.sort(rng.choice(len(weights), size, replace=False, p=weights / weights.sum()))


def _units(curves: Floats, time: Floats) -> Floats:
    """Standardised curves that keep their gaps."""
    return np.where(np.isnan(curves), np.nan, standardize(fill_gaps(curves, time)))
