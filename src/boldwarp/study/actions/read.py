"""Read one part of a dataset from the user's files."""

from pathlib import Path

from boldwarp.io import store
from boldwarp.io.read import read_part
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    store.save(read_part(task.arguments["spec"]), stage / task.output)
