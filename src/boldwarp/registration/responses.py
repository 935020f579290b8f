"""Which sites of a scan respond, and how late.

Most voxels hold only noise. A plain mean of them is no template, and their warps would mean
nothing, so the response is found first, and only the sites that show it are aligned.
"""

import numpy as np
from numpy.typing import NDArray

from boldwarp._utils.validation import Floats, Ints
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.registration.frame import Frame
from boldwarp.registration.matching import discoveries, match
from boldwarp.registration.noise import FALSE_ALARMS, excess_pvalues
from boldwarp.registration.periodic import repeating_part
from boldwarp.registration.scores import standardize
from boldwarp.registration.templates import informative

# Independent noise yields this many discoveries far more rarely than FALSE_ALARMS.
CONFIRMING = 5
# The response is the mean of this share of the sites, within these counts.
CORE_SHARE, CORE_SIZES = 0.02, (10, 200)
SEEDS, POOL = 1000, 5000
WHOLE_BRAIN, MOST_RESPONSES = 5000, 4
# A further response needs this share of the curves, and less than this correlation with others.
LEAST_SHARE, SAME_SHAPE = 0.01, 0.7
# In simulations, no patch of smoothed noise has many more than this times a probe's followers.
STANDS_OUT, PROBES = 3, 7
# Levels of the test of a spectrum: where a period leads one to expect a peak, and for curves that
# were picked for their spectra.
EXPECTED_SPECTRUM, PICKED_SPECTRUM = 0.02, FALSE_ALARMS / 100


def find_responses(curves: Floats, places: Floats, frame: Frame, rng: np.random.Generator) -> Ints:
    """Return which response each curve follows at some allowed lag: 1, 2, ..., or 0 for none.

    A region has one response, its most coherent. A whole brain with no period to go by holds
    several, such as a visual and an auditory one; the next is sought among the curves left over.
    `places` has each curve's coordinates, or NaN where they are not known.
    """
    labels, rows = np.zeros(len(curves), dtype=int), np.flatnonzero(informative(curves))
    units = standardize(fill_gaps(curves[rows], frame.time))
    if len(units) < 2 or not _confirmed(units, frame, rng):
        return labels
    shapes: list[Floats] = []
    pvalues, left = [], np.ones(len(units), dtype=bool)
    for _ in range(MOST_RESPONSES if frame.period is None and len(units) >= WHOLE_BRAIN else 1):
        if (shape := _response(units[left], places[rows[left]], frame, rng)) is None:
            break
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
    if not shapes:
        return labels
    follows = discoveries(np.minimum(len(shapes) * np.min(pvalues, axis=0), 1.0))
    labels[rows] = np.where(follows, 1 + np.argmin(pvalues, axis=0), 0)
    return labels


def _is_among(shape: Floats, shapes: list[Floats], frame: Frame) -> bool:
    return bool(match(np.array(shapes), shape, frame).correlation.max() > SAME_SHAPE)


def _response(
    units: Floats, places: Floats, frame: Frame, rng: np.random.Generator
) -> Floats | None:
    """The shape that the curves share most closely, unless it is only a patch of their noise.

    Neighbouring voxels share noise, above all after smoothing, so every voxel has some followers.
    A response reaches beyond one patch, has a spectrum of its own, or has far more followers.
    """
    shape = _core_shape(units, frame, rng)
    follows = discoveries(match(units, shape, frame).pvalue)
    level = FALSE_ALARMS if frame.period is None else EXPECTED_SPECTRUM
    if not _is_patch(places, follows) or _own_spectrum(units, follows, level):
        return shape
    if follows.sum() >= STANDS_OUT * _patch_size(units[~follows], places[~follows], frame, rng):
        return shape
    # A response may be less coherent than the smoothest patch, but show in its curves' spectra.
    oddest = np.argsort(excess_pvalues(units, units))[: 2 * _core_size(len(units))]
    shape = _core_shape(units[oddest], frame, rng)
    follows = discoveries(match(units, shape, frame).pvalue)
    return shape if _own_spectrum(units, follows, PICKED_SPECTRUM) else None


def _is_patch(places: Floats, follows: NDArray[np.bool_]) -> bool:
    """Whether most followers lie in a ball that holds twice their number of curves."""
    if not follows.any() or np.isnan(places).any():
        return False
    distances = np.linalg.norm(places - np.median(places[follows], axis=0), axis=1)
    return bool(follows[np.argsort(distances)[: 2 * follows.sum()]].sum() > 0.7 * follows.sum())


def _patch_size(units: Floats, places: Floats, frame: Frame, rng: np.random.Generator) -> float:
    """The number of followers that a curve usually has from its neighbours' noise alone."""
    followers = (
        discoveries(match(units, probe, frame).pvalue) for probe in rng.choice(units, PROBES)
    )
    return float(np.median([found.sum() * _is_patch(places, found) for found in followers]))


def _own_spectrum(units: Floats, follows: NDArray[np.bool_], level: float) -> bool:
    """Whether the mean of the followers differs from the rest, or there is no rest to speak of."""
    if np.count_nonzero(~follows) < PROBES:
        return True
    mean = follows @ units
    return bool(excess_pvalues(mean[None], units[~follows])[0] < level)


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
    pool = units[rng.permutation(len(units))[:POOL]]
    if frame.period is not None:
        pool = repeating_part(pool, frame.time, frame.period)
    size = _core_size(len(pool))
    agreement = np.partition(pool[:SEEDS] @ pool.T, -size, axis=1)[:, -size:].sum(axis=1)
    shape, size = pool[agreement.argmax()], _core_size(len(units))
    for _ in range(5):
        shape = units[np.argpartition(units @ shape, -size)[-size:]].mean(axis=0)
        shape = shape if frame.period is None else frame.denoised(shape)
    return frame.denoised(shape)


def _core_size(n_curves: int) -> int:
    return min(int(np.clip(CORE_SHARE * n_curves, *CORE_SIZES)), n_curves)
