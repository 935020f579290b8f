"""References that are learned from the scan: its shared slow signal, or the shape of one cycle."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from scipy import sparse
from scipy.ndimage import median_filter

from boldwarp._utils.validation import Floats
from boldwarp.latency.car import Neighbours
from boldwarp.latency.runs import Run
from boldwarp.stats.lags import delayed, lag_grid, peak
from boldwarp.stats.pvalues import benjamini_hochberg
from boldwarp.stats.spectra import band_of, from_cosines, smooth_spectrum, span, to_cosines

# Blood carries little that is faster than this many hertz. Pulse and breath are, and reach all
# sites at once, so they would pull delays to zero.
SLOW = 0.15
SHORTEST_PERIOD = 14.0  # seconds; breathing and vasomotion repeat faster than any block design

_ROUNDS, _MOST_HARMONICS, _CYCLE_POINTS = 5, 12, 200
_HARMONIC_LEVEL, _PERIOD_LEVEL = 0.002, 0.005
_NEARBY = np.linspace(-0.5, 0.5, 11)  # cycles in a run, to refine a period
_FEWEST_SITES = 10  # from which a cycle is learned
_MOST_SITES = 20_000  # that are searched for a period


def slow_signal(
    curves: Sequence[Floats], runs: Sequence[Run], neighbours: Neighbours, reach: float
) -> list[Floats]:
    """Return, for each run, the slow signal that its cleaned `curves` share at their own lags."""

    def low_passed(means: Sequence[Floats]) -> list[Floats]:
        return [slower_than(SLOW, mean, run.step) for mean, run in zip(means, runs, strict=True)]

    start = low_passed([own.mean(axis=0, dtype=float) for own in curves])
    signals = low_passed(_aligned_means(curves, runs, neighbours, reach, None, start, low_passed))
    size = np.concatenate(signals).std() or 1.0
    return [signal / size for signal in signals]


def slower_than(frequency: float, values: Floats, step: float) -> Floats:
    """Return evenly spaced `values` without their faster waves, unless next to nothing is left."""
    cutoff = 2 * len(values) * step * frequency
    gains = np.clip(6 - 5 * np.arange(len(values)) / cutoff, 0, 1)
    return from_cosines(to_cosines(values) * gains) if cutoff >= 8 else values


def cycle(
    curves: Sequence[Floats],
    runs: Sequence[Run],
    neighbours: Neighbours,
    reach: float,
    period: float,
) -> tuple[Floats, Floats]:
    """Return times within a cycle and the response there, with a standard deviation of 1.

    It holds only the harmonics that stand out from the frequencies around them. The others are
    noise that all sites share at once, and would pull delays to zero.
    """
    fastest = period / (2.1 * max(run.step for run in runs))
    orders = np.arange(1, int(np.clip(fastest, 1, _MOST_HARMONICS)) + 1)
    lines = _Lines(curves, runs)

    def harmonics(means: Sequence[Floats]) -> np.ndarray:
        sizes = np.zeros(len(orders), complex)
        for k, order in enumerate(orders):  # each is tested without those before it
            rest = [(m - waves(sizes, run.time))[None] for m, run in zip(means, runs, strict=True)]
            size, _, pvalue = lines.take(rest).at(period / order)
            sizes[k] = size[0] * (order == 1 or pvalue[0] < _HARMONIC_LEVEL)
        return sizes

    def waves(sizes: np.ndarray, time: Floats) -> Floats:
        return (np.exp(2j * np.pi * np.outer(time, orders[: len(sizes)]) / period) @ sizes).real

    def repeating(means: Sequence[Floats]) -> list[Floats]:
        sizes = harmonics(means)
        return [waves(sizes, run.time) for run in runs]

    sizes, _, pvalues = lines.at(period)
    clear = np.argsort(pvalues)[: max(np.sum(benjamini_hochberg(pvalues) <= 0.05), _FEWEST_SITES)]
    sizes, curves, neighbours = (
        sizes[clear],
        [own[clear] for own in curves],
        neighbours.among(clear),
    )
    # Doubling the phases lets positive and negative responses agree; then the majority is positive.
    axis = np.sqrt(np.sum(sizes**2 * np.abs(sizes) ** 2)) or 1.0
    axis *= np.sign(np.sum((sizes / axis).real ** 3)) or 1.0
    start = [waves(np.array([axis]), run.time) for run in runs]
    means = _aligned_means(curves, runs, neighbours, reach, period, start, repeating)
    time = np.linspace(0, period, _CYCLE_POINTS + 1)
    values = waves(harmonics(means), time)
    return time, values / (values[1:].std() or 1.0)


def find_period(
    curves: Sequence[Floats], runs: Sequence[Run], known: Sequence[float] = ()
) -> float | None:
    """Return the period of a stimulus that shows as a line in the spectrum, if there is one.

    It is none of the `known` periods, nor one of their harmonics.
    """
    duration, step = min(run.duration for run in runs), max(run.step for run in runs)
    counts = np.arange(2, duration / max(SHORTEST_PERIOD, 3 * step), 1 / 3)  # cycles in a run
    for cycles in duration / np.array(known):
        counts = counts[np.abs(counts - cycles * np.maximum(np.round(counts / cycles), 1)) > 2 / 3]
    if not len(counts):
        return None
    sites = [own[:: -(-len(own) // _MOST_SITES)] for own in curves]
    lines = _Lines([np.vstack([own.mean(axis=0), own]) for own in sites], runs)
    pvalues = np.array([lines.at(duration / count)[2] for count in counts])
    evidence = -np.log(np.maximum(pvalues, 1e-300))
    # The line may show in the mean of all sites, or in some of them alone.
    of_sites = np.maximum(evidence[:, 1:] - np.log(pvalues.shape[1]), 0).sum(axis=1)
    best = (evidence[:, 0] + of_sites).argmax()
    chosen, near = pvalues[best] <= max(pvalues[best].min(), 1e-3), counts[best] + _NEARBY
    explained = [lines.at(duration / count)[1][chosen].sum() for count in near]
    period = duration / float(peak(np.array([explained]), near)[0][0])
    own = lines.at(period)[2]
    least = min(own[0], benjamini_hochberg(own[1:]).min())
    return period if 2 * len(counts) * least <= _PERIOD_LEVEL else None


class _Lines:
    """Fits one wave at a time to cleaned curves, which have a part in each run."""

    def __init__(self, curves: Sequence[Floats], runs: Sequence[Run]) -> None:
        self.runs, self.weights, self.nuisances = runs, [], []
        for own, run in zip(curves, runs, strict=True):
            columns = to_cosines(run.nuisance.T).T
            # Medians, over curves and then over frequencies, are not raised by a line.
            power = np.median(to_cosines(own[:: -(-len(own) // 500)]).astype(float) ** 2, axis=0)
            left = np.maximum(1 - np.sum(span(columns) ** 2, axis=1), 1e-3)
            spectrum = smooth_spectrum(left * median_filter(power / left, 15), left)
            self.weights.append(np.maximum(spectrum / spectrum.max(), 1e-3) ** -0.5)
            self.nuisances.append(span(columns, self.weights[-1]))
        self.take(curves)

    def take(self, curves: Sequence[Floats]) -> Self:
        """Turn to other `curves`, whitened as the first ones were."""
        whitened = []
        for own, weights, basis in zip(curves, self.weights, self.nuisances, strict=True):
            white = to_cosines(own) * weights.astype(own.dtype)
            whitened.append(white - (white @ basis.astype(own.dtype)) @ basis.T.astype(own.dtype))
        self.coefficients = np.hstack(whitened)
        self.power = self.coefficients**2
        return self

    def at(self, period: float) -> tuple[np.ndarray, Floats, Floats]:
        """Each curve's complex amplitude, what it explains, and its p-value against the band."""
        pieces, bands, frees = [], [], []
        for run, weights, nuisance in zip(self.runs, self.weights, self.nuisances, strict=True):
            angles = 2 * np.pi * run.time / period
            waves = (to_cosines(np.array([np.cos(angles), -np.sin(angles)])) * weights).T
            pieces.append(waves - nuisance @ (nuisance.T @ waves))
            frees.append(1 - np.sum(nuisance**2, axis=1))
            bands.append(band_of(np.sum(pieces[-1] ** 2, axis=1), len(self.runs) * frees[-1]))
        waves, band = np.vstack(pieces), np.concatenate(bands)
        dual = waves @ np.linalg.pinv(waves.T @ waves, 1e-6, hermitian=True)
        left = np.maximum(np.concatenate(frees) - np.sum(waves * dual, axis=1), 0)
        weighted, kind = band[:, None] * waves, self.power.dtype
        sizes, overlaps = np.hsplit(self.coefficients @ np.c_[dual, weighted].astype(kind), 2)
        noise = self.power @ band.astype(kind)
        noise = noise + np.sum(sizes * (sizes @ (waves.T @ weighted) - 2 * overlaps), axis=1)
        explained, kept = np.sum(sizes @ (waves.T @ waves) * sizes, axis=1), band @ left
        ratio = explained * kept / 2 / np.maximum(noise, 1e-30)
        freedom = max(kept**2 / max(band**2 @ left, 1e-300), 1)
        # The F distribution with two degrees of freedom above has this closed form.
        return sizes @ [1, 1j], explained, (1 + 2 * ratio / freedom) ** (-freedom / 2)


def _aligned_means(
    curves: Sequence[Floats],
    runs: Sequence[Run],
    neighbours: Neighbours,
    reach: float,
    period: float | None,
    signals: list[Floats],
    denoised: Callable[[Sequence[Floats]], list[Floats]],
) -> list[Floats]:
    """Find each site's lag behind `signals`, average the sites at their lags, and repeat."""
    lags = lag_grid(reach, max(min(run.step for run in runs) / 4, reach / 100))
    sites = np.arange(len(curves[0]))
    for _ in range(_ROUNDS):
        banks = [
            delayed(signal, run.time, run.time - lags[:, None], period)
            for signal, run in zip(signals, runs, strict=True)
        ]
        banks = [bank - bank.mean(axis=1, keepdims=True) for bank in banks]
        sizes = np.sqrt(len(runs) * sum(np.sum(bank**2, axis=1) for bank in banks)) + 1e-30
        scores = sum(own @ bank.T.astype("f") for own, bank in zip(curves, banks, strict=True))
        scores = neighbours.mean((scores / sizes).astype("f"), 1)
        best = scores.argmax(axis=1)
        weights = np.maximum(scores[sites, best], 1e-6) ** 2
        by_lag = sparse.csr_array((weights / weights.sum(), (best, sites)), (len(lags), len(sites)))
        shares = by_lag.sum(axis=1)
        moves = lags - lags[np.searchsorted(np.cumsum(shares), 0.5)]
        means: list[Floats] = []
        for own, run in zip(curves, runs, strict=True):
            sums, time = (by_lag @ own).astype(float), run.time
            used = np.flatnonzero(shares)
            means.append(np.sum([delayed(sums[i], time, time + moves[i], period) for i in used], 0))
        signals = denoised(means)
    return means
