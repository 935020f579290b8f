"""A real submission. `make test-cluster` starts the Slurm that this needs."""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import yaml

import boldwarp as bw
from boldwarp.study.plan import COSTS

pytestmark = pytest.mark.skipif(
    "BOLDWARP_TEST_SLURM" not in os.environ, reason="needs the Slurm of `make test-cluster`"
)

# Stands in for a node that dies: the first `register` job to start ends at once.
FAIL_ONCE = """#!/bin/bash
if [[ "$*" == *register:* ]] && mkdir "{marker}" 2>/dev/null; then exit 1; fi
exec {srun} "$@"
"""


def test_a_failed_job_is_retried_and_an_unsound_analysis_costs_no_other(
    command, tmp_path, monkeypatch
):
    study = {
        "datasets": {"peaks": {"simulate": {"model": "curves"}}},
        "analyses": {"alignment": {"method": "register"}},
    }
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    assert (
        command("boldwarp", "run", "study.yaml", "-c1", "--config", "output=here").returncode == 0
    )

    srun = tmp_path / "bin" / "srun"
    srun.parent.mkdir()
    srun.write_text(FAIL_ONCE.format(marker=tmp_path / "failed", srun=shutil.which("srun")))
    srun.chmod(0o755)
    monkeypatch.setenv("PATH", f"{srun.parent}{os.pathsep}{os.environ['PATH']}")
    study["analyses"]["unsound"] = {"method": "compare", "label": "diagnosis"}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    options = [
        "--retries",
        "1",
        "--profile",
        "slurm",
        "--cores",
        "2",
        "--default-resources",
        "slurm_partition=chosen",
    ]
    done = command("boldwarp", "run", "study.yaml", *options)

    assert done.returncode != 0
    assert "no column 'diagnosis'" in done.stderr.splitlines()[-1], done.stdout + done.stderr
    assert re.search(r"Error in rule register.*FAILED", done.stderr, re.DOTALL)
    assert "Trying to restart" in done.stderr
    listing = ["squeue", "--states=all", "--noheader", "--sort=i", "--format=%T %P %C %m %k"]
    jobs = [line.split() for line in subprocess.check_output(listing, text=True).splitlines()]
    assert {job[1] for job in jobs} == {"chosen"}
    assert int(jobs[0][3].rstrip("M")) >= COSTS["preprocess"].memory  # the group `prepare`
    first, retry = (job for job in jobs if "register" in job[4])
    assert (first[0], retry[0], retry[2]) == ("FAILED", "COMPLETED", "2")
    assert int(retry[3].rstrip("M")) >= 2 * int(first[3].rstrip("M")) - 1

    output = tmp_path / "results" / "study"
    assert "with 2 thread(s)" in (output / "logs" / "register" / "alignment.log").read_text()
    there, here = (bw.load(f / "alignment" / "result.nc") for f in (output, tmp_path / "here"))
    np.testing.assert_array_equal(there.curves["warps"], here.curves["warps"])
    page = (output / "report.html").read_text()
    assert "These failed: unsound." in page
    assert "<figure>" in page
