from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import boldwarp as bw
from boldwarp.classification.baselines import baselines
from boldwarp.classification.folds import assign_folds
from boldwarp.classification.metrics import performance
from boldwarp.methods.classify.analysis import analyse
from boldwarp.methods.classify.checks import Labelled, problems
from boldwarp.methods.classify.evaluation import shuffled_labels
from boldwarp.methods.classify.models import count_cycles
from boldwarp.study.load import resolve_analysis
from boldwarp.study.registry import method_settings


def settings(**given):
    return method_settings(resolve_analysis(given | {"method": "classify"}))


def test_measures_equal_scikit_learn_and_wilson():
    rng = np.random.default_rng(0)
    codes = rng.choice(3, 200, p=[0.5, 0.3, 0.2])
    scores = rng.dirichlet(np.ones(3), 200) * 0.8 + 0.2 * np.eye(3)[codes]
    predicted = scores.argmax(axis=1)
    found = performance(codes, predicted, scores, np.arange(200))
    wilson = binomtest(int((predicted != codes).sum()), 200).proportion_ci(method="wilson")
    assert found["auc"] == pytest.approx(roc_auc_score(codes, scores, multi_class="ovr"))
    assert found["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(codes, predicted))
    assert (found["error_low"], found["error_high"]) == pytest.approx(wilson, abs=1e-3)


def test_intervals_cover_when_a_subjects_samples_err_together():
    rng, groups, covered = np.random.default_rng(0), np.arange(150) // 5, []
    codes = groups % 2
    for _ in range(200):
        score = 2 * codes - 1 + 0.9 * rng.normal(size=30)[groups] + 0.436 * rng.normal(size=150)
        found = performance(codes, (score > 0).astype(int), np.c_[-score, score], groups)
        truths = {"error": 0.1587, "auc": 0.9214}
        covered.append([found[f"{k}_low"] <= v <= found[f"{k}_high"] for k, v in truths.items()])
    assert np.mean(covered, axis=0).min() > 0.9


@pytest.mark.parametrize("kind", ["subjects", "runs"])
@pytest.mark.parametrize("seed", range(3))
def test_folds_and_shuffles_respect_groups_and_strata(kind, seed):
    groups = np.random.default_rng(seed).permutation(np.arange(90) // 3)
    codes = groups % 3 // 2 if kind == "subjects" else np.argsort(np.argsort(groups)) % 3
    folds = assign_folds(codes, groups, 5, seed)
    counts = pd.crosstab(folds, codes)
    assert pd.Series(folds).groupby(groups).nunique().max() == 1
    assert counts.nunique().max() == 1
    true, *shuffles = shuffled_labels(Labelled(np.arange(90), [], codes, groups), folds, 5, seed)
    np.testing.assert_array_equal(true, codes)
    kinds = pd.Series(codes).groupby(groups).nunique()
    for shuffle in shuffles:
        assert (shuffle != codes).any()
        assert pd.crosstab(folds, shuffle).equals(counts)
        assert pd.Series(shuffle).groupby(groups).nunique().equals(kinds)


def test_labels_that_mean_nothing_score_at_chance():
    found, groups = [], np.arange(36) // 2
    for seed in range(12):
        rng = np.random.default_rng(seed)
        curves = rng.normal(size=(18, 4, 6))[groups] + 0.3 * rng.normal(size=(36, 4, 6))
        data = bw.as_dataset(curves, samples={"label": groups % 2, "group": groups})
        summary = analyse(data, settings(permutations=9, folds=3), seed).summary
        found.append((summary["error"], summary["pvalue"]))
    errors, pvalues = np.mean(found, axis=0)
    assert errors == pytest.approx(0.5, abs=0.08)
    assert pvalues > 0.35


def test_the_maps_point_to_the_sites_that_differ():
    rng, y = np.random.default_rng(0), np.arange(41) % 2
    curves = rng.normal(size=(41, 30, 12))
    curves[y == 1, :2] += 2 * np.hanning(12) * [[1], [-1]]
    labels = [*np.array(["a", "b"])[y[:40]], None]
    result = bw.analyse(
        bw.as_dataset(curves, samples={"label": labels}), "classify", permutations=19
    )
    assert set(np.argsort(result.maps["relevance"])[-2:]) == {0, 1}
    assert result.maps["pattern_b"][0] > 0.7 > -0.7 > result.maps["pattern_b"][1]
    assert result.summary["pvalue"] == 0.05
    assert "1 of 41 samples" in result.warnings[0]


@pytest.mark.parametrize(
    ("samples", "given", "message"),
    [
        (None, {}, "no column 'label'"),
        ({"label": ["a"] * 12}, {}, "only one class, 'a'"),
        ({"label": [*"ab"] * 6}, {"classes": ["a", "c"]}, "no sample is a 'c'"),
        ({"label": [*"aaab"] * 3}, {}, "Class 'b' has only 3 samples, but testing by 5-fold"),
        ({"label": [*"ab"] * 6, "group": [*"ab"] * 6}, {}, "only 1 group"),
        ({"label": [*"ab"] * 6}, {"classifier": "rfSVM"}, "set aside: Class 'b' has only 4"),
        (
            {"label": [*"ab"] * 6},
            {"classifier": "sfSVM", "folds": 6},
            "needs every site's position",
        ),
    ],
)
def test_check_names_the_cause(samples, given, message):
    (problem,) = problems(bw.as_dataset(np.zeros((12, 2, 8)), samples=samples), settings(**given))
    assert message in problem


def test_cycles_are_read_from_events_that_keep_a_rhythm():
    assert count_cycles(bw.simulate_bold(subjects=2)) == 4
    assert count_cycles(bw.simulate_bold(subjects=2, design="event")) == 1


def test_glm_betas_are_the_true_heights_and_never_see_a_trial_type_that_is_the_label():
    silent = dict.fromkeys(("white", "temporal", "drift", "physiological", "spatial"), 0)
    data = bw.simulate_bold("II", subjects=2, warp=0, noise=silent)
    *_, (name, _, betas) = baselines(data, 4)
    assert name == "GLM betas"
    np.testing.assert_allclose(betas, [[1, 0, 0, 1], [1.2, 0, 0, 1.2]], atol=0.02)
    named = replace(data, events=data.events.assign(trial_type=data.events["sample"]))
    assert list(baselines(named, 4))[-1][2].shape == (2, 2)
