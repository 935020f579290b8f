"""The dissertation's comparison of four SVMs (section 2.5), beside other classifiers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from boldwarp.classification.baselines import baselines
from boldwarp.classification.checks import Labelled, check_training_set, labelled, model_problems
from boldwarp.classification.folds import one_class_each
from boldwarp.classification.models import build, count_cycles
from boldwarp.dataset import Dataset, Layout
from boldwarp.errors import InputError
from boldwarp.parallel import progress
from boldwarp.preprocessing.steps import preprocess
from boldwarp.seeds import derive_seed
from boldwarp.simulation.bold import simulate

Settings = dict[str, Any]

_NEEDS_SIMULATOR = (
    "`draw: cohorts` needs whole runs from `simulate: {model: bold}`; otherwise use `draw: splits`."
)


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield what would stop the study on real data of this layout."""
    if settings["draw"] == "cohorts":
        yield _NEEDS_SIMULATOR
    yield from model_problems(layout, settings)
    samples = labelled(layout, settings)
    test = _test_set(samples, np.full(samples.rows.size, True), settings["test_share"], seed=0)
    check_training_set(samples, ~test, settings["classifier"])


def run_replicates(
    dataset: Dataset, source: Settings, settings: Settings, seed: int, replicates: list[int]
) -> pd.DataFrame:
    """Return the errors of every classifier in each replicate. `source` describes the dataset.

    A replicate splits `dataset` at random or, with `draw: cohorts`, a new simulation of it.
    """
    if faults := list(model_problems(dataset, settings)):
        raise InputError("\n".join(faults))
    rows = []
    for replicate in progress(replicates, "Replicates"):
        own_seed = derive_seed(seed, "replicate", replicate)
        cohort = dataset
        if settings["draw"] == "cohorts":
            size = len(dataset.samples) + settings["fresh"]
            cohort = _new_cohort(source, size, own_seed)
        scores = compare(cohort, len(dataset.samples), settings, own_seed)
        rows += [{"replicate": replicate + 1} | row for row in scores]
    return pd.DataFrame(rows)


def compare(cohort: Dataset, size: int, settings: Settings, seed: int) -> list[dict[str, Any]]:
    """Split the first `size` samples into training and test sets; any others are fresh subjects."""
    samples = labelled(cohort, settings)
    cohort, codes = cohort.select_samples(samples.rows), samples.codes
    fresh = samples.rows >= size
    test = _test_set(samples, ~fresh, settings["test_share"], seed)
    train = ~fresh & ~test
    check_training_set(samples, train, settings["classifier"])
    cycles = settings["cycles"] or count_cycles(cohort)
    sets = {"training": train, "test": test} | ({"fresh": fresh} if fresh.any() else {})

    def errors(model: Any, features: np.ndarray) -> dict[str, float]:
        wrong = model.predict(features) != codes
        return {f"{name}_error": wrong[rows].mean() for name, rows in sets.items()}

    rows = []
    for name in settings["classifier"]:
        model = build(name, cohort, settings | {"priors": "observed"}, cycles, seed)
        model.fit(cohort.curves[train], codes[train], samples.groups[train])
        row = {"classifier": name} | errors(model, cohort.curves)
        if name != "elastic":
            row |= {"tuning_error": 1 - model.best_score_} | model.best_params_
        rows.append(row)
    for name, model, features in baselines(cohort, cycles):
        model.fit(features[train], codes[train])
        rows.append({"classifier": name} | errors(model, features))
    return rows


def _new_cohort(source: Settings, size: int, seed: int) -> Dataset:
    model = source["simulate"] or {}
    if model.get("model") != "bold" or source["epochs"] or source["period"]:
        raise InputError(_NEEDS_SIMULATOR)
    return preprocess(simulate(model | {"subjects": size}, seed)[0], source)


def _test_set(samples: Labelled, eligible: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A random `share` of the groups, stratified if each holds one class."""
    groups, first = np.unique(samples.groups[eligible], return_index=True)
    pure = one_class_each(samples.codes, samples.groups)
    strata = samples.codes[eligible][first] if pure else None
    size = round(share * groups.size)
    try:
        _, chosen = train_test_split(groups, test_size=size, stratify=strata, random_state=seed)
    except ValueError:
        raise InputError(
            f"test_share: {share:g} of {groups.size} subjects does not leave every class in both "
            "the training and the test set; change it, or add subjects."
        ) from None
    return np.isin(samples.groups, chosen)
