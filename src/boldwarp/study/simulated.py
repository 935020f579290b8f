"""Simulated data from Python, with the settings, defaults and checks of a study file."""

from pathlib import Path
from typing import Any

from boldwarp._utils.settings import schema_of
from boldwarp.data.dataset import Dataset
from boldwarp.simulation.bold import simulate
from boldwarp.simulation.settings import BoldSettings
from boldwarp.study.schema import Resolver


def simulate_bold(setup: str = "I", *, random_state: int = 0, **settings: Any) -> Dataset:
    """Return simulated task fMRI of two groups. `settings` are those of `simulate: {model: bold}`.

    >>> cohort = simulate_bold("II", subjects=6)
    >>> cohort.curves.shape, list(cohort.regions)
    ((6, 98, 100), ['ROI 1', 'ROI 2'])
    """
    resolver = Resolver(Path())
    resolved = resolver.resolve(
        settings | {"setup": setup}, schema_of(BoldSettings), "simulate_bold"
    )
    return simulate(BoldSettings.of(resolver.checked(resolved)), random_state)[0]
