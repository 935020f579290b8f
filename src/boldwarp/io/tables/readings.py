"""How a table holds its curves. One reading has to stand out, or else the user chooses.

Time runs down a column or across the header. Each reading that the settings allow and the contents
bear out has the support of its best clue, and a tie is never broken.
"""

from typing import Any

import numpy as np

from boldwarp._utils.errors import InputError, OpenChoice
from boldwarp.io.tables.across import across_readings
from boldwarp.io.tables.cells import Cells
from boldwarp.io.tables.down import Reading, down_readings

ROLES = ("sample_column", "site_column", "label_column", "group_column", "region_column")


def choose_reading(cells: Cells, settings: dict[str, Any]) -> Reading:
    """Return the one reading with the most support."""
    given = {
        role: [c for name in _names(settings[role]) if (c := cells.find(name)) is not None]
        for role in ROLES
    }
    given["keys"] = [cells.column(name) for role in ROLES[:2] for name in _names(settings[role])]
    given["values"] = [c for name in _names(settings["value_column"]) for c in cells.span(name)]
    given["taken"] = [column for columns in given.values() for column in columns]
    layout, time = settings["layout"], settings["time_column"]
    found = [] if layout == "rows" else list(down_readings(cells, settings, given))
    if layout == "rows" or (layout == "auto" and time == ["auto"]):
        found += across_readings(cells, settings, given, found)
    if not found:
        raise InputError(f"{cells.path} holds no curves: no numbers beside the times.")
    most = max(reading.support for reading in found)
    best = [reading for reading in found if reading.support == most]
    if all(reading.layout == "columns" for reading in best):  # several clocks, one order
        best = [min(best, key=lambda reading: reading.fault is not None)]
    if len(best) > 1:
        ways = ", or ".join(reading.summary(cells) for reading in best[:4])
        raise OpenChoice(f"{cells.path} may hold {ways}", [r.settings(cells) for r in best[:4]])
    if best[0].fault:
        raise best[0].fault
    return best[0]


def _names(setting: Any) -> list[str]:
    return [] if setting in (None, "auto") else np.atleast_1d(setting).tolist()
