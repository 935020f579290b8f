"""A study as a graph of steps, gathered into the jobs of the workflow's rules."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import file_name
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.settings import schema_of
from boldwarp.methods.base import Cost
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.simulation.settings import MODELS
from boldwarp.study import registry
from boldwarp.study.load import Settings, Study
from boldwarp.study.location import RECORDS
from boldwarp.study.parts import find_parts
from boldwarp.study.steps import Job, Step, batches, unpacked_mb

# The rules that every study shares. A method's own are in its settings.
COSTS = {
    "read": Cost(memory_per_mb=8),
    "simulate": Cost(memory=2000, memory_per_mb=20),
    "preprocess": Cost(memory_per_mb=10),
    "quality": Cost(),
    "tables": Cost(memory_per_mb=4),
    "figures": Cost(threads=2, memory=1500, memory_per_mb=4),
    "figure_exhibit": Cost(),
    "table_exhibit": Cost(),
    "text_exhibit": Cost(),
    "report": Cost(),
}
LOCAL_RULES = {"quality", "figure_exhibit", "table_exhibit", "text_exhibit", "report"}


@dataclass
class Rule:
    """`output` is a pattern of the wildcard `name`, and `jobs` has a job for each of its values."""

    output: str
    cost: Cost
    jobs: dict[str, Job] = field(default_factory=dict)


class Plan:
    """Every step of a study, each after those that it needs. Names are those of folders."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.rules: dict[str, Rule] = {}
        self.job_of: dict[Step, Job] = {}
        self.numbers: dict[str, Step] = {}
        self.tables: dict[str, Step] = {}
        self.figures: dict[str, Step] = {}
        self.quality: dict[str, Step] = {}
        self._raw: dict[str, dict[str, Step]] = {}
        self._parts: dict[str, dict[str, Step]] = {}
        for name in dict.fromkeys(s["dataset"] for s in study.analyses.values() if "dataset" in s):
            self._add_dataset(name)
        inputs = {n: registry.named_in(entry, "analysis") for n, entry in study.analyses.items()}
        for name in TopologicalSorter(inputs).static_order():
            self._add_analysis(name)
            self._add_outputs(name)
        for name, exhibit in study.exhibits.items():
            self._add_exhibit(file_name(name), exhibit)
        needs = (*self.tables.values(), *self.figures.values(), *self.quality.values())
        arguments = {"study": study.as_dict()}
        self.report = Step(
            "report", "report", "report.html", arguments, needs, beside=("study.json",)
        )
        self._add("report", "{name}.html", self.report)

    @property
    def jobs(self) -> list[Job]:
        """Every job, each after those that it needs."""
        return list(dict.fromkeys(self.job_of.values()))

    @property
    def folders(self) -> list[str]:
        """The folders that hold nothing but this study's outputs, to begin with."""
        return [*(f"datasets/{file_name(n)}" for n in self._parts), *map(file_name, self.tables)]

    def maker(self, path: str) -> Step:
        """Return the step that writes `path`, if any does."""
        for step in self.job_of:
            if path == step.output or path in step.beside:
                return step
        for name in self.tables:
            if path.startswith(f"{file_name(name)}/"):
                drawn = path.startswith(f"{file_name(name)}/figures/")
                return (self.figures if drawn else self.tables)[name]
        raise InputError(f"The study makes no {path}; targets are relative to the output folder.")

    def _add(self, rule: str, output: str, step: Step, cost: Cost | None = None) -> Step:
        self._add_job(rule, output, [step], cost)
        return step

    def _add_job(self, rule: str, output: str, steps: list[Step], cost: Cost | None) -> None:
        own, name = self.rules.setdefault(rule, Rule(output, cost or COSTS[rule])), steps[0].name
        own.jobs[name] = Job(rule, name, output.format(name=name), tuple(steps), own.cost)
        self.job_of |= dict.fromkeys(steps, own.jobs[name])

    def _add_batches(
        self, rule: str, dataset: str, steps: dict[str, Step], cost: Cost | None = None
    ) -> None:
        """A rule cannot declare a varying number of files, so a batch leaves a stamp instead."""
        sizes = {part: step.made_mb or 0 for part, step in self._raw[dataset].items()}
        for parts in batches(sizes):
            stamp = f"{RECORDS}/{rule}/{{name}}.done"
            self._add_job(rule, stamp, [steps[part] for part in parts], cost)

    def _add_dataset(self, name: str) -> None:
        settings, folder = self.study.datasets[name], file_name(name)
        rule = "simulate" if settings["simulate"] else "read"
        raw = self._simulated(folder, settings) if settings["simulate"] else _read(folder, settings)
        known = schema_of(Preprocessing)["properties"]
        arguments = {"settings": {key: settings[key] for key in known}}
        self._raw[name] = raw
        self._parts[name] = parts = {
            part: Step("preprocess", step.name, f"datasets/{step.name}.nc", arguments, (step,))
            for part, step in raw.items()
        }
        self._add_batches(rule, name, raw)
        self._add_batches("preprocess", name, parts)
        if rule == "read":
            quality, *others = (
                f"datasets/{folder}/{t}.csv" for t in ("quality", "exclusions", "notes")
            )
            step = Step(
                "quality",
                folder,
                quality,
                {},
                tuple(parts.values()),
                beside=tuple(others),
                in_turn=True,
            )
            self.quality[name] = self._add("quality", "datasets/{name}/quality.csv", step)

    def _simulated(self, folder: str, settings: Settings) -> dict[str, Step]:
        given = settings["simulate"]
        model = MODELS[given["model"]].of(given)
        # Without the count, so that adding a part leaves the others as they are.
        shared = {key: value for key, value in given.items() if key not in ("note", model.parts)}
        arguments = {"settings": shared, "seed": derive_seed(self.study.seed, "dataset", folder)}
        names = [f"{i + 1:03d}" for i in range(given[model.parts])] if model.parts else ["all"]
        return {
            part: Step(
                "simulate",
                f"{folder}/{part}",
                f"datasets/{folder}/raw/{part}.nc",
                arguments | {"index": index, "truth": f"datasets/{folder}/truth/{part}.nc"},
                modules=(f"boldwarp.simulation.{given['model']}",),
                beside=(f"datasets/{folder}/truth/{part}.nc",),
                made_mb=8 * model.values() / len(names) / 2**20,
            )
            for index, part in enumerate(names)
        }

    def _add_analysis(self, name: str) -> None:
        entry = self.study.analyses[name]
        declared, dataset = registry.settings_class(entry["method"]), entry.get("dataset", "")
        parts, split = self._parts.get(dataset, {}), declared.split
        pieces: dict[str, Step] = {}
        if split and split.over == "parts":
            for part, step in parts.items():
                pieces[part] = self._fit("part", name, f"parts/{part}", [step], split.ignores)
            self._add_batches(split.rule, dataset, pieces, split.cost)
        elif split:
            for indices in registry.pieces(entry):
                stem, span = f"{split.over}-{indices.start + 1}", [indices.start, indices.stop]
                step = self._fit("piece", name, stem, parts.values(), split.ignores, span=span)
                pieces[stem] = step
                self._add(split.rule, f"{RECORDS}/{split.rule}/{{name}}.done", step, split.cost)
        # A gather over parts does not hold the dataset, so its memory must not be counted by it.
        held = [] if split and split.over == "parts" else parts.values()
        step = self._fit("gather" if split else "whole", name, "", held, pieces=pieces.values())
        self.numbers[name] = self._add(
            entry["method"], "{name}/work/numbers.nc", step, declared.cost
        )

    def _fit(
        self,
        action: str,
        name: str,
        stem: str,
        parts: Iterable[Step],
        ignores: tuple[str, ...] = (),
        pieces: Iterable[Step] = (),
        **more: object,
    ) -> Step:
        entry = self.study.analyses[name]
        known = schema_of(registry.settings_class(entry["method"]))["properties"]
        entry = entry | {key: known[key].get("default") for key in ignores}
        package, folder = registry.method_packages()[entry["method"]], file_name(name)
        inputs = {other: self.numbers[other] for other in registry.named_in(entry, "analysis")}
        arguments = more | {
            "entry": entry,
            "seed": self.study.seed,
            "parts": [step.output for step in parts],
            "pieces": [step.output for step in pieces],
            "inputs": {other: step.output for other, step in inputs.items()},
        }
        needs = [*parts, *pieces, *inputs.values()]
        source = self.study.datasets.get(entry.get("dataset", ""))
        if source and source["simulate"] and package.startswith("boldwarp.paper."):
            simulated = self._first_part(entry["dataset"])
            arguments |= {"source": source, "truth": simulated.beside[0]}
            needs.append(simulated)
        return Step(
            action,
            f"{folder}/{stem.rpartition('/')[2]}" if stem else folder,
            f"{folder}/work/{stem or 'numbers'}.nc",
            arguments,
            tuple(needs),
            reads=tuple(registry.named_in(entry, "path")),
            modules=(f"{package}.analysis", f"{package}.settings"),
        )

    def _first_part(self, dataset: str) -> Step:
        return next(iter(self._raw[dataset].values()))

    def _add_outputs(self, name: str) -> None:
        entry, folder = self.study.analyses[name], file_name(name)
        package = registry.method_packages()[entry["method"]]
        source = self.study.datasets.get(entry.get("dataset", ""))
        model = (source or {}).get("simulate") or {}
        arguments = {"entry": entry, "seed": self.study.seed}
        modules = [f"{package}.findings", "boldwarp.methods.references"]
        needs = [numbers := self.numbers[name]]
        if scorer := registry.SCORERS.get((entry["method"], model.get("model"))):
            needs.append(self._first_part(entry["dataset"]))
            arguments |= {"scorer": scorer, "truth": needs[-1].beside[0]}
            modules.append(scorer)
        step = Step(
            "tables",
            folder,
            f"{folder}/summary.json",
            arguments,
            tuple(needs),
            modules=tuple(modules),
            beside=(f"{folder}/result.nc",),
        )
        self.tables[name] = self._add("tables", "{name}/summary.json", step)
        # The note marks figures of data that are not the user's own.
        note = (
            model.get("note", "")
            if source
            else ""
            if numbers.arguments["inputs"]
            else "Simulated data"
        )
        step = Step(
            "figures",
            folder,
            f"{folder}/figures/captions.json",
            {"module": f"{package}.figures", "note": note, "result": f"{folder}/result.nc"},
            (step, numbers),
            modules=(f"{package}.figures",),
        )
        self.figures[name] = self._add("figures", "{name}/figures/captions.json", step)

    def _add_exhibit(self, name: str, exhibit: Settings) -> None:
        stem = f"exhibits/{name}"
        if template := exhibit.get("template"):
            arguments = {"template": template, "analyses": list(self.study.analyses)}
            step = Step("document", name, stem, arguments, tuple(self.tables.values()), (template,))
            self._add("text_exhibit", "exhibits/{name}", step)
            return
        kind = "figure" if "figure" in exhibit else "table"
        first, second = (".pdf", ".png") if kind == "figure" else (".csv", ".tex")
        source = (self.figures if kind == "figure" else self.tables)[exhibit["analysis"]]
        arguments = {"source": exhibit[kind], "targets": [stem + first, stem + second]}
        needs = (source, self.numbers[exhibit["analysis"]])
        step = Step("exhibit", name, stem + first, arguments, needs, beside=(stem + second,))
        self._add(f"{kind}_exhibit", "exhibits/{name}" + first, step)


def _read(folder: str, settings: Settings) -> dict[str, Step]:
    steps = {}
    for name, part in find_parts(settings).items():
        if absent := next((file for file in part.files if not os.path.exists(file)), None):
            raise InputError(f"{absent} does not exist; paths are relative to the study file.")
        steps[name] = Step(
            "read",
            f"{folder}/{name}",
            f"datasets/{folder}/raw/{name}.nc",
            {"spec": part.spec},
            reads=tuple(part.files),
            made_mb=unpacked_mb(part.files),
        )
    return steps
