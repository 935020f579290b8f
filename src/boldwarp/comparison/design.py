"""What is exchanged in a permutation test, and the linear model that is fitted each time."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import linalg, sparse

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.oddities import refuse_stray_text


@dataclass(frozen=True)
class Design:
    """A model of *units*, each the mean of one group's samples with one label.

    Units are exchanged within `blocks`. There is one block if each group has one label, so that
    whole groups are exchanged; otherwise the test is paired, and each group is a block.
    """

    names: list[Any]  # the labels
    averaging: sparse.csr_array  # (n_units, n_samples)
    sample_labels: Ints
    labels: Ints  # of the units
    blocks: Ints
    covariates: Floats  # centred within blocks
    nuisance: Floats  # an orthonormal basis of the covariates
    contrast: Floats  # and one of what the labels add to them
    whitening: Floats | None = None  # makes units independent, if they are not

    @property
    def paired(self) -> bool:
        """Whether labels are compared within groups."""
        return bool(self.blocks.any())

    def units(self, values: Floats) -> Floats:
        """Return each unit's mean of `values` (n_samples, k), less its block's mean."""
        return self._independent(_within(self.averaging @ values, self.blocks))

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Every two labels."""
        return list(combinations(range(len(self.names)), 2))

    @cached_property
    def slack(self) -> Floats:
        """One less each unit's leverage."""
        leverage = np.square(np.hstack([self.contrast, self.nuisance])).sum(axis=1)
        return np.maximum(1 - leverage - 1 / np.bincount(self.blocks)[self.blocks], 1e-3)

    @cached_property
    def effects(self) -> Floats:
        """The weights (n_labels, n_units) that give each label's departure from the mean."""
        members = np.eye(len(self.names))[self.labels]
        model = self._independent(np.hstack([_within(members, self.blocks), self.covariates]))
        weights = np.linalg.pinv(model, rcond=1e-9)[: len(self.names)]
        return weights - members.mean(axis=0) @ weights

    def adjusted_means(self, values: Floats) -> Floats:
        """Return each label's mean of `values`, as if its covariates and blocks were average."""
        return (self.averaging @ values).mean(axis=0) + self.effects @ self.units(values)

    def whitened(self, whitening: Floats) -> "Design":
        """Return the design for units that `whitening` makes independent, and leaves centred."""
        nuisance = _basis(whitening @ self.nuisance)
        members = whitening @ self.contrast
        contrast = _basis(members - nuisance @ (nuisance.T @ members))
        return replace(self, nuisance=nuisance, contrast=contrast, whitening=whitening)

    def _independent(self, values: Floats) -> Floats:
        return values if self.whitening is None else self.whitening @ values


def make_design(
    n_samples: int, labels: ArrayLike, covariates: Any = None, groups: ArrayLike | None = None
) -> Design:
    """Return the design for samples with these labels, or say why they cannot be compared."""
    codes, names = _codes(labels, "labels", n_samples)
    owners = np.arange(n_samples) if groups is None else _codes(groups, "groups", n_samples)[0]
    if len(names) < 2:
        raise InputError(f"Every sample has the label {names[0]!r}; a comparison needs two.")
    cells, cell = np.unique(np.c_[owners, codes], axis=0, return_inverse=True)
    averaging = sparse.csr_array((1 / np.bincount(cell)[cell], (cell, np.arange(n_samples))))
    blocks = np.zeros(len(cells), int)
    if (paired := np.bincount(cells[:, 0])[cells[:, 0]] > 1).any():
        # A group with one label says nothing about differences within groups.
        averaging, cells = averaging[np.flatnonzero(paired)], cells[paired]
        blocks = np.unique(cells[:, 0], return_inverse=True)[1]
    sizes = np.bincount(cells[:, 1], minlength=len(names))
    if sizes.min() < 2:
        what = "samples" if groups is None else "paired groups" if paired.any() else "groups"
        raise InputError(
            f"The label {names[sizes.argmin()]!r} has {sizes.min()} {what}, but needs 2 or more; "
            "leave it out, or check the labels and groups."
        )
    adjusting = _within(averaging @ _standardized(covariates, n_samples), blocks)
    nuisance = _basis(adjusting)
    members = _within(np.eye(len(names))[cells[:, 1]], blocks)
    contrast = _basis(members - nuisance @ (nuisance.T @ members))
    if contrast.shape[1] < _basis(members).shape[1]:
        raise InputError("The covariates determine the labels; drop the one that repeats them.")
    terms = blocks.max() + 1 + nuisance.shape[1] + contrast.shape[1]
    if len(cells) <= terms:
        raise InputError(
            f"{len(cells)} independent curves are too few for a model with {terms} terms; "
            "use fewer covariates."
        )
    return Design(names, averaging, codes, cells[:, 1], blocks, adjusting, nuisance, contrast)


def _codes(values: Any, name: str, n_samples: int) -> tuple[Ints, list[Any]]:
    if np.shape(values) != (n_samples,):
        raise InputError(
            f"{name} has shape {np.shape(values)}, but needs one for each of {n_samples} samples."
        )
    codes, names = pd.factorize(pd.Series(values), sort=True)
    if (codes < 0).any():
        raise InputError(f"{name}[{codes.argmin()}] is missing; fill it in, or drop that sample.")
    return codes, names.tolist()


def _standardized(covariates: Any, n_samples: int) -> Floats:
    """Numeric columns, with an indicator for each level of those that hold text."""
    table = pd.DataFrame(covariates).infer_objects()
    if table.columns.empty:
        return np.empty((n_samples, 0))
    if len(table) != n_samples:
        raise InputError(f"covariates has {len(table)} rows, but there are {n_samples} samples.")
    if (gaps := table.isna() | table.isin([np.inf, -np.inf])).any(axis=None):
        row, column = np.argwhere(gaps)[0]
        raise InputError(
            f"The covariate {table.columns[column]!r} is missing for sample "
            f"{table.index[row]}; fill it in, or drop that sample."
        )
    for name in table:
        refuse_stray_text(table[name])
    values = pd.get_dummies(table).to_numpy(float)
    values = values[:, np.ptp(values, axis=0) > 0]
    return (values - values.mean(axis=0)) / values.std(axis=0)


def _within(values: Floats, blocks: Ints) -> Floats:
    members = sparse.csr_array((np.ones(len(blocks)), (blocks, np.arange(len(blocks)))))
    return values - (members @ values / np.bincount(blocks)[:, None])[blocks]


def _basis(columns: Floats) -> Floats:
    """An orthonormal basis of columns that had entries of order 1 before any centring."""
    left, sizes, _ = linalg.svd(columns, full_matrices=False)
    return left[:, sizes > 1e-8]
