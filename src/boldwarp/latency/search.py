"""The first guess at each site's delay: the peak of its likelihood, helped by its neighbours'."""

from collections.abc import Sequence

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.latency.car import Neighbours
from boldwarp.latency.references import Reference
from boldwarp.latency.whitening import Block
from boldwarp.stats.lags import lag_grid, peak

_PHASE = 0.3  # radians between the lags that are tried
# In units of squared z: the most that one site's vote is worth, and the doubt in a negative
# response.
_FULL_VOTE, _NEGATIVE = 16.0, 3.0
_VOTES = 3.0  # the weight of the neighbours' mean vote against a site's own evidence


def directions(block: Block, reference: Reference, condition: int, lags: Floats) -> Floats:
    """Return the weights on a block's design that give a condition's z at each of `lags`.

    They have length 1, and are blind to the other conditions at about their usual delay.
    """
    n_conditions, n_basis = len(reference.table), reference.table.shape[-1]
    at = np.tile(np.r_[0.0, lags][:, None], n_conditions)
    entries = reference.weights(at, np.zeros_like(at))[0]
    placed = np.eye(n_conditions)[:, None, :, None]
    own = (placed[condition] * entries[1:, condition, 0, None]).reshape(len(lags), -1)
    others = np.delete(placed * entries[0, :, :2, None], condition, axis=0)
    others = others.reshape(-1, n_conditions * n_basis)
    overlap = others @ block.gram
    own = own - own @ overlap.T @ np.linalg.pinv(overlap @ others.T, 1e-9, hermitian=True) @ others
    sizes = np.sqrt(np.maximum(np.sum(own @ block.gram * own, axis=1), 0))
    return own / np.where(sizes > 0, sizes, np.inf)[:, None]


def tried(reference: Reference) -> Floats:
    """Return the delays that are tried."""
    return lag_grid(reference.reach, min(_PHASE / reference.pace, reference.reach / 3))


def first_delays(
    blocks: Sequence[Block],
    reference: Reference,
    offsets: Floats,
    noise: Floats,
    neighbours: Neighbours,
) -> Floats:
    """Return a delay for each site and condition, given each site's `noise` variance."""
    delays = tried(reference)
    spacing, n_delays = delays[1] - delays[0], len(delays)
    shifts = np.rint(offsets / spacing).astype(int)
    margin = np.abs(shifts).max()
    lags = spacing * (np.arange(n_delays + 2 * margin) - n_delays // 2 - margin)
    found = np.empty((len(offsets), len(reference.conditions)))
    for condition in range(found.shape[1]):
        evidence = np.empty((len(offsets), n_delays), np.float32)
        for block in blocks:
            z = block.scores @ directions(block, reference, condition, lags).T
            z = np.take_along_axis(z, margin - shifts[block.sites, None] + np.arange(n_delays), 1)
            squared = z**2 / noise[block.sites, None]
            inverted = np.maximum(squared - _NEGATIVE, 0) if reference.negative else 0
            evidence[block.sites] = np.where(z > 0, squared, inverted)
        votes = evidence * (_FULL_VOTE / np.maximum(evidence.max(axis=1), _FULL_VOTE))[:, None]
        # Delays that many sites favour are the more likely for a site that cannot tell.
        favoured = np.mean(np.exp((votes - _FULL_VOTE) / 2), axis=0, dtype=float)
        evidence += 2 * np.log(favoured * reference.plausibility(delays))
        if neighbours.any:
            evidence += _VOTES * neighbours.mean(votes)
        found[:, condition] = peak(evidence, delays)[0] + offsets - spacing * shifts
    return found.clip(-reference.reach, reference.reach)
