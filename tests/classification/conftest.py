import numpy as np
import pytest

import boldwarp as bw


@pytest.fixture(scope="session")
def cohort():
    """Setup II: X, y as 0 and 1, and the arguments that describe its sites."""
    data = bw.simulate_bold("II", subjects=200, random_state=5)
    sites = {"coords": data.sites[["i", "j"]].to_numpy(), "regions": data.sites["region"]}
    return data.curves, np.arange(200) % 2, sites | {"cycles": 4}


@pytest.fixture
def bumps():
    """Make curves at five sites whose one bump is 1 + step * class high, at a random time."""

    def make(y, step=0.5, noise=0.15, seed=0, n_times=32):
        rng = np.random.default_rng(seed)
        centres = rng.uniform(0.35, 0.65, (len(y), 1, 1))
        shapes = np.exp(-60 * (np.linspace(0, 1, n_times) - centres) ** 2)
        heights = 1 + step * np.asarray(y)[:, None, None]
        return heights * shapes + rng.normal(0, noise, (len(y), 5, n_times))

    return make
