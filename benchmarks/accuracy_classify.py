"""ElasticClassifier beside its peers: `python benchmarks/accuracy_classify.py [PART ...]`.

The parts are ucr, scenarios, haxby, small, null and ablation. ucr needs aeon, and small uses
pyriemann if it is there: the `bench` extra has both. The four SVMs are compared by
config/paper.yaml.
"""

import sys
import time
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain, combinations

import nibabel
import numpy as np
import pandas as pd
from harness import SHARED_DATA, markdown
from resting import rest
from scipy.signal import detrend
from scipy.stats import zscore
from sklearn.feature_selection import SelectPercentile
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import boldwarp as bw
from boldwarp.classification.baselines import baselines, series_baselines
from boldwarp.classification.betas import trial_betas
from boldwarp.classification.metrics import balanced_accuracy
from boldwarp.methods.classify.checks import labelled, outer_folds
from boldwarp.methods.classify.evaluation import held_out, shuffled_labels
from boldwarp.methods.classify.models import build, count_cycles
from boldwarp.methods.classify.settings import Settings
from boldwarp.stats.design import response
from boldwarp.stats.pvalues import resampling_pvalue

REPLICATES = 8
NULL_DATASETS = 80


def ucr(folder=SHARED_DATA / "ucr"):
    """The archive's own splits; CPU time of fitting and predicting, after compiling."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    def tried(model, data):
        started = time.process_time()
        error = 1 - model.fit(data["Xtr"], data["ytr"]).score(data["Xte"], data["yte"])
        return error, time.process_time() - started

    found = {}
    for path in sorted(folder.glob("*.npz")):
        data = dict(np.load(path))
        data |= {part: np.ascontiguousarray(data[part]) for part in ("Xtr", "Xte")}
        models = bw.ElasticClassifier(), MiniRocketClassifier(random_state=0)
        found[path.stem] = np.ravel([np.min([tried(m, data) for _ in range(2)], 0) for m in models])
    found["Mean"] = np.mean(list(found.values()), axis=0)
    rows = [
        [k, f"{a:.1%}", f"{b:.1%}", f"{s:.2f}", f"{t:.2f}"] for k, (a, s, b, t) in found.items()
    ]
    return markdown(["Set", "Elastic", "MiniRocket", "Elastic (s)", "MiniRocket (s)"], rows)


def on_fresh(cohort, n_train):
    """Each classifier's error on the subjects after the first `n_train`."""
    y, cycles = pd.factorize(cohort.samples["label"])[0], count_cycles(cohort)
    ours = "elastic", build("elastic", cohort, Settings(), cycles, 0), cohort.curves
    return {
        name: (model.fit(X[:n_train], y[:n_train]).predict(X[n_train:]) != y[n_train:]).mean()
        for name, model, X in chain([ours], baselines(cohort, cycles), series_baselines(cohort))
    }


def beside_best(found):
    errors = pd.DataFrame(found).agg(["mean", "sem"]).T
    best = errors["mean"].drop("elastic").idxmin()
    return [*("{:.1%} ± {:.1%}".format(*errors.loc[name]) for name in ("elastic", best)), best]


def scenarios():
    """80 training subjects and 200 fresh ones; for antisaccade, 48 and 60."""
    rows, seeds = [], range(100, 100 + REPLICATES)
    for scenario, spread in (("A", 0), ("B", 0), ("C", 0), ("B", 0.1)):
        for setup in ("I", "II"):
            model = {"scenario": scenario, "amplitude_spread": spread, "subjects": 280}
            found = [on_fresh(bw.simulate_bold(setup, random_state=s, **model), 80) for s in seeds]
            rows.append([f"{scenario}-{setup}", f"{spread:.0%}", *beside_best(found)])
    cohorts = (bw.simulate_bold("antisaccade", subjects=108, random_state=s) for s in seeds)
    rows.append(["antisaccade", "20%", *beside_best([on_fresh(c, 48) for c in cohorts])])
    return markdown(["Scenario", "Amplitude spread", "Elastic", "Best baseline", "Which"], rows)


def haxby_epochs():
    """12-volume epochs from runs detrended and scaled; their classes, runs and voxels."""
    folder = SHARED_DATA / "haxby_slice"
    mask = nibabel.load(folder / "mask.nii.gz").get_fdata() > 0
    series = nibabel.load(folder / "bold.nii.gz").get_fdata()[mask]
    labels, runs = np.loadtxt(folder / "attributes_literal.txt", str, unpack=True)
    for run in np.unique(runs):
        series[:, runs == run] = zscore(detrend(series[:, runs == run]), axis=1)
    onsets = np.flatnonzero((labels != "rest") & (labels != np.roll(labels, 1)))
    X = np.array([series[:, i : i + 12] for i in onsets])
    return X, labels[onsets], runs[onsets], np.argwhere(mask)


def haxby():
    """All 28 pairs, leaving one run out."""
    X, y, groups, _ = haxby_epochs()
    linear, block_means = SVC(kernel="linear"), X[..., :9].mean(axis=2)
    anova = make_pipeline(SelectPercentile(percentile=20), linear)
    contenders = {
        "ElasticClassifier()": (bw.ElasticClassifier(), X),
        "voxel x time SVM": (linear, X.reshape(len(X), -1)),
        "block-mean SVM": (linear, block_means),
        "block-mean SVM, 20% ANOVA": (anova, block_means),
    }

    def error(model, features, classes):
        used = np.isin(y, classes)
        split = {"groups": groups[used], "cv": LeaveOneGroupOut()}
        params = {"groups": groups[used]} if isinstance(model, bw.ElasticClassifier) else None
        return 1 - cross_val_score(model, features[used], y[used], params=params, **split).mean()

    rows = []
    for name, (model, features) in contenders.items():
        pairs = [error(model, features, pair) for pair in combinations(np.unique(y), 2)]
        rows.append([name, f"{np.mean(pairs):.1%}", f"{error(model, features, y):.1%}"])
    return markdown(["Haxby", "Mean error of the 28 pairs", "Error on all 8 classes"], rows)


def small_studies():
    """Each study's dataset, and its number of cycles."""
    eeg = np.load(SHARED_DATA / "eeg_alcohol" / "eeg.npz")
    pain = pd.read_csv(SHARED_DATA / "pain_block_roi" / "bold.csv")
    pain = pain.sort_values(["treatment", "column", "location"])
    curves = pain.filter(regex=r"^t\d").to_numpy().reshape(-1, 9, 128)
    state, stimulus = np.array([name.split("-") for name in pain["treatment"][::9]]).T
    subjects = {"label": eeg["group"], "group": eeg["subject"]}
    return {
        "EEG: alcoholic or control": (bw.as_dataset(eeg["voltage"], samples=subjects), 1),
        "Pain: awake or anaesthetised": (bw.as_dataset(curves, samples={"label": state}), 4),
        "Pain: brush, heat or shock": (bw.as_dataset(curves, samples={"label": stimulus}), 4),
    }


def localizer(length):
    files = {"bold": "bold.nii.gz", "events": "events.tsv"}
    paths = {key: str(SHARED_DATA / "localizer" / name) for key, name in files.items()}
    return bw.read(**paths, tr=2.4, epochs={"length": length})


def small():
    """`method: classify` over repeated splits; for the localizer's one run, over epoch lengths."""

    def errors(data, cycles, seed):
        result = bw.analyse(data, "classify", seed=seed, cycles=cycles, permutations=0)
        found = result.tables["performance"].set_index("classifier")["error"].to_dict()
        if data.curves.shape[1] == 64 and find_spec("pyriemann"):
            found["xDAWN (pyriemann)"] = xdawn(data.curves, result.tables["predictions"])
        return found

    rows = [
        [name, *beside_best([errors(*study, seed) for seed in range(REPLICATES)])]
        for name, study in small_studies().items()
    ]
    found = [errors(localizer(length), 1, 0) for length in (9.6, 12, 16, 20)]
    rows.append(["Localizer: heard or read", *beside_best(found)])
    return markdown(["Data", "Elastic", "Best baseline", "Which"], rows)


def xdawn(curves, table):
    from pyriemann.estimation import XdawnCovariances
    from pyriemann.tangentspace import TangentSpace

    model = make_pipeline(XdawnCovariances(estimator="oas"), TangentSpace(), LogisticRegression())
    y, split = pd.factorize(table["label"])[0], {"groups": table["fold"], "cv": LeaveOneGroupOut()}
    return 1 - cross_val_score(model, curves.astype(float), y, **split).mean()


def null():
    """Labels that the curves do not explain. The runs are stretches of real resting scans."""

    def one_run(rng, block):
        run, starts = rest()[rng.integers(5), rng.permutation(94)[:20]], 2 * np.arange(60)
        curves = np.array([run[:, start : start + 8] for start in starts + rng.integers(228)])
        known = {"label": np.arange(60) // block % 2, "source": "run", "onset": 2.0 * starts}
        data = bw.as_dataset(curves, 2.0 * np.arange(8), samples=known | {"duration": 1.0})
        return replace(data, modality="bold")

    def subjects(rng):
        groups = np.arange(48) // 4
        curves = rng.normal(size=(12, 5, 7))[groups] + 0.5 * rng.normal(size=(48, 5, 7))
        return bw.as_dataset(curves, samples={"label": groups % 2, "group": groups})

    def confounded(rng):
        site, age = np.arange(60) % 3, rng.uniform(20, 80, 60)
        label = 2.0 * (site == 1) - 0.7 + (age - 50) / 20 + rng.logistic(size=60) > 0
        curves = rng.normal(size=(60, 5, 7)) * (age / 50)[:, None, None]
        curves[site == 1] += 0.5 + rng.normal(size=(20, 1, 7))
        return bw.as_dataset(curves, samples={"label": label, "site": site, "age": age})

    def tested(data, seed):
        samples = labelled(data, Settings(), [c for c in ("site", "age") if c in data.samples])
        folds = outer_folds(samples, Settings(), seed)
        labellings = shuffled_labels(samples, folds, 19, seed)
        known = {"covariates": samples.covariates, "betas": trial_betas(data)}
        run = held_out(bw.ElasticClassifier(), data.curves, samples, folds, labellings, **known)
        true, *others = map(balanced_accuracy, labellings, run.relabelled)
        return 1 - true, float(resampling_pvalue(true, others))

    rows = []
    for name, make in {
        "One run, blocks of five": lambda rng: one_run(rng, 5),
        "One run, alternating": lambda rng: one_run(rng, 1),
        "Subjects with four similar trials": subjects,
        "Labels that site and age explain": confounded,
    }.items():
        found = [tested(make(np.random.default_rng(seed)), seed) for seed in range(NULL_DATASETS)]
        errors, pvalues = np.transpose(found)
        error = f"{errors.mean():.1%} ± {errors.std() / NULL_DATASETS**0.5:.1%}"
        rows.append([name, error, *(f"{(pvalues <= level).mean():.1%}" for level in (0.05, 0.2))])
    return markdown(["Null", "Balanced error", "p ≤ 0.05", "p ≤ 0.2"], rows)


def planted(kind, rng):
    """240 samples of noise, whose classes differ faintly in one way; and any positions."""
    y, wave = np.arange(240) % 2, np.exp(-40 * (np.linspace(0, 1, 32) - 0.4) ** 2)
    X, coords = rng.normal(size=(240, 100, 32)), np.argwhere(np.ones((10, 10)))
    if kind == "three sites":
        X[y == 1, :90:34] += 0.8 * wave
    elif kind == "a patch":
        X[np.ix_(y == 1, np.abs(coords - 4).max(axis=1) <= 1)] += 0.4 * wave
    elif kind == "scattered":
        X[y == 1] += 0.15 * rng.normal(size=X.shape[1:])
    elif kind == "power":
        X[y == 1, :20] *= 1.15
    elif kind == "coupling":
        X[y == 1, :8] = 0.8 * X[y == 1, :8] + 0.6 * X[y == 1, 8:9]
    else:
        X += 0.6 * np.array([wave, np.roll(wave, 1)])[y, None]
    return X, y, coords


def rapid_events(rng):
    """A trial every 4 s, in real resting noise; the two classes evoke different patterns."""
    label, onsets, run = rng.integers(2, size=170), 4.0 * np.arange(170), rest()[rng.integers(5)]
    evoked = np.array([response(2.0 * np.arange(355), onset, 1.0) for onset in onsets])
    run = run + rng.normal(1, 0.15, (2, 94))[label].T @ evoked
    curves = np.array([run[:, 2 * i : 2 * i + 8] for i in range(170)])
    known = {"label": label, "source": "run", "onset": onsets, "duration": 1.0}
    return replace(bw.as_dataset(curves, 2.0 * np.arange(8), samples=known), modality="bold")


def ablation():
    """The error with all views, and the points that it rises by without each."""

    def rises(model, X, y, train, test, groups=None, betas=None):
        old, new = ({} if betas is None else {"betas": betas[rows]} for rows in (train, test))
        model.fit(X[train], y[train], None if groups is None else groups[train], **old)
        ridges, errors = model._ridges, {}
        described = dict(zip(ridges, model._describe(X[test], **new), strict=True))
        for view in ["all", *ridges]:
            model._ridges = {name: ridge for name, ridge in ridges.items() if name != view}
            kept = [described[name] for name in model._ridges]
            errors[view] = (
                model._combine(kept, *model._learn(y[train])).argmax(1) != y[test]
            ).mean()
        return {k: 100 * (v - (k != "all") * errors["all"]) for k, v in errors.items()}

    def cases():
        for kind in ("three sites", "a patch", "scattered", "power", "coupling", "delay"):
            for seed in range(REPLICATES):
                X, y, coords = planted(kind, np.random.default_rng(seed))
                yield kind, rises(bw.ElasticClassifier(coords), X, y, slice(40), slice(40, None))
        for setup, spread in (("I", 0.1), ("II", 0)):
            for seed in range(4):
                model = {"subjects": 280, "amplitude_spread": spread, "random_state": seed}
                data = bw.simulate_bold(setup, **model)
                ours, y = build("elastic", data, Settings(), 4, 0), np.arange(280) % 2
                yield f"B-{setup}", rises(ours, data.curves, y, slice(80), slice(80, None))
        for path in sorted((SHARED_DATA / "ucr").glob("*.npz")):
            data = np.load(path)
            X, n = np.vstack([data["Xtr"], data["Xte"]]), len(data["ytr"])
            y = np.unique(np.r_[data["ytr"], data["yte"]], return_inverse=True)[1]
            yield "UCR", rises(bw.ElasticClassifier(), X, y, slice(n), slice(n, None))
        X, names, runs, coords = haxby_epochs()
        for out in runs.astype(int) % 6 == np.arange(6)[:, None]:
            y = pd.factorize(names)[0]
            yield "Haxby, 8 classes", rises(bw.ElasticClassifier(coords), X, y, ~out, out, runs)
        data = small_studies()["EEG: alcoholic or control"][0]
        samples = labelled(data, Settings())
        for seed in range(3):
            for out in outer_folds(samples, Settings(), seed) == np.arange(5)[:, None]:
                parts = samples.codes, ~out, out, samples.groups
                yield "EEG", rises(bw.ElasticClassifier(), data.curves, *parts)
        for seed in range(REPLICATES):
            data = rapid_events(np.random.default_rng(seed))
            parts = data.samples["label"].to_numpy(), slice(80), slice(95, None)
            ours = bw.ElasticClassifier()
            yield "rapid events", rises(ours, data.curves, *parts, betas=trial_betas(data))
        data = localizer(12)
        samples, betas = labelled(data, Settings()), trial_betas(data)
        for out in samples.groups == np.unique(samples.groups)[:, None]:
            parts = samples.codes, samples.training(out), out, samples.groups, betas
            yield "localizer", rises(bw.ElasticClassifier(), data.curves, *parts)

    names, found = zip(*cases(), strict=True)
    table = pd.DataFrame(found, names).groupby(level=0, sort=False).mean().T
    rows = [
        [view, *("" if np.isnan(v) else f"{v:.1f}" for v in row)] for view, row in table.iterrows()
    ]
    return markdown(["Without", *table.columns], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ucr, scenarios, haxby, small, null, ablation)}
    for name in sys.argv[1:] or parts:
        if name != "scenarios" and not SHARED_DATA.is_dir():
            print(f"Skipping {name}: it needs ../shared/data.\n")
        else:
            print(parts[name](), end="\n\n", flush=True)
