"""Draw an analysis's figures."""

from importlib import import_module
from pathlib import Path

from boldwarp._utils.files import write_text
from boldwarp.io import store
from boldwarp.plotting.style import save_plots
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    given, index = task.arguments, stage / task.output
    plots, result = import_module(given["module"]).plots, store.load(given["result"])
    saved = save_plots(plots, result, index.parent, given["note"])
    captions = {paths[0].stem: plot.caption for plot, paths in saved}
    write_text(index, store.to_json(captions, indent=2))
