"""Everything that is wrong with a study's data, at once, and what will run on how much of it."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from boldwarp._utils.errors import InputError
from boldwarp._utils.settings import paths_in, schema_of
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.simulation.settings import MODELS
from boldwarp.study.folder import clashes
from boldwarp.study.load import Settings, Study
from boldwarp.study.parts import READS, find_parts, source_of
from boldwarp.study.plan import Plan
from boldwarp.study.registry import settings_class
from boldwarp.study.settings import DatasetSettings

if TYPE_CHECKING:
    from boldwarp.data.dataset import Layout

MOST_SHOWN = 20  # problems per dataset: a cohort can repeat one mistake a thousand times
_MOST_SIMULATED = 20_000_000  # values, which take a few seconds


def check_study(study: Study, *, thorough: bool = True) -> tuple[list[str], list[str]]:
    """Return the study's problems and its plan, each a list of lines. No scan is read in full.

    If `thorough`, quick simulations are made, to check their analyses against them. A run can spare
    that, as each job checks its own data, unless a job sees only a part of them.
    """
    problems, plan, layouts = [], [], {}
    used = {settings.get("dataset") for settings in study.analyses.values()}
    simulated = {e.get("dataset") for e in study.analyses.values() if thorough or _by_parts(e)}
    for name, settings in study.datasets.items():
        faults: list[str] = []
        try:
            layouts[name], lines = _check_dataset(settings, faults)
            if name in simulated and not faults:
                layouts[name] = layouts[name] or _simulated(settings, study.seed, name)
            unused = "" if name in used else " (no analysis uses it)"
            plan += [f"Dataset {name}: {line}{unused}" for line in lines[:1]]
            plan += [f"  {line}" for line in lines[1:]]
        except InputError as error:
            faults.append(str(error))
        faults = list(dict.fromkeys(faults))
        if len(faults) > MOST_SHOWN:
            faults[MOST_SHOWN:] = [f"and {len(faults) - MOST_SHOWN:,} more problems."]
        problems += [f"datasets.{name}: {fault}" for fault in faults]
    for name, settings in study.analyses.items():
        dataset = settings.get("dataset")
        faults = list(_check_analysis(settings, layouts.get(dataset or ""), study))
        problems += [f"analyses.{name}: {fault}" for fault in faults]
        plan.append(f"Analysis {name}: {settings['method']}{f' on {dataset}' if dataset else ''}")
    for name, exhibit in study.exhibits.items():
        if (template := exhibit.get("template")) and not _exists(template):
            problems.append(f"exhibits.{name}: {_absence(template)}")
    return problems or clashes(Plan(study)), plan


def file_problems(settings: Settings) -> list[str]:
    """Return what is wrong with a dataset's entry before any of its files is opened."""
    return [*_idle_settings(settings, source_of(settings)), *map(_absence, _absent_files(settings))]


def _absent_files(settings: Settings) -> list[str]:
    named = paths_in(settings, schema_of(DatasetSettings))
    return [path for path in named if not _exists(path) and os.path.basename(path) != "fsaverage5"]


def _check_dataset(settings: Settings, faults: list[str]) -> tuple["Layout | None", list[str]]:
    source = source_of(settings)
    faults += file_problems(settings)
    if source == "simulate":
        return None, [f"simulated, with the model {settings['simulate']['model']}"]
    if _absent_files(settings):
        return None, []
    try:
        parts = find_parts(settings)
    except InputError as error:  # a missing label must not hide what is wrong with the scans
        faults.append(str(error))
        parts = find_parts(settings, labels=False)
    if absent := [file for part in parts.values() for file in part.files if not _exists(file)]:
        faults += map(_absence, absent)
        return None, []
    from boldwarp.study.outline import outline  # a study without files of its own needs no pandas

    return outline(settings, [part.spec for part in parts.values()], faults)


def _by_parts(entry: Settings) -> bool:
    split = settings_class(entry["method"]).split
    return split is not None and split.over == "parts"


def _simulated(settings: Settings, seed: int, name: str) -> "Layout | None":
    model = settings["simulate"]
    if not model or MODELS[model["model"]].of(model).values() > _MOST_SIMULATED:
        return None
    from boldwarp.study.notebook import read

    return read(seed=seed, name=name, **settings).without_curves()


def _idle_settings(settings: Settings, source: str) -> Iterator[str]:
    """A setting that its source never reads would be ignored without a word."""
    for key, schema in schema_of(DatasetSettings)["properties"].items():
        used = (
            key == source or key in READS[source] or key in schema_of(Preprocessing)["properties"]
        )
        if not used and settings[key] != _default(schema):
            users = " or ".join(f"`{name}`" for name, keys in READS.items() if key in keys)
            yield f"`{key}` does nothing for `{source}`; it goes with {users}."


def _default(schema: dict[str, Any]) -> Any:
    nested = {key: _default(inner) for key, inner in schema.get("properties", {}).items()}
    return nested or schema["default"]


def _check_analysis(settings: Settings, layout: "Layout | None", study: Study) -> Iterator[str]:
    schema = schema_of(settings_class(settings["method"]))
    absent = [path for path in paths_in(settings, schema) if not _exists(path)]
    yield from map(_absence, absent)
    if layout is not None and not absent:
        from boldwarp.study.engine import (
            problems,  # a study without data of its own needs no pandas
        )

        yield from problems(layout, settings, source=study.datasets[settings["dataset"]])


def _exists(path: str) -> bool:
    return os.access(path, os.R_OK)


def _absence(path: str) -> str:
    if os.path.islink(path):
        return f"{path} is a link to nothing; fetch the file (with DataLad: `datalad get`)."
    if os.path.exists(path):
        return f"{path} may not be read; change its permissions."
    return f"{path} does not exist; paths are relative to the file that names them."
