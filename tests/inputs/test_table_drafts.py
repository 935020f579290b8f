"""`init` writes its reading of a table as settings, and `check` accounts for every column."""

import numpy as np
import pandas as pd
import pytest

import boldwarp as bw
from boldwarp._utils.errors import InputError


def cohort(bench, shapes, scales=None, smooth=False):
    for i, shape in enumerate(shapes):
        values = bench.rng.normal(size=shape) * (scales[i] if scales else 1)
        values = values.cumsum(axis=1) if smooth else values
        np.savetxt(bench.folder / f"s{i}.txt", values)
    rows = "".join(f"s{i}.txt,s{i}\n" for i in range(len(shapes)))
    return bench.text("sheet.csv", "file,subject\n" + rows)


@pytest.mark.parametrize("smooth", [False, True])
def test_headerless_tables_of_equal_height_have_a_row_per_region(bench, smooth):
    sheet = cohort(bench, [(8, 40), (8, 36), (8, 44)], smooth=smooth)
    with pytest.raises(InputError, match="layout: rows"):
        bench.read(scans=sheet)
    draft = bench.draft(bench.folder / sheet)
    assert "layout: rows" in draft
    assert "FILL IN the seconds" in draft
    dataset = bench.read(scans=sheet, layout="rows", tr=2)
    assert (dataset.curves.shape, dataset.time[-1]) == ((3, 8, 44), 86)
    assert "no TR is known" in "".join(bench.check(scans=sheet, layout="rows")[1])


def test_the_listed_tables_have_a_format_of_their_own(bench):
    sheet = cohort(bench, [(9, 4)] * 2)
    for name in ("s0.txt", "s1.txt"):
        bench.text(name, "1 2 3 4\n" + "5 1 7 2\n2 2 1 9\n" * 4)
    with pytest.raises(InputError, match="table_format"):
        bench.read(scans=sheet, format={"header_line": 0})
    dataset = bench.read(scans=sheet, table_format={"header_line": 0}, tr=1)
    assert dataset.curves.shape == (2, 4, 9)


def test_subjects_in_another_unit_are_named_in_the_check_and_the_report(bench, run_study):
    sheet = cohort(bench, [(30, 4)] * 4, [1, 0.001, 1, 1])
    assert "The values of 's1' are about" in "".join(bench.check(scans=sheet)[1])
    study = {"datasets": {"d": {"scans": sheet}}, "analyses": {"a": {"method": "changepoints"}}}
    page = (run_study(study) / "report.html").read_text(encoding="utf-8")
    assert "times smaller than the others" in page


def test_a_mistyped_covariate_is_named_when_it_is_used(bench):
    frame = pd.DataFrame(bench.rng.normal(size=(8, 12))).add_prefix("t")
    about = {"subject": list("abcdefgh"), "label": ["x", "y"] * 4, "age": [*range(30, 37), "36?"]}
    pd.concat([pd.DataFrame(about), frame], axis=1).to_csv(bench.folder / "a.csv", index=False)
    with pytest.raises(InputError, match=r"'age'.*'36\?' for sample h"):
        bw.analyse(bench.read(curves="a.csv"), "compare", covariates=["age"])


def test_the_check_gives_every_column_a_role(bench):
    rows = [f"{n},{n // 12},F,{n % 12},{np.sin(n):.2f},{n % 5}" for n in range(36)]
    curves = bench.text("a.csv", "\n".join([",subject,sex,time,value,flag", *rows]))
    problems, plan = bench.check(curves=curves)
    assert not problems
    for line in (
        "A long table, times from column 'time'",
        "Values: 'value'",
        "Samples: '0', '1', '2', named by 'subject'; described by 'sex'",
        "Left out: the first column (numbers the rows)",
        "Left out: flag (",
    ):
        assert line in "\n".join(plan)


def test_a_draft_names_the_readings_that_are_left_to_choose_from(bench):
    text = "sample,V1,V2,V3\n1,1,2,3\n2,2,1,0\n3,1,1,1\n"
    draft = bench.draft(bench.folder / bench.text("a.csv", text))
    assert all(part in draft for part in ("FILL IN", "# layout: rows", "# time_column: sample"))


def test_a_draft_takes_a_code_for_a_gap_and_cleans_raw_series(bench):
    values = bench.rng.uniform(500, 1500, 6) + bench.rng.normal(0, 5, (40, 6))
    frame = pd.DataFrame(values).add_prefix("voxel")
    frame.to_csv(path := bench.folder / "a.csv", index=False)
    assert "    scale: percent" in bench.draft(path)
    (frame / 1000).mask(frame == values[3, 3], -999).to_csv(path, index=False)
    assert "    missing: " in bench.draft(path)
    assert not bench.check_draft(path)


def test_epochs_choose_the_exact_trial_type(bench):
    curves = bench.text("a.csv", "t,a\n" + "".join(f"{n},{n % 7}\n" for n in range(30)))
    events = bench.text("e.csv", "onset,trial_type\n0,R\n10,r\n20,Go\nn/a,Go\n22,n/a\n")
    epochs = {"length": 5, "trial_types": ["r", "go"]}
    samples = bench.read(curves=curves, events=events, epochs=epochs).samples
    assert samples["label"].tolist() == ["r", "Go"]
    plan = "\n".join(bench.check(curves=curves, events=events)[1])
    assert "Events: R (1), r (1), Go (1), 1 without onset, 1 without trial_type" in plan
    assert "'R', 'r' look alike" in plan
