"""Simulated data from Python, with the settings, defaults and checks of a study file."""

from pathlib import Path
from typing import Any

from boldwarp.dataset import Dataset
from boldwarp.errors import InputError
from boldwarp.simulation.bold import simulate
from boldwarp.study.schema import Resolver, read_schema


def simulate_bold(setup: str = "I", *, random_state: int = 0, **settings: Any) -> Dataset:
    """Return simulated task fMRI of two groups. `settings` are those of `simulate: {model: bold}`.

    >>> cohort = simulate_bold("II", subjects=6)
    >>> cohort.curves.shape, list(cohort.regions)
    ((6, 98, 100), ['ROI 1', 'ROI 2'])
    """
    resolver, schema = Resolver(Path()), read_schema("simulations/bold")
    closed = schema | {"additionalProperties": False}
    resolved = resolver.resolve(settings | {"setup": setup}, closed, "simulate_bold")
    if resolver.problems:
        raise InputError("\n".join(resolver.problems))
    return simulate(resolved, random_state)[0]
