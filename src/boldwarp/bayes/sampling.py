"""Several chains, run until they agree or reach the cap."""

from boldwarp._utils.parallel import thread_map
from boldwarp.bayes.chain import Chain
from boldwarp.bayes.hmc import HamiltonianChain
from boldwarp.bayes.model import Design
from boldwarp.bayes.pilot import Pilot
from boldwarp.bayes.posterior import Posterior
from boldwarp.bayes.problem import Problem
from boldwarp.bayes.published import PublishedChain

# Warps that need more sweeps than this for each effective draw are hopping between modes.
_SWEEPS_PER_DRAW = 120


def make_chains(problem: Problem, seed: int) -> list[Chain]:
    """Return the chains, not yet started. Each depends on the seed and its index alone."""
    indices = range(problem.options.n_chains)
    if problem.options.model != "default":
        return [PublishedChain(problem, seed, index) for index in indices]
    pilot = Pilot(Design(problem), seed)
    return [HamiltonianChain(pilot, index) for index in indices]


def sample(problem: Problem, seed: int, n_jobs: int | None = None) -> Posterior:
    """Return the posterior, with the same draws as a workflow that runs each chain apart."""
    chains = make_chains(problem, seed)
    for chain in chains:  # in turn, so that what they share is computed once
        chain.start()
    thread_map(Chain.run, chains, n_jobs)
    return converge(chains, n_jobs)


def converge(chains: list[Chain], n_jobs: int | None = None) -> Posterior:
    """Lengthen the chains that have run, shortest first, until together they meet the targets.

    If they hardly move between modes all the same, the curves' shapes differ in ways that the model
    takes too literally. The likelihood is then tempered further (Miller and Dunson, 2019), which
    widens the bands until they span the modes.
    """
    while not (posterior := Posterior(chains)).converged:
        sweeps = sum(chain.thinning * chain.n_draws for chain in chains)
        hopping = sweeps > _SWEEPS_PER_DRAW * posterior.diagnostics["warp"][1]
        if (
            hopping
            and min(posterior.thinning) >= 4
            and all(chain.can_coarsen() for chain in chains)
        ):
            thread_map(lambda chain: chain.coarsen(), chains, n_jobs)
            continue
        able = [chain for chain in chains if chain.longest_thinning() > chain.thinning]
        if not able:
            break
        shortest = min(chain.thinning for chain in able)
        behind = [chain for chain in able if chain.thinning < 2 * shortest]
        thread_map(lambda chain: chain.extend(2.0), behind, n_jobs)
    return posterior
