"""`method: regress`: a number from curves, cross-validated, with its coefficient functions."""

import numpy as np
import pandas as pd

from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.methods.curve_sets import band_table, curve_set, registration_of
from boldwarp.methods.regress.checks import subjects
from boldwarp.methods.regress.settings import Settings
from boldwarp.regression.estimator import ElasticRegressor
from boldwarp.regression.validation import error_table, held_out_predictions


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return held-out predictions, each model's error, and the coefficients fitted to all."""
    found = curve_set(dataset, len(dataset.samples) > 1)
    table = subjects(dataset).iloc[found.samples if found.sites is None else found.sites]
    known = table[settings.target].notna().to_numpy()
    table, curves = table[known], found.curves[known]
    values = pd.to_numeric(table[settings.target]).to_numpy(float)
    groups = pd.factorize(table.get("group", table.index))[0]
    alone = groups < 0  # a sample of no stated group is a group of its own
    groups[alone] = groups.max() + 1 + np.arange(alone.sum())

    registration = registration_of(dataset, settings, seed, n_jobs)
    model = ElasticRegressor(settings.variation, linear=settings.linear, registration=registration)
    predictions = held_out_predictions(model, curves, values, groups, settings.folds, seed)
    errors = error_table(predictions.drop(columns="fold"), values, groups, seed)
    model.fit(curves, values, groups)
    part = "unaligned" if model.line_kind_ == "unaligned" else "amplitude"
    bands = {part: model.coef_band_, "phase": model.phase_coef_band_}
    chosen = errors.set_index("model").loc["chosen"]
    summary = {
        "n_curves": len(curves),
        "n_groups": int(groups.max() + 1),
        "n_without_target": int((~known).sum()),
        "n_folds": int(predictions["fold"].max()),
        "variation": model.kind_,
        "linear": model.linear_,
        "derivative": model.derivative_,
        "warped": model.warped_,
        "target": settings.target,
    }
    whose = found.index[known].reset_index(drop=True).assign(observed=values)
    tables = {
        "errors": errors,
        "predictions": whose.join(predictions.rename(columns={"chosen": "predicted"})),
        "coefficients": band_table(dataset, bands),
    }
    return Result(summary=summary | chosen.to_dict(), tables=tables, layout=dataset)
