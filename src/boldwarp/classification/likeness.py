"""Views of a sample by its likeness to training samples: after warping, or in its quantiles."""

import numpy as np
from numba import njit
from scipy import fft
from scipy.ndimage import uniform_filter1d

from boldwarp._utils.validation import Floats

_MOST_LANDMARKS = 200
_DECAY = 2.5  # of the likeness, over the mean distance
_LEAST_POWER = 0.05
_DEPTHS = 6  # halvings of the curve into intervals
_MOST_QUANTILES = 64  # of one interval


class Likeness:
    """Features whose products approximate exp(-distance), by Nyström's method.

    The distance between samples (n_parts, n_points) is dynamic time warping, by at most `reach`
    points, summed over the parts. It is no metric, so the kernel's negative directions are dropped.
    """

    def __init__(self, reach: int) -> None:
        self.reach = reach

    def learn(self, samples: Floats) -> Floats:
        """Choose the landmarks among `samples`, and return the features of all of them."""
        chosen = np.linspace(0, len(samples) - 1, min(len(samples), _MOST_LANDMARKS), dtype=int)
        self.landmarks = np.ascontiguousarray(samples[chosen].transpose(1, 2, 0), np.float32)
        distances = self._distances(samples)
        self.rate = _DECAY / (distances.mean() + 1e-6)
        kernel = np.exp(-self.rate * distances)
        powers, axes = np.linalg.eigh(kernel[chosen])
        self.axes = axes[:, powers > _LEAST_POWER] / np.sqrt(powers[powers > _LEAST_POWER])
        return kernel @ self.axes

    def __call__(self, samples: Floats) -> Floats:
        return np.exp(-self.rate * self._distances(samples)) @ self.axes

    def _distances(self, samples: Floats) -> Floats:
        parts = np.ascontiguousarray(samples.swapaxes(0, 1), np.float32)
        found = [_warped(*pair, self.reach) for pair in zip(parts, self.landmarks, strict=True)]
        return np.sum(found, axis=0, dtype=float)


class QuantileLikeness:
    """Likeness in the quantiles of intervals of the curves, of their slopes and of their spectra,
    as in QUANT (Dempster et al., 2024). Curves are (n_samples, n_channels, n_times).
    """

    def learn(self, curves: Floats) -> Floats:
        """Learn each quantile's scale and the landmarks, and return the features of `curves`."""
        quantiles = _quantiles(curves)
        spread = quantiles.std(axis=0, dtype=float)
        self.gain = np.where(spread > 1e-5, 1 / (spread + 1e-5), 0).astype(np.float32)
        self.likeness = Likeness(reach=0)
        return self.likeness.learn(quantiles * self.gain)

    def __call__(self, curves: Floats) -> Floats:
        return self.likeness(_quantiles(curves) * self.gain)


def _quantiles(curves: Floats) -> Floats:
    slopes = uniform_filter1d(np.diff(curves), 5, mode="nearest")
    found = []
    for series in (curves, slopes, np.abs(fft.rfft(curves))):
        series, n_points = series.astype(np.float32), series.shape[2]
        for depth in range(min(_DEPTHS, n_points.bit_length())):
            length = n_points >> depth
            starts = np.linspace(0, n_points - length, 2 ** (depth + 1) - 1, dtype=int)
            intervals = np.sort(np.take(series, starts[:, None] + np.arange(length), axis=2))
            count = min(1 + (length - 1) // 4, _MOST_QUANTILES)
            ranks = np.linspace(0, length - 1, count).round() if count > 1 else [length // 2]
            values = intervals[..., np.array(ranks, int)]
            values[..., 1::2] -= intervals.mean(axis=3, keepdims=True)  # shape, apart from level
            found.append(values.reshape(*curves.shape[:2], -1))
    return np.concatenate(found, axis=2)


@njit(cache=True, nogil=True, fastmath=True)
def _warped(curves: Floats, landmarks: Floats, reach: int) -> Floats:
    """Return the least summed absolute difference along a warping path, (n_curves, n_landmarks).

    `landmarks` is (n_points, n_landmarks), so that the innermost loop runs in vector registers.
    """
    n_points, size = landmarks.shape
    distances = np.empty((len(curves), size), np.float32)
    # Row 1 + reach + (j - i) holds the cost of reaching point i of the curve and j of a landmark.
    costs = np.empty((2 * reach + 3, size), np.float32)
    for row in range(len(curves)):
        costs[:] = 1e30
        costs[1 + reach] = 0
        for i in range(n_points):
            value = curves[row, i]
            for j in range(max(i - reach, 0), min(i + reach + 1, n_points)):
                place = 1 + reach + j - i
                here, left, above = costs[place], costs[place - 1], costs[place + 1]
                other = landmarks[j]
                for k in range(size):
                    here[k] = abs(value - other[k]) + min(here[k], min(left[k], above[k]))
        distances[row] = costs[1 + reach]
    return distances
