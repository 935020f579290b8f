"""Warped curves in white, autocorrelated and real noise, for regression, outliers and clusters."""

import numpy as np
from harness import SHARED_DATA
from resting import unrelated
from scipy import signal

import boldwarp as bw

NOISES = ["white", "AR(0.8)", *["resting fMRI", "filtered fMRI"] * SHARED_DATA.is_dir()]


def bump(time, peak, width):
    return np.exp(-(((time - peak) / width) ** 2))


SHAPES = [
    lambda t: bump(t, 0.33, 0.1) + bump(t, 0.67, 0.1),
    lambda t: 1.2 * bump(t, 0.5, 0.14),
    lambda t: bump(t, 0.25, 0.07) + bump(t, 0.5, 0.07) + bump(t, 0.75, 0.07),
    lambda t: bump(t, 0.33, 0.1) - 0.7 * bump(t, 0.67, 0.12),
]


def noise(kind, n_curves, n_times, rng):
    """Unrelated series of about unit variance."""
    if "fMRI" in kind:
        return unrelated(rng, n_curves, n_times, kind == "filtered fMRI")
    white = rng.normal(size=(n_curves, n_times + 20))
    return (white if kind == "white" else signal.lfilter([0.6], [1, -0.8], white))[:, 20:]


def population(rng, n_curves, kind, sd, shape=0, n_times=101, spread=0.15, gain=0.15):
    """Return noisy curves, the warps that align them, and their heights."""
    warps = bw.random_warps(n_curves, n_times, spread, random_state=rng)
    heights = rng.lognormal(0, gain, n_curves)
    clean = heights[:, None] * SHAPES[shape](bw.invert_warps(warps))
    return clean + sd * noise(kind, n_curves, n_times, rng), warps, heights


def sparse_population(rng, n_curves, most):
    """Return smooth curves of three components, and 2 to `most` of their 51 points, in noise."""
    time = np.linspace(0, 1, 51)
    waves = np.sqrt(2) * np.cos(np.pi * np.array([[1], [2], [3]]) * time + [[0], [1], [0]])
    truth = 10 * time + np.sin(10 * time) + rng.normal(0, [2, 1, 0.5], (n_curves, 3)) @ waves
    hidden = rng.random(truth.shape).argsort(axis=1) >= rng.integers(2, most + 1, (n_curves, 1))
    return truth, np.where(hidden, np.nan, rng.normal(truth, 0.5))
