"""Where the change is, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.changepoints.cusum import Levels, as_batch, batch_sums
from boldwarp.changepoints.sieve import long_run_variances

# Twice the log likelihood ratio at a true change point has the distribution function
# (1 - exp(-x / 2))^2. This is its 95% point.
DROP = -2 * np.log(1 - np.sqrt(0.95))


@dataclass(frozen=True)
class Location:
    """The changed rows [start, stop), and each end's 95% confidence limits."""

    start: int
    stop: int
    start_limits: tuple[int, int]
    stop_limits: tuple[int, int]


class IntervalFit:
    """The least-squares interval of a series (n_times, n_components), in the series' own scale.

    A long series is searched on a coarse grid, and then each end is refined in turn.
    """

    def __init__(self, series: Floats, levels: Levels) -> None:
        batch = as_batch(series)
        self.levels, self.sums = levels, batch_sums(batch, levels.line)[:, :, 0]
        self.centred, self.ends = batch[:, :, 0], np.arange(levels.n + 1)
        grid, weights = levels.search
        sums = self.sums[grid]
        norms = np.square(sums).sum(axis=1) + 1e-300
        explained = (-2 * sums) @ sums.T
        explained += norms
        explained += norms[:, None]
        explained *= weights
        self.start, self.stop = grid[list(divmod(explained.argmax(), len(grid)))].tolist()
        for _ in range(3 if len(grid) <= levels.n else 0):
            self.start = int(self._starts(self.stop).argmax())
            self.stop = int(self._stops(self.start).argmax())

    def shift(self) -> Floats:
        """The level inside the interval less that outside."""
        total = self.sums[self.stop] - self.sums[self.start]
        return total * self.levels.weights(self.start, self.stop)

    def contrast(self) -> Floats:
        """The interval's indicator less its own mean and line, as a column."""
        return self.levels.contrasts(np.array([self.start]), np.array([self.stop]))

    def explained(self) -> float:
        """The sum of squares that the interval explains."""
        return float(self._starts(self.stop)[self.start])

    def noise(self) -> float:
        """The residuals' variance along the shift, or their long-run variance if that is larger."""
        along = self._residuals()
        return max(along.var(), float(long_run_variances(along)))

    def location(self, gradual: bool = False, pooled: bool = True) -> Location:
        """Each end's limits span the values that a likelihood ratio test would not reject.

        A lasting change that may be `gradual` is dated at the peak of the CUSUM (Berkes et al.,
        2009), where the series crosses its mean. For a clear step, that is the step.

        Unless the noise is `pooled`, it is taken as on the noisier side of the change. Products
        need that, since their variance changes along with their mean.
        """
        start, stop, n, noise = self.start, self.stop, self.levels.n, self.noise()
        # An interval that may as well begin with the series is one lasting change at its end.
        if start <= n // 10 and self._starts(n)[stop] > max(self.explained() - DROP * noise, 0):
            start, stop = stop, n
        drop = DROP * noise * (1.0 if pooled else self._imbalance())
        floor = self._starts(stop)[start] - drop
        starts, stops = (
            np.flatnonzero((profile >= floor - 1e-9 * abs(floor)) & (profile > 0)).tolist()
            for profile in (self._starts(stop), self._stops(start))
        )
        if gradual and stop == n:
            start = int(self._distances(n).argmax())
        limits = (min(starts[0], start), max(starts[-1], start)), (stops[0], stops[-1])
        return Location(start, stop, *limits)

    def _residuals(self) -> Floats:
        """What the interval leaves of the series, along the direction of the shift."""
        size = np.linalg.norm(self.shift())
        return self.centred @ self.shift() / (size or 1.0) - size * self.contrast()[:, 0]

    def _imbalance(self) -> float:
        """The larger of the residuals' variances inside and outside, over the pooled one."""
        along, inside = self._residuals(), slice(self.start, self.stop)
        return max(along[inside].var(), np.delete(along, inside).var()) / (along.var() or 1.0)

    def _starts(self, stop: int) -> Floats:
        return self.levels.weights(self.ends, stop) * self._distances(stop)

    def _stops(self, start: int) -> Floats:
        return self.levels.weights(start, self.ends) * self._distances(start)

    def _distances(self, end: int) -> Floats:
        return np.square(self.sums - self.sums[end]).sum(axis=1) + 1e-300
