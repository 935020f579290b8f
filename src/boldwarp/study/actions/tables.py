"""Put an analysis's numbers into words, and write result.nc, tables, maps and summary.json."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from boldwarp._utils.seeds import derive_seed
from boldwarp.io import store
from boldwarp.io.outputs import write_derivative, write_outputs, write_summary
from boldwarp.study import engine
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    given, summary = task.arguments, stage / task.output
    entry = given["entry"]
    result = engine.describe(store.load(task.needs[0]), entry)
    if "scorer" in given:
        result = import_module(given["scorer"]).scored(result, store.load(given["truth"]))
    result = replace(result, settings=entry, seed=given["seed"])
    store.save(result, summary.with_name("result.nc"), made_from=store.to_json(task.provenance))
    files = write_outputs(result, summary.parent) + write_derivative(result, summary.parent)
    seed = derive_seed(given["seed"], entry["method"])
    write_summary(result, entry, seed, files, summary, made_from=task.provenance)
