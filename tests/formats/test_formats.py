"""What a release stored opens, whole, in every later one. Never regenerate these files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import boldwarp as bw
from boldwarp.io.outputs import write_outputs
from boldwarp.study.check import check_study
from boldwarp.study.load import load_study

pytestmark = pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("v*")))


def test_the_study_is_still_valid(folder):
    assert check_study(load_study(folder / "study.yaml"))[0] == []


def test_the_dataset_holds_its_table(folder):
    dataset, table = bw.load(folder / "dataset.nc"), pd.read_csv(folder / "curves.csv", index_col=0)
    np.testing.assert_allclose(dataset.curves[0], table.T)
    assert list(dataset.sites["site"]) == list(table)


def test_the_result_gives_the_files_that_it_gave(folder, tmp_path):
    result, summary = (
        bw.load(folder / "result.nc"),
        json.loads((folder / "summary.json").read_text()),
    )
    assert {file.name for file in write_outputs(result, tmp_path)} >= set(summary["files"])
    assert result.findings == summary["findings"]
    assert result.summary["penalty"] == summary["penalty"]
    pd.testing.assert_frame_equal(*(pd.read_csv(f / "warps.csv") for f in (tmp_path, folder)))
