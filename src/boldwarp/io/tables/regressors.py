"""A series that was recorded beside a scan, such as end-tidal CO2."""

import numpy as np

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats
from boldwarp.io.tables.cells import read_cells

_TIME_NAMES = ("time", "time (s)", "time_s", "t", "seconds", "onset")


def read_regressor(path: str, column: str | None, sample: str) -> tuple[Floats | None, Floats]:
    """Return the times, if the table has them, and the values of `column` or of its only other one.

    With a column `sample`, the table holds a series for each run.
    """
    cells = read_cells(path).without_totals()
    time, owner = cells.find(*_TIME_NAMES), cells.find("sample")
    if owner is not None:
        names = cells.labels(owner)
        if sample not in names:
            raise InputError(f"{path} has no sample {sample!r}; {suggestion(sample, set(names))}")
        cells = cells.rows(names == sample)
    others = [c for c, name in enumerate(cells.names) if name and c not in (time, owner)]
    if column is None and len(others) != 1:
        raise InputError(
            f"{path} has the columns {listed(cells.names)}; name the one to follow with "
            "`regressor_column`."
        )
    values = cells.numbers([others[0] if column is None else cells.column(column)])[:, 0]
    if time is None:
        return None, values
    times = cells.numbers([time], gaps=False)[:, 0]
    order = np.argsort(times, kind="stable")
    return times[order], values[order]
