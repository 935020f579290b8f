"""The runs of one scan, and what is taken out of each before timing is judged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from boldwarp._utils.validation import Floats, Ints
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.stats.spectra import span

LEAST_TIMES = 8
CHUNK = 4_000_000  # values handled at once
DRIFT_PERIOD = 128.0  # seconds; slower waves count as drift, as in SPM


@dataclass(frozen=True)
class Run:
    """`curves` (n_sites, n_times), NaN where missing. A site was acquired at `time + offsets`.

    `confounds` (n_times, k) holds a constant; `n_drifts` slow cosines are added to it.
    """

    curves: Floats
    time: Floats
    offsets: Floats
    confounds: Floats
    n_drifts: int = 0

    @property
    def step(self) -> float:
        """The usual time between volumes."""
        return float(np.median(np.diff(self.time)))

    @property
    def duration(self) -> float:
        """The time that the run covers."""
        return float(np.ptp(self.time)) + self.step

    @property
    def nuisance(self) -> Floats:
        """The confounds and the drifts, (n_times, k). Cosines alone fit a steady trend badly."""
        phase = (self.time - self.time[0] + self.step / 2) / self.duration
        cosines = np.cos(np.pi * np.outer(phase, np.arange(1, self.n_drifts + 1)))
        return np.column_stack([self.confounds, cosines, *[phase] * (self.n_drifts > 0)])

    def with_drifts(self, high_pass: float) -> Self:
        """Return the run with the cosines that are slower than `high_pass` as its drifts."""
        return replace(self, n_drifts=min(int(2 * self.duration * high_pass), len(self.time) - 1))

    def select(self, sites: Ints | NDArray[np.bool_]) -> Self:
        """Return the run at some of its sites."""
        return replace(self, curves=self.curves[sites], offsets=self.offsets[sites])

    def cleaned(self) -> Floats:
        """Return the curves with gaps bridged, without their nuisance, and of length 1 or 0."""
        basis, out = span(self.nuisance), np.empty(self.curves.shape, np.float32)
        for rows in chunks(len(out), len(self.time)):
            values = fill_gaps(self.curves[rows].astype(float), self.time)
            floor = 1e-10 * np.linalg.norm(values, axis=1, keepdims=True)
            values -= values @ basis @ basis.T
            sizes = np.linalg.norm(values, axis=1, keepdims=True)
            out[rows] = values / np.where(sizes > floor, sizes, np.inf)
        return out


def chunks(n_rows: int, row_size: int) -> list[slice]:
    """Return slices of rows that each hold a modest number of values."""
    size = max(CHUNK // row_size, 1)
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def varying(runs: Sequence[Run]) -> NDArray[np.bool_]:
    """Return which sites take more than one value in some run."""
    return np.any([np.fmax.reduce(r.curves, 1) > np.fmin.reduce(r.curves, 1) for r in runs], axis=0)
