"""A user's table as a grid of text, which becomes numbers, names or times only when asked.

So a subject called 007 stays 007, and every complaint can give its line, column and value.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from boldwarp._utils.errors import InputError, OpenChoice, suggestion
from boldwarp._utils.names import first_repeat, name_key
from boldwarp._utils.validation import Floats, Ints
from boldwarp.io.tables.grids import MISSING, NO_NAME, Grid, parse_numbers
from boldwarp.io.tables.spreadsheets import read_grid
from boldwarp.io.tables.vocabulary import hint

__all__ = ["NUMBER", "Cells", "first_repeat", "read_cells"]

_GROUPED = r"[1-9]\d{0,2}(?:[,. '\u2019\xa0\u202f]\d{3})+(?:[.,]\d*)?"
NUMBER = re.compile(
    rf"[-+\N{{MINUS SIGN}}]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?|{_GROUPED})"
)

_SPACING = re.compile("(?<=\\d)(?:[ ']|\u2019|\xa0|\u202f)(?=\\d{3}\\D)".encode())
# A cell in which the mark cannot be one that groups thousands.
_DECIMAL = rb"(?m)^[-+]?(?:(?:0|\d{4,}|\d+%b\d{3}.*)?%b\d+|\d+%b(?:\d\d?|\d{4,}|\d+[eE].+))$"
_MARKS = {"point": (b"[.]", b","), "comma": (b",", b"[.]")}
_TOTALS = ("total", "totals", "grand total", "sum")


@dataclass(frozen=True)
class Cells:
    """The cells below the header, (n_rows, n_columns), and each row's line in the file.

    `missing` holds the user's own codes for a gap. Without a header, the names count from 1.
    """

    path: str
    names: list[str]
    grid: Grid
    lines: Ints
    decimal: str = "auto"
    dates: str | None = None
    missing: Sequence[str] = ()
    header: bool = True
    delimiter: str = ","

    @classmethod
    def of(cls, path: str, names: list[str], rows: Iterable[Iterable[str]]) -> Self:
        """Return a table of `rows` that were taken from `path`, but are not its lines."""
        return cls(path, names, grid := Grid.of(rows), np.ones(len(grid), int))

    def __len__(self) -> int:
        return len(self.grid)

    @cached_property
    def text(self) -> NDArray[np.object_]:
        """Every cell as a string. For a table of curves, `typed` and `numbers` cost far less."""
        return np.array(self.grid.strings(), dtype=object).reshape(len(self), len(self.names))

    @cached_property
    def hints(self) -> list[str | None]:
        """The role that each column's name suggests."""
        return list(map(hint, self.names))

    @cached_property
    def first_row(self) -> list[str]:
        """The first row below the header."""
        return self.grid[:1].strings()

    def find(self, *names: str) -> int | None:
        """Return the column with the first of `names` that the table has, exactly or loosely."""
        for name in names:
            own, key = (self.names, name) if name in self.names else (self._keys, _column_key(name))
            if own.count(key) > 1:
                raise InputError(f"{self.path}: two columns are called {name!r}; rename one.")
            if key in own:
                return own.index(key)
        return None

    @cached_property
    def _keys(self) -> list[str]:
        return list(map(_column_key, self.names))

    def column(self, *names: str) -> int:
        """Return what `find` does, or stop."""
        if (found := self.find(*names)) is None:
            advice = suggestion(names[0], self.names)
            raise InputError(f"{self.path} has no column {names[0]!r}; {advice}")
        return found

    def span(self, name: str) -> range:
        """Return the column `name` or, for first..last, those from the one to the other."""
        ends = name.split("..", 1) if ".." in name and name not in self.names else [name]
        return range(self.column(ends[0]), self.column(ends[-1]) + 1)

    def spans(self, columns: Sequence[int]) -> list[str]:
        """Return the names of `columns`, with each longer run as first..last."""
        runs = np.split(columns, np.flatnonzero(np.diff(columns) != 1) + 1)
        names = [[self.names[column] for column in run] for run in runs]
        return [n for run in names for n in ([f"{run[0]}..{run[-1]}"] if run[2:] else run)]

    def rows(self, keep: Any) -> Self:
        """Return the table with only the rows that `keep` selects."""
        return replace(self, grid=self.grid[keep], lines=self.lines[keep])

    def only(self, columns: Sequence[int]) -> Self:
        """Return the table with only `columns`."""
        return replace(self, names=[self.names[c] for c in columns], grid=self._columns(columns))

    def without(self, columns: Sequence[int]) -> Self:
        """Return the table without `columns`."""
        return self.only(sorted(set(range(len(self.names))) - set(columns)))

    def beside(self, other: Self) -> Self:
        """Return the table with the columns that only `other` has, which has the same rows."""
        extra = other.only([c for c, key in enumerate(other._keys) if key not in self._keys])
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
        return self.grid[:, column].strings()

    def distinct(self, column: int) -> tuple[Self, Ints]:
        """Return the first row with each of a column's values, and which of those each row has."""
        codes = self.grid[:, column].codes()
        return self.rows(np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))), codes

    def has_numbers(self, column: int) -> bool:
        """Tell whether any cell of a column is a number."""
        if len(self) and NUMBER.fullmatch(self.first_row[column]):
            return True
        return any(map(NUMBER.fullmatch, self.distinct(column)[0].typed(column)))

    def is_numeric(self, column: int) -> bool:
        """Tell whether a column holds numbers, and otherwise only gaps."""
        filled = set(self.typed(column)).difference(MISSING, self.missing)
        return bool(filled) and all(map(NUMBER.fullmatch, filled))

    def numbers(self, columns: Sequence[int], *, gaps: bool = True) -> Floats:
        """Return `columns` as (n_rows, n_columns) floats, NaN where missing if `gaps` allows."""
        lines = self._columns(columns).lines().replace("\N{MINUS SIGN}".encode(), b"-")
        for code in self.missing:
            lines = re.sub(rb"(?m)^%b$" % re.escape(code.encode()), b"", lines)
        lines = self._with_points(lines, columns)
        try:
            values = parse_numbers(lines)
        except ValueError:
            fits = (
                cell in MISSING or NUMBER.fullmatch(cell) for cell in lines.decode().split("\n")
            )
            fault = "is not a number; correct it or, if it marks a gap, list it under `missing`"
            raise self._fault_at(np.argmin(list(map(bool, fits))), columns, fault) from None
        for code in filter(NUMBER.fullmatch, self.missing):  # -999 is also -999.0
            values[values == float(code.replace(",", "."))] = np.nan
        if (bad := np.isinf(values) if gaps else ~np.isfinite(values)).any():
            raise self._fault_at(np.argmax(bad), columns, "is not a finite number; correct it")
        return values.reshape(len(self), len(columns))

    def loose_numbers(self, column: int) -> Floats:
        """Return a column's numbers to judge its role by; all are NaN if one cannot be read."""
        try:
            return self.numbers([column])[:, 0]
        except InputError:
            return np.full(len(self), np.nan)

    def counts(self, column: int) -> bool:
        """Tell whether a column only numbers the rows."""
        first = self.first_row[column]
        return first in ("0", "1") and bool((np.diff(self.loose_numbers(column)) == 1).all())

    def labels(self, column: int, *, gaps: bool = False) -> NDArray[np.object_]:
        """Return a column of names, with None where one is missing if `gaps` allows."""
        names, spellings = self.words(column, gaps=gaps), dict[str, str]()
        for name in dict.fromkeys(names):
            if name == "":
                raise self.fault(list(names).index(name), column, "is empty; fill it in")
            if name and (first := spellings.setdefault(name_key(name), name)) != name:
                fault = f"looks like {first!r}; spell the two alike, or rename one"
                raise self.fault(list(names).index(name), column, fault)
        return names

    def words(self, column: int, *, gaps: bool = True) -> NDArray[np.object_]:
        """Return a column as text, with None for a gap. R and r stay apart, and NA is a word."""
        absent = (*NO_NAME, *self.missing) if gaps else ()
        return np.array([None if c in absent else _plain(c) for c in self.typed(column)], object)

    def values(self, column: int) -> NDArray[Any]:
        """Return a column as numbers or as text. Among ages 036 is 36, but an id 007 is text."""
        cells = self.typed(column)
        padded = sum(bool(re.match(r"0\d", cell)) for cell in cells)
        coded = self.hints[column] != "time" and (self.hints[column] or padded > len(cells) / 2)
        numbers = self.loose_numbers(column)
        if (padded and coded) or np.isnan(numbers).all():  # whatever uses the column may complain
            return np.full(len(self), None) if set(cells) <= set(MISSING) else self.words(column)
        return numbers.astype(int) if all(map(_is_whole, cells)) and not self.missing else numbers

    def fault(self, row: int, column: int, fault: str, *options: dict[str, Any]) -> InputError:
        """Return a complaint about one cell, with any settings that would each settle it."""
        place = f"{self.path}, line {self.lines[row]}, column {self.names[column]!r}"
        cause = f"{place}: {self.grid[row].strings()[column][:60]!r} {fault}"
        return OpenChoice(cause, options) if options else InputError(f"{cause}.")

    def _columns(self, columns: Sequence[int]) -> Grid:
        adjacent = len(columns) > 0 and (np.diff(columns) == 1).all()
        return self.grid[:, slice(columns[0], columns[-1] + 1) if adjacent else list(columns)]

    def _fault_at(
        self, position: Any, columns: Sequence[int], fault: str, *options: Any
    ) -> InputError:
        """A complaint about the cell at `position` among those of `columns`, counted row by row."""
        row, nth = divmod(int(position), len(columns))
        return self.fault(row, columns[nth], fault, *options)

    def _with_points(self, lines: bytes, columns: Sequence[int]) -> bytes:
        """Rewrite numbers with a decimal point and no grouping. Any cell may show which mark is which."""
        if b" " in lines or b"'" in lines or not lines.isascii():
            lines = _SPACING.sub(b"", lines)
        shown = [self.decimal] if self.decimal in _MARKS else []
        # 1.010 is about one, unless a bare 980 beside it, or semicolons, put that in doubt.
        doubt = b"," in lines or (b"." in lines and not re.search(rb"\.(?!\d{3}\n)|\b0\.", lines))
        if doubt and not shown:
            marks = _MARKS.items()
            proofs = {name: _DECIMAL % (other, own, own) for name, (own, other) in marks}
            shown = [name for name, proof in proofs.items() if re.search(proof, lines)]
            shown = shown or [name for name in proofs if re.search(proofs[name], self.grid.data)]
            bare = self.delimiter == ";" or re.search(rb"(?m),|^-?\d{3}$", lines)
            if not shown and bare and (first := re.search(rb"[.,]", lines)):
                fault = "may have a decimal mark or a thousands separator"
                options = ({"format": {"decimal": name}} for name in _MARKS)
                raise self._fault_at(lines.count(b"\n", 0, first.start()), columns, fault, *options)
        own, other = (b",", b".") if shown == ["comma"] else (b".", b",")
        if other in lines:
            lines = (
                re.sub(rb"(?<=\d)[%b](?=\d{3}\D)" % other, b"", lines) if len(shown) < 2 else lines
            )
            if odd := re.search(rb"[%b](?:\d|(?<=\d.))" % other, lines):
                fault = "is written unlike the other numbers; use one decimal mark"
                raise self._fault_at(lines.count(b"\n", 0, odd.start()), columns, fault)
        return lines.replace(own, b".")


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
    grid, lines, delimiter = read_grid(path, separator, encoding, sheet)
    filled = grid.filled()
    start = _header_row(grid[:100]) if header_line is None else lines.searchsorted(header_line)
    grid, lines, filled = grid[start:], lines[start:], filled[start:]
    if not (used := filled.any(axis=0)).all():
        grid = grid[:, used]
    if header_line == 0 or (header_line is None and _is_data(grid, str(path), lines[0])):
        names = [str(number + 1) for number in range(used.sum())]
        return Cells(str(path), names, grid, lines, decimal, dates, (), False, delimiter)
    if len(grid) < (1 if header_only else 2):
        raise InputError(f"{path} holds no rows of data.")
    names = list(map(_plain, grid[0].strings()))
    if names[0] and not names[-1] and filled[1:, used][:, -1].all() and delimiter != ",":
        names = ["", *names[:-1]]  # R's write.table gives its row names no heading
    if "" in names[1:]:  # the first may be unnamed, as R and pandas write row names
        stray = grid[:, names.index("", 1)]
        row = int(np.argmax(stray.filled()))
        raise InputError(
            f"{path}, line {lines[row]}: {stray.strings()[row]!r} is in a column that the header "
            f"(line {lines[0]}) does not name. Name it, or set `format: {{header_line: N}}`."
        )
    return Cells(str(path), names, grid[1:], lines[1:], decimal, dates, delimiter=delimiter)


def _header_row(grid: Grid) -> int:
    """The first row that reaches across the table: a title or export details do not."""
    reach = grid.starts.shape[1] - np.argmax(grid.filled()[:, ::-1], axis=1)
    usual = np.sort(reach)[(len(reach) - 1) * 3 // 4]
    row = int(np.argmax((reach >= min(usual, 3)) & (reach > usual / 2)))
    is_short = row and reach[row - 1] == 2 == usual - 1  # as R writes it above row names
    return row - bool(is_short and all(map(NUMBER.fullmatch, grid[row, 1:3].strings())))


def _is_data(grid: Grid, path: str, line: int) -> bool:
    """Tell whether the first row is like the rest, rather than names such as 1, 2, 3."""
    first, below = grid[0].strings(), grid[1:20, 0].strings()
    lead = not NUMBER.fullmatch(first[0]) and first[0] not in MISSING
    # A name or a date may lead the row, if it is spelt as those below it are.
    shapes = {re.sub(r"\d+", "0", cell) for cell in (first[0], *below)}
    if lead and not (len(shapes) == 1 and below and re.search(r"\d", first[0])):
        return False
    if not first[0] or not all(NUMBER.fullmatch(c) or c in MISSING for c in first[lead:]):
        return False
    if lead or len(first) < 2 or first_repeat(first) or set(first) & set(MISSING):
        return True
    steps = np.diff([float(re.sub(r"[^-\d.eE]", "", c.replace(",", ".", 1))) for c in first])
    whole = all(map(_is_whole, first))
    if len(first) > (2 if whole else 3) and steps[0] and np.allclose(steps, steps[0], 0.01):
        return False
    if not whole or all(map(_is_whole, grid[1:20].strings())):
        return True
    if len(first) > 3 and (steps > 0).all():  # the labels of an atlas
        return False
    options = [{"format": {"header_line": number}} for number in (int(line), 0)]
    raise OpenChoice(f"{path}, line {line}: these whole numbers may be names or data", options)


def _column_key(name: str) -> str:
    """Trial Type, trialType and trial_type are one column."""
    return re.sub(r"(?<=\w)[ _-]+(?=\w)", "", name_key(name))


def _is_whole(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d{1,15}", cell))


def _plain(cell: str) -> str:
    """One spelling for accents and spaces, and no apostrophe from guarding against formulas."""
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    return text[1:] if text.startswith(("'=", "'+", "'@", "'-")) else text
