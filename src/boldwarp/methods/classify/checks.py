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
from boldwarp.classification.runs import Epochs
from boldwarp.data.dataset import Dataset, Layout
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
_FEWEST_SEGMENTS = 4
_BOLD_MEMORY = 30.0  # seconds for which a response, or resting noise, lingers
_MOTION = ("mean_fd", "max_fd")  # measured by preprocessing, so unknown until scans are read


@dataclass(frozen=True)
class Labelled:
    """The `rows` of the samples to classify, with their classes and groups numbered from 0.

    If they are `epochs` of `one_run`, the groups are its segments.
    """

    rows: Ints
    classes: list[str]
    codes: Ints
    groups: Ints
    epochs: Epochs | None = None
    one_run: bool = False
    covariates: pd.DataFrame | None = None

    def training(self, tested: np.ndarray) -> np.ndarray:
        """Return which samples may be trained on: none that shares noise with a `tested` one."""
        return ~(tested if self.epochs is None else self.epochs.near(tested))

    def inner_groups(self, train: np.ndarray) -> Ints:
        """Return what a classifier should hold out together, among the samples of `train`."""
        groups = self.groups[train]
        if self.epochs is not None and np.unique(groups).size == 1:
            return self.epochs.segments(self.codes)[train]
        return groups


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield what would stop `method: classify` on data of this layout."""
    try:
        outer_folds(labelled(layout, settings, settings.covariates), settings, seed=0)
    except InputError as error:
        yield str(error)
    if settings.covariates and (svms := [name for name in settings.classifier if name in SWITCHES]):
        yield f"covariates: {svms[0]} cannot allow for them; use `classifier: elastic`."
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


def labelled(layout: Layout, settings: ClassSettings, covariates: Sequence[str] = ()) -> Labelled:
    """Return the samples that have all `covariates`, and a label under `classes` if it is set."""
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
    known = _covariates(layout, covariates, column)
    rows = np.flatnonzero((codes >= 0) & known.notna().all(axis=1))
    check_limit("samples to classify", rows.size, "The dataset")
    codes, samples = codes[rows], samples.iloc[rows]
    groups = group_codes(samples.get("group"), rows.size)
    epochs, one_run = _epochs(layout, samples), False
    if epochs is not None and ("group" not in samples or samples["group"].nunique() < 2):
        one_run = not epochs.runs.any()
        groups = epochs.segments(codes) if one_run else epochs.runs
    table = known.iloc[rows] if covariates else None
    return Labelled(rows, classes, codes, groups, epochs, one_run, table)


def _covariates(layout: Layout, names: Sequence[str], label: str) -> pd.DataFrame:
    samples = layout.samples
    if isinstance(layout, Dataset) and layout.quality is not None:
        motion = layout.quality.drop_duplicates("sample").set_index("sample").filter(_MOTION)
        runs = samples.get("source", samples["sample"])
        samples = samples.assign(**{k: runs.map(v) for k, v in motion.items() if k not in samples})
    for name in names:
        if name == label:
            raise InputError(f"covariates: {name!r} is the label; leave it out.")
        if name not in samples and (name not in _MOTION or isinstance(layout, Dataset)):
            hint = suggestion(name, samples.columns)
            raise InputError(f"covariates: the samples have no column {name!r}; {hint}")
        if name in samples and samples[name].isna().all():
            raise InputError(f"covariates: {name!r} is not known for any sample; leave it out.")
    return samples.filter(names)


def _epochs(layout: Layout, samples: pd.DataFrame) -> Epochs | None:
    if not {"source", "onset"} <= set(samples) or samples["onset"].isna().any():
        return None
    length = np.ptp(layout.time) + np.median(np.diff(layout.time))
    reach = length + (_BOLD_MEMORY if layout.modality == "bold" else 2 * length)
    runs = pd.factorize(samples["source"], use_na_sentinel=False)[0]
    return Epochs(runs, samples["onset"].to_numpy(float), float(reach))


def outer_folds(samples: Labelled, settings: Settings, seed: int) -> Ints:
    """Return the fold in which each sample is tested, if each leaves enough to train on."""
    codes, groups = samples.codes, samples.groups
    n_groups = groups.max() + 1
    if samples.one_run and n_groups < _FEWEST_SEGMENTS:
        raise InputError(
            f"The epochs come from one run, which goes through the classes only {n_groups} "
            f"time{'s' * int(n_groups > 1)}, so a class cannot be told from slow noise. "
            f"It takes {_FEWEST_SEGMENTS} separate blocks of each class, or more runs."
        )
    singly = not one_class_each(codes, groups) and n_groups <= _MOST_GROUPS_LEFT_OUT_SINGLY
    n_folds = settings.folds or (n_groups if singly else _OUTER_FOLDS)
    if samples.one_run:  # unbroken folds lose the fewest epochs to the gaps around them
        n_folds = min(n_folds, n_groups)
        folds = groups * n_folds // n_groups
    else:
        require_folds(codes, groups, samples.classes, n_folds, "testing")
        folds = assign_folds(codes, groups, n_folds, seed)
    for fold in range(n_folds):
        check_training_set(samples, samples.training(folds == fold), settings.classifier)
    return folds


def check_training_set(samples: Labelled, train: np.ndarray, classifiers: Sequence[str]) -> None:
    """Refuse a training set that is too small for the classifiers' own cross-validation."""
    codes = samples.codes[train]
    groups = group_codes(samples.inner_groups(train), len(codes))
    try:
        require_groups(codes, groups, samples.classes, 2, "training")
        if any(name in SWITCHES for name in classifiers):
            require_folds(codes, groups, samples.classes, TUNING_FOLDS, "tuning")
    except InputError as error:
        aside = "the test samples" + " and their neighbours in the run" * samples.one_run
        raise InputError(f"Once {aside} are set aside: {error}") from None
