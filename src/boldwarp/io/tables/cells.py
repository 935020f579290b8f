"""A user's table as text, which becomes numbers, names or times only when asked.

So a subject called 007 stays 007, and every complaint can give its line, column and value.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from boldwarp._utils.errors import InputError, OpenChoice, suggestion
from boldwarp._utils.names import name_key
from boldwarp._utils.validation import Floats, Ints
from boldwarp.io.tables.spreadsheets import read_grid
from boldwarp.io.tables.vocabulary import MISSING, NO_NAME, hint

_SPACES = "' \u2019\xa0\u202f"  # which may group thousands, as may the mark that is not decimal
_FORM = "^[-+\u2212]?(?:(?:[0-9]+|[1-9][0-9]?[0-9]?(?:[%s][0-9]{3})+)(?:[%s][0-9]*)?|[%s][0-9]+)"
_MARKS = {"point": (f",{_SPACES}", ".", "."), "comma": (f".{_SPACES}", ",", ",")}
_FORMS = {mark: _FORM % signs + "(?:[eE][-+]?[0-9]+)?$" for mark, signs in _MARKS.items()}
NUMBER = re.compile("|".join(_FORMS.values()))
_WHOLE = re.compile(r"-?\d{1,15}")


@dataclass(frozen=True)
class Cells:
    """The cells below the header: `grid`, (n_rows, n_columns), holds their positions in `pool`.

    `missing` has the user's own codes for a gap. Without a `header`, the names count from 1.
    """

    path: str
    names: list[str]
    pool: pa.Array
    grid: Ints
    lines: Ints
    decimal: str | None = None
    dates: str | None = None
    delimiter: str = ","
    header: bool = True
    missing: Sequence[str] = ()
    _known: dict[int, "Column"] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, path: str, names: list[str], rows: Iterable[Iterable[str]]) -> Self:
        """Return a table of `rows` that were taken from `path`, but are not its lines."""
        pool = pa.array([cell for row in rows for cell in row], pa.large_string())
        grid = np.arange(len(pool)).reshape(-1, len(names))
        return cls(path, names, pool, grid, np.ones(len(grid), int))

    def __len__(self) -> int:
        return len(self.grid)

    def __getitem__(self, column: int) -> "Column":
        return self._known.get(column) or self._known.setdefault(column, Column(self, column))

    @cached_property
    def text(self) -> NDArray[np.object_]:
        """Every cell as a string. For a table of curves, `typed` and `numbers` cost far less."""
        return np.array(self.pool.take(self.grid.ravel()), object).reshape(self.grid.shape)

    @cached_property
    def hints(self) -> list[str | None]:
        """The role that each column's name suggests."""
        return list(map(hint, self.names))

    @cached_property
    def first(self) -> list[str]:
        """The first row below the header."""
        return self.rows(slice(1)).text.ravel().tolist()

    @cached_property
    def numeric(self) -> list[bool]:
        """Whether any cell of each column is a number."""
        top = enumerate(_match(self.pool.take(self.grid[0]), NUMBER.pattern).tolist())
        return [yes or any(_match(self[c].cells.unique(), NUMBER.pattern)) for c, yes in top]

    @cached_property
    def keys(self) -> list[str]:
        """The names, without what sets Trial Type, trialType and trial_type apart."""
        return list(map(_column_key, self.names))

    def find(self, *names: str) -> int | None:
        """Return the column with the first of `names` that the table has, exactly or loosely."""
        for name in names:
            own, key = (self.names, name) if name in self.names else (self.keys, _column_key(name))
            if own.count(key) > 1:
                raise InputError(f"{self.path}: two columns are called {name!r}; rename one.")
            if key in own:
                return own.index(key)
        return None

    def column(self, *names: str) -> int:
        """Return what `find` does, or stop."""
        if (found := self.find(*names)) is None:
            advice = suggestion(names[0], self.names)
            raise InputError(f"{self.path} has no column {names[0]!r}; {advice}")
        return found

    def rows(self, keep: Any) -> Self:
        """Return the table with only the rows that `keep` selects."""
        return replace(self, grid=self.grid[keep], lines=self.lines[keep])

    def only(self, columns: Sequence[int]) -> Self:
        """Return the table with only `columns`."""
        names = [self.names[c] for c in columns]
        return replace(self, names=names, grid=self.grid[:, list(columns)])

    def without(self, columns: Sequence[int]) -> Self:
        """Return the table without `columns`."""
        return self.only(sorted(set(range(len(self.names))) - set(columns)))

    def beside(self, other: Self) -> Self:
        """Return the table with the columns that only `other` has, which has the same rows."""
        extra = other.only([c for c, key in enumerate(other.keys) if key not in self.keys])
        grid = np.hstack([self.grid, extra.grid + len(self.pool)])
        pool = pa.concat_arrays([self.pool, other.pool])
        return replace(self, names=self.names + extra.names, pool=pool, grid=grid)

    def without_totals(self) -> Self:
        """Return the table without a last row that is the only one to be called Total."""
        last = self.rows(slice(-1, None)).first
        column = next((c for c, cell in enumerate(last) if cell and self.names[c]), 0)
        if len(self) < 2 or not re.fullmatch("(grand )?totals?:?|sum:?", last[column], re.I):
            return self
        return self if self.typed(column).count(last[column]) > 1 else self.rows(slice(-1))

    def typed(self, column: int) -> list[str]:
        """Return a column as it was typed."""
        return self[column].cells.to_numpy(zero_copy_only=False).tolist()

    def is_numeric(self, column: int) -> bool:
        """Tell whether a column holds numbers, and otherwise only gaps."""
        return not np.isnan(self[column].numbers).all()

    def numbers(self, columns: Sequence[int], *, gaps: bool = True) -> Floats:
        """Return `columns` as (n_rows, n_columns) floats, NaN where missing if `gaps` allows."""
        cells = self.pool.take(self.grid.take(np.array(columns, int), axis=1).ravel())
        mark = self._decimal_mark(cells, columns)
        if mark == "comma" or self.missing or (values := _floats(cells)) is None:
            cells = pc.if_else(pc.is_in(cells, pa.array([*MISSING, *self.missing])), None, cells)
            if mark == "comma" or (values := _floats(cells)) is None:
                fault = f"is not a number with a decimal {mark}; correct it, or if it marks a gap"
                self._refuse(~_match(cells, _FORMS[mark]), columns, f"{fault} set `missing`")
                for old, new in ((f"^[+]|[{_MARKS[mark][0]}]", ""), (",", "."), ("\u2212", "-")):
                    cells = pc.replace_substring_regex(cells, old, new)
                values = _floats(cells)
        assert values is not None
        for code in filter(NUMBER.fullmatch, self.missing):  # -999 is also -999.0
            values[values == float(code.replace(",", "."))] = np.nan
        unfit = np.isinf(values) if gaps else ~np.isfinite(values)
        self._refuse(unfit, columns, "is not a finite number; correct it")
        return values.reshape(len(self), len(columns))

    def words(self, column: int, *, gaps: bool = True) -> NDArray[np.object_]:
        """Return a column as text, with None for a gap. R and r stay apart, and NA is a word."""
        absent = (*NO_NAME, *self.missing) if gaps else ()
        return np.array([None if c in absent else _plain(c) for c in self.typed(column)], object)

    def labels(self, column: int, *, gaps: bool = False) -> NDArray[np.object_]:
        """Return a column of names, each spelt in one way; None for a gap, if `gaps` allows."""
        names, spellings = self.words(column, gaps=gaps), dict[str, str]()
        self._refuse(names == "", [column], "is empty; fill it in, or remove the row")
        for name in filter(None, dict.fromkeys(names)):
            if (first := spellings.setdefault(name_key(name), name)) != name:
                fault = f"looks like {first!r}; spell the two alike, or rename one"
                self._refuse(names == name, [column], fault)
        return names

    def values(self, column: int) -> NDArray[Any]:
        """Return a column as numbers or as text. Among ages 036 is 36, but an id 007 is text."""
        cells, numbers = self.typed(column), self[column].numbers
        padded = sum(bool(re.match(r"0\d", cell)) for cell in cells)
        most = {"time": len(self), None: len(self) / 2}.get(self.hints[column], 0)
        if padded > most or np.isnan(numbers).all():  # whatever uses the column may complain
            return np.full(len(self), None) if set(cells) <= set(MISSING) else self.words(column)
        whole = all(map(_WHOLE.fullmatch, cells)) and not np.isnan(numbers).any()
        return numbers.astype(int) if whole else numbers

    def fault(self, row: int, column: int, fault: str, *options: dict[str, Any]) -> InputError:
        """Return a complaint about one cell, with any settings that would each settle it."""
        place = f"{self.path}, line {self.lines[row]}, column {self.names[column]!r}"
        cause = f"{place}: {self.rows([row]).first[column][:60]!r} {fault}"
        return OpenChoice(cause, options) if options else InputError(f"{cause}.")

    def _refuse(self, unfit: Any, columns: Sequence[int], fault: str, *options: Any) -> None:
        if unfit.any():
            row, nth = divmod(int(np.argmax(unfit)), len(columns))
            raise self.fault(row, columns[nth], fault, *options)

    def _decimal_mark(self, cells: pa.Array, columns: Sequence[int]) -> str:
        """1.010 is about one. Under a `format`, a bare 980 or semicolons put that in doubt."""
        top = " ".join(cells[:50].to_pylist())
        if self.decimal in _MARKS:
            return self.decimal
        is_plain = "," not in top and re.search(r"\b0\.\d|\.\d\d?\b|\.\d{4}", top)
        if is_plain or not re.search(b"[.,]", cells.buffers()[2] or b""):
            return "point"
        for part in (cells[:100], cells, self.pool):
            point, comma = (_match(part, form) for form in _FORMS.values())
            if (point != comma).any():
                return "point" if point.sum() >= comma.sum() else "comma"
        is_bare = self.delimiter == ";" or _match(cells, "^-?[0-9]{3}$").any()
        if _match(cells, ",").any() or (self.decimal and is_bare):
            fault = "may have a decimal mark or a thousands separator"
            options = ({"format": {"decimal": mark}} for mark in _MARKS)
            self._refuse(_match(cells, "[0-9][.,][0-9]{3}$"), columns, fault, *options)
        return "point"


class Column:
    """What a column's role is judged by. Each fact is found once, and none of them can fail."""

    def __init__(self, table: Cells, position: int) -> None:
        self.table, self.position, self.name = replace(table), position, table.names[position]
        self.cells = table.pool.take(table.grid[:, position])
        self.first = "".join(self.cells[:1].to_pylist())

    @cached_property
    def codes(self) -> Ints:
        """Each row's value, numbered in the order in which the values appear."""
        coded, seen = self.cells.dictionary_encode(), dict[str, int]()
        if NUMBER.fullmatch(self.first):
            return np.array(coded.indices, int)
        own = [seen.setdefault(_plain(cell), len(seen)) for cell in coded.dictionary.to_pylist()]
        return np.array(own, int)[coded.indices]

    @cached_property
    def different(self) -> Cells:
        """The table's first row with each value."""
        return self.table.rows(first_rows(self.codes))

    @cached_property
    def numbers(self) -> Floats:
        """The column's numbers: all NaN, if one of them cannot be read."""
        try:
            return self.table.numbers([self.position])[:, 0]
        except InputError:
            return np.full(len(self.table), np.nan)

    @property
    def repeats(self) -> bool:
        """Whether any value occurs twice."""
        return len(self.different) < len(self.table)

    @property
    def is_whole(self) -> bool:
        """Whether it has no fractions, as names and counts have none."""
        return not (NUMBER.fullmatch(self.first) and (np.floor(self.numbers) < self.numbers).any())

    @property
    def counts(self) -> bool:
        """Whether it only numbers the rows."""
        return self.first in ("0", "1") and bool((np.diff(self.numbers) == 1).all())

    @property
    def is_even(self) -> bool:
        """Whether its steps are all alike."""
        return np.allclose(steps := np.diff(self.numbers), steps[:1], 0.02)


def first_rows(codes: Ints) -> Ints:
    """Return where each code first appears, for codes that are numbered in that order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def read_cells(
    path: str | Path, separator: str = "auto", *, header_only: bool = False, **form: Any
) -> Cells:
    """Read a CSV, TSV or xlsx file; the options are those of a dataset's `format`.

    A table with a header and no rows is refused, unless `header_only` allows it.
    """
    path, header_line = str(path), form.get("header_line")
    pool, grid, delimiter = read_grid(path, separator, form)
    filled = (pc.binary_length(pool).to_numpy() > 0)[grid]
    if not (rows := np.flatnonzero(filled.any(axis=1))).size:
        raise InputError(f"{path} is empty.")
    spelling = form.get("decimal"), form.get("dates"), delimiter
    cells = Cells(path, [], pool, grid, np.arange(len(grid)) + 1, *spelling)
    top = _header_row(cells.rows(rows[:100]), filled[rows[:100]])
    rows = rows[top:] if header_line is None else rows[rows + 1 >= header_line]
    used = np.flatnonzero(filled.take(rows, axis=0).any(axis=0))
    grid, numbers = grid.take(rows, axis=0).take(used, axis=1), range(1, len(used) + 1)
    cells = replace(cells, names=list(map(str, numbers)), grid=grid, lines=rows + 1)
    if header_line == 0 or (header_line is None and _is_data(cells)):
        return replace(cells, header=False)
    if len(cells) < (1 if header_only else 2):
        raise InputError(f"{path} holds no rows of data.")
    names, body = list(map(_plain, cells.first)), cells.rows(slice(1, None))
    if names[0] and not names[-1] and delimiter != "," and all(body.typed(-1)):
        names = ["", *names[:-1]]  # R's write.table gives its row names no heading
    if "" in names[1:]:  # the first may be unnamed, as R and pandas write row names
        row, cell = next(pair for pair in enumerate(body.typed(names.index("", 1))) if pair[1])
        fault = f"{cell!r} is in a column that the header (line {cells.lines[0]}) does not name"
        fix = "Name it, or set `format: {header_line: N}`."
        raise InputError(f"{path}, line {body.lines[row]}: {fault}. {fix}")
    return replace(body, names=names)


def _header_row(top: Cells, filled: NDArray[np.bool_]) -> int:
    """The first row that reaches across the table: a title or export details do not."""
    reach = filled.shape[1] - np.argmax(filled[:, ::-1], axis=1)
    usual = np.sort(reach)[(len(reach) - 1) * 3 // 4]
    row = int(np.argmax((reach >= min(usual, 3)) & (reach > usual / 2)))
    is_short = row and reach[row - 1] == 2 == usual - 1  # as R writes it above row names
    return row - bool(is_short and all(map(NUMBER.fullmatch, top.rows([row]).first[1:3])))


def _is_data(cells: Cells) -> bool:
    """Tell whether the first row is like the rest, rather than names such as 1, 2, 3."""
    first, top = cells.first, cells.rows(slice(20))
    if not first[0] or not all(NUMBER.fullmatch(cell) or cell in MISSING for cell in first[1:]):
        return False
    if not NUMBER.fullmatch(first[0]):  # a date, or a name, that is spelt as those below it are
        spellings = {re.sub(r"\d+", "0", cell) for cell in top.typed(0)}
        return first[0] in MISSING or len(spellings) == 1 < len(top)
    names, whole = Cells.of("", ["names"], zip(first))[0], all(map(_WHOLE.fullmatch, first))
    if len(first) > (2 if whole else 3) and names.is_even and not names.repeats:
        return False
    is_like_rest = all(map(_WHOLE.fullmatch, top.text.ravel().tolist()))
    if not whole or is_like_rest or names.repeats or len(first) < 2:
        return True
    if (
        len(first) < 4 or (np.diff(names.numbers) <= 0).any()
    ):  # else they are the labels of an atlas
        options = ({"format": {"header_line": line}} for line in (int(cells.lines[0]), 0))
        raise cells.fault(0, 0, "starts a row of whole numbers that may be names or data", *options)
    return False


def _match(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.array(pc.match_substring_regex(cells, pattern).fill_null(True), bool)


def _floats(cells: pa.Array) -> Floats | None:
    try:
        return np.array(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def _column_key(name: str) -> str:
    return re.sub(r"(?<=\w)[ _-]+(?=\w)", "", name_key(name))


def _plain(cell: str) -> str:
    """One spelling for accents and spaces, and no apostrophe from guarding against formulas."""
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    return text[1:] if text.startswith(("'=", "'+", "'@", "'-")) else text
