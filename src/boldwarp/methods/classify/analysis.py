"""`method: classify`: nested cross-validation beside baselines, a permutation test, and maps."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.errors import InputError
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Ints
from boldwarp.classification.baselines import baselines
from boldwarp.classification.metrics import performance
from boldwarp.classification.relevance import decision_maps
from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.methods.classify import findings as wording
from boldwarp.methods.classify.checks import SWITCHES, Labelled, labelled, outer_folds, problems
from boldwarp.methods.classify.evaluation import (
    HeldOut,
    held_out,
    permutation_test,
    shuffled_labels,
)
from boldwarp.methods.classify.models import build, count_cycles, untuned
from boldwarp.methods.classify.settings import Settings
from boldwarp.methods.references import cited


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return how well the classes can be told apart in samples that no fit has seen."""
    if faults := list(problems(dataset, settings)):
        raise InputError("\n".join(faults))
    samples, n_given = labelled(dataset, settings), len(dataset.samples)
    dataset = dataset.select_samples(samples.rows)
    folds = outer_folds(samples, settings, derive_seed(seed, "folds"))
    cycles, first = settings.cycles or count_cycles(dataset), settings.classifier[0]
    models = {name: build(name, dataset, settings, cycles, seed) for name in settings.classifier}
    labellings = None
    if n_shuffles := settings.permutations:
        labellings = shuffled_labels(samples, folds, n_shuffles, derive_seed(seed, "shuffles"))

    def test(model: Any, features: np.ndarray, others: Ints | None = None) -> HeldOut:
        return held_out(model, features, samples, folds, others, n_jobs)

    runs: dict[str, HeldOut] = {
        name: test(model, dataset.curves, labellings if name == first == "elastic" else None)
        for name, model in models.items()
    }
    runs |= {name: test(model, features) for name, model, features in baselines(dataset, cycles)}
    scores = {
        name: performance(samples.codes, run.predicted, run.scores, samples.groups)
        for name, run in runs.items()
    }
    run, arrays, pvalue = runs[first], xr.Dataset(), None
    if labellings is not None:
        tested = (
            test(untuned(models[first]), dataset.curves, labellings) if first in SWITCHES else run
        )
        pvalue, accuracies = permutation_test(labellings, tested.relabelled)
        arrays["permuted_accuracy"] = ("labelling", accuracies)

    counts = np.bincount(samples.codes).tolist()
    summary: dict[str, Any] = {
        "classifier": first,
        **scores[first],
        "pvalue": pvalue,
        "classes": dict(zip(samples.classes, counts, strict=True)),
        "groups": int(samples.groups.max()) + 1,
        "folds": int(folds.max()) + 1,
        "cycles": cycles,
        "classifiers": {name: scores[name] for name in models},
        "baselines": {name: found for name, found in scores.items() if name not in models},
    }
    tables = {
        "performance": pd.DataFrame(scores).T.rename_axis("classifier").reset_index(),
        **_prediction_tables(dataset, samples, folds, run, probabilities=first == "elastic"),
    }
    for name, model in models.items():
        chosen = pd.DataFrame(runs[name].chosen, pd.RangeIndex(1, folds.max() + 2, name="fold"))
        tables["view_weights" if name == "elastic" else f"chosen_{name}"] = chosen.reset_index()
        if name in SWITCHES:
            model.set_params(n_jobs=n_jobs).fit(dataset.curves, samples.codes, samples.groups)
            tables[f"tuning_{name}"] = model.cv_results_
            summary.setdefault("chosen", {})[name] = model.best_params_

    named = samples.classes[1:] if len(counts) == 2 else samples.classes
    relevance, patterns, course = decision_maps(dataset.curves, run.scores[:, -len(named) :])
    arrays["course"], arrays["scores"] = ("time", course), (("sample", "class"), run.scores)
    methods = wording.methods(summary, settings)
    return Result(
        findings=wording.findings(summary),
        warnings=wording.warnings(summary, n_given),
        methods=methods,
        references=cited(methods),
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
