"""How the graph and rho change the estimates, left open in the dissertation's section 3.6.2."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from boldwarp._utils.parallel import thread_map
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats
from boldwarp.bayes.posterior import Posterior
from boldwarp.bayes.problem import Options, Problem
from boldwarp.bayes.sampling import sample
from boldwarp.data.result import Result
from boldwarp.graphs import radius_graph
from boldwarp.paper.graph_study.settings import Settings
from boldwarp.simulation.lattice import lattice_curves

# One chain is enough for a posterior mean; its two halves give R-hat.
_BRIEF = {"n_chains": 1, "min_ess": 30, "max_rhat": 1.1, "max_sweeps": 5000}


def accuracy(posterior: Posterior, truth: Floats) -> dict[str, float]:
    """Return the warps' root mean square error, and how often 95% bands hold the true warps."""
    lower, upper = posterior.warp_band(0.95)
    inside = ((lower <= truth) & (truth <= upper))[:, 1:-1]  # the true ends are fixed
    return {"error": np.sqrt(np.mean((posterior.warps - truth) ** 2)), "coverage": inside.mean()}


def analyse(_: None, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return the accuracy of each graph at each rho, on the same simulated lattices."""
    graphs = _graphs(settings.side, derive_seed(seed, "shuffle"))
    simulation = {key: getattr(settings, key) for key in ("side", "length", "noise")}

    def fit(task: tuple[int, str, float | None]) -> dict[str, Any]:
        index, name, rho = task
        curves, truth = lattice_curves(derive_seed(seed, "curves", index), **simulation)
        problem = Problem(curves, None, graphs.get(name), Options.checked(rho=rho, **_BRIEF))
        posterior = sample(problem, derive_seed(seed, "chain", index))
        row = {
            "replicate": index + 1,
            "graph": name,
            "rho": "learned" if rho is None else f"{rho:g}",
        }
        about = {"mean_rho": posterior.pooled("rho").mean(), "converged": posterior.converged}
        return row | accuracy(posterior, truth) | about

    priors = [("none", 0.0), *((name, rho) for name in graphs for rho in (*settings.rho, None))]
    tasks = [(index, *prior) for index in range(settings.replicates) for prior in priors]
    fits = pd.DataFrame(thread_map(fit, tasks, n_jobs, "fits"))
    fits["error_ratio"] = fits["error"] / fits.groupby("replicate")["error"].transform("first")
    groups = fits.drop(columns="replicate").groupby(["graph", "rho"], sort=False)
    means = (
        groups.mean().join(groups[["error_ratio", "coverage"]].sem(), rsuffix="_se").reset_index()
    )
    learned = means[means["rho"] == "learned"].drop(columns="rho")
    return Result(
        summary={"learned": learned.set_index("graph").to_dict("index")},
        tables={"priors": means, "fits": fits},
    )


def _graphs(side: int, seed: int) -> dict[str, sparse.csr_array]:
    cells = np.indices((side, side)).reshape(2, -1).T
    return {
        "4 neighbours": radius_graph(cells, 1),
        "8 neighbours": radius_graph(cells, 1.5),
        "radius 3, weighted": radius_graph(cells, 3, weighted=True),
        "shuffled": radius_graph(np.random.default_rng(seed).permutation(cells), 1),
    }
