"""Read a study file into resolved settings, or list everything that is wrong with it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import yaml

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.files import file_name
from boldwarp._utils.limits import check_limit
from boldwarp._utils.settings import schema_of
from boldwarp.simulation.settings import MODELS
from boldwarp.study.location import EARLIER, RECORDS
from boldwarp.study.registry import method_packages, named_in, settings_class
from boldwarp.study.schema import Resolver, Schema
from boldwarp.study.settings import DatasetSettings, StudySettings

Settings = dict[str, Any]

# The workflow's own files and folders, which sit beside the analyses.
_RESERVED = {"datasets", "exhibits", "logs", "report.html", "study.json", RECORDS, EARLIER}


@dataclass(frozen=True)
class Study:
    """A valid study, with every default filled in and every path absolute."""

    path: Path
    title: str
    seed: int
    output: Path
    datasets: dict[str, Settings]
    analyses: dict[str, Settings]
    exhibits: dict[str, Settings]

    def as_dict(self) -> Settings:
        """Return the content of a study file that gives this study from any folder."""
        content = {key: value for key, value in vars(self).items() if key != "path"}
        return content | {"output": str(self.output)}

    def frozen(self) -> Settings:
        """Return the study as JSON values, which `thawed` takes up without checking them again."""
        return self.as_dict() | {"path": str(self.path)}

    @classmethod
    def thawed(cls, values: Settings) -> "Study":
        """Return the study that was `frozen`."""
        return replace(cls(**values), path=Path(values["path"]), output=Path(values["output"]))


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to type, and refuses a key that is given twice."""

    yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}  # noqa: RUF012

    def __init__(self, stream: bytes | str) -> None:
        super().__init__(stream)
        self.depth, self.size = 0, 0
        self.sizes: dict[int, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Count what aliases stand for too, since a few hundred bytes of them can hold billions."""
        where, alias = f"line {self.line + 1}", self.check_event(yaml.AliasEvent)
        self.depth += 1
        check_limit("levels of nesting", self.depth, where)
        before, node = self.size, super().compose_node(parent, index)
        if alias and id(node) not in self.sizes:
            raise InputError(f"{where}: an alias stands inside what it names; write it out.")
        self.size += self.sizes[id(node)] if alias else 1
        self.sizes[id(node)] = self.size - before
        check_limit("values in a study file", self.size, where)
        self.depth -= 1
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"{key.value!r} is given twice; rename or remove one"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_study(path: str | Path, *more: Path, overrides: Mapping[str, Any] | None = None) -> Study:
    """Return the study in `path`, with any `more` files and then `overrides` laid over it."""
    path = Path(path).absolute()
    resolver = Resolver(path.parent)
    typed = reduce(_merge, [*map(read_yaml, more), overrides or {}], read_yaml(path))
    content = resolver.resolve(typed, schema_of(StudySettings), "")
    if all(isinstance(content.get(key), dict) for key in ("datasets", "analyses", "exhibits")):
        _resolve_sections(content, resolver)
    if resolver.problems:
        raise InputError("\n".join(f"{path.name}: {problem}" for problem in resolver.problems))
    output = Path(content.pop("output") or Path("results", path.stem)).expanduser().resolve()
    return Study(path=path, output=output, **content | {"title": content["title"] or path.stem})


def resolve_dataset(typed: Settings) -> Settings:
    """Return one entry under `datasets` with its defaults; paths start in the working folder."""
    resolver = Resolver(Path.cwd())
    return resolver.checked(_resolve_dataset(typed, resolver, "read"))


def resolve_analysis(typed: Settings) -> Settings:
    """Return one entry under `analyses` with its defaults; paths start in the working folder."""
    resolver = Resolver(Path.cwd())
    return resolver.checked(_resolve_variant(typed, "method", resolver, "analyse"))


def read_yaml(path: Path) -> Settings:
    """Return the file's sections, with every scalar still as text."""
    try:
        check_limit("bytes in a study file", path.stat().st_size, "its size")
        content = yaml.load(path.read_bytes(), _TextLoader)
    except InputError as error:
        raise InputError(f"{path.name}, {error}") from None
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. `boldwarp init` writes a study file."
        ) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{path.name}, line {line}: {error.problem}. "
            "YAML needs plain spaces, not tabs or no-break ones, and quotes round text with : or #."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{path.name} is not UTF-8 text; save it as UTF-8.") from None
    if not isinstance(content, dict):
        raise InputError(
            f"{path.name} holds no `key: value` lines. `boldwarp init` writes a study."
        )
    return content


def _merge(base: Settings, overrides: Mapping[str, Any]) -> Settings:
    merged = dict(base)
    for key, value in overrides.items():
        if isinstance(value, Mapping):
            below = base.get(key)
            merged[key] = _merge(below if isinstance(below, dict) else {}, value)
        else:
            merged[key] = value if isinstance(value, list) else str(value)
    return merged


def _resolve_sections(content: Settings, resolver: Resolver) -> None:
    datasets, analyses = content["datasets"], content["analyses"]
    for name, typed in datasets.items():
        if isinstance(typed, dict):
            datasets[name] = _resolve_dataset(typed, resolver, f"datasets.{name}")
    for name, typed in analyses.items():
        if isinstance(typed, dict):
            analyses[name] = _resolve_analysis(name, typed, list(datasets), resolver)
    if not resolver.problems:
        resolver.problems += _input_problems(analyses)
    for name, exhibit in content["exhibits"].items():
        if isinstance(exhibit, dict) and (problem := _exhibit_problem(exhibit, list(analyses))):
            resolver.problems.append(f"exhibits.{name}: {problem}")
    for section in ("datasets", "analyses", "exhibits"):
        taken = set(_RESERVED) if section == "analyses" else set()
        for name in content[section]:
            folder = file_name(name).casefold()  # some file systems ignore case
            if folder in taken or not 0 < len(folder.encode()) <= 200:
                resolver.problems.append(
                    f"{section}: the name {name!r} is taken, empty or too long; choose another."
                )
            taken.add(folder)


def _input_problems(analyses: dict[str, Settings]) -> list[str]:
    inputs = {name: named_in(entry, "analysis") for name, entry in analyses.items()}
    try:
        TopologicalSorter(inputs).prepare()
    except CycleError as error:
        return [f"analyses: {' needs '.join(reversed(error.args[1]))}; break this circle."]
    return [
        f"analyses.{name}: no analysis is called {other!r}; {suggestion(other, analyses)}"
        for name, others in inputs.items()
        for other in others
        if other not in analyses
    ]


def _exhibit_problem(exhibit: Settings, analyses: list[str]) -> str | None:
    if set(exhibit) not in ({"analysis", "figure"}, {"analysis", "table"}, {"template"}):
        return "give an `analysis` with one `figure` or `table`, or else just a `template`."
    if "analysis" in exhibit and (source := exhibit["analysis"]) not in analyses:
        return f"no analysis is called {source!r}; {suggestion(source, analyses)}"
    return None


def _resolve_dataset(typed: Settings, resolver: Resolver, where: str) -> Settings:
    settings = resolver.resolve(typed, schema_of(DatasetSettings), where)
    if isinstance(model := settings.get("simulate"), dict):
        settings["simulate"] = _resolve_variant(model, "model", resolver, f"{where}.simulate")
        if not resolver.problems:
            try:
                MODELS[settings["simulate"]["model"]].of(settings["simulate"]).check_size(where)
            except InputError as error:
                resolver.problems.append(str(error))
    return settings


def _resolve_analysis(name: str, typed: Settings, datasets: list[str], resolver: Resolver) -> Any:
    where = f"analyses.{name}"
    settings = _resolve_variant(typed, "method", resolver, where)
    if "dataset" not in settings:
        return settings
    if settings["dataset"] is None and len(datasets) == 1:
        settings["dataset"] = datasets[0]
    elif settings["dataset"] not in datasets:
        given = settings["dataset"]
        fault = "is missing" if given is None else f"{given!r} is not under `datasets`"
        resolver.problems.append(f"{where}.dataset: {fault}; {suggestion(given, datasets)}")
    return settings


def _resolve_variant(typed: Settings, key: str, resolver: Resolver, where: str) -> Settings:
    """Resolve a section whose `key` ("method" or "model") says which schema applies."""
    names = sorted(MODELS if key == "model" else method_packages())
    given = next((value for name, value in typed.items() if name.casefold() == key), None)
    if str(given).casefold() not in names:
        fault = "is missing" if given is None else f"{given!r} is not known"
        resolver.problems.append(f"{where}.{key}: {fault}; {suggestion(given, names)}")
        return {}
    name = str(given).casefold()
    schema = schema_of(MODELS[name] if key == "model" else settings_class(name))
    shared: Schema = {key: {"enum": names}}
    if key == "model":
        shared["note"] = {"type": "string", "default": MODELS[name].note}
    elif settings_class(name).needs_dataset:
        shared["dataset"] = {"type": ["string", "null"], "default": None}
    return resolver.resolve(typed, schema | {"properties": schema["properties"] | shared}, where)
