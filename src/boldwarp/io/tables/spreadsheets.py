"""The rows of a CSV file or a worksheet."""

import codecs
import csv
import io
import re
from itertools import islice
from pathlib import Path

import chardetng_py
import numpy as np
import webencodings

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.validation import Ints
from boldwarp.io.tables.grids import CELL_END, ROW_END, Grid, as_row

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
_QUOTES_AND_SPACES = '" \t\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}'


def read_grid(
    path: str | Path, separator: str, encoding: str, sheet: str | None
) -> tuple[Grid, Ints, str]:
    """Return the rows that hold something, with trimmed cells; their lines; and the delimiter."""
    if not Path(path).is_file():
        raise InputError(f"{path} is not a file; paths are relative to the study file.")
    if Path(path).suffix.lower() in (".xlsx", ".xlsm"):
        text, delimiter = _workbook_rows(path, sheet), ","
    else:
        text = _decoded(path, encoding).rstrip("\n") + "\n"
        delimiter = _delimiter(text) if separator == "auto" else _SEPARATORS[separator]
        text = _text_rows(path, text, delimiter)
    grid = Grid.parse(text, str(path))
    if not (rows := np.flatnonzero(grid.filled().any(axis=1))).size:
        raise InputError(f"{path} is empty.")
    return grid[: len(rows)] if rows[-1] < len(rows) else grid[rows], rows + 1, delimiter


def _text_rows(path: str | Path, text: str, delimiter: str) -> str:
    """A row for each line of the file, so that complaints can give the line."""
    # Below the last quote or space, which is often in the header, a delimiter just ends a cell.
    marks = _QUOTES_AND_SPACES.replace("\t", "") if delimiter == "\t" else _QUOTES_AND_SPACES
    plain = text.index("\n", max(0, *map(text.rfind, marks))) + 1
    reader = csv.reader(io.StringIO(text[:plain]), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 0
    try:
        for cells in reader:
            rows.append(as_row(cells) + ROW_END * (reader.line_num - line))
            line = reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line + 1}: {error}; is a quote open?") from None
    return "".join([*rows, text[plain:].replace(delimiter, CELL_END).replace("\n", ROW_END)])


def _decoded(path: str | Path, encoding: str) -> str:
    """The text as a web browser would read it. Digits say nothing of the encoding, and cost time."""
    data = Path(path).read_bytes()
    if encoding == "auto":
        encoding = chardetng_py.detect(
            data.translate(None, b"0123456789.-"), allow_utf8=True, tld=b"uk"
        )
    try:
        codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
        text: str = webencodings.decode(data, codec, "strict")[0]
    except (LookupError, ValueError):
        raise InputError(
            f"{path} is not {encoding} text; set `format: {{encoding: NAME}}`."
        ) from None
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, True).replace("\0", "")


def _delimiter(text: str) -> str:
    head = list(islice(filter(str.strip, (line[0] for line in re.finditer(".+", text))), 40))
    marks = [mark for mark in _SEPARATORS.values() if head and mark in head[0]]
    if len(steady := [m for m in marks if len({line.count(m) for line in head}) == 1]) == 1:
        return steady[0]
    from clevercsv import Detector  # takes longer than reading most tables

    dialect = Detector().detect("\n".join(head)[:20_000], delimiters=list(_SEPARATORS.values()))
    return (dialect and dialect.delimiter) or ","


def _workbook_rows(path: str | Path, sheet: str | None) -> str:
    from zipfile import BadZipFile

    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(Path(path).read_bytes()), read_only=True, data_only=True)
    except (BadZipFile, KeyError) as error:
        raise InputError(f"{path} is not a whole xlsx workbook ({error}).") from None
    if sheet is not None and sheet not in book.sheetnames:
        raise InputError(f"{path} has no sheet {sheet!r}; {suggestion(sheet, book.sheetnames)}")
    page = book.worksheets[0] if sheet is None else book[sheet]
    page.reset_dimensions()  # some programs state a wrong size
    rows = page.iter_rows(values_only=True)
    return "".join(
        as_row("" if cell is None else str(cell) for cell in row) + ROW_END for row in rows
    )
