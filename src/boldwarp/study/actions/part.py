"""Compute what an analysis needs of one part of its dataset."""

from pathlib import Path

from boldwarp.io import store
from boldwarp.study import engine
from boldwarp.study.actions.fitting import extras_of
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    given, extras = task.arguments, extras_of(task, stage)
    part = store.load(given["parts"][0])
    piece = engine.compute_part(part, given["entry"], given["seed"], threads, **extras)
    store.save(piece, stage / task.output)
