"""Which sites of a scan respond, and how late.

Most voxels hold only noise. A plain mean of them is no template, and their warps would mean
nothing, so the response is found first, and only the sites that show it are aligned.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from boldwarp.interpolation import fill_gaps, interpolate_cubic
from boldwarp.registration.frame import Frame
from boldwarp.registration.model import informative
from boldwarp.registration.noise import FALSE_ALARMS, ResidualNoise
from boldwarp.registration.periodic import repeating_part
from boldwarp.registration.scores import standardize
from boldwarp.validation import Floats, Ints

FALSE_DISCOVERY_RATE = 0.05
# Independent noise yields this many discoveries far more rarely than FALSE_ALARMS.
CONFIRMING = 5
# The response is the mean of this share of the sites, within these counts.
CORE_SHARE, CORE_SIZES = 0.02, (10, 200)
SEEDS, POOL, MOST_SCORES = 1000, 5000, 5_000_000
WHOLE_BRAIN, MOST_RESPONSES = 5000, 4
# A further response needs this share of the curves, and less than this correlation with others.
LEAST_SHARE, SAME_SHAPE = 0.01, 0.7


@dataclass(frozen=True)
class Match:
    """For each curve, the `lag` behind a shape, its standard `error`, and the fit at that lag.

    `pvalue` tests for a positive correlation at some lag, against AR(1) noise.
    """

    lag: Floats
    error: Floats
    correlation: Floats
    pvalue: Floats


def find_responses(curves: Floats, frame: Frame, rng: np.random.Generator) -> Ints:
    """Return which response each curve follows at some allowed lag: 1, 2, ..., or 0 for none.

    A region has one response, its most coherent. A whole brain with no period to go by holds
    several, such as a visual and an auditory one; the next is sought among the curves left over.
    """
    labels, rows = np.zeros(len(curves), dtype=int), np.flatnonzero(informative(curves))
    units = standardize(fill_gaps(curves[rows], frame.time))
    if len(units) < 2 or not _confirmed(units, frame, rng):
        return labels
    shapes: list[Floats] = []
    pvalues, left = [], np.ones(len(units), dtype=bool)
    for _ in range(MOST_RESPONSES if frame.period is None and len(units) >= WHOLE_BRAIN else 1):
        shape = _core_shape(units[left], frame, rng)
        found = match(units, shape, frame).pvalue
        new = left & discoveries(found)
        # A later copy of a known response must not become a template: that would hide its delay.
        if shapes and (new.mean() < LEAST_SHARE or _is_among(shape, shapes, frame)):
            break
        shapes.append(shape)
        pvalues.append(found)
        left &= ~new
        if left.mean() < LEAST_SHARE:
            break
    follows = discoveries(np.minimum(len(shapes) * np.min(pvalues, axis=0), 1.0))
    labels[rows] = np.where(follows, 1 + np.argmin(pvalues, axis=0), 0)
    return labels


def match(curves: Floats, shape: Floats, frame: Frame) -> Match:
    """Slide `shape` along each complete curve, within `frame.max_shift`, to its best fit."""
    time, n_times = frame.time, len(frame.time)
    step = float(np.ptp(time)) / (n_times - 1)
    reach = min(np.inf if frame.max_shift is None else frame.max_shift, frame.length / 2)
    spacing = min(step / 4, max(reach, 1e-3 * step) / 2)
    lags = spacing * np.arange(-int(reach / spacing) - 1, int(reach / spacing) + 2)
    at = np.clip(frame.wrap(time - lags[:, None]), time[0], time[-1])
    units, shapes = standardize(curves), standardize(shape)
    lagged = standardize(interpolate_cubic(at.ravel(), time, shapes).reshape(at.shape))
    chunks = np.array_split(units, 1 + len(units) * len(lags) // MOST_SCORES)
    best = 1 + np.concatenate([(chunk @ lagged[1:-1].T).argmax(axis=1) for chunk in chunks])
    low, peak, high = (np.einsum("ij,ij->i", units, lagged[best + k]) for k in (-1, 0, 1))
    offset = np.clip((high - low) / np.maximum(2 * (2 * peak - low - high), 1e-300), -0.5, 0.5)

    noise = ResidualNoise.fit(units - peak[:, None] * lagged[best])
    slope = np.gradient(shapes, time)
    t, dof = peak / np.sqrt(noise.variance_along(shapes)), noise.dof_along(shapes)
    # Rice's formula adds the chance that noise crosses this level anywhere among the lags.
    crossings = reach * np.linalg.norm(slope) / np.pi * (1 + t**2 / dof) ** ((1 - dof) / 2)
    pvalue = np.minimum(stdtr(dof, -t) + crossings, 1.0)
    # A best lag at the limit is no peak: the curve is inverted, or later than is allowed.
    pvalue[peak < np.maximum(low, high)] = 1.0
    steepness = np.maximum(peak * (slope @ slope), 1e-300)
    error = np.sqrt(noise.variance_along(slope)) / steepness
    return Match(lags[best] + spacing * offset, error, peak, pvalue)


def discoveries(pvalues: Floats, rate: float = FALSE_DISCOVERY_RATE) -> NDArray[np.bool_]:
    """Return which tests the Benjamini-Hochberg procedure rejects."""
    from scipy.stats import false_discovery_control  # slow to import, and tables never need it

    return false_discovery_control(pvalues) <= rate


def _is_among(shape: Floats, shapes: list[Floats], frame: Frame) -> bool:
    return bool(match(np.array(shapes), shape, frame).correlation.max() > SAME_SHAPE)


def _confirmed(units: Floats, frame: Frame, rng: np.random.Generator) -> bool:
    """Whether a shape found in one half of the curves is then seen in the other.

    It may show strongly in one curve, or weakly in several. Enough noise curves always hold a
    few that agree, but those cannot pass this test.
    """
    halves = np.array_split(rng.permutation(len(units)), 2)
    tests = (
        match(units[other], _core_shape(units[one], frame, rng), frame)
        for one, other in (halves, halves[::-1])
    )
    return any(
        discoveries(test.pvalue, FALSE_ALARMS).any() or discoveries(test.pvalue).sum() >= CONFIRMING
        for test in tests
    )


def _core_shape(units: Floats, frame: Frame, rng: np.random.Generator) -> Floats:
    """The mean of the few curves that agree best with one another."""

    def core_size(n: int) -> int:
        return min(int(np.clip(CORE_SHARE * n, *CORE_SIZES)), n)

    pool = units[rng.permutation(len(units))[:POOL]]
    if frame.period is not None:
        pool = repeating_part(pool, frame.time, frame.period)
    size = core_size(len(pool))
    agreement = np.partition(pool[:SEEDS] @ pool.T, -size, axis=1)[:, -size:].sum(axis=1)
    shape, size = pool[agreement.argmax()], core_size(len(units))
    for _ in range(5):
        shape = units[np.argpartition(units @ shape, -size)[-size:]].mean(axis=0)
        shape = shape if frame.period is None else frame.denoised(shape)
    return frame.denoised(shape)
