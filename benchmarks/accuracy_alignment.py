"""The alignment kernel's exactness and scaling. Takes about two minutes.

Run as `python benchmarks/accuracy_alignment.py [STUDY ...]`.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from unittest import mock

import numpy as np
from fdasrsf.utility_functions import optimum_reparam
from harness import markdown, measure, seconds
from speed_alignment import warped_curves

import boldwarp as bw
from boldwarp.geometry.srvfs import srvf
from boldwarp.registration import kernel_levels

NOISE = {"smooth": 0.0, "noise sd 0.01": 0.01, "noise sd 0.3": 0.3}


def agreement():
    rows = []
    for n_times, n_pairs in [(31, 40), (101, 20), (200, 8), (500, 2), (1000, 1)]:
        grid, gaps = np.linspace(0, 1, n_times), []
        for noise in NOISE.values():
            q = srvf(warped_curves(2 * n_pairs, n_times, noise, seed=n_times))
            x, y = q[:n_pairs], q[n_pairs:]
            theirs = [optimum_reparam(a, grid, b) for a, b in zip(x, y, strict=True)]
            gaps.append(f"{abs(bw.align_srvf(x, y) - theirs).max():.0e}")
        rows.append([n_times, n_pairs, *gaps])
    return markdown(["Points", "Pairs", *(f"Largest gap, {name}" for name in NOISE)], rows)


def long_curves():
    rows = []
    for name, noise in NOISE.items():
        curves = warped_curves(4, 10_000, noise)
        run = partial(bw.elastic_distances, curves[0], others=curves[1:])
        ours = measure(run, time.process_time)
        with mock.patch.object(kernel_levels, "EXACT_POINTS", 10_000):
            excess = (ours.value.amplitude / run().amplitude - 1).max()
        rows.append([name, seconds(ours.best / 3), f"{ours.peak_mb:.0f}", f"{excess:.2%}"])
    return markdown(["10,000 points", "Per pair", "Peak MB", "Worst excess distance"], rows)


def many_curves():
    q, rows = np.tile(srvf(warped_curves(500, 200)), (100, 1)), []
    for n_curves in (500, 5_000, 50_000):
        timing = measure(partial(bw.align_srvf, q[0], q[:n_curves]), time.process_time, 1)
        rows.append([f"{n_curves:,}", seconds(timing.best / n_curves), f"{timing.peak_mb:.0f}"])
    return markdown(["Curves of 200 points", "Per curve", "Peak MB"], rows)


def threads():
    rows = []
    for n_curves, n_times in [(1000, 50), (64, 200), (16, 1000)]:
        q = srvf(warped_curves(n_curves, n_times, 0.3))
        one, two = (measure(partial(bw.align_srvf, q[0], q, n_jobs=k)).best for k in (1, 2))
        rows.append([f"{n_curves} x {n_times}", seconds(one), seconds(two), f"{one / two:.2f}x"])
    return markdown(["Noisy curves", "One thread", "Two threads", "Gain"], rows)


def first_call():
    code = (
        "import time; from boldwarp import align_srvf; started = time.process_time();"
        "align_srvf([1, 2, 3], [3, 1, 2]); print(time.process_time() - started)"
    )
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"NUMBA_CACHE_DIR": cache}
        times = [subprocess.check_output([sys.executable, "-c", code], env=env) for _ in range(2)]
    return markdown(
        ["First call, compiling", "First call, cached"], [map(seconds, map(float, times))]
    )


if __name__ == "__main__":
    for study in [agreement, long_curves, many_curves, threads, first_call]:
        if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n## {study.__name__}\n\n{study()}", flush=True)
