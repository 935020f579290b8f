"""`change_test` as users call it. The full size and power studies are in benchmarks/."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy import fft

import boldwarp as bw
from boldwarp.changepoints.change import BlindTestWarning
from boldwarp.paper.change_study.analysis import decisive
from boldwarp.simulation.fields import NOISES

pytestmark = pytest.mark.filterwarnings("ignore:The slowest waves")


def noise(law="ar0.3", shape=(200, 8), seed=0):
    return NOISES[law](np.random.default_rng(seed), shape)


def shifted(series, size, start=62, stop=124):
    series[start:stop] += size / np.sqrt(series[0].size)
    return series


def rejections(series, kind, **options):
    rng = np.random.default_rng(0)
    tests = [bw.change_test(x, kind, **decisive(0.05, rng), **options) for x in series]
    return np.mean([test.pvalue <= 0.05 for test in tests])


@pytest.mark.parametrize("kind", ["mean", "covariance"])
@pytest.mark.parametrize(
    ("law", "shape"),
    [
        ("ar0.6", (200, 1)),
        ("ar0.8", (200, 8)),
        ("drifting", (120, 27)),
        ("band-passed", (200, 8)),
        ("shared-volatility", (200, 8)),
        ("ar0.3", (80, 200)),
    ],
)
def test_defaults_hold_their_level(kind, law, shape):
    # A true size of 5% passes 15% of 40 less than once in 200.
    assert rejections((noise(law, shape, seed) for seed in range(40)), kind) <= 0.15


@pytest.mark.parametrize("calibration", ["block", "asymptotic"])
def test_the_classical_calibrations_do_not(calibration):
    series = (noise("ar0.6", seed=seed) for seed in range(30))
    assert rejections(series, "mean", calibration=calibration, detrend=False) > 0.3


@pytest.mark.parametrize("size", [3, 30, 1e6])
def test_a_shift_is_found_and_is_no_change_in_the_covariance(size):
    series = [shifted(noise(seed=seed), size) for seed in range(20)]
    assert rejections(series, "mean") >= 0.9
    assert rejections(series, "covariance") <= 0.15


def test_two_shifts_are_no_change_in_the_covariance():
    series = (shifted(shifted(noise(seed=seed), 8, 30, 70), -6, 120, 160) for seed in range(20))
    assert rejections(series, "covariance") <= 0.15


@pytest.mark.parametrize("calibration", ["auto", "block", "asymptotic"])
@pytest.mark.parametrize("statistic", ["sum", "max"])
@pytest.mark.parametrize(("alternative", "stop"), [("epidemic", 80), ("amoc", 120)])
@pytest.mark.parametrize("kind", ["mean", "covariance"])
def test_every_variant_finds_a_clear_change(kind, alternative, stop, statistic, calibration):
    series = noise(shape=(120, 4))
    series[40:stop] = series[40:stop] + 6 if kind == "mean" else series[40:stop] * 5
    test = bw.change_test(
        series, kind, alternative, 99, statistic=statistic, calibration=calibration
    )
    assert test.conclusion == "change"
    assert max(abs(test.start - 40), abs(test.stop - stop)) <= 3


def test_a_change_in_correlation_alone_is_found():
    series = noise(shape=(300, 4))
    series[100:200] = 0.9 * series[100:200, :1] + np.sqrt(0.19) * noise(shape=(100, 4), seed=1)
    test = bw.change_test(series, "covariance")
    assert test.pvalue < 0.01
    assert max(abs(test.start - 100), abs(test.stop - 200)) <= 10


def test_a_shift_in_a_faint_column_is_found():
    series = noise(shape=(200, 64)) * 0.8 ** np.arange(64)
    series[62:124, 50] += 5 * 0.8**50
    assert bw.change_test(series).conclusion == "change"


def test_confidence_limits_cover_the_start():
    tests = [bw.change_test(shifted(noise(seed=s), 1.8), "mean", "epidemic", 1) for s in range(100)]
    low, high = np.transpose([test.start_interval for test in tests])
    assert np.mean((low <= 62) & (high >= 62)) >= 0.88
    assert np.median(high - low) <= 12


def test_confidence_limits_cover_a_change_in_one_variance():
    covered = []
    for seed in range(100):
        series = noise(seed=seed)
        series[62:124, 0] *= 4
        test = bw.change_test(series, "covariance", "epidemic", 1)
        for (low, high), end in ((test.start_interval, 62), (test.stop_interval, 124)):
            covered.append(low <= end <= high)
    assert np.mean(covered) >= 0.92


def test_slow_noise_in_a_short_series_is_no_trend():
    series = (noise("ar0.8", (50, 8), seed) for seed in range(150))
    assert rejections(series, "mean", detrend=False) <= 0.08


def test_a_trend_is_drift_unless_it_is_asked_to_count():
    series = noise()
    drifting = series + np.outer(np.arange(200), np.arange(8)) / 100
    assert bw.change_test(drifting).statistic == pytest.approx(bw.change_test(series).statistic)
    assert bw.change_test(drifting, alternative="amoc", detrend=False).conclusion == "change"


def test_a_high_passed_series_cannot_tell():
    waves = fft.dct(shifted(noise(), 2.4), axis=0)
    waves[:7] = 0
    for series in (fft.idct(waves, axis=0), noise("band-passed")):
        with pytest.warns(BlindTestWarning):
            assert bw.change_test(series).conclusion == "cannot tell"
    assert bw.change_test(noise("low-passed")).conclusion == "no change"


@pytest.mark.parametrize("period", [15, 20, 32])
def test_a_task_rhythm_is_no_filter_and_hides_none(period):
    blocks = np.arange(200) % period < period / 2
    series = noise() + 6 * np.outer(blocks, np.linspace(-1, 1, 8))
    assert not bw.change_test(series, n_resamples=1).blind
    waves = fft.dct(series, axis=0)
    waves[:7] = 0
    assert bw.change_test(fft.idct(waves, axis=0), n_resamples=1).blind


def test_a_low_pass_filter_is_noticed():
    laws = ("low-passed", "ar0.8")
    assert [bw.change_test(noise(law), "covariance", "epidemic").thinning for law in laws] == [3, 1]


@pytest.mark.parametrize("kind", ["mean", "covariance"])
def test_the_form_of_the_input_does_not_matter(kind):
    series = (50 * noise(shape=(100, 6))).round()
    expected = bw.change_test(series, kind, n_resamples=99)
    idle = np.column_stack([series, np.full(100, 0.1), np.full(100, np.nan), np.arange(100)])
    forms = [(series + 10_000).astype(np.int16), series * 1e-200, series.tolist(), idle]
    for form in [*forms, pd.DataFrame(series), series.reshape(100, 2, 3)]:
        test = bw.change_test(form, kind, n_resamples=99)
        assert test.statistic == pytest.approx(expected.statistic)
        assert (test.pvalue, test.start, test.stop) == (
            expected.pvalue,
            expected.start,
            expected.stop,
        )


def test_missing_values_keep_the_frame_numbers():
    series = shifted(noise(), 15)
    series[[3, 4, 5, 60, 61, 90]] = series[100:190, 0] = np.nan
    test = bw.change_test(series)
    assert (test.conclusion, test.start, test.stop) == ("change", 62, 124)
    assert test.start_interval == (60, 62)


def test_a_long_series_is_located_exactly():
    test = bw.change_test(shifted(noise(shape=(20_000, 2)), 10, 7001, 12_346), n_resamples=99)
    assert test.changes == (7001, 12_346)


def test_a_step_without_noise_is_found():
    test = bw.change_test([0] * 50 + [1] * 30 + [0] * 40)
    assert (test.conclusion, test.start, test.stop) == ("change", 50, 80)


@pytest.mark.parametrize(
    ("series", "options", "message"),
    [
        (noise(shape=(29, 3)), {}, "29 frames or curves, too short"),
        (np.full((100, 3), 0.1), {}, "constant"),
        (np.arange(100), {}, "straight line"),
        (noise(), {"alternative": "any", "statistic": "max"}, "belong to the CUSUM"),
        (noise(), {"removed": np.ones((199, 2))}, "199 rows"),
        ([1.0, np.inf] * 50, {}, "infinite"),
        (noise(), {"kind": "variance"}, "did you mean 'covariance'"),
        (noise(), {"n_resamples": 10**9}, "past the limit"),
        (nib.Nifti1Image(np.ones((2, 2, 2, 40)), np.eye(4)), {}, "SeparableFPCA"),
    ],
)
def test_bad_input_is_named(series, options, message):
    with pytest.raises(bw.InputError, match=message):
        bw.change_test(series, **options)


@pytest.mark.parametrize("changed", ["amplitude", "phase"])
def test_amplitude_and_phase_are_told_apart(changed):
    rng, time, later = np.random.default_rng(0), np.linspace(0, 1, 31), np.arange(60)[:, None] >= 35
    gains = rng.normal(1, 0.1, (60, 1)) * (1 + 2 * later * (changed == "amplitude"))
    peaks = rng.normal(0.45, 0.02, (60, 1)) + 0.1 * later * (changed == "phase")
    curves = gains * np.exp(-(((time - peaks) / 0.12) ** 2))
    result = bw.elastic_change_test(curves, alpha=0.01)
    found = {
        name for name in ("amplitude", "phase") if getattr(result, name).conclusion == "change"
    }
    assert (found, getattr(result, changed).start) == ({changed}, 35)
    assert bw.change_test(curves).conclusion == "change"


@pytest.mark.parametrize("name", ["nyu_rest_roi/AALfmri.csv", "surface_rest_fsa5/*.mgz"])
def test_real_filtered_scans_cannot_tell_until_a_shift_is_planted(shared_data, name):
    path = next(shared_data.glob(name))
    table = path.suffix == ".csv"
    series = np.array(pd.read_csv(path) if table else nib.load(path).get_fdata()[::4, 0, 0].T)
    assert bw.change_test(series).conclusion == "cannot tell"
    start, stop = len(series) // 3, 2 * len(series) // 3
    series[start:stop, ::5] += 1.5 * series[:, ::5].std(axis=0)
    test = bw.change_test(series)
    assert (test.conclusion, test.start, test.stop) == ("change", start, stop)
    spread = np.array(bw.change_test(series, "covariance").changes)  # a real scan may have some
    assert not (np.abs(spread[:, None] - [start, stop]) <= 5).any()


def test_spells_of_more_variance_in_some_of_many_columns_are_all_found():
    series = np.random.default_rng(0).normal(size=(200, 90))
    edges = np.arange(1, 9) * 22
    series[:, :18] *= 2.0 ** (np.searchsorted(edges, np.arange(200), "right") % 2)[:, None]
    np.testing.assert_allclose(bw.find_changes(series, "covariance").frames, edges, atol=2)
