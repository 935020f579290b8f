"""Stack the quality and the exclusions of a dataset's parts."""

from pathlib import Path

from boldwarp.io import store
from boldwarp.io.tables.frames import write_table
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    for name in ("quality", "exclusions"):
        write_table(store.load_tables(task.needs, name), (stage / task.output).with_stem(name))
