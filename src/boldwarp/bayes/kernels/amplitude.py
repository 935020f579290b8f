"""A curve's offset, its loading on the shared noise, and its gain. Given a warp they are Gaussian.

A shift of a falling curve looks like a change of gain, so a warp moves with all three integrated
out. Their priors are standard normal, N(0, LOADING_RATIO^2 variance) and half-normal.
"""

import math

from numpy.random import Generator

from boldwarp._utils.validation import Floats
from boldwarp.bayes.kernels.geometry import DATA, ERROR, LEVEL, SHAPE, SHARED, VALUE
from boldwarp.bayes.kernels.jit import inner
from boldwarp.bayes.kernels.likelihood import whiten
from boldwarp.bayes.state import LOADING_RATIO, Model, State

Triple = tuple[float, float, float]


@inner
def fill_regressors(model: Model, state: State, i: int, work: Floats) -> None:
    """Fill in what no warp changes: the whitened curve and constant, and the shared noise."""
    whitening = state.whitening[i]
    for t in range(work.shape[1]):
        work[LEVEL, t] = 1.0
        work[SHARED, t] = state.factor[t] if whitening[0, t] > 0.0 else 0.0
    whiten(work[LEVEL], whitening, work[LEVEL])
    whiten(model.curves[i], whitening, work[DATA])


@inner
def _normal_equations(
    state: State, i: int, weight: float, work: Floats
) -> tuple[Triple, Triple, Triple, float]:
    """Return the Cholesky factor L, on and below its diagonal; L^-1 (right side); and the rest."""
    whiten(work[VALUE], state.whitening[i], work[SHAPE])
    ll = ls = lv = ss = sv = vv = ly = sy = vy = yy = 0.0
    for t in range(work.shape[1]):
        level, shared, value, y = work[LEVEL, t], work[SHARED, t], work[SHAPE, t], work[DATA, t]
        ll, ls, lv = ll + level * level, ls + level * shared, lv + level * value
        ss, sv, vv = ss + shared * shared, sv + shared * value, vv + value * value
        ly, sy, vy, yy = ly + level * y, sy + shared * y, vy + value * y, yy + y * y
    first = math.sqrt(1.0 + weight * ll)
    a, b = weight * ls / first, weight * lv / first
    second = math.sqrt(1.0 / (LOADING_RATIO**2 * state.variance[i]) + weight * ss - a * a)
    c = (weight * sv - a * b) / second
    third = math.sqrt(1.0 + weight * vv - b * b - c * c)
    z1 = weight * ly / first
    z2 = (weight * sy - a * z1) / second
    z3 = (weight * vy - b * z1 - c * z2) / third
    return (first, second, third), (a, b, c), (z1, z2, z3), weight * yy - z1**2 - z2**2 - z3**2


@inner
def _set(state: State, i: int, diagonal: Triple, below: Triple, z: Triple, work: Floats) -> None:
    """Solve L' (offset, loading, gain) = z, and fill in the innovations that they leave."""
    gain = state.gain[i] = z[2] / diagonal[2]
    loading = state.loading[i] = (z[1] - below[2] * gain) / diagonal[1]
    offset = state.offset[i] = (z[0] - below[0] * loading - below[1] * gain) / diagonal[0]
    for t in range(work.shape[1]):
        fitted = offset * work[LEVEL, t] + loading * work[SHARED, t] + gain * work[SHAPE, t]
        work[ERROR, t] = work[DATA, t] - fitted


@inner
def integrate_amplitude(state: State, i: int, weight: float, work: Floats) -> float:
    """Return the energy of the warp in `work`, and set the three to their means under it."""
    diagonal, below, (z1, z2, z3), rest = _normal_equations(state, i, weight, work)
    if z3 > -30.0:  # the log chance that the gain is positive, and how far that moves its mean
        log_chance = math.log(0.5 * math.erfc(-z3 / math.sqrt(2.0)))
        z3 += math.exp(-0.5 * z3**2 - log_chance) / math.sqrt(2.0 * math.pi)
    else:
        log_chance, z3 = -0.5 * z3**2 - math.log(-z3 * math.sqrt(2.0 * math.pi)), -1.0 / z3
    _set(state, i, diagonal, below, (z1, z2, z3), work)
    return 0.5 * rest + math.log(diagonal[2]) - log_chance


@inner
def _positive_normal(mean: float, rng: Generator) -> float:
    """Draw from N(mean, 1), cut at zero (Robert, 1995)."""
    cut = -mean
    rate = 0.5 * (cut + math.sqrt(cut**2 + 4.0))
    while True:
        z = rng.standard_normal() if cut < 0.0 else cut - math.log(rng.random()) / rate
        if z > cut and (cut < 0.0 or math.log(rng.random()) < -0.5 * (z - rate) ** 2):
            return z - cut


@inner
def draw_amplitude(state: State, i: int, weight: float, work: Floats, rng: Generator) -> None:
    """Draw the three together, for the warp in `work`."""
    diagonal, below, (z1, z2, z3), _ = _normal_equations(state, i, weight, work)
    drawn = z1 + rng.standard_normal(), z2 + rng.standard_normal(), _positive_normal(z3, rng)
    _set(state, i, diagonal, below, drawn, work)
