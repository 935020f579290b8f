"""The manual's examples run, its study files are valid, and its links lead somewhere."""

import re
import runpy
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import boldwarp
from boldwarp.study.load import load_study

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)


@pytest.mark.parametrize("page", pages_with("yaml"))
def test_study_examples_are_valid(page, tmp_path):
    for text in blocks(page, "yaml"):
        if text.startswith("datasets:") and "\nanalyses:" not in text:
            text += "analyses: {any: {method: registration_illustrations}}"
        if "datasets:" in text:
            (tmp_path / "example.yaml").write_text(text)
            assert load_study(tmp_path / "example.yaml").analyses


def test_links_lead_to_files():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                slugs = {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}
                assert anchor in slugs, f"{page.name}: {name}#{anchor}"


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in boldwarp.__all__ if f"`{name}`" not in page] == []


def test_the_page_of_settings_is_current():
    page = runpy.run_path(ROOT / "docs" / "settings_page.py")["page"]()
    assert (ROOT / "docs" / "settings.md").read_text() == page, "run python docs/settings_page.py"


def test_every_library_that_the_code_imports_is_a_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["paper"]
    declared = {re.match(r"[\w-]+", line)[0].lower() for line in wanted}
    declared |= {"cycler", "llvmlite"}  # these come with matplotlib and numba
    code = "\n".join(path.read_text() for path in (ROOT / "src" / "boldwarp").rglob("*.py"))
    imported = set(re.findall(r"^ *(?:from|import) ([a-z]\w*)", code, re.MULTILINE))
    owners = packages_distributions()
    for name in imported & owners.keys() - {"boldwarp"}:
        assert declared & {owner.lower().replace("_", "-") for owner in owners[name]}, name
