import re
import shutil
from contextlib import chdir, contextmanager
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from boldwarp import InputError
from boldwarp.study.check import check_study
from boldwarp.study.load import load_study
from boldwarp.study.run import Run
from boldwarp.study.worker import work


@pytest.fixture
def table_study(tmp_path):
    """A study of six shifted bumps in tmp_path/bumps.csv."""
    time = np.linspace(0, 10, 41)
    bumps = {f"c{i}": np.exp(-((time - 4 - 0.4 * i) ** 2)) for i in range(6)}
    pd.DataFrame({"time": time, **bumps}).to_csv(tmp_path / "bumps.csv", index=False)
    return {
        "datasets": {"bumps": {"curves": "bumps.csv"}},
        "analyses": {"mine": {"method": "register", "dataset": "bumps"}},
    }


@pytest.fixture
def pending(command):
    """Return how many jobs of each rule `boldwarp run study.yaml` would start."""

    def count(**options):
        done = command("boldwarp", "run", "study.yaml", "--dry-run", **options)
        assert done.returncode == 0, done.stdout + done.stderr
        rules = re.findall(r"^(?:local)?rule (\w+):", done.stdout + done.stderr, re.MULTILINE)
        return {rule: rules.count(rule) for rule in rules if rule != "all"}

    return count


class Project:
    """A folder with study.yaml. Its jobs run in this process, which spares starting Snakemake."""

    def __init__(self, folder, study):
        self.folder, self.study = folder, study

    @property
    def output(self):
        return self.folder / self.study["output"]

    def load(self, name="study.yaml"):
        (self.folder / name).write_text(yaml.safe_dump(self.study, sort_keys=False))
        with chdir(self.folder):
            return load_study(name)

    def problems(self, name="study.yaml"):
        return "\n".join(check_study(self.load(name))[0])

    @contextmanager
    def planned(self):
        study = self.load()
        study.output.mkdir(exist_ok=True)
        with chdir(study.output):
            run = Run(study)
            run.prepare()
            yield run

    def due(self):
        """The outputs of the steps that are out of date."""
        with self.planned() as run:
            return {step.output for step in run.plan.job_of if run.fresh.is_due(step)}

    def run(self, skip=()):
        """Do the jobs that are due, but for the rules in `skip`."""
        with self.planned() as run:
            jobs = [job for job in run.plan.jobs if any(map(run.fresh.is_due, job.steps))]
            jobs = [job for job in jobs if job.rule not in skip]
            try:
                run.begin(job.output for job in jobs)
            finally:
                run.lock.close()
            for job in jobs:
                if not work(run.tasks(job), 1):
                    raise InputError(Path(job.log).read_text())
                Path(job.output).parent.mkdir(parents=True, exist_ok=True)
                Path(job.output).touch()
        return self

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Project(folder, deepcopy(self.study))

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in paths if ".snakemake" not in path.parts}


@pytest.fixture(scope="session")
def new_project():
    def make(folder, **changes):
        time = np.linspace(0, 10, 21)
        names = ["NA", "001", "=1+1", "d", "e", "f"]
        bumps = {name: np.exp(-((time - 4 - 0.4 * i) ** 2)) for i, name in enumerate(names)}
        pd.DataFrame({"time": time, **bumps}).to_csv(folder / "bumps.csv", index=False)
        (folder / "text.jinja").write_text("We kept {{ results.pca.settings.components }}.")
        study = {
            "output": "out",
            "datasets": {"bumps": {"curves": "bumps.csv"}},
            "analyses": {"pca": {"method": "fpca", "components": 2}},
            "exhibits": {
                "text.md": {"template": "text.jinja"},
                "scores": {"analysis": "pca", "table": "scores"},
            },
        }
        return Project(folder, study | changes)

    return make


@pytest.fixture(scope="session")
def _finished(new_project, tmp_path_factory):
    return new_project(tmp_path_factory.mktemp("finished")).run()


@pytest.fixture
def finished(_finished, tmp_path):
    """A project that has been run, and then copied to tmp_path."""
    return _finished.copy(tmp_path).run()
