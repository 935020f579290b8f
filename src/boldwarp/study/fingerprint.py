"""A hash of the code that a rule runs. Snakemake itself does not look inside imports."""

import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from boldwarp.study.location import PACKAGE

NUMERIC_LIBRARIES = (
    "matplotlib",
    "nibabel",
    "nilearn",
    "numba",
    "numpy",
    "pandas",
    "scikit-learn",
    "scipy",
    "xarray",
)

# These only refuse, word or cite, so no number depends on them.
_WORDING = {
    "boldwarp._utils.errors",
    "boldwarp._utils.limits",
    "boldwarp._utils.messages",
    "boldwarp.methods.references",
}

# Every job parses the workflow, and a pattern is some twenty times faster than `ast` here.
_IMPORT = re.compile(
    r"^ *(?:from|import) (boldwarp[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE
)


@cache
def library_versions() -> dict[str, str]:
    """Return the versions of the libraries that can change a number or a figure."""
    return {name: version(name) for name in NUMERIC_LIBRARIES}


@cache
def fingerprint(*modules: str) -> str:
    """Hash `modules`, all that they import from boldwarp, and the libraries' versions."""
    digests = sorted(_scan(path)[0] for path in sources(*modules))
    return hashlib.sha256(repr((digests, library_versions())).encode()).hexdigest()[:16]


def sources(*modules: str) -> set[Path]:
    """Return the files of `modules`, and of all that they import from boldwarp."""
    waiting = list(filter(None, map(_source_file, modules)))
    seen: set[Path] = set()
    while waiting:
        path = waiting.pop()
        if path not in seen:
            seen.add(path)
            waiting.extend(_scan(path)[1])
    return seen


@cache
def _scan(path: Path) -> tuple[str, list[Path]]:
    """Return a file's digest, and the files that it imports or names as templates."""
    text = path.read_text(encoding="utf-8")
    names = []
    for module, members in _IMPORT.findall(text):
        names += [module, *(f"{module}.{member}" for member in re.findall(r"\w+", members))]
    templates = [path.parent / name for name in re.findall(r'"([\w.]+\.jinja)"', text)]
    used = [*filter(None, map(_source_file, set(names) - _WORDING)), *templates]
    return hashlib.sha256(text.encode()).hexdigest(), used


@cache
def _source_file(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    return next((p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()), None)
