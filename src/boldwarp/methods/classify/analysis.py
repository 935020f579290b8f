"""`method: classify`: nested cross-validation beside baselines, a permutation test, and maps."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Ints
from boldwarp.classification.baselines import Baseline, baselines, series_baselines
from boldwarp.classification.betas import trial_betas
from boldwarp.classification.covariates import Covariates, class_model
from boldwarp.classification.metrics import balanced_accuracy, performance
from boldwarp.classification.relevance import decision_maps
from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.methods.classify.checks import SWITCHES, Labelled, labelled, outer_folds
from boldwarp.methods.classify.edges import decisive_edges
from boldwarp.methods.classify.evaluation import HeldOut, held_out, shuffled_labels
from boldwarp.methods.classify.models import build, count_cycles, untuned
from boldwarp.methods.classify.settings import Settings
from boldwarp.stats.pvalues import resampling_pvalue


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return how well the classes can be told apart in samples that no fit has seen."""
    samples, n_given = labelled(dataset, settings, settings.covariates), len(dataset.samples)
    covariates, first = samples.covariates, settings.classifier[0]
    # Epochs of other classes overlap these too, so they are left out only afterwards.
    betas = trial_betas(dataset) if "elastic" in settings.classifier else None
    betas = None if betas is None else betas[samples.rows]
    dataset = dataset.select_samples(samples.rows) if len(samples.rows) < n_given else dataset
    folds = outer_folds(samples, settings, derive_seed(seed, "folds"))
    cycles = settings.cycles or count_cycles(dataset)
    models: dict[str, Any] = {
        name: build(name, dataset, settings, cycles, seed) for name in settings.classifier
    }
    labellings = None
    if n_shuffles := settings.permutations:
        labellings = shuffled_labels(samples, folds, n_shuffles, derive_seed(seed, "shuffles"))

    def test(model: Any, features: Any, others: Ints | None = None, **known: Any) -> HeldOut:
        return held_out(model, features, samples, folds, others, n_jobs, **known)

    runs: dict[str, HeldOut] = {}
    for name, model in models.items():
        if name == "elastic":
            others = labellings if name == first else None
            runs[name] = test(model, dataset.curves, others, covariates=covariates, betas=betas)
        else:
            runs[name] = test(model, dataset.curves)
    for name, model, features in chain(baselines(dataset, cycles), series_baselines(dataset)):
        runs[name] = test(model, features, covariates=covariates)
    if covariates is not None:
        runs["covariates alone"] = test(Baseline(Covariates(), class_model()), covariates)
    scores = {
        name: performance(samples.codes, run.predicted, run.scores, samples.groups)
        for name, run in runs.items()
    }
    tables = {"performance": pd.DataFrame(scores).T.rename_axis("classifier").reset_index()}
    run, arrays, pvalue = runs[first], xr.Dataset(), None
    if labellings is not None:
        tested = (
            test(untuned(models[first]), dataset.curves, labellings) if first in SWITCHES else run
        )
        accuracies = list(map(balanced_accuracy, labellings, tested.relabelled))
        pvalue = float(resampling_pvalue(accuracies[0], accuracies[1:]))
        arrays["permuted_accuracy"] = ("labelling", accuracies)

    counts = np.bincount(samples.codes).tolist()
    summary: dict[str, Any] = {
        "classifier": first,
        **scores[first],
        "pvalue": pvalue,
        "classes": dict(zip(samples.classes, counts, strict=True)),
        "left_out": n_given - len(samples.rows),
        "groups": int(samples.groups.max()) + 1,
        "folds": int(folds.max()) + 1,
        "gap": samples.epochs.reach if samples.epochs and samples.one_run else None,
        "cycles": cycles,
        "covariates_alone": scores.pop("covariates alone", None),
        "classifiers": {name: scores[name] for name in models},
        "baselines": {name: found for name, found in scores.items() if name not in models},
    }
    tables |= _prediction_tables(dataset, samples, folds, run, probabilities=first == "elastic")
    for name, model in models.items():
        chosen = pd.DataFrame(runs[name].chosen, pd.RangeIndex(1, folds.max() + 2, name="fold"))
        tables["view_weights" if name == "elastic" else f"chosen_{name}"] = chosen.reset_index()
        if name in SWITCHES:
            model.set_params(n_jobs=n_jobs).fit(dataset.curves, samples.codes, samples.groups)
            tables[f"tuning_{name}"] = model.cv_results_
            summary.setdefault("chosen", {})[name] = model.best_params_

    named = samples.classes[1:] if len(counts) == 2 else samples.classes
    evidence = run.scores[:, -len(named) :]
    relevance, patterns, course = decision_maps(dataset.curves, evidence)
    arrays["course"], arrays["scores"] = ("time", course), (("sample", "class"), run.scores)
    if first == "elastic" and "connectivity" in tables["view_weights"]:
        tables["edges"], arrays["edges"] = decisive_edges(dataset, samples, evidence)
    return Result(
        summary=summary,
        tables=tables,
        maps={"relevance": relevance}
        | {f"pattern_{name}": pattern for name, pattern in zip(named, patterns, strict=True)},
        arrays=arrays,
        layout=dataset,
    )


def _prediction_tables(
    dataset: Dataset, samples: Labelled, folds: Ints, run: HeldOut, *, probabilities: bool
) -> dict[str, pd.DataFrame]:
    classes, kind = np.array(samples.classes, object), "probability" if probabilities else "score"
    predictions = dataset.samples.filter(["sample", "group"]).assign(
        fold=folds + 1,
        label=classes[samples.codes],
        predicted=classes[run.predicted],
        **{f"{kind}_{name}": column for name, column in zip(classes, run.scores.T, strict=True)},
    )
    pairs = pd.MultiIndex.from_product([classes, classes], names=["label", "predicted"])
    counts = np.bincount(samples.codes * classes.size + run.predicted, minlength=len(pairs))
    confusion = pd.DataFrame({"samples": counts}, pairs).reset_index()
    return {"predictions": predictions, "confusion": confusion}
