"""Bayesian registration's accuracy, mixing and scaling. Takes about twenty minutes.

Run as `python benchmarks/accuracy_bayes.py [STUDY ...]`. Times are CPU times.
"""

import contextlib
import io
import sys
import time
from functools import partial
from itertools import product

import nibabel
import numpy as np
import pandas as pd
from harness import SHARED_DATA, markdown, measure
from resting import hrf, simultaneous, unrelated
from scipy.signal import detrend
from speed_bayes import SAMPLERS, boldwarp_shifts, fdasrsf_shifts

import boldwarp as bw
from boldwarp import meshes
from boldwarp.bayes.diagnostics import rhat_and_ess
from boldwarp.bayes.kernels.sweep import sweep
from boldwarp.bayes.problem import Options, Problem
from boldwarp.bayes.sampling import make_chains
from boldwarp.graphs import lattice_graph
from boldwarp.paper.graph_study.analysis import accuracy
from boldwarp.paper.outlier_study import analysis as outlier_study
from boldwarp.simulation.lattice import lattice_curves
from boldwarp.simulation.outlier import hub_and_ring, outlier_curves

SEED = 314


def outlier():
    header = [
        "Likelihood",
        "Points",
        "Largest d_overfit",
        "Largest Sync of the ten",
        "Largest R-hat",
    ]
    yield markdown(header, [])
    for likelihood in ("srvf", "function"):
        for points in (101, 401):
            fits = (outlier_study.fit(points, SEED, i, likelihood=likelihood) for i in range(10))
            worst = pd.DataFrame(map(outlier_study.measures, fits)).max()
            yield _row(
                likelihood,
                points,
                *(f"{worst[k]:.4f}" for k in ("d_overfit", "sync_sines", "max_rhat")),
            )


def lattice():
    header = ["AR(1)", "Coverage", "CAR", "Independent", "CAR wins", "Largest R-hat"]
    yield "Root mean square warp error x 1000, over 4 data sets.\n\n" + markdown(header, [])
    for phi in (0.0, 0.5):
        rows = []
        for index in range(4):
            curves, truth = lattice_curves(SEED + index, autocorrelation=phi)
            car, alone = (_fit(curves, graph) for graph in (lattice_graph((7, 7)), None))
            errors = _error(car.warps_, truth), _error(alone.warps_, truth)
            rows.append([accuracy(car.posterior_, truth)["coverage"], *errors, car.max_rhat_])
        coverage, *errors, rhat = np.transpose(rows)
        means, wins = [f"{error.mean():.1f}" for error in errors], np.sum(errors[0] < errors[1])
        yield _row(phi, f"{coverage.mean():.1%}", *means, wins, f"{rhat.max():.3f}")


def noise():
    header = [
        "Noise",
        "Bands cover",
        "Warp error / none",
        "Delays cover",
        "Slope, noise 0.05",
        "Slope, 0.15",
    ]
    yield "16 curves, 20 data sets, two short chains.\n\n" + markdown(header, [])
    long, short = 2.0 * np.arange(50), 2.0 * np.arange(18)
    brief = {"n_chains": 2, "min_ess": 0, "max_rhat": 9, "random_state": SEED}
    for draw, filtered in (
        product((unrelated, simultaneous), (False, True)) if SHARED_DATA.is_dir() else ()
    ):
        rng, rows = np.random.default_rng(SEED), []
        for index in range(20):
            sizes, delays = rng.normal(0, [1.5, 0.75], (16, 2)), rng.uniform(-2, 2, 16)
            warps = long + (sizes - sizes.mean(0)) @ np.sin(np.pi * np.outer([1, 2], long / 98))
            blocks = 1.2 * np.tanh(2 * np.sin(2 * np.pi * bw.invert_warps(warps, long) / 36))
            errors = (0.5, 1.0)[index % 2] * draw(rng, 16, 50, filtered)
            fit = bw.BayesianRegistration(time=long, **brief).fit(blocks + errors)
            scores = accuracy(fit.posterior_, warps)
            delays -= delays.mean()
            errors = (0.05, 0.15)[index % 2] * draw(rng, 16, 18, filtered)
            fit = bw.BayesianRegistration(time=short, **brief).fit(
                hrf(short - 4 - delays[:, None]) + errors
            )
            lower, upper = np.quantile(fit.posterior_.pooled("delay"), [0.025, 0.975], axis=0)
            inside, slope = (
                np.mean((lower <= delays) & (delays <= upper)),
                np.polyfit(delays, fit.delay_, 1)[0],
            )
            rows.append([scores["coverage"], scores["error"] / np.std(warps - long), inside, slope])
        bands, error, inside, _ = np.mean(rows, axis=0)
        slopes = (f"{np.mean(rows[level::2], axis=0)[-1]:.2f}" for level in (0, 1))
        name = draw.__name__ + ", filtered" * filtered
        yield _row(name, f"{bands:.1%}", f"{error:.2f}", f"{inside:.1%}", *slopes)


def shapes():
    yield markdown(["Curves", "Seconds", "Sweeps", "R-hat", "ESS", "Power"], [])
    if not SHARED_DATA.is_dir():
        return
    heights, beats = (
        pd.read_csv(SHARED_DATA / "berkeley_growth/boys.csv", index_col=0),
        np.load(SHARED_DATA / "ucr/ECG200.npz"),
    )
    ages, heights = heights.index.to_numpy(), heights.to_numpy().T
    for name, curves, times in (
        ("10 growth velocities, by differences", np.gradient(heights[:10], ages, axis=1), ages),
        ("10 growth velocities, smoothed", bw.smooth(heights[10:20], ages, derivative=1), ages),
        (
            "12 heartbeats of ECG200",
            beats["Xte"][beats["yte"] == beats["yte"][0]][:12].reshape(12, -1),
            None,
        ),
    ):
        started = time.process_time()
        post = bw.BayesianRegistration(time=times, random_state=SEED).fit(curves)
        mixing = max(post.posterior_.sweeps), f"{post.max_rhat_:.3f}", f"{post.min_ess_:.0f}"
        power = f"{post.posterior_.pooled('power').mean():.2f}"
        yield _row(name, f"{time.process_time() - started:.0f}", *mixing, power)


def peers():
    header = ["AR(1)", "CAR", "fdasrsf", "fdasrsf on smoothed curves"]
    yield "Root mean square warp error x 1000, on the first data set.\n\n" + markdown(header, [])
    for phi in (0.0, 0.5):
        curves, truth = lattice_curves(SEED, autocorrelation=phi)
        ours = _fit(curves, lattice_graph((7, 7))).warps_
        found = ours, _programmed(curves), _programmed(bw.smooth(curves))
        yield _row(phi, *(f"{_error(warps, truth):.1f}" for warps in found))


def efficiency():
    yield markdown(
        ["Curves", "Sampler", "Seconds", "Least ESS", "R-hat", "boldwarp's ESS/s over this"], []
    )
    inputs = {
        "outlier, 11 x 101": (outlier_curves(101, 0.1, 0.0, SEED)[0], hub_and_ring()),
        "lattice, 16 x 101": (lattice_curves(SEED, side=4)[0], lattice_graph((4, 4))),
    }
    boldwarp_shifts(*inputs["outlier, 11 x 101"], n_chains=1, min_ess=0)  # compiles
    for name, (curves, graph) in inputs.items():
        runs = {"boldwarp": partial(boldwarp_shifts, curves, graph)}
        runs["boldwarp, srvf"] = partial(boldwarp_shifts, curves, graph, likelihood="srvf")
        rates = []
        for sampler, run in (
            runs | {s: partial(fdasrsf_shifts, curves, s) for s in SAMPLERS}
        ).items():
            timing = measure(run, time.process_time, repeats=1)
            rhat, ess = rhat_and_ess(timing.value)
            rates.append(np.nanmin(ess) / timing.best)
            mixing = f"{np.nanmin(ess):.1f}", f"{np.nanmax(rhat):.2f}"
            yield _row(name, sampler, f"{timing.best:.1f}", *mixing, f"{rates[0] / rates[-1]:,.1f}")


def real():
    header = [
        "85 sites",
        "Prior",
        "Seconds",
        "Sweeps",
        "R-hat",
        "ESS",
        "Power",
        "rho",
        "RMS shift (volumes)",
    ]
    yield markdown(header, [])
    for name, curves, graph in _real_regions() if SHARED_DATA.is_dir() else ():
        started = time.process_time()
        post = _fit(curves, graph)
        shift = np.std(post.warps_ - np.linspace(0, 1, curves.shape[1])) * (curves.shape[1] - 1)
        means = (f"{post.posterior_.pooled(key).mean():.2f}" for key in ("power", "rho"))
        prior, spent = (
            "independent" if graph is None else "CAR",
            f"{time.process_time() - started:.0f}",
        )
        mixing = max(post.posterior_.sweeps), f"{post.max_rhat_:.3f}", f"{post.min_ess_:.0f}"
        yield _row(name, prior, spent, *mixing, *means, f"{shift:.2f}")


def scaling():
    header = [
        "Nodes",
        "Edges",
        "ms per sweep",
        "µs per node",
        "Set-up (s)",
        "Peak MB",
    ]
    yield "182 points per curve, on a 3-D lattice.\n\n" + markdown(header, [])
    for n_nodes in (85, 850, 8_500):
        curves = lattice_curves(SEED, side=int(n_nodes**0.5) + 1, points=182, warp=0.02)[0][
            :n_nodes
        ]
        side = int(n_nodes ** (1 / 3)) + 1
        graph = lattice_graph(np.indices((side,) * 3).reshape(3, -1).T[:n_nodes])
        (chain,) = make_chains(Problem(curves, None, graph, Options(n_chains=1)), SEED)
        set_up = measure(chain.start, time.process_time, repeats=1)
        for step in (20, 21):
            chain.warm_up(step)
        run = partial(sweep, chain.model, chain.state, chain.rng, 5, chain.power, 0.0)
        each = measure(run, time.process_time).best / 5
        sizes = f"{set_up.first:.1f}", f"{set_up.peak_mb:.0f}"
        yield _row(
            n_nodes, graph.nnz // 2, f"{1e3 * each:.1f}", f"{1e6 * each / n_nodes:.1f}", *sizes
        )


def _real_regions():
    def nearest(places, centre):
        return np.argsort(((places - centre) ** 2).sum(axis=1), kind="stable")[:85]

    def image(path):
        return np.asarray(nibabel.load(SHARED_DATA / path).dataobj)

    voxels = np.argwhere(image("haxby_slice/mask.nii.gz"))
    voxels = voxels[nearest(voxels, (20, 10, 0))]
    raw = image("haxby_slice/bold.nii.gz")[tuple(voxels.T)][:, :182]
    yield "Haxby, 182 volumes, detrended by run", detrend(raw, bp=121), lattice_graph(voxels)
    yield "Haxby, 182 volumes, detrended by run", detrend(raw, bp=121), None
    yield "Haxby, 182 volumes, raw", raw, lattice_graph(voxels)
    (path,) = SHARED_DATA.glob("surface_rest_fsa5/*.mgz")
    sphere, faces = meshes.fsaverage5("left", "sphere")
    patch = nearest(sphere, sphere[100])
    graph = meshes.adjacency(faces, len(sphere))[patch][:, patch]
    yield (
        "Rest on the surface, 182 volumes",
        image(path).reshape(len(sphere), -1)[patch, :182],
        graph,
    )


def _fit(curves, graph):
    return bw.BayesianRegistration(graph, random_state=SEED).fit(curves)


def _error(warps, truth):
    return 1000 * np.sqrt(np.mean((warps - truth) ** 2))


def _programmed(curves):
    from fdasrsf import fdawarp

    fit = fdawarp(curves.T.copy(), np.linspace(0, 1, curves.shape[1]))
    with contextlib.redirect_stdout(io.StringIO()):
        fit.srsf_align()
    return fit.gam.T


def _row(*cells):
    return markdown(cells, []).splitlines()[0]


if __name__ == "__main__":
    for study in (efficiency, outlier, lattice, noise, shapes, scaling, peers, real):
        if study.__name__ in (sys.argv[1:] or [study.__name__]):
            print(f"\n## {study.__name__}\n")
            for line in study():
                print(line, flush=True)
