"""A method is only a folder, which may split its work and take another analysis's result."""

import sys

import pytest

import boldwarp as bw
import boldwarp.methods
from boldwarp.study.registry import method_packages

SETTINGS = """
from boldwarp._utils.settings import setting
from boldwarp.methods.base import Analysis, MethodSettings, Split

class Settings(MethodSettings):
    split = Split(rule="counts", ignores=("of", "factor"))
    of: Analysis = setting("An fpca.")
    factor: int = setting("A factor.", default=1)
"""
ANALYSIS = """
from boldwarp.data.result import Result

def analyse_part(part, settings, seed, n_jobs):
    return Result(summary={"total": float(part.curves.sum())})

def gather(parts, settings, seed, n_jobs, *, inputs):
    total = settings.factor * sum(part.summary["total"] for part in parts)
    return Result(summary={"total": total, "kept": len(inputs[settings.of].tables["variance"])})
"""
MODEL = {"model": "curves", "samples": 3, "curves": 4, "points": 21}


@pytest.fixture
def project(new_project, tmp_path, monkeypatch):
    (tmp_path / "shelf" / "tally").mkdir(parents=True)
    (tmp_path / "shelf" / "tally" / "settings.py").write_text(SETTINGS)
    (tmp_path / "shelf" / "tally" / "analysis.py").write_text(ANALYSIS)
    monkeypatch.setattr(
        boldwarp.methods, "__path__", [*boldwarp.methods.__path__, str(tmp_path / "shelf")]
    )
    monkeypatch.setitem(method_packages(), "tally", "boldwarp.methods.tally")
    analyses = {"sum": {"method": "tally", "of": "pca"}, "pca": {"method": "fpca", "components": 2}}
    yield new_project(
        tmp_path, datasets={"data": {"simulate": MODEL}}, analyses=analyses, exhibits={}
    )
    for name in [name for name in sys.modules if name.startswith("boldwarp.methods.tally")]:
        del sys.modules[name]


def test_the_workflow_and_python_agree_and_only_the_gather_reruns(project):
    stored = bw.load(project.run(skip=("figures", "report")).output / "sum" / "result.nc")
    data = bw.read(simulate=MODEL)
    direct = bw.analyse(data, "tally", of=bw.analyse(data, "fpca", components=2))
    assert stored.summary == pytest.approx({"total": data.curves.sum(), "kept": 2})
    assert direct.summary == pytest.approx(stored.summary)

    project.study["analyses"]["sum"]["factor"] = 2
    assert {name for name in project.due() if "/work/" in name} == {"sum/work/numbers.nc"}
    project.study["analyses"]["sum"]["factor"] = 1
    project.study["analyses"]["pca"]["components"] = 3
    fits = {name for name in project.due() if "/work/" in name}
    assert fits == {"pca/work/numbers.nc", "sum/work/numbers.nc"}


@pytest.mark.parametrize(("name", "hint"), [("pac", "did you mean 'pca'"), ("sum", "circle")])
def test_an_input_that_cannot_be_had_is_refused(name, hint, project):
    project.study["analyses"]["sum"]["of"] = name
    with pytest.raises(bw.InputError, match=hint):
        project.load()
