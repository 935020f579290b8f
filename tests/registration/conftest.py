import numpy as np
import pytest
from scipy.signal import lfilter

from boldwarp.geometry.warps import center_warps, invert_warps, random_warps


@pytest.fixture
def ar_noise():
    """Draw stationary AR(1) noise of variance 1."""

    def draw(shape, rho=0.0, seed=0):
        shocks = np.random.default_rng(seed).normal(size=(shape[0], shape[1] + 60))
        return lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks)[:, 60:]

    return draw


@pytest.fixture
def warped_waves():
    """Draw noise-free waves at `time`, and the centred warps that align them."""

    def draw(n_curves=12, time=None, spread=0.08, seed=0):
        fine = np.linspace(0, 1, 1001)
        time = fine[::10] if time is None else time
        warps = center_warps(random_warps(n_curves, fine, spread, random_state=seed))[0]
        clocks, warps = (
            np.array([np.interp(time, fine, row) for row in rows])
            for rows in (invert_warps(warps), warps)
        )
        return np.sin(11 * clocks) + 0.6 * np.cos(17 * clocks), warps

    return draw
