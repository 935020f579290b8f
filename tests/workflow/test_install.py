"""boldwarp as users get it: outside the checkout, in a path with a space."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
import yaml

from boldwarp.study.location import PIPELINE


@pytest.fixture
def tmp_path(tmp_path):
    (tmp_path / "with space").mkdir()
    return tmp_path / "with space"


def source(kind, folder):
    if kind == "wheel":
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
        subprocess.run(build, cwd=PIPELINE, check=True, capture_output=True)
        return next(folder.glob("*.whl"))
    if not ((PIPELINE / ".git").exists() and shutil.which("git")):
        pytest.skip("needs git and a git checkout")
    return f"git+{PIPELINE.as_uri()}"


def install(package, folder):
    """Install into a new environment, which borrows the dependencies of the one that runs tests."""
    venv.create(folder, symlinks=True)
    site = next(folder.glob("lib/python*/site-packages"))
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", site, package], check=True, capture_output=True)
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin" / "python", site / "boldwarp"


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_runs_a_study(kind, table_study, command, pending, tmp_path):
    python, package = install(source(kind, tmp_path / "dist"), tmp_path / "env")
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(table_study))
    done = command("boldwarp", "run", "study.yaml", python=python)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "results" / "study" / "mine" / "warps.csv").exists()
    assert {path.name for path in tmp_path.iterdir()} <= {
        "dist",
        "env",
        "results",
        "study.yaml",
        "bumps.csv",
    }
    if kind == "wheel":
        for file in package.rglob("*.py"):
            file.touch()  # as a reinstall does
        assert pending(python=python) == {}
