"""What the sites are timed against: every delayed and stretched copy of it, in a small basis.

A site's fit then needs only its inner products with the basis, however many delays are tried.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.fft import irfft, next_fast_len, rfft

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import interpolate
from boldwarp.latency.runs import Run
from boldwarp.registration.delays import delay_weights
from boldwarp.stats.design import double_gamma, spm_response, stimulus
from boldwarp.stats.lags import delayed, lag_grid

HRFS: dict[str, Callable[[Floats], Floats]] = {"spm": spm_response, "glover": double_gamma}
STRETCHES = np.linspace(-0.7, 0.7, 29)  # logarithms: from half to twice the usual width
# Most responses lie within this many seconds of the canonical one. The test spends its level
# mostly there, so a response that is far off needs a little more evidence.
USUAL_DELAY = 1.5

_NEGATIVE = 0.2  # negative responses are the rarer
_STEP, _LENGTH = 0.1, 36.0  # seconds: the grid of an event's response, and when it has died away
_LEFT_OUT = 1e-5  # the share of the copies' variance that the basis may miss
_FINE_PHASE = 0.06  # radians between tabulated lags


@dataclass(frozen=True)
class Shape:
    """A response of height 1 on `time`. A stretch holds still the time `centre`.

    That is the mean time of its slopes, so that a stretch leaves the delay as it was.
    """

    time: Floats
    values: Floats

    @property
    def centre(self) -> float:
        """The mean of time, weighted by the squared slope."""
        return float(self.time @ delay_weights(self.values, self.time))

    @property
    def peak_time(self) -> float:
        """When the response is highest."""
        return float(self.time[self.values.argmax()])

    @property
    def width(self) -> float:
        """For how long the response is above half its height."""
        return float(np.ptp(self.time[self.values >= 0.5]))

    def warped(self, at: Floats, delay: Floats | float, stretch: Floats | float) -> Floats:
        """Return the response at the times `at`, delayed and exp(`stretch`) times as wide."""
        own = self.centre + (at - delay - self.centre) * np.exp(-stretch)
        return np.interp(own, self.time, self.values)


@dataclass(frozen=True)
class Reference:
    """The responses that a site may have.

    `columns(run, times)` is the basis, (n_times, n_conditions, n_basis). `table` has the weights on
    it, (n_conditions, n_stretches, n_lags, n_parts, n_basis); its parts are the response, its
    derivative in the delay and, if it can stretch, that in the stretch. `lags` reach past `reach`,
    the largest delay, by the slice times. `pace` is a copy's change per unit of delay, in radians.
    The share `negative` of a test's level goes to negative responses; with 0 there are none.
    Events have a `shape`, and usual
    `durations`.
    """

    conditions: list[str]
    columns: Callable[[int, Floats], Floats]
    table: Floats
    lags: Floats
    reach: float
    pace: float
    usual_delay: float = np.inf
    negative: float = _NEGATIVE
    shape: Shape | None = None
    durations: Sequence[float] = ()

    @property
    def n_parts(self) -> int:
        """How many numbers describe one response."""
        return self.table.shape[3]

    def weights(self, lag: Floats, stretch: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the table's entries nearest to `lag` and `stretch`, each (n, n_conditions).

        With the entries (n, n_conditions, n_parts, n_basis) come their own lags and stretches.
        """
        stretches = STRETCHES if self.table.shape[1] > 1 else np.zeros(1)
        i, j = _nearest(stretch, stretches), _nearest(lag, self.lags)
        return self.table[np.arange(len(self.table)), i, j], self.lags[j], stretches[i]

    def plausibility(self, delay: Floats) -> Floats:
        """Return the weight of each delay in the test for a response, 1 at most."""
        return 1 / (1 + (delay / self.usual_delay) ** 2)


def of_events(
    events: Sequence[pd.DataFrame], runs: Sequence[Run], hrf: str, reach: float
) -> Reference:
    """Return the responses to each run's `events`: onset, duration, trial_type and modulation.

    Their height is that of the response to one event of the condition's median duration.
    """
    fine = np.arange(0, _LENGTH, _STEP / 10)
    shape = Shape(fine, HRFS[hrf](fine) / HRFS[hrf](fine).max())
    lags = lag_grid(reach + _latest(runs), _STEP)
    since = np.arange(lags[0] - shape.centre, lags[-1] + _LENGTH, _STEP)
    copies = shape.warped(since, lags[:, None], STRETCHES[:, None, None])
    kernels = _basis(copies[::4, ::3].reshape(-1, len(since)))
    durations = pd.concat(events).groupby("trial_type")["duration"].median()
    usual = shape.warped(since, 0.0, STRETCHES[:, None])
    heights = np.array([lasting(usual, since, d)[1].max(axis=1) for d in durations])

    @cache
    def convolved(run: int) -> tuple[Floats, Floats]:
        time, own = runs[run].time, events[run]
        margin = _latest(runs) + 1
        grid = np.arange(time[0] - since[-1] - margin, time[-1] - since[0] + margin, _STEP)
        kinds = (own[own["trial_type"] == name] for name in durations.index)
        drives = [
            stimulus(grid, *kind[["onset", "duration", "modulation"]].to_numpy(float).T)
            for kind in kinds
        ]
        return grid + since[0], _convolved(np.array(drives)[:, None], kernels.T)[..., : len(grid)]

    def columns(run: int, times: Floats) -> Floats:
        return np.moveaxis(interpolate(times, *convolved(run)), -1, 0)

    table = _with_slopes(copies @ kernels / heights[..., None, None], lags)
    pace = _pace(shape.values, shape.time)
    names = list(durations.index)
    return Reference(
        names, columns, table, lags, reach, pace, USUAL_DELAY, _NEGATIVE, shape, list(durations)
    )


def lasting(responses: Floats, since: Floats, duration: float) -> tuple[Floats, Floats]:
    """Return times and the responses to an event of `duration`, from those to an impulse."""
    step = since[1] - since[0]
    grid = step * np.arange(-1, duration / step + 2)
    summed = _convolved(responses, stimulus(grid, np.zeros(1), np.array([duration]), np.ones(1)))
    return since[0] - step + step * np.arange(summed.shape[-1]), summed


def of_series(
    name: str,
    series: Sequence[tuple[Floats, Floats]],
    runs: Sequence[Run],
    reach: float,
    period: float | None = None,
) -> Reference:
    """Return the delayed copies of one series per run, each given as its times and its values."""
    pace = max(_pace(values, time) for time, values in series)
    lags = lag_grid(reach + _latest(runs), min(_FINE_PHASE / pace, reach / 10))
    # Copies this close, a quarter of a volume, span all those between them.
    few = lag_grid(lags[-1], max(min(run.step for run in runs) / 4, lags[1] - lags[0]))

    def copies(run: int, times: Floats, at: Floats) -> Floats:
        time, values = series[run]
        return delayed(values, time, times - at[:, None], period)

    def joined(at: Floats) -> Floats:
        return np.hstack([copies(i, run.time, at) for i, run in enumerate(runs)])

    sample = joined(few)
    centred = sample - sample.mean(axis=1, keepdims=True)
    mixing = _basis(centred.T)
    weights = joined(lags) @ np.linalg.pinv(mixing.T @ centred)

    def columns(run: int, times: Floats) -> Floats:
        return (copies(run, times, few).T @ mixing)[:, None]

    # A cycle's sign is learned, so neither is favoured. Past a quarter of it, a late response
    # cannot be told from an inverted one.
    negative = _NEGATIVE if period is None else 0.5 * (reach <= period / 4)
    table = _with_slopes(weights[None, None], lags)
    return Reference([name], columns, table, lags, reach, pace, negative=negative)


def _latest(runs: Sequence[Run]) -> float:
    return max(float(np.abs(run.offsets).max()) for run in runs)


def _pace(values: Floats, time: Floats) -> float:
    """The typical angular frequency of a series."""
    return float(np.std(np.diff(values) / np.diff(time)) / (np.std(values) + 1e-300)) or 1.0


def _basis(rows: Floats) -> Floats:
    """The fewest orthonormal columns that nearly span `rows`."""
    _, values, vectors = np.linalg.svd(rows, full_matrices=False)
    missed = np.cumsum(values[::-1] ** 2)[::-1]
    return vectors[: max(np.count_nonzero(missed > _LEFT_OUT * missed[0]), 2)].T


def _with_slopes(weights: Floats, lags: Floats) -> Floats:
    parts = [weights, np.gradient(weights, lags, axis=2)]
    if weights.shape[1] > 1:
        parts.append(np.gradient(weights, STRETCHES, axis=1))
    return np.stack(parts, axis=3)


def _convolved(one: Floats, other: Floats) -> Floats:
    size = one.shape[-1] + other.shape[-1] - 1
    padded = next_fast_len(size, real=True)
    return irfft(rfft(one, padded) * rfft(other, padded), padded)[..., :size]


def _nearest(values: Floats, grid: Floats) -> np.ndarray:
    step = grid[1] - grid[0] if len(grid) > 1 else 1.0
    return np.clip(np.rint((values - grid[0]) / step), 0, len(grid) - 1).astype(int)
