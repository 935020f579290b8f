"""Somewhere to cache, for a user whose home is read-only, as it is in many containers."""

import atexit
import os
from pathlib import Path


def provide_cache_folder() -> None:
    """numba and Snakemake fail without one, so lend them a folder until the program ends."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute()
    if os.access(next(filter(os.path.exists, (usual, *usual.parents))), os.W_OK):
        return
    import shutil
    import tempfile

    folder = os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(prefix="boldwarp-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ.setdefault("MPLCONFIGDIR", os.path.join(folder, "matplotlib"))
