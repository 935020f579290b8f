"""Compute an analysis in one piece."""

from pathlib import Path

from boldwarp.io import store
from boldwarp.study import engine
from boldwarp.study.actions.fitting import dataset_of, extras_of
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    entry, seed = task.arguments["entry"], task.arguments["seed"]
    result = engine.compute(dataset_of(task), entry, seed, threads, **extras_of(task, stage))
    store.save(result, stage / task.output)
