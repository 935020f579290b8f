# Choose and check the study, and say what happens at the start and the end of a run.

import atexit
import gc
import sys
from dataclasses import replace
from pathlib import Path

from boldwarp.study.load import Study, load_study
from boldwarp.study.location import DEMO, PIPELINE
from boldwarp.study.mistakes import as_mistake, mistakes_end_the_run
from boldwarp.study.plan import LOCAL_RULES
from boldwarp.study.run import Run, any_of
from boldwarp.study.steps import Job

gc.freeze()  # sweeping what Snakemake has imported slows a large graph of jobs, and the exit

with mistakes_end_the_run():
    if "checked_study" in config:  # from `boldwarp run`
        study = Study.thawed(config["checked_study"])
    else:  # not `configfile:`, which would merge the demo into the user's study
        studies = workflow.overwrite_configfiles or [DEMO]
        study = load_study(*studies, overrides=workflow.config_settings.config)


workdir: study.output


with mistakes_end_the_run():
    this_run = Run(replace(study, output=Path.cwd()))
    if workflow.is_main_process:
        this_run.prepare()


def of_job(jobs, look_up):
    return lambda wildcards: look_up(jobs[wildcards.name])


def per_attempt(jobs, amount):
    return lambda wildcards, attempt: amount(jobs[wildcards.name], attempt)


def do(rule_name, name, threads, conda_env, conda_base_path):
    job = this_run.plan.rules[rule_name].jobs[name]
    if not conda_env:
        return this_run.do(job, threads)
    # Another Python, which cannot be forked from this one.
    with this_run.handed_over(job, threads) as arguments:
        shell("python {arguments:q}", conda_env=conda_env, conda_base_path=conda_base_path)


onstart:
    with mistakes_end_the_run():
        if workflow.touch:
            sys.exit(as_mistake("--touch would pass old results off as new; run without it."))
        this_run.begin(file for job in workflow.dag.needrun_jobs() for file in job.output)


# The closing lines are printed at exit, so that they follow Snakemake's own.
onsuccess:
    atexit.register(print, *this_run.findings(), sep="\n")
    this_run.end()


onerror:
    failures = "\n".join(this_run.report_failures())
    atexit.register(print, as_mistake(failures), file=sys.stderr)
    atexit.register(print, *this_run.findings(), sep="\n", flush=True)
    this_run.end()
