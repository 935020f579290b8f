# Choose and check the study, and set up what every rule shares.

import atexit
import gc
import os
import shlex
import sys
from pathlib import Path

from boldwarp._utils.files import file_name
from boldwarp.study import folder
from boldwarp.study.fingerprint import fingerprint
from boldwarp.study.job import mistakes_end_the_run
from boldwarp.study.load import load_study
from boldwarp.study.location import DEMO, PIPELINE
from boldwarp.study.plan import Plan, any_of, memory, minutes

gc.freeze()  # sweeping what Snakemake has imported slows a large graph of jobs, and the exit

ENV = str(PIPELINE / "envs" / "boldwarp.yaml")

# Not `configfile:`, which would merge the demo into the user's study.
with mistakes_end_the_run():
    studies = workflow.overwrite_configfiles or [DEMO]
    plan = Plan(load_study(*studies, overrides=workflow.config_settings.config))
    if workflow.is_main_process:
        plan.protect_inputs()
    # Not `workdir:`, which `--directory` switches off. Snakemake's records then stay with the
    # results, whichever folder a later run starts from.
    plan.study.output.mkdir(parents=True, exist_ok=True)
    os.chdir(plan.study.output)

if workflow.is_main_process:
    for analysis in plan.analyses:
        folder.forget_if_incomplete(Path(analysis, "summary.json"))
        folder.forget_if_incomplete(Path(analysis, "figures", "captions.json"))

# Snakemake pastes the interpreter's path into shell commands unquoted, so call it by name instead.
if shlex.quote(sys.executable) != sys.executable:
    interpreters, sys.executable = os.path.split(sys.executable)
    os.environ.update(PATH=os.pathsep.join([interpreters, *os.get_exec_path()]))

# Jobs use their threads through n_jobs. BLAS keeps to one, as its sums depend on the count.
shell.prefix(
    "set -euo pipefail; export NUMBA_NUM_THREADS=${{OMP_NUM_THREADS:-1}} OMP_NUM_THREADS=1 "
    "OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1; "
)


wildcard_constraints:
    analysis=plan.using(),
    exhibit=any_of(plan.exhibits),
    part=r"[^/]+",


onstart:
    with mistakes_end_the_run():
        folder.claim()
    # The limit on submissions leaves a timer running for each finished job. In a cohort, those
    # timers keep a core busy, and local jobs have no queue to spare.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    if Path("report.html").exists():
        # At exit, so that it follows Snakemake's own closing lines.
        atexit.register(print, f"Report: {Path.cwd() / 'report.html'}")


onerror:
    for line in folder.mistakes():
        print(line, file=sys.stderr)
