"""From a user's files to a report: init, check and run."""

import hashlib
import re

import numpy as np
import pandas as pd
import pytest
import yaml

from boldwarp.study.check import check_study
from boldwarp.study.init import draft_study
from boldwarp.study.load import load_study

AWKWARD = ["left V1", 'it\'s "x"', "../../up", "<script>alert(1)</script>", "=1+1", "{a} $b #c"]


def drafted(bench, path, edit=str):
    destination = bench.folder / "study.yaml"
    destination.write_text(edit(draft_study(path, destination)), encoding="utf-8")
    study = load_study(destination)
    return study, *check_study(study)


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("haxby_bids", "96 samples"),
        ("canadian_weather", "35 sites in 4 regions x 365 points"),
        ("pain_block_roi", "Labels: awake-brush (5)"),
        ("nyu_rest_roi", "333 sites x 197 points"),
        ("haxby_slice/bold.nii.gz", "530 voxels x 1,452 points"),
    ],
)
def test_a_draft_for_real_data_passes_the_check(bench, shared_data, folder, expected):
    _, problems, plan = drafted(bench, shared_data / folder)
    assert not problems
    assert expected in "\n".join(plan)


def test_a_draft_without_data_and_all_its_suggestions_are_valid(bench):
    study, problems, _ = drafted(bench, None, lambda text: re.sub(r"# (\w+: {method)", r"\1", text))
    assert not problems
    assert len(study.analyses) == 4


def test_a_draft_prefers_fmriprep_and_finds_the_labels(bench):
    rows = "".join(f"sub-{n}\t{'ab'[n % 2]}\n" for n in range(6))
    bench.text("participants.tsv", "participant_id\tgroup\n" + rows)
    for subject in range(6):
        bench.run(subject)
    study, _, plan = drafted(bench, bench.folder)
    (dataset,) = study.datasets.values()
    assert dataset["bids"].endswith("derivatives/fmriprep")
    assert (dataset["label_column"], dataset["confounds"]) == ("group", ["motion"])
    assert "  Labels: a (3), b (3); 6 groups" in plan


def test_a_draft_asks_for_a_tr_that_the_header_cannot_give(bench):
    path = bench.folder / bench.image("my: scan #1.nii", bench.noise(), tr=2000)
    assert "set `tr:`" in drafted(bench, path)[1][0]
    assert not drafted(bench, path, lambda text: text.replace("tr: ", "tr: 2"))[1]


def test_a_draft_for_a_scan_offers_delays_within_a_cycle(bench):
    path = bench.folder / bench.image("a.nii", bench.noise(90))
    study, problems, _ = drafted(bench, path, lambda text: text.replace("# cycles:", "cycles:"))
    assert (study.analyses["cycles"]["period"], problems) == (60, [])


def test_the_check_lists_every_problem_in_a_line_each(bench, command):
    bench.run("01", sidecar={"RepetitionTime": 2000})
    bench.text("participants.tsv", "participant_id\tlabel\nsub-01\ta\n")
    bench.image("empty.nii", np.zeros(bench.shape))
    bench.text(bench.run("02").replace(".nii.gz", ".json"), "{")
    datasets = {
        "a": {"curves": "absent.csv"},
        "b": {"curves": bench.text("b.csv", "t,a\n1,2\n2,x\n3,4\n")},
        "c": {"bids": "derivatives/fmriprep", "mask": "empty.nii"},
    }
    analyses = {name: {"method": "register", "dataset": name} for name in datasets}
    bench.text("study.yaml", yaml.safe_dump({"datasets": datasets, "analyses": analyses}))
    done = command("boldwarp", "run", "study.yaml")
    expected = ["absent.csv does not exist", "'x' is not a number", "no row for 'sub-02'"]
    expected += ["not plausible", "not a JSON", "empty.nii is empty"]
    assert done.returncode == 1
    assert all(part in line for part, line in zip(expected, done.stderr.splitlines(), strict=True))
    assert not (bench.folder / "results").exists()


def test_awkward_names_stay_text_and_inputs_stay_as_they_are(bench, run_study):
    time = np.linspace(0, 1, 30)
    curves = {
        name: np.exp(-(((time - 0.4 - 0.03 * i) / 0.1) ** 2)) for i, name in enumerate(AWKWARD)
    }
    data = bench.folder / "my 'data' & more"
    data.mkdir()
    pd.DataFrame({"time": time} | curves).to_csv(data / "a b.csv", index=False)
    for i in range(2):
        bench.image(f"{data.name}/run {i}.nii", bench.noise())
    labels = np.ones(bench.shape, np.int16)
    labels[3:] = 2
    bench.image(f"{data.name}/atlas.nii", labels)
    pd.DataFrame({"index": [1, 2], "name": AWKWARD[2:4]}).to_csv(data / "atlas.tsv", sep="\t")
    sheet = {"bold": ["run 0.nii", "run 1.nii"], "sample": ["../../up", "=1+1 {a} it's"]}
    pd.DataFrame(sheet).to_csv(data / "scans.csv", index=False)

    def digests():
        files = (path for path in bench.folder.rglob("*") if path.is_file())
        outside = (p for p in files if "results" not in p.parts and p.name != "study.yaml")
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in outside}

    before = digests()
    datasets = {
        "table": {"curves": f"{data.name}/a b.csv"},
        "scans": {"scans": f"{data.name}/scans.csv", "atlas": f"{data.name}/atlas.nii"},
    }
    analyses = {name: {"method": "register", "dataset": name} for name in datasets}
    output = run_study({"datasets": datasets, "analyses": analyses})
    assert digests() == before
    names = list(pd.read_csv(output / "table" / "aligned.csv"))
    assert names == ["time", *AWKWARD[:4], "'=1+1", AWKWARD[5]]
    quality = pd.read_csv(output / "datasets" / "scans" / "quality.csv")
    assert quality["sample"].tolist() == ["../../up", "'=1+1 {a} it's"]
    assert "<script>alert" not in (output / "report.html").read_text(encoding="utf-8")
