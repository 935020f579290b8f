"""Each table is read in its one plausible way, or the message names the setting that chooses."""

import numpy as np
import pandas as pd
import pytest

from boldwarp._utils.errors import InputError, OpenChoice
from boldwarp.data.oddities import doubts
from boldwarp.io.tables.curves import read_curves
from boldwarp.io.tables.frames import write_curves

A, B = [1.5, 2.5, 1.25], [2.5, 3.5, 0.5]


def table(bench, text, name="a.csv", **settings):
    return bench.read(curves=bench.text(name, text.replace("|", "\n") + "\n"), **settings)


def down(header, *leads):
    """A table whose curves A and B follow the columns in `leads`."""
    return "|".join(
        [f"{header},A,B", *(f"{t},{a},{b}" for t, a, b in zip(leads, A, B, strict=True))]
    )


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("Day-1,Day-2,Day-3,Day-4", [1, 2, 3, 4]),
        ("t-3,t-2,t-1,t0", [-3, -2, -1, 0]),
        ("lag-4,lag-3,lag-2,lag-1", [-4, -3, -2, -1]),
        ("X.2,X.1,X0,X1", [-2, -1, 0, 1]),
        ("X.0.5,X0,X0.5,X1", [-0.5, 0, 0.5, 1]),
        ("t.1,t.2,t.3,t.4", [1, 2, 3, 4]),
        ("Baseline,week1,week2,week4", [0, 1, 2, 4]),
        ("30min,1h,2h,4 h", [30, 60, 120, 240]),
        ("day1,day3,week1,week2", [1, 3, 7, 14]),
        ("0,15 min,1 hour,2 hours", [0, 15, 60, 120]),
        ("FEV1_1,FEV1_2,FEV1_3,FEV1_4", [1, 2, 3, 4]),
        ("Nov,Dec,Jan,Feb", [11, 12, 13, 14]),
        ("22:00,23:00,00:00,01:00", [22, 23, 24, 25]),
        ("X2020.02.27,X2020.02.28,X2020.02.29,X2020.03.02", [0, 1, 2, 4]),
    ],
)
def test_every_time_in_a_header_stays_in_its_curve_and_in_order(bench, header, times):
    dataset = table(bench, f"subject,age,{header}|a,30,1,2,3,5|b,41,2,1,0,1")
    assert dataset.time.tolist() == times
    assert dataset.curves[:, 0].tolist() == [[1, 2, 3, 5], [2, 1, 0, 1]]
    assert dataset.samples["age"].tolist() == [30, 41]


@pytest.mark.parametrize(
    ("header", "leads", "times", "origin"),
    [
        (
            "date,time",
            "2024-01-01,22:00 2024-01-01,23:00 2024-01-02,01:00",
            [0, 1 / 24, 3 / 24],
            "2024-01-01T22:00",
        ),
        (
            "Time,Date",
            "23:00,30/01/2024 01:00,31/01/2024 01:00,01/02/2024",
            [0, 2 / 24, 26 / 24],
            "2024-01-30T23:00",
        ),
        ("date,hour", "20240101,23 20240102,0 20240102,5", [0, 1 / 24, 6 / 24], "2024-01-01T23:00"),
        ("year,month,day", "2024,1,31 2024,2,1 2024,3,1", [0, 1, 30], "2024-01-31"),
        ("Day,Month,Year", "31,12,2023 1,1,2024 3,1,2024", [0, 1, 3], "2023-12-31"),
        ("Year,M,D", "1772,1,30 1772,1,31 1772,2,1", [0, 1, 2], "1772-01-30"),
        ("Jahr,Monat,Tag", "2024,1,31 2024,2,1 2024,2,2", [0, 1, 2], "2024-01-31"),
        ("year,month", "2020,11 2020,12 2021,1", [0, 1, 2], "2020-11-01"),
        ("year,month", "2020,Nov 2020,Dec 2021,Feb", [0, 1, 3], "2020-11-01"),
        ("year,quarter", "2020,3 2020,4 2021,1", [0, 3, 6], "2020-07-01"),
        ("month,day", "1,31 2,28 3,1", [31, 59, 60], None),
        ("YYYY,MM,DD", "2020,1,31 2020,2,1 2020,2,3", [0, 1, 3], "2020-01-31"),
        (
            "when,clock",
            "2024-01-01,12:00 2024-01-01,18:00 2024-01-02,00:00",
            [0, 0.25, 0.5],
            "2024-01-01T12:00",
        ),
        ("year,month,day", "1659,1,1 1659,1,2 2024,1,1", [0, 1, 133_313], "1659-01-01"),
        ("year,doy", "2020,365 2020,366 2021,1", [0, 1, 2], "2020-12-30"),
        ("month", "202311 202312 202401", [0, 1, 2], "2023-11-01"),
        ("period", "20231231 20240101 20240103", [0, 1, 3], "2023-12-31"),
        ("day,hour", "1,12 2,0 2,6", [1.5, 2, 2.25], None),
        ("min,sec", "0,30 1,0 1,15", [0.5, 1, 1.25], None),
        ("time", "23:00 00:00 01:30", [23, 24, 25.5], None),
        ("time", "11:30PM 12:30AM 1:00AM", [23.5, 24.5, 25], None),
        ("hour", "22 23 0", [22, 23, 24], None),
        ("visit", "baseline week2 week6", [0, 2, 6], None),
        (",elapsed_time", "0,1 1,2 2,4", [1, 2, 4], None),
        (",stamp", "0,1 1,2 2,4", [1, 2, 4], None),
        (",Unnamed: 0,day", "0,0,1 1,1,2 2,2,4", [1, 2, 4], None),
        ("X,day", "3,1 7,2 8,4", [1, 2, 4], None),
        ("Lfd,day", "1,1 2,2 3,4", [1, 2, 4], None),
        ("id,subject,time", "1,7,1 2,7,2 3,7,4", [1, 2, 4], None),
        ("Unnamed: 0", "0 1 2", [0, 1, 2], None),
    ],
)
def test_the_time_is_found_whole_and_no_index_becomes_a_curve(bench, header, leads, times, origin):
    dataset = table(bench, down(header, *leads.split()))
    np.testing.assert_allclose(dataset.time, times)
    assert dataset.curves.tolist() == [[A, B]]
    assert dataset.time_origin == origin


def test_a_row_index_that_is_dropped_is_listed(bench):
    assert table(bench, down("X,day", "0,1", "1,2", "2,4")).left_out == [("X", "numbers the rows")]


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("sample,ch1,ch2,ch3|1,1.5,2,1|2,2.5,3,0|3,1,0,3|4,1,1,1", (1, 3, 4)),
        ("subject,time,value|1,0.1,5|1,0.7,6|2,1.2,3|2,1.9,4|2,2.5,3", (2, 1, 5)),
        ("tag,time,weight|1,0.1,5|1,0.7,6|2,0.2,3|2,0.9,4|2,2.5,3", (1, 2, 5)),
        ("tag,time,weight|1,0.1,5|2,0.2,3|1,0.7,6|2,0.9,4|2,2.5,3", (1, 2, 5)),
        ("id,index,value|a,2,1.5|a,3,2.5|a,4,1|b,2,7|b,3,1", (1, 2, 3)),
        (
            "id,age,index,value,raw|1,32,1,5,0|1,32,2,6,1|1,32,3,5,1|2,40,1,3,1|2,40,2,1,0",
            (2, 1, 3),
        ),
        ("subject,visit,day,y|a,1,0,5|a,2,9,6|a,3,20,4|b,1,0,3|b,2,7,1", (2, 1, 4)),
        ("subject,dose,y|a,0.5,5|a,1,6|a,2,4|b,0.5,3|b,2,1", (2, 1, 3)),
        ("subject,day,volume|a,0,5|a,1,6|a,2,7|b,0,3|b,2,9", (2, 1, 3)),
        ("subject,joint,t,y|a,hip,0,5|a,hip,1,6|a,hip,2,4|a,knee,0,3|a,knee,1,1", (1, 2, 3)),
        (
            "subject,time,roi1,roi2,roi3|a,0,5,1,2|a,1,6,0,1|a,2,4,2,2|b,0,3,1,1|b,1,1,2,3",
            (2, 3, 3),
        ),
        ("subject,day,time,y|a,1,0,5|a,1,1,6|a,1,2,4|a,2,0,3|a,2,1,1|a,2,2,1", (2, 1, 3)),
        ("time,condition,A,B|0,on,1,2|1,on,3,1|2,off,2,2|3,off,1,0", (1, 2, 4)),
        ("time,t1,t2,t3|0,1,2,3|1,2,1,0|2,1,1,1|3,0,1,2", (1, 3, 4)),
        ("hour,day1,day2,day3|0,1,2,3|1,2,1,0|2,1,1,1|3,0,1,2", (1, 3, 4)),
        ("year,Jan,Feb,Mar,Apr|2001,1,2,3,1|2002,2,1,0,1|2003,1,1,1,2", (1, 3, 4)),
        ("subject,site,t0,t1,t2|a,Leeds,1,2,3|b,York,2,1,0|c,York,1,1,2", (3, 1, 3)),
        ("fat,t0,t1,t2|1.5,1,2,3|0.5,2,1,0|1.5,1,1,2|2.5,1,1,3", (4, 1, 3)),
        ("boy1,boy2,boy3|80,81,79|90,92,91|94,99,97|99,101,104", (1, 3, 4)),
        ("subject,t,y|Zoé,0,1|Zoe\N{COMBINING ACUTE ACCENT},1,2|Zoé,2,0|b,0,1|b,1,3", (2, 1, 3)),
        ("plant,dose,y|s1,0,5|s1,1,6|s1,2,4|s2,0,3|s2,1,1|s2,2,2", (1, 2, 3)),
        ("trial,sample,y|1,0,5|1,1,6|1,2,4|2,0,3|2,1,1|2,2,2", (1, 2, 3)),
        ("time,value,plot|0,5,1|1,6,1|2,4,1|0,3,2|1,1,2|2,2,2", (1, 2, 3)),
        (",A,B|0,1,2|0.5,2,1|2,0,3", (1, 2, 3)),
        ("t,x,y|0,1,2|1,2,1|2,3,5", (1, 2, 3)),
        ("t,R,r|0,1,2|1,2,1|2,3,5", (1, 2, 3)),
        ("2024-01-01,1.5,2|2024-01-02,2.5,1|2024-01-03,1.5,0", (1, 2, 3)),
        ("s1,0.5,0.2,0.4,0.1|s2,0.3,0.6,0.1,0.2", (1, 2, 4)),
        ("p1,p2,p3|n/a,1.5,2|n/a,2.5,1|n/a,1,3", (1, 2, 3)),
    ],
)
def test_a_table_has_its_natural_shape_and_its_reading_reads_it_again(bench, text, shape):
    dataset = table(bench, text)
    assert dataset.curves.shape == shape
    again = table(
        bench, text, **{key: value or None for key, value in dataset.geometry.reading.items()}
    )
    np.testing.assert_array_equal(again.curves, dataset.curves)
    pd.testing.assert_frame_equal(again.samples, dataset.samples)


@pytest.mark.parametrize(
    ("text", "message", "shapes"),
    [
        ("sample,V1,V2,V3|1,1,2,3|2,2,1,0|3,1,1,1|4,0,1,2", "layout: rows", [(1, 3, 4), (4, 1, 3)]),
        ("id,a1,a2,a3,b1,b2,b3|p,1,2,3,4,5,6|q,3,1,2,1,1,0", "a1..a3", [(2, 1, 3), (2, 1, 3)]),
        (
            "id,age,week,y|a,30,0,1|a,31,50,2|a,32,99,1|b,40,0,3|b,41,50,1",
            "week",
            [(1, 2, 5), (1, 2, 3)],
        ),
        (
            "id,t,hip,knee|a,0,1,2|a,1,2,1|a,2,1,3|b,0,3,1|b,1,1,0",
            "several measures",
            [(1, 2, 3), (1, 2, 3), (2, 2, 3)],
        ),
        ("day,A,B|30,1,2|31,2,1|1,1,3|2,3,0", "out of order", [(1, 2, 4), (1, 2, 4)]),
        ("day,A|1,1.5|2,-999|3,1.25", "-999.*`missing: -999`", [(1, 1, 3), (1, 1, 3)]),
        ("day;A|1;950|2;980|3;1.010", "line 4.*'1.010'.*thousands", [(1, 1, 3), (1, 1, 3)]),
    ],
)
def test_a_tie_stops_and_each_offered_setting_settles_it(bench, text, message, shapes):
    with pytest.raises(OpenChoice, match=message) as stop:
        table(bench, text)
    assert [table(bench, text, **option).curves.shape for option in stop.value.options] == shapes


def test_a_visit_without_a_time_stops_until_it_is_given_one(bench):
    text = "subject,week1,week2,week4,final|a,1,2,3,5|b,2,1,0,1"
    with pytest.raises(InputError, match=r"'final'.*value_column: week1\.\.final, times"):
        table(bench, text)
    dataset = table(bench, text, value_column="week1..final", times=[1, 2, 4, 9])
    assert (dataset.time[-1], dataset.curves[0, 0, -1]) == (9, 5)


@pytest.mark.parametrize(
    "header", ["Predose,1h,2h,4h", "D1,D3,D7,W2", "kg_baseline,kg_1,kg_2,kg_4", "ref,t1,t2,t3"]
)
def test_a_column_that_may_continue_the_series_is_never_a_silent_covariate(bench, header):
    values = np.c_[0:50:5] + bench.rng.normal(size=(10, 4)).round(2)
    frame = pd.DataFrame(values, columns=header.split(",")).rename_axis("subject")
    with pytest.raises(OpenChoice, match="may be among the curves' points"):
        table(bench, frame.to_csv())


def test_part_of_a_timestamp_does_not_sort_even_when_it_is_named(bench):
    text = down("year,month,day", "2024,1,30", "2024,1,31", "2024,2,1")
    with pytest.raises(InputError, match=r"time_column: \[year, month, day\]"):
        table(bench, text, layout="columns", time_column="day")
    text = down("a,b,c", "2024,1,30", "2024,1,31", "2024,2,1")
    assert table(bench, text, time_column=["a", "b", "c"]).time.tolist() == [0, 1, 2]
    with pytest.raises(InputError, match=r"line 3.*'30' is no day of a date"):
        table(bench, down("year,month,day", "2024,2,29", "2024,2,30", "2024,3,2"))


def test_a_long_layout_that_is_asked_for_gives_a_curve_per_year(bench):
    rows = "|".join(f"{year},{day},{day % 2}" for year in (2001, 2002) for day in (1, 2, 3))
    assert table(bench, f"year,day,y|{rows}", layout="long").curves.shape == (1, 2, 3)


def test_a_date_beside_24_hours_and_a_label_is_a_curve_per_day(bench):
    frame = pd.DataFrame(bench.rng.normal(size=(6, 24)).round(2))
    frame.insert(0, "date", pd.date_range("2005-02-23", periods=6))
    with pytest.raises(OpenChoice, match="layout: rows"):
        table(bench, frame.to_csv(index=False))
    frame.insert(1, "working", ["yes", "no"] * 3)
    dataset = table(bench, frame.to_csv(index=False))
    assert dataset.curves.shape == (6, 1, 24)
    assert dataset.samples["working"].tolist() == ["yes", "no"] * 3


def test_bare_numbers_that_are_smooth_along_their_rows_are_not_transposed(bench):
    values = bench.rng.normal(size=(12, 60)).cumsum(axis=1).round(3)
    text = pd.DataFrame(values).to_csv(index=False, header=False)
    with pytest.raises(OpenChoice, match="layout: rows"):
        table(bench, text)
    np.testing.assert_array_equal(table(bench, text, layout="rows").curves[0], values)
    turned = pd.DataFrame(values.T).to_csv(index=False, header=False)
    np.testing.assert_array_equal(table(bench, turned).curves[0], values)


@pytest.mark.parametrize("settings", [{}, {"layout": "rows"}])
@pytest.mark.parametrize("header", ["Jan,Feb,Mar", "spring,summer,autumn"])
def test_coordinates_are_not_time_points(bench, header, settings):
    text = f"station,latitude,longitude,{header}|A,44.3,-63.3,1,2,3|B,46.1,-60.1,2,1,0"
    if "spring" in header and not settings:
        with pytest.raises(InputError, match="layout"):
            table(bench, text)
        return
    dataset = table(bench, text, **settings)
    assert dataset.curves.tolist() == [[[1, 2, 3], [2, 1, 0]]]
    assert dataset.sites["longitude"].tolist() == [-63.3, -60.1]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('day,A|1,"1,200.5"|2,980|3,"1,250,000"', [1200.5, 980, 1_250_000]),
        ("day;A|1;1.200,5|2;980|3;1.010", [1200.5, 980, 1010]),
        ("day;A;B|1;950;0,5|2;980;1|3;1.010;2", [950, 980, 1010]),
        ("day;A|1;1 200,5|2;980|3;1'010", [1200.5, 980, 1010]),
        ("day,A|1,1.200|2,+1.300|3,1.010", [1.2, 1.3, 1.01]),
    ],
)
def test_thousands_are_read_where_any_cell_shows_the_decimal_mark(bench, text, values):
    assert table(bench, text).curves[0, 0].tolist() == values


def test_a_missing_code_is_a_gap_however_it_is_spelt(bench):
    dataset = table(bench, "day,A|1,1.5|2,-999.0|3,?|4,2", missing=[-999, "?"])
    np.testing.assert_array_equal(dataset.curves[0, 0], [1.5, np.nan, np.nan, 2])
    assert table(bench, "day,A|1,950|2,999|3,970").curves[0, 0, 1] == 999


def test_a_summary_of_the_curves_is_listed_and_is_not_a_curve(bench):
    dataset = table(bench, "day,A,B,Mean,SD|1,1,3,2,1.41|2,2,5,3.5,2.12|3,1,1,1,0")
    assert dataset.sites["site"].tolist() == ["A", "B"]
    assert [name for name, _ in dataset.left_out] == ["Mean", "SD"]
    assert len(table(bench, "day,min,mean,max|1,1,2,3|2,2,3,4|3,1,1,1").sites) == 3


@pytest.mark.parametrize("settings", [{}, {"sample_column": "ID"}])
def test_repeated_measures_are_samples_grouped_by_their_identifier(bench, settings):
    text = "ID,visit,case,c1,c2,c3|7,1,0,1,2,3|8,1,1,2,1,0|8,2,1,1,1,2|9,1,1,0,1,2"
    samples = table(bench, text, **settings).samples
    assert samples["sample"].tolist() == ["7 1", "8 1", "8 2", "9 1"]
    assert samples["group"].tolist() == ["7", "8", "8", "9"]
    sheet = bench.text("s.csv", "ID,label\n9,a\n8,b\n7,a\n")
    assert table(bench, text, samples=sheet, **settings).samples["label"].tolist() == list("abba")
    unnumbered = table(bench, "ID,c1,c2,c3|7,1,2,3|7,2,1,0|8,1,1,2|8,0,1,2", **settings).samples
    assert unnumbered["group"].tolist() == ["7", "7", "8", "8"]


@pytest.mark.parametrize(
    "text",
    [
        '"day" "A" "B"|"1" 0 1.5 2.5|"2" 1 2.5 3.5|"3" 2 1.25 0.5',
        '"A" "B"|"1" 1.5 2.5|"2" 2.5 3.5|"3" 1.25 0.5',
        "day\tA\tB|r1\t0\t1.5\t2.5|r2\t1\t2.5\t3.5|r3\t2\t1.25\t0.5",
    ],
)
def test_a_table_that_r_wrote_with_row_names(bench, text):
    dataset = table(bench, text, "a.txt")
    assert (dataset.sites["site"].tolist(), dataset.curves.tolist()) == (["A", "B"], [[A, B]])


def test_names_are_never_missing_values(bench):
    sheet = bench.text("s.csv", "site,region\nA,NA\nB,EU\n")
    assert table(bench, down("day", 1, 2, 3), sites=sheet).sites["region"].tolist() == ["NA", "EU"]
    text = "subject,label,t0,t1,t2|NA,null,1,2,3|None,wild type,2,1,0"
    samples = table(bench, text).samples[["sample", "label"]]
    assert samples.to_numpy().tolist() == [["NA", "null"], ["None", "wild type"]]


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Москва,Казань", "cp1251"),
        ("北京,上海", "gbk"),
        ("札幌,那覇", "cp932"),
        ("서울,부산", "cp949"),
        ("Plzeň,Šťáhlavy", "cp1250"),
        ("Αθήνα,Πάτρα", "cp1253"),
    ],
)
def test_names_in_another_code_page(bench, names, encoding):
    text = down("day", 1, 2, 3).replace("A,B", names).replace("|", "\n")
    assert ",".join(bench.read(curves=bench.text("a.csv", text, encoding)).sites["site"]) == names


def test_events_keep_every_name_and_parse_only_what_is_used(bench):
    rows = [
        "onset,duration,TrialType,trial_type,odd",
        "0,1,x,null,1.5",
        '1,1,x,NA,"2,5"',
        "2,1,x,R,inf",
        "3,1,x,r,1",
        "4,1,x,n/a,1",
    ]
    events = bench.text("e.csv", "\n".join(rows))
    kinds = table(bench, down("t", 1, 2, 3), events=events).events["trial_type"]
    assert kinds.fillna("gap").tolist() == ["null", "NA", "R", "r", "gap"]


def test_an_onset_with_three_decimals_is_no_thousand(bench):
    events = bench.text("e.csv", "onset;duration\n2.125;1\n150;1\n")
    onsets = table(bench, down("t", 1, 2, 3), events=events).events["onset"]
    assert onsets.tolist() == [2.125, 150]


def test_a_covariate_with_a_leading_zero_is_a_number(bench):
    text = "subject,age,code,t0,t1,t2|a,036,007,1,2,3|b,41,008,2,1,0|c,29,010,1,1,2"
    samples = table(bench, text).samples
    assert (samples["age"].tolist(), samples["code"][0]) == ([36, 41, 29], "007")


def test_sparse_curves_lie_on_the_union_of_their_times_up_to_a_limit(bench):
    dataset = table(bench, "subject,month,count|1,-9,548|1,-3,893|2,-3,752|2,3,459|3,9,180")
    assert dataset.time.tolist() == [-9, -3, 3, 9]
    np.testing.assert_array_equal(dataset.curves[1, 0], [np.nan, 752, 459, np.nan])
    frame = pd.DataFrame({"subject": np.arange(30_000) // 5, "time": np.arange(30_000) / 7})
    frame["y"] = bench.rng.integers(100, size=len(frame))
    with pytest.raises(InputError, match=r"6,000 curves at 30,000 times.*past the limit"):
        table(bench, frame.to_csv(index=False))


def test_samples_in_another_unit_and_raw_baselines_are_named(bench):
    values = np.sin(np.arange(120)).reshape(6, 20) * np.c_[[1, 1, 0.001, 1, 1, 1]]
    frame = pd.DataFrame(values, list("abcdef")).rename_axis("subject").add_prefix("t")
    (doubt,) = doubts([table(bench, frame.to_csv())])
    assert "'c' are about 1,000 times smaller" in doubt
    raw = (frame + np.c_[600:1200:100]).to_csv()
    (doubt,) = doubts([table(bench, raw)])
    assert "99% of the variance" in doubt
    assert not list(doubts([table(bench, raw, detrend="linear", exclude="c")]))


@pytest.mark.parametrize(
    ("file", "shape"),
    [
        ("nhanes/activity.csv", (50, 1, 1440)),
        ("nox/hourly.csv", (115, 1, 24)),
        ("dti/profiles.csv", (382, 1, 93)),
        ("cd4/counts.csv", (366, 1, 60)),
        ("gait/angles.csv", (39, 2, 20)),
        ("england_temperature/daily.csv", (1, 1, 87_566)),
        ("tecator/absorbance.csv", (215, 1, 100)),
        ("wine_nmr/spectra.csv", (1, 40, 8712)),
    ],
)
def test_real_tables_have_their_published_shape(bench, shared_data, file, shape):
    assert bench.read(curves=str(shared_data / file)).curves.shape == shape


def test_a_date_in_parts_is_written_back_as_a_date(bench):
    dataset = table(bench, down("year,month,day", "2024,1,31", "2024,2,1", "2024,3,1"))
    (path,) = write_curves(dataset.curves, dataset, bench.folder / "out")
    assert path.read_text().split() == down("date", "2024-01-31", "2024-02-01", "2024-03-01").split(
        "|"
    )


def test_no_time_column_still_allows_a_curve_per_row(bench):
    text = "id,V1,V2,V3|a,1,2,3|b,2,1,0|c,1,1,2|d,0,1,1"
    assert table(bench, text, time_column=None).curves.shape == (1, 4, 3)


NAMES = ",time,t,day,Year,M,date,hour,id,subject,sample,site,visit,label,value,x,y,index,A,Mean"
CELLS = [
    lambda n: n,
    lambda n: n % 3,
    lambda n: n // 3,
    lambda n: round(np.sin(n), 2),
    lambda n: "ab"[n % 2],
    lambda n: f"s{n // 3}",
    lambda n: f"2024-01-{13 + n // 2}",
    lambda n: f"{(20 + n) % 24}:00",
    lambda n: f"week{n % 4}",
    lambda n: ["", "NA", 7][n % 3],
    lambda n: 2020,
    lambda n: "",
]


def test_any_mix_of_columns_is_refused_or_has_every_column_accounted_for(bench):
    spec = bench.parts(curves=bench.text("a.csv", ""))["all"].spec
    for _ in range(300):
        names = bench.rng.choice(NAMES.split(","), bench.rng.integers(1, 6), replace=False).tolist()
        names += ["t0", "t1", "t2"] * (bench.rng.random() < 0.3)
        makers = [*bench.rng.choice(CELLS, len(names) - 1), CELLS[3]]
        rows = [",".join(str(make(n)) for make in makers) for n in range(bench.rng.integers(1, 13))]
        bench.text("a.csv", "\n".join([",".join(names), *rows]))
        try:
            dataset = read_curves(
                spec | {"layout": bench.rng.choice(["auto"] * 5 + ["rows", "long", "columns"])}
            )
        except InputError:
            continue
        assert (np.diff(dataset.time) > 0).all()
        read = dataset.geometry
        names = names if read.header else [str(n + 1) for n in range(len(names))]
        runs = [run.split("..") for run in read.reading["value_column"]]
        values = [n for run in runs for n in names[names.index(run[0]) : names.index(run[-1]) + 1]]
        known = {*values, *read.described, *(read.reading.get("time_column") or ())}
        assert set(names) - {""} <= known | {name for name, _ in dataset.left_out}
