"""The dissertation's section 3.5: one region, under the CAR prior and under independent priors."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.seeds import derive_seed
from boldwarp.bayes.sampling import sample
from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.methods.bayes.analysis import fit_arrays, scores
from boldwarp.methods.bayes.checks import select
from boldwarp.methods.bayes.jobs import pose
from boldwarp.methods.bayes.settings import Settings as BayesSettings
from boldwarp.paper.prior_study.settings import Settings

FITS: dict[str, dict[str, Any]] = {
    "model1": {"model": "model1"},
    "model2": {"model": "model2"},
    "independent": {"graph": "none", "max_distance": None},
    "car": {},
}


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return the four fits of one sample's region."""
    summary, arrays = {}, []
    for name, changes in FITS.items():
        posterior = sample(
            pose(dataset, BayesSettings.of(settings.as_dict() | changes)),
            derive_seed(seed, name),
            n_jobs,
        )
        shift = np.sqrt(np.mean((posterior.warps - dataset.time) ** 2))
        summary[name] = scores(posterior) | {"shift": shift, "sweeps": max(posterior.sweeps)}
        arrays.append(fit_arrays(posterior).drop_dims("draw"))
    return Result(
        summary=summary,
        tables={"fits": pd.DataFrame([{"fit": name} | row for name, row in summary.items()])},
        arrays=xr.concat(arrays, pd.Index(list(FITS), name="fit")),
        layout=select(dataset, BayesSettings.of(settings.as_dict())),
    )
