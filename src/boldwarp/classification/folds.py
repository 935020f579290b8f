"""Cross-validation folds that are stratified by class and keep each group together."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Ints


def group_codes(groups: ArrayLike | None, n_samples: int) -> Ints:
    """Number the groups from 0. With none, or only one, each sample is a group of its own."""
    codes = None if groups is None else label_codes(groups, n_samples, "groups", "sample")
    return codes if codes is not None and codes.any() else np.arange(n_samples)


def label_codes(labels: ArrayLike, size: int, name: str, item: str) -> Ints:
    """Number the distinct `labels` from 0, checking that there is one for each `item`."""
    values = np.asarray(labels, dtype=object)
    if values.shape != (size,):
        raise InputError(
            f"{name} has shape {values.shape} but X has {size} {item}s; give one label per {item}."
        )
    return pd.factorize(values, use_na_sentinel=False)[0]


def _groups_per_class(codes: Ints, groups: Ints, n_classes: int = 0) -> Ints:
    """Return how many groups hold each class."""
    return np.bincount(np.unique(np.c_[codes, groups], axis=0)[:, 0], minlength=n_classes)


def one_class_each(codes: Ints, groups: Ints) -> bool:
    """Whether every group holds one class, as subjects do, and not several, as runs do."""
    return bool(_groups_per_class(codes, groups).sum() == np.unique(groups).size)


def require_groups(codes: Ints, groups: Ints, classes: ArrayLike, needed: int, why: str) -> None:
    """Refuse a class that fewer than `needed` groups hold; `why` names what needs them."""
    counts = _groups_per_class(codes, groups, np.size(classes))
    if counts.min() < needed:
        unit = "sample" if np.unique(groups).size == groups.size else "group"
        raise InputError(
            f"Class {np.asarray(classes).tolist()[counts.argmin()]!r} has only {counts.min()} "
            f"{unit}{'s' * int(counts.min() != 1)}, but {why} needs at least {needed}; "
            f"add {unit}s, leave that class out{', or use fewer folds' * int(needed > 2)}."
        )


def require_folds(codes: Ints, groups: Ints, classes: ArrayLike, n_folds: int, use: str) -> None:
    """Refuse samples that cannot be split into `n_folds` folds for `use`."""
    why = f"{use} by {n_folds}-fold cross-validation"
    require_groups(codes, groups, classes, n_folds if one_class_each(codes, groups) else 2, why)
    if (n_groups := np.unique(groups).size) < n_folds:
        raise InputError(f"There are only {n_groups} groups, too few for {why}; use fewer folds.")


def assign_folds(codes: Ints, groups: Ints, n_folds: int, seed: int | None) -> Ints:
    """Return each sample's fold. `codes` and `groups` number the classes and groups from 0.

    >>> np.bincount(assign_folds(np.array([0, 0, 0, 1, 1, 1]), np.arange(6), 3, seed=0))
    array([2, 2, 2])
    """
    counts = np.zeros((groups.max() + 1, codes.max() + 1))
    np.add.at(counts, (groups, codes), 1)
    # Groups are dealt out in turn, those that hold the rarest class first.
    commonest_first = np.argsort(-(counts > 0).sum(axis=0), kind="stable")
    shares = counts[:, commonest_first] / counts.sum(axis=1, keepdims=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(counts)), *-shares.T))
    return (np.argsort(order) % n_folds)[groups]
