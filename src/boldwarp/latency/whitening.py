"""Generalised least squares for every site, by blocks of sites that share a design and a spectrum.

All is done on cosine coefficients, where whitening is a weight on each. A gap is one more nuisance
regressor, which is the same as leaving its volume out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import block_diag

from boldwarp._utils.validation import Floats, Ints
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.latency.references import Reference
from boldwarp.latency.runs import Run, chunks
from boldwarp.stats.spectra import smooth_spectrum, span, to_cosines

_MOST_CLASSES, _LEAST_CLASS = 8, 40
# Thermal noise keeps a scan's spectrum above the first share of its usual level, so one that falls
# below it has been filtered. Its response is then trusted only where the second share is left.
_FILTERED, _PASSED = 1e-3, 0.1
_SAMPLE = 500


@dataclass(frozen=True)
class Block:
    """Sites whose coefficients are whitened by `weights`, and freed of the columns `nuisance`.

    `design` is the reference's basis after the same steps, and `scores` has each site's inner
    products with it.
    """

    sites: Ints
    weights: Floats
    nuisance: Floats
    design: Floats
    gram: Floats
    scores: Floats

    def freedom(self, fitted: Floats) -> Floats:
        """Return the share of noise left in each coefficient by fitting the columns `fitted`."""
        taken = np.sum(self.nuisance**2, axis=1) + np.sum(span(fitted) ** 2, axis=1)
        return np.maximum((self.weights > 0) - taken, 0)


class Spectra:
    """The cosine coefficients of all runs side by side, each site divided by its `scales`."""

    def __init__(self, runs: Sequence[Run], reference: Reference) -> None:
        self.runs, self.reference = runs, reference
        ends = np.cumsum([0, *(len(run.time) for run in runs)])
        self.parts = [slice(a, b) for a, b in pairwise(ends)]
        self.coefficients = np.empty((len(runs[0].curves), ends[-1]), np.float32)
        self.scales = np.empty(len(self.coefficients))
        for rows in chunks(*self.coefficients.shape):
            values = np.hstack([_centred(run.curves[rows]) for run in runs])
            sizes = np.sqrt(np.einsum("ij,ij->i", values, values) / ends[-1])
            self.scales[rows] = np.where(sizes > 0, sizes, 1.0)
            values = (values / self.scales[rows, None]).astype(np.float32)
            for part in self.parts:
                self.coefficients[rows, part] = to_cosines(values[:, part])
        # A site's usual slice time only shifts its lags. What differs between runs shifts a design.
        offsets = np.array([run.offsets for run in runs])
        self.offsets = offsets.mean(axis=0)
        self.shifts = np.round(offsets - self.offsets, 3).T
        self.passband = np.concatenate([_passband(run) for run in runs])
        self.groups = self._alike()

    def _alike(self) -> list[Ints]:
        """The sites that have the same gaps and the same shifts."""
        gaps = [np.packbits(np.isnan(run.curves), axis=1) for run in self.runs]
        keys = np.hstack([*gaps, np.ascontiguousarray(self.shifts + 0.0).view(np.uint8)])
        if (keys == keys[0]).all():
            return [np.arange(len(keys))]
        labels = pd.factorize(np.array([key.tobytes() for key in keys], object))[0]
        return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])

    def blocks(self, classes: Ints, spectra: Floats) -> list[Block]:
        """Return the blocks for sites whose noise has the row `classes` of `spectra`."""
        return [block for sites in self.groups for block in self._split(sites, classes, spectra)]

    def _split(self, sites: Ints, classes: Ints, spectra: Floats) -> Iterator[Block]:
        columns, nuisances = [], []
        for i, run in enumerate(self.runs):
            basis = self.reference.columns(i, run.time + self.shifts[sites[0], i])
            columns.append(to_cosines(basis.reshape(len(basis), -1).T).T)
            gaps = np.arange(len(run.time))[:, None] == np.flatnonzero(
                np.isnan(run.curves[sites[0]])
            )
            nuisances.append(to_cosines(np.hstack([run.nuisance, gaps]).T).T)
        for label in np.unique(classes[sites]):
            weights, members = (
                self.passband / np.sqrt(spectra[label]),
                sites[classes[sites] == label],
            )
            pieces = zip(nuisances, self.parts, strict=True)
            nuisance = block_diag(*(span(n, weights[part]) for n, part in pieces))
            design = weights[:, None] * np.vstack(columns)
            design -= nuisance @ (nuisance.T @ design)
            gram, filters = design.T @ design, (weights[:, None] * design).astype(np.float32)
            for rows in chunks(len(members), max(len(weights), 2 * len(gram))):
                scores = self.coefficients[members[rows]] @ filters
                yield Block(members[rows], weights, nuisance, design, gram, scores.astype(float))

    def residuals(self, block: Block, fitted: Floats) -> Floats:
        """Return what is left of a block's whitened data, after the `fitted` weights."""
        white = self.coefficients[block.sites] * block.weights.astype(np.float32)
        nuisance = block.nuisance.astype(np.float32)
        amounts = np.hstack([white @ nuisance, fitted.astype(np.float32)])
        white -= amounts @ np.hstack([nuisance, block.design.astype(np.float32)]).T
        return white

    def classify(self, power: Floats, freedom: Floats) -> tuple[Ints, Floats]:
        """Return a class for each site by how slow its noise is, and each class's spectrum.

        `power` has each site's squared residuals, and `freedom` the share of noise left in them.
        """

        def spectrum(mean: Floats) -> Floats:
            pieces = (smooth_spectrum(mean[part], freedom[part]) for part in self.parts)
            return np.maximum(np.concatenate(list(pieces)), 1e-6 * mean.mean() + 1e-14)

        shares = 1 / np.maximum(power.sum(axis=1), 1e-20)
        pooled = spectrum((shares @ power).astype(float) / shares.sum())
        ranks = np.concatenate(
            [np.cumsum(freedom[p]) / (freedom[p].sum() or 1) for p in self.parts]
        )
        slow, total = (power @ (np.c_[ranks < 1 / 3, ranks > 0] / pooled[:, None]).astype("f")).T
        n_classes = int(np.clip(len(power) // _LEAST_CLASS, 1, _MOST_CLASSES))
        order = np.argsort(slow / np.maximum(total, 1e-20), kind="stable")
        classes = np.empty(len(power), int)
        classes[order] = np.arange(len(power)) * n_classes // len(power)
        members = (classes == np.arange(n_classes)[:, None]) / np.maximum(total, 1e-20)
        means = (members / members.sum(axis=1, keepdims=True)).astype(np.float32) @ power
        return classes, np.array([spectrum(mean.astype(float)) for mean in means])


def _centred(curves: Floats) -> Floats:
    """The curves less their means, and zero in their gaps."""
    values = curves.astype(float)
    if not (gaps := np.isnan(values)).any():
        return values - values.mean(axis=1, keepdims=True)
    values[gaps] = 0
    values -= (values.sum(axis=1) / np.maximum((~gaps).sum(axis=1), 1))[:, None]
    values[gaps] = 0
    return values


def _passband(run: Run) -> NDArray[np.bool_]:
    """The coefficients that a filter has left. It took the response out of the others too."""
    sample = run.curves[:: -(-len(run.curves) // _SAMPLE)].astype(float)
    power = to_cosines(_centred(fill_gaps(sample, run.time))) ** 2
    power = (power / np.maximum(power.sum(axis=1, keepdims=True), 1e-300)).mean(axis=0)
    spectrum = smooth_spectrum(power, 1.0 * (np.arange(len(power)) > 0))
    level = np.quantile(spectrum, 0.9)
    passed = spectrum >= _PASSED * level
    # Too narrow a band is a strong, smooth signal in a short record, not a filter.
    filtered = spectrum.min() < _FILTERED * level and passed.sum() >= 20
    return passed if filtered else np.ones(len(power), bool)
