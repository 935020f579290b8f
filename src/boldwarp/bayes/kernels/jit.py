"""How the kernels in this folder are compiled."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

_HERE = Path(__file__).parent
_SOURCES = [*sorted(_HERE.glob("*.py")), _HERE.parent / "state.py"]
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:8]

# Not all of fastmath: an illegal warp has infinite energy.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
# Unless it is inlined, a callee resolves to whichever copy was compiled or loaded first. The copies
# round differently, so a resumed chain, which loads them in another order, would give other draws.
_PRIVATE: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}

# For functions that only kernels call. `inner` ones cannot allocate, as they skip the reference
# counting that each of a Model's arrays would cost on every call.
allocating: Callable[[Any], Any] = njit(**_PRIVATE)
inner: Callable[[Any], Any] = njit(**{**_PRIVATE, "_nrt": False})


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and cache it.

    numba's cache does not notice edits to a callee in another file. It files code under the
    function's name, so that name carries a digest of all these files.
    """
    function.__qualname__ += f"_{_DIGEST}"
    return njit(cache=True, nogil=True, **_OPTIONS)(function)
