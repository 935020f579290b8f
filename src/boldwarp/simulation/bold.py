"""Task fMRI of two groups, after neuRosim (Welvaert et al., 2011), with warped responses."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.limits import check_limit
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset
from boldwarp.geometry.bases import fourier_basis
from boldwarp.geometry.warps import apply_warps, exp_map
from boldwarp.simulation.bold_noise import Noise, field_smoother
from boldwarp.simulation.bold_setups import SCENARIOS, SETUPS, Setup, Stimulus
from boldwarp.simulation.settings import BoldSettings
from boldwarp.stats.design import response

GROUPS = ("group 1", "group 2")
_FINE = 0.1  # seconds between the points at which responses are tabulated
# The warps of fdasrvf's rgam, which the dissertation uses, have one sine and one cosine.
_TANGENTS = fourier_basis((np.arange(100) + 0.5) / 100, 3, period=1.0)[1:]
_placed = {name: cache(setup.place_regions) for name, setup in SETUPS.items()}


def simulate(settings: BoldSettings, seed: int, part: int = 0) -> tuple[Dataset, xr.Dataset]:
    """Return a cohort, and its true responses, warps and gains.

    Voxel s of subject i in region r is gain_i · fading_s · f_{group, r}(warp_{i, r}(t)) + noise.
    The groups share one noise level, or the noise alone would give the label away. `settings` are
    those of `simulate: {model: bold}`. A subject depends only on `seed` and its own number.
    """
    setup = SETUPS[settings.setup]
    given = {key: value for key, value in settings.as_dict().items() if value is not None}
    chosen = setup.defaults | SCENARIOS[settings.scenario] | given
    n, time = chosen["subjects"], setup.tr * np.arange(setup.n_times)
    sites = _sites(chosen, setup)
    check_limit("simulated values", n * len(sites) * time.size, "simulate")
    owner, fading = sites.pop("owner").to_numpy(), sites.pop("fading").to_numpy()
    active = np.flatnonzero(owner >= 0)
    events = {r.stimulus: _events(r.stimulus, chosen["design"], seed) for r in setup.regions}
    run = setup.tr * setup.n_times
    fine = np.linspace(0.0, run, round(run / _FINE) + 1)
    responses = np.array(
        [
            [
                peak * response(fine, e["onset"], e["duration"], shape, period=run)
                for e in (events[region.stimulus] for region in setup.regions)
            ]
            for peak, shape in ((1.0, 6.0), (chosen["effect"], chosen["peak_shape"]))
        ]
    )
    sampled = responses[..., : -1 : round(setup.tr / _FINE)]
    noise = _noise(chosen, setup, sites, owner >= 0, sampled[0].mean() / chosen["snr"], time)

    per_voxel = chosen["warp_per"] == "voxel"
    warped_region = owner[active] if per_voxel else np.arange(len(setup.regions))
    rows = np.arange(active.size) if per_voxel else owner[active]
    cycle = run / setup.cycles if chosen["per_cycle"] else run
    whole, phase = np.divmod(time / cycle, 1)
    curves = np.empty((n, len(sites), time.size))
    warps, gains = np.empty((n, warped_region.size, time.size)), np.empty(n)
    for i in range(n):
        rng = np.random.default_rng(derive_seed(seed, "subject", i))
        gains[i] = 1 + chosen["amplitude_spread"] * rng.standard_normal()
        unit = exp_map(rng.normal(0.0, chosen["warp"], (warped_region.size, 2)) @ _TANGENTS)
        warps[i] = cycle * (whole + apply_warps(unit, phase))
        signal = apply_warps(responses[i % 2, warped_region], warps[i], fine)
        curves[i] = chosen["baseline"] + noise.draw(rng)
        curves[i, active] += gains[i] * fading[active, None] * signal[rows]

    names = [f"sub-{i + 1:03d}" for i in range(n)]
    samples = pd.DataFrame({"sample": names, "label": np.resize(GROUPS, n), "group": names})
    design = pd.concat(events.values()).sort_values("onset")
    dataset = Dataset(
        curves=curves,
        time=time,
        sites=sites,
        samples=samples,
        geometry=setup.volume,
        events=samples[["sample"]].merge(design, how="cross"),
        time_label="time (s)",
        value_label="BOLD signal",
    )
    truth = xr.Dataset(
        {
            "response": (("label", "region", "time"), sampled),
            "warps": (("sample", "site" if per_voxel else "region", "time"), warps),
            "gain": ("sample", gains),
            "sigma": noise.sigma,
        },
        {"label": list(GROUPS), "region": [region.name for region in setup.regions], "time": time},
    )
    return dataset, truth


def _sites(settings: dict[str, Any], setup: Setup) -> pd.DataFrame:
    voxels, owner, radius = _placed[settings["setup"]]()
    kept = np.flatnonzero((owner >= 0) | (settings["voxels"] == "image"))
    kept = kept[np.argsort(owner[kept] % (len(setup.regions) + 1), kind="stable")]
    voxels, affine = voxels[kept], setup.volume.affine
    names = np.array([*(region.name for region in setup.regions), "background"])
    return pd.DataFrame(
        {
            "site": ["-".join(map(str, voxel)) for voxel in voxels],
            "region": names[owner[kept]],
            **dict(zip("xyz", (voxels @ affine[:3, :3].T + affine[:3, 3]).T, strict=True)),
            **dict(zip("ijk", voxels.T, strict=True)),
            "owner": owner[kept],
            "fading": (1 + np.exp(-settings["fading"] * radius[kept] ** 2)) / 2,
        }
    )


def _events(stimulus: Stimulus, design: str, seed: int) -> pd.DataFrame:
    """The blocks, or one-second events that fill them at the gaps of the dissertation's task."""
    onsets, duration = np.array(stimulus.onsets, dtype=float), stimulus.duration
    if design == "event":
        rng = np.random.default_rng(derive_seed(seed, "events", stimulus.name))
        gaps = rng.uniform(3.5, 7.2, (onsets.size, int(duration)))
        delays = (gaps.cumsum(axis=1) - gaps[:, :1]).round(1)
        onsets, duration = (onsets[:, None] + delays)[delays < duration], 1.0
    return pd.DataFrame({"onset": onsets, "duration": duration, "trial_type": stimulus.name})


def _noise(
    settings: dict[str, Any],
    setup: Setup,
    sites: pd.DataFrame,
    active: np.ndarray,
    sigma: float,
    time: Floats,
) -> Noise:
    shape = np.array(setup.volume.shape)
    return Noise(
        weights=settings["noise"],
        sigma=sigma,
        scale_all=settings["scale_all"],
        rician=settings["rician"],
        autocorrelation=settings["autocorrelation"],
        time=time,
        smoother=field_smoother(sites[["i", "j", "k"]].to_numpy()[:, shape > 1], settings["fwhm"]),
        # neuRosim scales task noise so that the whole image, silent voxels too, has an sd of sigma.
        task_gain=active * np.sqrt(shape.prod() / active.sum()),
    )
