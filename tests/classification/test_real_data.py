from pathlib import Path

from boldwarp._utils.settings import schema_of
from boldwarp.data.joining import concatenate
from boldwarp.io.read import read_part
from boldwarp.methods.classify.analysis import analyse
from boldwarp.methods.classify.settings import Settings
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.study.parts import find_parts
from boldwarp.study.schema import Resolver
from boldwarp.study.settings import DatasetSettings


def test_haxby_faces_and_houses_are_told_apart_run_by_run(shared_data):
    resolve = Resolver(Path()).resolve
    given = {
        "bids": str(shared_data / "haxby_bids"),
        "entities": {"acq": "slice"},
        "scale": "zscore",
        "epochs": {"length": 30, "trial_types": ["face", "house"]},
    }
    source = resolve(given, schema_of(DatasetSettings), "")
    parts = [
        preprocess(read_part(part.spec), Preprocessing.of(source))
        for part in find_parts(source).values()
    ]
    settings = Settings(permutations=0)
    summary = analyse(concatenate(parts), settings, 0).summary
    assert summary["folds"] == 12
    assert summary["error"] < 0.1
    assert "GLM betas" in summary["baselines"]
