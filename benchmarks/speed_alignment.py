"""Pairwise alignment and distance matrices, beside fdasrsf and fdars."""

from collections.abc import Iterator

import numpy as np
from fdars import alignment as fdars
from fdasrsf.utility_functions import elastic_distance, optimum_reparam
from harness import SHARED_DATA, Case, Sampled

import boldwarp as bw
from boldwarp.geometry.srvfs import srvf
from boldwarp.geometry.warps import random_warps


def warped_curves(n_curves, time, noise=0.0, seed=0):
    """Warps of one wavy shape, each with its own trend in height, plus white noise."""
    rng = np.random.default_rng(seed)
    warps = random_warps(n_curves, time, 0.2, random_state=rng)
    curves = (np.sin(13 * warps) + 0.5 * np.cos(5 * warps)) * (
        1 + rng.normal(0, 0.3, (n_curves, 1)) * warps
    )
    return curves + rng.normal(0, noise, curves.shape)


def aligning(name, curves, time=None):
    """Align the other curves to the first. The peers align as many as take about a second."""
    even = time is None
    time = np.linspace(0, 1, curves.shape[1]) if even else time
    q = srvf(curves, time)
    rows = range(1, 1 + min(len(q) - 1, max(250_000 // len(time) ** 2, 1)))
    peers = {
        "fdasrsf": lambda: [optimum_reparam(q[0], time, q[i]) for i in rows],
        "fdars": lambda: [fdars.elastic_align_pair(curves[0], curves[i], time) for i in rows],
    }

    def accuracy(ours, theirs):
        if not even:
            return "fdasrsf does not resample uneven grids"
        return f"warps within {abs(ours[: len(rows)] - theirs['fdasrsf']).max():.0e} of fdasrsf"

    return Case(
        "align_srvf",
        f"{len(q) - 1} x {len(time)}, {name}",
        lambda: bw.align_srvf(q[0], q[1:], time),
        {peer: Sampled(run, len(rows) / (len(q) - 1)) for peer, run in peers.items()},
        accuracy,
    )


def channels(name, noise, n_times):
    """Three channels, beside the first of them alone."""
    warps = random_warps(33, n_times, 0.2, random_state=0)[:, None]
    curves = np.random.default_rng(0).normal(np.sin(np.array([[13], [9], [17]]) * warps), noise)
    q, first = srvf(curves, channels=True), srvf(curves[:, 0])
    return Case(
        "align_srvf, 3 channels",
        f"32 x {n_times}, {name}",
        lambda: bw.align_srvf(q[0], q[1:], channels=True),
        {"one channel": lambda: bw.align_srvf(first[0], first[1:])},
    )


def distances(name, curves):
    time, n_pairs = np.linspace(0, 1, curves.shape[1]), len(curves) * (len(curves) - 1) / 2
    few = curves[:4].copy()
    peers = {
        "fdasrsf": Sampled(
            lambda: [elastic_distance(few[0], f, time) for f in few[1:]], 3 / n_pairs
        ),
        "fdars": Sampled(lambda: fdars.elastic_self_distance_matrix(few, time), 6 / n_pairs),
    }

    def accuracy(ours, theirs):
        ratio = ours.amplitude[0, 1:4] / np.array(theirs["fdasrsf"])[:, 0]
        return f"amplitudes {ratio.min():.2f} to {ratio.max():.2f} of fdasrsf's"

    size = f"{len(curves)} x {len(time)}, {name}"
    return Case("elastic_distances", size, lambda: bw.elastic_distances(curves), peers, accuracy)


def cases() -> Iterator[Case]:
    for name, noise in [("smooth", 0.0), ("noisy", 0.3)]:
        for n_times in (30, 100, 200, 500, 1000):
            yield aligning(name, warped_curves(65, n_times, noise))
        for n_times in (200, 1000):
            yield aligning(name, warped_curves(2, n_times, noise))
        yield from (channels(name, noise, n_times) for n_times in (100, 500))
        yield distances(name, warped_curves(40, 101, noise))
    yield distances("smooth", warped_curves(10, 31))
    yield distances("smooth", warped_curves(100, 257))
    uneven = np.linspace(0, 1, 151) ** 1.3
    yield aligning("uneven grid", warped_curves(65, uneven, 0.02), uneven)
    if SHARED_DATA.is_dir():
        table = {"delimiter": ",", "skiprows": 1, "unpack": True}
        bold = np.loadtxt(SHARED_DATA / "nyu_rest_roi/AALfmri.csv", **table)
        weather = np.loadtxt(SHARED_DATA / "canadian_weather/temperature_c.csv", **table)
        yield aligning("resting fMRI", np.ascontiguousarray(bold))
        yield aligning("daily temperature", np.ascontiguousarray(weather[1:]))
