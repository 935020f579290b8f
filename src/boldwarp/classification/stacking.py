"""One calibrated score from the held-out scores of several views (Wolpert, 1992; Breiman, 1996)."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, nnls

from boldwarp._utils.validation import Floats, Ints

_RIDGE = 0.2  # spreads the weight over views that do equally well
_SLOPE_PENALTY = 0.3  # keeps probabilities short of 0 and 1 when no held-out sample is wrong
_CHANCE = 6.0  # about the deviance that a dozen useless views explain between them


@dataclass(frozen=True)
class Stack:
    """Log-probabilities are intercepts + Σ slopes_v · scores_v. `shares` add up to 1."""

    slopes: Floats
    intercepts: Floats
    shares: Floats

    def __call__(self, scores: Floats) -> Floats:
        return self.intercepts + np.tensordot(self.slopes, scores, 1)


def fit_stack(scores: Floats, codes: Ints, groups: Ints, equal_priors: bool) -> Stack:
    """Weigh held-out `scores`, (n_views, n_samples, n_classes), to predict the classes `codes`.

    Non-negative least squares chooses the weights, after one standard error is taken off each
    view's correlation with the classes. Logistic regression then makes probabilities of the sum,
    which are drawn towards the priors as far as chance could explain the fit.
    """
    indicators = np.eye(scores.shape[2])[codes]
    targets = indicators - indicators.mean(axis=0)
    targets /= targets.std()
    scales = np.sqrt((scores**2).mean(axis=(1, 2))) + 1e-100
    flat = scores.reshape(len(scores), -1) / scales[:, None]
    correlations = flat @ targets.ravel() / targets.size
    best = correlations.argmax()
    residuals = targets - correlations[best] * flat[best].reshape(targets.shape)
    n_effective = len(codes) / _design_effect(residuals, groups)
    error = np.sqrt((residuals**2).mean() / n_effective)

    root = np.linalg.cholesky(flat @ flat.T / targets.size + _RIDGE * np.eye(len(flat)))
    weights = nnls(root.T, np.linalg.solve(root, correlations - error))[0]
    weights[best] += 1e-3
    weights /= (weights @ flat).std() + 1e-100
    combined = (weights @ flat).reshape(targets.shape)

    frequencies = indicators.mean(axis=0)
    priors = np.full(frequencies.size, 1 / frequencies.size) if equal_priors else frequencies
    counts = indicators * priors / frequencies * n_effective / len(codes)
    slope, shifts = _calibrate(combined, counts, np.log(priors))
    explained = min(max((combined * targets).mean(), 1e-3) ** 2, 0.999)
    deviance = -n_effective * np.log1p(-explained)
    trust = max(1 - _CHANCE / deviance, 0.05)
    intercepts = np.log(priors) + trust * shifts
    slopes = np.where(scales > 1e-12, trust * slope * weights / scales, 0.0)
    return Stack(slopes, intercepts, weights / weights.sum())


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

    bounds = [(1e-3, None)] + [(None, None)] * prior.size
    found = minimize(loss, np.eye(penalties.size)[0], jac=True, bounds=bounds, method="L-BFGS-B").x
    return found[0], found[1:]
