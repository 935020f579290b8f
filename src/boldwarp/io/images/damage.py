"""Image files that nibabel cannot read."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.parsers.expat import ExpatError

from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError

from boldwarp._utils.errors import InputError

_DAMAGE = (ImageFileError, HeaderDataError, ExpatError, EOFError, OSError, ValueError, zlib.error)


class Unreadable(InputError):
    """A damaged scan. A cohort goes on without it."""


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Turn whatever a damaged file raises into `Unreadable`."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        if _is_placeholder(Path(path)):
            raise Unreadable(unfetched(path)) from None
        cause = " ".join(str(error).split())
        raise Unreadable(f"{path} is cut short, damaged or not an image ({cause}).") from None


def unfetched(path: str | Path) -> str:
    """Say that a file stands in for content that is kept elsewhere."""
    return (
        f"{path} stands in for a file that has not been fetched; with DataLad, run `datalad get`."
    )


def _is_placeholder(path: Path) -> bool:
    """git-annex leaves a link to nothing or, as Git LFS does, a line that points to the content."""
    if not path.is_file():
        return path.is_symlink()
    small = path.stat().st_size < 1000 and os.access(path, os.R_OK)
    return small and path.read_bytes().startswith((b"/annex/objects", b"version https://git-lfs"))
