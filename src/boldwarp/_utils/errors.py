"""The error for a user's mistake. Imports nothing heavy, so the command line can use it."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping


class InputError(ValueError):
    """A mistake in the user's data or settings. The message names the value and the fix."""


class OpenChoice(InputError):
    """Data that can be read in several ways. Each of `options` holds the settings for one."""

    def __init__(self, cause: str, options: Iterable[Mapping[str, object]]) -> None:
        self.cause, self.options = cause, list(options)
        ways = " or ".join(f"`{_typed(option)[1:-1]}`" for option in self.options)
        super().__init__(f"{cause}; set {ways}.")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.cause, self.options)


def _typed(value: object) -> str:
    """A setting's value as it is typed in a study file."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_typed(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return _typed(value[0]) if len(value) == 1 else f"[{', '.join(map(_typed, value))}]"
    text = "none" if value is None else str(value)
    return text if re.fullmatch(r"[\w.-]+", text) else json.dumps(text, ensure_ascii=False)


def suggestion(typed: object, options: Iterable[object]) -> str:
    """Return a sentence that points to the option nearest to `typed`, or lists them all."""
    names = {str(option).casefold(): str(option) for option in options}
    near = difflib.get_close_matches(str(typed).casefold(), names, n=1)
    if near:
        return f"did you mean {names[near[0]]!r}?"
    shown = ", ".join(list(names.values())[:20]) or "(none)"
    return f"choose from {shown}{', ...' if len(names) > 20 else '.'}"
