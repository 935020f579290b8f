"""Copy a figure or a table out under a paper's name for it."""

from pathlib import Path

from boldwarp.report.exhibits import copy_exhibit
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    for target in task.arguments["targets"]:
        copy_exhibit(Path(task.needs[0]).parent, task.arguments["source"], stage / target)
