"""Whether the study's splits can be made of a dataset."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from boldwarp._utils.errors import InputError
from boldwarp.classification.folds import one_class_each
from boldwarp.data.dataset import Layout
from boldwarp.methods.classify.checks import Labelled, check_training_set, labelled, model_problems
from boldwarp.paper.svm_study.settings import Settings


def simulates_bold(source: dict[str, Any] | None) -> bool:
    """Tell whether `source`, an entry under `datasets`, is simulated task fMRI."""
    return source is not None and (source["simulate"] or {}).get("model") == "bold"


def problems(
    layout: Layout, settings: Settings, *, source: dict[str, Any] | None = None
) -> Iterator[str]:
    """Yield what would stop the study on data of this layout."""
    whole_runs = source and simulates_bold(source) and not (source["epochs"] or source["period"])
    if settings.draw == "cohorts" and not whole_runs:
        yield (
            "`draw: cohorts` needs whole runs from a study's `simulate: {model: bold}`; "
            "otherwise use `draw: splits`."
        )
    yield from model_problems(layout, settings, settings.classifier)
    samples = labelled(layout, settings)
    test = held_out(samples, np.full(samples.rows.size, True), settings.test_share, seed=0)
    check_training_set(samples, ~test, settings.classifier)


def held_out(samples: Labelled, eligible: np.ndarray, share: float, seed: int) -> np.ndarray:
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
