"""A CSV file or a worksheet as a rectangle of text."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boldwarp.errors import InputError, suggestion
from boldwarp.limits import check_limit
from boldwarp.validation import Ints

TEXT = np.dtypes.StringDType()

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
# Unicode, and the code pages in which Windows saves text.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251", "cp932", "gb18030")


def read_grid(
    path: str | Path, separator: str, encoding: str, sheet: str | None
) -> tuple[NDArray[Any], Ints]:
    """Return the rows that hold something, without spaces round their cells, and their lines."""
    if not Path(path).is_file():
        raise InputError(f"{path} is not a file; paths are relative to the study file.")
    if Path(path).suffix.lower() in (".xlsx", ".xlsm"):
        return _stacked(_workbook_rows(path, sheet), str(path))
    return _stacked(_text_rows(path, separator, encoding), str(path))


def _text_rows(path: str | Path, separator: str, encoding: str) -> Iterator[tuple[int, list[str]]]:
    text = io.StringIO(_decoded(path, encoding), newline=None)
    if separator == "auto":
        from clevercsv import Detector  # slow to import, and BIDS tables need no detection

        head = "".join(islice(filter(str.strip, text), 40))[:20_000]
        dialect = Detector().detect(head, delimiters=list(_SEPARATORS.values()))
        delimiter = (dialect and dialect.delimiter) or ","
        text.seek(0)
    else:
        delimiter = _SEPARATORS[separator]
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((reader.line_num, row) for row in reader)
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}; is a quote open?") from None


def _decoded(path: str | Path, encoding: str) -> str:
    import chardet

    data = Path(path).read_bytes()
    if encoding == "auto":
        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        encoding = found["encoding"] or "utf-8"
    try:
        return data.decode(encoding).replace("\0", "")  # fixed-width exports pad with NUL
    except (UnicodeError, LookupError):
        raise InputError(
            f"{path} is not {encoding} text; save it as CSV (UTF-8) or xlsx, "
            "or set `format: {encoding: NAME}`."
        ) from None


def _workbook_rows(path: str | Path, sheet: str | None) -> Iterator[tuple[int, list[str]]]:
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
    for line, row in enumerate(page.iter_rows(values_only=True), 1):
        yield line, ["" if cell is None else str(cell) for cell in row]


def _stacked(rows: Iterable[tuple[int, list[str]]], path: str) -> tuple[NDArray[Any], Ints]:
    """Stack the rows that hold something, in blocks: Python's strings take four times the room."""
    blocks, lines, waiting, size = [], [], list[list[str]](), 0

    def flush() -> None:
        width = max(map(len, waiting), default=0)
        padded = [row + [""] * (width - len(row)) for row in waiting]
        blocks.append(np.strings.strip(np.array(padded, dtype=TEXT).reshape(len(padded), width)))
        waiting.clear()

    for line, row in rows:
        if any(map(str.strip, row)):
            lines.append(line)
            waiting.append(row)
            if (size := size + len(row)) > 500_000:
                check_limit("table cells", len(lines) * len(row), path)
                flush()
                size = 0
    if not lines:
        raise InputError(f"{path} is empty.")
    flush()
    width = max(block.shape[1] for block in blocks)
    check_limit("table cells", len(lines) * width, path)
    text, start = np.zeros((len(lines), width), TEXT), 0
    for block in blocks:
        text[start : start + len(block), : block.shape[1]] = block
        start += len(block)
    return text, np.array(lines)
