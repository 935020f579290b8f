"""When two spellings are one name."""

import re
import unicodedata
from functools import lru_cache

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
