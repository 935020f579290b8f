"""Years, weeks and days of a dated series."""

import numpy as np
import pandas as pd
import pytest

from boldwarp._utils.errors import InputError


def cut(bench, dates, values, period, **settings):
    pd.DataFrame({"date": dates, "a": values}).to_csv(bench.folder / "a.csv", index=False)
    return bench.read(curves="a.csv", period=period, **settings)


def test_a_date_has_one_place_in_every_year(bench):
    dates = pd.date_range("1899-11-20", "1905-09-30").delete(range(500, 510))
    dataset = cut(bench, dates, dates.month * 100 + dates.day, "year")
    assert dataset.samples["sample"].tolist() == list(map(str, range(1900, 1906)))
    common = pd.date_range("2001-01-01", periods=365)
    np.testing.assert_array_equal(np.nanstd(dataset.curves, axis=0), 0)
    np.testing.assert_array_equal(dataset.curves[4, 0], common.month * 100 + common.day)
    assert np.isnan(dataset.curves[:, 0]).sum(axis=1).tolist() == [0, 10, 0, 0, 0, 92]
    assert dataset.time.tolist() == list(range(1, 366))
    assert [name for name, _ in dataset.left_out] == ["1899", "29 February"]


@pytest.mark.parametrize("form", ["%Y%m", "%Y-%m", "%Y-%m-15", "%b %Y"])
def test_months_make_years_of_twelve(bench, form):
    dates = pd.date_range("2019-03-01", periods=34, freq="MS")
    dataset = cut(bench, dates.strftime(form), dates.month, "year")
    assert dataset.samples["sample"].tolist() == ["2019", "2020", "2021"]
    assert dataset.curves[1, 0].tolist() == dataset.time.tolist() == list(range(1, 13))


def test_days_start_at_midnight_and_weeks_on_monday(bench):
    dates = pd.date_range("2024-02-27 05:30", "2024-03-17 23:30", freq="h")
    days = cut(bench, dates, dates.hour, "day")
    assert days.samples["sample"][2] == "2024-02-29"
    np.testing.assert_allclose(days.time, days.curves[1, 0] + 0.5, atol=1e-5)
    weeks = cut(bench, dates, dates.day_of_week, "week")
    assert weeks.samples["sample"].tolist() == ["2024-02-26", "2024-03-04", "2024-03-11"]
    np.testing.assert_array_equal(weeks.curves[1, 0], np.floor(weeks.time))


def test_without_dates_hours_make_days_but_days_make_no_years(bench):
    rows = "".join(f"{n},{n % 24}\n" for n in range(6, 72))
    days = bench.read(curves=bench.text("a.csv", "hour,a\n" + rows), period="day")
    assert days.curves[2, 0].tolist() == days.time.tolist() == list(range(24))
    with pytest.raises(InputError, match="a year needs dates"):
        bench.read(curves=bench.text("a.csv", "day,a\n" + rows), period="year")
