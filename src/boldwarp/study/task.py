"""A step as the process that does it sees it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from boldwarp.study.location import SCRATCH


@dataclass(frozen=True)
class Record:
    """`files` maps what a step wrote to its digest. `key` sums up `made_from`, once it is done."""

    key: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    log: str | None = None
    error: str | None = None
    made_from: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """Paths start in the output folder, the working directory."""

    action: str
    label: str
    output: str
    needs: list[str]
    arguments: dict[str, Any]
    record: Record
    provenance: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        """Return the task that `dataclasses.asdict` made `values` of."""
        task = cls(**values)
        return replace(task, record=Record(**values["record"]))

    @property
    def checkpoints(self) -> Path:
        """A folder that outlives a kill. It is named by the key, so it is never taken up stale."""
        return SCRATCH / "checkpoints" / str(self.record.key)
