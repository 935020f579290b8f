"""Time whole studies as users run them: `python benchmarks/workflow.py [NAME ...]`.

Each study in config/examples/ runs on all cores: cold (nothing compiled), warm through
`boldwarp run` and through `snakemake`, and once more with nothing to do. Then come the workflow's
own overhead, and a dry run of a large cohort.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import HERE, RESULTS, markdown, seconds

ROOT = HERE.parent
BOLDWARP = [sys.executable, "-m", "boldwarp"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "all"]
EMPTY_WORKFLOW = """
rule all:
    input: "{last}.done"
for step in range({last} + 1):
    rule:
        input: [f"{{step - 1}}.done"] if step else []
        output: touch(f"{{step}}.done")
        script: "nothing.py"
"""


def timed(command, folder, **variables):
    """Return a command's wall time, its largest process's peak memory in MB, and its output."""
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdout=log, stderr=log, env=os.environ | variables
        )
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - started
        log.seek(0)
        text = log.read()
    if status:
        sys.exit(text)
    return elapsed, usage.ru_maxrss / 1024, text


def job_count(text):
    return int(re.findall(r"^total +(\d+)", text, re.MULTILINE)[0]) - 1  # `all` runs nothing


def example(study, folder):
    cache = {"NUMBA_CACHE_DIR": str(folder / "numba")}
    cold, _, text = timed([*BOLDWARP, "run", study, "--config", "output=cold"], folder, **cache)
    warm, peak, _ = timed([*BOLDWARP, "run", study], folder, **cache)
    idle = timed([*BOLDWARP, "run", study], folder, **cache)[0]
    direct = [*SNAKEMAKE, "-s", ROOT / "Snakefile", "--configfile", study, "--config", "output=own"]
    plain = timed(direct, folder, **cache)[0]
    return [study.stem, job_count(text), *map(seconds, (cold, warm, plain, idle)), f"{peak:.0f}"]


def overhead(folder):
    """A small table of curves, against as many empty jobs and one import of seaborn."""
    rows = [[t, *(max(0, 81 - (t - 25 - i) ** 2) for i in range(12))] for t in range(60)]
    lines = [["time", *(f"curve{i}" for i in range(12))], *rows]
    (folder / "curves.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    study = {"datasets": {"d": {"curves": "curves.csv"}}, "analyses": {"a": {"method": "register"}}}
    (folder / "study.yaml").write_text(json.dumps(study))
    runs = [
        timed([*BOLDWARP, "run", "study.yaml", "--config", f"output=run{i}"], folder)
        for i in range(4)
    ]
    jobs = job_count(runs[0][2])
    (folder / "Snakefile").write_text(EMPTY_WORKFLOW.format(last=jobs - 1))
    (folder / "nothing.py").touch()
    empty = min(timed([*SNAKEMAKE, "--forceall"], folder)[0] for _ in range(3))
    seaborn = min(timed([sys.executable, "-c", "import seaborn"], folder)[0] for _ in range(3))
    helping = min(timed([*BOLDWARP, "--help"], folder)[0] for _ in range(3))
    return [
        [f"Warm `boldwarp run`, 12 curves of 60 points, {jobs} jobs", seconds(min(runs)[0])],
        [f"An empty workflow of {jobs} script jobs", seconds(empty)],
        ["`import seaborn`", seconds(seaborn)],
        ["Target: three empty workflows and that import", seconds(3 * empty + seaborn)],
        ["`boldwarp --help`", seconds(helping)],
    ]


def dry_run(folder, subjects=1000):
    import nibabel
    import numpy as np

    image = nibabel.Nifti1Image(np.random.default_rng(0).normal(100, 1, (4, 4, 4, 130)), np.eye(4))
    for subject in range(subjects):
        path = folder / "bids" / f"sub-{subject}" / "func" / f"sub-{subject}_task-rest_bold.nii"
        path.parent.mkdir(parents=True)
        image.to_filename(path)
    (folder / "bids" / "task-rest_bold.json").write_text('{"RepetitionTime": 2}')
    (folder / "bids" / "dataset_description.json").write_text('{"Name": "cohort"}')
    study = {"datasets": {"d": {"bids": "bids"}}, "analyses": {"a": {"method": "changepoints"}}}
    (folder / "cohort.yaml").write_text(json.dumps(study))
    elapsed, _, text = timed([*BOLDWARP, "run", "cohort.yaml", "--dry-run"], folder)
    return [
        f"Check and dry run of {subjects:,} subjects, {job_count(text):,} jobs",
        seconds(elapsed),
    ]


def main():
    chosen, rows = sys.argv[1:], []
    for study in sorted((ROOT / "config" / "examples").glob("*.yaml")):
        if study.stem in chosen or (not chosen and "simulate" in study.read_text()):
            with tempfile.TemporaryDirectory() as folder:
                rows.append(example(study, Path(folder)))
    header = ["Study", "Jobs", "Cold", "Warm", "Warm, `snakemake`", "Nothing to do", "Peak MB"]
    with tempfile.TemporaryDirectory() as folder:
        costs = [*overhead(Path(folder)), dry_run(Path(folder))]
    text = f"{markdown(header, rows)}\n\n{markdown(['What', 'Time'], costs)}\n"
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / "workflow.md").write_text(text)
    print(text)


if __name__ == "__main__":
    main()
