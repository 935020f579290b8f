"""A reading of a table gives each column a role, and has the support of its best clue."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Ints
from boldwarp.io.tables.cells import Cells
from boldwarp.io.tables.dates import Axis


class Clue(IntEnum):
    """What speaks for a reading, weakest first."""

    FORCED = 0  # only `layout` would choose it
    NOTHING = 1  # no column is time
    INDEX = 2  # a row index would do as time
    FAINT = 3  # a time that wanders, or a few numbered columns
    PLACE = 4  # the first column or a counter is in order, or the header reads as times
    FLAWED = 5  # a name says so, but the times or the rows' names repeat, or are out of order
    NAMED = 6  # a name says so, and the contents agree
    FINER = 7  # both directions are time, and this is the finer


class Given:
    """The columns that the settings give a role. `time` is None if it is left open."""

    def __init__(self, cells: Cells, settings: dict[str, Any]) -> None:
        def columns(key: str) -> list[int]:
            spans = (
                name.split("..", 1) if name not in cells.names else [name]
                for name in settings[key] or ()
            )
            return [
                c
                for ends in spans
                for c in range(cells.column(ends[0]), cells.column(ends[-1]) + 1)
            ]

        self.layout, self.times = settings["layout"], settings["times"]
        self.time = None if settings["time_column"] == ["auto"] else columns("time_column")
        self.keys, self.values = (
            columns("sample_column") + columns("site_column"),
            columns("value_column"),
        )
        names = (settings[f"{role}_column"] for role in ("label", "group", "region"))
        self.about = [c for name in names if name and (c := cells.find(name)) is not None]
        self.taken = self.keys + self.values + self.about


@dataclass(frozen=True)
class Reading:
    """The columns of times and of values. In a long table, `keys` give each row's `curve`.

    `fault` is what stops the reading, if it is the one that stands.
    """

    layout: str
    support: Clue
    time: list[int]
    values: list[int]
    axis: Axis
    curve: Ints
    keys: tuple[int, ...] = ()
    fault: InputError | None = None

    def settings(self, cells: Cells) -> dict[str, Any]:
        """Return the settings that choose this reading."""
        if self.layout == "rows":
            return {"layout": "rows", "value_column": spans(cells, self.values)}
        return {"layout": self.layout, "time_column": cells.only(self.time).names or None}


def counted(size: int) -> Axis:
    """Return the times of points that have none of their own."""
    return Axis(np.arange(size, dtype=float), "time (points)")


def spans(cells: Cells, columns: list[int]) -> list[str]:
    """Return the names of `columns`, with each longer run as first..last."""
    runs = (
        cells.only(run).names
        for run in np.split(columns, np.flatnonzero(np.diff(columns) != 1) + 1)
    )
    return [name for run in runs for name in ([f"{run[0]}..{run[-1]}"] if run[2:] else run)]
