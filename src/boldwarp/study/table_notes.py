"""How a table was read, in the lines that `check` prints."""

import numpy as np

from boldwarp.data.dataset import Dataset, Table


def table_notes(dataset: Dataset) -> list[str]:
    """Return lines that say how the table of `dataset` was read."""
    table = dataset.geometry
    assert isinstance(table, Table)
    shape = {"columns": "A curve per column", "rows": "A curve per row", "long": "A long table"}
    if table.layout == "rows":
        timed = "times from the columns' names"
    elif table.time_name is None:
        timed = "no time column"
    else:
        timed = f"times from column {table.time_name!r}"
    note = f"{shape[table.layout]}, {timed}"
    gaps = int(np.isnan(dataset.curves).sum())
    return [f"{note}, {gaps:,} gap{'s' * (gaps > 1)}" if gaps else note]
