"""Rank-normalised split R-hat and bulk effective sample size (Vehtari et al., 2021).

These are ArviZ's definitions, and tests compare the two. ArviZ takes seconds to import and loops
over quantities in Python, while a chain checks thousands of them after each stage.
"""

import numpy as np
from scipy import fft, special

from boldwarp._utils.validation import Floats

_BLOCK = 256


def rhat_and_ess(draws: Floats) -> tuple[Floats, Floats]:
    """Return both for each quantity in `draws` (n_chains, n_draws, ...); NaN for a constant one.

    >>> rhat, ess = rhat_and_ess(np.random.default_rng(0).normal(size=(4, 1000)))
    >>> bool(rhat < 1.01), bool(ess > 3000)
    (True, True)
    """
    n_chains, n_draws = draws.shape[:2]
    half, columns = n_draws // 2, draws.reshape(n_chains, n_draws, -1)
    rhat, ess = np.full((2, columns.shape[2]), np.nan)
    for start in range(0, columns.shape[2], _BLOCK):
        block = columns[..., start : start + _BLOCK]
        split = np.concatenate([block[:, :half], block[:, -half:]]).transpose(2, 0, 1)
        varying = np.flatnonzero(np.ptp(split, axis=(1, 2)) > 0)
        pooled = split[varying].reshape(-1, 2 * n_chains * half).astype(float)
        folded = np.abs(pooled - np.median(pooled, axis=1, keepdims=True))
        bulk, tails = (_normal_scores(x).reshape(-1, 2 * n_chains, half) for x in (pooled, folded))
        with np.errstate(divide="ignore", invalid="ignore"):  # a chain that never moved
            rhat[start + varying] = np.fmax(_rhat(bulk), _rhat(tails))
        ess[start + varying] = _ess(bulk)
    return rhat.reshape(draws.shape[2:]), ess.reshape(draws.shape[2:])


def _normal_scores(values: Floats) -> Floats:
    """Replace each row by the normal quantiles of its ranks. Ties share their mean rank."""
    n, order = values.shape[1], np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    firsts = np.flatnonzero(np.diff(ordered, axis=1, prepend=-np.inf))
    ties = np.diff(firsts, append=values.size)
    quantiles = special.ndtri((np.arange(2 * n) / 2 + 5 / 8) / (n + 1 / 4))
    scores = np.empty(values.shape)
    ranked = np.repeat(quantiles[2 * (firsts % n) + ties - 1], ties)
    np.put_along_axis(scores, order, ranked.reshape(values.shape), axis=1)
    return scores


def _rhat(chains: Floats) -> Floats:
    within, between = chains.var(axis=2, ddof=1).mean(axis=1), chains.mean(axis=2).var(1, ddof=1)
    return np.sqrt(1 - 1 / chains.shape[2] + between / within)


def _ess(chains: Floats) -> Floats:
    """Sum the autocorrelations by Geyer's (1992) initial monotone sequence."""
    n, means = chains.shape[2], chains.mean(axis=2, keepdims=True)
    length = fft.next_fast_len(2 * n, real=True)
    spectra = fft.rfft(chains - means, length)
    covariance = fft.irfft((spectra.real**2 + spectra.imag**2).mean(axis=1), length)[:, :n] / n
    total = covariance[:, :1] + means.var(axis=1, ddof=1)
    correlation = 1 - (covariance[:, :1] * n / (n - 1) - covariance) / total
    correlation[:, 0] = 1.0
    pairs = correlation[:, : (n - 1) // 2 * 2].reshape(len(chains), (n - 1) // 2, 2)
    sums = np.minimum.accumulate(pairs.sum(axis=2), axis=1)[:, :-1]
    last = pairs[np.arange(len(chains)), (sums > 0).sum(axis=1), 0]
    size = n * chains.shape[1]
    time = 2 * np.maximum(sums, 0).sum(axis=1) - 1 + np.maximum(last, 0)
    return size / np.maximum(time, 1 / np.log10(size))
