"""Which samples are fitted together, and whether the settings fit the data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from boldwarp._utils.errors import suggestion
from boldwarp._utils.validation import Ints
from boldwarp.data.dataset import Layout
from boldwarp.methods.latency.settings import GroupSettings, Settings


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    if layout.time_unit not in ("s", None):
        yield (
            f"latency needs time in seconds, but it is in units of {layout.time_unit}; give `tr`, "
            "or use `method: register`."
        )
    if layout.time_zero != "start":
        yield "latency fits whole runs; give it a dataset without `epochs` or `period`."
    follows = settings.regressor is not None or settings.regressor_column is not None
    if sum([settings.period is not None, follows, settings.reference == "signal"]) > 1:
        yield "Sites are timed against one of `period`, `regressor` and `reference`; keep one."
    if not follows and (settings.regressor_rate or settings.regressor_start):
        yield "regressor_rate and regressor_start need a `regressor`."
    if any(len(set(pair)) != 2 or len(pair) != 2 for pair in settings.differences or []):
        yield "differences: each entry is a pair of conditions, such as [[audio, video]]."
    if subjects(layout.samples).nunique() > 1 or settings.covariates:
        yield from absent_columns(layout.samples, settings)


def absent_columns(samples: pd.DataFrame, settings: GroupSettings) -> Iterator[str]:
    """Yield a message for each column of a group's design that is not there, or has gaps."""
    named = [("covariates", name) for name in settings.covariates]
    if settings.label in samples or settings.label not in (None, "label"):
        named.append(("label", str(settings.label)))
    for key, name in named:
        if name not in samples:
            yield f"{key}: there is no column {name!r}; {suggestion(name, samples.columns)}"
        elif (missing := samples["sample"][samples[name].isna()]).size:
            yield (
                f"{key}: {name!r} is missing for {missing.iloc[0]!r}; fill it in, or `exclude` it."
            )


def subjects(samples: pd.DataFrame) -> pd.Series:
    """Return whose each sample is. Without a column to say so, each is another subject's."""
    return samples[next(c for c in ("subject", "group", "sample") if c in samples)].astype(str)


def fitted_together(samples: pd.DataFrame, label: str | None) -> dict[str, Ints]:
    """Return the runs of each fit, by its name: a subject's, or those with one label of several."""
    names = subjects(samples)
    if label in samples:
        several = samples[label].groupby(names).transform("nunique") > 1
        names = names.where(~several, names + " " + samples[label].astype(str))
    return {name: np.flatnonzero(names == name) for name in names.unique()}
