"""Make one result of an analysis's pieces, and write the outputs of its single samples."""

from pathlib import Path

from boldwarp._utils.files import file_name
from boldwarp.io import store
from boldwarp.io.outputs import write_outputs, write_sample_derivative
from boldwarp.study import engine
from boldwarp.study.actions.fitting import StoredList, dataset_of, extras_of
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    given, extras = task.arguments, extras_of(task, stage)
    entry, pieces = given["entry"], StoredList(given["pieces"])
    result = engine.gather(
        pieces, entry, given["seed"], threads, dataset=dataset_of(task), **extras
    )
    if sample_outputs := engine.hook(entry, "sample_outputs"):
        for sample, outputs in sample_outputs(pieces, result):
            write_outputs(outputs, extras["folder"] / "samples" / file_name(sample))
            write_sample_derivative(outputs, sample, result, entry, extras["folder"])
    store.save(result, stage / task.output)
