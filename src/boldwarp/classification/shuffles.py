"""Labellings that are as likely as the true one, if the curves say nothing of the class.

`odds` is each sample's log-probability of each class given its covariates, (n_samples, n_classes).
Labellings are drawn in proportion to it, so they follow the covariates as closely as the true one
does (the conditional permutation test of Berrett et al., 2020).
"""

import numpy as np

from boldwarp._utils.validation import Floats, Ints

_SWEEPS = 50


def exchanged(
    codes: Ints, units: Ints, strata: Ints, odds: Floats, count: int, rng: np.random.Generator
) -> Ints:
    """Return `count` labellings in which whole `units` trade classes within their `strata`."""
    first = np.unique(units, return_index=True)[1]
    totals = np.zeros((first.size, odds.shape[1]))
    np.add.at(totals, units, odds)
    # A unit has one label, however many samples it has.
    odds, strata = totals / np.bincount(units)[:, None], strata[first]
    # Chains that fan out from one hub are exchangeable with the truth, mixed or not.
    hub = _swapped(codes[first][None], strata, odds, rng)
    return _swapped(hub.repeat(count, axis=0), strata, odds, rng)[:, units]


def _swapped(labels: Ints, strata: Ints, odds: Floats, rng: np.random.Generator) -> Ints:
    rows, ordered = np.arange(len(labels))[:, None], np.sort(strata)
    ranks = np.arange(strata.size) - np.searchsorted(ordered, ordered)
    firsts = np.flatnonzero((ranks[:-1] % 2 == 0) & (ordered[:-1] == ordered[1:]))
    for _ in range(_SWEEPS):
        order = np.argsort(strata + rng.random(labels.shape), axis=1)
        i, j = order[:, firsts], order[:, firsts + 1]
        a, b = labels[rows, i], labels[rows, j]
        swap = odds[i, b] + odds[j, a] - odds[i, a] - odds[j, b] > rng.logistic(size=a.shape)
        labels[rows, i], labels[rows, j] = np.where(swap, b, a), np.where(swap, a, b)
    return labels


def rotated(
    codes: Ints, segments: list[Ints], odds: Floats, count: int, rng: np.random.Generator
) -> Ints:
    """Return `count` labellings, in which each segment's sequence of classes is turned in a circle.

    The sequence keeps its blocks or its alternation, and so meets slow noise as the true one does.
    """
    labellings = np.empty((count, len(codes)), int)
    for rows in segments:
        turns = np.lib.stride_tricks.sliding_window_view(np.tile(codes[rows], 2), len(rows))[:-1]
        likelihoods = odds[rows, turns].sum(axis=1)
        labellings[:, rows] = turns[(likelihoods + rng.gumbel(size=(count, len(rows)))).argmax(1)]
    return labellings
