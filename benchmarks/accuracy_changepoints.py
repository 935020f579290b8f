"""Size, power and location of the change tests: `python benchmarks/accuracy_changepoints.py`.

Name sections to run only those. `size` and `nuisances` take about 6 CPU minutes each, and the
others 5 together. `--share` scales the number of data sets.
"""

import argparse
import json
import warnings

import nibabel
import numpy as np
import pandas as pd
from harness import SHARED_DATA, markdown
from real_nulls import NUISANCES, SOURCES, stationary

import boldwarp as bw
from boldwarp.methods.changepoints.analysis import analyse
from boldwarp.methods.changepoints.settings import Settings
from boldwarp.paper.change_study.analysis import decisive, run_replicates
from boldwarp.paper.change_study.cohort import scored
from boldwarp.paper.change_study.settings import Settings as StudySettings
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.simulation import resting
from boldwarp.simulation.fields import NOISES, resting_noise, shift_pattern
from boldwarp.simulation.settings import RestingSettings
from boldwarp.stats.design import response

START, STOP = 62, 124
KINDS = ("mean", "covariance")
SHARE = 1.0


def sets(count):
    return range(max(round(count * SHARE), 2))


def tested(series, kind, rng, **options):
    return bw.change_test(series, kind, **decisive(0.05, rng), **options)


def show(header, rows):
    print(markdown(header, []), flush=True)
    for row in rows:
        print(markdown(row, []).splitlines()[0], flush=True)


def percent(flags):
    return f"{100 * np.mean(flags):.1f}"


def size_row(noise, count, calibration="auto"):
    settings = {"table": "size", "noises": [noise], "calibration": calibration}
    trials = run_replicates(StudySettings(**settings), 1, range(count))
    cells = trials.groupby(["test", "basis"], sort=False)
    rates = {
        key: " / ".join(percent(p <= 0.05) for _, p in rows.groupby("d")["p"])
        for key, rows in cells
    }
    order = [(kind, basis) for kind in KINDS for basis in ("separable", "ordinary")]
    return [noise, count, *(rates[key] for key in order)]


SIZE_HEADER = [
    "Noise",
    "Data sets",
    "Mean, separable",
    "ordinary",
    "Covariance, separable",
    "ordinary",
]


def size():
    """Rejections (%) at a nominal 5%, 1,000 data sets: separable and ordinary scores in turn."""

    def row(noise):
        rng, found = np.random.default_rng(1), []
        for index in sets(1000):
            volumes, per_axis = resting_noise(rng, noise, 200), 2 + index % 3
            if index % 2:
                scores = bw.SeparableFPCA(per_axis).fit_transform(volumes)
            else:
                scores = bw.FPCA(per_axis**3, weights=1).fit_transform(volumes.reshape(200, -1))
            found.append([tested(scores, kind, rng).pvalue <= 0.05 for kind in KINDS])
        return [noise, len(found), *map(percent, np.transpose(found))]

    show(["Noise", "Data sets", *KINDS], map(row, NOISES))


def nuisances():
    """Rejections (%) at 5% of 1,000 stationary copies of real scans: all (and by source)."""

    def row(name):
        rng, found = np.random.default_rng(7), []
        for _ in sets(1000 // len(SOURCES)):
            copies = (NUISANCES[name](rng, stationary(rng, source)) for source in SOURCES)
            found.append([[tested(x, kind, rng).pvalue <= 0.05 for kind in KINDS] for x in copies])
        cells = (f"{percent(x)} ({' / '.join(map(percent, x))})" for x in np.transpose(found))
        return [name, len(found) * len(SOURCES), *cells]

    if SHARED_DATA.is_dir():
        show(["Nuisance", "Data sets", *KINDS], map(row, NUISANCES))


def f1_score(marked, found, margin=5):
    """The F1 of van den Burg and Williams (2020), for several lists of marked changes."""
    found, marked = {0, *found}, [{0, *own} for own in marked]

    def hits(truth):
        left = set(found)
        for change in sorted(truth):
            if near := [frame for frame in left if abs(frame - change) <= margin]:
                left.remove(min(near, key=lambda frame: abs(frame - change)))
        return len(found) - len(left)

    precision = hits(set().union(*marked)) / len(found)
    recall = np.mean([hits(own) / len(own) for own in marked])
    return 2 * precision * recall / (precision + recall)


def many():
    """Changes of 3 sd, or of the sd by a factor of 3, in a fifth of a resting copy's regions."""
    patterns = {f"{count} spells": [0, 1] * count + [0] for count in (2, 3, 4, 5)}
    patterns |= {"staircase": [0, 1, 2, 3], "up, then down": [0, 1, -1, 0]}

    def cell(levels, kind):
        rng, found = np.random.default_rng(8), []
        changes = np.arange(1, len(levels)) * 200 // len(levels)
        course = np.take(levels, np.searchsorted(changes, np.arange(200), "right"))[:, None]
        for _ in sets(100):
            series = stationary(rng, "rest_regions")[:200]
            part = series[:, :19]
            series[:, :19] = part + 3 * course if kind == "mean" else part * 3.0**course
            frames = bw.find_changes(series, kind).frames
            found.append((len(frames) > 0, f1_score([changes], frames)))
        detected, scores = np.transpose(found)
        return f"{percent(detected)} / {scores.mean():.2f}"

    if SHARED_DATA.is_dir():
        rows = ([name, *(cell(levels, k) for k in KINDS)] for name, levels in patterns.items())
        show(["Pattern", *(f"{kind}: found (%) / F1" for kind in KINDS)], rows)


def search():
    """300 x 8 series, 200 each: four shifts of 1 sd with random signs, or none."""
    import ruptures

    def pelt(series):
        penalty = 2 * series.shape[1] * np.log(len(series)) * np.diff(series, axis=0).var() / 2
        return ruptures.KernelCPD("linear", min_size=5).fit(series).predict(pen=penalty)[:-1]

    rng, changes, rows = np.random.default_rng(9), np.array([60, 120, 180, 240]), []
    segment = np.searchsorted(changes, np.arange(300), "right")
    for _ in sets(200):
        levels = rng.choice([-1, 1], (5, 8)).cumsum(axis=0)
        shifted, quiet = (
            NOISES["ar0.3"](rng, (300, 8)) + levels[segment],
            NOISES["ar0.6"](rng, (300, 8)),
        )
        ours = bw.find_changes(shifted)
        distances = np.abs(ours.frames[:, None] - changes)
        nearest, real = changes[distances.argmin(axis=1)], distances.min(axis=1) <= 15
        covered = (ours.limits[:, 0] <= nearest) & (nearest <= ours.limits[:, 1])
        scores = [f1_score([changes], frames) for frames in (ours.frames, pelt(shifted))]
        alarms = [len(frames) > 0 for frames in (bw.find_changes(quiet).frames, pelt(quiet))]
        rows.append([*scores, *alarms, not real.all(), covered[real].sum(), real.sum()])
    means = np.mean(rows, axis=0)
    header = ["", "F1, AR 0.3", "False alarms, AR 0.6 (%)", "An extra change (%)", "Covered (%)"]
    own = ["boldwarp", f"{means[0]:.3f}", *map(percent, (means[2], means[4], means[5] / means[6]))]
    show(header, [own, ["PELT", f"{means[1]:.3f}", percent(means[3]), "", ""]])


def tcpd():
    """Mean F1 on the 25 real, complete, univariate series of the Turing Change Point Dataset."""
    if not SHARED_DATA.is_dir():
        return
    files = {path.stem: json.loads(path.read_text()) for path in SHARED_DATA.glob("tcpd/*.json")}
    marks = files.pop("annotations")
    values = {name: file["series"][0]["raw"] for name, file in files.items() if file["n_dim"] == 1}
    values = {name: x for name, x in values.items() if "quality" not in name and None not in x}

    def row(options):
        found = {name: bw.find_changes(x, **options).frames for name, x in values.items()}
        scores = [f1_score(marks[name].values(), frames) for name, frames in found.items()]
        return [options or "defaults", len(scores), f"{np.mean(scores):.3f}"]

    show(
        ["Setting", "Series", "F1"], map(row, ({}, {"bends": True}, {"bends": True, "alpha": 0.4}))
    )


def classical():
    """Rejections (%) at a nominal 5% by the calibrations that are not the default."""
    cases = [(c, noise) for c in ("block", "asymptotic") for noise in ("iid", "ar0.6")]
    show(["Calibration", *SIZE_HEADER], ([c, *size_row(noise, 50, c)] for c, noise in cases))


def short():
    """Rejections (%) of a constant mean at 5%, with a trend as drift / as a change; 500 each."""

    def rate(noise, shape, **options):
        rng = np.random.default_rng(4)
        series = (NOISES[noise](rng, shape) for _ in sets(500))
        tests = [bw.change_test(x, **decisive(0.05, rng), **options) for x in series]
        return percent([test.pvalue <= 0.05 for test in tests])

    def cell(noise, shape):
        return f"{rate(noise, shape)} / {rate(noise, shape, detrend=False)}"

    sizes, noises = [(30, 1), (30, 8), (50, 1), (50, 8)], ("iid", "ar0.6", "ar0.8")
    rows = ([f"{n} x {d}", *(cell(noise, (n, d)) for noise in noises)] for n, d in sizes)
    show(["Frames x columns", *noises], rows)


def rhythm():
    """8 series of 200 frames in AR 0.3 noise, with a 40 s block design; 200 data sets."""

    def row(size):
        rng, time, found = np.random.default_rng(5), 2.0 * np.arange(200), []
        for _ in sets(200):
            task = response(time, np.arange(rng.uniform(0, 40), 400, 40), 20.0)
            series = NOISES["ar0.3"](rng, (200, 8))
            series += size * np.outer(task / task.std(), rng.standard_normal(8))
            quiet = bw.change_test(series, **decisive(0.05, rng))
            series[START:STOP] += 3 / np.sqrt(8)
            changed = bw.change_test(series, **decisive(0.05, rng))
            found.append((quiet.blind, quiet.pvalue <= 0.05, changed.pvalue <= 0.05))
        return [size, *map(percent, np.transpose(found))]

    header = ["Task (noise sd)", "Taken for filtered (%)", "False (%)", "Power at 3 sd (%)"]
    show(header, map(row, (0, 1, 3)))


def limits():
    """Some columns' sd is multiplied in frames 62-123 of 200; AR 0.3 noise, 200 data sets."""

    def row(columns, changed, factor):
        rng, covered, widths = np.random.default_rng(6), [], []
        for _ in sets(200):
            series = NOISES["ar0.3"](rng, (200, columns))
            series[START:STOP, :changed] *= factor
            test = bw.change_test(series, "covariance", **decisive(0.05, rng))
            if test.conclusion == "change":
                for (low, high), end in ((test.start_interval, START), (test.stop_interval, STOP)):
                    covered.append(low <= end <= high)
                    widths.append(high - low)
        return [f"{changed} of {columns}", factor, percent(covered), f"{np.median(widths):g}"]

    cases = [(1, 1, 2.5), (8, 1, 3), (8, 8, 1.4), (8, 2, 0.3)]
    show(["Columns", "Factor", "Ends covered (%)", "Median width"], (row(*case) for case in cases))


def power():
    """Power (%) for one change in 200 frames, 150 data sets: the default / the CUSUM test."""

    def blob(shift, per_axis):
        def draw(rng):
            volumes = resting_noise(rng, "ar0.3", 200)
            volumes[START:STOP] += shift * shift_pattern(rng, volumes)
            return bw.SeparableFPCA(per_axis).fit_transform(volumes)

        return draw

    def planted(columns, changed, shift=0.0, factor=1.0, frames=slice(START, STOP)):
        def draw(rng):
            if columns:
                series = NOISES["ar0.3"](rng, (200, columns))
            else:
                series = stationary(rng, "rest_regions")[:200]
            series[frames, :changed] = factor * series[frames, :changed] + shift
            return series

        return draw

    cases = {f"blob of {s} sd, d = {k**3}": blob(s, k) for s in (1.2, 2.4) for k in (2, 4)}
    cases |= {
        "1.5 sd in 1 of 1": planted(1, 1, 1.5),
        "0.6 sd in 8 of 8": planted(8, 8, 0.6),
        "0.8 sd in 8 of 8, lasting": planted(8, 8, 0.8, frames=slice(100, 200)),
        "0.8 sd in 8 of 8, 20 frames": planted(8, 8, 0.8, frames=slice(40, 60)),
        "sd x 1.25 in 8 of 8": planted(8, 8, factor=1.25),
        "sd x 2.2 in 1 of 8": planted(8, 1, factor=2.2),
    }
    if SHARED_DATA.is_dir():
        cases["1 sd in 19 of 94 resting regions"] = planted(0, 19, 1.0)

    def row(name):
        rng, kind = np.random.default_rng(3), KINDS[name.startswith("sd")]
        found = [
            [tested(x, kind, rng, alternative=a).pvalue <= 0.05 for a in ("any", "epidemic")]
            for x in (cases[name](rng) for _ in sets(150))
        ]
        return [name, *map(percent, np.transpose(found))]

    show(["Change", "Default", "Epidemic"], map(row, cases))


def cohort():
    """Simulated cohorts of 197, through the default preprocessing and settings."""

    def rows(seed):
        dataset, truth = resting.simulate(RestingSettings(), seed, 0)
        cleaned = preprocess(dataset, Preprocessing())
        result = scored(analyse(cleaned, Settings(), seed), truth)
        return [[seed, k, *v.values()] for k, v in result.summary["against_truth"].items()]

    header = ["Seed", "Test", "Planted", "Found", "False", "False share", "Median end error"]
    show(header, (row for seed in (1, 2, 3) for row in rows(seed)))


def real():
    """Real series as they are, then with a fifth of the sites shifted by 1.5 sd over a third."""
    if not SHARED_DATA.is_dir():
        return
    surface = nibabel.load(next((SHARED_DATA / "surface_rest_fsa5").glob("*.mgz")))
    series = {
        "NYU, 90 regions": pd.read_csv(SHARED_DATA / "nyu_rest_roi/AALfmri.csv").to_numpy(),
        "NYU, 333 regions": pd.read_csv(SHARED_DATA / "nyu_rest_roi/gordfmri.csv").to_numpy(),
        "fsaverage5 surface": surface.get_fdata()[:, 0, 0].T,
    }

    def outcome(values, kind="mean", **options):
        test = bw.change_test(values, kind, **options)
        where = f", [{test.start}, {test.stop})" * (test.conclusion == "change")
        return f"{test.conclusion} (p = {test.pvalue:.3f}{where})"

    rows = []
    for name, values in series.items():
        start, stop, planted = len(values) // 3, 2 * len(values) // 3, values.copy()
        planted[start:stop, ::5] += 1.5 * values[:, ::5].std(axis=0)
        tests = [outcome(x, kind) for x in (values, planted) for kind in KINDS]
        rows.append([name, *tests[:2], f"[{start}, {stop})", *tests[2:]])
    show(["Data", "Mean", "Covariance", "Planted", "Mean", "Covariance"], rows)
    sydney = pd.read_csv(SHARED_DATA / "sydney_tmin/sydney_365x153.csv", index_col=0).T
    print("\nSydney, from 1859:", outcome(sydney, detrend=False))


SECTIONS = {
    f.__name__: f
    for f in (
        size,
        nuisances,
        classical,
        short,
        rhythm,
        limits,
        power,
        many,
        search,
        tcpd,
        cohort,
        real,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join(SECTIONS)}")
    parser.add_argument("--share", type=float, default=1.0)
    SHARE = parser.parse_args().share
    warnings.simplefilter("ignore", UserWarning)
    for name in parser.parse_args().sections or SECTIONS:
        print(f"\n{SECTIONS[name].__doc__}\n")
        SECTIONS[name]()
