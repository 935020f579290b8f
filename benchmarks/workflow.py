"""Time whole studies as users run them: `python benchmarks/workflow.py [METHOD ...]`.

Each method runs on all cores on a small, a usual and a ten-times input: through `boldwarp run`,
through `snakemake`, and once more with nothing to do. The small one first runs cold, with nothing
compiled. Then come the workflow's own overhead, a cohort of tables against the library, and a dry
run of a large cohort. `--quick` leaves the largest inputs out. It needs Linux.
"""

import contextlib
import ctypes
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from harness import HERE, RESULTS, markdown, seconds

ROOT = HERE.parent
PR_SET_CHILD_SUBREAPER = 36
BOLDWARP = [sys.executable, "-m", "boldwarp"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "all"]
# For each method: its settings, the simulation, and the setting that makes the three sizes.
STUDIES = {
    "register": ({}, {"model": "curves", "points": 183, "noise": 0.2}, "curves", (13, 300, 3000)),
    "classify": ({}, {"model": "bold", "setup": "II"}, "subjects", (22, 62, 620)),
    "bayes": ({}, {"model": "lattice", "points": 73, "warp": 0.05}, "side", (3, 6, 19)),
    "changepoints": ({}, {"model": "resting", "frames": 173}, "subjects", (3, 12, 120)),
    "fpca": ({"kind": "elastic"}, {"model": "curves", "points": 183}, "curves", (13, 300, 3000)),
    "compare": ({"covariates": ["age"]}, {"model": "groups"}, "subjects", (14, 42, 420)),
    "latency": ({}, {"model": "latency"}, "subjects", (1, 6, 60)),
    "cluster": ({}, {"model": "curves"}, "curves", (13, 100, 1000)),
    "outliers": ({}, {"model": "curves"}, "curves", (13, 100, 1000)),
    "regress": ({"target": "age"}, {"model": "groups"}, "subjects", (20, 42, 420)),
}
EMPTY_WORKFLOW = """
rule all:
    input: "{last}.done"
for step in range({last} + 1):
    rule:
        input: [f"{{step - 1}}.done"] if step else []
        output: touch(f"{{step}}.done")
        script: "nothing.py"
"""


class Timing(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float
    text: str


def timed(command, folder, **variables):
    """Return a command's times, its largest process's peak memory, and its output."""
    # The process that forks the jobs ends just after the command. Adopting it counts their time.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryFile("w+") as log:
        started, usages = time.perf_counter(), []
        process = subprocess.Popen(
            command, cwd=folder, stdout=log, stderr=log, env=os.environ | variables
        )
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - started
        with contextlib.suppress(ChildProcessError):
            while True:
                usages.append(usage)
                usage = os.wait3(0)[2]
        log.seek(0)
        text = log.read()
    if status:
        sys.exit(text)
    cpu = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    return Timing(elapsed, cpu, max(usage.ru_maxrss for usage in usages) / 1024, text)


def job_count(text):
    if counted := re.search(r"^\[\d+/(\d+)\]", text, re.MULTILINE):
        return int(counted[1])
    return int(re.findall(r"^total +(\d+)", text, re.MULTILINE)[0]) - 1  # `all` runs nothing


def study_rows(method, folder, largest):
    settings, simulation, key, sizes = STUDIES[method]
    cache = {"NUMBA_CACHE_DIR": str(folder / "numba")}

    def run(command, output):
        return timed([*command, "--config", f"output={output}"], folder, **cache)

    for size in sizes if largest else sizes[:-1]:
        study = {"datasets": {"d": {"simulate": simulation | {key: size}}}}
        study["analyses"] = {"a": {"method": method} | settings}
        (folder / "study.yaml").write_text(json.dumps(study))
        ours = [*BOLDWARP, "run", "study.yaml"]
        direct = [*SNAKEMAKE, "-s", ROOT / "Snakefile", "--configfile", "study.yaml"]
        cold = seconds(run(ours, "cold")[0]) if size == sizes[0] else ""
        warm, _, peak, text = run(ours, f"warm{size}")
        times = map(seconds, (warm, run(direct, f"direct{size}")[0], run(ours, f"warm{size}")[0]))
        yield [method, f"{key}: {size:,}", job_count(text), cold, *times, f"{peak:.0f}"]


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
    jobs = job_count(runs[0].text)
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


def cohort(folder, subjects=240):
    """The change tests of many small tables, where starting jobs would cost more than the work."""
    import numpy as np

    rng, header = np.random.default_rng(0), ",".join(f"region{i}" for i in range(94))
    for i in range(subjects):
        np.savetxt(
            folder / f"{i}.csv", rng.normal(size=(200, 94)), "%.5f", ",", header=header, comments=""
        )
    rows = "".join(f"s{i},{i}.csv\n" for i in range(subjects))
    (folder / "scans.csv").write_text(f"subject,file\n{rows}")
    source = {"scans": "scans.csv", "tr": 2}
    study = {"datasets": {"d": source}, "analyses": {"a": {"method": "changepoints"}}}
    (folder / "tables.yaml").write_text(json.dumps(study))
    code = f"import boldwarp as bw; bw.analyse(bw.read(**{source}), 'changepoints')"
    library = timed([sys.executable, "-c", code], folder).cpu
    run = timed([*BOLDWARP, "run", "tables.yaml"], folder)
    return [
        [
            f"CPU time of {subjects} tables of 94 regions, {job_count(run.text)} jobs",
            seconds(run.cpu),
        ],
        ["CPU time of `bw.read` and `bw.analyse` on them", seconds(library)],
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
    elapsed, *_, text = timed([*BOLDWARP, "run", "cohort.yaml", "--dry-run"], folder)
    return [
        f"Check and dry run of {subjects:,} subjects, {job_count(text):,} jobs",
        seconds(elapsed),
    ]


def main():
    rows = []
    for method in [name for name in sys.argv[1:] if name != "--quick"] or STUDIES:
        with tempfile.TemporaryDirectory() as folder:
            for row in study_rows(method, Path(folder), "--quick" not in sys.argv):
                print(*row, sep=" | ", flush=True)
                rows.append(row)
    runs = ["Cold", "`boldwarp run`", "`snakemake`", "Nothing to do"]
    header = ["Method", "Input", "Jobs", *runs, "Peak MB"]
    with tempfile.TemporaryDirectory() as folder:
        costs = [*overhead(Path(folder)), *cohort(Path(folder)), dry_run(Path(folder))]
    text = f"{markdown(header, rows)}\n\n{markdown(['What', 'Time'], costs)}\n"
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / "workflow.md").write_text(text)
    print(text)


if __name__ == "__main__":
    main()
