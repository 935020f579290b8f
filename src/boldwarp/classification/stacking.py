"""One calibrated score from the held-out scores of several views (Wolpert, 1992; Breiman, 1996)."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln, softmax

from boldwarp._utils.validation import Floats, Ints

_SEATS = 4  # on a committee, whose score is the sum of its members'; a view may hold several
_SLOPE_PENALTY = 0.3  # keeps probabilities short of 0 and 1 when no held-out sample is wrong
_CHANCE = 4.0  # about the deviance that ten useless views explain between them


@dataclass(frozen=True)
class Stack:
    """Log-probabilities are intercepts + Σ slopes_v · scores_v. `shares` add up to 1."""

    slopes: Floats
    intercepts: Floats
    shares: Floats

    def __call__(self, scores: Floats) -> Floats:
        return self.intercepts + np.tensordot(self.slopes, scores, 1)


def fit_stack(
    scores: Floats,
    indicators: Floats,
    targets: Floats,
    groups: Ints,
    credit: tuple[float, ...],
    equal_priors: bool,
) -> Stack:
    """Weigh held-out `scores`, (n_views, n_samples, n_classes), to predict class `indicators`.

    `targets` are the indicators less what covariates explain. The weights are a posterior mean:
    every committee of views counts by how well it fits them, under a Dirichlet prior with
    parameters `credit`. So a clear winner takes all, and doubt gives an average, not a guess.
    Logistic regression then makes probabilities of the sum, which are drawn towards the priors as
    far as chance could explain the fit.
    """
    targets = targets / (targets.std() + 1e-9)
    scales = np.sqrt((scores**2).mean(axis=(1, 2)))
    gains = np.divide(1.0, scales, out=np.zeros_like(scales), where=scales > 1e-7)
    flat = scores.reshape(len(scores), -1) * gains[:, None]
    correlations = flat @ targets.ravel() / targets.size
    best = correlations.argmax()
    residuals = targets - correlations[best] * flat[best].reshape(targets.shape)
    n_effective = len(targets) / _design_effect(residuals, groups)

    seats, log_prior = _committees(credit)
    spreads = np.sqrt((seats @ (flat @ flat.T / targets.size) * seats).sum(axis=1) + 1e-9)
    fits = (seats @ correlations / spreads).clip(0, 0.9999)
    weights = softmax(log_prior - n_effective / 2 * np.log1p(-(fits**2))) / spreads @ seats
    weights /= (weights @ flat).std() + 1e-9
    combined = (weights @ flat).reshape(targets.shape)

    frequencies = indicators.mean(axis=0)
    priors = _priors(frequencies, 0.0 if equal_priors else n_effective)
    counts = indicators * priors / frequencies * n_effective / len(targets)
    slope, shifts = _calibrate(combined, counts, np.log(priors))
    explained = min(max((combined * targets).mean(), 1e-3) ** 2, 0.999)
    trust = max(1 + _CHANCE / (n_effective * np.log1p(-explained)), 0.1)
    slopes = trust * slope * weights * gains
    return Stack(slopes, np.log(priors) + trust * shifts, weights / weights.sum())


@lru_cache
def _committees(credit: tuple[float, ...]) -> tuple[Floats, Floats]:
    """The seats of each view on every committee, and the committees' log prior probabilities."""
    members = combinations_with_replacement(range(len(credit)), _SEATS)
    seats = np.eye(len(credit))[np.array(list(members))].sum(axis=1)
    return seats, (gammaln(seats + credit) - gammaln(seats + 1)).sum(axis=1)


def _priors(frequencies: Floats, n_samples: float) -> Floats:
    """The frequencies, drawn towards equal as far as chance could explain their difference.

    Otherwise a faint signal is outvoted by one sample more of one class.
    """
    size = frequencies.size
    chi_square = n_samples * size * ((frequencies - 1 / size) ** 2).sum()
    kept = max(1 - 2 * (size - 1) / (chi_square + 1e-9), 0.0)
    return kept * frequencies + (1 - kept) / size


def _design_effect(residuals: Floats, groups: Ints) -> float:
    """How many samples count as one, because those of a group err together (Kish, 1965)."""
    sums = np.zeros((groups.max() + 1, residuals.shape[1]))
    np.add.at(sums, groups, residuals)
    return max(float((sums**2).sum() / ((residuals**2).sum() + 1e-100)), 1.0)


def _calibrate(scores: Floats, counts: Floats, prior: Floats) -> tuple[float, Floats]:
    """Return the slope on `scores`, and each class's shift from its log `prior`.

    `counts` has each sample's weight in the column of its class.
    """
    penalties = np.r_[_SLOPE_PENALTY, np.ones(prior.size)]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        logits = prior + parameters[1:] + parameters[0] * scores
        logits -= np.logaddexp.reduce(logits, axis=1, keepdims=True)
        excess = np.exp(logits) * counts.sum(axis=1, keepdims=True) - counts
        gradient = np.append((excess * scores).sum(), excess.sum(axis=0))
        value = penalties @ parameters**2 / 2 - (logits * counts).sum()
        return value, gradient + penalties * parameters

    bounds = [(0.1, None)] + [(None, None)] * prior.size
    found = minimize(loss, np.eye(penalties.size)[0], jac=True, bounds=bounds, method="L-BFGS-B").x
    return found[0], found[1:]
