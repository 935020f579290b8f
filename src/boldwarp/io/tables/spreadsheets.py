"""The cells of a CSV file or a worksheet, in one Arrow array: a string each costs far more."""

import codecs
import csv
import io
import re
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import chardetng_py
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import webencodings

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Ints

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
_ROWS = pa.list_(pa.large_string())


def read_grid(path: str, separator: str, form: dict[str, Any]) -> tuple[pa.Array, Ints, str]:
    """Return the trimmed cells, each line's positions among them, and the delimiter."""
    if not Path(path).is_file():
        raise InputError(f"{path} is not a file; paths are relative to the study file.")
    if Path(path).suffix.lower() in (".xlsx", ".xlsm"):
        rows, delimiter = pa.array([*_workbook_rows(path, form.get("sheet")), [""]], _ROWS), ","
    else:
        text = _decoded(path, form.get("encoding", "auto")) + "\n"
        comments = re.findall(r"\A(?:#(?: .*)?\n)*", text)[0].split("\n")[:-1]
        *_, text = text.split("\n", len(comments))
        delimiter = _SEPARATORS.get(separator) or _delimiter(text)
        if comments:  # the last is the header if it fits the table, as numpy writes it
            head, row = comments[-1][2:], text[: text.find("\n")]
            fits = len(head.split(mark := delimiter.strip(" ") or None)) == len(row.split(mark))
            head *= fits and not row.lstrip('"')[:1].isalpha()
            text = "\n" * (len(comments) - 1) + f"{head}\n{text}"
        rows = _text_rows(path, text, delimiter)
    offsets = rows.offsets.to_numpy()[:, None]
    width = int(np.diff(offsets[:, 0]).max())
    check_limit("table cells", (len(rows) - 2) * width, path)
    grid = offsets[:-1] + np.arange(width, dtype=offsets.dtype)
    grid[grid >= offsets[1:]] = offsets[-1] - 1  # the last cell is empty, and pads short rows
    return pc.utf8_trim_whitespace(rows.flatten()), grid, delimiter


def _text_rows(path: str, text: str, delimiter: str) -> pa.Array:
    # Below the last quote, which is often in the header, a delimiter just ends a cell.
    plain = len(text) if delimiter == " " else '"' in text and text.find("\n", text.rfind('"')) + 1
    lines = (line.lstrip(" ") for line in io.StringIO(text[:plain]))
    reader, rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), list[list[str]]()
    try:
        for cells in reader:
            rows += [cells] + [[]] * (reader.line_num - len(rows) - 1)
    except csv.Error as error:
        raise InputError(f"{path}, line {len(rows) + 1}: {error}; is a quote open?") from None
    rest = pc.split_pattern(pa.array([text[plain:]], pa.large_string()), "\n").flatten()
    rest = pc.split_pattern(rest, delimiter)
    return pa.concat_arrays([pa.array(rows, _ROWS), rest]) if rows else rest


def _decoded(path: str, encoding: str) -> str:
    """The text, as a web browser would read it. Digits tell nothing, and slow the detector."""
    data = Path(path).read_bytes()
    if encoding == "auto":
        letters = data.translate(None, b"0123456789.-")
        encoding = chardetng_py.detect(letters, allow_utf8=True, tld=b"uk")
    try:
        codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
        text = webencodings.decode(data, codec, "strict")[0].replace("\0", "")
    except (LookupError, ValueError):
        raise InputError(f"{path} is not {encoding}; set `format: {{encoding: NAME}}`.") from None
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def _delimiter(text: str) -> str:
    head = list(islice(filter(str.strip, (line[0] for line in re.finditer(".+", text))), 40))
    marks = [mark for mark in _SEPARATORS.values() if head and mark in head[0]]
    if len(steady := [m for m in marks if len({line.count(m) for line in head}) == 1]) == 1:
        return steady[0]
    from clevercsv import Detector  # takes longer than reading most tables

    dialect = Detector().detect("\n".join(head)[:20_000], delimiters=list(_SEPARATORS.values()))
    return (dialect and dialect.delimiter) or ","


def _workbook_rows(path: str, sheet: str | None) -> list[list[str]]:
    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(Path(path).read_bytes()), read_only=True, data_only=True)
    except (BadZipFile, KeyError) as error:
        raise InputError(f"{path} is not a whole xlsx workbook ({error}).") from None
    if sheet is not None and sheet not in book.sheetnames:
        raise InputError(f"{path} has no sheet {sheet!r}; {suggestion(sheet, book.sheetnames)}")
    page = book.worksheets[0] if sheet is None else book[sheet]
    page.reset_dimensions()  # some programs state a wrong size
    return [["" if cell is None else str(cell) for cell in row] for row in page.values]
