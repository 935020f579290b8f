"""How the terminal shows a user's mistake: a marked line, and no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from boldwarp._utils.errors import InputError


def as_mistake(message: object) -> str:
    """Return a message as the terminal shows it, with every line marked."""
    return "\n".join(f"boldwarp: error: {line}" for line in str(message).splitlines())


@contextmanager
def mistakes_end_the_run() -> Iterator[None]:
    """Turn a user's mistake, or a file that cannot be used, into a line and an exit status."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(as_mistake(error))
