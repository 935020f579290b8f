"""Bayesian registration beside fdasrsf's two samplers, and its diagnostics beside ArviZ's."""

from functools import partial

import numpy as np
from harness import Case
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph

import boldwarp as bw
from boldwarp import graphs
from boldwarp.bayes.diagnostics import rhat_and_ess
from boldwarp.bayes.draws import centring_warps
from boldwarp.bayes.problem import PROBES
from boldwarp.geometry.interpolation import interpolate
from boldwarp.simulation.lattice import lattice_curves
from boldwarp.simulation.outlier import hub_and_ring, outlier_curves

SAMPLERS = ("time_warping_bayes_infHMC", "time_warping_bayes")


def fdasrsf_shifts(curves, sampler):
    """Return one default chain's centred shifts at the times that boldwarp monitors."""
    from fdasrsf import fdawarp

    time = np.linspace(0, 1, curves.shape[1])
    fit = fdawarp(curves.T.copy(), time)
    getattr(fit, sampler)(verbose=False)
    warps = fit.mcmc["gamma_mat"].transpose(1, 2, 0)
    centred = interpolate(centring_warps(warps, time)[:, None], time, warps)
    return interpolate(PROBES, time, centred - time)[None]


def boldwarp_shifts(curves, graph, **options):
    post = bw.BayesianRegistration(graph, random_state=0, **options).fit(curves)
    return np.stack([chain["warp"] for chain in post.posterior_.chains])


def _mixing(ours, peers):
    found = {name: rhat_and_ess(draws) for name, draws in ({"ours": ours} | peers).items()}
    return "; ".join(
        f"{name}: ESS {np.nanmin(ess):.0f}, R-hat {np.nanmax(rhat):.2f}"
        for name, (rhat, ess) in found.items()
    )


def _plain_band(post):
    from boldwarp.bayes.draws import aligning_warps

    posterior, time = post.posterior_, post.posterior_.problem.unit_time
    coefficients = posterior.pooled("coefficients")
    moves = aligning_warps(posterior.problem, coefficients) - time
    places = posterior.pooled("centring")[:, None] + coefficients[..., -1:]  # the plain shift
    centred = [
        [at + np.interp(at, time, move) for at, move in zip(*draw, strict=True)]
        for draw in zip(places, moves, strict=True)
    ]
    return np.quantile(centred, [0.025, 0.975], axis=0)


def _difference(ours, peers):
    (theirs,) = peers.values()
    return f"differs by {np.max(np.abs(np.asarray(ours) - theirs)):.0e}"


def _edges(ours, peers):
    (theirs,) = peers.values()
    return f"{(ours != theirs.maximum(theirs.T)).nnz} edges differ"


def cases():
    import arviz

    sines, lattice = outlier_curves(101, 0.1, 0.0, 0)[0], lattice_curves(0)[0]
    peers = {sampler: partial(fdasrsf_shifts, sines, sampler) for sampler in SAMPLERS}
    for likelihood in ("function", "srvf"):
        ours = partial(boldwarp_shifts, sines, hub_and_ring(), likelihood=likelihood)
        beside = peers if likelihood == "function" else {}
        yield Case(f"BayesianRegistration, {likelihood}", "11 x 101", ours, beside, _mixing)
    ours = partial(boldwarp_shifts, sines, hub_and_ring(), model="model2", n_chains=1)
    yield Case("BayesianRegistration, model2, one chain", "11 x 101", ours, {}, _mixing)
    for side, curves in ((7, lattice), (12, lattice_curves(0, side=12)[0])):
        ours = partial(boldwarp_shifts, curves, graphs.lattice_graph((side, side)))
        yield Case("BayesianRegistration, function", f"{side**2} x 101, noisy", ours, {}, _mixing)

    post = bw.BayesianRegistration(hub_and_ring(), random_state=0).fit(sines)
    plain = {"numpy": partial(_plain_band, post)}
    yield Case("warp_band", "2,000 draws of 11 x 101", post.warp_band, plain, _difference)

    draws = np.random.default_rng(0).normal(size=(4, 500, 765))
    data = arviz.convert_to_dataset(draws)
    peer = {"ArviZ": lambda: [f(data)["x"].values for f in (arviz.rhat, arviz.ess)]}
    yield Case("rhat_and_ess", "4 x 500 x 765", partial(rhat_and_ess, draws), peer, _difference)

    for n in (85, 850, 8_500):
        points = np.random.default_rng(0).random((n, 3)) * n ** (1 / 3)
        for ours, theirs, size in (
            (graphs.radius_graph, radius_neighbors_graph, 1.5),
            (graphs.nearest_graph, kneighbors_graph, 4),
        ):
            peer = {"scikit-learn": partial(theirs, points, size)}
            yield Case(ours.__name__, f"{n:,} sites", partial(ours, points, size), peer, _edges)
