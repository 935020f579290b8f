"""Mistakes are found early, and one failure costs one analysis."""

import html
import json
import os
import resource
import subprocess
import sys

import pandas as pd
import pytest
import yaml

from boldwarp import InputError
from boldwarp.study.load import load_study
from boldwarp.study.location import PIPELINE


def test_the_others_finish_and_the_report_names_the_failure(finished, command):
    """Through Snakemake itself, which does not check first."""
    finished.study["analyses"]["bad"] = {"method": "compare", "label": "diagnosis"}
    finished.study["exhibits"] = {
        "table_1": {"analysis": "pca", "table": "scores"},
        "table_2": {"analysis": "pca", "table": "skores"},
    }
    finished.load()
    done = command("snakemake", "-s", PIPELINE / "Snakefile", "-c1", "--configfile", "study.yaml")
    assert done.returncode != 0
    assert (finished.output / "exhibits" / "table_1.tex").exists()
    page = html.unescape((finished.output / "report.html").read_text())
    closing = "\n".join(done.stderr.splitlines()[-2:])
    for reason in ("there is no column 'diagnosis'", "holds no 'skores'; did you mean 'scores'?"):
        assert reason in page
        assert reason in closing
    assert json.loads((finished.output / "pca/summary.json").read_text())["findings"][0] in page
    study = json.loads((finished.output / "study.json").read_text())
    assert list(study["datasets"]) == ["bumps"]  # and nothing of the demo's
    assert "report.html" in finished.due()


def test_check_finds_a_mistyped_site_and_a_continuous_label(new_project, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\nd,e\ne,ff\n")
    project = new_project(tmp_path, exhibits={})
    curves = pd.read_csv(tmp_path / "bumps.csv")
    curves.set_axis(["time", *"abcdef"], axis=1).to_csv(tmp_path / "bumps.csv", index=False)
    ages = pd.DataFrame({"site": list("abcdef"), "age": [21.5, 30.1, 44, 52.3, 60, 71.9]})
    ages.to_csv(tmp_path / "sites.csv", index=False)
    project.study["datasets"]["bumps"]["sites"] = "sites.csv"
    project.study["analyses"] = {
        "b": {"method": "bayes", "edges": "edges.csv"},
        "c": {"method": "compare", "label": "age"},
    }
    first, second = project.problems().splitlines()
    assert first.startswith("analyses.b:")
    assert "'ff'" in first
    assert "'age' takes 6 values in 6 samples" in second


def aliases():
    lines = [f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]" for i in range(1, 10)]
    return "\n".join(["a0: &a0 [x, x]", *lines])


def simulated(**model):
    study = {"datasets": {"d": {"simulate": model}}, "analyses": {"a": {"method": "register"}}}
    return yaml.safe_dump(study)


HUGE_GRID = {
    "datasets": {"d": {"simulate": {"model": "bold", "subjects": 20}}},
    "analyses": {
        "a": {
            "method": "classify",
            "classifier": "srfSVM",
            "grid": {"max_distance": list(range(1, 200)), "penalty": list(range(1, 200))},
        }
    },
}
PAST_A_LIMIT = {
    "samples": simulated(model="curves", samples=1e9),
    "parts": simulated(model="curves", samples=1e5),
    "points": simulated(model="curves", points=1e9),
    "curves": simulated(model="curves", curves=1e6, points=1000),
    "subjects": simulated(model="groups", subjects=1e9),
    "bold": simulated(model="bold", subjects=1e9),
    "corrupt": simulated(model="resting", corrupt=1e9),
    "surface": simulated(model="surface", samples=1e5),
    "grid": yaml.safe_dump(HUGE_GRID),
    "aliases": aliases(),
    "depth": "title: " + "[" * 5000 + "]" * 5000,
    "size": "# " + "x" * 2_000_000,
}


def test_what_is_past_a_limit_is_refused_in_2_gb_and_seconds(tmp_path):
    for name, text in PAST_A_LIMIT.items():
        (tmp_path / f"{name}.yaml").write_text(text)
    code = """
import sys
from boldwarp.cli import main
for name in sys.argv[1:]:
    try:
        main(["check", name + ".yaml"])
    except SystemExit as refusal:
        print(name, str(refusal).splitlines()[0])
"""

    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    line, one = [sys.executable, "-c", code, *PAST_A_LIMIT], {"OPENBLAS_NUM_THREADS": "1"}
    shown = subprocess.check_output(
        line, cwd=tmp_path, text=True, preexec_fn=capped, env=os.environ | one
    )
    refused = [line.split()[0] for line in shown.splitlines() if "past the limit" in line]
    assert refused == list(PAST_A_LIMIT)


def test_an_alias_inside_itself_is_refused(tmp_path):
    (tmp_path / "study.yaml").write_text("datasets: &a {d: *a}")
    with pytest.raises(InputError, match="an alias stands inside what it names"):
        load_study(tmp_path / "study.yaml")
