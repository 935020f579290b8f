"""A user's table as a grid of text, which becomes numbers, names or times only when asked.

So a subject called 007 stays 007, and every complaint can give its line, column and value.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from boldwarp.errors import InputError, suggestion
from boldwarp.io.grids import read_grid
from boldwarp.validation import Floats, Ints

MISSING = ("", "n/a", "N/A", "NA", "#N/A", "NaN", "nan", "NULL", "null", ".")
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@lru_cache(maxsize=2**17, typed=True)
def name_key(name: object) -> str:
    """Return what two spellings of one name share.

    >>> name_key("St.  Johns") == name_key("ST. JOHNS"), name_key("007") == name_key(7.0)
    (True, True)
    """
    text = " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).rstrip(".")
    whole = re.fullmatch(r"0*(\d+)(\.0)?", text)
    return whole[1] if whole else text


@dataclass(frozen=True)
class Cells:
    """The cells below the header, (n_rows, n_columns), and each row's line in the file."""

    path: str
    names: list[str]
    text: NDArray[Any]
    lines: Ints
    decimal: str = "auto"
    dates: str | None = None

    @cached_property
    def _keys(self) -> list[str]:
        return list(map(_column_key, self.names))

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
        return replace(self, text=self.text[keep], lines=self.lines[keep])

    def only(self, columns: Sequence[int]) -> Self:
        """Return the table with only `columns`."""
        names = [self.names[column] for column in columns]
        return replace(self, names=names, text=self.text[:, columns])

    def without(self, columns: Sequence[int]) -> Self:
        """Return the table without `columns`."""
        return self.only(sorted(set(range(len(self.names))) - set(columns)))

    def beside(self, other: Self) -> Self:
        """Return the table with the columns that only `other` has, which has the same rows."""
        extra = other.only([c for c, name in enumerate(other.names) if self.find(name) is None])
        return replace(
            self, names=self.names + extra.names, text=np.hstack([self.text, extra.text])
        )

    def has_numbers(self, column: int) -> bool:
        """Tell whether any cell of a column is a number."""
        return any(map(NUMBER.fullmatch, self.text[:, column]))

    def is_numeric(self, column: int) -> bool:
        """Tell whether a column holds numbers, and otherwise only gaps."""
        filled = (cell for cell in self.text[:, column] if cell not in MISSING)
        return self.has_numbers(column) and all(map(NUMBER.fullmatch, filled))

    def numbers(self, columns: Sequence[int], *, gaps: bool = True) -> Floats:
        """Return `columns` as (n_rows, n_columns) floats, NaN where missing if `gaps` allows."""
        # Copying text costs as much as reading it, so neighbouring columns are taken as a view.
        adjacent = len(columns) > 0 and (np.diff(columns) == 1).all()
        try:
            text = self.text[:, slice(columns[0], columns[-1] + 1) if adjacent else columns]
            values = text.astype(float)
        except ValueError:
            values = self._typed_numbers(self.text[:, columns], columns)
        if (bad := np.isinf(values) if gaps else ~np.isfinite(values)).any():
            row, position = np.argwhere(bad)[0]
            raise self.fault(row, columns[position], "is not a finite number; correct it")
        return values

    def labels(self, column: int, *, gaps: bool = False) -> NDArray[np.object_]:
        """Return a column of names, with None where one is missing if `gaps` allows."""
        spellings: dict[str, str] = {}
        names: dict[str, str | None] = dict.fromkeys(MISSING if gaps else ())
        cells = self.text[:, column].tolist()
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
        return np.array([names[cell] for cell in cells], dtype=object)

    def values(self, column: int) -> NDArray[Any]:
        """Return a column as numbers if it is numeric, and otherwise as text; 007 is text."""
        cells = self.text[:, column].tolist()
        if self.is_numeric(column) and not any(re.match(r"0\d", cell) for cell in cells):
            numbers = self.numbers([column])[:, 0]
            return numbers.astype(int) if all(map(_is_whole, cells)) else numbers
        return np.array([None if cell in MISSING else _plain(cell) for cell in cells], dtype=object)

    def fault(self, row: int, column: int, fault: str) -> InputError:
        """Return a complaint about one cell."""
        place = f"{self.path}, line {self.lines[row]}, column {self.names[column]!r}"
        return InputError(f"{place}: {self.text[row, column][:60]!r} {fault}.")

    def _typed_numbers(self, text: NDArray[Any], columns: Sequence[int]) -> Floats:
        """Read numbers with gaps, decimal commas or typographic minus signs among them."""
        for gap in MISSING:
            text[text == gap] = "nan"
        if (commas := np.strings.find(text, ",") >= 0).any() and self.decimal != "point":
            row, position = np.argwhere(commas)[0]
            if (points := np.strings.find(text, ".") >= 0).any():
                row, position = np.argwhere(min(commas, points, key=np.count_nonzero))[0]
                fault = "is written unlike the other numbers; use one decimal mark"
                raise self.fault(row, columns[position], f"{fault} and no thousands separators")
            if self.decimal == "auto" and all(map(_THOUSANDS.fullmatch, text[commas])):
                fault = "may have a decimal comma or a thousands separator"
                raise self.fault(
                    row, columns[position], f"{fault}; set `format: {{decimal: comma}}` or point"
                )
            text = np.strings.replace(text, ",", ".")
        elif commas.any():
            text[commas] = [re.sub(r",(?=\d{3}(\D|$))", "", cell) for cell in text[commas]]
        text = np.strings.replace(text, "\N{MINUS SIGN}", "-")
        try:
            return text.astype(float)
        except ValueError:
            cells = np.ndenumerate(text)
            row, position = next(at for at, cell in cells if not _is_float(cell))
        fix = "correct it, or leave the cell empty for a gap"
        if row == 0 and not any(map(_is_float, text[0][text[0] != "nan"])):
            fix += " (a row of units, or a second header, has to be removed)"
        raise self.fault(row, columns[position], f"is not a number; {fix}")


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
    text, lines = read_grid(path, separator, encoding, sheet)
    start = _header_row(text) if header_line is None else int(np.searchsorted(lines, header_line))
    text, lines = text[start:], lines[start:]
    if not (used := (text != "").any(axis=0)).all():
        text = text[:, used]
    if header_line == 0 or (header_line is None and _is_data(text, f"{path}, line {lines[0]}")):
        names = [str(number + 1) for number in range(text.shape[1])]
        return Cells(str(path), names, text, lines, decimal, dates)
    if len(text) < (1 if header_only else 2):
        raise InputError(f"{path} holds no rows of data.")
    names = [_plain(name) for name in text[0]]
    if "" in names[1:]:  # the first may be unnamed, as R and pandas write row names
        column = names.index("", 1)
        row = int(np.argmax(text[:, column] != ""))
        raise InputError(
            f"{path}, line {lines[row]}: {text[row, column]!r} is in a column that the header "
            f"(line {lines[0]}) does not name. Name it, or set `format: {{header_line: N}}`."
        )
    return Cells(str(path), names, text[1:], lines[1:], decimal, dates)


def _header_row(text: NDArray[Any]) -> int:
    """The first row that reaches across the table: a title or export details do not."""
    filled = text[:100] != ""
    reach = filled.shape[1] - np.argmax(filled[:, ::-1], axis=1)
    usual = np.percentile(reach, 75, method="lower")
    return int(np.argmax((reach >= min(usual, 3)) & (reach > usual / 2)))


def _is_data(text: NDArray[Any], place: str) -> bool:
    """Tell whether the first row is numbers like the rest, rather than names such as 1, 2, 3."""
    first = text[0].tolist()
    if first[0] == "" or not all(NUMBER.fullmatch(cell) or cell in MISSING for cell in first):
        return False
    if len(first) < 2 or len(set(first)) < len(first) or not all(map(_is_float, first)):
        return True
    steps, whole = np.diff(text[0].astype(float)), all(map(_is_whole, first))
    if len(first) > (2 if whole else 3) and steps[0] > 0 and np.allclose(steps, steps[0], 0.01):
        return False
    if not whole or all(map(_is_whole, text[1:20].ravel())):
        return True
    if len(first) > 3 and (steps > 0).all():  # the labels of an atlas
        return False
    raise InputError(
        f"{place}: these whole numbers may be names or data; "
        "set `format: {header_line: N}` to this line for names, or to 0 for data."
    )


def _column_key(name: str) -> str:
    """Trial Type, trialType and trial_type are one column."""
    return re.sub(r"(?<=\w)[ _-]+(?=\w)", "", name_key(name))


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
    return re.sub(r"^'(?=[=+@-])", "", text)
