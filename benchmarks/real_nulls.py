"""Stationary copies of real scans, and the nuisances that scans come with. Time comes first."""

from functools import cache

import nibabel
import numpy as np
import pandas as pd
from harness import SHARED_DATA
from scipy import signal, stats

SOURCES = ("rest_regions", "nyu_rest_roi", "surface_rest_fsa5", "haxby")


@cache
def scans(source):
    """Each scan of a source, standardised but not detrended; of voxels and vertices, about 100."""
    if source == "rest_regions":
        found = [x.T for x in np.load(SHARED_DATA / "rest_regions/series.npy")]
    elif source == "nyu_rest_roi":
        names = ("AALfmri.csv", "gordfmri.csv")
        found = [pd.read_csv(SHARED_DATA / source / name).to_numpy() for name in names]
    else:
        pattern = "haxby_bids/sub-1/**/*bold.nii*" if source == "haxby" else f"{source}/*.mgz"
        images = [nibabel.load(path) for path in sorted(SHARED_DATA.glob(pattern))]
        found = [image.get_fdata().reshape(-1, image.shape[-1]).T for image in images]
        found = [x[:, x.std(axis=0) > 0] for x in found]
        found = [x[:, :: x.shape[1] // 100] for x in found]
    return [stats.zscore(x.astype(float)) for x in found]


def stationary(rng, source):
    """The same random phases in every column keep all cross-spectra, and leave no change."""
    series = scans(source)[rng.integers(len(scans(source)))]
    waves = np.fft.rfft(series, axis=0)
    turns = np.exp(2j * np.pi * rng.random((len(waves), 1)))
    return np.fft.irfft(waves * turns, len(series), axis=0)


def motion_terms(rng, length):
    """Six wandering motion estimates, their differences, and the squares of both."""
    moves = rng.standard_t(4, (length, 6))
    terms = np.hstack([moves.cumsum(axis=0), moves])
    return np.hstack([np.ones((length, 1)), terms, terms**2])


def regressed(series, terms):
    return series - terms @ np.linalg.lstsq(terms, series)[0]


def curved(rng, series):
    bow = stats.zscore(np.linspace(-1, 1, len(series)) ** 2)
    return series + np.outer(bow, rng.normal(0, 0.28, series.shape[1]))


def settling(rng, series):
    decay = stats.zscore(np.exp(-np.linspace(0, 4, len(series))))
    return series + np.outer(decay, rng.normal(0, 0.5, series.shape[1]))


def filtered(rng, series):
    sections = signal.butter(3, [0.01, 0.08], "band", fs=0.5, output="sos")
    return stats.zscore(signal.sosfiltfilt(sections, series, axis=0))


def spiked(rng, series):
    frames = np.flatnonzero(rng.random(len(series)) < 0.02)
    series[frames] += rng.normal(0, 4, (len(frames), 1)) * rng.normal(1, 1, series.shape[1])
    return series


def scrubbed(rng, series):
    """About 15% of the frames go, four at a time."""
    series[np.convolve(rng.random(len(series)) < 0.04, np.ones(4), "same") > 0] = np.nan
    return series


NUISANCES = {
    "plain": lambda rng, x: x,
    "curved drift": curved,
    "settling drift": settling,
    "band-passed": filtered,
    "band-passed + white": lambda rng, x: filtered(rng, x) + 0.2 * rng.normal(size=x.shape),
    "24 motion terms": lambda rng, x: regressed(x, motion_terms(rng, len(x))),
    "band-passed, then motion": lambda rng, x: regressed(
        filtered(rng, x), motion_terms(rng, len(x))
    ),
    "spikes": spiked,
    "scrubbed": scrubbed,
    "band-passed, then scrubbed": lambda rng, x: scrubbed(rng, filtered(rng, x)),
    "30 frames": lambda rng, x: x[:30],
}
