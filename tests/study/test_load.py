import pytest
import yaml

from boldwarp import InputError
from boldwarp.study.load import load_study
from boldwarp.study.location import PIPELINE
from boldwarp.study.schema import Resolver

CLEAN = """\
seed: 3
datasets:
  peaks:
    simulate: {model: curves, noise: 0.001}
analyses:
  first: {method: register, dataset: peaks}
"""


@pytest.fixture
def load(tmp_path):
    def read(text, **options):
        path = tmp_path / "study.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_study(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("0.001", "'0.001'"),
        CLEAN.replace("method: register", "Method: REGISTER"),
        CLEAN.replace(", dataset: peaks", ""),
        CLEAN.replace("model: curves, noise: 0.001", "noise: .001, model: curves"),
        CLEAN.replace("\n", "\r\n\r\n"),
        "---\n# a comment\n" + CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
    ],
)
def test_spellings_give_the_same_study(load, text):
    assert repr(load(text)) == repr(load(CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed:", "sead:", "sead: unknown key; did you mean 'seed'?"),
        ("noise:", "nois:", "datasets.peaks.simulate.nois: unknown key; did you mean 'noise'?"),
        ("dataset: peaks", "penalti: 1", "first.penalti: unknown key; did you mean 'penalty'?"),
        ("register", "registr", "'registr' is not known; did you mean 'register'?"),
        ("dataset: peaks", "dataset: peak", "did you mean 'peaks'?"),
        ("0.001", "'0,5'", "'0,5' must be a number"),
        ("0.001", "-1", "-1 is less than the minimum of 0"),
        ("seed: 3", "seed: 3\nseed: 4", "line 2: 'seed' is given twice"),
        ("  first", "\tfirst", "line 6"),
        ("first", "Logs", "the name 'Logs' is taken"),
    ],
)
def test_a_mistake_is_one_line(load, old, new, message):
    with pytest.raises(InputError) as error:
        load(CLEAN.replace(old, new))
    assert message in str(error.value)
    assert str(error.value).startswith("study.yaml")
    assert "\n" not in str(error.value)


def test_every_mistake_is_listed(load):
    with pytest.raises(InputError) as error:
        load(CLEAN.replace("seed", "sead").replace("noise", "nois").replace("register", "x"))
    assert len(str(error.value).splitlines()) == 3


@pytest.mark.parametrize("text", ["", "- a list", "analyses:", "analyses: [a]", "analyses: {a: b}"])
def test_a_file_that_is_no_study(load, text):
    with pytest.raises(InputError, match=r"study\.yaml"):
        load(text)


def test_paths_follow_the_study_file_and_output_the_working_directory(load, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    study = load("datasets: {d: {curves: a b.csv}}\nanalyses: {r: {method: register}}")
    assert study.datasets["d"]["curves"] == str(tmp_path / "a b.csv")
    assert study.output == tmp_path / "elsewhere" / "results" / "study"


def test_overrides_arrive_as_text(load):
    study = load(CLEAN, overrides={"datasets": {"peaks": {"simulate": {"curves": "7"}}}, "seed": 9})
    assert (study.seed, study.datasets["peaks"]["simulate"]["curves"]) == (9, 7)
    assert study.datasets["peaks"]["simulate"]["noise"] == 0.001


def test_labels_stay_text(tmp_path):
    schema = {"type": "array", "items": {"type": "string"}}
    assert Resolver(tmp_path).resolve(["off", "010", "1e3"], schema, "") == ["off", "010", "1e3"]


@pytest.mark.parametrize(
    "path", sorted((PIPELINE / "config").rglob("*.yaml")), ids=lambda p: p.name
)
def test_shipped_studies_are_valid_and_resolve_to_themselves(path, load):
    study = load_study(path)
    assert load(yaml.safe_dump(study.as_dict())).as_dict() == study.as_dict()
