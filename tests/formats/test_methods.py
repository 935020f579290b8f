"""A result of each method of 0.2.0 opens whole. Never regenerate these files."""

import json
from pathlib import Path

import pandas as pd
import pytest

import boldwarp as bw
from boldwarp.io.store import to_json
from boldwarp.study.check import check_study
from boldwarp.study.load import load_study

STORED = Path(__file__).parent / "v1" / "methods"


def test_their_study_is_still_valid():
    assert check_study(load_study(STORED / "study.yaml"))[0] == []


@pytest.mark.parametrize("folder", sorted(STORED.glob("*/")), ids=lambda folder: folder.name)
def test_a_result_gives_the_numbers_and_the_files_that_it_gave(folder, tmp_path):
    result = bw.load(folder / "result.nc")
    summary = json.loads((folder / "summary.json").read_text())
    assert json.loads(to_json(result.summary)).items() <= summary.items()
    assert (result.findings, result.methods) == (summary["findings"], summary["methods"])
    assert {file.name for file in result.save(tmp_path)} >= set(summary["files"])
    for table in folder.glob("*.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / table.name), pd.read_csv(table))
    assert result.findings[0].split()[0] in result._repr_html_()
