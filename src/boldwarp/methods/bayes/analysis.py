"""`method: bayes`: a posterior as tables and maps."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.validation import Floats
from boldwarp.bayes.posterior import Posterior
from boldwarp.bayes.sampling import sample
from boldwarp.data.dataset import Dataset, Layout
from boldwarp.data.result import Result
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.geometry.srvfs import srvf
from boldwarp.geometry.warps import fisher_rao_distance
from boldwarp.methods.bayes.checks import graph_kind, select
from boldwarp.methods.bayes.jobs import State, bring_together, pose, run_chain
from boldwarp.methods.bayes.settings import Settings
from boldwarp.registration.scores import ipc_score, standardize, sync_score

LEVEL = 0.95
_SCALARS = ("sigma_g", "rho", "power", "coarsened", "shared_noise")


def curve_names(chosen: Layout) -> pd.Series:
    """Return the names of the curves that were registered: sites, or the samples of one site."""
    return chosen.sites["site"] if len(chosen.samples) == 1 else chosen.samples["sample"]


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Run the chains until they agree. The workflow gives each a job of its own."""
    return summarise(dataset, settings, sample(pose(dataset, settings), seed, n_jobs))


def analyse_piece(
    dataset: Dataset, settings: Settings, seed: int, chains: range, *, checkpoints: Path | None
) -> State:
    """Run one chain."""
    return run_chain(pose(dataset, settings), seed, chains[0], checkpoints)


def gather(
    states: Sequence[State],
    settings: Settings,
    seed: int,
    n_jobs: int | None,
    *,
    dataset: Dataset,
    checkpoints: Path | None,
    folder: Path,
) -> Result:
    """Bring the chains to agree, and write their draws into `folder`, for ArviZ."""
    posterior = bring_together(pose(dataset, settings), seed, states, checkpoints, n_jobs)
    tree = posterior.as_tree(list(curve_names(select(dataset, settings))))
    tree.to_netcdf(folder / "posterior.nc", engine="h5netcdf")
    return summarise(dataset, settings, posterior)


def summarise(dataset: Dataset, settings: Settings, posterior: Posterior) -> Result:
    """Return the result of an analysis whose chains have run."""
    chosen, problem = select(dataset, settings), posterior.problem
    names, arrays, curves = curve_names(chosen), fit_arrays(posterior), _curve_table(posterior)
    odd = int(curves["correlation"].idxmin())
    summary = scores(posterior) | {
        "d_overfit": curves["distance"][odd],
        "d_overfit_curve": str(names.iloc[odd]),
        "graph": graph_kind(dataset, settings) if problem.graph.nnz else "none",
        "n_curves": len(problem.varying),
        "n_basis": int(np.count_nonzero(problem.harmonics)),
        "n_edges": problem.graph.nnz // 2,
    }
    if settings.model != "default":
        summary["betas"] = list(problem.options.betas)
    banded = [f"{name}{end}" for name in ("warps", "aligned") for end in ("", "_lower", "_upper")]
    template = arrays[["template", "template_lower", "template_upper"]].to_dataframe().reset_index()
    worst = [(name.replace("warp", "shift"), *pair) for name, pair in posterior.diagnostics.items()]
    mapped = ("delay", "delay_sd") if len(chosen.samples) == 1 else ()
    return Result(
        summary=summary,
        tables={
            "curves": pd.concat([names, curves], axis=1),
            "template": template,
            "diagnostics": pd.DataFrame(worst, columns=["quantity", "max_rhat", "min_ess"]),
        },
        maps={name: curves[name].to_numpy() for name in mapped},
        curves={name: arrays[name].values.reshape(chosen.curves.shape) for name in banded},
        arrays=arrays,
        layout=chosen,
    )


def scores(posterior: Posterior) -> dict[str, Any]:
    """Return a fit's diagnostics, alignment scores and the posterior means of its scalars."""
    problem = posterior.problem
    aligned = fill_gaps(posterior.aligned[problem.varying], problem.time)
    scalars = [name for name in _SCALARS if name in posterior.chains[0]]
    return {
        "converged": bool(posterior.converged),
        "max_rhat": posterior.max_rhat,
        "min_ess": posterior.min_ess,
        "sweeps": posterior.sweeps,
        "sync": sync_score(problem.filled, aligned, problem.time),
        "ipc": ipc_score(problem.filled, aligned),
    } | {name: float(posterior.pooled(name).mean()) for name in scalars}


def fit_arrays(posterior: Posterior) -> xr.Dataset:
    """Return what figures of a fit need: curves, estimates with their bands, and traces."""
    problem, grid = posterior.problem, ("curve", "time")
    variables: dict[str, Any] = {
        "curves": (grid, problem.given),
        "srvfs": (grid, srvf(problem.given, problem.time)),
        "aligned_srvfs": (grid, srvf(posterior.aligned, problem.time)),
    }
    for name, estimate, band in (
        ("warps", posterior.warps, posterior.warp_band(LEVEL)),
        ("aligned", posterior.aligned, posterior.aligned_band(LEVEL)),
        ("template", posterior.template, posterior.template_band(LEVEL)),
    ):
        for end, values in zip(("", "_lower", "_upper"), (estimate, *band), strict=True):
            variables[name + end] = (grid[-estimate.ndim :], values)
    widest = posterior.pooled("delay").std(axis=0).argmax()
    chains = [chain | {"delay": chain["delay"][:, widest]} for chain in posterior.chains]
    for name in ("log_likelihood", "sigma_g", "rho", "sigma", "delay"):
        if name in chains[0] and np.ptp(chains[0][name]) > 0:
            variables[f"trace_{name}"] = (("chain", "draw"), np.stack([c[name] for c in chains]))
    return xr.Dataset(variables, {"time": problem.time})


def _curve_table(posterior: Posterior) -> pd.DataFrame:
    problem, delays = posterior.problem, posterior.pooled("delay")
    lower, upper = np.quantile(delays, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    aligned = fill_gaps(posterior.aligned[problem.varying], problem.time)
    columns: dict[str, Floats] = {
        "delay": delays.mean(axis=0),
        "delay_sd": delays.std(axis=0, ddof=1),
        "delay_lower": lower,
        "delay_upper": upper,
        "distance": fisher_rao_distance(posterior.warps[problem.varying], time=problem.time),
        "correlation": standardize(aligned) @ standardize(posterior.template),
        "neighbors": np.diff(problem.graph.indptr),
    }
    for name in ("gain", "noise_sd", "autocorrelation"):
        if name in posterior.chains[0]:
            columns[name] = posterior.pooled(name).mean(axis=0)
    return pd.DataFrame({name: posterior.per_curve(values) for name, values in columns.items()})
