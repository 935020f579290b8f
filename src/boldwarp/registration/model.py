"""A fitted registration, without scikit-learn, which takes longer to import than most fits take."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from boldwarp.errors import InputError
from boldwarp.interpolation import fill_gaps, interpolate
from boldwarp.limits import check_limit
from boldwarp.parallel import progress
from boldwarp.registration import noise, periodic, tuning
from boldwarp.registration.align import SOLVERS
from boldwarp.registration.aligner import Aligner, fit_shapes
from boldwarp.registration.scores import standardize
from boldwarp.validation import Floats, Ints, choice, number
from boldwarp.warps import center_warps

# The template is found, and settings are chosen, on random samples of at most this many curves.
TEMPLATE_CURVES, TUNING_CURVES = 1000, 100
CHUNK_VALUES = 500_000
IMPUTATIONS = 8


@dataclass(frozen=True, kw_only=True)
class Options:
    """The settings of `ElasticRegistration`, which describes them."""

    penalty: float | str = "auto"
    smoothing: float | str | None = "auto"
    center: str = "mean"
    max_shift: float | None = None
    period: float | None = None
    solver: str = "boldwarp"
    n_jobs: int | None = None


@dataclass(frozen=True)
class Frame:
    """Maps curves on `time` to what is aligned, on [0, 1]: themselves, or their shifted cycles."""

    time: Floats
    period: float | None = None
    max_shift: float | None = None
    cycle: Floats | None = None

    @property
    def length(self) -> float:
        """The span of time that [0, 1] stands for."""
        return self.period or float(self.time[-1] - self.time[0])

    @property
    def unit_time(self) -> Floats:
        """The times of the samples that `enter` returns."""
        if self.period is None:
            return (self.time - self.time[0]) / self.length
        return np.linspace(0.0, 1.0, periodic.cycle_points(self.time, self.period) + 1)

    @property
    def unit_shift(self) -> float | None:
        """`max_shift` as a share of `length`."""
        return None if self.max_shift is None else self.max_shift / self.length

    def enter(self, curves: Floats) -> tuple[Floats, Floats]:
        """Return what is aligned, and the circular shifts that it took, in cycles."""
        shifts: Floats = np.zeros(len(curves))
        if self.period is None:
            return curves, shifts
        cycles = periodic.complete_cycles(periodic.fold_cycles(curves, self.period, self.time))
        if self.cycle is not None:
            shifts = periodic.circular_shifts(cycles, self.cycle, self.unit_shift)
            cycles = periodic.shift_cycles(cycles, shifts)
        return np.column_stack([cycles, cycles[:, 0]]), shifts

    def leave(self, warps: Floats, shifts: Floats) -> Floats:
        """Return warps on an even grid on [0, 1], and shifts, as warps in the units of `time`."""
        grid, phase = np.linspace(0.0, 1.0, warps.shape[1]), self.time - self.time[0]
        phase = phase / self.length if self.period is None else phase / self.period % 1
        moves = (interpolate(phase, grid, warps - grid) + shifts[:, None]) * self.length
        return self.time + self.limited(moves)  # centring can carry a warp a little past the band

    def limited(self, moves: Floats) -> Floats:
        """Return displacements cut to `max_shift`."""
        return moves if self.max_shift is None else np.clip(moves, -self.max_shift, self.max_shift)

    def apply(self, curves: Floats, warps: Floats) -> Floats:
        """Return curve(warp(t))."""
        return interpolate(self.wrap(warps), self.time, curves)

    def wrap(self, times: Floats) -> Floats:
        """Bring times that lie outside a periodic record back in, by one period."""
        outside = (times < self.time[0]).astype(np.int8) - (times > self.time[-1])
        return times if self.period is None else times + float(self.period) * outside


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

    def srvfs(self, curves: Floats) -> Floats:
        """Return the SRVFs of curves in the frame, with gaps filled from the template.

        A straight bridge would be aligned as if it were data. The template, at the curve's own
        gain and timing, fills a gap without pulling the warp anywhere.
        """
        aligner, gappy = self.tuning.aligner, np.flatnonzero(np.isnan(curves).any(axis=1))
        q = aligner.srvfs(curves)
        if gappy.size and self.reference is not None and self.shape is not None:
            seen, time = curves[gappy], aligner.time
            snr = noise.signal_to_noise(seen, time)
            lags: Floats = np.zeros(seen.shape)
            for _ in range(IMPUTATIONS):
                expected = fit_shapes(seen, interpolate(time - lags, aligner.grid, self.shape))
                q[gappy] = aligner.srvfs(expected + fill_gaps(seen - expected, time), snr)
                lags = time - interpolate(
                    time, aligner.align(self.reference, q[gappy]), aligner.grid
                )
                # Timing inside a gap comes from its edges; otherwise the fill would confirm itself.
                lags[:, 1:-1][np.isnan(seen[:, 1:-1])] = np.nan
                lags = fill_gaps(lags, time)
        return q

    def _align(self, curves: Floats) -> Floats:
        aligner = self.tuning.aligner
        if self.reference is None:
            return np.tile([0.0, 1.0], (len(curves), 1))
        return aligner.polish(aligner.align(self.reference, self.srvfs(curves)), self.reference)


def fit_registration(
    curves: Floats, time: Floats, options: Options, rng: np.random.Generator
) -> tuple[Registration, Floats]:
    """Return the registration of `curves` (n_curves, n_times), which may hold NaN, and warps."""
    check_limit("points per curve", len(time), "curves")
    frame, base, auto = check_options(options, time)
    warps = np.tile(time, (len(curves), 1))
    rows = np.flatnonzero(informative(curves))
    if not rows.size:
        return Registration(frame, tuning.Tuning(replace(base, penalty=np.inf)), False), warps

    usable = curves[rows]
    values = frame.enter(usable)[0]
    snr = noise.signal_to_noise(values, base.time) if base.penalty or any(auto) else None
    base = base if snr is None else base.weighing(snr)
    weights = np.ones(len(rows)) if snr is None else base.weights(snr)
    chosen = _sample(weights, TEMPLATE_CURVES, rng)
    # A long curve tells more, and costs more, so fewer of them are used.
    few = _sample(weights, int(np.clip(10_000 / len(base.time), 24, TUNING_CURVES)), rng)
    if auto[0] and len(rows) > 1 and not _has_signal(usable, values, few, frame, base, auto, rng):
        return Registration(frame, tuning.Tuning(replace(base, penalty=np.inf)), False), warps

    if frame.period is not None:
        cycle = periodic.circular_template(values[chosen, :-1], weights[chosen], frame.unit_shift)
        frame = replace(frame, cycle=cycle)
    tuned = tuning.Tuning(base)
    if any(auto):
        units = _units(frame.enter(usable[few])[0], base.time)
        tuned = tuning.tune(units, tuning.first_guess(units, base, *auto), *auto, rng)
    model, aligner = Registration(frame, tuned), tuned.aligner
    if np.isinf(aligner.penalty):
        return model, model.warps(curves)

    values, shifts = frame.enter(usable[chosen])
    gaps = np.isnan(values).any()
    for _ in range(2 if gaps else 1):  # the first template fills the gaps for the second
        fit = aligner.template(model.srvfs(values))
        shape = _mean_shape(values, fit.uncentered, weights[chosen], aligner)
        model = replace(model, reference=fit.reference, shape=shape)
    raw = aligner.polish(fit.uncentered, fit.reference)
    if len(chosen) < len(rows) or gaps:
        raw, shifts = model.uncentered_warps(usable)
    centered, inner = center_warps(raw)
    warps[rows] = frame.leave(centered, shifts)
    return replace(model, inner=inner), warps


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


def check_options(options: Options, time: Floats) -> tuple[Frame, Aligner, tuple[bool, bool]]:
    """Return the frame, the fixed settings, and whether to choose the penalty and the smoothing."""
    shift = None if options.max_shift is None else number(options.max_shift, "max_shift", 0)
    frame = Frame(time, options.period, shift)
    auto_penalty, auto_smoothing = (
        isinstance(value, str) and bool(choice(value, name, ["auto"]))
        for name, value in (("penalty", options.penalty), ("smoothing", options.smoothing))
    )
    base = Aligner(
        time=frame.unit_time,
        center=choice(options.center, "center", ("mean", "median")),
        max_shift=frame.unit_shift,
        solver=choice(options.solver, "solver", SOLVERS),
        n_jobs=options.n_jobs,
    )
    if not auto_penalty:
        # Infinity is what "auto" reports when it warps nothing, so it can be passed back.
        penalty = np.inf if options.penalty == np.inf else number(options.penalty, "penalty", 0)
        base = replace(base, penalty=penalty)
    if not auto_smoothing and options.smoothing is not None:
        if not 3 <= number(options.smoothing, "smoothing") <= len(base.time) > 3:
            raise InputError(
                f"smoothing={options.smoothing} counts degrees of freedom, so it must be between "
                f"3 and the {len(base.time)} time points; or use 'auto', or None for no smoothing."
            )
        base = base.smoothing(float(options.smoothing))
    return frame, base, (auto_penalty, auto_smoothing and base.penalty < np.inf)


def _has_signal(
    curves: Floats,
    values: Floats,
    few: Ints,
    frame: Frame,
    base: Aligner,
    auto: tuple[bool, bool],
    rng: np.random.Generator,
) -> bool:
    complete = fill_gaps(values, base.time)
    if frame.period is None:
        guess = tuning.first_guess(_units(values[few], base.time), base, *auto)
        return tuning.has_signal(complete, complete[few], guess, rng)
    # Cycles may be shifted so far apart that their mean is flat; the rhythm then still shows.
    rhythm = noise.structure_pvalue(fill_gaps(curves[few], frame.time))
    return min(noise.shared_signal_pvalue(complete[:, :-1]), rhythm) < noise.FALSE_ALARMS


def _mean_shape(curves: Floats, warps: Floats, weights: Floats, aligner: Aligner) -> Floats:
    """The mean of the aligned, standardised curves. A bridge counts only where all are bridges."""
    shapes = standardize(interpolate(warps, aligner.grid, aligner.resample(curves, aligner.grid)))
    seen = interpolate(warps, aligner.time, ~np.isnan(curves)) + 1e-3
    return np.average(shapes, axis=0, weights=weights[:, None] * seen)


def _sample(weights: Floats, size: int, rng: np.random.Generator) -> Ints:
    if len(weights) <= size:
        return np.arange(len(weights))
    return np.sort(rng.choice(len(weights), size, replace=False, p=weights / weights.sum()))


def _units(curves: Floats, time: Floats) -> Floats:
    """Standardised curves that keep their gaps."""
    return np.where(np.isnan(curves), np.nan, standardize(fill_gaps(curves, time)))
