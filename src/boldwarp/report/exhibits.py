"""Figures and tables of an analysis, copied out under the names that a paper gives them."""

import shutil
from pathlib import Path

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.files import atomic, file_name, write_text


def copy_exhibit(folder: Path, name: str, target: Path) -> None:
    """Write the figure or table `name` in `folder` to `target`, in the format of its suffix."""
    suffix = ".csv" if target.suffix == ".tex" else target.suffix
    source = folder / f"{file_name(name)}{suffix}"
    if not source.exists():
        hint = suggestion(name, sorted(path.stem for path in folder.glob(f"*{suffix}")))
        raise InputError(f"{folder} holds no {name!r}; {hint}")
    if target.suffix == ".tex":
        write_text(target, _latex(source))
        return
    with atomic(target) as scratch:
        shutil.copyfile(source, scratch)


def _latex(path: Path) -> str:
    import pandas as pd  # figures need no pandas

    table = pd.read_csv(path).rename(columns=lambda name: name.replace("_", " "))
    return table.to_latex(index=False, escape=True, na_rep="", float_format="{:.4g}".format)
