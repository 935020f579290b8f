"""Cross-validation of the spatial functional SVM over a grid, sharing all the work that it can.

Templates depend only on the fold and the smoothing, a kernel grows term by term with the SRVF
basis, and each SVM starts from the one with the next larger penalty.
"""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from boldwarp._utils.parallel import thread_map
from boldwarp._utils.validation import Floats, Ints
from boldwarp.classification.features import Cycle, fit_templates, warps_to
from boldwarp.classification.grid import Grid
from boldwarp.classification.smo import decision_paths
from boldwarp.classification.spatial import SpatialKernels, gram_matrices, kernel_scales

Split = tuple[Ints, Ints]

_TOLERANCE = 1e-3  # on the optimality gap, as in libsvm


def cross_validate_grid(
    cycles: list[Cycle],
    codes: Ints,
    splits: list[Split],
    grid: Grid,
    coords: Floats | None,
    register: bool,
    n_jobs: int | None = None,
) -> tuple[Floats, Floats]:
    """Return the held-out error rate and mean hinge loss at every point, each of `grid.shape`.

    `cycles` has the curves under each of the grid's smoothings. Kernels are computed in single
    precision, in which libsvm also holds them.
    """
    settings = list(product(grid.rho, grid.max_distance))
    kernels = SpatialKernels(coords, cycles[0].regions, settings, np.float32)

    def evaluate(task: tuple[Cycle, list[Split]]) -> Floats:
        cycle, own = task
        warps = _fold_warps(cycle, own[0][0]) if register else None
        features = cycle.features(warps, grid.srvf_pairs[-1], np.float32)
        # An SVM ignores a shift of its features, and single precision is the better for this one.
        features = [block - block.mean(axis=1, keepdims=True) for block in features]
        columns = own[0][0] if register else np.arange(len(codes))
        training = [np.ascontiguousarray(block[:, columns]) for block in features]
        totals = np.zeros((len(kernels.weights), 2, *grid.shape[3:]))
        for which in range(len(totals)):
            grams = gram_matrices(features, kernels.weigh(which, training), grid.srvf_pairs)
            for train, test in own:
                block = grams if register else np.take(grams, train, axis=2)
                block = np.take(block, np.concatenate([train, test]), axis=1)
                totals[which] += _score(block, codes[train], codes[test], grid.penalty)
        return totals[kernels.index]

    # Without registration the kernels do not depend on the fold, so one task takes every fold.
    batches = [[split] for split in splits] if register else [splits]
    found = np.array(thread_map(evaluate, list(product(cycles, batches)), n_jobs, "Tuning"))
    sums = found.reshape(len(cycles), len(batches), *found.shape[1:]).sum(axis=1)
    rates = np.moveaxis(sums, 2, 0) / sum(len(test) for _, test in splits)
    return rates[0].reshape(grid.shape), rates[1].reshape(grid.shape)


def held_out_decisions(
    grams: Floats, codes: Ints, penalties: Sequence[float]
) -> dict[tuple[int, int], Floats]:
    """Return the SVM's decisions for the second of each pair of classes, as `decision_paths` does.

    `grams` is (n_kernels, n_train + n_held_out, n_train). C = 1 / (2 n_train penalty).
    """
    n = len(codes)
    scaled = grams / kernel_scales(grams[:, :n]).astype(np.float64)[:, None, None]
    costs, decisions = 1 / (2 * n * np.asarray(penalties)), {}
    for first, second in combinations(np.unique(codes).tolist(), 2):
        rows = np.flatnonzero((codes == first) | (codes == second))
        block = scaled
        if rows.size < n:
            block = scaled.take(np.r_[rows, n : grams.shape[1]], axis=1).take(rows, axis=2)
        signs = np.where(codes[rows] == second, 1.0, -1.0)
        decisions[first, second] = decision_paths(block, signs, costs, _TOLERANCE)
    return decisions


def vote(decisions: dict[tuple[int, int], Floats]) -> Ints:
    """Return the class that wins the most of its pairs; a tie goes to the first, as in libsvm."""
    last = max(decisions)
    votes = np.zeros((last[1] + 1, *decisions[last].shape), int)
    for (first, second), values in decisions.items():
        votes[first] += values < 0
        votes[second] += values >= 0
    return votes.argmax(axis=0)


def _score(grams: Floats, codes: Ints, truth: Ints, penalties: Sequence[float]) -> Floats:
    """The number of held-out errors, and their summed hinge loss."""
    decisions = held_out_decisions(grams, codes, penalties)
    hinge = sum(
        np.maximum(1 + values, 0) @ (truth == first) + np.maximum(1 - values, 0) @ (truth == second)
        for (first, second), values in decisions.items()
    )
    return np.array([(vote(decisions) != truth).sum(axis=2), hinge])


def _fold_warps(cycle: Cycle, train: Ints) -> list[Floats]:
    """Every sample's warps, to templates that have seen only the samples in `train`."""
    srvfs = cycle.mean_srvfs()
    templates = fit_templates(srvfs, train)
    others = np.setdiff1d(np.arange(len(srvfs[0])), train)
    new = warps_to(templates, [q[others] for q in srvfs])
    order = np.argsort(np.r_[train, others])
    return [np.vstack([fit.warps, rest])[order] for fit, rest in zip(templates, new, strict=True)]
