import fcntl
import os
import subprocess
import sys

import pytest
import yaml

from boldwarp.study.launch import overrides_in
from boldwarp.study.location import PIPELINE


def test_import_and_help_load_no_numeric_library():
    code = "import sys, boldwarp.cli; boldwarp.cli._parser().format_help(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "scipy", "pandas", "numba", "matplotlib", "snakemake"} & set(loaded)


@pytest.mark.parametrize(
    "start",
    [
        ["boldwarp", "check"],
        ["boldwarp", "run"],
        ["snakemake", "-s", PIPELINE / "Snakefile", "-c1", "--configfile"],
    ],
)
def test_an_unknown_key_is_one_line(start, table_study, command, tmp_path):
    table_study["analyses"]["mine"]["smothing"] = 1
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(table_study))
    done = command(*start, "study.yaml")
    assert done.returncode != 0
    assert [line for line in done.stderr.splitlines() if "profile" not in line] == [
        "boldwarp: error: study.yaml: "
        "analyses.mine.smothing: unknown key; did you mean 'smoothing'?"
    ]


def test_a_mistake_inside_a_job_is_the_last_line(finished, command):
    finished.study["exhibits"] = {"table_1": {"analysis": "pca", "table": "skores"}}
    finished.load()
    done = command("boldwarp", "run", "study.yaml", "exhibits/table_1.csv")
    assert done.returncode != 0
    assert done.stderr.splitlines()[-1].endswith("holds no 'skores'; did you mean 'scores'?")
    assert len(done.stderr.splitlines()) <= 4


def test_a_read_only_home_gets_a_cache_folder(tmp_path):
    code = "import os; os.access = lambda *_: False; import boldwarp; "
    code += "print(os.listdir(os.environ['XDG_CACHE_HOME']), os.environ['XDG_CACHE_HOME'])"
    content, folder = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert content == "[]"
    assert not os.path.exists(folder)


def test_a_second_run_on_one_folder_is_refused(table_study, command, tmp_path):
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(table_study))
    records = tmp_path / "results" / "study" / ".snakemake"
    records.mkdir(parents=True)
    with (records / "boldwarp.lock").open("w") as first_run:
        fcntl.flock(first_run, fcntl.LOCK_EX)
        done = command("boldwarp", "run", "study.yaml")
    assert done.returncode != 0
    assert "Another run is writing" in done.stderr
    assert not list(records.parent.rglob("*.nc"))


def test_init_keeps_an_existing_study(command, tmp_path):
    (tmp_path / "study.yaml").write_text("mine")
    assert "exists already" in command("boldwarp", "init").stderr
    assert (tmp_path / "study.yaml").read_text() == "mine"


def test_config_options_are_found():
    options = ["-n", "--config", "seed=2", "analyses={a: {penalty: 1e-3}}", "--cores=1"]
    assert overrides_in(options) == {"seed": "2", "analyses": {"a": {"penalty": "1e-3"}}}
