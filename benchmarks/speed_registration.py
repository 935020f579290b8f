"""Group registration and the geometry under it, beside scikit-fda, fdars and fdasrsf."""

import fdasrsf
import numpy as np
import skfda
from fdars import alignment as fdars
from fdasrsf import utility_functions as utilities
from harness import Case, Sampled
from scipy.interpolate import make_smoothing_spline
from skfda.preprocessing.registration import (
    FisherRaoElasticRegistration,
    LeastSquaresShiftRegistration,
    landmark_elastic_registration_warping,
)
from warped_curves import SHAPES, block_scan, warped

import boldwarp as bw
from boldwarp.geometry.interpolation import trapezoid_weights
from boldwarp.methods.register.analysis import analyse
from boldwarp.methods.register.settings import Settings


def fdasrsf_warps(curves, time):
    fit = fdasrsf.fdawarp(curves.T, time)
    fit.srsf_align(parallel=False, verbose=False)
    return fit.gam.T


def skfda_warps(curves, time, **settings):
    fit = FisherRaoElasticRegistration(**settings)
    fit.fit_transform(skfda.FDataGrid(curves, time))
    return fit.warping_.data_matrix[..., 0]


def objective(curves, warps):
    """The variance of the aligned SRVFs, worked out the same way from everyone's warps."""
    aligned = bw.warp_srvf(bw.srvf(curves), warps)
    return aligned.var(axis=0) @ trapezoid_weights(np.linspace(0, 1, curves.shape[1]))


def listing(title, measure):
    def accuracy(ours, peers):
        found = {"boldwarp": ours, **peers}
        return f"{title}: " + ", ".join(f"{name} {measure(x):.4g}" for name, x in found.items())

    return accuracy


def agreement(ours, peers):
    return f"largest difference {max(np.abs(ours - x).max() for x in peers.values()):.1g}"


def group(n_curves, n_times, noise, classic):
    time, curves, truth = warped("two sines", n_curves, n_times, noise, seed=7)
    settings = {"penalty": 0, "smoothing": None} if classic else {}
    peers = {
        "scikit-fda": lambda: skfda_warps(curves, time),
        "fdars": lambda: fdars.karcher_mean(curves, time)["gammas"],
    }
    if classic:  # the slowest peer by far; it has the one method, so it is timed once
        peers["fdasrsf"] = lambda: fdasrsf_warps(curves, time)
    accuracy = listing("warp RMSE", lambda warps: np.sqrt(np.mean((warps - truth) ** 2)))
    return Case(
        f"ElasticRegistration, {'classic' if classic else 'defaults'}",
        f"{n_curves} x {n_times}, noise {noise}",
        lambda: bw.ElasticRegistration(**settings).fit(curves).warps_,
        peers,
        listing("objective", lambda warps: objective(curves, warps)) if classic else accuracy,
    )


def many(n_curves, n_times):
    time, curves, truth = warped("two sines", n_curves, n_times, 0.3, seed=7)
    few = max(2, 1000 // n_times)
    peer = Sampled(lambda: skfda_warps(curves[:few], time), few / n_curves)
    return Case(
        "ElasticRegistration, defaults",
        f"{n_curves:,} x {n_times:,}, noise 0.3",
        lambda: bw.ElasticRegistration().fit(curves).warps_,
        {"scikit-fda": peer} if n_times <= 200 else {},
        lambda ours, _: f"warp RMSE {np.sqrt(np.mean((ours - truth) ** 2)):.4f}",
    )


def kinds_of_warp(n_curves, n_times):
    time, curves, truth = warped("two sines", n_curves, n_times, 0.1, seed=7)
    size, grid = f"{n_curves} x {n_times}, noise 0.1", skfda.FDataGrid(curves, time)
    noise = 0.1 * np.random.default_rng(7).normal(size=(n_curves, 3, n_times))

    def against(truth):
        return listing("warp RMSE", lambda warps: np.sqrt(np.mean((warps - truth) ** 2)))

    def ours(curves, landmarks=None, **settings):
        return lambda: bw.ElasticRegistration(**settings).fit(curves, None, landmarks).warps_

    shapes = [SHAPES[name](bw.invert_warps(truth)) for name in ("two sines", "chirp", "blocks")]
    three = np.stack(shapes, axis=1) + noise
    alone = Sampled(lambda: [ours(three[:, k])() for k in range(3)][-1], 3.0)
    yield Case("Three channels", size, ours(three), {"one of them": alone}, against(truth))

    shape = SHAPES["two sines"](time) * 0.86 / SHAPES["two sines"](time).std()
    peers = {
        "scikit-fda": lambda: skfda_warps(curves, time, template=skfda.FDataGrid(shape, time)),
        "fdars": lambda: np.array(
            [fdars.elastic_align_pair(shape, x, time)["gamma"] for x in curves]
        ),
    }
    yield Case("A given template", size, ours(curves, template=shape), peers, against(truth))
    classic = ours(curves, template=shape, penalty=0, smoothing=None)
    yield Case("A given template, classic", size, classic, peers, against(truth))

    marks = truth[:, [n_times // 3, 2 * n_times // 3]]
    peer = {
        "scikit-fda": lambda: landmark_elastic_registration_warping(
            grid, marks, location=marks.mean(axis=0)
        )(time)[..., 0]
    }
    yield Case("Landmarks alone", size, ours(curves, marks, warping="landmarks"), peer, agreement)

    shifts = np.linspace(-0.06, 0.06, n_curves)[:, None]
    late = SHAPES["two peaks"](time - shifts) + noise[:, 0]

    def skfda_shifts():
        fit = LeastSquaresShiftRegistration()
        fit.fit_transform(skfda.FDataGrid(late, time))
        return time + fit.deltas_[:, None]

    peer = {"scikit-fda": skfda_shifts}
    yield Case("Shifts alone", size, ours(late, warping="shift"), peer, against(time + shifts))


def geometry(n_curves, n_times):
    time, curves, warps = warped("two sines", n_curves, n_times, 0.1, seed=7)
    q, size, few = bw.srvf(curves), f"{n_curves:,} x {n_times}", min(n_curves, 5)

    def each(function, *arrays):
        return lambda: np.array([function(*row) for row in zip(*arrays, strict=True)])

    pairs = {
        "srvf": (lambda: bw.srvf(curves), lambda: fdasrsf.f_to_srsf(curves.T, time).T),
        "inverse_srvf": (lambda: bw.inverse_srvf(q), lambda: utilities.srsf_to_f(q.T, time).T),
        "warp_srvf": (
            lambda: bw.warp_srvf(q, warps),
            each(lambda x, warp: utilities.warp_q_gamma(time, x, warp), q, warps),
        ),
        "apply_warps, compose_warps": (
            lambda: bw.apply_warps(curves, warps),
            each(lambda x, warp: utilities.warp_f_gamma(time, x, warp), curves, warps),
        ),
        "invert_warps": (lambda: bw.invert_warps(warps), each(utilities.invertGamma, warps)),
        "karcher_mean_warp": (
            lambda: bw.karcher_mean_warp(warps),
            lambda: utilities.SqrtMean(warps.T)[1],
        ),
    }
    for name, (ours, peer) in pairs.items():
        yield Case(name, size, ours, {"fdasrsf": peer}, agreement)
    yield Case(
        "random_warps",
        size,
        lambda: bw.random_warps(n_curves, n_times),
        {"fdasrsf": lambda: utilities.rgam(n_times, 0.1, n_curves)},
    )
    scipy = each(lambda x: make_smoothing_spline(time, x)(time), curves[:few])
    yield Case("smooth", size, lambda: bw.smooth(curves), {"SciPy": Sampled(scipy, few / n_curves)})


def cases():
    for noise in (0, 0.1):
        yield group(40, 100, noise, classic=True)
    yield group(40, 100, 0.1, classic=False)
    yield group(6, 37, 0.1, classic=False)
    yield from kinds_of_warp(40, 100)
    for size in ((500, 200), (5000, 200), (50_000, 200), (20, 10_000)):
        yield many(*size)
    scan = block_scan(20_000, 1000, 1.0, seed=7)[0]
    yield Case("register method", "20,000 voxels x 96", lambda: analyse(scan, Settings(), 0, None))
    region = block_scan(5000, 5000, 1.5, seed=7, n_times=182)[0]
    region.curves[..., :3] = np.nan  # as for the volumes before steady state
    size = "5,000 responding voxels x 182, with gaps"
    yield Case("register method", size, lambda: analyse(region, Settings(), 0, None))
    for size in ((20, 101), (5000, 200)):
        yield from geometry(*size)
