"""A study of the dissertation's size, from an fMRIPrep folder to a report, and ten times as large.

`python benchmarks/accuracy_inputs.py [study] [scaling] [--folder FOLDER]`

The scans are simulated. Their sidecars and confounds have the layout of real fMRIPrep output.
"""

import argparse
import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from harness import SHARED_DATA, markdown

import boldwarp as bw
from boldwarp.io.images.export import write_bids
from boldwarp.io.images.scans import read_scans
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.study.check import check_study
from boldwarp.study.load import load_study
from boldwarp.study.parts import find_parts

REAL = SHARED_DATA / "bids_metadata"
TABLE_2_5 = {
    "max_distance": list(range(4, 13)),
    "smoothing_pairs": list(range(6, 11)),
    "srvf_pairs": list(range(8, 16)),
}
ANALYSES = {
    "register": {"method": "register"},
    "classify": {"method": "classify", "classifier": ["elastic", "srfSVM"], "grid": TABLE_2_5},
    "bayes": {"method": "bayes", "region": "SEF", "sample": "sub-001_task-simulated"},
    "changepoints": {"method": "changepoints"},
}


def write_cohort(root):
    """Write 61 subjects of 20 regions, 1,666 voxels and 182 volumes."""
    cohort = bw.simulate_bold("antisaccade", baseline=1000)
    write_bids(cohort, root)
    sidecar = json.loads(min(REAL.glob("ds000001-fmriprep/sub-*/func/*_bold.json")).read_text())
    source = REAL / "fmriprep_confounds" / "test-v21_desc-confounds_timeseries"
    real, rng = pd.read_csv(source.with_suffix(".tsv"), sep="\t"), np.random.default_rng(0)
    for path in sorted(root.glob("sub-*/func/*_bold.json")):
        path.write_text(json.dumps(sidecar | json.loads(path.read_text())))
        # The first rows mark the volumes before steady state; the others are drawn at random.
        rows = np.r_[0:3, rng.integers(3, len(real), len(cohort.time) - 3)]
        stem = path.with_name(path.name.partition("_space")[0] + "_desc-confounds_timeseries")
        real.iloc[rows].to_csv(stem.with_suffix(".tsv"), sep="\t", index=False, na_rep="n/a")
        stem.with_suffix(".json").write_bytes(source.with_suffix(".json").read_bytes())


def write_study(root, analyses):
    dataset = {"bids": root.name, "atlas": "fmriprep/atlas.nii.gz", "confounds": ["motion"]}
    path = root.with_suffix(".yaml")
    output = str(root.with_name(f"{root.name}-results"))
    path.write_text(
        yaml.safe_dump({"output": output, "datasets": {"cohort": dataset}, "analyses": analyses})
    )
    return path


def study(root):
    path, started = write_study(root, ANALYSES), time.perf_counter()
    subprocess.run([sys.executable, "-m", "boldwarp", "run", path, "--keep-going"], check=True)
    used, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - started
    print(f"\n{wall:.0f} s in all; {used.ru_utime + used.ru_stime:.0f} s of CPU time\n")
    summaries = (load_study(path).output / name / "summary.json" for name in ANALYSES)
    findings = [" ".join(json.loads(file.read_text())["findings"][:2]) for file in summaries]
    print(markdown(["Analysis", "Findings"], zip(ANALYSES, findings, strict=True)))


def scaling(root):
    rows = []
    for folder in (root, _tenfold(root)):
        loaded = load_study(write_study(folder, {"register": ANALYSES["register"]}))
        settings, started = loaded.datasets["cohort"], time.process_time()
        parts = find_parts(settings)
        listed = time.process_time()
        assert not check_study(loaded)[0]
        checked = time.process_time()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            seconds, megabytes = pool.apply(_jobs, (list(parts.values()), settings))
        times = [listed - started, checked - listed, seconds]
        rows.append([len(parts), *(f"{t:.2f}" for t in times), f"{megabytes:.0f}"])
    header = [
        "Subjects",
        "List (s)",
        "Check (s)",
        "Read and preprocess (s)",
        "Most MB added by a job",
    ]
    print(markdown(header, rows))


def _tenfold(root):
    """Link each subject's files under ten names."""
    large = root.with_name("tenfold")
    participants = pd.read_csv(root / "participants.tsv", sep="\t")
    copies = [
        participants.assign(participant_id=participants["participant_id"] + str(n))
        for n in range(10)
    ]
    for file in root.glob("sub-*/func/*"):
        subject = file.parts[-3]
        for n in range(10):
            link = large / str(file.relative_to(root)).replace(subject, f"{subject}{n}")
            link.parent.mkdir(parents=True, exist_ok=True)
            if not link.exists():
                os.link(file, link)
    pd.concat(copies).to_csv(large / "participants.tsv", sep="\t", index=False)
    return large


def _jobs(parts, settings):
    """Each subject's own work, without a job's fixed cost of imports and stored files."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for part in parts:
        preprocess(read_scans(part.spec), Preprocessing.of(settings))
    return time.process_time(), (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["study", "scaling"])
    parser.add_argument("--folder", type=Path, help="keep the data and results here")
    arguments = parser.parse_args()
    if not REAL.is_dir():
        sys.exit(f"Skipped: needs the real metadata in {REAL}")
    with tempfile.TemporaryDirectory() as scratch:
        root = (arguments.folder or Path(scratch)).absolute() / "fmriprep"
        if not root.exists():
            write_cohort(root)
        for name in arguments.parts:
            {"study": study, "scaling": scaling}[name](root)
