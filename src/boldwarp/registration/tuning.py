"""Choose the smoothing and the penalty from the data, so that noise is not aligned."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.bases import MAX_BASIS
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.registration import noise
from boldwarp.registration.aligner import Aligner
from boldwarp.registration.fission import Split
from boldwarp.registration.scores import mean_correlation

# Below this share of noise in the variance, there is nothing to smooth or to search for.
CLEAN = 1e-5
# Fewer curves than this cannot be told from their surrogates, even when free of noise.
FEW_CURVES = 8
SURROGATE_CURVES = 24
PENALTY_STEP, MIN_PENALTY, MAX_PENALTY = 3.0, 1e-6, 100.0
DOF_STEP, MIN_DOF = 1.4, 4.0
CLEAR_GAIN = 2.0  # standard errors by which warping must beat not warping


class Auto(NamedTuple):
    """Which settings are chosen from the data."""

    penalty: bool = False
    smoothing: bool = False


@dataclass(frozen=True)
class Tuning:
    """The chosen settings, where an infinite penalty means no warping, and the evidence for them.

    `search` lists each (degrees of freedom, penalty) tried, with the prediction error it saved.
    """

    aligner: Aligner
    autocorrelation: float = np.nan
    search: list[tuple[float | None, float, float]] = field(default_factory=list)


def has_signal(
    curves: Floats, units: Floats, base: Aligner, auto: Auto, rng: np.random.Generator
) -> bool:
    """Whether `curves` share a signal as they are, or a few standardised ones do once warped."""
    shared = noise.shared_signal_pvalue(fill_gaps(curves, base.time))
    if shared < noise.FALSE_ALARMS:
        return True
    sample = fill_gaps(units, base.time)
    if noise.structure_pvalue(sample) >= noise.FALSE_ALARMS:
        return False
    # They are not AR(1) noise, so weaker evidence will do against noise of a smoother kind.
    if len(sample) < FEW_CURVES or shared < 0.1:
        return True
    guess = _first_guess(units, _noise_share(units, base), base, auto)
    return _beats_surrogates(sample[:SURROGATE_CURVES], guess, rng)


def tune(units: Floats, base: Aligner, auto: Auto, rng: np.random.Generator) -> Tuning:
    """Choose the `auto` settings of `base`, on a few standardised curves."""
    share = _noise_share(units, base)
    best = _first_guess(units, share, base, auto)
    if len(units) < 2 or share <= CLEAN:
        return Tuning(best)
    split = Split(units, best, rng)
    smoothing = auto.smoothing and best.dof is not None
    if smoothing:  # GCV takes autocorrelated noise for signal, and smooths too little
        best = min([best, *_steps(best, "dof", 1)], key=split.smoothing_error)
    if auto.penalty:
        best = _descend(split, best, "penalty")
    if smoothing:
        best = _descend(split, best, "dof")
    if auto.penalty:
        best = _stiffen(split, _descend(split, best, "penalty"))
    return Tuning(best, split.autocorrelation, split.savings())


def _beats_surrogates(curves: Floats, aligner: Aligner, rng: np.random.Generator) -> bool:
    """Whether aligned `curves` agree better, by five standard deviations, than scrambled ones."""

    def agreement(sample: Floats) -> float:
        return -np.log(1 + 1e-12 - mean_correlation(aligner.register(sample)))

    observed, chance = agreement(curves), []
    for _ in range(9):
        chance.append(agreement(noise.scramble(curves, rng)))
        if chance[-1] >= observed:  # none of nine values lies five deviations above their mean
            return False
    return bool(observed > np.mean(chance) + 5 * np.std(chance, ddof=1))


def _noise_share(units: Floats, aligner: Aligner) -> float:
    return float(np.median(noise.noise_variance(units, aligner.time))) * len(aligner.time)


def _first_guess(units: Floats, share: float, base: Aligner, auto: Auto) -> Aligner:
    """Return `base` with its `auto` settings guessed from the `share` of noise in the variance."""
    guess = base
    if auto.penalty:
        # In simulations the best penalty is about ten times the noise's relative size.
        guess = replace(guess, penalty=max(min(10 * np.sqrt(share), 1e3 * share), MIN_PENALTY))
    if auto.smoothing and share > CLEAN and len(base.time) >= 2 * MIN_DOF:
        guess = guess.smoothing(MIN_DOF)
        assert guess.smoother is not None
        dof = guess.smoother.best_dof(fill_gaps(units, base.time))[0]
        guess = guess.smoothing(max(float(dof), MIN_DOF))
    return guess


def _descend(split: Split, start: Aligner, setting: str) -> Aligner:
    """Step to safer settings while the error falls, or else to freer ones while it clearly does."""
    safer = next(_steps(start, setting, 1), None)
    loss = np.inf if safer is None else split.advantage(start, safer)
    # Near its least the error is convex, so a freer step gains at most what a safer one loses.
    if 0 <= loss < 1:
        return start
    direction, needed = (1, 0.0) if loss < 0 else (-1, 1.0)
    best = start
    for trial in _steps(start, setting, direction):
        if split.advantage(trial, best) <= needed:
            break
        best = trial
    return best


def _stiffen(split: Split, best: Aligner) -> Aligner:
    """Return the largest penalty that predicts as well as `best`, to within a standard error."""
    steps = takewhile(lambda trial: split.advantage(best, trial) < 1, _steps(best, "penalty", 1))
    chosen, unwarped = [best, *steps][-1], replace(best, penalty=np.inf)
    helps = max(split.advantage(aligner, unwarped) for aligner in (best, chosen)) > CLEAR_GAIN
    return chosen if helps else unwarped


def _steps(aligner: Aligner, setting: str, direction: int) -> Iterator[Aligner]:
    """Yield ever safer settings (a larger penalty, or more smoothing), or ever freer ones if -1."""
    if setting == "penalty":
        factor, low, high = PENALTY_STEP**direction, 1e-4, MAX_PENALTY
    else:
        factor, low, high = DOF_STEP**-direction, MIN_DOF, min(len(aligner.time), MAX_BASIS)
    value = getattr(aligner, setting)
    while low <= (value := value * factor) <= high:
        yield replace(aligner, **{setting: value})
