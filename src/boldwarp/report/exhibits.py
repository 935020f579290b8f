"""Figures and tables of an analysis, copied out under the names that a paper gives them."""

import shutil
from pathlib import Path

import pandas as pd

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.files import atomic, file_name, write_text
from boldwarp.io import store
from boldwarp.report.cells import as_typed, rounded

_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, these two would be read as options of the line break
    "*": "{*}",
    "\n": " ",
}


def copy_exhibit(folder: Path, name: str, target: Path) -> None:
    """Write the figure or table `name` in `folder` to `target`, in the format of its suffix."""
    suffix = ".csv" if target.suffix == ".tex" else target.suffix
    source = folder / f"{file_name(name)}{suffix}"
    if not source.exists():
        hint = suggestion(name, sorted(path.stem for path in folder.glob(f"*{suffix}")))
        raise InputError(f"{folder} holds no {name!r}; {hint}")
    if target.suffix == ".tex":
        write_text(target, _latex(source, store.load(folder / "result.nc").tables.get(name)))
        return
    with atomic(target) as scratch:
        shutil.copyfile(source, scratch)


def _latex(path: Path, tidy: pd.DataFrame | None) -> str:
    """Only a `tidy` table knows which of its columns are numbers; curves are headed by names."""
    if tidy is None:
        rows = pd.read_csv(path, dtype=str, header=None, keep_default_na=False).map(as_typed)
        header, cells = rows.iloc[0].tolist(), rows.iloc[1:].map(rounded)
        numeric = [pd.to_numeric(cells[c], errors="coerce").notna().any() for c in cells]
    else:
        header = [str(name).replace("_", " ") for name in tidy.columns]
        cells = tidy.astype(object).map(_text)
        numeric = [dtype.kind in "iuf" for dtype in tidy.dtypes]
    escapes = str.maketrans(_LATEX)
    table = cells.map(lambda text: text.translate(escapes))
    table.columns = pd.Index([name.translate(escapes) for name in header])
    return table.to_latex(index=False, column_format="".join("lr"[int(n)] for n in numeric))


def _text(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.4g}" if isinstance(value, float) else str(value)
