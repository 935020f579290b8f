"""The one path from settings to numbers, which the workflow's jobs and a notebook both take."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from boldwarp._utils.errors import InputError
from boldwarp._utils.seeds import derive_seed
from boldwarp.data.dataset import Dataset, Layout
from boldwarp.data.result import Result
from boldwarp.methods.references import cited
from boldwarp.study.registry import has_module, method_module, method_settings

Entry = Mapping[str, Any]  # an entry under `analyses`, resolved


def problems(layout: Layout, entry: Entry) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    if has_module(entry["method"], "checks"):
        checks = method_module(entry["method"], "checks")
        try:
            yield from checks.problems(layout, method_settings(entry))
        except InputError as error:
            yield str(error)


def compute(data: Dataset | None, entry: Entry, seed: int, n_jobs: int | None) -> Result:
    """Return an analysis's numbers, for the study's `seed`."""
    if data is not None and (faults := list(problems(data, entry))):
        raise InputError("\n".join(faults))
    analyse = method_module(entry["method"], "analysis").analyse
    return analyse(data, method_settings(entry), derive_seed(seed, entry["method"]), n_jobs)


def describe(result: Result, entry: Entry) -> Result:
    """Return `result` with its sentences. They come from its numbers alone, without a new fit."""
    if has_module(entry["method"], "findings"):
        findings = method_module(entry["method"], "findings")
        if hasattr(findings, "describe"):
            result = findings.describe(result, method_settings(entry))
    return replace(result, references=cited(result.methods))
