"""An event-related task on the cortex, with delays that vary smoothly over it."""

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp import meshes
from boldwarp._utils.seeds import derive_seed
from boldwarp.data.dataset import Dataset, Surface
from boldwarp.simulation.fields import autoregressive
from boldwarp.simulation.settings import LatencySettings
from boldwarp.stats.design import spm_response

TR = 2.0
# Where each response is strongest, in millimetres on the left hemisphere, and how far it spreads.
CENTRES = {"sounds": (-55.0, -20.0, 5.0), "pictures": (-25.0, -85.0, 0.0)}
_SPREAD, _BASELINE = 38.0, 1000.0


def simulate(settings: LatencySettings, seed: int, part: int) -> tuple[Dataset, xr.Dataset]:
    """Return one subject. Responses grow later away from their centres, and patients hear later."""
    rng, patient = np.random.default_rng(derive_seed(seed, "subject", part)), part % 2
    vertices, faces = meshes.fsaverage5()
    name, time = f"sub-{part + 1:02d}", TR * np.arange(settings.frames)
    onsets = np.cumsum(rng.uniform(3, 9, settings.frames))
    onsets = onsets[onsets < time[-1] - 10].round(1)
    kinds = rng.permutation(np.resize(list(CENTRES), len(onsets)))

    graph = meshes.adjacency(faces, len(vertices))
    noise = autoregressive(rng, (len(time), len(vertices)), 0.4).T
    noise = noise + 0.5 * graph @ noise  # neighbours share noise, as after smoothing
    curves, delays = settings.noise * noise / noise.std(), {}
    grid = np.arange(-10, time[-1] + 10, 0.1)
    for kind, centre in CENTRES.items():
        distance = np.linalg.norm(vertices - centre, axis=1) / _SPREAD
        ripple = 0.3 * np.sin(vertices @ rng.normal(0, 0.04, 3))
        delay = 2.5 * distance - 1.3 + ripple + rng.normal(0, 0.2)
        delay += settings.patient_delay * patient * (kind == "sounds")
        size = 2 * np.maximum(1 - distance**4, 0)
        evoked = spm_response(grid - onsets[kinds == kind, None]).sum(axis=0)
        curves += size[:, None] * np.interp(time - delay[:, None], grid, evoked)
        delays[f"delay_{kind}"] = (("sample", "site"), np.where(size > 0, delay, np.nan)[None])

    about = {"sample": name, "subject": name, "label": ("control", "patient")[patient]}
    surface = Surface(vertices, faces, {"left": len(vertices)})
    dataset = Dataset(
        curves=(_BASELINE * (1 + curves / 100)).astype(np.float32)[None],
        time=time,
        sites=meshes.surface_sites(surface, np.arange(len(vertices))),
        samples=pd.DataFrame([about]),
        geometry=surface,
        time_label="time (s)",
        events=pd.DataFrame(
            {"sample": name, "onset": onsets, "duration": 0.0, "trial_type": kinds}
        ),
    )
    return dataset, xr.Dataset(delays)
