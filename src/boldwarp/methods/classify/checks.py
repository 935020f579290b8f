"""An analysis's samples and folds, and what `boldwarp check` finds wrong with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Ints
from boldwarp.classification.folds import (
    assign_folds,
    group_codes,
    one_class_each,
    require_folds,
    require_groups,
)
from boldwarp.classification.grid import checked_grid
from boldwarp.data.dataset import Layout
from boldwarp.methods.classify.settings import ClassSettings, Settings

# Whether each of the dissertation's algorithms registers, and whether it weighs neighbours.
SWITCHES = {
    "fSVM": (False, False),
    "rfSVM": (True, False),
    "sfSVM": (False, True),
    "srfSVM": (True, True),
}
TUNING_FOLDS = 5
_OUTER_FOLDS = 5
_MOST_GROUPS_LEFT_OUT_SINGLY = 20


@dataclass(frozen=True)
class Labelled:
    """The `rows` of the samples to classify, with their classes and groups numbered from 0."""

    rows: Ints
    classes: list[str]
    codes: Ints
    groups: Ints


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield what would stop `method: classify` on data of this layout."""
    try:
        outer_folds(labelled(layout, settings), settings, seed=0)
    except InputError as error:
        yield str(error)
    yield from model_problems(layout, settings, settings.classifier)


def model_problems(layout: Layout, settings: ClassSettings, names: Sequence[str]) -> Iterator[str]:
    """Yield the settings of the classifiers that do not fit the sites or the times."""
    if (settings.cycles or 1) > max(len(layout.time) / 4, 1):
        yield f"cycles: {settings.cycles:g} leaves fewer than 4 time points in a cycle."
    placed = layout.coords is not None and np.isfinite(layout.coords).all()
    for name in names:
        if name in SWITCHES and SWITCHES[name][1] and not placed:
            yield f"classifier: {name} needs every site's position; give `sites:` with x, y and z."
    try:
        checked_grid(settings.grid.given())
    except InputError as error:
        yield f"grid: {error}"


def labelled(layout: Layout, settings: ClassSettings) -> Labelled:
    """Return the samples that have a label, or one of the labels under `classes`."""
    samples, column = layout.samples, settings.label
    if column not in samples:
        raise InputError(
            f"label: the samples have no column {column!r}. Give the dataset a `label_column` or "
            f"`epochs`, or name another column here; {suggestion(column, samples.columns)}"
        )
    labels = samples[column].dropna().map(lambda v: f"{v:g}" if isinstance(v, float) else str(v))
    present = sorted(labels.unique())
    classes = list(dict.fromkeys(settings.classes or present))
    for name in classes:
        if name not in present:
            raise InputError(f"classes: no sample is a {name!r}; {suggestion(name, present)}")
    if len(classes) < 2:
        found = f"only one class, {classes[0]!r}" if classes else "no labels"
        raise InputError(f"The column {column!r} gives {found}; classifying needs two or more.")
    codes = pd.Index(classes).get_indexer(labels.reindex(samples.index))
    rows = np.flatnonzero(codes >= 0)
    check_limit("samples to classify", rows.size, "The dataset")
    groups = samples["group"].iloc[rows] if "group" in samples else None
    return Labelled(rows, classes, codes[rows], group_codes(groups, rows.size))


def outer_folds(samples: Labelled, settings: Settings, seed: int) -> Ints:
    """Return the fold in which each sample is tested, if each leaves enough to train on."""
    codes, groups = samples.codes, samples.groups
    n_groups = groups.max() + 1
    singly = not one_class_each(codes, groups) and n_groups <= _MOST_GROUPS_LEFT_OUT_SINGLY
    n_folds = settings.folds or (n_groups if singly else _OUTER_FOLDS)
    require_folds(codes, groups, samples.classes, n_folds, "testing")
    folds = assign_folds(codes, groups, n_folds, seed)
    for fold in range(n_folds):
        check_training_set(samples, folds != fold, settings.classifier)
    return folds


def check_training_set(samples: Labelled, train: np.ndarray, classifiers: Sequence[str]) -> None:
    """Refuse a training set that is too small for the classifiers' own cross-validation."""
    codes = samples.codes[train]
    groups = group_codes(samples.groups[train], len(codes))
    try:
        require_groups(codes, groups, samples.classes, 2, "training")
        if any(name in SWITCHES for name in classifiers):
            require_folds(codes, groups, samples.classes, TUNING_FOLDS, "tuning")
    except InputError as error:
        raise InputError(f"Once the test samples are set aside: {error}") from None
