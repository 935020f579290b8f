"""The methods that exist. Each is a folder under methods/ or paper/ that holds a settings.py."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from boldwarp._utils.settings import paths_in, schema_of
from boldwarp.methods.base import MethodSettings
from boldwarp.study.location import PACKAGE

# For a method on a simulation, the module that sets its results against the planted truth.
SCORERS: dict[tuple[str, str | None], str] = {
    ("changepoints", "resting"): "boldwarp.paper.change_study.cohort"
}


@cache
def method_packages() -> dict[str, str]:
    """Return the package of each method, by the method's name."""
    return {
        path.parent.name: f"boldwarp.{shelf}.{path.parent.name}"
        for shelf in ("methods", "paper")
        for path in sorted((PACKAGE / shelf).glob("*/settings.py"))
    }


def method_module(method: str, name: str) -> ModuleType:
    """Import a method's `settings`, `checks`, `analysis`, `findings` or `figures`."""
    return import_module(f"{method_packages()[method]}.{name}")


def has_module(method: str, name: str) -> bool:
    """Tell whether the method's folder has this module."""
    return find_spec(f"{method_packages()[method]}.{name}") is not None


def settings_class(method: str) -> type[MethodSettings]:
    """Return the declaration of a method's settings."""
    return method_module(method, "settings").Settings


def pieces(entry: Mapping[str, Any]) -> list[range]:
    """Return the chains or replicates that each job of a split analysis takes."""
    split = settings_class(entry["method"]).split
    assert split is not None
    count, step = entry[split.over], entry[split.batch] if split.batch else 1
    return [range(start, min(start + step, count)) for start in range(0, count, step)]


def named_in(entry: Mapping[str, Any], kind: str) -> list[str]:
    """Return each "path", or each "analysis", that an entry under `analyses` names."""
    return list(paths_in(dict(entry), schema_of(settings_class(entry["method"])), kind))


def method_settings(entry: Mapping[str, Any]) -> Any:
    """Return a resolved entry under `analyses` as its method's typed settings."""
    return settings_class(entry["method"]).of(entry)
