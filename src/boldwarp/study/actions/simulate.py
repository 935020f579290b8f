"""Simulate one part of a dataset, and keep its truth apart."""

from pathlib import Path

from boldwarp.io import store
from boldwarp.simulation.parts import simulate_part
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    given = task.arguments
    dataset, truth = simulate_part(given["settings"], given["seed"], given["index"])
    store.save(dataset, stage / task.output)
    store.save(truth, stage / given["truth"])
