"""Smooth components found one after another, each with its own λ."""

import numpy as np

from boldwarp._utils.parallel import progress
from boldwarp._utils.validation import Floats, Ints
from boldwarp.fpca.rank_one import ROUGH, Alternating, Component, Reduced
from boldwarp.fpca.smoother import MeshSmoother

# Past this many samples, two n x n matrices per λ would take gigabytes.
_MOST_REDUCED = 4000
_MOST_REFILLS = 50


def smooth_components(
    centred: Floats, seen: Floats | None, smoother: MeshSmoother, wanted: int, folds: list[Ints]
) -> tuple[list[Component], Floats]:
    """Return up to `wanted` components, and what gaps have biased the columns' means by.

    `seen` is 0 at gaps and 1 elsewhere, or None. λ is chosen over `folds`, or without any by GCV.
    """
    scale = np.linalg.norm(centred)
    centred = centred / scale
    fits, found = _fits(centred, seen, smoother), list[Component]()
    for _ in progress(range(wanted), "Components"):
        if found:
            fits.deflate(found[-1])
        if np.linalg.norm(fits.residual) < 1e-6:
            break
        found.append(_select(fits, folds))
    if seen is None:
        return found, np.zeros(centred.shape[1])
    found, offset = _refill(centred, seen > 0, smoother, found)
    return found, offset * scale


def _fits(centred: Floats, seen: Floats | None, smoother: MeshSmoother) -> Reduced | Alternating:
    if seen is not None:  # roughly, since `_refill` finishes the job
        return Alternating(centred.copy(), seen, smoother, ROUGH)
    if len(centred) > np.clip(centred.shape[1], 500, _MOST_REDUCED):
        return Alternating(centred.copy(), np.ones(centred.shape), smoother)
    return Reduced(centred.copy(), smoother)


def _select(fits: Reduced | Alternating, folds: list[Ints]) -> Component:
    smoothest = len(fits.smoother.grid) - 1
    if smoothest == 0:
        return fits.fit(0)
    if folds:
        gains = fits.validation_gains(folds)
        # In white noise every λ gains one vertex's variance, give or take √(2 / n) of it. An
        # unsmoothed winner of that lottery would claim 1 / n of the total, above real components.
        variance = np.sum(fits.residual**2) / np.count_nonzero(fits.residual)  # gaps are zero
        chance = variance * (1 + 4 * np.sqrt(2 / len(fits.residual)))
        return fits.fit(int(np.argmax(gains)) if gains.max() > chance else smoothest)
    # Judging each λ on its own scores would reward a heavy one for finding a weak, smooth pattern.
    level, tried = 0, {}
    while level not in tried:
        tried[level] = fits.fit(level)
        level = int(np.argmin(fits.smoother.gcv(tried[level].rough)))
    return tried[level]


def _refill(
    centred: Floats, seen: np.ndarray, smoother: MeshSmoother, found: list[Component]
) -> tuple[list[Component], Floats]:
    """Fill the gaps from all components, and refit them and the mean, until nothing changes.

    Among the samples observed at a vertex, the scores are neither centred nor uncorrelated. Without
    this, the outlines of the gaps would show in the mean and in the weaker components.
    """
    filled, offset = centred, np.zeros(centred.shape[1])
    for _ in progress(range(_MOST_REFILLS), "Filling gaps"):
        model = np.transpose([c.scores for c in found]) @ np.array([c.function for c in found])
        offset = np.mean(centred - model, axis=0, where=seen)
        previous, filled = filled, np.where(seen, centred, offset + model)
        noise = np.linalg.norm(filled - offset - model)
        if np.linalg.norm(filled - previous) < 1e-4 + 5e-4 * noise:
            break
        fits = _fits(filled - filled.mean(axis=0), None, smoother)
        for k, component in enumerate(found):
            if k:
                fits.deflate(found[k - 1])
            found[k] = fits.fit(component.level)
    return found, offset
