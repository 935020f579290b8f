import html
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

NAME = '../it\'s "<script>alert(1)</script>" $(touch x) {y}'


def test_names_stay_text_and_the_page_stands_alone(table_study, run_study, tmp_path):
    table = pd.read_csv(tmp_path / "bumps.csv").rename(columns={"c0": "<img src=x>$a^^$"})
    (tmp_path / "bumps.csv").unlink()
    (tmp_path / "data {2024} [a]").mkdir()
    table.to_csv(tmp_path / "data {2024} [a]" / "bumps.csv", index=False)
    output = run_study(
        {
            "title": NAME,
            "output": "out {put}",
            "datasets": {NAME: {"curves": "data {2024} [a]/bumps.csv"}},
            "analyses": {NAME: {"method": "register"}},
        }
    )
    assert {path.name for path in tmp_path.iterdir()} == {
        "data {2024} [a]",
        "study.yaml",
        "out {put}",
    }
    page = (output / "report.html").read_text()
    assert NAME in html.unescape(page)
    assert "<script" not in page
    assert "<img src=x" not in page
    assert page.index('id="findings"') < page.index("<figure>") < page.index("<details>")
    assert page.index("<details>") < page.index("<table>") < page.index('id="methods"')
    links = re.findall(r'(?:src|href)="([^"]{0,5})', page)
    assert all(link.startswith(("#", "data:")) for link in links)

    if not (chromium := shutil.which("chromium")):
        pytest.skip("the rest needs chromium")
    options = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    options += ["--disable-component-update", "--disable-sync", "--enable-logging=stderr"]
    options += [f"--user-data-dir={tmp_path / 'browser'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    line = [chromium, *options, "--dump-dom", (output / "report.html").as_uri()]
    shown = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert "Findings" in shown.stdout
    # The page's content security policy turns any request into a console error.
    assert "CONSOLE" not in shown.stderr
