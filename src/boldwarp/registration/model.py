"""A fitted registration, without scikit-learn, which takes longer to import than most fits take.

Curves are (n_curves, n_channels, n_times), and may hold NaN.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from boldwarp._utils.parallel import progress
from boldwarp._utils.validation import Floats, Ints
from boldwarp.geometry.interpolation import fill_gaps, interpolate
from boldwarp.geometry.warps import center_warps
from boldwarp.registration import noise
from boldwarp.registration.align import even_grid
from boldwarp.registration.channels import channel_weights
from boldwarp.registration.delays import DelayModel
from boldwarp.registration.frame import Frame
from boldwarp.registration.gaps import align_with_gaps, filled, mean_shape
from boldwarp.registration.landmarks import mean_landmarks
from boldwarp.registration.options import Plan
from boldwarp.registration.periodic import close_cycles, shift_cycles
from boldwarp.registration.templates import central_curve, informative
from boldwarp.registration.tuning import Auto, Tuning, tune

# The warps are centred, the template is found, and settings are chosen, on random samples of at
# most this many curves.
POOL_CURVES, TEMPLATE_CURVES, TUNING_CURVES = 5000, 1000, 100
CHUNK_VALUES, CENTRE_VALUES = 100_000, 1_000_000
OVERLAP = 0.05  # the share of their energy that SRVFs must have in common
# Warping pure noise leaves more than this share of it, and gains less than this much evidence, plus
# one for each curve.
SLIGHT_NOISE, WARPED_NOISE = 0.1, 20.0


@dataclass(frozen=True)
class Registration:
    """All that is needed to align a curve as the training curves were.

    Curves are aligned to the SRVF `reference`, whose curve is `shape`, and then centred by the
    warp `inner`. Without a reference, nothing is warped elastically. `template` is the user's own.
    """

    frame: Frame
    tuning: Tuning
    has_signal: bool = True
    template: Floats | None = None
    reference: Floats | None = None
    shape: Floats | None = None
    inner: Floats | None = None

    @property
    def moves_curves(self) -> bool:
        """Whether any warp can differ from the identity."""
        return any(x is not None for x in (self.reference, self.frame.shape, self.frame.targets))

    def warps(
        self,
        curves: Floats,
        marks: Floats | None = None,
        out: Floats | None = None,
        among: NDArray[np.bool_] | None = None,
    ) -> Floats:
        """Return the warps of `curves`, with landmarks `marks`, in the units of time.

        Curves that are not `among` those to move get the identity.
        """
        warps = np.empty((len(curves), len(self.frame.time))) if out is None else out
        warps[:] = self.frame.time
        for part in progress(list(chunks(curves)) if self.moves_curves else [], "Aligning"):
            rows = part.start + informative_rows(
                curves[part], None if among is None else among[part]
            )
            if rows.size:
                values, rough = self.unpinned(*self.frame.enter(curves[rows], _rows(marks, rows)))
                warps[rows] = self.frame.leave(self.centered(self.uncentered(values)), rough)
        return warps

    def unpinned(self, values: Floats, rough: Floats) -> tuple[Floats, Floats]:
        """Shift entered cycles on until their seam, where warps are pinned, is in the right place.

        Aligning them once from mid-cycle to mid-cycle shows where that is.
        """
        if self.frame.period is None or self.reference is None:
            return values, rough
        aligner, half = self.tuning.aligner, self.reference.shape[-1] // 2
        reference, q = (
            close_cycles(np.roll(x[..., :-1], half, axis=-1))
            for x in (self.reference, aligner.srvfs(values))
        )
        lags = aligner.polish(aligner.align(reference, q), reference)[:, half] - aligner.grid[half]
        moved = close_cycles(shift_cycles(values[..., :-1], lags))
        return moved, rough + self.frame.period * lags[:, None]

    def uncentered(self, values: Floats) -> Floats:
        """Return the warps to `reference` of curves that have entered the frame."""
        aligner = self.tuning.aligner
        if self.reference is None:
            return np.tile([0.0, 1.0], (len(values), 1))
        if predictor := self.tuning.predictor:
            grid, reach = aligner.grid, aligner.max_shift or 1.0
            warps = np.concatenate([predictor.warps(values[part], grid) for part in chunks(values)])
            return warps.clip(grid - reach, grid + reach)
        found = (
            align_with_gaps(values[part], self.reference, self.shape, aligner)[1]
            for part in chunks(values)
        )
        return aligner.polish(np.concatenate(list(found)), self.reference)

    def centered(self, warps: Floats) -> Floats:
        """Return uncentred warps composed with the centring warp."""
        if self.inner is None:
            return warps
        return interpolate(self.inner, self.tuning.aligner.grid, warps)

    def centre(self, curves: Floats, warps: Floats) -> Floats:
        """Return the user's template, or else the centre of what was observed of aligned curves."""
        if self.template is not None:
            return self.template
        every = slice(None, None, -(-curves.size // CENTRE_VALUES))
        seen = self.frame.observed(curves[every], warps[every])
        return central_curve(seen, self.frame.time, self.tuning.aligner.center)

    def delays(
        self, aligned: Floats, missing: NDArray[np.bool_], warps: Floats
    ) -> tuple[Floats, Floats]:
        """Return the delay of each of the `aligned` training curves, and its standard error.

        `missing` marks the gaps that the curves had before `warps` were applied.
        """
        frame, (delays, errors) = self.frame, np.full((2, len(aligned)), np.nan)
        rows = informative_rows(aligned)
        rows = rows[~np.take(missing.all(axis=(1, 2)), rows)]
        if not self.has_signal or len(rows) + (self.template is not None) < 2:
            return delays, errors
        weights = 1.0 if frame.weights is None else frame.weights[:, None]

        def seen(rows: Ints) -> Floats:
            gaps = frame.observed(np.where(missing[rows], np.nan, 0.0), warps[rows])
            return weights * (aligned[rows] + gaps)

        n_parts = -(-len(rows) // TEMPLATE_CURVES)
        template = None if self.template is None else weights * self.template
        model = DelayModel.fit(seen(rows[::n_parts]), frame.time, frame.period, template)
        for part in np.array_split(rows, n_parts):
            delays[part], errors[part] = model.measure(seen(part), warps[part])
        return delays, errors


def fit_registration(
    curves: Floats,
    plan: Plan,
    rng: np.random.Generator,
    *,
    template: Floats | None = None,
    marks: Floats | None = None,
    targets: Floats | None = None,
    out: Floats | None = None,
    among: NDArray[np.bool_] | None = None,
) -> tuple[Registration, Floats]:
    """Return the registration of `curves`, and their warps, which go in `out` if given.

    `template` (n_channels, n_times) is a shape to align to. Each curve's landmarks `marks` are
    moved to the `targets`, or else to their means. Only curves `among` those marked count and move.
    """
    frame, base, auto = plan
    if marks is not None:
        targets = mean_landmarks(marks) if targets is None else targets
        frame = replace(frame, targets=targets)
        base = replace(base, anchors=(targets - frame.time[0]) / frame.length)
    rows = informative_rows(curves, among)
    if not rows.size:
        model = Registration(frame, Tuning(replace(base, penalty=np.inf)), has_signal=False)
        return model, model.warps(curves, marks, out, among)
    rows = rows[_sample(np.ones(len(rows)), POOL_CURVES, rng)]
    pool, pool_marks = curves[rows], _rows(marks, rows)
    model, says = _tuned(pool, pool_marks, Plan(frame, base, auto), template, rng)
    if np.isinf(model.tuning.aligner.penalty):
        return model, model.warps(curves, marks, out, among)

    values, rough = model.frame.enter(pool, pool_marks)
    model, found = _with_reference(model, values, _sample(says, TEMPLATE_CURVES, rng))
    if frame.period is not None:
        values, rough = model.unpinned(values, rough)
        found = model.uncentered(values)
    if template is None and marks is None:  # otherwise the user has said where the template sits
        found, inner = center_warps(found)
        model = replace(model, inner=inner)
    if len(rows) == POOL_CURVES:
        return model, model.warps(curves, marks, out, among)
    warps = np.empty((len(curves), len(frame.time))) if out is None else out
    warps[:] = frame.time
    warps[rows] = model.frame.leave(found, rough)
    return model, warps


def chunks(curves: Floats) -> Iterator[slice]:
    """Yield runs of `curves` small enough that copies of one cost little memory."""
    size = max(CHUNK_VALUES * len(curves) // max(curves.size, 1), 1)
    return (slice(start, start + size) for start in range(0, len(curves), size))


def informative_rows(curves: Floats, among: NDArray[np.bool_] | None = None) -> Ints:
    """Return the rows of the curves, perhaps `among` some, that can tell a warp."""
    telling = np.concatenate([informative(curves[part]) for part in chunks(curves)])
    return np.flatnonzero(telling if among is None else telling & among)


def _tuned(
    curves: Floats,
    marks: Floats | None,
    plan: Plan,
    template: Floats | None,
    rng: np.random.Generator,
) -> tuple[Registration, Floats]:
    """Return a registration with its frame and settings but no reference, and each curve's say."""
    frame, base, auto = plan
    says: Floats = np.ones(len(curves))
    # A long curve tells more, and costs more, so fewer of them are used.
    n_few = int(np.clip(10_000 / len(base.time), 24, TUNING_CURVES))
    if base.penalty or any(auto):
        if curves.shape[1] > 1:
            some = _sample(says, n_few, rng)
            weights = channel_weights(frame.enter(curves[some], _rows(marks, some))[0], base)
            frame = replace(frame, weights=weights)
        snr = noise.signal_to_noise(frame.enter(curves, marks)[0], base.time)
        base = base.weighing(snr)
        says = base.weights(snr)
    few = rng.permutation(_sample(says, n_few, rng))
    shape = _entered_template(frame, template)
    unwarped = Tuning(replace(base, penalty=np.inf))
    tested = auto.penalty and len(curves) + (template is not None) > 1
    plain = not tested or template is not None or _plain_signal(curves, marks, frame)

    unshifted, shifts_pvalue = frame, 1.0
    if frame.period is not None or frame.rigid:
        some = _sample(says, TEMPLATE_CURVES, rng)
        frame = frame.shifting(curves[some], says[some], template)
        if tested:
            shifts_pvalue = _shifts_pvalue(
                Registration(frame, unwarped, True, template), curves[few]
            )
    tuned = Tuning(base)
    if frame.rigid and not plain:  # whether there is anything to shift is asked as for any warp
        asked = tune(unshifted.enter(curves[few])[0], base, Auto(True, True), shape)
        tuned = replace(asked, aligner=base, search=[])
    elif any(auto) and not frame.rigid:
        tuned = tune(frame.enter(curves[few], _rows(marks, few))[0], base, auto, shape)
    # Curves that agree only once they are warped might be noise, which each warp can fit a little.
    if not (plain or tuned.noise_share < SLIGHT_NOISE or tuned.evidence > WARPED_NOISE + len(few)):
        return Registration(unshifted, replace(unwarped, evidence=tuned.evidence), False), says
    if tested and np.isinf(tuned.aligner.penalty) and shifts_pvalue > noise.FALSE_ALARMS:
        frame = unshifted
    return Registration(frame, tuned, True, template), says


def _plain_signal(curves: Floats, marks: Floats | None, frame: Frame) -> bool:
    """Whether the curves share a signal as they are, or have the rhythm of the frame's period."""
    values, time = frame.enter(curves, marks)[0], frame.unit_time
    even = interpolate(np.linspace(0, 1, len(time)), time, fill_gaps(values, time))
    pvalue = noise.shared_signal_pvalue(even)
    if frame.period is not None:  # cycles may be shifted so far apart that their mean is flat
        grid = even_grid(frame.time)
        records = interpolate(grid, frame.time, fill_gaps(curves, frame.time))
        n_cycles = len(grid) * (grid[1] - grid[0]) / frame.period
        pvalue = min(pvalue, noise.rhythm_pvalue(records, n_cycles))
    return pvalue < noise.FALSE_ALARMS


def _shifts_pvalue(model: Registration, curves: Floats) -> float:
    """The p-value of "the curves' delays differ by no more than their errors"."""
    warps = model.warps(curves)
    aligned = model.frame.apply(fill_gaps(curves, model.frame.time), warps)
    delays, errors = model.delays(aligned, np.isnan(curves), warps)
    scores = (delays / (errors + 1e-12 * model.frame.length))[np.isfinite(delays)]
    return float(chdtrc(len(scores), scores @ scores)) if scores.size else 1.0


def _entered_template(frame: Frame, template: Floats | None) -> Floats | None:
    if template is None:
        return None
    return fill_gaps(replace(frame, shape=None).enter(template[None])[0][0], frame.unit_time)


def _with_reference(
    model: Registration, values: Floats, chosen: Ints
) -> tuple[Registration, Floats]:
    """Return `model` with a reference from the `chosen` curves, and all their uncentred warps."""
    aligner, some = model.tuning.aligner, values[chosen]
    if (shape := _entered_template(model.frame, model.template)) is not None:
        model = replace(model, reference=aligner.reference(shape), shape=shape)
        return model, model.uncentered(values)
    snr = noise.signal_to_noise(some, aligner.time)
    q = aligner.srvfs(filled(some, aligner.grid[None], aligner), snr)
    # One noisy curve is a worse start than the mean, unless the curves hardly overlap.
    overlap = np.mean(q.mean(axis=0) ** 2) / np.mean(q**2) - 1 / len(q)
    fit = aligner.template(q, start=q.mean(axis=0) if aligner.dof and overlap > OVERLAP else None)
    shape = mean_shape(some, fit.uncentered, aligner)
    if gaps := np.isnan(some).any():  # the first template fills the gaps for the second
        fit = aligner.template(align_with_gaps(some, fit.reference, shape, aligner)[0])
        shape = mean_shape(some, fit.uncentered, aligner)
    model = replace(model, reference=fit.reference, shape=shape)
    if len(some) < len(values) or gaps or model.tuning.predictor:
        return model, model.uncentered(values)
    return model, aligner.polish(fit.uncentered, fit.reference)


def _sample(weights: Floats, size: int, rng: np.random.Generator) -> Ints:
    if len(weights) <= size:
        return np.arange(len(weights))
    return np.sort(rng.choice(len(weights), size, replace=False, p=weights / weights.sum()))


def _rows(marks: Floats | None, rows: Ints) -> Floats | None:
    return None if marks is None else marks[rows]
