"""A study as the rules see it: files, parameters and resources, looked up by wildcards."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import file_name
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.settings import paths_in, schema_of
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.simulation.settings import MODELS
from boldwarp.study.load import Settings, Study
from boldwarp.study.parts import Part, find_parts
from boldwarp.study.registry import method_packages, settings_class

Wildcards = Any
Resource = Callable[..., int]


class Plan:
    """Wildcards hold folder names (see `file_name`); paths are relative to the output folder."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.datasets = {file_name(name): settings for name, settings in study.datasets.items()}
        self.analyses = {file_name(name): settings for name, settings in study.analyses.items()}
        self.exhibits = {file_name(name): settings for name, settings in study.exhibits.items()}
        self.methods = sorted({settings["method"] for settings in self.analyses.values()})
        self.parts = cache(self._find_parts)

    # Wildcard constraints

    def using(self, *methods: str) -> str:
        """Match the analyses that use one of `methods`, or all of them."""
        return any_of(
            [name for name, s in self.analyses.items() if not methods or s["method"] in methods]
        )

    def sourced(self, *, simulated: bool) -> str:
        """Match the datasets that are simulated, or those that are read."""
        return any_of([n for n, s in self.datasets.items() if bool(s.get("simulate")) == simulated])

    # Analyses

    def settings(self, wildcards: Wildcards) -> Settings:
        """The analysis's own settings, and nothing else of the study."""
        return self.analyses[wildcards.analysis]

    def seed(self, wildcards: Wildcards) -> int:
        """The analysis's seed."""
        return derive_seed(self.study.seed, self.settings(wildcards)["method"])

    def dataset_of(self, wildcards: Wildcards) -> str:
        """The folder name of the analysis's dataset."""
        return file_name(self.settings(wildcards)["dataset"])

    def dataset_files(self, wildcards: Wildcards) -> list[str]:
        """Every preprocessed part of the analysis's dataset."""
        return self.part_files(self.dataset_of(wildcards))

    def truth_files(self, model: str) -> Callable[[Wildcards], list[str]]:
        """Return a look-up of the truth behind the analysis's dataset, if `model` simulated it."""

        def files(wildcards: Wildcards) -> list[str]:
            dataset = self.dataset_of(wildcards)
            if (self.datasets[dataset]["simulate"] or {}).get("model") != model:
                return []
            return [f"datasets/{dataset}/truth/{part}.nc" for part in self.parts(dataset)]

        return files

    def batch_files(self, wildcards: Wildcards) -> list[str]:
        """The batches of the analysis's replicates, each named by its first."""
        settings = self.settings(wildcards)
        starts = range(0, settings["replicates"], settings["batch_size"])
        return [f"{wildcards.analysis}/work/replicates-{start}.nc" for start in starts]

    def batch(self, wildcards: Wildcards) -> list[int]:
        """The replicates in one batch."""
        settings, start = self.settings(wildcards), int(wildcards.start)
        return list(range(start, min(start + settings["batch_size"], settings["replicates"])))

    def replicate_settings(self, wildcards: Wildcards) -> Settings:
        """The settings that one replicate depends on, so that adding others does not rerun it."""
        idle = ("replicates", "batch_size", "show_regions")
        return {key: value for key, value in self.settings(wildcards).items() if key not in idle}

    def setting_files(self, wildcards: Wildcards) -> list[str]:
        """The files that the analysis's settings name, such as an edge list."""
        settings = self.settings(wildcards)
        return list(paths_in(settings, schema_of(settings_class(settings["method"]))))

    def plotter(self, wildcards: Wildcards) -> str:
        """The module that draws the analysis's figures."""
        return f"{method_packages()[self.settings(wildcards)['method']]}.figures"

    def figure_note(self, wildcards: Wildcards) -> str:
        """The line that marks figures of data that are not the user's own."""
        if "dataset" not in self.settings(wildcards):
            return "Simulated data"
        return (self.datasets[self.dataset_of(wildcards)]["simulate"] or {}).get("note", "")

    # Datasets

    def part_files(self, dataset: str) -> list[str]:
        """Every preprocessed part of a dataset."""
        return [f"datasets/{dataset}/{part}.nc" for part in self.parts(dataset)]

    def part(self, wildcards: Wildcards) -> Part:
        """What one part reads, or how it is simulated."""
        return self.parts(wildcards.dataset)[wildcards.part]

    def stamps(self, wildcards: Wildcards) -> list[tuple[int, int]]:
        """Sizes and times of a part's files: Snakemake misses a swap for an older file."""
        return [(s.st_size, s.st_mtime_ns) for s in map(os.stat, self.part(wildcards).files)]

    def simulator(self, wildcards: Wildcards) -> str:
        """The module that simulates the dataset."""
        return f"boldwarp.simulation.{self.datasets[wildcards.dataset]['simulate']['model']}"

    def dataset_seed(self, wildcards: Wildcards) -> int:
        """The seed of a simulated dataset, the same for all of its parts."""
        return derive_seed(self.study.seed, "dataset", wildcards.dataset)

    def preprocessing(self, wildcards: Wildcards) -> Settings:
        """The dataset's settings that preprocessing reads."""
        known = schema_of(Preprocessing)["properties"]
        settings = self.datasets[wildcards.dataset]
        return {k: v for k, v in settings.items() if k in known}

    def _find_parts(self, dataset: str) -> dict[str, Part]:
        settings = self.datasets[dataset]
        if not (model := settings.get("simulate")):
            return find_parts(settings)
        counter = MODELS[model["model"]].parts
        # Without the count, so that adding a part leaves the others as they are.
        shared = {key: value for key, value in model.items() if key not in ("note", counter)}
        names = [f"{i + 1:03d}" for i in range(model[counter])] if counter else ["all"]
        return {name: Part([], {"settings": shared, "index": i}) for i, name in enumerate(names)}

    # The whole study

    def measured(self) -> list[str]:
        """The datasets that some analysis reads from files: those with quality and exclusions."""
        return [name for name in self._used() if not self.datasets[name].get("simulate")]

    def exhibit(self, wildcards: Wildcards) -> tuple[str, str]:
        """The folder of an exhibit's analysis, and the name of its figure or table there."""
        exhibit = self.exhibits[wildcards.exhibit]
        return file_name(exhibit["analysis"]), exhibit.get("figure") or exhibit["table"]

    def targets(self) -> list[str]:
        """The files of every stage, not just the last.

        Snakemake takes a missing intermediate file for finished work. After a failed rerun of an
        early stage, it would pass the old results of the later ones as up to date.
        """
        files = ["report.html", *self._exhibit_files()]
        for dataset in self._used():
            for part in self.parts(dataset):
                files += [f"datasets/{dataset}/raw/{part}.nc", f"datasets/{dataset}/{part}.nc"]
        stages = ("result.nc", "summary.json", "figures/captions.json")
        return files + [f"{analysis}/{file}" for analysis in self.analyses for file in stages]

    def _used(self) -> list[str]:
        return sorted({file_name(s["dataset"]) for s in self.analyses.values() if "dataset" in s})

    def _exhibit_files(self) -> list[str]:
        suffixes = {"figure": (".pdf", ".png"), "table": (".csv", ".tex"), "template": ("",)}
        return [
            f"exhibits/{name}{suffix}"
            for name, exhibit in self.exhibits.items()
            for key in exhibit
            for suffix in suffixes.get(key, ())
        ]

    def protect_inputs(self) -> None:
        """Refuse a study that keeps an input where the workflow writes."""
        owned = [self.study.output / folder for folder in ("datasets", "exhibits", *self.analyses)]
        prefixes = tuple(f"{folder}{os.sep}" for folder in owned)
        for dataset in self.datasets:
            for file in (file for part in self.parts(dataset).values() for file in part.files):
                if not Path(file).exists():
                    raise InputError(
                        f"{file} does not exist; paths are relative to the study file."
                    )
                if os.path.realpath(file).startswith(prefixes):
                    raise InputError(
                        f"{file} is an input, but sits where results are written; "
                        "move it, or choose another `output`."
                    )


def any_of(names: Iterable[str]) -> str:
    """Return a wildcard constraint that matches just these names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def memory(per_input_mb: float = 8, base: int = 1000) -> Resource:
    """Return `mem_mb` for a rule: it scales with the input's size, and doubles on each retry."""
    return _growing(base, per_input_mb)


def minutes(per_input_mb: float = 0.05, base: int = 10) -> Resource:
    """Return `runtime` for a rule: it scales with the input's size, and doubles on each retry."""
    return _growing(base, per_input_mb)


def _growing(base: int, per_input_mb: float) -> Resource:
    def amount(wildcards: Wildcards, input: Any, attempt: int) -> int:
        # Not `input.size_mb`, which starts an event loop each time: a fifth of a cohort's dry run.
        size_mb = sum(map(os.path.getsize, input)) / 2**20
        return round((base + per_input_mb * size_mb) * 2 ** (attempt - 1))

    return amount
