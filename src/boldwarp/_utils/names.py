"""When two spellings are one name."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

_WHOLE = re.compile(r"0*(\d+)(\.0)?")


@lru_cache(maxsize=2**17, typed=True)
def name_key(name: object) -> str:
    """Return what two spellings of one name share.

    >>> name_key("St.  Johns") == name_key("ST. JOHNS"), name_key("007") == name_key(7.0)
    (True, True)
    """
    text = " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).rstrip(".")
    whole = text[:1].isdigit() and _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def words_of(name: str) -> list[str]:
    """Return the words of a name, in lower case.

    >>> words_of("elapsedTime_2 (ms)")
    ['elapsed', 'time', 'ms']
    """
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).casefold())


def first_repeat(values: Any) -> int | None:
    """Return the position of the first value that has occurred before, if there is one.

    >>> first_repeat(["a", "b", "a"]), first_repeat([1, 2])
    (2, None)
    """
    items = values.tolist() if hasattr(values, "tolist") else values
    if len(set(items)) == len(items):
        return None
    first: dict[Any, int] = {}
    return next(i for i, item in enumerate(items) if first.setdefault(item, i) != i)
