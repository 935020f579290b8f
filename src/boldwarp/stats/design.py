"""From an experiment's events to the BOLD response that they should evoke."""

from math import factorial

import numpy as np
from numpy.typing import ArrayLike

from boldwarp._utils.validation import Floats

_STEP = 0.1  # seconds between the points at which stimuli are convolved
_RESPONSE_LENGTH = 32.0  # seconds after which the response has died away


def double_gamma(time: ArrayLike, peak_shape: float = 6.0) -> Floats:
    """Return Glover's (1999) haemodynamic response at `time`, in seconds after an impulse.

    h(t) = g(t; a) - 0.35 g(t; 12), where g(t; a) = (t / 0.9a)^a exp(a - t / 0.9) peaks at 0.9a
    seconds and a is `peak_shape`.

    >>> double_gamma([-1.0, 5.4, 12.0]).round(2)
    array([ 0.  ,  0.97, -0.25])
    """
    scaled = np.maximum(np.asarray(time, dtype=float), 0.0) / 0.9

    def bump(shape: float) -> Floats:
        return (scaled / shape) ** shape * np.exp(shape - scaled)

    return bump(peak_shape) - 0.35 * bump(12.0)


def spm_response(time: ArrayLike) -> Floats:
    """Return SPM's canonical haemodynamic response at `time`, in seconds after an impulse.

    It is the gamma density of shape 6 less a sixth of that of shape 16, scaled to a peak of 1.

    >>> spm_response([-1.0, 5.0, 15.7]).round(2)
    array([ 0.  ,  1.  , -0.09])
    """
    t = np.maximum(np.asarray(time, dtype=float), 0.0)
    return np.exp(-t) * (t**5 / factorial(5) - t**15 / factorial(15) / 6) / 0.17544


def stimulus(grid: Floats, onsets: Floats, durations: Floats, heights: Floats) -> Floats:
    """Return how much stimulus falls within half a step of each point of the even `grid`.

    An event without a duration counts as much as one that lasts a second, as in SPM.

    >>> stimulus(np.arange(6.0), np.array([0.25, 3.0]), np.array([0.0, 2.0]), np.ones(2))
    array([0.75, 0.25, 0.  , 0.5 , 1.  , 0.5 ])
    """
    step, brief = grid[1] - grid[0], durations <= 0
    starts, lengths = onsets - brief * step / 2, np.where(brief, step, durations)
    rates = heights / np.where(brief, step, 1.0)
    places = np.clip((np.r_[starts, starts + lengths] - grid[0]) / step + 0.5, 0, len(grid))
    cells, changes = places.astype(int), np.r_[rates, -rates]
    size, late = len(grid) + 2, changes * (places - cells)
    steps = np.bincount(cells, changes - late, size) + np.bincount(cells + 1, late, size)
    return step * np.cumsum(steps)[: len(grid)]


def response(
    time: ArrayLike,
    onsets: ArrayLike,
    durations: ArrayLike,
    peak_shape: float = 6.0,
    period: float | None = None,
) -> Floats:
    """Return the stimuli convolved with `double_gamma` at `time` (any shape), with a peak of 1.

    All times are in seconds. A duration of 0 is an impulse. With a `period`, the stimuli repeat, so
    the response to the last ones wraps round to the start, as in neuRosim (Welvaert et al., 2011).

    >>> response([0.0, 15.4, 60.0], onsets=[10.0], durations=0.0).round(1) + 0
    array([0., 1., 0.])
    """
    starts = np.atleast_1d(np.asarray(onsets, dtype=float))
    stops = starts + np.maximum(durations, _STEP)
    grid = np.arange(starts.min() - _STEP, stops.max() + _RESPONSE_LENGTH, _STEP)
    stimulus = np.zeros(grid.size)
    for first, last in np.rint((np.c_[starts, stops] - grid[0]) / _STEP).astype(int):
        stimulus[first:last] = 1.0
    impulse = double_gamma(np.arange(0.0, _RESPONSE_LENGTH, _STEP), peak_shape)
    evoked = np.convolve(stimulus, impulse)[: grid.size]
    at = np.asarray(time, dtype=float)
    if period is None:
        return np.interp(at, grid, evoked / evoked.max(), left=0.0, right=0.0)
    size = round(period / _STEP)
    wrapped = np.bincount(np.arange(grid.size) % size, evoked, size)
    return np.interp(at, grid[0] + _STEP * np.arange(size), wrapped / wrapped.max(), period=period)
