import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, signal, stats

from boldwarp import ElasticRegistration, InputError, analyse, as_dataset, compare_groups
from boldwarp.comparison.dependence import Neighbourhood
from boldwarp.comparison.design import make_design
from boldwarp.comparison.effects import differences
from boldwarp.comparison.permutation import permutation_tests
from boldwarp.simulation import curves as bumps
from boldwarp.simulation.groups import TIME, responses
from boldwarp.simulation.settings import CurvesSettings

LABELS = np.arange(40) % 2


def permutation_test(values, *arguments):
    return permutation_tests([values], *arguments)[0]


def cohort(gain=0.0, delay=0.0, seed=0):
    return responses(1 + gain * LABELS, delay * LABELS, 0.03, np.random.default_rng(seed))


def test_the_statistic_is_welchs_t_squared():
    values, labels = np.random.default_rng(0).normal(size=(13, 1)), np.arange(13) < 4
    welch = stats.ttest_ind(values[labels, 0], values[~labels, 0], equal_var=False).statistic
    statistic, share, _ = permutation_test(values, make_design(13, labels), 9, 0)
    assert statistic == pytest.approx(welch**2)
    assert share == pytest.approx(np.corrcoef(values[:, 0], labels)[0, 1] ** 2)


def test_an_outcome_depends_on_neither_the_other_features_nor_the_threads():
    rng, design = np.random.default_rng(0), make_design(40, LABELS)
    features = [rng.normal(size=(40, 3)), np.zeros((40, 2)), rng.normal(size=(40, 90))]
    together = permutation_tests(features, design, 4999, 0, n_jobs=2)
    np.testing.assert_allclose(together, [permutation_test(x, design, 4999, 0) for x in features])
    assert together[1] == (0, 0, 1)


@pytest.mark.parametrize("width", [1, 5])
def test_the_pvalue_is_that_of_refitting_every_permutation(width):
    rng, labels = np.random.default_rng(1), np.array([0, 0, 0, 1, 1, 1])
    age, values = rng.normal(labels), rng.normal(labels[:, None], size=(6, width))
    model = np.c_[labels, np.ones(6), age]
    solver = np.linalg.pinv(model)
    residuals = values - model[:, 1:] @ np.linalg.lstsq(model[:, 1:], values)[0]

    def statistic(y):
        errors = np.sum((y - model @ solver @ y) ** 2, axis=1) / (1 - np.diag(model @ solver))
        return np.sum((solver[0] @ y) ** 2) / (solver[0] ** 2 @ errors)

    every = np.array([statistic(residuals[list(p)]) for p in itertools.permutations(range(6))])
    observed, _, pvalue = permutation_test(values, make_design(6, labels, age), 50_000, 0)
    assert observed == pytest.approx(every[0])
    assert pvalue == pytest.approx(np.mean(every >= every[0]), abs=0.007)


def test_a_paired_test_flips_signs():
    values, subjects = (
        np.random.default_rng(2).normal(size=(2, 8)) + np.array([[0.7], [0]]),
        np.arange(8),
    )
    exact = stats.permutation_test(
        [*values], lambda a, b: np.mean(a - b), permutation_type="samples"
    )
    design = make_design(16, np.repeat([0, 1], 8), groups=np.tile(subjects, 2))
    pvalue = permutation_test((values + 100 * subjects).reshape(-1, 1), design, 50_000, 0)[2]
    assert pvalue == pytest.approx(exact.pvalue, abs=0.007)


@pytest.mark.parametrize("case", ["confounded", "clustered", "unequal spread"])
def test_size_where_a_plain_permutation_test_fails(case):
    rng, rejections = np.random.default_rng(3), 0
    labels = np.arange(48) < (12 if case == "unequal spread" else 24)
    for seed in range(500):
        values, options = rng.normal(size=(48, 3)), {}
        if case == "confounded":
            options["covariates"] = rng.normal(1.5 * labels)
            values += options["covariates"][:, None]
        elif case == "clustered":
            options["groups"] = np.arange(48) // 4
            values += rng.normal(size=(12, 3))[options["groups"]]
        else:
            values[labels] *= 2
        rejections += (
            permutation_test(values, make_design(48, labels, **options), 99, seed)[2] <= 0.05
        )
    assert 0.02 <= rejections / 500 <= 0.08


def test_amplitude_and_phase_are_told_apart_region_by_region():
    curves = np.stack([cohort(gain=0.4), cohort(delay=0.1, seed=1), np.ones((40, 41))], axis=1)
    names, labels = ["larger", "later", "flat"], np.where(LABELS, "b", "a")
    result = compare_groups(curves + 1e4, labels, time=30 * TIME, regions=names, n_permutations=999)
    found = result.table.query("qvalue < 0.01")[["region", "feature"]].to_numpy().tolist()
    assert found == [["larger", "amplitude"], ["larger", "level"], ["later", "phase"]]
    assert result.table["qvalue"].min() == pytest.approx(2 / 1000)  # the flat region is no test
    assert result.table["cannot_tell"].notna().tolist() == [False] * 6 + [True] * 3
    assert result.delays[1, 1, 20] - result.delays[1, 0, 20] == pytest.approx(3, abs=0.8)


@pytest.mark.filterwarnings("ignore:.*missing")
def test_gaps_in_one_group_are_not_a_difference():
    curves = cohort()
    curves[1::2, 9:16] = np.nan
    assert compare_groups(curves, LABELS, n_permutations=999).table["pvalue"].min() > 0.01


def test_repeating_a_subjects_curve_adds_no_evidence():
    values, repeats = np.random.default_rng(0).normal(size=(40, 4)), np.arange(40) % 3 + 1
    rows = np.repeat(np.arange(40), repeats)
    once = permutation_test(values, make_design(40, LABELS), 999, 0)
    design = make_design(len(rows), LABELS[rows], groups=rows)
    np.testing.assert_allclose(permutation_test(values[rows], design, 999, 0), once)


def test_means_are_adjusted_for_numbers_and_factors():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(5 * LABELS), "scanner": rng.choice(list("xyz"), 40)})
    values = (2 * LABELS + table["age"] + 7 * (table["scanner"] == "y")).to_numpy()[:, None]
    means = make_design(40, LABELS, table).adjusted_means(values)[:, 0]
    np.testing.assert_allclose(means, values.mean() + np.array([-1, 1]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": LABELS[:30]}, "40 samples"),
        ({"labels": ["a"] * 40}, "needs two"),
        ({"labels": ["a"] * 39 + ["b"]}, "'b' has 1 samples"),
        ({"labels": [None, *LABELS[1:]]}, r"labels\[0\] is missing"),
        ({"covariates": 3 * LABELS}, "determine the labels"),
        ({"covariates": {"age": [np.nan, *range(39)]}}, "'age' is missing"),
        ({"groups": LABELS}, "has 1 groups"),
        ({"n_permutations": 10**9}, "past the limit"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        compare_groups(cohort(), **{"labels": LABELS} | options)


def test_the_curves_of_one_table_are_compared_by_a_column_of_the_sites():
    dataset = bumps.simulate(CurvesSettings(curves=40, points=41, warp=0.1, noise=0), 0, 0)[0]
    dataset.curves[0], dataset.sites["region"] = cohort(gain=0.5), LABELS
    summary = analyse(dataset, "compare", label="region", permutations=99).summary
    assert summary["amplitude"]["smallest_pvalue"] == 0.01
    with pytest.raises(InputError, match="did you mean 'region'"):
        analyse(dataset, "compare", label="regoin", permutations=99)


def test_a_study_finds_the_larger_and_the_later_region(run_study):
    analysis = {"method": "compare", "dataset": "d", "covariates": "age", "alpha": 0.01}
    datasets = {"d": {"simulate": {"model": "groups", "subjects": 80}}}
    output = run_study({"datasets": datasets, "analyses": {"a": analysis}})
    summary = json.loads((output / "a" / "summary.json").read_text())
    assert summary["amplitude"]["significant_regions"] == ["larger"]
    assert summary["phase"]["significant_regions"] == ["later"]
    assert len(pd.read_csv(output / "a" / "tests.csv")) == 9


def test_intervals_are_welchs_and_the_paired_ones():
    values, labels = np.random.default_rng(0).normal(size=(14, 1)), np.arange(14) < 4
    found = differences(values, make_design(14, labels))
    welch = stats.ttest_ind(values[labels, 0], values[~labels, 0], equal_var=False)
    assert (found.value + found.margin).item() == pytest.approx(welch.confidence_interval().high)
    found = differences(values, make_design(14, np.arange(14) % 2, groups=np.arange(14) // 2))
    paired = stats.ttest_rel(values[1::2, 0], values[::2, 0])
    assert found.pvalue.item() == pytest.approx(paired.pvalue)


def test_differences_come_in_the_datas_units():
    rng, time = np.random.default_rng(0), np.linspace(0, 20, 50)
    peaks, heights = rng.normal([9 + 1.5 * LABELS, 3 + LABELS], 0.3)[..., None]
    curves = heights * np.exp(-(((time - peaks) / 2) ** 2)) + rng.normal(0, 0.05, (40, 50))
    table = compare_groups(curves, LABELS, time=time, n_permutations=99).table.set_index("feature")
    for feature, truth in {"amplitude": 1, "phase": 1.5, "level": np.sqrt(np.pi) / 10}.items():
        assert table["lower"][feature] < truth < table["upper"][feature]
    warmer = compare_groups(cohort() + 1.2 * LABELS[:, None], LABELS, n_permutations=999).table
    assert warmer.query("pvalue < 0.01")["feature"].tolist() == ["level"]


def test_a_noisier_group_is_not_a_larger_one():
    rng, labels, rejections = np.random.default_rng(0), np.arange(60) % 2, 0
    for _ in range(20):
        noise = ndimage.gaussian_filter1d(rng.normal(size=(60, 41)), 2, mode="wrap")
        curves = (
            responses(np.ones(60), np.zeros(60), 0, rng) + (0.15 + 0.45 * labels[:, None]) * noise
        )
        fixed = ElasticRegistration(penalty=0.1, smoothing=15)
        table = compare_groups(curves, labels, registration=fixed, n_permutations=99).table
        rejections += table["pvalue"][0] <= 0.05
    assert rejections <= 3


def test_neighbours_in_a_table_are_not_independent():
    rng, labels, rejections = np.random.default_rng(0), np.arange(50) < 25, np.zeros(2)
    design = make_design(50, labels)
    near = Neighbourhood(np.arange(50.0)[:, None], design)
    for seed in range(100):
        field = ndimage.gaussian_filter1d(rng.normal(size=(90, 4)), 3, axis=0)[20:70]
        values = field + 0.1 * rng.normal(size=field.shape)
        rejections += [
            permutation_test(values, d, 99, seed)[2] <= 0.05
            for d in (design, near.design_for(values))
        ]
    assert rejections[0] > 50
    assert rejections[1] <= 10


def test_rest_has_no_timing_or_level_to_compare_but_has_connectivity():
    rng = np.random.default_rng(0)
    curves = signal.lfilter([1], [1, -0.6], rng.normal(size=(40, 4, 80)))
    curves[1::2, 0] += curves[1::2, 1]
    data = as_dataset(curves, tr=2, samples={"label": LABELS}, scale="zscore")
    result = analyse(data, "compare", permutations=199)
    assert [finding.startswith("Cannot tell") for finding in result.findings] == [1, 1, 1, 0]
    assert result.summary["connectivity"]["smallest_pvalue"] == 1 / 200
    edge = result.tables["edges"].query("qvalue < 0.01")
    assert edge[["source", "target"]].to_numpy().tolist() == [["0", "1"]]
    assert edge["difference"].item() == pytest.approx(np.sqrt(0.5), abs=0.15)  # 3 standard errors
    with pytest.raises(InputError, match="not independent"):
        analyse(as_dataset(curves[:, 0], tr=2, sites={"label": LABELS}), "compare")
