"""Image files that nibabel cannot read."""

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
        cause = " ".join(str(error).split())
        raise Unreadable(f"{path} is cut short, damaged or not an image ({cause}).") from None
