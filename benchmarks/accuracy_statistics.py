"""Sparse FPCA, outliers, tolerance bands, clusters and regression, on known truth in noise.

Run as `python benchmarks/accuracy_statistics.py [STUDY ...]`. All take about six minutes.
"""

import sys
import warnings

import fdars
import numpy as np
from harness import markdown
from populations import NOISES, SHAPES, noise, population, sparse_population
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import boldwarp as bw

N_TIMES, SD = 61, 0.12
TIME = np.linspace(0, 1, N_TIMES)


def seeds(count):
    return (np.random.default_rng([2027, seed]) for seed in range(count))


def draw(rng, n_curves, kind, shape=0, spread=0.12):
    return population(rng, n_curves, kind, SD, shape, N_TIMES, spread)


def sparse():
    rows, time = [], np.linspace(0, 1, 51)
    for n_curves, most in [(50, 6), (200, 4), (200, 12)]:
        figures = []
        for rng in seeds(20):
            truth, curves = sparse_population(rng, n_curves, most)
            ours, seen = bw.FPCA().fit(curves).bands(curves), ~np.isnan(curves)
            values = [y[own] for y, own in zip(curves, seen, strict=True)]
            data = fdars.pace_fpca.irreg_fdata_from_lists([time[own] for own in seen], values)
            peer = fdars.pace_fpca.pace_fpca(data, 3, sigma2=0.25)
            theirs = [peer[key] for key in ("fitted_lower", "fitted", "fitted_upper")]
            figures.append(
                [
                    [np.std(c - truth), np.mean((a < truth) & (truth < b))]
                    for a, c, b in (ours, theirs)
                ]
            )
        cells = [f"{error:.2f}, {covered:.0%}" for error, covered in np.mean(figures, axis=0)]
        rows.append([f"{n_curves} of 2 to {most} points", *cells])
    return markdown(["Curves", "Error, coverage", "fdars"], rows)


def outliers():
    rows = []
    for kind in NOISES:
        flagged = [
            np.mean([bw.elastic_depth(draw(rng, n, kind)[0]).outliers for rng in seeds(sets)])
            for n, sets in [(20, 25), (100, 8)]
        ]
        found, areas = [], []
        for run, rng in enumerate(seeds(8)):
            curves = draw(rng, 40, kind)[0]
            curves[0], curves[1] = draw(rng, 1, kind, 2)[0], draw(rng, 1, kind, 3)[0]
            curves[2] = SHAPES[0](TIME**2.5) + SD * noise(kind, 1, N_TIMES, rng)
            depths, planted = bw.elastic_depth(curves), np.arange(40) < 3
            found.append(depths.outliers[:3])
            if run < 2:
                peer = -fdars.alignment.elastic_depth(curves, TIME)["combined_depth"]
                ours = np.max(list(depths.outlyingness.values()), axis=0)
                areas.append([roc_auc_score(planted, score) for score in (ours, peer)])
        shares = [f"{share:.1%}" for share in flagged] + [f"{np.mean(found):.0%}"]
        rows.append([kind, *shares, *(f"{area:.2f}" for area in np.mean(areas, axis=0))])
    return markdown(["Noise", "Flagged of 20", "of 100", "Planted found", "AUC", "fdars AUC"], rows)


def bands():
    rows = []
    for kind in NOISES:
        sets = [draw(rng, 300, kind)[0] for rng in seeds(100)]
        held = [
            np.mean([bw.tolerance_band(x[:n]).contains(x[200:]) for x in sets])
            for n in (20, 50, 200)
        ]
        aligned = []
        for curves in sets[:12]:
            fit = bw.ElasticRegistration().fit(curves[:50])
            parts = (
                (fit.aligned_, fit.transform(curves[200:])),
                (fit.warps_, fit.warp(curves[200:])),
            )
            aligned.append([bw.tolerance_band(old).contains(new).mean() for old, new in parts])
        peer = [fdars.tolerance.fpca_tolerance_band(curves[:50]) for curves in sets[:12]]
        theirs = [
            ((b["lower"] <= x) & (x <= b["upper"])).all(1)[200:]
            for b, x in zip(peer, sets, strict=False)
        ]
        rows.append(
            [kind, *(f"{x:.1%}" for x in (*held, *np.mean(aligned, axis=0), np.mean(theirs)))]
        )
    return markdown(
        ["Noise", "From 20", "50", "200", "50, aligned", "50, warps", "fdars, 50"], rows
    )


def clusters():
    rows, truth = [], np.arange(60) // 20
    for kind in NOISES:
        split = sum(
            bw.ElasticKMeans().fit(draw(rng, 50, kind)[0]).n_clusters_ > 1 for rng in seeds(15)
        )
        sets = [
            np.vstack([draw(rng, 20, kind, shape)[0] for shape in range(3)]) for rng in seeds(6)
        ]
        three = sum(bw.ElasticKMeans().fit(curves).n_clusters_ == 3 for curves in sets)
        ours = [adjusted_rand_score(truth, bw.ElasticKMeans(3).fit(x).labels_) for x in sets]
        peer = adjusted_rand_score(
            truth, fdars.clustering.align_cluster_fd(sets[0], TIME, 3)["cluster"]
        )
        rows.append(
            [kind, f"{split} of 15", f"{three} of 6", f"{np.mean(ours):.2f}", f"{peer:.2f}"]
        )
    return markdown(["Noise", "One split", "Three found", "Rand index", "fdars, first set"], rows)


def regression():
    rows = []
    for kind in NOISES:
        errors = []
        for rng in seeds(4):
            curves, warps, heights = draw(rng, 160, kind)
            for y in (heights, warps[:, N_TIMES // 3]):
                ours = bw.ElasticRegressor().fit(curves[:60], y[:60]).predict(curves[60:])
                peers = [
                    fdars.regression.predict_fregre_lm(curves[:60], y[:60], curves[60:], k)
                    for k in (3, 5, 8, 12)
                ]
                own = [np.sqrt(np.mean((p - y[60:]) ** 2)) / y[60:].std() for p in (ours, *peers)]
                errors.append([own[0], min(own[1:])])
        rows.append([kind, *(f"{e:.2f}" for e in np.reshape(errors, (-1, 4)).mean(axis=0))])
    covered = []
    for rng in seeds(20):
        curves, truth = rng.normal(size=(80, N_TIMES)).cumsum(axis=1) / 8, np.sin(2 * np.pi * TIME)
        y = rng.normal(np.trapezoid(curves * truth, TIME), 0.1)
        band = bw.ElasticRegressor().fit(curves, y).coef_band_
        covered.append((band.lower < truth) & (truth < band.upper))
    table = markdown(["Noise", "Height", "fdars", "Peak time", "fdars"], rows)
    return f"{table}\n\nThe band covers a sine coefficient at {np.mean(covered):.0%} of times."


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for study in [sparse, outliers, bands, clusters, regression]:
        if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n## {study.__name__}\n\n{study()}", flush=True)
