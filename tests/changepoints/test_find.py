"""`find_changes`, and the parts of the test for any number of changes, against planted truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, signal

import boldwarp as bw
from boldwarp.changepoints.pursuit import NEVER, pursue
from boldwarp.changepoints.repair import completed, filled
from boldwarp.changepoints.waves import in_waves
from boldwarp.simulation.fields import NOISES

pytestmark = pytest.mark.filterwarnings("ignore:The slowest waves")


def noise(law="ar0.3", shape=(200, 20), seed=0):
    return NOISES[law](np.random.default_rng(seed), shape)


def segment_numbers(changes, length):
    return np.searchsorted(changes, np.arange(length), "right")


@pytest.mark.parametrize("size", [3, 20, 1e5])
@pytest.mark.parametrize(
    "levels", [[0, 1, 0, 1, 0], [0, 1] * 5 + [0], [0, 1, 2, 3], [0, 1, -1, 0], [0, 1] * 10], ids=str
)
def test_spells_and_staircases_are_all_found(levels, size):
    size = max(size, len(levels) / 2)  # crowded changes must be larger
    changes, series = np.arange(1, len(levels)) * 300 // len(levels), noise(shape=(300, 20))
    series[:, :4] += size * np.take(levels, segment_numbers(changes, 300))[:, None]
    found = bw.find_changes(series)
    assert found.frames.tolist() == pytest.approx(changes, abs=1)
    assert found.deltas[:, :4].mean(axis=1) == pytest.approx(size * np.diff(levels), abs=1.2)


def test_changes_in_the_covariance_are_all_found():
    series, changes = noise(), [30, 70, 120, 160]
    series[segment_numbers(changes, 200) % 2 == 1] *= 5
    found = bw.find_changes(series, "covariance")
    assert found.frames.tolist() == pytest.approx(changes, abs=2)
    assert found.deltas.mean(axis=1) == pytest.approx([4, -4, 4, -4], abs=0.5)
    assert bw.find_changes(series).conclusion == "no change"


def test_limits_cover_the_changes_and_few_are_false():
    covered, false = [], []
    for seed in range(40):
        series = noise("ar0.6", (240, 6), seed) + 1.8 * np.repeat([0, 1, 0], 80)[:, None]
        found = bw.find_changes(series)
        low, high = found.limits.T
        covered += [((low <= change) & (change <= high)).any() for change in (80, 160)]
        false.append(len(found.frames) > 2)
    assert np.mean(covered) >= 0.88
    assert np.mean(false) <= 0.15


@pytest.mark.parametrize(("power", "trend"), [(1, "linear"), (2, "curved")])
def test_a_drift_is_reported_and_is_no_step(power, trend):
    drift = np.outer(np.linspace(-1, 1, 200) ** power, np.linspace(-2.5, 2.5, 20))
    tests = [bw.find_changes(noise(seed=seed) + drift).test for seed in range(20)]
    assert sum(test.conclusion == "change" for test in tests) <= 3
    assert sum(test.trend == trend for test in tests) >= 18


def test_a_step_on_a_curved_drift_is_found_alone():
    series = noise() + 6 * np.outer(np.linspace(-1, 1, 200) ** 2, np.linspace(-1, 1, 20))
    series[70:, :5] += 2
    found = bw.find_changes(series)
    assert (found.frames.tolist(), found.test.trend) == ([70], "curved")


def test_a_trend_that_counts_is_a_gradual_change():
    test = bw.change_test(noise() + np.linspace(0, 1, 200)[:, None], detrend=False)
    assert (test.conclusion, test.gradual) == ("change", True)
    assert test.start == pytest.approx(100, abs=15)


@pytest.mark.parametrize("kind", ["mean", "covariance"])
def test_filtered_noise_with_a_wide_band_part_spikes_and_gaps_does_not_change(kind):
    found = []
    for seed in range(20):
        series = noise("low-passed", (300, 12), seed) + 0.2 * noise("iid", (300, 12), 99 + seed)
        series[17::53] += 8
        series[np.arange(300) % 41 > 36] = np.nan
        found.append(len(bw.find_changes(series, kind).frames) > 0)
    assert sum(found) <= 3


def test_scrubbing_hides_no_filter():
    series = noise("band-passed")
    series[np.arange(200) % 23 > 19] = np.nan
    assert bw.find_changes(series).conclusion == "cannot tell"


@pytest.mark.parametrize("told", [True, False])
def test_regressing_out_many_slow_terms_blinds_the_test(told):
    series, terms = noise(shape=(200, 60 - 58 * told)), noise("iid", (200, 24), 1).cumsum(axis=0)
    terms = np.column_stack([np.ones(200), terms])
    series -= terms @ np.linalg.lstsq(terms, series)[0]
    assert bw.find_changes(series, removed=terms if told else None).conclusion == "cannot tell"


def test_crowded_changes_in_a_long_series_are_found():
    rng, changes = np.random.default_rng(0), np.arange(70, 3000, 70)
    series = signal.lfilter([1], [1, -0.3], rng.normal(size=(3000, 2)), axis=0)
    found = bw.find_changes(series + 5 * (segment_numbers(changes, 3000) % 2)[:, None])
    assert found.frames.tolist() == pytest.approx(changes, abs=1)


def test_changes_are_named_by_the_index():
    days = pd.date_range("2020-01-01", periods=200)
    found = bw.find_changes(pd.Series(noise()[:, 0] + 6 * (days >= "2020-03-15"), days))
    assert found.labels.tolist() == [pd.Timestamp("2020-03-15")]
    assert found.segments[["start", "stop"]].to_numpy().tolist() == [[0, 74], [74, 200]]


def test_a_bend_is_found_only_if_it_is_asked_for():
    series = np.cumsum(noise("iid", (120, 1)) + np.repeat([2, -1], [50, 70])[:, None], axis=0)
    found = bw.find_changes(series, bends=True)
    assert found.frames.tolist() == pytest.approx([50], abs=2)
    assert found.bends.all()
    assert found.deltas[0, 0] == pytest.approx(-3, abs=0.5)
    assert not len(bw.find_changes(series).frames)


def test_a_very_short_series_cannot_tell():
    assert bw.find_changes(noise(shape=(15, 1))).conclusion == "cannot tell"


def test_the_pursuit_matches_least_squares():
    series = noise("iid", (60, 2)) + 3 * np.repeat([0, 1, 0], 20)[:, None]
    coefficients, waves, _ = in_waves(series, detrend=True)
    costs = np.full(60, NEVER)
    costs[[20, 40]] = 0
    scores = (coefficients.T @ waves.steps)[:, None].astype(np.float32)
    evidence, path = pursue(scores, np.array([waves.steps.T @ waves.steps] * 2), costs, 1)
    design = np.column_stack([np.ones(60), np.arange(60), np.tri(60)[:, [20, 40]]])
    left = [np.linalg.lstsq(design[:, :k], series)[1].sum() for k in (2, 4)]
    assert sorted(path) == [20, 40]
    assert evidence[0] == pytest.approx(left[0] - left[1], rel=1e-2)


def test_gaps_are_filled_as_by_kriging():
    series = noise("ar0.8", (3000, 1))
    series[[50, 51, 52, 60]] = np.nan
    gaps = np.isnan(series[:100, 0])
    covariance = linalg.toeplitz(0.8 ** np.arange(100))
    weights = np.linalg.solve(covariance[~gaps][:, ~gaps], covariance[~gaps][:, gaps])
    expected = weights.T @ series[:100][~gaps]
    assert filled(series)[:100][gaps] == pytest.approx(expected, abs=0.1)


def test_a_partial_cycle_is_left_out_and_a_small_gap_follows_the_season():
    time = np.arange(50.0)
    whole = np.sin(time / 4) + np.arange(12)[:, None]
    curves = whole.copy()
    curves[-1, 35:] = curves[5, 5:9] = np.nan
    done = completed(curves, time)
    assert np.isnan(done[-1]).all()
    assert done[:-1] == pytest.approx(whole[:-1])
