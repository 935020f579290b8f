"""The workflow's jobs: one for each chain, and one that brings the chains to agree."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from boldwarp._utils.errors import InputError
from boldwarp.bayes.posterior import Posterior
from boldwarp.bayes.problem import Options, Problem
from boldwarp.bayes.sampling import converge, make_chains
from boldwarp.data.dataset import Dataset
from boldwarp.io.tables.frames import read_table
from boldwarp.methods.bayes.checks import build_graph, select
from boldwarp.methods.bayes.settings import Settings

State = dict[str, Any]


def pose(dataset: Dataset, settings: Settings) -> Problem:
    """Return the problem that an analysis's settings set on a dataset."""
    curves = select(dataset, settings).curves.reshape(-1, len(dataset.time))
    edges = read_table(settings.edges) if settings.edges else None
    graph = build_graph(dataset, settings, edges)
    options = Options.checked(**settings.as_dict(), n_chains=settings.chains)
    problem = Problem(curves, dataset.time, graph, options)
    if problem.varying.size < 2:
        raise InputError(
            f"bayes needs two or more curves that vary over three or more times, but there are "
            f"{problem.varying.size}; check `region`, `sample` and the dataset."
        )
    return problem


def run_chain(problem: Problem, seed: int, index: int, checkpoints: Path | None) -> State:
    """Run one chain to its share of the effective sample size, and return its state."""
    chain = make_chains(problem, seed)[index]
    chain.checkpoints = checkpoints
    chain.run()
    return chain.snapshot()


def bring_together(
    problem: Problem,
    seed: int,
    states: Iterable[State],
    checkpoints: Path | None,
    n_jobs: int | None,
) -> Posterior:
    """Return the posterior of the chains in `states`, after lengthening them if they disagree."""
    chains = make_chains(problem, seed)
    for chain, state in zip(chains, states, strict=True):
        chain.restore(state)
        chain.checkpoints = checkpoints
    return converge(chains, n_jobs)
