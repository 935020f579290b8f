"""Epochs cut from runs. Neighbours share volumes and slow noise, so they are no separate tests."""

from dataclasses import dataclass

import numpy as np

from boldwarp._utils.validation import Floats, Ints

# Over all runs. Fewer leave too few distinct shuffles; more are so short that neighbours agree.
_SEGMENTS = 8


@dataclass(frozen=True)
class Epochs:
    """Each sample's run, numbered from 0, and its onset. Those within `reach` share noise."""

    runs: Ints
    onsets: Floats
    reach: float

    def segments(self, codes: Ints) -> Ints:
        """Cut the runs into unbroken segments, numbered in order, and return each sample's.

        Cuts fall where the class changes. A segment holds whole rounds of as many blocks as there
        are classes, so that a regular sequence stays regular when it is turned in a circle.

        >>> Epochs(np.zeros(8, int), np.arange(8.0), 1.0).segments(np.arange(8) // 2 % 2)
        array([0, 0, 0, 0, 1, 1, 1, 1])
        """
        segments, first = np.empty(len(codes), int), 0
        wanted = -(-_SEGMENTS // (self.runs.max() + 1))
        for rows in self.in_order(self.runs):
            blocks = np.r_[0, np.cumsum(np.diff(codes[rows]) != 0)]
            size = np.unique(codes[rows]).size
            n_rounds = (blocks[-1] + 1) // size
            count = min(wanted, n_rounds)
            segments[rows] = first + np.minimum(blocks // size, n_rounds - 1) * count // n_rounds
            first += count
        return segments

    def in_order(self, parts: Ints) -> list[Ints]:
        """Return the samples of each of `parts`, in the order of their onsets."""
        return np.split(np.lexsort((self.onsets, parts)), np.bincount(parts).cumsum()[:-1])

    def near(self, tested: np.ndarray) -> np.ndarray:
        """Return which samples are among the `tested`, or within reach of one."""
        near = tested.copy()
        for run in np.unique(self.runs[tested]):
            own = self.runs == run
            onsets = np.sort(self.onsets[own & tested])
            before = np.searchsorted(onsets, self.onsets[own] - self.reach, "right")
            near[own] = np.searchsorted(onsets, self.onsets[own] + self.reach) > before
        return near
