"""A rectangle of text that stays in one buffer, since a string for each cell costs more than
parsing it. Cells become strings or numbers only when they are asked for.
"""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, Ints

NO_NAME = ("", "n/a", "N/A", "#N/A")  # NA and null may be names
MISSING = (*NO_NAME, "NA", "na", "NaN", "nan", "-nan", "NAN", "NULL", "null", "None", "<NA>", ".")

CELL_END, ROW_END = "\x1f", "\x1e"  # ASCII's separators of units and of records

_ONE_PER_LINE = bytes.maketrans(f"{CELL_END}{ROW_END}\n".encode(), b"\n\n ")
_GAPS = dict.fromkeys(MISSING, "nan")
_MASKS = np.array([256**size - 1 for size in range(9)], "<u8")
_LONG = 30  # bytes in a piece that repay a slice; shorter ones are gathered byte by byte
_MANY = 40_000  # bytes of numbers that repay starting pandas's parser


@dataclass(frozen=True)
class Grid:
    """`data` holds a cell per line, in UTF-8. `starts` and `ends`, (n_rows, n_columns), slice it.

    Indexing a grid selects cells as it would from an array, and copies no text.
    """

    data: bytes
    starts: Ints
    ends: Ints

    @classmethod
    def parse(cls, text: str, where: str) -> Self:
        """Return the grid of `text`, whose rows each end in `ROW_END`. Short rows are padded."""
        marked = (
            f"{ROW_END}{text}{'':8}".encode()
        )  # an empty cell to pad rows, and room for `codes`
        data = marked.translate(_ONE_PER_LINE)
        breaks = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        widths = np.diff(np.flatnonzero(np.frombuffer(marked, np.uint8)[breaks] == ord(ROW_END)))
        width = widths.max(initial=1)
        check_limit("table cells", len(widths) * width, where)
        given = np.arange(width) < widths[:, None]
        offset = np.int32 if len(data) < 2**31 else np.int64
        starts, ends = np.zeros(given.shape, offset), np.ones(given.shape, offset)
        breaks += 1
        starts[given], ends[given] = breaks[:-1], breaks[1:]
        return cls(data, starts, ends)

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]]) -> Self:
        """Return the grid of `rows`, each a list of cells."""
        return cls.parse("".join([as_row(cells) + ROW_END for cells in rows]), "a table")

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, key: Any) -> Self:
        return type(self)(self.data, self.starts[key], self.ends[key])

    def filled(self) -> NDArray[np.bool_]:
        """Tell which cells hold something."""
        return self.ends - self.starts > 1

    def lines(self) -> bytes:
        """Return the cells, row by row, each on a line of its own."""
        starts, ends = self.starts.ravel(), self.ends.ravel()
        apart = np.ones(starts.size + 1, bool)  # neighbours in `data` are copied as one piece
        apart[1:-1] = starts[1:] != ends[:-1]
        starts, ends = starts[apart[:-1]], ends[apart[1:]]
        sizes = ends - starts
        if sizes.sum() >= _LONG * len(sizes):
            pieces = zip(starts.tolist(), ends.tolist(), strict=True)
            return b"".join([self.data[start:end] for start, end in pieces])
        shifts = np.repeat(ends - np.cumsum(sizes), sizes)
        return np.frombuffer(self.data, np.uint8)[shifts + np.arange(len(shifts))].tobytes()

    def strings(self) -> list[str]:
        """Return the cells, row by row."""
        return self.lines().decode().split("\n")[:-1]

    def codes(self) -> Ints:
        """Number a column's different cells as they first appear, eight bytes at a time."""
        from pandas import factorize

        words = np.ndarray(len(self.data) - 7, "<u8", self.data, strides=1)
        codes, sizes = np.zeros(len(self), int), self.ends - self.starts - 1
        for at in range(0, sizes.max(initial=0), 8):
            word = words[np.minimum(self.starts + at, self.ends)] & _MASKS[(sizes - at).clip(0, 8)]
            codes = factorize(codes * len(self) + factorize(word)[0] if at else word)[0]
        return codes


def as_row(cells: Iterable[str]) -> str:
    """Return `cells` as a row for `Grid.parse`, without spaces round them."""
    return CELL_END.join(map(str.strip, cells))


def parse_numbers(lines: bytes) -> Floats:
    """Return the number on each line, and NaN for a gap. Raise ValueError for anything else."""
    if len(lines) < _MANY:
        cells = lines.decode().split("\n")[:-1]
        return np.array(list(map(_GAPS.get, cells, cells)), float)
    import pandas as pd  # the workflow reads participants.tsv, and need not wait for pandas

    # As one column, because pandas pays for each column that it makes.
    plain: dict[str, Any] = {"sep": "\0", "quoting": csv.QUOTE_NONE, "skip_blank_lines": False}
    gaps: dict[str, Any] = {"na_values": MISSING, "keep_default_na": False}
    column = pd.read_csv(io.BytesIO(lines), names=["value"], dtype=float, **plain, **gaps)
    return column["value"].to_numpy(copy=True)
