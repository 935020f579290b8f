"""The demo as it ships, and every study of the papers at a small size."""

import json

import pytest
import yaml

from boldwarp.study.location import DEMO, PIPELINE
from boldwarp.study.registry import method_packages

PAPER = PIPELINE / "config" / "paper.yaml"
GRID = {"smoothing_pairs": 4, "rho": 0.5, "max_distance": 4, "srvf_pairs": 6, "penalty": 0.01}
SMALL = {
    "svm_study": {"replicates": 2, "fresh": 8, "grid": GRID},
    "bayes": {"chains": 2, "min_ess": 10, "max_sweeps": 600},
    "outlier_study": {"replicates": 2, "points": 21, "lengths": [100, 200]},
    "prior_study": {"chains": 2, "max_sweeps": 100},
    "graph_study": {"replicates": 2, "rho": [0.9], "side": 3},
    "surface_study": {"replicates": 2, "samples": 10},
    "changepoints": {"resamples": 499},
    "change_study": {"replicates": 2},
}
SMALL_DATA = {
    "setup-I": {"subjects": 20},
    "setup-II": {"subjects": 20},
    "antisaccade": {"subjects": 18},
    "resting-cohort": {"subjects": 12, "side": 6, "mean_share": 0.7, "shift": 5},
}


def test_the_demo_runs(command, tmp_path):
    done = command("snakemake", "-s", PIPELINE / "Snakefile", "--cores", "2")
    assert done.returncode == 0, done.stderr
    for name in yaml.safe_load(DEMO.read_text())["analyses"]:
        folder = tmp_path / "results" / "demo" / name
        assert json.loads((folder / "summary.json").read_text())["findings"][0] in done.stdout
        assert list(folder.glob("figures/*.png"))


def test_the_papers_use_every_study():
    used = {entry["method"] for entry in yaml.safe_load(PAPER.read_text())["analyses"].values()}
    assert used >= {name for name, package in method_packages().items() if ".paper." in package}


@pytest.mark.parametrize("name", yaml.safe_load(PAPER.read_text())["analyses"])
def test_a_study_of_the_papers_gives_its_exhibits(name, new_project, tmp_path):
    paper = yaml.safe_load(PAPER.read_text())
    entry = paper["analyses"][name]
    entry |= SMALL.get(entry["method"], {})
    if entry.get("table") == "size":
        entry["noises"] = ["ar0.3"]
    for dataset, sizes in SMALL_DATA.items():
        paper["datasets"][dataset]["simulate"] |= sizes
    exhibits = {key: e for key, e in paper["exhibits"].items() if e.get("analysis") == name}
    changes = {"datasets": paper["datasets"], "analyses": {name: entry}, "exhibits": exhibits}
    output = new_project(tmp_path, **changes).run().output
    assert json.loads((output / name / "summary.json").read_text())["findings"]
    assert len(list(output.glob("exhibits/*"))) == 2 * len(exhibits)
