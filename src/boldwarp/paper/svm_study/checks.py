"""Whether the study's splits can be made of a dataset."""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import train_test_split

from boldwarp._utils.errors import InputError
from boldwarp.classification.folds import one_class_each
from boldwarp.data.dataset import Layout
from boldwarp.methods.classify.checks import Labelled, check_training_set, labelled, model_problems
from boldwarp.paper.svm_study.settings import Settings

NEEDS_SIMULATOR = (
    "`draw: cohorts` needs whole runs from `simulate: {model: bold}`; otherwise use `draw: splits`."
)


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield what would stop the study on real data of this layout."""
    if settings.draw == "cohorts":
        yield NEEDS_SIMULATOR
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
