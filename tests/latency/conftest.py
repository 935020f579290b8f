import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats


class Planter:
    """Runs with known responses, made without the package's own convolution."""

    def __init__(self):
        self.rng, self.time = np.random.default_rng(0), 2.0 * np.arange(200)

    def events(self, kinds=("a",), duration=0.0):
        onsets = np.cumsum(self.rng.uniform(3, 10, 100) + duration)
        onsets = onsets[onsets < 390]
        kinds = self.rng.permutation(np.resize(list(kinds), len(onsets)))
        return pd.DataFrame({"onset": onsets, "duration": duration, "trial_type": kinds})

    def evoked(self, events, delays, kind="a", stretch=1.0):
        """Responses of height 1 that peak 5 s plus their delay after each event."""
        grid = np.arange(-20, 420, 0.1)
        since = (
            5
            + (grid - events["onset"][events["trial_type"] == kind].to_numpy()[:, None] - 5)
            / stretch
        )
        series = (stats.gamma.pdf(since, 6) - stats.gamma.pdf(since, 16) / 6).sum(axis=0) / 0.1754
        return np.interp(self.time - np.asarray(delays)[:, None], grid, series)

    def wave(self, band=(0.01, 0.12)):
        """A random slow series, as its times and values."""
        grid = np.arange(-300, 700, 0.1)
        sections = signal.butter(3, band, "band", fs=10, output="sos")
        return grid, stats.zscore(signal.sosfiltfilt(sections, self.rng.normal(size=len(grid))))

    def noise(self, n_sites):
        shocks = self.rng.normal(size=(n_sites, len(self.time)))
        return signal.lfilter([0.87], [1, -0.5], shocks)


@pytest.fixture
def plant():
    return Planter()
