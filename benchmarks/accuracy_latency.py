"""The figures of docs/methods/latency.md: `python benchmarks/accuracy_latency.py [STUDY ...]`."""

import sys
import warnings
from dataclasses import replace

import latency_scans as scans
import numpy as np
import pandas as pd
from harness import SHARED_DATA
from resting import rest
from scipy import ndimage

import boldwarp as bw
from boldwarp import graphs
from boldwarp.latency.cohort import group_effects


def rms(values):
    return np.sqrt(np.nanmean(np.square(values)))


def show(rows, columns):
    print(pd.DataFrame(rows, columns=columns).round(3).to_string(index=False), flush=True)


def planted_events(rng, repeats=6):
    """Delays of SD 1 s on the cortex, in real rest plus white noise."""
    rows = []
    kinds = [(1.25, False, False), (0.75, False, False), (1.15, True, False), (0.75, True, False)]
    for size, smoothed, rough in [*kinds, (1.15, True, True)]:
        scores = []
        for _ in range(repeats):
            curves, t, events, graph, truth = scans.planted(rng, size, smoothed, rough)
            alone, fit = (
                bw.LatencyModel(t, events=events, graph=g).fit(curves) for g in (None, graph)
            )
            glm, known = scans.derivative_glm([curves], t, [events])[0], np.isfinite(fit.delay_[0])
            delay, error, truth = fit.delay_[0, known], fit.delay_error_[0, known], truth[known]
            errors = [
                rms(own[0, known] - truth) for own in (glm.clip(-3, 3), alone.delay_, fit.delay_)
            ]
            z, covered = fit.amplitude_ / fit.amplitude_error_, abs(delay - truth) < 1.96 * error
            scores.append(
                [
                    np.median(z),
                    known.mean(),
                    *errors,
                    np.polyfit(truth, delay, 1)[0],
                    covered.mean(),
                ]
            )
        rows.append([smoothed, rough, *np.mean(scores, axis=0)])
    show(rows, ["smoothed", "rough", "z", "timed", "GLM", "alone", "CAR", "slope", "covered"])


def invented_tasks(rng):
    """The share of real resting runs with any discovery."""
    designs = {
        "events": lambda end: {"events": scans.random_events(rng, end)},
        "two conditions": lambda end: {"events": scans.random_events(rng, end, (2, 6), "ab")},
        "blocks": lambda end: {"events": scans.random_events(rng, end, (15, 25), "a", 20.0)},
        "period": lambda end: {"period": rng.uniform(16, 90)},
    }
    cortex, mesh = scans.cortex()
    sources = {"regions": (rest(), 2.0, 177, None, 200), "cortex": ([cortex], 1.4, 320, mesh, 20)}
    rows = []
    for source, (series, step, length, graph, repeats) in sources.items():
        t, found = step * np.arange(length), {name: [] for name in designs}
        for i in range(repeats):
            for name, design in designs.items():
                start = rng.integers(series[0].shape[1] - length)
                run = series[i % len(series)][:, start : start + length]
                fit = bw.LatencyModel(t, graph=graph, **design(t[-1])).fit(run)
                found[name].append((fit.qvalue_ <= 0.05).any())
        rows.append([source, repeats, *map(np.mean, found.values())])
    show(rows, ["rest", "runs", *designs])


def localizer(rng):
    """Real events: agreement with a GLM, and a region moved by one volume, 2.4 s."""
    names = {"bold": "bold.nii.gz", "events": "events.tsv", "atlas": "atlas.nii.gz"}
    data = bw.read(tr=2.4, **{key: SHARED_DATA / "localizer" / name for key, name in names.items()})
    events = data.events.drop(columns="sample")
    t, maps = (
        scans.derivative_glm(data.curves, data.time, [events], False)[1],
        bw.analyse(data, "latency").maps,
    )
    for name, active in zip(("audio", "video"), t > 3.1, strict=True):
        timed = np.isfinite(maps[f"delay_{name}"]) & (maps[f"amplitude_{name}"] > 0)
        print(f"{name}: {timed[active].mean():.1%} of {active.sum()} active voxels have a delay")
    sites, moved = data.regions["R_temporal"], data.curves.copy()
    moved[0, sites, 1:] = data.curves[0, sites, :-1]
    for method, name in (("latency", "delay_audio"), ("register", "delay")):
        before, after = (
            bw.analyse(replace(data, curves=c), method).maps[name] for c in (data.curves, moved)
        )
        shift, rest_of_brain = (after - before)[sites], np.delete(after - before, sites)
        print(
            f"{method}: the shift reads {np.nanmedian(shift):.2f} s; elsewhere "
            f"{np.nanmedian(rest_of_brain):.2f}"
        )


def haxby(rng):
    """The correlation between the delays of odd and of even runs, where a GLM finds both active."""
    stem, mask = (
        SHARED_DATA / "haxby_bids/sub-1/func/sub-1_task-objectviewing",
        SHARED_DATA / "haxby_slice/mask.nii.gz",
    )
    files = (
        (f"{stem}_acq-slice_run-{i:02}_bold.nii.gz", f"{stem}_run-{i:02}_events.tsv")
        for i in range(1, 13)
    )
    runs = [bw.read(bold=bold, events=events, mask=mask, tr=2.5) for bold, events in files]
    curves, t = np.concatenate([run.curves for run in runs]), runs[0].time
    graph, rows = graphs.lattice_graph(runs[0].sites[list("ijk")]), []
    for merged in ({"trial_type": "objects"}, {}):
        events = [run.events.drop(columns="sample").assign(**merged) for run in runs]
        ours = np.array(
            [
                bw.LatencyModel(t, events=events[h::2], graph=graph).fit(curves[h::2]).delay_
                for h in (0, 1)
            ]
        )
        glm, z = np.swapaxes(
            [scans.derivative_glm(curves[h::2], t, events[h::2]) for h in (0, 1)], 0, 1
        )
        known = (z > 3.1).all(axis=0) & np.isfinite(ours).all(axis=0)
        pairs = glm[:, known], ours[:, known]
        agreement = [np.corrcoef(pair)[0, 1] for pair in pairs] + [
            rms(np.diff(pair, axis=0)) for pair in pairs
        ]
        rows.append([len(z[0]), known.sum(), *agreement])
    show(rows, ["conditions", "voxels", "GLM r", "our r", "GLM RMS", "our RMS"])


def cohorts(rng, repeats=20):
    """Any discovery among the mean, two groups and a covariate, in 20 subjects with no effect."""
    found, t = [], 2.0 * np.arange(177)
    for i in range(repeats):
        events, curves = scans.random_events(rng, t[-1]), []
        for subject in range(20):
            start, delays = rng.integers(178), rng.normal(0, 0.3) + rng.normal(0, 0.3, 94)
            noise = rest()[subject % 5, rng.permutation(94), start : start + 177]
            curves.append(rng.uniform(1, 3) * scans.evoked(events["onset"], t, delays) + noise)
        samples = {"label": ["a", "b"] * 10, "age": rng.normal(size=20)}
        data = bw.as_dataset(np.array(curves), tr=2, events=events, samples=samples)
        result = bw.analyse(data, "latency", seed=i, covariates=["age"], permutations=499)
        found.append(result.tables["effects"]["least_pvalue"].min() <= 0.05)
    print(f"from scans in real noise: {np.mean(found):.1%} of {repeats}")
    found = []
    for _ in range(1000):
        errors = rng.uniform(0.1, 1, (20, 1)) * rng.uniform(0.5, 1.5, 200)
        maps = scans.z(ndimage.gaussian_filter1d(rng.normal(size=(20, 200)), 2)) * np.hypot(
            errors, 0.3
        )
        maps[rng.random(maps.shape) < 0.2] = np.nan
        design = np.c_[np.ones(20), np.tile([-0.5, 0.5], 10), rng.normal(size=20)]
        found.append(np.nanmin(group_effects(maps, errors, design, 199, rng).pvalue) <= 0.05)
    print(f"from simulated maps: {np.mean(found):.1%} of 1000")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for study in (planted_events, invented_tasks, localizer, haxby, cohorts):
        if study.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n{study.__doc__}")
            study(np.random.default_rng(2027))
