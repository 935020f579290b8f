"""The output folder, which is also the workflow's working directory."""

import fcntl
import json
import os
from collections.abc import Iterable
from pathlib import Path

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import PARTIAL, write_text
from boldwarp.study.job import MISTAKE

_LOCK = Path(".snakemake", "boldwarp.lock")


def claim() -> None:
    """Keep other runs out of the working directory, and sweep up after a killed one.

    The kernel drops this lock when the process dies. Snakemake's own would outlive a kill, and
    stop the same command from finishing the work.
    """
    descriptor = os.open(_LOCK, os.O_CREAT | os.O_WRONLY, 0o666)  # held until the process ends
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"Another run is writing to {Path.cwd()}; wait for it, or choose another `output`."
        ) from None
    os.utime(_LOCK)
    for scratch in Path().rglob(f"{PARTIAL}*"):
        scratch.unlink(missing_ok=True)


def mistakes() -> list[str]:
    """Return the user's mistakes that this run's jobs logged, wherever those jobs ran."""
    started = _LOCK.stat().st_mtime
    logs = sorted(log for log in Path("logs").rglob("*.log") if log.stat().st_mtime >= started)
    lines = (line for log in logs for line in log.read_text(errors="replace").splitlines())
    return [line for line in lines if line.startswith(MISTAKE)]


def record_files(index: Path, files: Iterable[Path]) -> None:
    """Note the files that belong to the rule output `index`, and remove those that it has dropped.

    Which tables and figures an analysis gives depends on its data, so rules cannot declare them.
    """
    names = sorted(os.path.relpath(file, index.parent) for file in files)
    for name in set(_recorded(index)) - set(names):
        (index.parent / name).unlink(missing_ok=True)
    write_text(_manifest(index), json.dumps(names))


def forget_if_incomplete(index: Path) -> None:
    """Remove `index` if a file of its own is gone, so that Snakemake makes them all again."""
    if not all((index.parent / name).exists() for name in _recorded(index)):
        index.unlink(missing_ok=True)


def _manifest(index: Path) -> Path:
    return index.with_name(f".{index.stem}-files.json")


def _recorded(index: Path) -> list[str]:
    manifest = _manifest(index)
    return json.loads(manifest.read_text()) if manifest.exists() else []
