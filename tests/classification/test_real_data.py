from pathlib import Path

from boldwarp.classification.analysis import analyse
from boldwarp.dataset import concatenate
from boldwarp.io.read import read_part
from boldwarp.preprocessing.steps import preprocess
from boldwarp.study.parts import find_parts
from boldwarp.study.schema import Resolver, read_schema


def test_haxby_faces_and_houses_are_told_apart_run_by_run(shared_data):
    resolve = Resolver(Path()).resolve
    given = {
        "bids": str(shared_data / "haxby_bids"),
        "entities": {"acq": "slice"},
        "scale": "zscore",
        "epochs": {"length": 30, "trial_types": ["face", "house"]},
    }
    source = resolve(given, read_schema("dataset"), "")
    parts = [preprocess(read_part(part.spec), source) for part in find_parts(source).values()]
    settings = resolve({"permutations": 0}, read_schema("methods/classify"), "")
    summary = analyse(concatenate(parts), settings, 0).summary
    assert summary["folds"] == 12
    assert summary["error"] < 0.1
    assert "GLM betas" in summary["baselines"]
