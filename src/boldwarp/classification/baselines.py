"""The simple classifiers that any other has to beat: plain features, and scikit-learn."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectPercentile, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import linear_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from boldwarp._utils.validation import Floats, Ints
from boldwarp.classification.base import completed, mean_curves
from boldwarp.classification.features import Cycle
from boldwarp.data.dataset import Dataset
from boldwarp.stats.design import response

_PEAK_PAIRS = 5  # the smoothing before peak-to-peak heights are measured


def baselines(dataset: Dataset, cycles: float) -> Iterator[tuple[str, Any, Floats]]:
    """Yield each baseline's name, its unfitted estimator and its features, a row per sample."""
    curves = np.asarray(dataset.curves, float)
    curves = completed(curves, dataset.time, mean_curves(curves, dataset.time))
    n, regions = len(curves), list(dataset.regions.values())
    means = np.stack([curves[:, sites].mean(axis=1) for sites in regions], axis=1)
    # One region's mean says little, so without an atlas the summaries are of every site.
    units = means if len(regions) > 1 else curves
    cycle = Cycle.of(units, [], cycles, _PEAK_PAIRS, 51)
    heights = np.ptp(cycle.coefficients @ cycle.basis(cycle.grid), axis=2)

    def scaled(*steps: Any) -> Any:
        return make_pipeline(StandardScaler(), *steps)

    # As a function, the linear kernel is one matrix product rather than a loop in libsvm.
    anova = SelectPercentile(_f_scores, percentile=20)
    yield "voxel SVM", scaled(SVC(kernel=linear_kernel)), curves.reshape(n, -1)
    yield "voxel SVM, ANOVA", scaled(anova, SVC(kernel=linear_kernel)), curves.reshape(n, -1)
    radial = make_pipeline(StandardScaler(with_std=False), SVC(C=10))
    yield "region-mean RBF SVM", radial, means.reshape(n, -1)
    yield "peak-to-peak", scaled(LogisticRegression(max_iter=1000)), heights
    if (regressors := _regressors(dataset)) is not None:
        design = np.concatenate([regressors, np.ones((n, 1, dataset.time.size))], axis=1)
        betas = (units @ np.linalg.pinv(design))[..., :-1]
        yield "GLM betas", scaled(LogisticRegression(max_iter=1000)), betas.reshape(n, -1)


def _f_scores(features: Floats, codes: Ints) -> Floats:
    scores, varies = np.zeros(features.shape[1]), np.ptp(features, axis=0) > 0
    scores[varies] = f_classif(features[:, varies], codes)[0]
    return scores


def _regressors(dataset: Dataset) -> Floats | None:
    """The expected responses, (n_samples, n_regressors, n_times), where the events are known."""
    samples, events = dataset.samples, dataset.events
    if events is None or not set(samples["sample"]) <= set(events["sample"]):
        if not {"onset", "duration"} <= set(samples):
            return None
        epoch = response(dataset.time, 0.0, samples["duration"].fillna(0).median())
        return np.tile(epoch, (len(samples), 1, 1))
    events = events[events["sample"].isin(samples["sample"])].fillna({"duration": 0.0})
    kinds = events["trial_type"].astype(str)
    # If samples differ in their kinds of event, a regressor for each kind would give labels away.
    shared = (kinds.groupby(events["sample"]).nunique() == kinds.nunique()).all()
    onsets, durations = events["onset"].to_numpy(), events["duration"].to_numpy()
    if not shared:
        kinds = pd.Series("any", kinds.index)
    rows = events.groupby([events["sample"], kinds]).indices
    return np.array(
        [
            [
                response(dataset.time, onsets[rows[sample, kind]], durations[rows[sample, kind]])
                for kind in kinds.unique()
            ]
            for sample in samples["sample"]
        ]
    )
