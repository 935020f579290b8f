"""The error for a user's mistake. Imports nothing heavy, so the command line can use it."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in the user's data or settings. The message names the value and the fix."""


def suggestion(typed: object, options: Iterable[object]) -> str:
    """Return a sentence that points to the option nearest to `typed`, or lists them all."""
    names = {str(option).casefold(): str(option) for option in options}
    near = difflib.get_close_matches(str(typed).casefold(), names, n=1)
    if near:
        return f"did you mean {names[near[0]]!r}?"
    shown = ", ".join(list(names.values())[:20]) or "(none)"
    return f"choose from {shown}{', ...' if len(names) > 20 else '.'}"
