"""Names as messages show them."""

from collections.abc import Iterable


def listed(names: Iterable[object], most: int = 5) -> str:
    """Return the first few of `names` for a message, and how many more there are.

    >>> listed(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    shown = [repr(str(name)) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if shown[most:] else "")
