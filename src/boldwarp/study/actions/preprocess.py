"""Preprocess one part of a dataset."""

from pathlib import Path

from boldwarp.io import store
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    settings = Preprocessing.of(task.arguments["settings"])
    store.save(preprocess(store.load(task.needs[0]), settings), stage / task.output)
