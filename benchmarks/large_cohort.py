"""Peak memory of one analysis of 20 subjects x 200,000 voxels x 30 points, a quarter responding.

Run as `python benchmarks/large_cohort.py METHOD`, for register or classify.
"""

import resource
import sys
import time

import numpy as np
import pandas as pd

import boldwarp as bw
from boldwarp.data.dataset import Dataset, Volume

SHAPE, N_VOXELS = (60, 60, 60), 200_000
SETTINGS = {"register": {}, "classify": {"permutations": 0}}


def cohort():
    rng, times = np.random.default_rng(0), 2.0 * np.arange(30)
    curves = rng.standard_normal((20, N_VOXELS, 30), np.float32)
    for i, own in enumerate(curves):
        own[: N_VOXELS // 4] += (2 + 0.3 * (i % 2)) * np.exp(-(((times - rng.normal(12)) / 6) ** 2))
    indices = np.array(np.unravel_index(np.arange(N_VOXELS), SHAPE))
    places = dict(zip("ijkxyz", [*indices, *3.0 * indices], strict=True))
    sites = pd.DataFrame({"site": np.arange(N_VOXELS), "region": "all", **places})
    samples = pd.DataFrame({"sample": [f"s{i}" for i in range(20)], "label": ["a", "b"] * 10})
    geometry = Volume(SHAPE, np.eye(4))
    return Dataset(curves=curves, time=times, sites=sites, samples=samples, geometry=geometry)


if __name__ == "__main__":
    method, data, started = sys.argv[1], cohort(), time.process_time()
    bw.analyse(data, method, **SETTINGS[method])
    peak, size = (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        data.curves.nbytes / 2**20,
    )
    spent = time.process_time() - started
    print(
        f"{method}: {peak:,.0f} MB, {peak / size:.1f} times its input, in {spent:.0f} CPU seconds"
    )
