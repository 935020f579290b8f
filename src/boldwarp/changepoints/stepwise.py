"""Which of the steps that a test has proposed are more than noise, and which it has missed."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.waves import Spectra, Waves

_FREEDOM = 0.2  # the share of the waves that inform the noise at the pace of a step


@dataclass(frozen=True)
class Stepwise:
    """Steps at least `gap` bins apart, in `coefficients` (n_columns, n_waves).

    A step must pass `level` in one of the `groups` of columns, given the other steps, against the
    noise that they all leave and its `loudness` (n_columns, n_bins).
    """

    coefficients: Floats
    waves: Waves
    groups: list[slice]
    loudness: Floats
    gap: int
    level: float

    def settled(self, path: Ints) -> Ints:
        """Drop the weakest step or add the strongest until none changes sides. One always stays."""
        bins, barred = np.arange(self.waves.n_bins), []
        while True:
            strengths = self._strengths(path)
            if len(path) > 1 and strengths[path].min() < 1:
                barred.append(path[strengths[path].argmin()])
                path = path[path != barred[-1]]
                continue
            taken = np.r_[0, path, len(bins)]
            strengths[np.abs(bins[:, None] - taken).min(axis=1) < self.gap] = strengths[barred] = 0
            if strengths.max() < 1 or len(path) >= len(bins) // 4:
                return np.sort(path)
            path = np.append(path, strengths.argmax())

    def _strengths(self, path: Ints) -> Floats:
        """Each bin's squared z-score over what it must reach, in its best group."""
        squares = [self._squared_scores(own, path) for own in self.coefficients] / self.loudness
        level = self.level / self.waves.n_bins / len(self.groups)
        ratios = []
        for group in self.groups:
            count = group.stop - group.start
            bound = special.fdtri(count, count**0.5 * _FREEDOM * self.waves.n_bins, 1 - level)
            ratios.append(squares[group].mean(axis=0) / bound)
        return np.max(ratios, axis=0)

    def _squared_scores(self, coefficients: Floats, path: Ints) -> Floats:
        """The squared z-score in one column of a step at each bin, given the others in `path`."""
        every, steps = self.waves.steps, self.waves.steps[:, path].astype(float)
        spectrum = Spectra.fit(coefficients**2, self.waves).brief
        for refit in (True, True, False):
            weighted = steps / spectrum[:, None]
            inverse = np.linalg.inv(steps.T @ weighted)
            heights = inverse @ (coefficients @ weighted)
            rest = coefficients - steps @ heights
            if refit:  # a wave that the steps fit closely shows less than its noise
                shown = 1 - ((steps @ inverse) * weighted).sum(axis=1)
                spectrum = Spectra.fit(rest**2 / np.maximum(shown, 0.05), self.waves).slow
        shared, norms = weighted.T @ every, (1 / spectrum) @ every**2
        left = np.maximum(norms - (shared * (inverse @ shared)).sum(axis=0), 1e-6 * norms + 1e-300)
        squares = ((rest / spectrum) @ every) ** 2 / left
        squares[path] = heights**2 / np.diag(inverse)
        return squares
