"""A study's entries as Python calls, with the same settings, checks and numbers."""

from typing import Any

from boldwarp.data.dataset import Dataset, concatenate
from boldwarp.data.result import Result
from boldwarp.study import engine
from boldwarp.study.load import resolve_analysis, resolve_dataset


def read(**settings: Any) -> Dataset:
    """Return an entry under `datasets`, read and preprocessed."""
    from boldwarp.io.read import read_part
    from boldwarp.preprocessing.settings import Preprocessing
    from boldwarp.preprocessing.steps import preprocess
    from boldwarp.study.parts import find_parts

    entry = resolve_dataset(settings)
    parts, steps = find_parts(entry).values(), Preprocessing.of(entry)
    return concatenate([preprocess(read_part(part.spec), steps) for part in parts])


def analyse(
    data: Dataset | None, method: str, *, seed: int = 1, n_jobs: int | None = None, **settings: Any
) -> Result:
    """Return the result of an entry under `analyses`: a study's numbers for that `seed`."""
    settings, inputs = engine.named_results(settings)
    entry = resolve_analysis(settings | {"method": method})
    return engine.describe(engine.compute(data, entry, seed, n_jobs, inputs=inputs), entry)
