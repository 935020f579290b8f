"""ElasticClassifier beside its baselines: `python benchmarks/accuracy_classify.py [PART ...]`.

The parts are scenarios, haxby, real and null. The four SVMs are compared by config/paper.yaml.
"""

import sys
from itertools import combinations

import nibabel
import numpy as np
import pandas as pd
from harness import SHARED_DATA, markdown
from scipy.signal import detrend
from sklearn.feature_selection import SelectPercentile
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import boldwarp as bw
from boldwarp.methods.classify.analysis import analyse
from boldwarp.paper.svm_study.analysis import compare
from boldwarp.simulation.arrays import as_dataset
from boldwarp.study.load import resolve_analysis
from boldwarp.study.registry import method_settings

REPLICATES = 8
NULL_DATASETS = 100


def settings(method, **given):
    return method_settings(resolve_analysis(given | {"method": method}))


def scenarios():
    """80 training subjects and 300 fresh ones. Scenario B without spread is the paper's study."""
    rows, chosen = [], settings("svm_study", classifier="elastic")
    for scenario, spread in (("A", 0), ("C", 0), ("B", 0.1)):
        for setup in ("I", "II"):
            found = []
            for seed in range(100, 100 + REPLICATES):
                model = {"scenario": scenario, "amplitude_spread": spread, "subjects": 400}
                cohort = bw.simulate_bold(setup, random_state=seed, **model)
                found += compare(cohort, 100, chosen, seed)
            errors = pd.DataFrame(found).groupby("classifier")["fresh_error"].agg(["mean", "sem"])
            best = errors["mean"].drop("elastic").idxmin()
            cells = ["{:.1%} ± {:.1%}".format(*errors.loc[name]) for name in ("elastic", best)]
            rows.append([f"{scenario}-{setup}", f"{spread:.0%}", *cells, best])
    return markdown(["Scenario", "Amplitude spread", "Elastic", "Best baseline", "Which"], rows)


def haxby():
    """All 28 pairs, leaving one run out; 12-volume epochs from runs detrended and scaled."""
    folder = SHARED_DATA / "haxby_slice"
    mask = nibabel.load(folder / "mask.nii.gz").get_fdata() > 0
    series = nibabel.load(folder / "bold.nii.gz").get_fdata()[mask]
    labels, runs = np.loadtxt(folder / "attributes_literal.txt", str, unpack=True)
    for run in np.unique(runs):
        flat = detrend(series[:, runs == run])
        series[:, runs == run] = flat / flat.std(axis=1, keepdims=True)
    onsets = np.flatnonzero((labels != "rest") & (labels != np.roll(labels, 1)))
    X, y, groups = np.array([series[:, i : i + 12] for i in onsets]), labels[onsets], runs[onsets]
    linear, block_means = SVC(kernel="linear"), X[..., :9].mean(axis=2)
    contenders = {
        "ElasticClassifier()": (bw.ElasticClassifier(), X),
        "ElasticClassifier(coords)": (bw.ElasticClassifier(np.argwhere(mask)), X),
        "voxel x time SVM": (linear, X.reshape(len(X), -1)),
        "block-mean SVM": (linear, block_means),
        "block-mean SVM, 20% ANOVA": (
            make_pipeline(SelectPercentile(percentile=20), linear),
            block_means,
        ),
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


def real():
    """`method: classify` with its defaults, but for the pain study's four cycles."""
    eeg = np.load(SHARED_DATA / "eeg_alcohol" / "eeg.npz")
    pain = pd.read_csv(SHARED_DATA / "pain_block_roi" / "bold.csv")
    pain = pain.sort_values(["treatment", "column", "location"])
    curves = pain.filter(regex=r"^t\d").to_numpy().reshape(-1, 9, 128)
    state, stimulus = np.array([name.split("-") for name in pain["treatment"][::9]]).T
    studies = {
        "EEG: alcoholic or control": (
            as_dataset(eeg["voltage"], label=eeg["group"], group=eeg["subject"]),
            1,
        ),
        "Pain: awake or anaesthetised": (as_dataset(curves, label=state), 4),
        "Pain: brush, heat or shock": (as_dataset(curves, label=stimulus), 4),
    }
    rows = []
    for name, (dataset, cycles) in studies.items():
        found = analyse(dataset, settings("classify", cycles=cycles, permutations=99), 1).summary
        ours = "{error:.0%} ({error_low:.0%} to {error_high:.0%})".format(**found)
        others = "; ".join(
            f"{key} {value['error']:.0%}" for key, value in found["baselines"].items()
        )
        rows.append([name, ours, f"{found['pvalue']:.2f}", others])
    return markdown(["Data", "Elastic: error (95% interval)", "p", "Baselines"], rows)


def null():
    """Labels that mean nothing: for subjects with four similar trials, and for epochs in runs."""
    rows, chosen = [], settings("classify", permutations=19, folds=3)
    groups = np.arange(48) // 4
    for name, labels in (("subjects", groups % 2), ("epochs in runs", np.arange(48) % 2)):
        found = []
        for seed in range(NULL_DATASETS):
            rng = np.random.default_rng(seed)
            curves = rng.normal(size=(12, 5, 7))[groups] + 0.5 * rng.normal(size=(48, 5, 7))
            found.append(
                analyse(as_dataset(curves, label=labels, group=groups), chosen, seed).summary
            )
        frame = pd.DataFrame(found)
        covered = (frame["error_low"] <= 0.5) & (frame["error_high"] >= 0.5)
        shares = [(frame["pvalue"] <= 0.05).mean(), (frame["pvalue"] <= 0.2).mean(), covered.mean()]
        error = f"{frame['error'].mean():.1%} ± {frame['error'].sem():.1%}"
        rows.append([name, error, *(f"{share:.0%}" for share in shares)])
    return markdown(["Null", "Error", "p ≤ 0.05", "p ≤ 0.2", "Interval holds 50%"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scenarios, haxby, real, null)}
    for name in sys.argv[1:] or parts:
        if name in ("haxby", "real") and not SHARED_DATA.is_dir():
            print(f"Skipping {name}: it needs ../shared/data.\n")
        else:
            print(parts[name](), end="\n\n", flush=True)
