"""Safe names and safe writes."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

PARTIAL = ".partial-"


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` on success, so no reader sees half a file."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Unique, since a killed run's job may still be writing; writers read the format off the suffix.
    scratch = target.with_name(f"{PARTIAL}{os.urandom(4).hex()}-{target.name}")
    try:
        yield scratch
        os.replace(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    """Write `text` as UTF-8, whole or not at all."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def file_name(text: str) -> str:
    """Return `text` as one harmless path component. Different texts give different names.

    >>> file_name("left V1"), file_name("../a/b")
    ('left V1', '%2E.%2Fa%2Fb')
    """
    name = re.sub(r"[^\w .-]", lambda match: quote(match[0], safe=""), text)
    return re.sub(r"^[ .-]|[ .]$", lambda match: f"%{ord(match[0]):02X}", name)
