"""Exactly what changed is made again."""

import json
import os
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest

import boldwarp as bw
from boldwarp.study import fingerprint
from boldwarp.study.location import PACKAGE
from boldwarp.study.records import digest
from boldwarp.study.registry import method_packages
from boldwarp.study.steps import batches

WORDED = {"pca/summary.json", "pca/figures/captions.json", "report.html"}
WORDED |= {"exhibits/text.md", "exhibits/scores.csv"}
FITTED = WORDED | {"pca/work/numbers.nc"}
READ = FITTED | {f"datasets/bumps/{name}" for name in ("raw/all.nc", "all.nc", "quality.csv")}


def rewrite(path, old, new):
    """Other content, with the same size and time."""
    status = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.stat().st_size == status.st_size


def test_a_copy_reruns_exactly_what_changed(finished, pending, command):
    shutil.rmtree(finished.output / ".snakemake")
    rng = np.random.default_rng(0)
    for path in finished.folder.rglob("*"):  # as unzipping may, even into the future
        os.utime(path, (rng.uniform(1e9, 3e9),) * 2)
    assert finished.due() == set()
    assert pending() == {}

    finished.study["analyses"]["pca"]["components"] = 3
    assert finished.due() == FITTED
    done = command("boldwarp", "run", "study.yaml", "-c1")
    assert done.returncode == 0, done.stderr
    assert "[6/6]" in done.stderr
    assert "read bumps" not in done.stderr
    assert (finished.output / "exhibits" / "text.md").read_text() == "We kept 3."
    result = bw.load(finished.output / "pca" / "result.nc")
    assert len(result.tables["variance"]) == 3
    assert result.findings[0] in done.stdout
    assert done.stdout.splitlines()[-1] == f"Report: {finished.output / 'report.html'}"


def test_files_count_by_their_content_alone(finished):
    os.utime(finished.folder / "bumps.csv")
    assert finished.due() == set()
    rewrite(finished.folder / "text.jinja", "kept", "used")
    assert finished.due() == {"exhibits/text.md"}
    rewrite(finished.folder / "bumps.csv", "10.0", "11.0")
    assert finished.due() == READ


def test_an_edge_list_counts_by_its_content(new_project, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\nd,e\n")
    analyses = {"b": {"method": "bayes", "edges": "edges.csv", "chains": 1}}
    project = new_project(tmp_path, analyses=analyses, exhibits={})

    def keys():
        with project.planned() as run:
            return {step.output: run.fresh.key(step) for step in run.plan.job_of}

    before = keys()
    rewrite(tmp_path / "edges.csv", "d,e", "d,f")
    changed = {output for output, key in keys().items() if key != before[output]}
    assert {"b/work/chains-1.nc", "b/work/numbers.nc"} <= changed
    assert not any(output.startswith("datasets") for output in changed)


def test_a_result_says_what_made_it(finished):
    summary = json.loads((finished.output / "pca" / "summary.json").read_text())
    made_from = summary["made_from"]
    assert list(made_from["sha256"].values()) == [digest(finished.folder / "bumps.csv")]
    assert made_from["datasets"]["bumps"]["curves"].endswith("bumps.csv")
    with h5py.File(finished.output / "pca" / "result.nc") as file:
        assert json.loads(file.attrs["made_from"]) == made_from


def test_old_numbers_do_not_outlast_a_run_that_stops_short(finished):
    finished.study["analyses"]["pca"]["components"] = 3
    finished.run(skip=("tables", "figures", "table_exhibit", "text_exhibit", "report"))
    assert not [name for name in [*WORDED, "pca/scores.csv"] if (finished.output / name).exists()]


def test_any_file_can_be_a_target(finished, command):
    scores = finished.output / "pca" / "scores.csv"
    columns = pd.read_csv(scores).shape[1]
    finished.study["analyses"]["pca"]["components"] = 3
    finished.load()
    done = command("boldwarp", "run", "study.yaml", "pca/scores.csv", "pca/varianse.csv", "-c1")
    assert pd.read_csv(scores).shape[1] == columns + 1
    assert done.returncode != 0
    assert "did you mean 'pca/variance.csv'?" in done.stderr


def test_a_lost_file_is_made_again_and_nothing_else(finished, pending):
    (finished.output / "pca" / "variance.csv").unlink()
    assert pending() == {"tables": 1}
    (finished.output / "datasets" / "bumps" / "raw" / "all.nc").unlink()
    finished.study["title"] = "Another"
    finished.load()
    assert pending() == {"read": 1, "tables": 1, "report": 1}


@pytest.mark.parametrize(
    ("edited", "due"),
    [
        ("methods/fpca/findings.py", WORDED),
        ("methods/references.py", WORDED),
        ("methods/fpca/figures.py", {"pca/figures/captions.json", "report.html"}),
        ("fpca/ordinary.py", FITTED),
        ("io/tables/curves.py", READ),
        ("_utils/limits.py", set()),
        ("methods/classify/analysis.py", set()),
    ],
)
def test_an_edit_to_the_code_reruns_what_uses_it(edited, due, finished, monkeypatch):
    scan = fingerprint._scan
    assert (PACKAGE / edited).exists()

    def with_the_edit(path):
        return ("edited", scan(path)[1]) if path == PACKAGE / edited else scan(path)

    monkeypatch.setattr(fingerprint, "_scan", with_the_edit)
    monkeypatch.setattr("boldwarp.study.freshness.fingerprint", fingerprint.fingerprint.__wrapped__)
    assert finished.due() == due


@pytest.mark.parametrize("package", method_packages().values())
def test_no_fit_depends_on_sentences_or_figures(package):
    actions = [f"boldwarp.study.actions.{name}" for name in ("whole", "part", "piece", "gather")]
    used = fingerprint.sources(f"{package}.analysis", *actions)
    assert not [path for path in used if path.stem.endswith(("findings", "figures"))]
    assert PACKAGE / "methods" / "references.py" not in used


def test_reading_depends_on_no_method():
    actions = [f"boldwarp.study.actions.{name}" for name in ("read", "preprocess")]
    layers = {path.relative_to(PACKAGE).parts[0] for path in fingerprint.sources(*actions)}
    assert not layers & {"methods", "paper", "plotting", "report"}


def test_a_new_sample_leaves_the_others_of_its_batch_alone(new_project, tmp_path):
    model = {"model": "curves", "samples": 2, "curves": 3, "points": 21}
    project = new_project(tmp_path, datasets={"d": {"simulate": model}}, exhibits={})
    later = ("fpca", "tables", "figures", "report")
    first = project.run(skip=later).output / "datasets" / "d" / "001.nc"
    written, model["samples"] = first.stat().st_mtime_ns, 3
    due = {name for name in project.due() if name.startswith("datasets")}
    assert due == {"datasets/d/raw/003.nc", "datasets/d/003.nc"}
    project.run(skip=later)
    assert first.stat().st_mtime_ns == written


def test_a_new_part_changes_one_batch():
    sizes = {f"sub-{i:03d}": 0.2 for i in range(240)}
    whole = list(batches(sizes))
    assert 4 <= len(whole) <= 24
    assert [name for batch in whole for name in batch] == list(sizes)
    for name in sizes:
        without = batches({other: size for other, size in sizes.items() if other != name})
        assert sum(batch not in whole for batch in without) <= 1
