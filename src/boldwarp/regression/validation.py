"""Cross-validation of a regressor beside its baselines, with intervals."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GroupKFold

from boldwarp._utils.parallel import progress
from boldwarp._utils.validation import Floats, Ints
from boldwarp.regression.estimator import ElasticRegressor

_RESAMPLES = 2000


def held_out_predictions(
    model: ElasticRegressor, curves: Floats, values: Floats, groups: Ints, folds: int, seed: int
) -> pd.DataFrame:
    """Return each curve's fold, and its prediction by each model and by the "mean" of the others.

    Registration, and the choice among models, are redone within each fold.
    """
    splitter = GroupKFold(min(folds, groups.max() + 1), shuffle=True, random_state=seed % 2**32)
    tables = []
    splits = list(splitter.split(curves, values, groups))
    for fold, (train, test) in enumerate(progress(splits, "Folds"), 1):
        fit = clone(model).fit(curves[train], values[train], groups[train])
        each = fit.predict_each(curves[test]) | {"mean": values[train].mean(), "fold": fold}
        tables.append(pd.DataFrame(each, test))
    return pd.concat(tables).sort_index()


def error_table(predictions: pd.DataFrame, values: Floats, groups: Ints, seed: int) -> pd.DataFrame:
    """Return each model's RMSE, and the share of the mean's squared error that it removes.

    The 95% intervals resample whole `groups` (0, 1, ...).
    """
    squares = (predictions.sub(values, axis=0) ** 2).assign(n=1).groupby(groups).sum()
    n_groups, rng = len(squares), np.random.default_rng(seed)
    counts = rng.multinomial(n_groups, np.full(n_groups, 1 / n_groups), _RESAMPLES)
    sums = np.vstack([np.ones(n_groups), counts]) @ squares.to_numpy()
    errors = sums[:, :-1] / sums[:, -1:]
    explained = 1 - errors / (errors[:, predictions.columns == "mean"] + 1e-300)
    table = pd.DataFrame({"model": predictions.columns})
    for name, draws in {"rmse": np.sqrt(errors), "explained": explained}.items():
        table[name] = draws[0]
        table[f"{name}_lower"], table[f"{name}_upper"] = np.quantile(draws, [0.025, 0.975], axis=0)
    return table
