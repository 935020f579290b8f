"""A user's table as a grid of text, which becomes numbers, names or times only when asked.

So a subject called 007 stays 007, and every complaint can give its line, column and value.
"""

import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.names import name_key
from boldwarp._utils.validation import Floats, Ints
from boldwarp.io.tables.grids import MISSING, Grid, parse_numbers
from boldwarp.io.tables.spreadsheets import read_grid

NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")

_THOUSANDS = re.compile(rb"[-+]?[1-9]\d{0,2},\d{3}\n")
_TOTALS = ("total", "totals", "grand total", "sum")


def first_repeat(values: Sequence[Any] | NDArray[Any]) -> int | None:
    """Return the position of the first value that has occurred before, if there is one.

    >>> first_repeat(["a", "b", "a"]), first_repeat([1, 2])
    (2, None)
    """
    items = values.tolist() if isinstance(values, np.ndarray) else values
    if len(set(items)) == len(items):
        return None
    first: dict[Any, int] = {}
    return next(i for i, item in enumerate(items) if first.setdefault(item, i) != i)


@dataclass(frozen=True)
class Cells:
    """The cells below the header, (n_rows, n_columns), and each row's line in the file."""

    path: str
    names: list[str]
    grid: Grid
    lines: Ints
    decimal: str = "auto"
    dates: str | None = None
    _typed: dict[int, list[str]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, path: str, names: list[str], rows: Iterable[Iterable[str]]) -> Self:
        """Return a table of `rows` that were taken from `path`, but are not its lines."""
        grid = Grid.of(rows)
        return cls(path, names, grid, np.ones(len(grid), int))

    def __len__(self) -> int:
        return len(self.grid)

    @cached_property
    def text(self) -> NDArray[np.object_]:
        """Every cell as a string. For a table of curves, `typed` and `numbers` cost far less."""
        return np.array(self.grid.strings(), dtype=object).reshape(len(self), len(self.names))

    @cached_property
    def _keys(self) -> list[str]:
        return list(map(_column_key, self.names))

    @cached_property
    def _first_row(self) -> list[str]:
        return self.grid[:1].strings()

    def find(self, *names: str) -> int | None:
        """Return the column with the first of `names` that the table has, however it is spelt."""
        keys = self._keys
        found = next((key for key in map(_column_key, names) if key in keys), None)
        if found is not None and keys.count(found) > 1:
            raise InputError(f"{self.path}: two columns are called {found!r}; rename one.")
        return None if found is None else keys.index(found)

    def column(self, *names: str) -> int:
        """Return what `find` does, or stop."""
        if (found := self.find(*names)) is None:
            hint = suggestion(names[0], self.names)
            raise InputError(f"{self.path} has no column {names[0]!r}; {hint}")
        return found

    def rows(self, keep: Any) -> Self:
        """Return the table with only the rows that `keep` selects."""
        return replace(self, grid=self.grid[keep], lines=self.lines[keep])

    def only(self, columns: Sequence[int]) -> Self:
        """Return the table with only `columns`."""
        names = [self.names[column] for column in columns]
        return replace(self, names=names, grid=self._columns(columns))

    def without(self, columns: Sequence[int]) -> Self:
        """Return the table without `columns`."""
        return self.only(sorted(set(range(len(self.names))) - set(columns)))

    def beside(self, other: Self) -> Self:
        """Return the table with the columns that only `other` has, which has the same rows."""
        extra = other.only([c for c, name in enumerate(other.names) if self.find(name) is None])
        grid = Grid.of(np.hstack([self.text, extra.text]).tolist())
        return replace(self, names=self.names + extra.names, grid=grid)

    def without_totals(self) -> Self:
        """Return the table without a last row that is the only one to be called Total."""
        last = self.grid[-1:].strings()
        column = next((c for c, cell in enumerate(last) if cell and self.names[c]), None)
        if column is None or len(self) < 2 or name_key(last[column]).rstrip(":") not in _TOTALS:
            return self
        return self if self.typed(column).count(last[column]) > 1 else self.rows(slice(-1))

    def typed(self, column: int) -> list[str]:
        """Return a column as it was typed."""
        if column not in self._typed:
            self._typed[column] = self.grid[:, column].strings()
        return self._typed[column]

    def has_numbers(self, column: int) -> bool:
        """Tell whether any cell of a column is a number."""
        if len(self) and NUMBER.fullmatch(self._first_row[column]):
            return True
        return any(map(NUMBER.fullmatch, set(self.typed(column))))

    def is_numeric(self, column: int) -> bool:
        """Tell whether a column holds numbers, and otherwise only gaps."""
        filled = set(self.typed(column)).difference(MISSING)
        return bool(filled) and all(map(NUMBER.fullmatch, filled))

    def numbers(self, columns: Sequence[int], *, gaps: bool = True) -> Floats:
        """Return `columns` as (n_rows, n_columns) floats, NaN where missing if `gaps` allows."""
        lines = self._columns(columns).lines().replace("\N{MINUS SIGN}".encode(), b"-")
        if b"," in lines:
            lines = self._without_commas(lines, columns)
        try:
            values = parse_numbers(lines)
        except ValueError:
            raise self._not_a_number(lines, columns) from None
        if (bad := np.isinf(values) if gaps else ~np.isfinite(values)).any():
            raise self._fault_at(np.argmax(bad), columns, "is not a finite number; correct it")
        return values.reshape(len(self), len(columns))

    def labels(self, column: int, *, gaps: bool = False) -> NDArray[np.object_]:
        """Return a column of names, with None where one is missing if `gaps` allows."""
        spellings: dict[str, str] = {}
        names: dict[str, str | None] = dict.fromkeys(MISSING if gaps else ())
        cells = self.typed(column)
        for cell in dict.fromkeys(cells):
            if cell in names:
                continue
            name = names[cell] = _plain(cell)
            if not name:
                raise self.fault(
                    cells.index(cell), column, "is empty; fill it in, or remove the row"
                )
            if (first := spellings.setdefault(name_key(name), name)) != name:
                fault = f"looks like {first!r}; spell the two alike, or rename one"
                raise self.fault(cells.index(cell), column, fault)
        return np.fromiter(map(names.get, cells), object, len(cells))

    def values(self, column: int) -> NDArray[Any]:
        """Return a column as numbers if it is numeric, and otherwise as text; 007 is text."""
        cells = self.typed(column)
        if self.is_numeric(column) and not any(re.match(r"0\d", cell) for cell in cells):
            numbers = self.numbers([column])[:, 0]
            return numbers.astype(int) if all(map(_is_whole, cells)) else numbers
        return np.array([None if cell in MISSING else _plain(cell) for cell in cells], dtype=object)

    def fault(self, row: int, column: int, fault: str) -> InputError:
        """Return a complaint about one cell."""
        place = f"{self.path}, line {self.lines[row]}, column {self.names[column]!r}"
        return InputError(f"{place}: {self.grid[row].strings()[column][:60]!r} {fault}.")

    def _columns(self, columns: Sequence[int]) -> Grid:
        adjacent = len(columns) > 0 and (np.diff(columns) == 1).all()
        return self.grid[:, slice(columns[0], columns[-1] + 1) if adjacent else list(columns)]

    def _fault_at(self, position: Any, columns: Sequence[int], fault: str) -> InputError:
        """A complaint about the cell at `position` among those of `columns`, counted row by row."""
        row, nth = divmod(int(position), len(columns))
        return self.fault(row, columns[nth], fault)

    def _without_commas(self, lines: bytes, columns: Sequence[int]) -> bytes:
        """Rewrite commas as decimal points or, if the table has those, drop them."""
        if self.decimal == "point":
            return re.sub(rb",(?=\d{3}\D)", b"", lines)
        if point := re.search(rb"\.(?:\d|(?<=\d\.))", lines):  # a point on its own is a gap
            rarer = point.start() if lines.count(b".") < lines.count(b",") else lines.find(b",")
            fault = "is written unlike the other numbers; use one decimal mark"
            position = lines.count(b"\n", 0, rarer)
            raise self._fault_at(position, columns, f"{fault} and no thousands separators")
        with_commas = (cell for cell in io.BytesIO(lines) if b"," in cell)
        if self.decimal == "auto" and all(map(_THOUSANDS.fullmatch, with_commas)):
            fault = "may have a decimal comma or a thousands separator; "
            fault += "set `format: {decimal: comma}` or point"
            raise self._fault_at(lines.count(b"\n", 0, lines.find(b",")), columns, fault)
        return lines.replace(b",", b".")

    def _not_a_number(self, lines: bytes, columns: Sequence[int]) -> InputError:
        cells = lines.decode().split("\n")
        readable = (cell in MISSING or NUMBER.fullmatch(cell) for cell in cells)
        position = next((i for i, fits in enumerate(readable) if not fits), 0)
        fault = "is not a number; correct it, or leave the cell empty for a gap"
        if position < len(columns) and not any(map(NUMBER.fullmatch, self._first_row)):
            fault += " (a row of units, or a second header, has to be removed)"
        return self._fault_at(position, columns, fault)


def read_cells(
    path: str | Path,
    separator: str = "auto",
    decimal: str = "auto",
    encoding: str = "auto",
    header_line: int | None = None,
    sheet: str | None = None,
    dates: str | None = None,
    *,
    header_only: bool = False,
) -> Cells:
    """Read a CSV, TSV or xlsx file; the options are those of a dataset's `format`.

    A table with a header and no rows is refused, unless `header_only` allows it.
    """
    grid, lines = read_grid(path, separator, encoding, sheet)
    filled = grid.filled()
    start = (
        _header_row(filled[:100]) if header_line is None else np.searchsorted(lines, header_line)
    )
    grid, lines, filled = grid[start:], lines[start:], filled[start:]
    if not (used := filled.any(axis=0)).all():
        grid = grid[:, used]
    if header_line == 0 or (header_line is None and _is_data(grid, f"{path}, line {lines[0]}")):
        names = [str(number + 1) for number in range(used.sum())]
        return Cells(str(path), names, grid, lines, decimal, dates)
    if len(grid) < (1 if header_only else 2):
        raise InputError(f"{path} holds no rows of data.")
    names = list(map(_plain, grid[0].strings()))
    if "" in names[1:]:  # the first may be unnamed, as R and pandas write row names
        stray = grid[:, names.index("", 1)]
        row = int(np.argmax(stray.filled()))
        raise InputError(
            f"{path}, line {lines[row]}: {stray.strings()[row]!r} is in a column that the header "
            f"(line {lines[0]}) does not name. Name it, or set `format: {{header_line: N}}`."
        )
    return Cells(str(path), names, grid[1:], lines[1:], decimal, dates)


def _header_row(filled: NDArray[np.bool_]) -> int:
    """The first row that reaches across the table: a title or export details do not."""
    reach = filled.shape[1] - np.argmax(filled[:, ::-1], axis=1)
    usual = np.sort(reach)[(len(reach) - 1) * 3 // 4]
    return int(np.argmax((reach >= min(usual, 3)) & (reach > usual / 2)))


def _is_data(grid: Grid, place: str) -> bool:
    """Tell whether the first row is numbers like the rest, rather than names such as 1, 2, 3."""
    first = grid[0].strings()
    if first[0] == "" or not all(NUMBER.fullmatch(cell) or cell in MISSING for cell in first):
        return False
    if len(first) < 2 or len(set(first)) < len(first) or not all(map(_is_float, first)):
        return True
    steps, whole = np.diff(np.array(first, float)), all(map(_is_whole, first))
    if len(first) > (2 if whole else 3) and steps[0] > 0 and np.allclose(steps, steps[0], 0.01):
        return False
    if not whole or all(map(_is_whole, grid[1:20].strings())):
        return True
    if len(first) > 3 and (steps > 0).all():  # the labels of an atlas
        return False
    raise InputError(
        f"{place}: these whole numbers may be names or data; "
        "set `format: {header_line: N}` to this line for names, or to 0 for data."
    )


def _column_key(name: str) -> str:
    """Trial Type, trialType and trial_type are one column."""
    key = name_key(name)
    return key if key.isalnum() else re.sub(r"(?<=\w)[ _-]+(?=\w)", "", key)


def _is_whole(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d{1,15}", cell))


def _is_float(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _plain(cell: str) -> str:
    """One spelling for accents and spaces, and no apostrophe from guarding against formulas."""
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    return text[1:] if text.startswith(("'=", "'+", "'@", "'-")) else text
