"""The noise of simulated BOLD: a weighted mixture of six kinds (Welvaert et al., 2011)."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse

from boldwarp._utils.validation import Floats, Ints
from boldwarp.simulation.fields import autocorrelated

_HEART_HZ, _BREATH_HZ, _DRIFT_SECONDS = 1.17, 0.2, 128.0


@dataclass(frozen=True)
class Noise:
    """Draws Σ w_k n_k / √(Σ w_k²) over the kinds in `weights`.

    White, temporal and task noise and the physiological wave scale with `sigma`. As in neuRosim,
    drift, the Gaussian field and a white part of the physiological noise do not, unless
    `scale_all`. `smoother` is from `field_smoother`. `task_gain` is the standard deviation of each
    voxel's task noise, in units of `sigma`.
    """

    weights: dict[str, float]
    sigma: float
    scale_all: bool
    rician: bool
    autocorrelation: float
    time: Floats
    smoother: sparse.csr_array
    task_gain: Floats

    def draw(self, rng: np.random.Generator) -> Floats:
        """Return one subject's noise, (n_voxels, n_times)."""
        total = np.zeros((self.smoother.shape[0], self.time.size))
        for kind, weight in self.weights.items():
            if weight:
                total += weight * getattr(self, f"_{kind}")(rng, total.shape)
        return total / (np.linalg.norm(list(self.weights.values())) or 1.0)

    def _white(self, rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
        real = rng.normal(0.0, self.sigma, shape)
        if not self.rician:
            return real
        modulus = np.sqrt(2) * np.hypot(1.0 + real, rng.normal(0.0, self.sigma, shape))
        return modulus - modulus.mean()

    def _temporal(self, rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
        spread = self.sigma / np.sqrt(1 - self.autocorrelation**2)  # sigma is the innovations'
        return autocorrelated(rng.normal(0.0, spread, shape[::-1]), self.autocorrelation).T

    def _drift(self, rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
        n, step = shape[1], self.time[1] - self.time[0]
        orders = np.arange(1, max(int(2 * n * step / _DRIFT_SECONDS), 1) + 1)
        cosines = np.cos(np.pi * np.outer(orders, np.arange(n) + 0.5) / n)
        drift = 10 * np.sqrt(2 / n) * cosines.sum(axis=0)
        return drift * self.sigma / drift.std() if self.scale_all else drift

    def _physiological(self, rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
        angle = 2 * np.pi * self.time
        wave = np.sin(_HEART_HZ * angle) + np.cos(_BREATH_HZ * angle)
        wave = (wave - wave.mean()) * self.sigma / wave.std()
        return wave if self.scale_all else wave + rng.standard_normal(shape)

    def _task(self, rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
        return self.task_gain[:, None] * rng.normal(0.0, self.sigma, shape)

    def _spatial(self, rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
        field = self.smoother @ rng.standard_normal((self.smoother.shape[1], shape[1]))
        return self.sigma * field if self.scale_all else field


def field_smoother(voxels: Ints, fwhm: float) -> sparse.csr_array:
    """Return the matrix that turns white noise into a unit-variance Gaussian field at `voxels`.

    `voxels` is (n, 2 or 3). There is a column for each voxel in reach of one of them, so the rest
    of the image is never drawn. The window is `fwhm` voxels wide, rounded up to an odd number.
    """
    reach = int(np.ceil(fwhm)) // 2
    offsets = np.array(list(product(range(-reach, reach + 1), repeat=voxels.shape[1])))
    taps = np.exp(-4 * np.log(2) * (offsets**2).sum(axis=1) / fwhm**2)
    sources = (voxels[:, None] + offsets + reach).reshape(-1, voxels.shape[1])
    flat = np.ravel_multi_index(tuple(sources.T), sources.max(axis=0) + 1)
    columns = np.unique(flat, return_inverse=True)[1]
    rows = np.repeat(np.arange(len(voxels)), len(taps))
    return sparse.csr_array((np.tile(taps / np.linalg.norm(taps), len(voxels)), (rows, columns)))
