"""Curves as people hold them give the same numbers as a clean array."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import boldwarp as bw

TIME = np.linspace(2, 12, 41)
CURVES = np.exp(-((TIME - np.linspace(6, 8, 5)[:, None]) ** 2))
CLASSIC = {"penalty": 0.01, "smoothing": None}


def warps(curves, time=None):
    return bw.ElasticRegistration(time, **CLASSIC).fit(curves).warps_


@pytest.mark.parametrize(
    "curves",
    [
        pd.DataFrame(CURVES, columns=TIME),
        pd.DataFrame(CURVES, columns=TIME.astype(str)),
        pd.DataFrame(CURVES, columns=pd.to_timedelta(TIME, "s")),
        xr.DataArray(CURVES.T, dims=("Time", "curve"), coords={"Time": TIME}),
        [pd.Series(curve, TIME) for curve in CURVES],
    ],
)
def test_labels_give_the_times(curves):
    np.testing.assert_allclose(warps(curves), warps(CURVES, TIME))
    data = bw.as_dataset(curves)
    np.testing.assert_allclose(data.time, TIME)
    np.testing.assert_array_equal(data.curves[0], CURVES)


def test_dates_count_days():
    frame = pd.DataFrame(CURVES, columns=pd.date_range("2024-02-01", periods=41, freq="7D"))
    np.testing.assert_allclose(warps(frame), warps(CURVES, 7.0 * np.arange(41)))
    data = bw.as_dataset(frame)
    assert (data.time_unit, data.time_origin) == ("day", "2024-02-01")


def test_a_descending_axis_keeps_its_order_and_its_units():
    fit = bw.ElasticRegistration(TIME[::-1], **CLASSIC).fit(CURVES[:, ::-1])
    np.testing.assert_allclose(fit.warps_[:, 20], np.linspace(6, 8, 5), atol=0.1)
    rebuilt = [np.interp(w, TIME, c) for w, c in zip(fit.warps_, CURVES, strict=True)]
    np.testing.assert_allclose(fit.aligned_, rebuilt, atol=0.03)
    np.testing.assert_array_equal(bw.as_dataset(CURVES[:, ::-1], TIME[::-1]).curves[0], CURVES)


def test_ragged_curves():
    own = bw.as_dataset([[1, 2, 3], [4, 5]], time=[[0, 1, 2], [0, 2]]).curves[0]
    np.testing.assert_array_equal(own, [[1, 2, 3], [4, np.nan, 5]])
    short = bw.as_dataset([[1, 2, 3], [4, 5]], time=[0, 1, 2]).curves[0]
    np.testing.assert_array_equal(short, [[1, 2, 3], [4, 5, np.nan]])
    np.testing.assert_array_equal(bw.as_dataset([[1, 2, 3], [4, 5]]).curves[0, 1], [4, 4.5, 5])
    with pytest.raises(bw.InputError, match=r"curves\[1\] has 2 values, but 3 times"):
        bw.as_dataset([[1, 2, 3], [4, 5]], time=[[0, 1, 2]] * 2)


def test_one_new_curve_and_new_curves_at_times_of_their_own():
    fit = bw.ElasticRegistration(**CLASSIC).fit(pd.DataFrame(CURVES, columns=TIME))
    np.testing.assert_array_equal(np.ravel(fit.transform(CURVES[0])), fit.transform(CURVES)[0])
    fewer = pd.DataFrame(CURVES, columns=TIME).iloc[:, ::2]
    assert np.ptp(fit.transform(fewer).argmax(axis=1)) <= 2
    with pytest.raises(bw.InputError, match="the fit covers 2 to 12"):
        fit.transform(pd.DataFrame(CURVES, columns=TIME + 5))


@pytest.mark.parametrize("take", [bw.as_dataset, warps])
def test_times_by_curves_is_named(take):
    named = pd.DataFrame(CURVES.T, columns=list("abcde"))
    for curves, time in [
        (CURVES.T, TIME),
        (named.assign(Time=TIME), None),
        (named.set_axis(pd.date_range("2024", periods=41)), None),
    ]:
        with pytest.raises(bw.InputError, match=r"\.T"):
            take(curves, time)
    with pytest.warns(UserWarning, match="times x curves"):
        take(CURVES[[0, 3, 1, 4, 2]].T)


def test_tables_of_samples_are_joined_by_name():
    frame = pd.DataFrame(CURVES, index=list("abcde"))
    about = pd.DataFrame({"sample": list("edcbaz"), "age": [5, 4, 3, 2, 1, 0]})
    assert bw.as_dataset(frame, samples=about).samples["age"].tolist() == [1, 2, 3, 4, 5]
    assert bw.as_dataset(frame, samples=list("xxyyx")).samples["label"].tolist() == list("xxyyx")
    with pytest.raises(bw.InputError, match="no row for 'e'"):
        bw.as_dataset(frame, samples=about[1:])
    with pytest.raises(bw.InputError, match="sites has 2 rows, but curves has 5 sites"):
        bw.as_dataset(CURVES, sites={"x": [1, 2]})


def test_events_cut_epochs():
    data = bw.as_dataset(
        np.arange(40.0),
        tr=2,
        events={"onset": [10, 30]},
        epochs={"length": 6},
        detrend="none",
        scale="none",
    )
    np.testing.assert_allclose(data.curves[:, 0, :3], [[5, 6, 7], [15, 16, 17]])
