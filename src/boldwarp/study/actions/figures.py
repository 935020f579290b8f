"""Draw an analysis's figures."""

import multiprocessing
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.process import BaseProcess
from pathlib import Path

from boldwarp._utils.files import write_text
from boldwarp.io import store
from boldwarp.plotting.style import save_plots
from boldwarp.study.task import Task

Work = Callable[[], None]


def run(task: Task, stage: Path, threads: int) -> None:
    given, index, helpers = task.arguments, stage / task.output, _Helpers(threads - 1)
    plots, result = import_module(given["module"]).plots, store.load(given["result"])
    saved = save_plots(plots, result, index.parent, given["note"], helpers.do)
    captions = {paths[0].stem: plot.caption for plot, paths in saved}
    helpers.finish()
    write_text(index, store.to_json(captions, indent=2))


class _Helpers:
    """Forked processes that each write a figure, as matplotlib cannot draw on threads."""

    def __init__(self, count: int) -> None:
        self.count, self.started = count, dict[BaseProcess, Work]()

    def do(self, work: Work) -> None:
        """Hand `work` to a helper if one is free, and else do it here."""
        if sum(helper.is_alive() for helper in self.started) >= self.count:
            work()
            return
        helper = multiprocessing.get_context("fork").Process(target=_try, args=[work], daemon=True)
        helper.start()
        self.started[helper] = work

    def finish(self) -> None:
        """Wait for the helpers. What one failed at is done here, where its error can be told."""
        for helper, work in self.started.items():
            helper.join()
            if helper.exitcode:
                work()


def _try(work: Work) -> None:
    with suppress(Exception):
        return work()
    sys.exit(1)
