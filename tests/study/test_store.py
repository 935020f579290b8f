import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from boldwarp._utils.files import atomic, file_name
from boldwarp.data.dataset import Dataset, Volume
from boldwarp.data.result import Result
from boldwarp.io import store


@pytest.fixture
def dataset():
    return Dataset(
        curves=np.where(np.arange(24) == 5, np.nan, np.arange(24)).reshape(2, 3, 4).astype("f4"),
        time=np.array([0.0, 1, 3, 7]),
        sites=pd.DataFrame({"site": ["a/b", "=1", "é"], "region": "007", "i": [0, 1, 2]}),
        samples=pd.DataFrame({"sample": ["1", "2"], "dose/kg": [np.nan, 2], "sex": [None, "f"]}),
        quality=pd.DataFrame({"first": pd.array([62, None], dtype="Int64"), "ok": [True, False]}),
        geometry=Volume([3, 1, 1], np.diag([2.0, 2, 2, 1])),
        exclusions=pd.DataFrame({"name": [], "reason": []}),
    )


def test_a_dataset_comes_back_whole(dataset, tmp_path):
    store.save(dataset, tmp_path / "d.nc")
    back = store.load(tmp_path / "d.nc")
    np.testing.assert_array_equal(back.curves, dataset.curves, strict=True)
    np.testing.assert_array_equal(back.geometry.affine, dataset.geometry.affine)
    pd.testing.assert_frame_equal(back.sites, dataset.sites)
    pd.testing.assert_frame_equal(back.samples, dataset.samples)
    pd.testing.assert_frame_equal(back.quality, dataset.quality)
    assert back.events is None
    assert list(back.exclusions) == ["name", "reason"]
    with xr.open_datatree(tmp_path / "d.nc") as tree:
        assert tree["curves"].dims == ("sample", "site", "time")


def test_a_result_comes_back_whole(dataset, tmp_path):
    result = Result(
        findings=["one"],
        summary={"p": np.float32(0.5), "band": np.array([1.0, 2.0]), "by": {"a b": np.int64(2)}},
        tables={"by region": dataset.sites},
        maps={"delay": np.arange(3.0), "sure": np.array([True, False, True])},
        arrays=xr.Dataset({"x": ("time", [1.0, 2.0])}, {"time": [5, 6]}),
        layout=dataset,
    )
    store.save(result, tmp_path / "r.nc")
    back = store.load(tmp_path / "r.nc")
    assert json.loads(store.to_json(back.summary)) == {"p": 0.5, "band": [1, 2], "by": {"a b": 2}}
    pd.testing.assert_frame_equal(back.tables["by region"], dataset.sites)
    xr.testing.assert_identical(back.arrays, result.arrays)
    assert back.maps["delay"].tolist() == [0, 1, 2]
    np.testing.assert_array_equal(back.maps["sure"], result.maps["sure"], strict=True)
    assert not hasattr(back.layout, "curves")


def test_json_is_strict():
    assert store.to_json({"a": np.array([np.nan, np.inf, 1])}) == '{"a": [null, null, 1.0]}'


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def fail():
        with atomic(tmp_path / "a.csv") as scratch:
            scratch.write_text("half")
            raise OSError("No space left on device")

    (tmp_path / "a.csv").write_text("whole")
    with pytest.raises(OSError, match="No space"):
        fail()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1), st.text(min_size=1))
def test_file_names_are_distinct_single_components(a, b):
    assert (file_name(a) == file_name(b)) == (a == b)
    assert not set(file_name(a)) & set("/\\\0'\"{}$`<>=,;")
    assert file_name(a)[0] not in ".-"
