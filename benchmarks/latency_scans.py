"""Scans with known delays, in real and simulated noise, for the latency benchmarks."""

from functools import cache

import nibabel as nib
import numpy as np
import pandas as pd
from harness import SHARED_DATA
from resting import hrf
from scipy import ndimage, signal, sparse, stats

from boldwarp import graphs, meshes


def z(x):
    return stats.zscore(x, axis=-1)


@cache
def cortex():
    """Real rest on 9,354 vertices x 652 volumes at 1.4 s, filtered and smoothed; and its graph."""
    scan = nib.load(next((SHARED_DATA / "surface_rest_fsa5").glob("*.mgz")))
    values = scan.get_fdata().reshape(10242, -1)
    kept = values.std(axis=1) > 0
    return z(values[kept]), meshes.adjacency(meshes.fsaverage5()[1], 10242)[kept][:, kept]


def blurred(values, graph, steps):
    linked = graph + sparse.eye_array(graph.shape[0])
    step = sparse.csr_array(linked / linked.sum(axis=1)[:, None])
    for _ in range(steps):
        values = step @ values
    return values


def random_events(rng, duration, gap=(4, 12), kinds=("a",), length=0.0):
    onsets = np.cumsum(rng.uniform(*gap, int(duration / gap[0])) + length)
    onsets = onsets[onsets < duration - 10]
    kinds = rng.permutation(np.resize(list(kinds), len(onsets)))
    return pd.DataFrame({"onset": onsets, "duration": length, "trial_type": kinds})


def evoked(onsets, time, delays):
    grid = np.arange(-20, time[-1] + 20, 0.05)
    series = hrf(grid - np.asarray(onsets)[:, None]).sum(axis=0)
    return np.interp(time - delays[:, None], grid, series)


def planted(rng, size, smoothed=False, rough=False):
    """Events in 0.7 x real rest + 0.7 x white noise, with delays that have an SD of 1 s."""
    rest, graph = cortex()
    start, time = rng.integers(332), 1.4 * np.arange(320)
    white = z(blurred(rng.normal(size=(len(rest), 320)), graph, 4 * smoothed))
    delays = z(blurred(rng.normal(size=len(rest)), graph, 3 if rough else 150))
    events = random_events(rng, time[-1])
    noise = 0.7 * z(rest[:, start : start + 320]) + 0.7 * white
    return size * evoked(events["onset"], time, delays) + noise, time, events, graph, delays


def derivative_glm(runs, time, events, derivative=True):
    """Delays from the ratio of the derivative's coefficient to the response's (nilearn, AR(1)).

    Returns them and the response's t, each (n_conditions, n_sites).
    """
    from nilearn.glm.first_level import make_first_level_design_matrix, run_glm
    from scipy.linalg import block_diag

    names = sorted(set(events[0]["trial_type"]))

    def designs(shift):
        options = {"hrf_model": "spm", "high_pass": 1 / 128}
        moved = (own.assign(onset=own["onset"] + shift) for own in events)
        return [make_first_level_design_matrix(time, own, **options) for own in moved]

    def responses(shift):
        return np.vstack([design[names] for design in designs(shift)])

    # nilearn's own derivative is one-sided and orthogonalised, which biases the ratio.
    slopes = [responses(-0.5) - responses(0.5)] * derivative
    drifts = block_diag(*(design.drop(columns=names) for design in designs(0)))
    design = np.hstack([responses(0), *slopes, drifts])
    labels, fits = run_glm(np.hstack(list(runs)).T, design)
    sizes, t = np.empty((2 * len(names), len(labels))), np.empty((len(names), len(labels)))
    for label, fit in fits.items():
        sizes[:, labels == label] = fit.theta[: 2 * len(names)]
        t[:, labels == label] = [fit.t(column=c) for c in range(len(names))]
    return np.clip(-sizes[len(names) :] / sizes[: len(names)], -10, 10), t


def resting(rng, noise, shape=(20, 20, 13), n_times=300):
    """One signal of 0.01-0.15 Hz, delayed smoothly by -4 to 8 s and absent from two slices."""
    time, grid = 2.0 * np.arange(n_times), np.arange(-50, 2 * n_times + 50, 0.1)
    hertz = np.fft.rfftfreq(len(grid), 0.1)
    gains = ((hertz > 0.01) & (hertz < 0.15)) / np.sqrt(np.maximum(hertz, 0.01))
    wave = z(np.fft.irfft(np.fft.rfft(rng.normal(size=len(grid))) * gains, len(grid)))
    field = ndimage.gaussian_filter(rng.normal(size=shape), 4).ravel()
    delays = -4 + 12 * stats.rankdata(field) / len(field)
    present = np.indices(shape)[2].ravel() >= 2
    shocks = z(signal.lfilter([1], [1, -0.3], rng.normal(size=(len(field), n_times))))
    curves = present[:, None] * np.interp(time - delays[:, None], grid, wave) + noise * shocks
    return curves, time, graphs.lattice_graph(shape), np.where(present, delays, np.nan)
