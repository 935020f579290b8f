"""The one path from settings to numbers, which the workflow's jobs and a notebook both take.

A method's analysis.py has `analyse(dataset, settings, seed, n_jobs)`. One with a `split` has
`gather(pieces, settings, seed, n_jobs)` and either `analyse_part(part, settings, seed, n_jobs)` or
`analyse_piece(dataset, settings, seed, indices)`; it needs `analyse` only if that is faster. Each
of them, and `problems`, is also given those of `EXTRAS` that it takes as keyword-only arguments.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from inspect import getfullargspec
from typing import Any

from threadpoolctl import threadpool_limits

from boldwarp._utils.errors import InputError
from boldwarp._utils.seeds import derive_seed
from boldwarp.data.dataset import Dataset, Layout
from boldwarp.data.joining import concatenate
from boldwarp.data.result import Result
from boldwarp.methods.references import cited
from boldwarp.study import registry

Entry = Mapping[str, Any]  # an entry under `analyses`, resolved

# Each is None where there is no such thing, as in a notebook for the last four.
EXTRAS = {
    "dataset": "all parts joined, for a `gather` of chains or replicates",
    "inputs": "the results of the analyses that the settings name, by those names",
    "source": "the dataset's entry in the study",
    "truth": "what the simulator planted, for the papers' studies alone",
    "checkpoints": "a folder that outlives a killed job, for as long as nothing changes",
    "folder": "where to write files that belong beside the result",
}


def problems(layout: Layout, entry: Entry, **extras: Any) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    if registry.has_module(entry["method"], "checks"):
        check = registry.method_module(entry["method"], "checks").problems
        try:
            yield from _call(check, extras, layout, registry.method_settings(entry))
        except InputError as error:
            yield str(error)


def compute(
    data: Dataset | None, entry: Entry, seed: int, n_jobs: int | None, **extras: Any
) -> Result:
    """Return an analysis's numbers, for the study's `seed`."""
    _check(data, entry, extras)
    if absent := set(registry.named_in(entry, "analysis")) - set(extras.get("inputs") or ()):
        raise InputError(f"{min(absent)!r} is only a name; give that analysis's result itself.")
    if hook(entry, "analyse"):
        return _run("analyse", data, entry, seed, n_jobs, extras)
    split = registry.settings_class(entry["method"]).split
    if split and split.over == "parts":
        pieces = [_run("analyse_part", data, entry, seed, n_jobs, extras)]
    else:
        ranges = registry.pieces(entry)
        pieces = [_run("analyse_piece", data, entry, seed, own, extras) for own in ranges]
    return gather(pieces, entry, seed, n_jobs, dataset=data, **extras)


def compute_part(part: Dataset, entry: Entry, seed: int, n_jobs: int | None, **extras: Any) -> Any:
    """Return what `gather` needs of one part of the dataset."""
    return _run("analyse_part", part, entry, seed, n_jobs, extras)


def compute_piece(
    data: Dataset | None, entry: Entry, seed: int, indices: range, **extras: Any
) -> Any:
    """Return what `gather` needs of some chains or replicates."""
    _check(data, entry, extras)
    return _run("analyse_piece", data, entry, seed, indices, extras)


def gather(
    pieces: Sequence[Any], entry: Entry, seed: int, n_jobs: int | None, **extras: Any
) -> Result:
    """Return the numbers of a split analysis. `pieces` may read a file each time it is indexed."""
    return _run("gather", pieces, entry, seed, n_jobs, extras)


def describe(result: Result, entry: Entry) -> Result:
    """Return `result` with its sentences. They come from its numbers alone, without a new fit."""
    if registry.has_module(entry["method"], "findings"):
        findings = registry.method_module(entry["method"], "findings")
        result = findings.describe(result, registry.method_settings(entry))
    return replace(result, references=cited(result.methods))


def join(parts: Sequence[Dataset], entry: Entry) -> Dataset:
    """Return a dataset's parts as one, in the method's own way if it has a `join`."""
    return (hook(entry, "join") or concatenate)(parts)


def hook(entry: Entry, name: str) -> Callable[..., Any] | None:
    """Return the function `name` of the method's analysis.py, if it has one."""
    return getattr(registry.method_module(entry["method"], "analysis"), name, None)


def extras_of(function: Any) -> list[str]:
    """Return which of `EXTRAS` a method's function takes."""
    return [name for name in getfullargspec(function).kwonlyargs if name in EXTRAS]


def named_results(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Result]]:
    """Return `settings` with a name for each `Result` in them, and the results by those names."""
    inputs: dict[str, Result] = {}

    def named(value: Any) -> Any:
        if isinstance(value, Result):
            inputs[name := f"result {len(inputs) + 1}"] = value
            return name
        return [named(item) for item in value] if isinstance(value, list) else value

    return {key: named(value) for key, value in settings.items()}, inputs


def _check(data: Dataset | None, entry: Entry, extras: Mapping[str, Any]) -> None:
    if data is not None and (faults := list(problems(data, entry, **extras))):
        raise InputError("\n".join(faults))


def _run(name: str, data: Any, entry: Entry, seed: int, last: Any, extras: Entry) -> Any:
    settings, own_seed = registry.method_settings(entry), derive_seed(seed, entry["method"])
    if not settings.reads_offsets:
        data, joined = (
            given.on_common_clock() if isinstance(given, Dataset) else given
            for given in (data, extras.get("dataset"))
        )
        extras = {**extras, "dataset": joined}
    function = hook(entry, name)
    # As in a job: BLAS's sums depend on its threads, and on small matrices these only spin.
    with threadpool_limits(1, "blas"):
        return _call(function, extras, data, settings, own_seed, last)


def _call(function: Any, extras: Mapping[str, Any], *arguments: Any) -> Any:
    return function(*arguments, **{name: extras.get(name) for name in extras_of(function)})
