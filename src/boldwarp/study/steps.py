"""The units of a run. A step makes files; a job is the steps that Snakemake schedules as one."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from boldwarp._utils.seeds import derive_seed
from boldwarp.methods.base import Cost

# Starting a job costs as much as a few small parts, so they share one up to about these sizes.
BATCH_MB, BATCH_PARTS = 8, 24


@dataclass(frozen=True, eq=False)
class Step:
    """One call of `boldwarp.study.actions.<action>.run`. Paths start in the output folder.

    Attributes
    ----------
    name : what the step is about, such as an analysis or `<dataset>/<part>`.
    output : its main file, which identifies it. `beside` lists its other files that are known.
    needs : the steps whose files it reads. `reads` lists the user's files that it reads.
    modules : the code that it runs beyond what its action imports.
    made_mb : a guess at the size of `output`, if that is not the size of what it needs.
    in_turn : whether it holds only one of the files that it needs at a time.
    """

    action: str
    name: str
    output: str
    arguments: dict[str, Any] = field(default_factory=dict)
    needs: tuple["Step", ...] = ()
    reads: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()
    made_mb: float | None = None
    in_turn: bool = False

    def input_mb(self) -> float:
        """The size of what the step reads. A cluster asks before some of that has been made."""
        sizes = [need.output_mb() for need in self.needs] or [self.made_mb or 0]
        return max(sizes) if self.in_turn else sum(sizes)

    def output_mb(self) -> float:
        """The size of `output`, or a guess at it."""
        if os.path.exists(self.output):
            return os.path.getsize(self.output) / 2**20
        return self.input_mb() if self.made_mb is None else self.made_mb

    def with_ancestors(self) -> list["Step"]:
        """This step and all that it depends on, each once."""
        found, waiting = {self: None}, [self]
        while waiting:
            fresh = [need for need in waiting.pop().needs if need not in found]
            found |= dict.fromkeys(fresh)
            waiting += fresh
        return list(found)


@dataclass(frozen=True, eq=False)
class Job:
    """Steps of one rule that run in turn. `output` is the file that Snakemake knows them by."""

    rule: str
    name: str
    output: str
    steps: tuple[Step, ...]
    cost: Cost

    @property
    def log(self) -> str:
        """The job's log file."""
        return f"logs/{self.rule}/{self.name}.log"

    def memory(self, attempt: int = 1) -> int:
        """Megabytes to ask for. They double on each retry."""
        largest = max(step.input_mb() for step in self.steps)
        return round((self.cost.memory + self.cost.memory_per_mb * largest) * 2 ** (attempt - 1))

    def minutes(self, attempt: int = 1) -> int:
        """Minutes to ask for. They double on each retry."""
        total = sum(step.input_mb() for step in self.steps)
        return round((self.cost.minutes + self.cost.minutes_per_mb * total) * 2 ** (attempt - 1))


def batches(sizes_mb: dict[str, float]) -> Iterator[list[str]]:
    """Yield the names of parts in batches; a large part is a batch of its own.

    Whether a part opens a batch depends on its name and size alone, so adding or removing one
    leaves every other batch as it is.

    >>> list(batches({"a": 100, "b": 100})), list(batches({"a": 0.1, "b": 0.1}))
    ([['a'], ['b']], [['a', 'b']])
    """
    batch: list[str] = []
    for name, size in sizes_mb.items():
        if batch and derive_seed(0, name) / 2**32 < max(size / BATCH_MB, 1 / BATCH_PARTS):
            yield batch
            batch = []
        batch.append(name)
    if batch:
        yield batch


def unpacked_mb(paths: Iterable[str]) -> float:
    """Return the size of some files once they are unzipped."""
    total = 0
    for path in paths:
        size = packed = os.path.getsize(path)
        if path.endswith(".gz") and packed > 4:
            with open(path, "rb") as file:  # gzip ends with the size, modulo 4 GB
                file.seek(-4, os.SEEK_END)
                size = int.from_bytes(file.read(), "little")
            while size < packed // 2:
                size += 2**32
        total += size
    return total / 2**20
