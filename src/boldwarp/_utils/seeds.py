"""Seeds that depend on what is computed, never on batch size, order or core count."""

import hashlib


def derive_seed(seed: int, *keys: str | int) -> int:
    """Return a 32-bit seed for the piece of work that `keys` name, such as ("chain", 2).

    >>> derive_seed(1, "chain", 0) == derive_seed(1, "chain", 1)
    False
    """
    text = "\0".join(str(part) for part in (seed, *keys))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])
