"""Compute some chains or replicates of an analysis."""

from pathlib import Path

from boldwarp.io import store
from boldwarp.study import engine
from boldwarp.study.actions.fitting import dataset_of, extras_of
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    given, extras = task.arguments, extras_of(task, stage)
    indices = range(*given["span"])
    piece = engine.compute_piece(dataset_of(task), given["entry"], given["seed"], indices, **extras)
    store.save(piece, stage / task.output)
