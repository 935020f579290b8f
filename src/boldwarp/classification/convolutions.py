"""Local shape, as how often random filters fire along a curve.

Each filter has nine taps, spread out by a dilation. As in MiniRocket (Dempster et al., 2021), a
feature counts the times at which a filter's output passes a threshold drawn from the training
curves. As in Hydra (Dempster et al., 2023), filters also compete, in teams of eight.
"""

from typing import Any, Self

import numpy as np
from numba import njit
from scipy.ndimage import uniform_filter1d
from sklearn.base import BaseEstimator, TransformerMixin

from boldwarp._utils.validation import Floats

_TAPS, _TEAM, _THRESHOLDS, _POOLS = 9, 8, 3, 6
_FILTERS = 2048
_BANKS = 32  # the filters of a bank share their input and their dilation
_MOST_BANKS = 128
_MOST_MIXED = 3  # channels in a bank's input


class RandomConvolutions(TransformerMixin, BaseEstimator):
    """Turns curves (n_samples, n_channels, n_times), of about unit size, into scaled features.

    With `counts_only`, they are MiniRocket's kind alone.
    """

    def __init__(self, counts_only: bool = False) -> None:
        self.counts_only = counts_only

    def fit(self, X: Floats, y: Any = None) -> Self:
        """Draw the filters and their thresholds, and learn the features' scales."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Floats, y: Any = None) -> Floats:
        """Fit to X, and return its features."""
        rng, n_channels = np.random.default_rng(0), X.shape[1]
        n_banks = min(_BANKS * n_channels, _MOST_BANKS)
        size = _TEAM * (_FILTERS // (n_banks * _TEAM))
        widest = np.log2(max((X.shape[2] - 2) / (_TAPS - 1), 1))
        self.banks_ = [
            _Bank(X, number, int(2**octave), size, rng)
            for number, octave in enumerate(np.linspace(0, widest, n_banks))
        ]
        features = self._pooled(X)
        self.centre_ = features.mean(axis=0, dtype=float).astype(np.float32)
        spread = features.std(axis=0)
        # A feature that hardly varies in training must not count for much when it does later.
        self.gain_ = 1 / (spread + 0.05 * spread.mean(axis=(0, 2), keepdims=True) + 1e-3)
        return self._scaled(features)

    def transform(self, X: Floats) -> Floats:
        """Return the features, (n_samples, n_features)."""
        return self._scaled(self._pooled(X))

    def _pooled(self, X: Floats) -> Floats:
        kept = slice(_THRESHOLDS if self.counts_only else _POOLS)
        return np.stack([bank(X)[:, kept] for bank in self.banks_], axis=1)

    def _scaled(self, features: Floats) -> Floats:
        features -= self.centre_
        features *= self.gain_
        return features.reshape(len(features), -1).astype(float)


class _Bank:
    """Banks take turns to see slopes or values, padded or not, smoothed or not."""

    def __init__(
        self, curves: Floats, number: int, dilation: int, size: int, rng: np.random.Generator
    ) -> None:
        n, n_channels, n_times = curves.shape
        self.dilation = dilation
        self.slopes = number % 2 == 1 and n_times > 1
        self.padded = number // 2 % 2 == 0 or n_times <= (_TAPS - 1) * dilation + 4
        self.smoothed = number // 4 % 2 == 1
        count = rng.integers(min(n_channels, _MOST_MIXED)) + 1
        self.channels = rng.choice(n_channels, count, replace=False)
        self.signs = rng.choice([-1.0, 1.0], count)
        taps = rng.normal(size=(size, _TAPS))
        taps -= taps.mean(axis=1, keepdims=True)
        self.taps = (taps / np.linalg.norm(taps, axis=1, keepdims=True)).astype(np.float32)

        series = self._series(curves)
        rows = rng.integers(n, size=(size, _THRESHOLDS, 1))
        starts = rng.integers(series.shape[1] - (_TAPS - 1) * dilation, size=rows.shape)
        outputs = (series[rows, starts + dilation * np.arange(_TAPS)] * self.taps[:, None]).sum(-1)
        # The margin keeps rounding from deciding whether an output passes itself.
        self.thresholds = outputs + np.float32(1e-4)

    def __call__(self, curves: Floats) -> Floats:
        return _pool(self._series(curves), self.taps, self.dilation, self.thresholds)

    def _series(self, curves: Floats) -> Floats:
        series = np.einsum("c,ict->it", self.signs, curves[:, self.channels])
        if self.slopes:
            series = np.diff(series)
        if self.smoothed:  # so that widely spaced taps do not sample the noise between them
            series = uniform_filter1d(series, self.dilation, mode="nearest")
        margin = _TAPS // 2 * self.dilation * self.padded
        padded = np.zeros((len(series), series.shape[1] + 2 * margin), np.float32)
        padded[:, margin : margin + series.shape[1]] = series
        return padded


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _pool(series: Floats, taps: Floats, dilation: int, thresholds: Floats) -> Floats:
    """Return (n_samples, 6, n_filters): the counts above three thresholds, how late the first of
    them fall, the root of the output summed where it leads its team, and of how often it trails.
    """
    length = series.shape[1] - (_TAPS - 1) * dilation
    pooled = np.empty((len(series), _POOLS, len(taps)), np.float32)
    # Rows are padded to whole vector registers; `live` is 0 in the padding.
    width = (length + 31) // 32 * 32
    windows, outputs = np.zeros((_TAPS, width), np.float32), np.zeros((_TEAM, width), np.float32)
    highest, lowest = np.zeros(width, np.float32), np.zeros(width, np.float32)
    live, lateness = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for t in range(length):
        live[t], lateness[t] = 1, (2 * t + 1) / length - 1
    for i in range(len(series)):
        for j in range(_TAPS):
            for t in range(length):
                windows[j, t] = series[i, j * dilation + t]
        for team in range(0, len(taps), _TEAM):
            for k in range(_TEAM):
                w0, w1, w2, w3, w4, w5, w6, w7, w8 = taps[team + k]
                for t in range(width):
                    outputs[k, t] = (
                        (w0 * windows[0, t] + w1 * windows[1, t] + w2 * windows[2, t])
                        + (w3 * windows[3, t] + w4 * windows[4, t] + w5 * windows[5, t])
                        + (w6 * windows[6, t] + w7 * windows[7, t] + w8 * windows[8, t])
                    )
            for t in range(width):
                high = low = outputs[0, t]
                for k in range(1, _TEAM):
                    high, low = max(high, outputs[k, t]), min(low, outputs[k, t])
                # Where the curve is flat all filters tie, up to rounding, and none wins.
                tie = np.float32(high - low < 1e-4)
                highest[t], lowest[t] = high + tie, low - tie
            for k in range(_TEAM):
                first, second, third = thresholds[team + k]
                a = b = c = late = leads = trails = zero = np.float32(0)
                for t in range(width):
                    output, one = outputs[k, t], live[t]
                    a += one if output > first else zero
                    b += one if output > second else zero
                    c += one if output > third else zero
                    late += lateness[t] if output > first else zero
                    leads += output if output >= highest[t] else zero
                    trails += one if output <= lowest[t] else zero
                out = pooled[i, :, team + k]
                out[0], out[1], out[2], out[3] = a, b, c, late
                out[4], out[5] = np.sqrt(abs(leads)), np.sqrt(trails)
    return pooled
