"""The rows of `tests.csv` and `segments.csv`: frames, and their times, dates or curves."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from boldwarp._utils.validation import Floats
from boldwarp.changepoints.change import ChangeTest
from boldwarp.changepoints.find import segment_table
from boldwarp.data.dataset import Dataset
from boldwarp.data.units import dates_of
from boldwarp.methods.changepoints.checks import curve_positions


@dataclass(frozen=True)
class FrameAxis:
    """Each frame's position and, if it is a "curve" or has a "date" (its `kind`), its name."""

    positions: Floats
    kind: str | None
    names: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, frames: bool) -> Self:
        """Return the axis of the dataset's times, or else of its curves."""
        if not frames:
            return cls(curve_positions(dataset), "curve", np.array([*dataset.sites["site"], None]))
        if not (dataset.time_origin and dataset.time_unit):
            return cls(dataset.time, None, np.empty(0))
        dates = pd.Index(dates_of(dataset.time, dataset.time_unit, dataset.time_origin)).astype(str)
        return cls(dataset.time, "date", np.array([*dates, None]))

    def row(self, sample: str, name: str, test: ChangeTest, length: int) -> dict[str, Any]:
        """Return a test's outcome, with the segment that stands out most."""
        row = {"sample": sample, "test": name, "statistic": test.statistic, "p": test.pvalue}
        row |= {
            "changes": len(test.changes),
            "trend": test.trend or "none",
            "gradual": test.gradual,
        }
        row |= self._end("start", test.start, *test.start_interval)
        row |= self._end("stop", test.stop, *test.stop_interval)
        about = {"resamples": len(test.null_distribution), "high_passed": test.blind}
        return row | {"frames": length} | about | {"thinning": test.thinning}

    def segments(
        self, sample: str, name: str, test: ChangeTest, length: int, deltas: Floats
    ) -> pd.DataFrame:
        """Return a row for each segment, with the size of the change that starts it."""
        start, low, high, stop = (
            segment_table(test.changes, test.change_intervals, length).to_numpy().T
        )
        columns = {"sample": sample, "test": name, "segment": np.arange(len(start))}
        columns |= self._end("start", start, low, high)
        columns |= {"start_time_low": self._times[low], "start_time_high": self._times[high]}
        if self.kind:
            columns |= {f"start_{self.kind}_low": self.names[low]}
            columns |= {f"start_{self.kind}_high": self.names[high]}
        sizes = pd.DataFrame(deltas, index=np.arange(1, len(start)))
        return pd.DataFrame(columns).assign(
            stop_frame=stop,
            stop_time=self._times[stop],
            delta_mean=sizes.mean(axis=1),
            delta_rms=(sizes**2).mean(axis=1) ** 0.5,
        )

    @property
    def _times(self) -> Floats:
        return np.append(self.positions, 2 * self.positions[-1] - self.positions[-2])

    def _end(self, end: str, frame: Any, low: Any, high: Any) -> dict[str, Any]:
        columns = {f"{end}_frame": frame, f"{end}_frame_low": low, f"{end}_frame_high": high}
        named = {f"{end}_{self.kind}": self.names[frame]} if self.kind else {}
        return columns | {f"{end}_time": self._times[frame]} | named
