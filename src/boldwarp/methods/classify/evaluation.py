"""Nested cross-validation and the permutation test. No fit sees a sample that it scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from boldwarp._utils.parallel import progress, thread_map
from boldwarp._utils.validation import Floats, Ints
from boldwarp.classification.baselines import Baseline
from boldwarp.classification.covariates import Covariates, log_propensities
from boldwarp.classification.folds import one_class_each
from boldwarp.classification.shuffles import exchanged, rotated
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
    features: Any,
    samples: Labelled,
    folds: Ints,
    labellings: Ints | None = None,
    n_jobs: int | None = None,
    **known: Any,
) -> HeldOut:
    """Test `model` on each fold after fitting it to the rest, also under any other `labellings`.

    `known` has whatever else the model takes with a row per sample, or None.
    """
    n = len(folds)
    others = np.empty((0, n), int) if labellings is None else labellings
    predicted, scores = np.empty(n, int), np.empty((n, len(samples.classes)))
    relabelled = np.empty((len(others), n), int)

    def test(fold: int) -> dict[str, Any]:
        out = folds == fold
        train = samples.training(out)
        old, new = ({k: v[at] for k, v in known.items() if v is not None} for at in (train, out))
        if not isinstance(model, Baseline):
            old["groups"] = samples.inner_groups(train)
        fitted = clone(model)
        if hasattr(fitted, "copy_X"):  # the training samples are a copy already
            fitted.set_params(copy_X=False)
        fitted.fit(features[train], samples.codes[train], **old)
        if isinstance(fitted, Baseline):
            predicted[out], values = fitted.decide(features[out], **new)
        elif hasattr(fitted, "predict_proba"):
            values = fitted.predict_proba(features[out], **new)
            predicted[out] = values.argmax(axis=1)
        else:
            predicted[out] = fitted.predict(features[out])
            values = fitted.decision_function(features[out])
        scores[out] = np.c_[-values, values] if values.ndim == 1 else values
        if len(others):
            predict = fitted.relabeller(features[out], **new)
            for row, codes in enumerate(progress(others, f"Permutations, fold {fold + 1}")):
                relabelled[row, out] = predict(codes[train])
        return getattr(fitted, "best_params_", None) or getattr(fitted, "view_weights_", {})

    chosen = thread_map(test, range(folds.max() + 1), n_jobs, "Folds")
    return HeldOut(predicted, scores, chosen, relabelled)


def shuffled_labels(samples: Labelled, folds: Ints, n_shuffles: int, seed: int) -> Ints:
    """Return the true classes, then `n_shuffles` labellings that are as likely under no effect.

    Classes turn within a segment of a run. Failing that, samples or whole runs trade them within a
    group, or whole groups within a fold. Every fold thus keeps its share of each class: shuffles
    that upset the stratification would score below chance, and make the p-value too small.
    """
    rng, codes, groups = np.random.default_rng(seed), samples.codes, samples.groups
    odds: Floats = np.zeros((len(codes), codes.max() + 1))
    if samples.covariates is not None:
        odds = log_propensities(Covariates().fit_transform(samples.covariates), codes)
    if one_class_each(codes, groups):
        shuffles = exchanged(codes, groups, folds, odds, n_shuffles, rng)
    elif samples.epochs is None:
        shuffles = exchanged(codes, np.arange(len(codes)), groups, odds, n_shuffles, rng)
    elif one_class_each(codes, samples.epochs.runs):
        shuffles = exchanged(codes, samples.epochs.runs, groups, odds, n_shuffles, rng)
    else:
        segments = samples.epochs.in_order(samples.epochs.segments(codes))
        shuffles = rotated(codes, segments, odds, n_shuffles, rng)
    return np.vstack([codes, shuffles])
