"""The dissertation's section 3.4, under its own sampler and under the default."""

from typing import Any

import pandas as pd
import xarray as xr

from boldwarp._utils.parallel import thread_map
from boldwarp._utils.seeds import derive_seed
from boldwarp.bayes.posterior import Posterior
from boldwarp.bayes.problem import Options, Problem
from boldwarp.bayes.sampling import sample
from boldwarp.data.result import Result
from boldwarp.geometry.warps import fisher_rao_distance
from boldwarp.methods.bayes.analysis import fit_arrays, scores
from boldwarp.paper.outlier_study.settings import Settings
from boldwarp.registration.scores import sync_score
from boldwarp.simulation.outlier import N_SINES, hub_and_ring, outlier_curves

FITS: dict[str, dict[str, Any]] = {
    "model1": {"model": "model1"},
    "model2": {"model": "model2"},
    "srvf": {"likelihood": "srvf"},
    "function": {"likelihood": "function"},
}
PUBLISHED = ("model1", "model2")


def fit(points: int, seed: int, replicate: int, **options: Any) -> Posterior:
    """Return the posterior for one simulated data set, on the hub-and-ring graph."""
    curves, _ = outlier_curves(points, 0.1, 0.0, derive_seed(seed, "curves", replicate))
    problem = Problem(curves, None, hub_and_ring(), Options.checked(**options))
    return sample(problem, derive_seed(seed, "chains", replicate))


def measures(posterior: Posterior) -> dict[str, Any]:
    """Return a fit's scores, with the outlier's warping and the Sync of the ten sines alone."""
    sines = posterior.problem.given[:N_SINES], posterior.aligned[:N_SINES]
    found = {"d_overfit": float(fisher_rao_distance(posterior.warps[-1]))}
    found["sync_sines"] = sync_score(*sines)
    return found | scores(posterior) | {"sweeps": max(posterior.sweeps)}


def analyse(_: None, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return every fit on every data set, and the published sampler at several lengths."""

    def replicate(task: tuple[int, str]) -> tuple[dict[str, Any], xr.Dataset | None]:
        index, name = task
        # The dissertation ran one chain. The data set that is drawn gets four, for its R-hat.
        n_chains = 1 if index and name in PUBLISHED else 4
        posterior = fit(settings.points, seed, index, n_chains=n_chains, **FITS[name])
        row = {"replicate": index + 1, "fit": name} | measures(posterior)
        return row, None if index else fit_arrays(posterior)

    def lengthened(task: tuple[int, str]) -> dict[str, Any]:
        posterior = fit(settings.points, seed, 0, model=task[1], n_chains=1, max_sweeps=task[0])
        likelihood = posterior.pooled("log_likelihood").mean()
        return {"fit": task[1]} | measures(posterior) | {"log_likelihood": likelihood}

    tasks = [(index, name) for index in range(settings.replicates) for name in FITS]
    rows, shown = zip(*thread_map(replicate, tasks, n_jobs, "fits"), strict=True)
    tasks = [(length, name) for length in settings.lengths for name in PUBLISHED]
    lengths = pd.DataFrame(thread_map(lengthened, tasks, n_jobs, "chain lengths"))
    fits = pd.DataFrame(rows)
    summary: dict[str, Any] = {
        name: {
            **{key: group[key].mean() for key in ("d_overfit", "sync", "ipc", "converged")},
            **{f"{key}_se": group[key].sem() for key in ("d_overfit", "sync", "ipc")},
            **{f"{key}_max": group[key].max() for key in ("d_overfit", "sync_sines", "max_rhat")},
        }
        for name, group in fits.groupby("fit", sort=False)
    }
    for name, group in lengths.groupby("fit"):
        summary[str(name)]["d_overfit_by_length"] = group.set_index("sweeps")["d_overfit"].to_dict()
    arrays = xr.concat(
        shown[: len(FITS)], pd.Index(list(FITS), name="fit"), join="outer", data_vars="all"
    )
    return Result(
        summary=summary,
        tables={"fits": fits, "chain_lengths": lengths},
        arrays=arrays.assign(graph=(("curve", "neighbour"), hub_and_ring().toarray())),
    )
