"""The stored data that a fitting step hands to the engine."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boldwarp.data.dataset import Dataset
from boldwarp.io import store
from boldwarp.study import engine
from boldwarp.study.task import Task


@dataclass(frozen=True)
class StoredList(Sequence[Any]):
    """The contents of files, each read when it is asked for and then let go."""

    paths: list[str]

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: Any) -> Any:
        chosen = self.paths[index]
        return StoredList(chosen) if isinstance(index, slice) else store.load(chosen)


@dataclass(frozen=True)
class StoredDict(Mapping[str, Any]):
    """The same, by name."""

    paths: dict[str, str]

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __getitem__(self, name: str) -> Any:
        return store.load(self.paths[name])


def dataset_of(task: Task) -> Dataset | None:
    """Return the task's parts as one dataset, if it has any."""
    parts = [store.load(path) for path in task.arguments["parts"]]
    return engine.join(parts, task.arguments["entry"]) if parts else None


def extras_of(task: Task, stage: Path) -> dict[str, Any]:
    """Return what the workflow has of `engine.EXTRAS`, but for the dataset."""
    given, folder = task.arguments, stage / Path(task.output).parts[0]
    folder.mkdir()
    return {
        "inputs": StoredDict(given["inputs"]),
        "source": given.get("source"),
        "truth": store.load(given["truth"]) if "truth" in given else None,
        "checkpoints": task.checkpoints,
        "folder": folder,
    }
