"""LatencyModel against planted delays."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import boldwarp as bw
from boldwarp.graphs import lattice_graph
from boldwarp.latency import car
from boldwarp.latency.cohort import group_effects


def covered(estimate, error, truth):
    known = np.isfinite(estimate)
    return np.mean(np.abs(estimate - truth)[known] < 1.96 * error[known])


def test_overlapping_conditions_get_their_own_delays_widths_and_signs(plant):
    events, delays = plant.events("ab"), plant.rng.uniform(-3, 3, (2, 400))
    signal = 2 * plant.evoked(events, delays[0]) - plant.evoked(events, delays[1], "b", 1.2)
    drift = np.outer(plant.rng.normal(0, 3, 400), np.linspace(-1, 1, 200))
    fit = bw.LatencyModel(plant.time, events=events).fit(
        100 + signal + drift + 0.3 * plant.noise(400)
    )
    assert fit.conditions_ == ["a", "b"]
    assert np.isfinite(fit.delay_).all()
    assert 0.92 < covered(fit.time_to_peak_, fit.time_to_peak_error_, 5 + delays) < 0.98
    assert 0.92 < covered(fit.delay_[0], fit.delay_error_[0], delays[0]) < 0.98
    assert 0.92 < covered(fit.amplitude_, fit.amplitude_error_, np.array([[2], [-1]])) < 0.98
    np.testing.assert_allclose(fit.width_.mean(axis=1), [5.26, 6.31], rtol=0.03)


def test_runs_gaps_confounds_and_slice_times_leave_delays_right(plant):
    delays, offsets = np.linspace(-2, 2, 30), plant.rng.choice([0, 0.7, 1.4], (2, 30))
    events = [plant.events(), plant.events()]
    curves = np.array([plant.evoked(e, delays - o) for e, o in zip(events, offsets, strict=True)])
    confounds = [plant.evoked(own, [3.0]).T + plant.noise(1).T for own in events]
    curves += np.transpose(confounds, (0, 2, 1)) + 0.03 * plant.noise(60).reshape(2, 30, -1)
    curves[0, :, 50:70] = curves[1, :, 150:] = curves[0, 3, ::7] = curves[1, 4] = np.nan
    model = bw.LatencyModel(plant.time, events=events, confounds=confounds, offsets=offsets)
    np.testing.assert_allclose(model.fit(curves).delay_[0], delays, atol=0.06)


def test_the_prior_halves_the_error_and_allows_for_shared_noise(plant):
    x, y = np.indices((40, 40)).reshape(2, -1)
    events, delays, graph = plant.events(), np.sin(x / 6) + np.cos(y / 7), lattice_graph((40, 40))
    own, shared = plant.noise(1600), (graph + sparse.eye_array(1600)) @ plant.noise(1600) / 5**0.5
    for noise, gain in ((own, 0.35), (shared, 0.65)):
        curves = 1.2 * plant.evoked(events, delays) + noise
        alone, pooled = (
            bw.LatencyModel(plant.time, events=events, graph=g).fit(curves) for g in (None, graph)
        )
        assert np.nanstd(pooled.delay_ - delays) < gain * np.nanstd(alone.delay_ - delays)
        assert 0.91 < covered(pooled.delay_[0], pooled.delay_error_[0], delays) < 0.99


def test_the_smoother_is_the_posterior_mean_of_its_prior(plant):
    graph, precisions = lattice_graph((9, 8)), plant.rng.uniform(0.5, 5, 72)
    fields = plant.rng.normal(size=(72, 9)) / np.sqrt(precisions)[:, None]
    values = np.sin(np.arange(72) // 8 / 2) + fields[:, 0]
    fit = car.Smoother(values, precisions, fields[:, 1:], car.Neighbours(graph), precisions > 0).at(
        6
    )
    degrees = graph.sum(axis=1)
    strength = car._CAUTION * car._STRENGTHS[6] * np.median(precisions) / degrees.mean()
    laplacian = np.diag(degrees) - graph.toarray()
    posterior = np.diag(precisions) + strength**2 * laplacian / precisions @ laplacian
    np.testing.assert_allclose(fit.mean, np.linalg.solve(posterior, precisions * values), atol=0.01)


def test_a_regressor_at_its_own_rate_gives_lags_of_minutes(plant):
    (grid, wave), delays = plant.wave((0.005, 0.05)), np.linspace(-20, 90, 50)
    curves = 3 * np.interp(plant.time - delays[:, None], grid, wave) + plant.noise(50)
    fit = bw.LatencyModel(plant.time, regressor=pd.Series(40 + wave, grid)).fit(curves)
    np.testing.assert_allclose(fit.delay_[0], delays, atol=1.2)
    assert covered(fit.delay_[0], fit.delay_error_[0], delays) > 0.88
    assert fit.amplitude_.mean() == pytest.approx(3, rel=0.03)
    assert np.std(fit.remove_signal(curves)) == pytest.approx(1, rel=0.05)


def test_the_shared_signal_is_learned_and_noise_does_not_follow_it(plant):
    delays = np.linspace(-5, 5, 150)
    curves = plant.noise(200)
    curves[:150] += np.interp(plant.time - delays[:, None], *plant.wave())
    fit = bw.LatencyModel(plant.time).fit(curves)
    assert fit.reference_ == "signal"
    assert np.polyfit(delays, fit.delay_[0, :150], 1)[0] == pytest.approx(1, abs=0.03)
    assert np.isfinite(fit.delay_[0, 150:]).sum() <= 8
    assert np.isnan(bw.LatencyModel(plant.time).fit(plant.noise(20)).delay_).all()


def test_a_repeating_stimulus_is_told_from_noise_that_all_sites_share(plant):
    delays = np.linspace(-2, 2, 100)
    curves = 1.4 * np.sin(2 * np.pi * (plant.time - delays[:, None]) / 37)
    slopes = []
    for _ in range(10):  # the shared noise at that period scales one run's delays by some 8%
        fit = bw.LatencyModel(plant.time).fit(curves + 0.7 * (plant.noise(1) + plant.noise(100)))
        assert fit.period_ == pytest.approx(37, rel=0.02)
        slopes.append(np.polyfit(delays, fit.delay_[0], 1)[0])
    assert np.mean(slopes) == pytest.approx(1, abs=0.06)


def test_pvalues_of_noise_are_not_too_small(plant):
    for reference in ({"events": plant.events("ab")}, {"period": 30}):
        fit = bw.LatencyModel(plant.time, **reference).fit(plant.noise(4000))
        assert 0.003 < np.mean(fit.pvalue_ < 0.01) < 0.0135


def test_constant_curves_have_no_delay(plant):
    events = plant.events()
    curves = np.vstack([np.ones(200), plant.evoked(events, [1.0])])
    delays = bw.LatencyModel(plant.time, events=events).fit(curves).delay_
    np.testing.assert_allclose(delays, [[np.nan, 1]], atol=0.01)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"events": {"onset": [5000, 9000]}}, "No event lies within the run.*5000 to 9000"),
        ({"events": {"onset": [9, 900], "trial_type": ["a", "b"]}}, "No event of 'b'"),
        ({"events": {"onset": [9, 9, 80, 80], "trial_type": [*"abab"]}}, "'a', 'b' cannot be sep"),
        ({"events": {"onset": [-50], "duration": [900]}}, "cannot be separated from the baseline"),
        ({"events": {"onset": [9, "soon"]}}, "'soon' is no onset"),
        ({"regressor": np.sin(np.arange(100)), "regressor_time": np.arange(100)}, "not cover"),
        ({"regressor": np.sin(np.arange(100))}, "100 values, but the scan has 200"),
        ({"period": 3}, "over two time steps"),
    ],
)
def test_a_design_that_cannot_work_is_refused_with_its_cause(plant, given, message):
    with pytest.raises(bw.InputError, match=message):
        bw.LatencyModel(plant.time, **given).fit(plant.noise(3))


def test_group_effects_are_weighted_and_hold_the_familywise_error(plant):
    rng, design = plant.rng, np.c_[np.ones(20), np.repeat([-0.5, 0.5], 10)]
    errors, found = rng.uniform(0.1, 2, (20, 1)) * np.ones(60), []
    for _ in range(400):
        values = rng.normal(size=(20, 60)) * np.hypot(errors, 0.1)
        values[rng.random(values.shape) < 0.1] = np.nan
        effects = group_effects(values, errors, design, 199, rng)
        found.append(np.nanmin(effects.pvalue) <= 0.05)
    assert np.mean(found) < 0.075
    assert effects.estimate[0].std() < 0.6 * np.nanmean(values, axis=0).std()
    shifted = group_effects(values + 3 * design[:, 1:], errors, design, 199, rng)
    assert shifted.estimate[1].mean() == pytest.approx(3, abs=0.1)
    assert np.mean(shifted.pvalue[1] <= 0.05) > 0.8


def test_patches_of_noise_do_not_weaken_the_prior_where_there_is_a_response(plant):
    x, y = np.indices((60, 60)).reshape(2, -1)
    events, delays, graph = plant.events(), x / 15 - 1, lattice_graph((60, 60))
    curves = (graph + sparse.eye_array(3600)) @ plant.noise(3600) / 5**0.5
    curves += 1.5 * plant.evoked(events, delays) * (active := (x < 20) & (y < 20))[:, None]
    alone, pooled = (
        bw.LatencyModel(plant.time, events=events, graph=g).fit(curves) for g in (None, graph)
    )
    errors = [np.nanstd((fit.delay_[0] - delays)[active]) for fit in (alone, pooled)]
    assert errors[1] < 0.6 * errors[0]


def test_rest_is_the_baseline_and_a_column_can_name_the_runs(plant):
    starts = {1: np.arange(0, 400, 20), 2: np.arange(10, 400, 20)}
    events = pd.concat(
        pd.DataFrame({"run": run, "onset": own, "duration": 20, "trial_type": ["Rest", "a"] * 10})
        for run, own in starts.items()
    )
    seconds = [(own[1::2, None] + np.arange(0.25, 20, 0.5)).ravel() for own in starts.values()]
    curves = [plant.evoked(pd.DataFrame({"onset": s, "trial_type": "a"}), [-1, 2]) for s in seconds]
    fit = bw.LatencyModel(plant.time, events=events).fit(np.array(curves))
    np.testing.assert_allclose(fit.delay_, [[-1, 2]], atol=0.05)


def test_scattered_gaps_in_many_sites_are_bridged(plant):
    events = plant.events()
    curves = 3 * plant.evoked(events, np.ones(1500)) + plant.noise(1500)
    curves[plant.rng.random(curves.shape) < 0.02] = np.nan
    fit = bw.LatencyModel(plant.time, events=events).fit(curves)
    assert 0.92 < covered(fit.delay_, fit.delay_error_, 1) < 0.98
