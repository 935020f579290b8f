"""Declared against measured peak memory of each rule: `python benchmarks/memory.py [METHOD ...]`.

Each method's study runs at its usual size and at ten times it. Every job runs in a fresh Python, as
on a cluster, with all the threads that it declares. `scan` is a run read from a NIfTI file, and
`sparse` is 100 voxels of the 2 mm MNI grid, whose outputs are far larger than its numbers.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import nibabel
import numpy as np
from harness import RESULTS, markdown

from boldwarp.study.load import load_study
from boldwarp.study.run import Run
from workflow import STUDIES

# A child's peak starts from its parent's size, so a small process has to start each job.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def simulated(method, scale):
    settings, simulation, key, sizes = STUDIES[method]
    return {"simulate": simulation | {key: sizes[1 if scale == 1 else 2]}}, settings


def scan(scale):
    """64 x 64 x 33 voxels, of which a third are brain, for 60 volumes or for 600."""
    rng, shape = np.random.default_rng(0), (64, 64, 33)
    brain = np.linalg.norm((np.indices(shape).T / shape - 0.5).T, axis=0) < 0.43
    data = np.zeros((*shape, 60 * scale), np.int16)
    data[brain] = 1000 + 20 * rng.standard_normal((brain.sum(), 60 * scale), np.float32)
    nibabel.Nifti1Image(data, np.diag([3.0, 3, 4, 1])).to_filename("scan.nii.gz")
    return {"bold": "scan.nii.gz", "tr": 2}, {"method": "fpca"}


def sparse(scale):
    """The mask is small, but every series that `register` writes fills the grid."""
    rng, shape, volumes = np.random.default_rng(0), (91, 109, 91), 120 * scale
    voxels = (slice(40, 45), slice(50, 55), slice(40, 44))
    mask = np.zeros(shape, np.uint8)
    mask[voxels] = 1
    data = np.zeros((*shape, volumes), np.uint8, order="F")
    wave = np.sin(np.arange(volumes) * 2 * np.pi / 20 + rng.normal(0, 0.3, (5, 5, 4, 1)))
    data[voxels] = 128 + 30 * wave + rng.normal(0, 8, wave.shape)
    for name, values in (("mask", mask), ("scan", data)):
        nibabel.Nifti1Image(values, np.diag([2.0, 2, 2, 1])).to_filename(f"{name}.nii.gz")
    return {"bold": "scan.nii.gz", "mask": "mask.nii.gz", "tr": 2}, {"method": "register"}


SCANS = {"scan": scan, "sparse": sparse}


def peaks():
    """Yield each job of study.yaml with the megabytes that it declares and that it takes."""
    study = load_study("study.yaml")
    (study.output / ".snakemake").mkdir(parents=True)
    with chdir(study.output):
        run = Run(study)
        for job in run.plan.jobs:
            declared = job.memory()
            with run.handed_over(job, job.cost.threads) as arguments:
                line = [sys.executable, "-c", PEAK, sys.executable, *arguments]
                peak = int(subprocess.check_output(line))
            yield job.rule, declared, peak


def main():
    rows = []
    for name in sys.argv[1:] or [*STUDIES, *SCANS]:
        found = {}
        for scale in (1, 10):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                dataset, settings = SCANS[name](scale) if name in SCANS else simulated(name, scale)
                study = {"datasets": {"d": dataset}, "analyses": {"a": {"method": name} | settings}}
                Path("study.yaml").write_text(json.dumps(study))
                for rule, declared, peak in peaks():
                    worst = found.setdefault(rule, {}).get(scale, (1, 0))
                    found[rule][scale] = max(worst, (declared, peak), key=lambda p: p[1] / p[0])
        for rule, both in found.items():
            rows.append([name, rule, *(f"{mb:,}" for scale in (1, 10) for mb in both[scale])])
            print(*rows[-1], sep=" | ", flush=True)
    header = ["Study", "Rule", "Declared MB", "Peak MB", "Declared at 10x", "Peak at 10x"]
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / "memory.md").write_text(markdown(header, rows) + "\n")


if __name__ == "__main__":
    main()
