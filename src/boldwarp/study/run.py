"""One run of the workflow: what its rules look up, and what happens at its start and its end."""

import json
import math
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import NamedTemporaryFile

from boldwarp._utils.errors import InputError, suggestion
from boldwarp.study import folder
from boldwarp.study.freshness import Freshness
from boldwarp.study.load import Study
from boldwarp.study.location import PIPELINE, RECORDS, SCRATCH
from boldwarp.study.mistakes import as_mistake
from boldwarp.study.plan import Plan
from boldwarp.study.steps import Job, Step
from boldwarp.study.task import Record, Task
from boldwarp.study.worker import JobFailed, preload_for, work_apart

# Snakemake reruns a job that has an input newer than its output. Due jobs get this one, which is a
# folder because Snakemake forgives a file whose content is the same.
CHANGED = str(SCRATCH / "changed")


class Run:
    """Paths start in the study's output folder, which must be the working directory."""

    def __init__(self, study: Study) -> None:
        self.plan = Plan(study)
        self.fresh = Freshness(self.plan)
        self.records = self.fresh.records
        self.started: list[Step] = []

    def prepare(self) -> None:
        """Refuse a folder that is not the study's to write in, and let `CHANGED` be the newest."""
        if clashes := folder.clashes(self.plan):
            raise InputError("\n".join(clashes))
        preload_for(self.plan.study)
        os.makedirs(CHANGED, exist_ok=True)
        os.utime(CHANGED)
        now = os.path.getmtime(CHANGED)
        for job in self.plan.jobs:  # unzipping in another time zone dates files in the future
            if _time(job.output) >= now:
                os.utime(job.output, (now - 2, now - 2))

    def inputs(self, job: Job) -> list[str]:
        """Return a job's inputs, such that Snakemake's times agree with the records."""
        needed = dict.fromkeys(self.plan.job_of[need] for step in job.steps for need in step.needs)
        if self._is_due(job):
            return [*(other.output for other in needed), CHANGED]
        # Copying shuffles the files' times, and a lost file is made again as it was, so neither may
        # rerun this job. `ancient` would not do: it hides the due jobs that follow.
        made = _time(job.output) or math.inf
        return [o.output for o in needed if 0 < _time(o.output) <= made and not self._is_due(o)]

    def inputs_of_file(self, path: str) -> list[str]:
        """The same for an output that no rule declares, such as a map."""
        job = self.plan.job_of[self.plan.maker(path)]
        return [job.output] if self._is_due(job) else []

    def undeclared_files(self) -> str:
        """Return a pattern that matches the outputs which no rule declares."""
        declared = any_of(job.output for job in self.plan.jobs if RECORDS not in job.output)
        return (
            rf"(?!(?:{declared})$)(?:(?:{any_of([*self.plan.folders, 'exhibits'])})/.+|study\.json)"
        )

    def confirm(self, path: str) -> None:
        """End the run with a hint if a target's step has finished without writing it."""
        if not os.path.exists(path):
            written = self.records.read(self.plan.maker(path).output).files
            print(
                as_mistake(f"The study makes no {path}; {suggestion(path, written)}"),
                file=sys.stderr,
            )
            raise JobFailed(path)

    def tasks(self, job: Job) -> list[Task]:
        """Return a job's steps as the worker takes them."""
        return [self._task(step) for step in job.steps]

    def do(self, job: Job, threads: int) -> None:
        """Do a job's steps, and leave its stamp if it has one."""
        work_apart(self.tasks(job), threads)
        _stamp(job)

    @contextmanager
    def handed_over(self, job: Job, threads: int) -> Iterator[list[str]]:
        """Yield the arguments with which another Python does the job."""
        with NamedTemporaryFile("w", suffix=".json") as tasks:
            json.dump([asdict(task) for task in self.tasks(job)], tasks)
            tasks.flush()
            script = PIPELINE / "scripts" / "job.py"
            yield [str(script), os.pathsep.join(sys.path), tasks.name, str(threads)]
        _stamp(job)

    def begin(self, outputs: Iterable[str]) -> None:
        """Take the folder, and withdraw what the jobs with these `outputs` are to replace."""
        self.lock = folder.lock(self.plan.study.output)
        scheduled = set(outputs)
        for job in (job for job in self.plan.jobs if job.output in scheduled):
            due = list(filter(self.fresh.is_due, job.steps))
            forced = job.steps if os.path.exists(job.output) else ()
            self.started += due or forced
        # What follows from those steps is out of date too, even if this run's targets spare it.
        replaced = dict.fromkeys(self.started)
        for step in self.plan.job_of:
            if any(need in replaced for need in step.needs) and self.fresh.is_due(step):
                replaced[step] = None
        if edited := [name for step in replaced for name in self.records.edited(step.output)]:
            raise InputError(
                "\n".join(
                    f"{Path(name).absolute()} was edited after boldwarp wrote it, and is now to "
                    "be made again; move it, or delete it."
                    for name in edited
                )
            )
        for line in folder.take_over(self.plan):
            print(line, file=sys.stderr)
        for step in replaced:
            self.records.withdraw(step.output, self.plan.job_of[step].log)
        wanted = set(map(self.fresh.key, self.plan.job_of))
        for stale in (SCRATCH / "checkpoints").glob("*"):
            if stale.name not in wanted:
                shutil.rmtree(stale)

    def end(self) -> None:
        """Give the folder back, and let the process exit at once."""
        self.lock.close()
        for thread in threading.enumerate():  # Snakemake leaves timers that would cost a second
            if isinstance(thread, threading.Timer):
                thread.cancel()

    def findings(self) -> list[str]:
        """Return the closing lines of a run: what each finished analysis found, and the report."""
        lines = []
        for name, step in self.plan.tables.items():
            if self._is_done(step):
                summary = json.loads(Path(step.output).read_bytes())
                lines += ["", f"{name}:", *(f"  {line}" for line in summary["findings"])]
                lines += [f"  Warning: {line}" for line in summary["warnings"]]
        if self.plan.report in self.started and Path("report.html").exists():
            lines += ["", f"Report: {Path('report.html').absolute()}"]
        return lines

    def report_failures(self) -> list[str]:
        """Write the report of what did finish, and return a line for each step that failed."""
        undone = {step: None for step in self.started if not self._is_done(step)}
        errors = {step: error for step in undone if (error := self.records.read(step.output).error)}
        # A cluster's group fails as a whole, so an error also explains the steps before it.
        explained = {earlier for step in errors for earlier in step.with_ancestors()}
        for step in undone:
            if step not in explained and not any(need in undone for need in step.needs):
                errors[step] = f"did not finish; see {self.plan.job_of[step].log}"
        causes = {step: f"{self._label(step)}: {error}" for step, error in errors.items()}
        if self.plan.report in self.started and causes:
            failed = {
                name: [causes[step] for step in last.with_ancestors() if step in causes]
                for name, last in self.plan.figures.items()
            }
            named = {cause for lines in failed.values() for cause in lines}
            others = [cause for cause in causes.values() if cause not in named]
            task = self._task(self.plan.report)
            arguments = task.arguments | {"failed": failed, "other_failures": others}
            # Under a key of its own, so that the next run makes the report again.
            record = replace(task.record, key=f"after a failure at {os.path.getmtime(CHANGED)}")
            try:
                work_apart([replace(task, arguments=arguments, record=record)], 1)
            except JobFailed:
                causes[self.plan.report] = "report: it could not be written."
        return list(causes.values())

    def _task(self, step: Step) -> Task:
        log = self.plan.job_of[step].log
        record = Record(self.fresh.key(step), log=log, made_from=self.fresh.made_from(step))
        provenance = self.fresh.provenance(step.needs[0]) if step.action == "tables" else {}
        needs = [need.output for need in step.needs]
        label = self._label(step)
        return Task(step.action, label, step.output, needs, step.arguments, record, provenance)

    def _label(self, step: Step) -> str:
        return " ".join(dict.fromkeys([self.plan.job_of[step].rule, step.name]))

    def _is_due(self, job: Job) -> bool:
        return any(map(self.fresh.is_due, job.steps))

    def _is_done(self, step: Step) -> bool:
        return self.records.is_current(step.output, self.fresh.key(step))


def any_of(names: Iterable[str]) -> str:
    """Return a wildcard constraint that matches just these names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def _stamp(job: Job) -> None:
    Path(job.output).parent.mkdir(parents=True, exist_ok=True)
    Path(job.output).touch()


def _time(path: str) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0
