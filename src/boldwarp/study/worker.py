"""What a job does: its steps in turn, each into a private folder that is then published."""

import gc
import logging
import multiprocessing
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from boldwarp._utils.errors import InputError
from boldwarp.study.location import SCRATCH
from boldwarp.study.records import Records
from boldwarp.study.registry import method_packages
from boldwarp.study.task import Record, Task

if TYPE_CHECKING:
    from boldwarp.study.load import Study

log = logging.getLogger("boldwarp")

# Importing the libraries takes longer than most jobs do, so one process does it and forks them all.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["boldwarp.study.preloaded"])


class JobFailed(Exception):
    """A step of a job failed. Its record says why."""


def preload_for(study: "Study") -> None:
    """Have the forking process also import what several of this study's jobs need."""
    methods = dict.fromkeys(entry["method"] for entry in study.analyses.values())
    shared = [f"{method_packages()[method]}.checks" for method in methods]
    shared += ["boldwarp.plotting.style"] if len(study.analyses) > 1 else []
    PROCESSES.set_forkserver_preload(["boldwarp.study.preloaded", *shared])


def work(tasks: list[Task], threads: int) -> bool:
    """Do the tasks that are not done yet, and tell whether all succeeded."""
    path = str(tasks[0].record.log)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    handler = logging.FileHandler(path, "w", encoding="utf-8")
    logging.root.addHandler(handler)
    log.setLevel(logging.INFO)
    records = Records(Path.cwd())
    due = [task for task in tasks if not records.is_current(task.output, str(task.record.key))]
    failed = [task for task in due if not _attempt(task, threads, records)]
    logging.root.removeHandler(handler)
    with suppress(OSError):  # a full disk, which a failed task has reported
        handler.close()
    return not failed


def work_apart(tasks: list[Task], threads: int) -> None:
    """Do `work` in a process of its own, and raise `JobFailed` unless it succeeds."""
    process = PROCESSES.Process(target=_main, args=(tasks, threads))
    process.start()
    process.join()
    if (status := process.exitcode or 0) < 0:
        records, name = Records(Path.cwd()), signal.Signals(-status).name
        undone = (task for task in tasks if records.read(task.output).key is None)
        if task := next(undone, None):
            hint = "; it may have run out of memory." if name == "SIGKILL" else "."
            _note_failure(task, records, f"ended by {name}{hint}")
    if status:
        raise JobFailed(tasks[0].label)


def _main(tasks: list[Task], threads: int) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.freeze()  # a sweep of what was preloaded would be a sixth of a short job
    sys.exit(0 if work(tasks, threads) else 1)


def _end_with_parent() -> None:
    """A job that outlived a killed run would write beside the next one."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _attempt(task: Task, threads: int, records: Records) -> bool:
    log.info("%s: started with %d thread(s)", task.label, threads)
    started, staging = time.perf_counter(), SCRATCH / "staging"
    try:
        records.withdraw(task.output, task.record.log)
        staging.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=staging) as stage:
            action = import_module(f"boldwarp.study.actions.{task.action}")
            action.run(task, Path(stage), threads)
            records.publish(task.output, Path(stage), task.record)
    except Exception as error:
        log.error("%s: %s", task.label, error, exc_info=not isinstance(error, InputError))
        _note_failure(task, records, _explained(error, task))
        return False
    shutil.rmtree(task.checkpoints, ignore_errors=True)
    log.info("%s: finished in %.1f s", task.label, time.perf_counter() - started)
    return True


def _explained(error: Exception, task: Task) -> str:
    if isinstance(error, InputError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error} (the traceback is in {task.record.log})"


def _note_failure(task: Task, records: Records, reason: str) -> None:
    with suppress(OSError):  # as on a full disk, where the log or the terminal has to do
        files = records.read(task.output).files
        records.write(task.output, Record(files=files, log=task.record.log, error=reason))
        return
    print(f"{task.label}: {reason}", file=sys.stderr)
