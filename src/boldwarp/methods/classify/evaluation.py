"""Nested cross-validation and the permutation test. No fit sees a sample that it scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from boldwarp._utils.parallel import progress, thread_map
from boldwarp._utils.validation import Floats, Ints
from boldwarp.classification.base import CurveClassifier
from boldwarp.classification.folds import one_class_each
from boldwarp.classification.metrics import balanced_accuracy
from boldwarp.methods.classify.checks import Labelled


@dataclass(frozen=True)
class HeldOut:
    """Each sample's class, and score for every class, from the fit that did not see it.

    The scores are probabilities if the model gives them. `chosen` has what each fold's fit chose.
    `relabelled` has the predictions under each of the labellings that were asked for.
    """

    predicted: Ints
    scores: Floats
    chosen: list[dict[str, Any]]
    relabelled: Ints


def held_out(
    model: Any,
    features: Floats,
    samples: Labelled,
    folds: Ints,
    labellings: Ints | None = None,
    n_jobs: int | None = None,
) -> HeldOut:
    """Test `model` on each fold after fitting it to the rest, also under any other `labellings`."""
    n = len(folds)
    others = np.empty((0, n), int) if labellings is None else labellings
    predicted, scores = np.empty(n, int), np.empty((n, len(samples.classes)))
    relabelled = np.empty((len(others), n), int)

    def test(fold: int) -> dict[str, Any]:
        out = folds == fold
        grouping = {"groups": samples.groups[~out]} if isinstance(model, CurveClassifier) else {}
        fitted = clone(model).fit(features[~out], samples.codes[~out], **grouping)
        if hasattr(fitted, "predict_proba"):
            scores[out] = fitted.predict_proba(features[out])
            predicted[out] = scores[out].argmax(axis=1)
        else:
            values = fitted.decision_function(features[out])
            scores[out] = np.c_[-values, values] if values.ndim == 1 else values
            predicted[out] = fitted.predict(features[out])
        if len(others):
            predict = fitted.relabeller(features[out])
            for row, codes in enumerate(progress(others, f"Permutations, fold {fold + 1}")):
                relabelled[row, out] = predict(codes[~out])
        return getattr(fitted, "best_params_", None) or getattr(fitted, "view_weights_", {})

    chosen = thread_map(test, range(folds.max() + 1), n_jobs, "Folds")
    return HeldOut(predicted, scores, chosen, relabelled)


def shuffled_labels(samples: Labelled, folds: Ints, n_shuffles: int, seed: int) -> Ints:
    """Return the true classes, then `n_shuffles` labellings that are as likely under no effect.

    Labels move within a group if groups hold several classes, and otherwise between whole groups of
    one fold. Every fold thus keeps its share of each class. Shuffles that upset the stratification
    would score below chance, and make the p-value too small.
    """
    rng, codes, groups = np.random.default_rng(seed), samples.codes, samples.groups
    spread: Ints = np.arange(len(codes))
    units, blocks = codes, groups
    if one_class_each(codes, groups):
        first = np.unique(groups, return_index=True)[1]
        units, blocks, spread = codes[first], folds[first], groups
    places = np.argsort(np.argsort(blocks, kind="stable"))[spread]
    shuffles = [units[np.lexsort((rng.random(len(units)), blocks))] for _ in range(n_shuffles)]
    return np.array([codes, *(shuffle[places] for shuffle in shuffles)])


def permutation_test(labellings: Ints, relabelled: Ints) -> tuple[float, Floats]:
    """Return the p-value of the first labelling's balanced accuracy, and every labelling's."""
    accuracies = np.array(list(map(balanced_accuracy, labellings, relabelled)))
    return float((accuracies >= accuracies[0] - 1e-12).mean()), accuracies
