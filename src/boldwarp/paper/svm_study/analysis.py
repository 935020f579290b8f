"""The dissertation's comparison of four SVMs (section 2.5), beside other classifiers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.errors import InputError
from boldwarp._utils.parallel import progress
from boldwarp._utils.seeds import derive_seed
from boldwarp.classification.baselines import baselines
from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.methods.classify.checks import check_training_set, labelled, model_problems
from boldwarp.methods.classify.models import build, count_cycles
from boldwarp.methods.classify.settings import Settings as ClassifySettings
from boldwarp.paper.svm_study.checks import held_out, simulates_bold
from boldwarp.paper.svm_study.settings import Settings
from boldwarp.paper.svm_study.summary import collect
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.simulation.bold import simulate
from boldwarp.simulation.settings import BoldSettings


def analyse_piece(
    dataset: Dataset,
    settings: Settings,
    seed: int,
    replicates: range,
    *,
    source: dict[str, Any] | None,
) -> Result:
    """Run one batch of replicates."""
    table = run_replicates(dataset, source or {}, settings, seed, list(replicates))
    return Result(tables={"replicates": table})


def gather(
    batches: Sequence[Result],
    settings: Settings,
    seed: int,
    n_jobs: int | None,
    *,
    dataset: Dataset,
    truth: xr.Dataset | None,
    source: dict[str, Any] | None,
) -> Result:
    """Return the errors over all batches."""
    tables = [batch.tables["replicates"] for batch in batches]
    truth = truth if simulates_bold(source) else None
    return collect(pd.concat(tables, ignore_index=True), dataset, truth, settings)


def run_replicates(
    dataset: Dataset, source: dict[str, Any], settings: Settings, seed: int, replicates: list[int]
) -> pd.DataFrame:
    """Return the errors of every classifier in each replicate. `source` describes the dataset.

    A replicate splits `dataset` at random or, with `draw: cohorts`, a new simulation of it.
    """
    if faults := list(model_problems(dataset, settings, settings.classifier)):
        raise InputError("\n".join(faults))
    rows = []
    for replicate in progress(replicates, "Replicates"):
        own_seed = derive_seed(seed, "replicate", replicate)
        cohort = dataset
        if settings.draw == "cohorts":
            size = len(dataset.samples) + settings.fresh
            cohort = _new_cohort(source, size, own_seed)
        scores = compare(cohort, len(dataset.samples), settings, own_seed)
        rows += [{"replicate": replicate + 1} | row for row in scores]
    return pd.DataFrame(rows)


def compare(cohort: Dataset, size: int, settings: Settings, seed: int) -> list[dict[str, Any]]:
    """Split the first `size` samples into training and test sets; any others are fresh subjects."""
    samples = labelled(cohort, settings)
    cohort, codes = cohort.select_samples(samples.rows), samples.codes
    fresh = samples.rows >= size
    test = held_out(samples, ~fresh, settings.test_share, seed)
    train = ~fresh & samples.training(test)
    check_training_set(samples, train, settings.classifier)
    cycles = settings.cycles or count_cycles(cohort)
    sets = {"training": train, "test": test} | ({"fresh": fresh} if fresh.any() else {})

    def errors(model: Any, features: np.ndarray) -> dict[str, float]:
        wrong = model.predict(features) != codes
        return {f"{name}_error": wrong[rows].mean() for name, rows in sets.items()}

    rows: list[dict[str, Any]] = []
    for name in settings.classifier:
        model = build(name, cohort, ClassifySettings(grid=settings.grid), cycles, seed)
        model.fit(cohort.curves[train], codes[train], samples.inner_groups(train))
        row = {"classifier": name} | errors(model, cohort.curves)
        if name != "elastic":
            row |= {"tuning_error": 1 - model.best_score_} | model.best_params_
        rows.append(row)
    for baseline, model, features in baselines(cohort, cycles):
        model.fit(features[train], codes[train])
        rows.append({"classifier": baseline} | errors(model, features))
    return rows


def _new_cohort(source: dict[str, Any], size: int, seed: int) -> Dataset:
    model = source["simulate"]
    return preprocess(
        simulate(BoldSettings.of(model | {"subjects": size}), seed)[0], Preprocessing.of(source)
    )
