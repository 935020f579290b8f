"""The sentences of `method: regress`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from boldwarp.data.result import Result
from boldwarp.methods.regress.settings import Settings

_SOURCES = {
    "unaligned": "the unaligned curves",
    "amplitude": "the aligned curves",
    "phase": "the curves' timing",
    "joint": "the aligned curves and their timing",
}
_MOST_STRETCHES = 4
_CLEAR = 3 / (2 * 1.96)  # three standard errors, in widths of the band


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its findings, warnings and methods."""
    summary, warnings = result.summary, []
    if left := summary["n_without_target"]:
        warnings.append(f"{left:,} curves have no {settings.target}, and were left out.")
    grouped = summary["n_groups"] < summary["n_curves"]
    methods = (
        "The curves were registered elastically (Srivastava et al., 2011). Linear models with "
        "smooth coefficient functions, and Matérn kernels on the curves and their first two "
        "derivatives, were fitted as Gaussian processes and chosen by restricted likelihood "
        f"(Rasmussen and Williams, 2006). Errors come from {summary['n_folds']}-fold "
        f"cross-validation{' over groups' * grouped}, with registration and the choice of model "
        "repeated in each fold, and their intervals from a bootstrap of the held-out errors."
    )
    findings = list(_findings(result, settings.target))
    return replace(result, findings=findings, warnings=warnings, methods=methods)


def _findings(result: Result, target: str) -> Iterator[str]:
    summary, errors = result.summary, result.tables["errors"].set_index("model")
    chosen, rmse = errors.loc["chosen"], errors["rmse"]
    error = (
        f"a root mean square error of {chosen.rmse:.3g} (95% interval {chosen.rmse_lower:.3g} to "
        f"{chosen.rmse_upper:.3g}) in {summary['n_curves']:,} held-out curves"
    )
    if chosen.explained_lower <= 0:
        yield (
            f"Cannot tell whether the curves predict {target}: they give {error}, and always "
            f"guessing the mean gives {rmse['mean']:.3g}."
        )
        return
    yield (
        f"The curves predict {target} with {error}, which explains {chosen.explained:.1%} of its "
        f"variance. Always guessing the mean gives {rmse['mean']:.3g}, and ridge regression on the "
        f"unaligned curves {rmse['ridge']:.3g}."
    )
    order = ("", "the slopes of ", "the second derivatives of ")[summary["derivative"]]
    form = "linear" if summary["linear"] else "nonlinear"
    alone = (
        f"Amplitude alone gives {rmse['amplitude']:.3g}, and phase alone {rmse['phase']:.3g}."
        if summary["warped"]
        else "Cannot tell what phase adds: no timing stood out from the noise."
    )
    source = order + _SOURCES[summary["variation"]]
    yield f"Fitted to all curves, the model is {form} in {source}. {alone}"
    if errors.loc["linear", "explained_lower"] > 0:
        assert result.layout is not None
        stretches = _stretches(result.tables["coefficients"])
        lead = f"In the linear model (error {rmse['linear']:.3g}),"
        if stretches:
            listed = "; ".join(stretches[:_MOST_STRETCHES])
            more = f"; and {len(stretches) - _MOST_STRETCHES} more stretches"
            yield (
                f"{lead} {target} goes with {listed}{more * (len(stretches) > _MOST_STRETCHES)} "
                f"({result.layout.time_label}; where the pointwise 95% band excludes zero)."
            )
        else:
            yield f"{lead} cannot tell which times matter: no coefficient is clear of zero."


def _stretches(table: pd.DataFrame) -> list[str]:
    """Words for the stretches of time whose band excludes zero, the clearest first."""
    table = table.assign(
        sign=(table["lower"] > 0).astype(int) - (table["upper"] < 0),
        clarity=table["center"].abs() / (table["upper"] - table["lower"]),
    )
    keys = table[["part", "site", "sign"]].fillna("")
    found = []
    for _, run in table.groupby((keys != keys.shift()).any(axis=1).cumsum()):
        first = run.iloc[0]
        # A pointwise band excludes zero here and there by chance, so a stretch must do more.
        if run["clarity"].max() > _CLEAR:
            words = ("earlier", "later") if first["part"] == "phase" else ("lower", "higher")
            what = (
                "timing" if first["part"] == "phase" else keys.loc[run.index[0], "site"] or "values"
            )
            start, end = (f"{time:.4g}" for time in run["time"].iloc[[0, -1]])
            span = f"at {start}" if start == end else f"from {start} to {end}"
            found.append((np.sum(run["clarity"]), f"{words[int(first['sign'] > 0)]} {what} {span}"))
    return [words for _, words in sorted(found, reverse=True)]
