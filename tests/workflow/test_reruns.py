import json
import os

import pandas as pd
import yaml

from boldwarp.study.location import PIPELINE

OUTPUTS = {"tables": 1, "figures": 1, "report": 1}


def test_only_what_depends_on_a_change_reruns(table_study, run_study, pending, tmp_path):
    table_study["analyses"]["other"] = {"method": "register", "penalty": 0}
    output = run_study(table_study)
    file = tmp_path / "study.yaml"
    assert pending() == {}

    file.write_text("# Only a comment.\n" + yaml.safe_dump(table_study))
    assert pending() == {}

    (output / "mine" / "aligned.csv").unlink()
    assert pending() == {"tables": 1, "report": 1}
    run_study(table_study)
    assert pd.read_csv(output / "mine" / "aligned.csv").shape == (41, 7)

    table_study["analyses"]["other"]["penalty"] = 1
    file.write_text(yaml.safe_dump(table_study))
    assert pending() == {"register": 1, **OUTPUTS}

    (output / "datasets" / "bumps" / "all.nc").unlink()  # as a killed rerun leaves it
    assert pending()["register"] == 2

    data = tmp_path / "bumps.csv"
    pd.read_csv(data).iloc[:, :-1].to_csv(data, index=False)
    os.utime(data, (1e9, 1e9))  # as when restored from a backup
    assert pending()["read"] == 1


def test_adding_a_sample_leaves_the_others_alone(run_study, pending, tmp_path):
    model = {"model": "curves", "samples": 2, "curves": 3, "points": 21}
    study = {"datasets": {"d": {"simulate": model}}, "analyses": {"a": {"method": "register"}}}
    run_study(study, "--until", "preprocess")
    model["samples"] = 3
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    assert pending() == {"simulate": 1, "preprocess": 1, "register": 1, **OUTPUTS}


def test_snakemake_runs_a_study_that_inherits_nothing_from_the_demo(table_study, command, tmp_path):
    table_study["exhibits"] = {"table_1": {"analysis": "mine", "table": "aligned"}}
    table_study["exhibits"]["text.md"] = {"template": "text.jinja"}
    (tmp_path / "text.jinja").write_text("We used {{ results.mine.method }}.")
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(table_study))
    done = command("snakemake", "-s", PIPELINE / "Snakefile", "-c1", "--configfile", "own.yaml")
    output = tmp_path / "results" / "own"
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] == f"Report: {output / 'report.html'}"
    study = json.loads((output / "study.json").read_text())
    assert (list(study["datasets"]), list(study["analyses"])) == (["bumps"], ["mine"])
    assert json.loads((output / "mine" / "summary.json").read_text())["format_version"] == 2
    assert (output / "exhibits" / "text.md").read_text() == "We used register."
    assert (output / "exhibits" / "table_1.tex").read_text().startswith(r"\begin{tabular}")
