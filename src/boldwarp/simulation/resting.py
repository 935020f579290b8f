"""A resting cohort in which some subjects have one known epidemic change."""

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.limits import check_limit
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset, Volume
from boldwarp.simulation.fields import TR, autoregressive, resting_noise, shift_pattern
from boldwarp.simulation.settings import RestingSettings

_BASELINE, _NOISE_SD, _VOXEL_MM = 1000.0, 10.0, 3.0


def simulate(settings: RestingSettings, seed: int, part: int) -> tuple[Dataset, xr.Dataset]:
    """Return the whole cohort as one part, and each subject's kind of change and its frames."""
    n, side, count = settings.frames, settings.side, settings.subjects
    check_limit("values", count * side**3 * n, "the simulated cohort")
    names = [f"sub-{i + 1:03d}" for i in range(count + settings.corrupt)]
    time, curves = TR * np.arange(n), np.empty((count, side**3, n), np.float32)
    changes, motion = [], []
    for i, name in enumerate(names[:count]):
        rng = np.random.default_rng(derive_seed(seed, "subject", i))
        volumes, change = subject(rng, settings)
        curves[i] = _BASELINE + _NOISE_SD * volumes.reshape(n, -1).T
        changes.append(change)
        moved = 0.1 * np.exp(0.4 * autoregressive(rng, (n, 1), 0.5)[:, 0])
        motion.append(pd.DataFrame({"sample": name, "time": time, "framewise_displacement": moved}))
    voxels = np.indices((side,) * 3).reshape(3, -1)
    sites = pd.DataFrame({"site": [f"{i}_{j}_{k}" for i, j, k in voxels.T], "region": "all"})
    dataset = Dataset(
        curves=curves,
        time=time,
        sites=sites.assign(**dict(zip("ijkxyz", [*voxels, *(_VOXEL_MM * voxels)], strict=True))),
        samples=pd.DataFrame({"sample": names[:count], "group": names[:count]}),
        geometry=Volume((side,) * 3, np.diag([_VOXEL_MM] * 3 + [1.0])),
        time_label="time (s)",
        confounds=pd.concat(motion, ignore_index=True),
        exclusions=pd.DataFrame({"name": names[count:], "reason": "Simulated as unreadable."}),
    )
    truth = pd.DataFrame(changes, columns=["kind", "start", "stop"])
    columns = {str(name): ("sample", values.tolist()) for name, values in truth.items()}
    return dataset, xr.Dataset(columns, {"sample": names[:count]})


def subject(
    rng: np.random.Generator, settings: RestingSettings
) -> tuple[Floats, tuple[str, int, int]]:
    """Return one scan, and what changes in which frames [start, stop).

    A change lasts 20% to 50% of the scan, and lies anywhere that is 10% clear of both ends.
    """
    n = settings.frames
    volumes = resting_noise(rng, settings.noise, n, settings.side)
    pattern, duration = shift_pattern(rng, volumes), rng.uniform(0.2, 0.5)
    start = round(n * rng.uniform(0.1, 0.9 - duration))
    stop = start + round(n * duration)
    if rng.random() < settings.mean_share:
        volumes[start:stop] += settings.shift * pattern
        return volumes, ("mean", start, stop)
    if rng.random() < settings.covariance_share:
        activity = autoregressive(rng, (stop - start, 1), 0.3)[..., None, None]
        volumes[start:stop] += np.sqrt(settings.variance_factor - 1) * activity * pattern
        return volumes, ("covariance", start, stop)
    return volumes, ("none", 0, 0)
