import csv
import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import LIMITS
from boldwarp.io.tables.frames import read_table, write_curves, write_table
from boldwarp.methods.bayes.checks import build_graph
from boldwarp.methods.bayes.settings import Settings

CLEAN = "day,Québec,St. Johns\n1,-3.5,4.25\n2,-3.0,4.5\n4,2.5,1200.75\n"
VALUES = [[-3.5, -3.0, 2.5], [4.25, 4.5, 1200.75]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",").replace("St,", "St.")
LONG = "site,time,value\n" + "".join(f"{s},{t},{t}.5\n" for s in "ab" for t in range(3))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace("\n", "\r\n"), "cp1252"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ", "), "utf-8"),
        (CLEAN.replace("é", "e\N{COMBINING ACUTE ACCENT}"), "utf-8"),
        (CLEAN.replace("-", "\N{MINUS SIGN}"), "utf-8"),
        (CLEAN.replace("day", "DAY").replace("\n2", "\n\n,,\n2") + ",,\n\n", "utf-8"),
        (CLEAN.replace("\n", ",\n"), "utf-8"),
        (CLEAN + "Total,-4,1209.5\n", "utf-8"),
        ("Mean temperature\n\n" + CLEAN, "utf-8"),
        ("Exported,2024-01-01\nBy,somebody\n" + CLEAN, "utf-8"),
        (EUROPEAN, "cp1252"),
        ("sep=;\n" + EUROPEAN, "utf-8"),
        ("day,Québec,St. Johns\n4,2.5,1200.75\n2,-3.0,4.5\n1,-3.5,4.25\n", "utf-8"),
        ("Québec,St. Johns,day\n-3.5,4.25,1\n-3.0,4.5,2\n2.5,1200.75,4\n", "utf-8"),
        (',day,Québec,St. Johns\n"1",1,-3.5,4.25\n"2",2,-3.0,4.5\n"3",4,2.5,1200.75\n', "utf-8"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(bench, text, encoding):
    dataset = bench.read(curves=bench.text("a.csv", text, encoding))
    assert dataset.curves.tolist() == [VALUES]
    assert dataset.time.tolist() == [1, 2, 4]
    assert dataset.sites["site"].tolist() == ["Québec", "St. Johns"]


@pytest.mark.parametrize("names", ["São Paulo,Belém", "Tromsø,Århus", "temp °C,µV", "Peña,Größe"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_accents_survive_among_many_numbers(bench, names, encoding):
    text = f"day,{names}\n" + "".join(f"{day},1.5,2.5\n" for day in range(300))
    sites = bench.read(curves=bench.text("a.csv", text, encoding)).sites
    assert ",".join(sites["site"]) == names


def test_a_lone_minus_sign_is_read_as_unicode(bench):
    curves = bench.text("a.csv", "t,a\n1,\N{MINUS SIGN}1.5\n2,2\n3,3\n")
    assert bench.read(curves=curves).curves[0, 0, 0] == -1.5


def test_an_edge_list_joins_sites_by_name_in_any_case(bench):
    dataset = bench.read(curves=bench.text("a.csv", "t,Québec,007,c\n1,1,2,3\n2,2,3,1\n3,3,1,2\n"))
    path = bench.folder / bench.text("e.csv", "Source;Target;Weight\nQUÉBEC;7;0,5\nTotal;;0,5\n")
    graph = build_graph(dataset, Settings(edges=path), read_table(path))
    assert graph.toarray().tolist() == [[0, 0.5, 0], [0.5, 0, 0], [0, 0, 0]]


def test_another_code_page_is_read_when_named(bench):
    curves = bench.text("a.csv", CLEAN.replace("Québec", "Łódź"), "cp1250")
    assert bench.read(curves=curves, format={"encoding": "cp1250"}).sites["site"][0] == "Łódź"


@pytest.mark.parametrize(
    "options",
    [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "na_rep": "n/a"}, {"quoting": csv.QUOTE_ALL}],
)
def test_a_large_table_with_gaps_reads_exactly(bench, options):
    values = bench.rng.normal(size=(120, 40)).round(8) * 1000
    values = np.where(bench.rng.random(values.shape) < 0.1, np.nan, values.round(5))
    frame = pd.DataFrame(values).add_prefix("site ").rename_axis("time")
    frame.to_csv(bench.folder / "a.csv", **options)
    np.testing.assert_array_equal(bench.read(curves="a.csv").curves[0], values.T)
    frame = frame.astype(object)
    frame.iloc[100, 30] = "#REF!"
    frame.to_csv(bench.folder / "a.csv", **options | {"decimal": "."})
    with pytest.raises(InputError, match="line 102, column 'site 30': '#REF!' is not a number"):
        bench.read(curves="a.csv")


def test_a_line_break_in_a_name_keeps_the_lines_counted(bench):
    with pytest.raises(InputError, match="line 5, column 'St Johns': 'x'"):
        bench.read(curves=bench.text("a.csv", 't,"St\nJohns"\n1,2\n\n2,x\n3,4\n'))


@pytest.mark.parametrize("days", [(45350, 45351, 45353), (20240228, 20240229, 20240302)])
def test_dates_that_were_saved_as_numbers(bench, days):
    rows = "".join(f"{day},1.5\n" for day in days)
    dataset = bench.read(curves=bench.text("a.csv", "Date,a\n" + rows))
    assert (dataset.time.tolist(), dataset.time_label) == ([0, 1, 3], "days since 2024-02-28")
    assert bench.read(curves=bench.text("a.csv", "ms,a\n" + rows)).time.tolist() == list(days)


def test_a_workbook_with_a_title_and_dates(bench):
    book = openpyxl.Workbook()
    book.active.append(["notes"])
    page = book.create_sheet("data")
    for row in [["Title"], [], ["when", "a", "b"]]:
        page.append(row)
    for day, *values in zip([1, 2, 4], *VALUES, strict=True):
        page.append([datetime.date(2024, 3, day), *values])
    book.save(bench.folder / "a.XLSX")
    dataset = bench.read(curves="a.XLSX", format={"sheet": "data"})
    assert dataset.curves.tolist() == [VALUES]
    assert (dataset.time.tolist(), dataset.time_label) == ([0, 1, 3], "days since 2024-03-01")


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (["2024-02-28", "2024-02-29", "2024-03-02"], [0, 1, 3]),
        (["28/02/2024", "29/02/2024", "02/03/2024"], [0, 1, 3]),
        (["2/28/24", "2/29/24", "3/2/24"], [0, 1, 3]),
        (["28.02.2024", "29.02.2024", "02.03.2024"], [0, 1, 3]),
        (["28 Feb 2024", "29 Feb 2024", "2 Mar 2024"], [0, 1, 3]),
        (["2024-01-01 00:00", "2024-01-01 06:00", "2024-01-02 00:00"], [0, 0.25, 1]),
        (["09:00", "09:30", "11:15"], [9, 9.5, 11.25]),
    ],
)
def test_dates_and_times_of_day(bench, times, expected):
    text = "when,a\n" + "".join(f"{time},1.5\n" for time in times)
    assert bench.read(curves=bench.text("a.csv", text)).time.tolist() == expected


@pytest.mark.parametrize(
    ("text", "message", "fix", "first"),
    [
        ("t;a\n1;1,234\n2;2,500\n3;7\n", "line 2.*'1,234'.*decimal", {"decimal": "comma"}, 1.234),
        ("t;a\n1;1,234\n2;2,500\n3;7\n", "thousands", {"decimal": "point"}, 1234),
        ("date,a\n3/1/2024,1\n2/2/2024,2\n1/3/2024,3\n", "month", {"dates": "%m/%d/%Y"}, 3),
        ("0,7,5\n1,7.5,5.5\n2,8.5,4.5\n", "names or data", {"header_line": 0}, 7),
        ("t,,left\nt,a,b\n1,5,6\n2,5,6\n3,5,6\n", "header_line", {"header_line": 2}, 5),
    ],
)
def test_an_ambiguous_table_names_the_setting_that_settles_it(bench, text, message, fix, first):
    with pytest.raises(InputError, match=message):
        bench.read(curves=bench.text("a.csv", text))
    assert bench.read(curves="a.csv", format=fix).curves[0, 0, 0] == first


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("t,a\n", "no rows"),
        ("t,a\n1,2.5\n2,3.5\n", "2 time points"),
        ("t,a\n1,2.5\n2,3.5\n2,4.5\n3,1\n", "line 4.*'2' is a repeated time"),
        ("x,a\n1,2.5\n2,3.5\n7,4.5\n3,1\n8,2\n", "line 5.*'3' is out of order"),
        ("t,a\n1,2.5\n,3.5\n3,4.5\n", "line 3.*not a finite number"),
        ("t,a\n1,2.5\n2,#DIV/0!\n3,4.5\n", "line 3, column 'a': '#DIV/0!' is not a number"),
        ("t,a\n1,2.5\n2,inf\n3,4.5\n", "'inf' is not a finite"),
        ("t,a\ns,mm\n1,2.5\n2,3\n3,4.5\n", "line 2.*'s' is not a number"),
        ("t,a,b\n1,2.5,1\n2,3,5,1\n3,4.5,1\n", "line 3: '1' is in a column that the header"),
        ("t,Perth,Perth\n1,2,3\n2,3,4\n3,4,5\n", "two columns are called 'Perth'"),
        ("station,state,t0,t1,t2\nPerth,WA,1,2,3\nPerth,TAS,1,2,3\nAyr,WA,1,2,3\n", "'Perth'"),
        (LONG + "b,1,7\n", "line 8.*repeated time for 'b'"),
        (LONG.replace("b,2", "B,2"), "'B' looks like 'b'"),
    ],
)
def test_a_faulty_table_is_refused_by_line_and_value(bench, text, message):
    with pytest.raises(InputError, match=message):
        bench.read(curves=bench.text("a.csv", text))


def test_gaps_stay_gaps_and_a_column_of_words_is_listed(bench):
    text = "t,a,b,notes\n1,,1,ok\n2,2,n/a,\n3,3,3,hm\n"
    dataset = bench.read(curves=bench.text("a.csv", text))
    np.testing.assert_array_equal(dataset.curves[0], [[np.nan, 2, 3], [1, np.nan, 3]])
    assert dataset.exclusions["name"].tolist() == ["notes"]


@pytest.mark.parametrize("header", ["a b c d\n", "1 2 3 4\n", "2001 2002 2101 2102\n", ""])
def test_without_a_time_column_every_row_and_column_is_data(bench, header):
    values = bench.rng.normal(size=(30, 4)).round(4)
    text = header + "".join("  ".join(map(str, row)) + "\n" for row in values)
    dataset = bench.read(curves=bench.text("a.txt", text), tr=2)
    np.testing.assert_array_equal(dataset.curves[0], values.T)
    np.testing.assert_array_equal(dataset.time, 2 * np.arange(30))


def test_a_curve_called_t_is_not_time_and_a_second_clock_is_not_a_curve(bench):
    values = bench.rng.normal(size=12).round(3)
    text = "depth,T,index\n" + "".join(f"{2 * i},{value},{i}\n" for i, value in enumerate(values))
    dataset = bench.read(curves=bench.text("a.csv", text))
    np.testing.assert_array_equal(dataset.curves, [[values]])
    assert (dataset.time[-1], dataset.exclusions["name"].item()) == (22, "index")


ROWS = "arm,rat,roi,t0,t1,t2\n" + "".join(
    f"{arm},{rat},{roi},{rat}.5,2.5,{len(roi)}.5\n"
    for arm in ("drug", "sham")
    for rat in (1, 2)
    for roi in ("V1", "left M1")
)


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        (CLEAN.replace("-3.0", "-3"), (1, 2, 3)),
        ("date,a\n13/01/2024,1.5\n14/01/2024,\n16/01/2024,2.5\n", (1, 1, 3)),
        (ROWS, (4, 2, 3)),
        ("id,0,0.5,1\n007,1.5,2.5,3.5\n008,2.5,2.5,1.5\n", (1, 2, 3)),
        ("subject,region,t0,t1,t2\nA,x,1.5,2.5,3.5\nA,y,1.5,2.5,3.5\n", (1, 2, 3)),
        (LONG, (1, 2, 3)),
        (LONG.replace("site", "subject").removesuffix("b,2,2.5\n"), (2, 1, 3)),
    ],
)
def test_curves_are_written_back_in_the_shape_that_they_had(bench, text, shape):
    dataset = bench.read(curves=bench.text("a.csv", text))
    assert dataset.curves.shape == shape
    (path,) = write_curves(dataset.curves, dataset, bench.folder / "out")
    assert path.read_text(encoding="utf-8") == text


def test_rows_give_samples_sites_and_labels(bench):
    dataset = bench.read(curves=bench.text("a.csv", ROWS), label_column="ARM", group_column="rat")
    assert dataset.samples["sample"].tolist() == ["drug 1", "drug 2", "sham 1", "sham 2"]
    assert dataset.samples["label"].tolist() == ["drug", "drug", "sham", "sham"]
    assert dataset.samples["group"].tolist() == ["1", "2", "1", "2"]
    assert dataset.curves[3, 1].tolist() == [2.5, 2.5, 7.5]


def test_stations_with_labels_are_samples(bench):
    curves = bench.text("a.csv", "station,climate,t0,t1,t2\na,dry,1,2,3\nb,wet,1,1,1\n")
    samples = bench.read(curves=curves, label_column="climate").samples
    assert samples[["sample", "label"]].to_numpy().tolist() == [["a", "dry"], ["b", "wet"]]


def test_a_header_of_bare_times_is_not_a_curve(bench):
    dataset = bench.read(curves=bench.text("a.csv", "0,0.5,1,1.5\n3,1,4,1\n5,9,2,6\n"))
    assert dataset.curves.tolist() == [[[3, 1, 4, 1], [5, 9, 2, 6]]]
    assert dataset.time.tolist() == [0, 0.5, 1, 1.5]


def test_a_row_of_totals_is_not_a_curve(bench):
    dataset = bench.read(curves=bench.text("a.csv", "id,t0,t1,t2\na,1,2,3\nb,1,1,1\nTotal,2,3,4"))
    assert dataset.sites["site"].tolist() == ["a", "b"]


def test_sites_join_by_name_in_any_order_and_case(bench):
    sheet = (
        "Region,name,N.latitude,W.longitude\nsea,ST. JOHNS,47,52\nx,Ayr,1,1\ninland,québec,46,71"
    )
    sites = bench.read(curves=bench.text("a.csv", CLEAN), sites=bench.text("s.csv", sheet)).sites
    assert sites.to_numpy().tolist() == [
        ["Québec", "inland", 46, -71],
        ["St. Johns", "sea", 47, -52],
    ]


def test_sites_join_by_position_only_when_told(bench):
    files = {
        "curves": bench.text("a.csv", CLEAN),
        "sites": bench.text("s.csv", "x.mni,y\n1,2\n3,4"),
    }
    with pytest.raises(InputError, match=r"no row for 'Québec'.*sites_by_position"):
        bench.read(**files)
    assert bench.read(**files, sites_by_position=True).coords.tolist() == [[1, 2], [3, 4]]


def test_a_site_that_is_listed_twice_is_named(bench):
    sheet = bench.text("s.csv", "site,x\nQuébec,1\nSt. Johns,2\nQuébec,3\n")
    with pytest.raises(InputError, match=r"line 4.*'Québec' is also on line 2"):
        bench.read(curves=bench.text("a.csv", CLEAN), sites=sheet)


def test_a_table_of_labels_makes_the_columns_samples(bench):
    curves = bench.text("a.csv", CLEAN)
    sheet = bench.text("s.csv", "id,label,age\nSt. Johns,off,30\nQuébec,no,41\n")
    dataset = bench.read(curves=curves, samples=sheet)
    assert dataset.curves[:, 0].tolist() == VALUES
    assert dataset.samples[["label", "age"]].to_numpy().tolist() == [["no", 41], ["off", 30]]
    bench.text("s.csv", "id,label\nSt. Johns,n/a\nQuébec,no\n")
    with pytest.raises(InputError, match=r"'label' is empty for 'St\. Johns'"):
        bench.read(curves=curves, samples=sheet)
    assert len(bench.read(curves=curves, samples=sheet, exclude="St. Johns").samples) == 1


def test_a_table_past_a_limit_is_refused(bench, monkeypatch):
    monkeypatch.setitem(LIMITS, "table cells", 10)
    with pytest.raises(InputError, match="12 table cells is past the limit of 10"):
        bench.read(curves=bench.text("a.csv", CLEAN))


def test_read_table_types_its_columns(bench):
    table = read_table(bench.folder / bench.text("a.csv", "id;n;x;y\n007;1;1,5;NA\n008;2;;b\n"))
    assert table.to_dict("list")["id"] == ["007", "008"]
    assert [dtype.kind for dtype in table.dtypes] == ["O", "i", "f", "O"]
    assert table.isna().sum().tolist() == [0, 0, 1, 0]  # NA may be a name


def test_formulas_are_written_as_text_and_numbers_as_numbers(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", "@a", "-b", "-1.5", None], "value": -np.arange(1, 6)})
    (path,) = write_table(frame, tmp_path / "a.csv")
    assert path.read_text() == "'=name,value\n'=1+1,-1\n'@a,-2\n'-b,-3\n-1.5,-4\n,-5\n"


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.from_regex(r"""[=+@<é"']?[a-z][a-z,;"'/<>é=]{0,6}""", fullmatch=True),
        min_size=3,
        max_size=6,
    )
)
def test_any_names_survive_writing_and_reading(tmp_path, names):
    frame = pd.DataFrame({"site": [f"{name}_" for name in names], "x": 0.5, "y": -1.25})
    (path,) = write_table(frame, tmp_path / "a.csv")
    assert read_table(path).to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize(
    ("file", "shape"),
    [
        ("berkeley_growth/girls.csv", (1, 54, 31)),
        ("canadian_weather/temperature_c.csv", (1, 35, 365)),
        ("nyu_rest_roi/AALfmri.csv", (1, 90, 197)),
        ("pain_block_roi/bold.csv", (26, 9, 128)),
        ("sydney_tmin/sydney_365x153.csv", (1, 153, 365)),
        ("formats/nitime/fmri_timeseries.csv", (1, 31, 250)),
    ],
)
def test_real_tables_need_no_settings(bench, shared_data, file, shape):
    dataset = bench.read(curves=str(shared_data / file))
    assert dataset.curves.shape == shape
    (path,) = write_curves(dataset.curves, dataset, bench.folder / "out")
    original = pd.read_csv(shared_data / file)
    ordered = [
        table.sort_values(list(original)[:3], ignore_index=True)
        for table in (pd.read_csv(path), original)
    ]
    pd.testing.assert_frame_equal(*ordered, check_dtype=False)
