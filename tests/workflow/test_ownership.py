"""A run overwrites or removes only what it wrote."""

import json
import shutil
from pathlib import Path

import pytest

from boldwarp import InputError

V1 = Path(__file__).parents[1] / "formats" / "v1"
DRAWING = ("figures", "report")


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


@pytest.mark.parametrize(
    "name",
    [
        "report.html",
        "study.json",
        "pca/scores.csv",
        "pca/samples/raw/a.csv",
        "pca",
        "exhibits/scores.tex",
        "datasets/bumps/quality.csv",
        "logs/fpca/pca.log",
    ],
)
def test_a_clash_is_refused_by_name_before_any_job(name, new_project, tmp_path):
    project = new_project(tmp_path, output=".")
    write(tmp_path, name)
    assert f"{tmp_path / name} is where results would go" in project.problems()
    before = project.files()
    with pytest.raises(InputError, match="boldwarp did not write it"):
        project.run()
    assert project.files() == before


def test_other_files_in_the_folder_are_left_alone(new_project, tmp_path):
    mine = [".partial-thesis.txt", "logs/mine.log", "datasets/other/a.nc", "exhibits/mine.png"]
    write(tmp_path, *mine)
    project = new_project(tmp_path, output=".").run(skip=DRAWING)
    write(tmp_path, *(later := ["pca/notes.csv", "pca/work/notes.nc"]))
    project.study["analyses"]["pca"]["components"] = 3
    project.run(skip=DRAWING)
    assert all((tmp_path / name).read_text() == "mine" for name in mine + later)


def test_an_edited_output_is_never_replaced(finished):
    write(finished.output, "exhibits/text.md")
    finished.run()
    finished.study["analyses"]["pca"]["components"] = 3
    with pytest.raises(InputError, match=r"text\.md was edited after boldwarp wrote it"):
        finished.run()
    assert (finished.output / "exhibits" / "text.md").read_text() == "mine"
    assert (finished.output / "pca" / "scores.csv").exists()


def test_a_file_put_where_a_new_table_goes_is_kept(finished):
    finished.study["analyses"]["pca"] = {"method": "register", "penalty": 0}
    finished.study["exhibits"] = {}
    write(finished.output, "pca/warps.csv")
    with pytest.raises(InputError, match=r"warps\.csv is where results would go"):
        finished.run()
    assert (finished.output / "pca" / "warps.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("exhibits/paper.tex", {"exhibits": {"paper.tex": {"template": "exhibits/paper.tex"}}}),
        ("b/edges.csv", {"analyses": {"b": {"method": "bayes", "edges": "b/edges.csv"}}}),
        ("pca/a.csv", {"datasets": {"bumps": {"curves": "pca/a.csv"}}}),
    ],
)
def test_every_file_that_a_study_reads_is_protected(name, change, new_project, tmp_path):
    project = new_project(tmp_path, **{"output": ".", "exhibits": {}} | change)
    write(tmp_path, name)
    with pytest.raises(InputError, match=f"{name} is an input"):
        project.run()


def test_what_has_left_the_study_is_set_apart(finished):
    finished.study["analyses"]["modes"] = finished.study["analyses"].pop("pca")
    finished.study["exhibits"] = {"table_1": {"analysis": "modes", "table": "scores"}}
    finished.run(skip=DRAWING)
    assert not (finished.output / "pca").exists()
    assert not (finished.output / "logs" / "fpca" / "pca.log").exists()
    exhibits = sorted(path.name for path in (finished.output / "exhibits").iterdir())
    assert exhibits == ["table_1.csv", "table_1.tex"]
    assert (finished.output / "_earlier" / "1" / "pca" / "result.nc").exists()


def test_a_removed_subject_leaves_no_data_behind(new_project, tmp_path):
    model = {"model": "curves", "samples": 3, "curves": 3, "points": 21}
    project = new_project(tmp_path, datasets={"d": {"simulate": model}}, exhibits={})
    later = ("fpca", "tables", *DRAWING)
    assert len(list(project.run(skip=later).output.rglob("003.nc"))) == 3
    model["samples"] = 2
    assert not list(project.run(skip=later).output.rglob("003.nc*"))


def test_a_record_never_leads_out_of_the_folder(finished):
    record = finished.output / "_records" / "steps" / "gone.csv.json"
    record.write_text(json.dumps({"files": {"../text.jinja": ""}}))
    with pytest.raises(InputError, match="outside"):
        finished.run()
    assert (finished.folder / "text.jinja").exists()


def test_a_second_study_is_refused_but_a_renamed_one_is_not(finished):
    problem = finished.problems("second.yaml")
    assert str(finished.folder / "study.yaml") in problem
    assert str(finished.folder / "second.yaml") in problem
    (finished.folder / "study.yaml").unlink()
    assert not finished.problems("second.yaml")


def test_a_folder_from_before_there_were_records_is_recognised(new_project, tmp_path):
    project = new_project(tmp_path)
    old = project.output / "pca"
    shutil.copytree(V1, old, ignore=shutil.ignore_patterns("study.yaml", "dataset.nc", "*.csv"))
    tables = json.loads((old / "summary.json").read_text())["files"]
    write(old, *tables, "notes.txt")
    write(project.output, "report.html", "logs/tables/pca.log")
    assert "pca/result.nc is where results would go" in project.problems()

    (project.output / "logs/tables/pca.log").write_text("tables pca: started with 1 thread(s)\n")
    (project.output / "report.html").write_text("<p>All analyses used boldwarp 0.2.0.</p>")
    project.run(skip=DRAWING)
    kept = project.output / "_earlier" / "1" / "pca"
    assert (kept / "result.nc").read_bytes() == (V1 / "result.nc").read_bytes()
    assert all((kept / name).exists() for name in tables)
    assert (old / "notes.txt").exists()
    assert (old / "scores.csv").exists()
    assert not project.problems()
