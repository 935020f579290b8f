"""A reading of a table gives each column a role, and has the support of its best clue."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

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


@dataclass(frozen=True)
class Given:
    """The columns that the settings give a role. `time`, if None, is any but the `taken`."""

    layout: str
    time: list[int] | None
    keys: list[int]
    values: list[int]
    about: list[int]
    taken: list[int]
    times: list[float] | None
    exclude: list[str]

    @classmethod
    def of(cls, cells: Cells, settings: dict[str, Any]) -> Self:
        """Return the roles in `settings`, where first..last stands for a run of columns."""

        def columns(*roles: str) -> list[int]:
            names = (name for role in roles for name in settings[f"{role}_column"] or ())
            runs = ([name] if name in cells.names else name.split("..", 1) for name in names)
            return [c for r in runs for c in range(cells.column(r[0]), cells.column(r[-1]) + 1)]

        time = None if settings["time_column"] == ["auto"] else columns("time")
        names = (settings[f"{role}_column"] for role in ("label", "group", "region"))
        about = [cells.find(name) for name in names if name not in (None, "auto")]
        keys, values = columns("sample", "site"), columns("value")
        known = [column for column in about if column is not None]
        roles = time, keys, values, known, keys + values + known
        return cls(settings["layout"], *roles, settings["times"], settings["exclude"])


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
        names = [name or "auto" for name in cells.only(self.time).names]
        return {"layout": self.layout, "time_column": names or None}


def counted(size: int) -> Axis:
    """Return the times of points that have none of their own."""
    return Axis(np.arange(size, dtype=float), "time (points)")


def spans(cells: Cells, columns: list[int]) -> list[str]:
    """Return the names of `columns`, with each longer run as first..last."""
    breaks = np.flatnonzero(np.diff(columns) != 1) + 1
    runs = ([cells.names[c] for c in run.tolist()] for run in np.split(np.array(columns), breaks))
    return [name for run in runs for name in ([f"{run[0]}..{run[-1]}"] if run[2:] else run)]
