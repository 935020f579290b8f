import json

import nibabel
import pandas as pd

GRID = {"rho": [0.5, 1], "max_distance": 7, "smoothing_pairs": 4, "srvf_pairs": [5, 6]}


def test_the_chapters_methods_run_end_to_end(run_study):
    replicates = {"draw": "cohorts", "replicates": 2, "fresh": 10, "grid": GRID}
    output = run_study(
        {
            "datasets": {"bold": {"simulate": {"model": "bold", "scenario": "A", "subjects": 20}}},
            "analyses": {
                "groups": {
                    "method": "classify",
                    "classifier": ["srfSVM", "elastic"],
                    "permutations": 19,
                    "grid": GRID,
                },
                "study": {"method": "svm_study", **replicates},
                "concepts": {"method": "svm_concepts"},
            },
        }
    )
    groups, study, concepts = (
        json.loads((output / name / "summary.json").read_text())
        for name in ("groups", "study", "concepts")
    )
    assert groups["error"] <= 0.1
    assert groups["pvalue"] <= 0.1
    assert groups["cycles"] == 4
    assert len(groups["baselines"]) == 7
    assert len(pd.read_csv(output / "groups/tuning_srfSVM.csv")) == 20
    assert nibabel.load(output / "groups/relevance.nii.gz").shape == (50, 50, 1)
    assert (output / "groups/figures/tuning_srfSVM.png").exists()
    assert len(pd.read_csv(output / "study/replicates.csv")) == 2 * 10
    assert study["errors"]["elastic"]["fresh_error_mean"] <= 0.1
    assert (output / "study/figures/activation.png").exists()
    assert 4 < concepts["peak_seconds"] < 6
