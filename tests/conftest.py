import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real public data, which the repository does not hold."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data sets in ../shared/data")
    return folder


@pytest.fixture
def command(tmp_path):
    """Run `boldwarp` or `snakemake` in tmp_path, and return the finished process."""

    def run(program, *arguments, python=sys.executable):
        line = [python, "-m", program, *map(str, arguments)]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=900)

    return run


@pytest.fixture
def run_study(tmp_path, command):
    """Write a study into tmp_path, run it with `boldwarp run`, and return its output folder."""

    def run(study, *options):
        (tmp_path / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
        done = command("boldwarp", "run", "study.yaml", "--cores", "1", *options)
        assert done.returncode == 0, done.stdout + done.stderr
        return tmp_path / study.get("output", "results/study")

    return run
