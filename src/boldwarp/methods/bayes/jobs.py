"""The workflow's jobs: one for each chain, and one that brings the chains to agree."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from boldwarp._utils.errors import InputError
from boldwarp.bayes.chain import Chain
from boldwarp.bayes.posterior import Posterior
from boldwarp.bayes.problem import Options, Problem
from boldwarp.bayes.sampling import converge, make_chains
from boldwarp.data.dataset import Dataset
from boldwarp.io.tables.frames import read_table
from boldwarp.methods.bayes.checks import build_graph, select
from boldwarp.methods.bayes.settings import Settings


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


def run_chain(problem: Problem, seed: int, index: int, output: Path, code: str) -> None:
    """Run one chain to its share of the effective sample size, and save it in `output`."""
    chain = make_chains(problem, seed)[index]
    with _checkpointed([chain], output.with_suffix(".checkpoints"), seed, code):
        chain.run()
        chain.save(output)


def gather(problem: Problem, seed: int, files: Sequence[str], code: str, n_jobs: int) -> Posterior:
    """Return the posterior of the saved chains, after lengthening them if they disagree."""
    chains = make_chains(problem, seed)
    for chain, file in zip(chains, files, strict=True):
        chain.load(Path(file))
    with _checkpointed(chains, Path(files[0]).with_name("together.checkpoints"), seed, code):
        return converge(chains, n_jobs)


@contextmanager
def _checkpointed(chains: list[Chain], folder: Path, seed: int, code: str) -> Iterator[None]:
    """Snakemake deletes a restarted job's outputs, so checkpoints are not among them.

    They are keyed by all that the draws depend on, so a changed study never takes up a stale one.
    """
    problem = chains[0].problem
    key = hashlib.sha256(repr((problem.options, seed, code)).encode())
    graph = problem.graph
    for array in (problem.given, problem.time, graph.indptr, graph.indices, graph.data):
        key.update(array.tobytes())
    for chain in chains:
        chain.checkpoints = folder / key.hexdigest()[:16]
    yield
    shutil.rmtree(folder, ignore_errors=True)
