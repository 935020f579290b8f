"""Choose the smoothing and the penalty from the data, so that noise is not aligned.

The mixed model of timing.py says where each warp is expected to lie, given the noise. The setting
whose warps come closest to that has the least expected error.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.bases import MAX_BASIS
from boldwarp.geometry.interpolation import fill_gaps, interpolate
from boldwarp.geometry.srvfs import warp_srvf
from boldwarp.registration import noise
from boldwarp.registration.aligner import Aligner
from boldwarp.registration.gaps import filled
from boldwarp.registration.templates import central_curve, centred, fit_shapes, units, warped
from boldwarp.registration.timing import Predictor, Timing, fit_timing

# Below this share of noise in the variance, there is nothing to smooth or to search for.
CLEAN = 1e-5
# The log-likelihood ratio by which differences in timing must beat noise alone.
CLEAR_EVIDENCE = 4.0
FITTED_NOISE = 11.0  # the most of it that comes from fitting noise, as a rule
OVERWHELMING = 3.0  # evidence per curve, past which more curves would change nothing
FAINT = 6.0  # evidence per curve, below which the model's own warps are the better ones
PENALTY_STEP, MIN_PENALTY, MAX_PENALTY = 3.0, 1e-6, 1000.0
DOF_STEP, MIN_DOF = 1.4, 4.0
CLEARLY_LESS = 0.9
SEARCH_CURVES = 24


class Auto(NamedTuple):
    """Which settings are chosen from the data."""

    penalty: bool = False
    smoothing: bool = False


@dataclass(frozen=True)
class Tuning:
    """The chosen settings, where an infinite penalty means no warping, and the case for them.

    `evidence` is the log-likelihood ratio for differences in timing, if that was tested. `search`
    lists each (degrees of freedom, penalty) tried, with the share of the expected squared
    differences in timing that its warps remove. With a `predictor`, warps come from that instead.
    """

    aligner: Aligner
    evidence: float = np.nan
    noise_share: float = np.nan
    search: list[tuple[float | None, float, float]] = field(default_factory=list)
    predictor: Predictor | None = None


def tune(curves: Floats, base: Aligner, auto: Auto, template: Floats | None) -> Tuning:
    """Choose the `auto` settings of `base`, on a few curves (n_curves, n_channels, n_times)."""
    curves, time = units(curves), base.time
    snr = noise.signal_to_noise(curves, time)
    rough = float(np.median(1 / (1 + snr)))
    guess = _first_guess(curves, rough, base, auto)
    if len(curves) + (template is not None) < 2:
        return Tuning(guess)
    unwarped = np.tile(time, (len(curves), 1))
    disagreement = float(np.mean(_misfit(curves, unwarped, time, template)))
    if rough <= CLEAN or (auto.smoothing and _too_detailed(curves, guess, rough)):
        # Filtered noise has no roughness either, so the curves must also agree once aligned.
        raw = replace(guess, dof=None) if auto.smoothing else guess
        some = slice(SEARCH_CURVES // 3)
        found = _pilot_warps(curves[some], snr[some], raw, template)
        left = _misfit(curves[some], found, time, template)
        if np.median(left) <= max(rough, CLEAN) and np.mean(left) <= disagreement / 2:
            return Tuning(raw, np.inf, rough)

    # Until the model has told them apart, a good part of all differences may be noise.
    pilot = _first_guess(curves, max(rough, disagreement / 3), base, auto, guess)
    timing, few = _timing(curves, snr, pilot, template), slice(SEARCH_CURVES)
    if auto.penalty and not timing.evidence > CLEAR_EVIDENCE:
        return Tuning(replace(pilot, penalty=np.inf), timing.evidence, timing.noise_share)

    search = _Search(curves[few], snr[few], timing, template)
    best = _first_guess(curves, timing.noise_share, base, auto, pilot)
    if auto.smoothing and best.dof is not None:
        # Cross-validation takes smooth noise for signal, which the template's detail does not.
        most = max(min(best.dof, 1.5 * timing.detail), MIN_DOF)
        # In noise of a narrow band, the error has a dip on each side of that band.
        dofs = most / DOF_STEP ** (2 * np.arange(3))
        best = min(map(best.smoothing, dofs[dofs >= MIN_DOF].tolist()), key=search.error)
    settings = ["penalty"] * auto.penalty + ["dof"] * (auto.smoothing and best.dof is not None)
    for setting in settings + settings[: len(settings) - 1]:
        best = search.descend(best, setting)
    if all(auto) and base.anchors is None and timing.evidence < FAINT * len(curves[few]):
        # Faint differences are lost in a match of SRVFs, which cannot weigh the noise's spectrum.
        predicted = timing.predictor.warps(curves[few], best.grid)
        if search.distance(predicted) < min(search.error(best), 1):
            return Tuning(
                best, timing.evidence, timing.noise_share, search.savings(), timing.predictor
            )
    if auto.penalty and search.error(best) >= 1:
        best = replace(best, penalty=np.inf)
    return Tuning(best, timing.evidence, timing.noise_share, search.savings())


def _timing(curves: Floats, snr: Floats, pilot: Aligner, template: Floats | None) -> Timing:
    """Fit the mixed model, from the start that suits the size of the differences in timing."""
    start = _pilot_warps(curves[:SEARCH_CURVES], snr[:SEARCH_CURVES], pilot, template)
    timing = fit_timing(curves[:SEARCH_CURVES], pilot.time, start, template)
    if timing.evidence > OVERWHELMING * len(start):
        return timing
    # The differences are slight, or the pilot has gone astray. Either way, start from no warps.
    unwarped = np.tile([0.0, 1.0], (len(curves), 1))
    second = fit_timing(curves, pilot.time, unwarped, template)
    timing = max(timing, second, key=lambda fit: fit.evidence)
    if CLEAR_EVIDENCE < timing.evidence < FITTED_NOISE:
        # Rounds of refitting can gain this much from noise alone. The first round cannot.
        first = fit_timing(curves, pilot.time, unwarped, template, rounds=1)
        timing = replace(timing, evidence=first.evidence)
    return timing


class _Search:
    """How far each setting's warps lie from the expected ones, as a share of not warping's."""

    def __init__(
        self, curves: Floats, snr: Floats, timing: Timing, template: Floats | None
    ) -> None:
        self._curves, self._snr, self._template = curves, snr, template
        self._expected = timing.warps[: len(curves)]
        self._problems: dict[float | None, tuple[Floats, Floats]] = {}
        self._errors: dict[tuple[float | None, float], float] = {}

    def error(self, aligner: Aligner) -> float:
        # Rounded, so that a step up and a step down return to the same key.
        key = (aligner.dof and round(aligner.dof, 6), float(f"{aligner.penalty:.6g}"))
        if key not in self._errors:
            if key[0] not in self._problems:  # all the penalties tried share their SRVFs
                self._problems[key[0]] = self._problem(aligner)
            reference, q = self._problems[key[0]]
            self._errors[key] = self.distance(
                aligner.polish(aligner.align(reference, q), reference)
            )
        return self._errors[key]

    def distance(self, warps: Floats) -> float:
        """Return the error of `warps` on an even grid."""
        grid = np.linspace(0.0, 1.0, warps.shape[1])
        misses = np.stack([warps, np.broadcast_to(grid, warps.shape)]) - self._expected_on(grid)
        if self._template is None:
            misses -= misses.mean(axis=1, keepdims=True)
        # Distances are averaged before squaring, so that one stray curve cannot decide.
        ours, unwarped = np.linalg.norm(misses, axis=2).mean(axis=1)
        return float(ours / (unwarped + 1e-12)) ** 2

    def descend(self, start: Aligner, setting: str) -> Aligner:
        """Step to safer settings while the error falls, or else to clearly better free ones."""
        best = start
        for direction, share in ((1, 1.0), (-1, CLEARLY_LESS)):
            for trial in _steps(start, setting, direction):
                if self.error(trial) >= share * self.error(best):
                    break
                best = trial
            if best is not start:
                break
        return best

    def savings(self) -> list[tuple[float | None, float, float]]:
        return [(dof, penalty, 1 - error) for (dof, penalty), error in self._errors.items()]

    def _expected_on(self, grid: Floats) -> Floats:
        return interpolate(grid, np.linspace(0.0, 1.0, self._expected.shape[1]), self._expected)

    def _problem(self, aligner: Aligner) -> tuple[Floats, Floats]:
        expected = self._expected_on(aligner.grid)
        q = aligner.srvfs(filled(self._curves, expected, aligner, self._template), self._snr)
        if self._template is None:
            return warp_srvf(q, expected[:, None]).mean(axis=0), q
        return aligner.reference(self._template), q


def _pilot_warps(curves: Floats, snr: Floats, aligner: Aligner, template: Floats | None) -> Floats:
    q = aligner.srvfs(filled(curves, aligner.grid[None], aligner, template), snr)
    if template is None:
        fit = aligner.template(q, max_iter=3)
        return aligner.polish(fit.warps, fit.template)
    reference = aligner.reference(template)
    return aligner.polish(aligner.align(reference, q), reference)


def _misfit(curves: Floats, warps: Floats, time: Floats, template: Floats | None = None) -> Floats:
    """The share of the variance by which aligned `curves` miss their centre, at each time."""
    if warps.shape[1] != len(time):
        warps = interpolate(time, np.linspace(0.0, 1.0, warps.shape[1]), warps)
    aligned = centred(warped(fill_gaps(curves, time), warps, time))
    centre = central_curve(aligned, time) if template is None else template
    return np.mean((aligned - fit_shapes(aligned, centre)[0]) ** 2, axis=(0, 1)) / aligned.var()


def _too_detailed(curves: Floats, aligner: Aligner, rough: float) -> bool:
    """Whether even the finest spline would remove more signal than noise, as from a spectrum."""
    if len(aligner.time) <= MAX_BASIS or aligner.dof is None:
        return False
    return bool(np.nanmean((curves - aligner.resample(curves, aligner.time)) ** 2) > 2 * rough)


def _first_guess(
    curves: Floats, share: float, base: Aligner, auto: Auto, earlier: Aligner | None = None
) -> Aligner:
    """Return `base` with its `auto` settings guessed from the `share` of noise in the variance."""
    guess = earlier or base
    if auto.penalty:
        # In simulations the best penalty is about ten times the noise's relative size.
        guess = replace(guess, penalty=max(min(10 * np.sqrt(share), 1e3 * share), MIN_PENALTY))
    n_seen = np.median(np.count_nonzero(~np.isnan(curves), axis=-1).max(axis=1))
    if auto.smoothing and guess.dof is None and share > CLEAN and n_seen >= 2 * MIN_DOF:
        guess = guess.smoothing(MIN_DOF)
        assert guess.smoother is not None
        dof = guess.smoother.best_dof(fill_gaps(curves, base.time).reshape(-1, len(base.time)))[0]
        guess = guess.smoothing(max(float(min(dof, n_seen)), MIN_DOF))
    return guess


def _steps(aligner: Aligner, setting: str, direction: int) -> Iterator[Aligner]:
    """Yield ever safer settings (a larger penalty, or more smoothing), or ever freer ones if -1."""
    if setting == "penalty":
        factor, low, high = PENALTY_STEP**direction, MIN_PENALTY, MAX_PENALTY
    else:
        factor, low, high = DOF_STEP**-direction, MIN_DOF, min(len(aligner.time), MAX_BASIS)
    value = getattr(aligner, setting)
    while low <= (value := value * factor) <= high:
        yield replace(aligner, **{setting: value})
