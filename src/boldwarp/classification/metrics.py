"""Error, balanced accuracy and AUC of held-out predictions, with intervals that respect groups."""

import numpy as np
from scipy.stats import rankdata

from boldwarp._utils.validation import Floats, Ints

_Z = 1.959964  # for 95% intervals


def balanced_accuracy(codes: Ints, predicted: Ints) -> float:
    """Return the mean over the classes of the share that was recognised."""
    return float((np.bincount(codes, predicted == codes) / np.bincount(codes)).mean())


def performance(codes: Ints, predicted: Ints, scores: Floats, groups: Ints) -> dict[str, float]:
    """Return each measure with its `_low` and `_high` limits. `scores` is (n_samples, n_classes).

    AUC is the mean over the classes of one against the rest. The limits are Wilson's (1927), for
    the number of independent samples that the spread between the groups implies.

    >>> codes = np.arange(20) % 2
    >>> round(performance(codes, codes, np.eye(2)[codes], np.arange(20))["error_high"], 3)
    0.161
    """
    n, counts = len(codes), np.bincount(codes)
    right = predicted == codes
    recalls = np.bincount(codes, right) / counts
    aucs, pulls = zip(*(_auc(codes == k, column) for k, column in enumerate(scores.T)), strict=True)
    # Each measure, every sample's influence on it, and its worth in samples if none were grouped.
    measures = {
        "error": (1 - right.mean(), (right - right.mean()) / n, n),
        "balanced_accuracy": (
            recalls.mean(),
            (right - recalls[codes]) / (counts.size * counts[codes]),
            counts.size**2 / (1 / counts).sum(),
        ),
        "auc": (np.mean(aucs), np.mean(pulls, axis=0), 3 * (counts * (n - counts)).mean() / n),
    }
    found: dict[str, float] = {}
    n_groups = groups.max() + 1
    for name, (value, influence, most) in measures.items():
        variance = (np.bincount(groups, influence) ** 2).sum() * n_groups / (n_groups - 1)
        # With no spread to go by, as when nothing is wrong, assume that a group errs as one.
        size = value * (1 - value) / variance if variance > 1e-20 else most * n_groups / n
        low, high = _wilson(value, min(size, most))
        found |= {name: float(value), f"{name}_low": low, f"{name}_high": high}
    return found


def _auc(member: np.ndarray, scores: Floats) -> tuple[float, Floats]:
    """The area under the ROC curve, and each sample's influence on it (DeLong et al., 1988)."""
    ranks, inside, outside = rankdata(scores), member.sum(), (~member).sum()
    beaten = (ranks[member] - rankdata(scores[member])) / outside
    beaten_by = 1 - (ranks[~member] - rankdata(scores[~member])) / inside
    influence = np.empty(len(scores))
    influence[member] = (beaten - beaten.mean()) / inside
    influence[~member] = (beaten_by - beaten.mean()) / outside
    return float(beaten.mean()), influence


def _wilson(share: float, size: float) -> tuple[float, float]:
    half = _Z * np.sqrt(size * share * (1 - share) + _Z**2 / 4)
    low, high = (size * share + _Z**2 / 2 + np.array([-half, half])) / (size + _Z**2)
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))
