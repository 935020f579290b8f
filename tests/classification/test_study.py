import pytest

import boldwarp as bw
from boldwarp.paper.svm_study.analysis import run_replicates
from boldwarp.study.load import resolve_analysis
from boldwarp.study.registry import method_settings


def replicates(numbers, **given):
    given = {"classifier": "fSVM", "grid": {"smoothing_pairs": 3}} | given
    settings = method_settings(resolve_analysis(given | {"method": "svm_study"}))
    return run_replicates(bw.simulate_bold(subjects=16), {"simulate": None}, settings, 1, numbers)


def test_a_replicate_does_not_depend_on_its_batch():
    both, alone = replicates([0, 1]), replicates([1])
    assert both[both["replicate"] == 2].reset_index(drop=True).equals(alone)


def test_impossible_draws_are_refused():
    with pytest.raises(bw.InputError, match="use `draw: splits`"):
        bw.analyse(bw.simulate_bold(subjects=16), "svm_study", draw="cohorts")
    with pytest.raises(bw.InputError, match=r"test_share: 0\.01"):
        replicates([0], test_share=0.01)
