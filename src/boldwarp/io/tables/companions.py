"""A run's table of events."""

import numpy as np
import pandas as pd

from boldwarp.io.tables.cells import Cells, read_cells
from boldwarp.io.tables.sheets import other_columns


def read_events(path: str, sample: str, *, untimed: bool = False) -> pd.DataFrame:
    """Return a run's events: onset and duration in seconds, trial_type and any other columns.

    BIDS allows an onset of n/a. Such events are kept only with `untimed`.
    """
    cells = _read(path, "_events.tsv")
    onset = cells.column("onset")
    duration, kind = cells.find("duration"), cells.find("trial_type", "condition")
    times = cells.numbers([onset] if duration is None else [onset, duration])
    columns = {
        "sample": sample,
        "onset": times[:, 0],
        "duration": 0.0 if duration is None else np.nan_to_num(times[:, 1]),
        "trial_type": "event" if kind is None else cells.words(kind),
    }
    used = [column for column in (onset, duration, kind) if column is not None]
    events = pd.DataFrame(columns | other_columns(cells, used, list(columns)))
    timed = ~np.isnan(times[:, 0])
    return events if untimed or timed.all() else events[timed].reset_index(drop=True)


def _read(path: str, *standard: str) -> Cells:
    """Files with BIDS's names are tab-separated by definition."""
    separator = "tab" if path.endswith(standard) else "auto"
    return read_cells(path, separator=separator, header_only=True).without_totals()
