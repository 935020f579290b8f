"""`Result.save`: an analysis's files, in a folder that may hold others."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import PARTIAL, write_text
from boldwarp.data.result import Result
from boldwarp.io import store
from boldwarp.io.outputs import write_derivative, write_outputs, write_summary
from boldwarp.study.presenting import plots
from boldwarp.study.records import digest

_MANIFEST = ".saved-files.json"


def save(result: Result, folder: Path) -> list[Path]:
    """Write the result's files. Only those of an earlier `save`, unedited, are replaced."""
    return publish(partial(_written, result), folder, folder / _MANIFEST)


def publish(write: Callable[[Path], list[Path]], folder: Path, manifest: Path) -> list[Path]:
    """Move what `write` makes into `folder`, in place of the files that `manifest` lists."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give a folder to save into.")
    folder.mkdir(parents=True, exist_ok=True)
    recorded = json.loads(manifest.read_text()) if manifest.exists() else {}
    with TemporaryDirectory(prefix=PARTIAL, dir=folder) as scratch:
        files = write(Path(scratch))
        new = {file.relative_to(scratch).as_posix(): digest(file) for file in files}
        # A name in the manifest never leads out of the folder.
        present = (folder / name for name in recorded if ".." not in Path(name).parts)
        ours = {p for p in present if p.is_relative_to(folder) and p.is_file()}
        ours = {p for p in ours if digest(p) == recorded[p.relative_to(folder).as_posix()]}
        for target in (folder / name for name in new):
            if os.path.lexists(target) and target not in ours:
                raise InputError(
                    f"{target} exists, and is not as `save` wrote it; move it, or choose another "
                    "folder. Nothing was written."
                )
        for file in ours:
            file.unlink()
        write_text(manifest, json.dumps(new))
        for name in new:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(Path(scratch, name), folder / name)
    return [folder / name for name in new]


def _written(result: Result, folder: Path) -> list[Path]:
    from boldwarp.plotting.style import save_plots

    files = write_outputs(result, folder)
    store.save(result, folder / "result.nc")
    if "method" in result.settings:
        files += write_derivative(result, folder)
        write_summary(result, result.settings, result.seed, files, folder / "summary.json")
        list(save_plots(plots, result, folder / "figures"))
    return sorted(path for path in folder.rglob("*") if path.is_file())
