"""Curves with known warps, and scans with known delays, for the registration benchmarks."""

from functools import partial

import numpy as np
import pandas as pd
from harness import SHARED_DATA
from scipy.signal import butter, detrend, filtfilt, lfilter
from scipy.stats import gamma, zscore

from boldwarp.data.dataset import Dataset, Volume
from boldwarp.geometry.warps import center_warps, invert_warps, random_warps


def peak(t, centre, width):
    return np.exp(-0.5 * ((t - centre) / width) ** 2)


# The first three served to develop the defaults; the others did not.
SHAPES = {
    "two sines": lambda t: np.sin(4 * np.pi * t) + 0.7 * np.sin(6 * np.pi * t + 1),
    "two peaks": lambda t: peak(t, 0.3, 0.07) + 0.8 * peak(t, 0.7, 0.08),
    "one peak": lambda t: peak(t, 0.5, 0.1),
    "one sine": lambda t: np.sin(2 * np.pi * t),
    "chirp": lambda t: np.sin(2 * np.pi * (t + 2 * t**2)),
    "blocks": lambda t: np.tanh(3 * np.sin(6 * np.pi * t)),
    "evoked response": lambda t: gamma.pdf(25 * t, 6) - 0.35 * gamma.pdf(25 * t, 14),
    "peak on a slope": lambda t: 2 * t + peak(t, 0.55, 0.07),
}


def ar_noise(shape, rho, rng):
    """Stationary AR(1) noise of variance 1."""
    shocks = rng.standard_normal((shape[0], shape[1] + 100))
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks)[:, 100:]


def noise_kinds():
    """Return ways to draw independent noise of variance 1: draw(shape, rng)."""
    kinds = {
        "white": lambda shape, rng: ar_noise(shape, 0, rng),
        "AR 0.8": lambda shape, rng: ar_noise(shape, 0.8, rng),
    }
    if not (path := SHARED_DATA / "rest_regions" / "series.npy").exists():
        print("Skipping real noise: it needs ../shared/data.")
        return kinds
    rest = zscore(detrend(np.load(path).astype(float)), axis=-1).reshape(-1, 355)
    filtered = zscore(filtfilt(*butter(3, [0.01, 0.08], "band", fs=0.5), rest), axis=-1)

    def stretches(source, shape, rng):
        """Unrelated stretches of resting regions, each with a random sign."""
        starts = rng.integers(355 - shape[1], size=(shape[0], 1))
        rows = source[rng.integers(len(source), size=starts.shape), starts + np.arange(shape[1])]
        return rows * rng.choice([-1, 1], starts.shape)

    return kinds | {"real": partial(stretches, rest), "filtered": partial(stretches, filtered)}


def warped(shape, n_curves, n_times, noise, seed, spread=0.08, rho=0.0, gains=False):
    """Return time, curves of signal sd 0.86, and the centred warps that align them."""
    rng = np.random.default_rng(seed)
    fine = np.linspace(0, 1, 4 * (n_times - 1) + 1)
    warps = center_warps(random_warps(n_curves, fine, spread, random_state=rng))[0]
    curves = SHAPES[shape](invert_warps(warps)[:, ::4]) * 0.86 / SHAPES[shape](fine).std()
    if gains:
        curves = curves * rng.uniform(0.5, 2, (n_curves, 1)) + rng.normal(0, 3, (n_curves, 1))
    return fine[::4], curves + noise * ar_noise(curves.shape, rho, rng), warps[:, ::4]


def block_scan(n_voxels, n_active, noise, seed, n_times=96, tr=2.0, period=48.0, rho=0.3):
    """Return a block-design scan in AR(1) noise, and the delays of its first `n_active` voxels."""
    rng = np.random.default_rng(seed)
    time, fine = tr * np.arange(n_times), np.arange(-100, tr * n_times + 20, 0.1)
    kernel = gamma.pdf(np.arange(0, 32, 0.1), 6) - gamma.pdf(np.arange(0, 32, 0.1), 16) / 6
    response = np.convolve(fine % period < period / 2, kernel)[: len(fine)]
    delays = rng.uniform(-3, 3, n_active)
    curves = noise * ar_noise((n_voxels, n_times), rho, rng)
    curves[:n_active] += np.interp(time - delays[:, None], fine, response / response.std())
    i, j, k = np.unravel_index(np.arange(n_voxels), (64, 64, 64))
    sites = pd.DataFrame({"site": np.arange(n_voxels), "region": "all", "i": i, "j": j, "k": k})
    scan = Dataset(
        curves=curves[None],
        time=time,
        sites=sites,
        samples=pd.DataFrame({"sample": ["scan"]}),
        geometry=Volume((64, 64, 64), np.eye(4)),
    )
    return scan, delays - delays.mean() if n_active else delays
