"""Labels that only slow noise or a covariate could explain stay at chance."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import boldwarp as bw
from boldwarp.classification.betas import trial_betas
from boldwarp.classification.shuffles import exchanged
from boldwarp.methods.classify.checks import labelled, outer_folds
from boldwarp.methods.classify.evaluation import held_out, shuffled_labels
from boldwarp.methods.classify.settings import Settings
from boldwarp.stats.design import response


def epochs(run, labels, **samples):
    """Epochs of 16 s, every 4 s, from a run (n_sites, n_times) with a TR of 2 s."""
    starts = 2 * np.arange(len(labels))
    samples = {"label": labels, "source": "run", "onset": 2.0 * starts, "duration": 1.0} | samples
    curves = np.array([run[:, start : start + 8] for start in starts])
    return replace(bw.as_dataset(curves, 2.0 * np.arange(8), samples=samples), modality="bold")


def slow_noise(seed):
    return lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(size=(20, 230)))[:, 100:]


def test_blocks_in_one_run_of_slow_noise_are_not_told_apart():
    errors = []
    for seed in range(20):  # one run's error varies by about 10 points
        data = epochs(slow_noise(seed), np.arange(60) // 5 % 2)
        samples = labelled(data, Settings())
        folds = outer_folds(samples, Settings(), seed)
        run = held_out(bw.ElasticClassifier(), data.curves, samples, folds, betas=trial_betas(data))
        errors.append((run.predicted != samples.codes).mean())
    assert np.mean(errors) > 0.42


@pytest.mark.parametrize("block", [1, 3, 5])
def test_one_run_has_gaps_round_its_folds_and_shuffles_that_keep_its_rhythm(block):
    data = epochs(slow_noise(0), np.arange(60) // block % 2, group="subject 1")
    samples, onsets = labelled(data, Settings()), data.samples["onset"].to_numpy()
    folds = outer_folds(samples, Settings(), 0)
    for out in folds == np.unique(folds)[:, None]:
        assert np.abs(onsets[samples.training(out), None] - onsets[out]).min() >= 46
    true, *shuffles = shuffled_labels(samples, folds, 50, 0)
    assert len(np.unique(shuffles, axis=0)) > 25
    within = folds[block:] == folds[:-block]
    for shuffle in shuffles:
        assert (shuffle[block:] != shuffle[:-block])[within].all()
        np.testing.assert_array_equal(np.bincount(folds, shuffle), np.bincount(folds, true))


def test_runs_of_one_class_trade_labels_whole():
    runs = np.arange(60) // 5
    data = epochs(slow_noise(0), runs % 2, source=runs, group=runs // 4)
    samples = labelled(data, Settings())
    shuffles = shuffled_labels(samples, outer_folds(samples, Settings(), 0), 20, 0)
    assert (np.ptp(shuffles.reshape(21, 12, 5), axis=2) == 0).all()
    assert (shuffles.reshape(21, 3, 20).sum(axis=2) == 10).all()


def test_the_two_halves_of_a_run_are_refused():
    with pytest.raises(bw.InputError, match="4 separate blocks of each class"):
        bw.analyse(epochs(slow_noise(0), np.arange(60) // 30), "classify")


def test_betas_free_a_trial_from_its_neighbours():
    heights, time = np.random.default_rng(0).normal(2, 1, 60), 2.0 * np.arange(130)
    run = sum(height * response(time, 4.0 * i, 1.0) for i, height in enumerate(heights))
    data = epochs(run[None], np.arange(60) % 2)
    peaks = data.curves[:, 0] @ response(data.time, 0.0, 1.0)
    assert np.corrcoef(trial_betas(data)[:, 0], heights)[0, 1] > 0.97
    assert np.corrcoef(peaks, heights)[0, 1] < 0.93
    assert trial_betas(data.select_samples(np.arange(0, 60, 5))) is None


def cohort(seed, effect=0.0):
    """The site and the age go with the label, and change the level, the power and the coupling."""
    rng, site = np.random.default_rng(seed), np.arange(90) % 3
    age = rng.uniform(20, 80, 90)
    label = (2.0 * (site == 1) - 0.7 + (age - 50) / 20 + rng.logistic(size=90) / 2 > 0).astype(int)
    curves = rng.normal(size=(90, 6, 20)) * (age / 50)[:, None, None]
    curves[site == 1] += 0.5 + rng.normal(size=(30, 1, 20))
    curves[:, :2] += effect * label[:, None, None] * np.sin(np.arange(20))
    return bw.as_dataset(curves, samples={"label": label, "site": site + 1, "age": age})


def test_a_label_that_only_covariates_explain_stays_at_chance():
    given = {"permutations": 0, "folds": 3}
    assert bw.analyse(cohort(0), "classify", **given).summary["auc"] > 0.75
    found = [
        bw.analyse(cohort(seed), "classify", covariates=["site", "age"], **given).summary
        for seed in range(5)
    ]
    assert np.mean([summary["auc"] for summary in found]) == pytest.approx(0.5, abs=0.08)
    assert np.mean([summary["baselines"]["correlations"]["auc"] for summary in found]) < 0.58
    assert min(summary["covariates_alone"]["auc"] for summary in found) > 0.8


def test_a_real_effect_survives_the_covariates():
    data = cohort(0, effect=2)
    data.samples.loc[3, "age"] = np.nan
    result = bw.analyse(data, "classify", covariates=["site", "age"], permutations=19, folds=3)
    assert result.summary["pvalue"] == 0.05
    assert "By themselves, the covariates" in " ".join(result.findings)
    assert "1 of 90 samples" in result.warnings[0]


def test_shuffles_follow_the_odds_of_the_covariates():
    odds, codes = np.log([[1, 1], [1, 3], [1, 6]]), np.array([1, 0, 0])
    rng, units = np.random.default_rng(0), np.arange(3)
    shuffles = exchanged(codes, units, np.zeros(3, int), odds, 4000, rng)
    np.testing.assert_allclose(shuffles.mean(axis=0), [0.1, 0.3, 0.6], atol=0.03)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"covariates": "agee"}, "did you mean 'age'"),
        ({"covariates": "label"}, "is the label"),
        ({"covariates": "mean_fd"}, "no column 'mean_fd'"),
        ({"covariates": "age", "classifier": "fSVM"}, "fSVM cannot allow"),
    ],
)
def test_impossible_covariates_are_refused(given, message):
    with pytest.raises(bw.InputError, match=message):
        bw.analyse(cohort(0), "classify", **given)


def test_head_motion_comes_from_the_table_of_quality():
    data = cohort(0)
    quality = pd.DataFrame({"sample": np.arange(90)[::-1], "mean_fd": np.arange(90.0)})
    found = labelled(replace(data, quality=quality), Settings(), ["mean_fd"]).covariates
    np.testing.assert_array_equal(found["mean_fd"], np.arange(90)[::-1])


def test_new_samples_need_the_covariates_of_the_fit():
    data = cohort(0)
    X, y, known = data.curves, data.samples["label"], data.samples[["site", "age"]]
    model = bw.ElasticClassifier().fit(X, y, covariates=known)
    assert model.predict(X[:2], covariates=known[:2].assign(site=9)).shape == (2,)
    with pytest.raises(bw.InputError, match="fitted with the covariate 'site'"):
        model.predict(X)
