"""Size, power and location of the change tests: `python benchmarks/accuracy_changepoints.py`.

Name sections to run only those. `size` takes about 15 CPU minutes, and the others 6 together.
"""

import argparse
import warnings

import nibabel
import numpy as np
import pandas as pd
from harness import SHARED_DATA, markdown

import boldwarp as bw
from boldwarp.methods.changepoints.analysis import analyse
from boldwarp.methods.changepoints.settings import Settings
from boldwarp.paper.change_study.analysis import decisive, run_replicates, score_sets
from boldwarp.paper.change_study.cohort import scored
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.simulation import resting
from boldwarp.simulation.fields import NOISES, resting_noise, shift_pattern
from boldwarp.simulation.settings import RestingSettings
from boldwarp.stats.design import response

START, STOP = 62, 124
HARDER = ("two-timescale", "mixed", "shared-volatility", "separate-volatility")
KINDS = ("mean", "covariance")


def show(header, rows):
    print(markdown(header, []), flush=True)
    for row in rows:
        print(markdown(row, []).splitlines()[0], flush=True)


def percent(flags):
    return f"{100 * np.mean(flags):.1f}"


def size_row(noise, count, calibration="auto"):
    settings = {"table": "size", "noises": [noise], "calibration": calibration}
    trials = run_replicates(settings, 1, range(count))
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
    """Rejections (%) at a nominal 5%, for d = 8 / 27 / 64."""
    show(SIZE_HEADER, (size_row(noise, 300 if noise in HARDER else 1000) for noise in NOISES))


def classical():
    """Rejections (%) at a nominal 5% by the calibrations that are not the default."""
    cases = [(c, noise) for c in ("block", "asymptotic") for noise in ("iid", "ar0.6")]
    show(["Calibration", *SIZE_HEADER], ([c, *size_row(noise, 50, c)] for c, noise in cases))


def shapes():
    """Rejections (%) at a nominal 5% on raw matrices, 300 each, as mean / covariance."""

    def cell(noise, shape):
        rng = np.random.default_rng(2)
        series = (NOISES[noise](rng, shape) for _ in range(300))
        tests = [[bw.change_test(x, kind, **decisive(0.05, rng)) for kind in KINDS] for x in series]
        return " / ".join(
            percent([t.pvalue <= 0.05 for t in kind]) for kind in zip(*tests, strict=True)
        )

    sizes, noises = [(200, 1), (200, 400), (50, 8), (1000, 8)], ("iid", "ar0.6", "ar0.8")
    show(
        ["Frames x columns", *noises],
        ([f"{n} x {d}", *(cell(k, (n, d)) for k in noises)] for n, d in sizes),
    )


def short():
    """Rejections (%) of a constant mean at 5%, with a trend as drift / as a change; 500 each."""

    def rate(noise, shape, **options):
        rng = np.random.default_rng(4)
        series = (NOISES[noise](rng, shape) for _ in range(500))
        tests = [bw.change_test(x, **decisive(0.05, rng), **options) for x in series]
        return percent([test.pvalue <= 0.05 for test in tests])

    def cell(noise, shape):
        return f"{rate(noise, shape)} / {rate(noise, shape, alternative='amoc', detrend=False)}"

    sizes, noises = [(30, 1), (30, 8), (50, 1), (50, 8)], ("iid", "ar0.6", "ar0.8")
    rows = ([f"{n} x {d}", *(cell(noise, (n, d)) for noise in noises)] for n, d in sizes)
    show(["Frames x columns", *noises], rows)


def rhythm():
    """8 series of 200 frames in AR 0.3 noise, with a 40 s block design; 200 data sets."""

    def row(size):
        rng, time, found = np.random.default_rng(5), 2.0 * np.arange(200), []
        for _ in range(200):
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
        for _ in range(200):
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
    """A blob shifts frames 62-123 of 200, in AR 0.3 noise; separable d = 8 / 64, 150 data sets."""

    def row(shift):
        rng, found = np.random.default_rng(3), {8: [], 64: []}
        for _ in range(150):
            volumes = resting_noise(rng, "ar0.3", 200)
            volumes[START:STOP] += shift * shift_pattern(rng, volumes)
            for basis, d, scores in score_sets(volumes):
                if basis == "separable" and d in found:
                    mean, covariance = (
                        bw.change_test(scores, k, **decisive(0.05, rng)) for k in KINDS
                    )
                    (low, high), error = mean.start_interval, [mean.start - START, mean.stop - STOP]
                    found[d].append(
                        (
                            mean.pvalue <= 0.05,
                            max(np.abs(error)),
                            low <= START <= high,
                            covariance.pvalue <= 0.05,
                        )
                    )
        measures = (percent, lambda errors: f"{np.median(errors):g}", percent, percent)
        columns = [np.transpose(values) for values in found.values()]
        return [shift, *(" / ".join(f(c[i]) for c in columns) for i, f in enumerate(measures))]

    header = ["Shift (sd)", "Power (%)", "Median error of the worse end", "Start covered (%)"]
    show([*header, "Called a covariance change (%)"], map(row, (1.2, 2.4, 5, 20)))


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
    print("\nSydney, from 1859:", outcome(sydney, alternative="amoc", detrend=False))


SECTIONS = {
    f.__name__: f for f in (size, classical, shapes, short, rhythm, limits, power, cohort, real)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join(SECTIONS)}")
    warnings.simplefilter("ignore", UserWarning)
    for name in parser.parse_args().sections or SECTIONS:
        print(f"\n{SECTIONS[name].__doc__}\n")
        SECTIONS[name]()
