"""A study's entries as Python calls, with the same settings, checks and numbers."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.files import file_name
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.settings import schema_of
from boldwarp._utils.validation import count, number
from boldwarp.data.arrays import from_curves
from boldwarp.data.dataset import Dataset
from boldwarp.data.joining import concatenate
from boldwarp.data.result import Result
from boldwarp.preprocessing.confounds import idle_patterns
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.simulation.parts import simulate_part
from boldwarp.simulation.settings import MODELS
from boldwarp.study import engine
from boldwarp.study.load import resolve_analysis, resolve_dataset
from boldwarp.study.registry import settings_class


def read(*, seed: int = 1, name: str = "data", **settings: Any) -> Dataset:
    """Return an entry under a study's `datasets`, read and preprocessed.

    `settings` are the entry's keys, such as `curves="table.csv"` or `bold="func.nii.gz", tr=2`.
    Simulated data depend on the study's `seed` and on the entry's `name`.

    >>> read(simulate={"model": "curves", "curves": 5, "points": 21}).curves.shape
    (1, 5, 21)
    """
    from boldwarp.io.read import read_part
    from boldwarp.study.check import file_problems
    from boldwarp.study.parts import find_parts

    entry = resolve_dataset(settings)
    if faults := file_problems(entry):
        raise InputError("\n".join(faults))
    if model := entry["simulate"]:
        counter, own_seed = (
            MODELS[model["model"]].parts,
            derive_seed(seed, "dataset", file_name(name)),
        )
        indices = range(model[counter] if counter else 1)
        parts = (simulate_part(model, own_seed, index)[0] for index in indices)
    else:
        parts = (read_part(part.spec) for part in find_parts(entry).values())
    steps, done, confounds = Preprocessing.of(entry), [], list[str]()
    for part in parts:
        confounds += [] if part.confounds is None else list(part.confounds)
        done.append(preprocess(part, steps))
    if faults := idle_patterns(confounds, steps.confounds):
        raise InputError("\n".join(faults))
    return concatenate(done)


def as_dataset(
    curves: Any,
    time: Any = None,
    *,
    sites: Any = None,
    samples: Any = None,
    events: Any = None,
    tr: float | None = None,
    **preprocessing: Any,
) -> Dataset:
    """Return curves held in Python as a dataset for `analyse`.

    Parameters
    ----------
    curves : an array, DataFrame or DataArray with time last, or a list of curves of any lengths.
        NaN is missing. Three axes are (samples, sites, times). Rows of two axes are the sites of
        one sample or, if `samples` describes them, samples of one site.
    time : numbers or dates, or a list of them for each curve. By default the curves' own labels,
        or else an even grid on [0, 1].
    sites, samples : a DataFrame or dict of columns, such as region, x, y and z, or label, group and
        covariates. A flat list gives names or, if it repeats itself, regions or labels.
    events : a table with onset, duration and trial_type; and sample, unless all share them.
    tr : seconds between points, in place of `time`. It marks the curves as fMRI.
    preprocessing : a dataset's steps, such as `scale="zscore"` or `epochs={"length": 20}`.

    >>> as_dataset(np.ones((4, 10)), samples={"label": ["a", "b", "a", "b"]}).curves.shape
    (4, 1, 10)
    """
    known = schema_of(Preprocessing)["properties"]
    for key in preprocessing.keys() - known:
        raise InputError(f"as_dataset has no argument {key!r}; {suggestion(key, known)}")
    if tr is not None and time is not None:
        raise InputError("Both `time` and `tr` are given; drop one.")
    data = curves if isinstance(curves, Dataset) else from_curves(curves, time, sites, samples)
    if tr is not None:
        seconds = number(tr, "tr", 1e-9) * np.arange(len(data.time))
        clock: dict[str, Any] = {"time_label": "time (s)", "time_unit": "s", "time_origin": None}
        data = replace(data, time=seconds, modality="bold", **clock)
    if events is not None:
        data = replace(data, events=_events(pd.DataFrame(events), data.samples["sample"]))
    return preprocess(data, Preprocessing.of(resolve_dataset(preprocessing)))


def analyse(
    data: Any, method: str, *, seed: int = 1, n_jobs: int | None = None, **settings: Any
) -> Result:
    """Return the result of an entry under a study's `analyses`, with its numbers for that `seed`.

    `data` comes from `read` or `as_dataset`, or is anything that the latter takes; it is None for
    a paper's study that makes its own. `settings` are the entry's keys. `n_jobs` is a number of
    threads, -1 for all, and changes no number.
    """
    settings, inputs = engine.named_results(settings)
    entry = resolve_analysis(settings | {"method": method})
    if settings_class(entry["method"]).needs_dataset != (data is not None):
        wanted = "needs data, from bw.read" if data is None else "takes no dataset; give None"
        raise InputError(f"{entry['method']} {wanted}.")
    if data is not None and not isinstance(data, Dataset):
        data = as_dataset(data)
    seed = count(seed, "seed", -(2**53))
    result = engine.describe(engine.compute(data, entry, seed, n_jobs, inputs=inputs), entry)
    return replace(result, settings=entry, seed=seed)


def _events(table: pd.DataFrame, samples: pd.Series) -> pd.DataFrame:
    if "onset" not in table:
        raise InputError(f"events has no column 'onset'; {suggestion('onset', table.columns)}")
    table = table.assign(
        onset=pd.to_numeric(table["onset"], errors="coerce"),
        duration=table.get("duration", 0.0),
        trial_type=table.get("trial_type", "event"),
    )
    if (unknown := table.index[~np.isfinite(table["onset"])]).size:
        raise InputError(f"events: the onset in row {unknown[0]} is not a number; correct it.")
    if "sample" not in table:
        return samples.to_frame().merge(table, how="cross")
    if (strangers := table["sample"][~table["sample"].isin(samples)]).size:
        name = strangers.iloc[0]
        raise InputError(f"events: there is no sample {name!r}; {suggestion(name, samples)}")
    return table.reset_index(drop=True)
