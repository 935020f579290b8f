"""The manual's examples run, its study files are valid, and its links lead somewhere."""

import re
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
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in boldwarp.__all__ if f"`{name}`" not in page] == []
