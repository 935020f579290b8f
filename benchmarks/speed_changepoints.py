"""Ordinary and separable FPCA, and the change tests."""

import tempfile
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
from harness import Case, Sampled

import boldwarp as bw
from boldwarp.simulation.fields import NOISES

RESAMPLES = 9999


def plain_bootstrap(scores, n_resamples):
    """A circular block bootstrap of the epidemic sum as it is defined, in O(n^2 d)."""
    n, rng, replicates = len(scores), np.random.default_rng(0), []
    for _ in range(n_resamples):
        rows = (rng.integers(n, size=(n // 6 + 1, 1)) + np.arange(6)).ravel()[:n] % n
        sample = scores[rows] - scores[rows].mean(axis=0)
        variances = np.square(np.add.reduceat(sample, np.arange(0, n, 6))).sum(axis=0) / n
        sums = sample.cumsum(axis=0) / np.sqrt(variances)
        replicates.append(sum(np.square(sums[k + 1 :] - sums[k]).sum() for k in range(n)) / n**3)
    return replicates


def plain_separable(volumes):
    """The same scores from the whole array in float64."""
    centred = scores = volumes - volumes.mean(axis=0, dtype=np.float64)
    for axis in (1, 2, 3):
        others = [other for other in range(4) if other != axis]
        vectors = np.linalg.eigh(np.tensordot(centred, centred, (others, others)))[1]
        scores = np.tensordot(scores, vectors[:, -4:], (1, 0))
    return scores.reshape(len(volumes), -1)


def same_variances(ours, peers):
    mine, theirs = (np.sort(scores.var(axis=0)) for scores in (ours, *list(peers.values())[:1]))
    return f"score variances agree to {np.abs(mine / theirs - 1).max():.0e}"


def scan(n_times, shape):
    rng, volumes = np.random.default_rng(0), np.empty((n_times, *shape), np.float32)
    for volume in volumes:
        volume[...] = (
            10_000 + rng.standard_normal(shape, np.float32).cumsum(0).cumsum(1).cumsum(2) / 10
        )
    return volumes


def fpca_cases():
    from sklearn.decomposition import PCA

    for shape in ((30, 50), (200, 365), (2000, 500), (200, 50_000)):
        curves = np.random.default_rng(0).normal(size=shape).cumsum(axis=1)
        ours = partial(bw.FPCA(8, weights=1).fit_transform, curves)
        peers = {"scikit-learn": partial(PCA(8).fit_transform, curves)}
        yield Case("FPCA", f"{shape[0]} curves of {shape[1]}", ours, peers, same_variances)


def separable_cases():
    fit = bw.SeparableFPCA(4).fit_transform
    for n_times, shape in ((200, (10, 10, 10)), (150, (64, 64, 33)), (200, (100, 100, 100))):
        volumes = scan(n_times, shape)
        label = f"{' x '.join(map(str, shape))} x {n_times}, {volumes.nbytes / 2**20:.0f} MB"
        peers = {"plain numpy": partial(plain_separable, volumes)}
        yield Case("SeparableFPCA", label, partial(fit, volumes), peers, same_variances)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scan.nii")
        nibabel.save(nibabel.Nifti1Image(volumes.T, np.eye(4)), path)
        yield Case("SeparableFPCA", f"{label}, from NIfTI", partial(fit, path))


def resampling_cases():
    for n, d, options in (
        (40, 3, {}),
        (200, 1, {}),
        (200, 8, {}),
        (200, 64, {}),
        (200, 64, {"n_components": 64}),
        (1200, 333, {}),
    ):
        scores = NOISES["ar0.3"](np.random.default_rng(0), (n, d))
        few = 50 if n <= 200 else 1
        peers = {"plain numpy": Sampled(partial(plain_bootstrap, scores, few), few / RESAMPLES)}
        label = f"{n} x {d}{', not reduced' * bool(options)}, {RESAMPLES:,} resamples"
        for kind in ("mean",) if options else ("mean", "covariance"):
            ours = partial(
                bw.change_test, scores, kind, "epidemic", n_resamples=RESAMPLES, **options
            )
            yield Case(f"change_test, epidemic, {kind}", label, ours, peers)


def search_cases():
    import ruptures

    def all_three(series):
        return [bw.change_test(series, kind) for kind in ("mean", "covariance")], bw.find_changes(
            series
        )

    def pelt(series):
        penalty = 2 * series.shape[1] * np.log(len(series))
        return ruptures.Pelt(min_size=5).fit(series).predict(pen=penalty)[:-1]

    for n, d in ((300, 100), (10_000, 8), (100_000, 8)):
        series = NOISES["ar0.3"](np.random.default_rng(0), (n, d))
        series += np.arange(n)[:, None] * 5 // n % 2
        peers = {"ruptures (PELT)": partial(pelt, series)} if n <= 300 else {}
        yield Case(
            "find_changes", f"{n:,} x {d}, 4 changes", partial(bw.find_changes, series), peers
        )
        yield Case("both tests and find_changes", f"{n:,} x {d}", partial(all_three, series))


def elastic_cases():
    from fdars.alignment import elastic_changepoint
    from fdasrsf.elastic_changepoint import elastic_amp_change_ff

    def fdasrsf_start(curves, time):
        test = elastic_amp_change_ff(curves.T.copy(), time)
        test.compute()
        return test.k_star

    def starts(ours, peers):
        return f"start {ours.amplitude.start}; " + ", ".join(f"{k} {v}" for k, v in peers.items())

    def fdars_start(curves, time):
        return elastic_changepoint(curves, time)["changepoint"]

    for n, points in ((40, 51), (60, 71), (400, 51)):
        rng, time = np.random.default_rng(0), np.linspace(0, 1, points)
        gains = rng.normal(1, 0.1, (n, 1)) + 0.5 * (np.arange(n)[:, None] >= n // 2)
        bumps = gains * np.exp(-(((time - rng.normal(0.5, 0.04, (n, 1))) / 0.12) ** 2))
        curves = rng.normal(bumps, 0.02)
        ours = partial(bw.elastic_change_test, curves)
        peers = {"fdars (amplitude only)": partial(fdars_start, curves, time)}
        if n < 100:  # fdasrsf would take minutes
            peers["fdasrsf (amplitude only)"] = partial(fdasrsf_start, curves, time)
        label = f"{n} curves of {points}, change at {n // 2}"
        yield Case("elastic_change_test", label, ours, peers, starts)


def cases():
    for group in (fpca_cases, separable_cases, resampling_cases, search_cases, elastic_cases):
        yield from group()
