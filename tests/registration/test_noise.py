from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from boldwarp.registration import noise, scores

TIME = np.linspace(0, 1, 101)


def test_noise_variance_sees_through_signal_gaps_and_an_uneven_grid(ar_noise):
    time = TIME**1.3
    curves = 5 * np.sin(9 * time) + 0.2 * ar_noise((300, 101))
    curves[::2, 40] = np.nan
    assert noise.noise_variance(curves, time).mean() == pytest.approx(0.04, rel=0.05)


@pytest.mark.parametrize(
    "test", [noise.shared_signal_pvalue, partial(noise.rhythm_pvalue, n_cycles=5)]
)
@pytest.mark.parametrize("rho", [0.0, 0.8])
def test_pvalues_hold_their_level_on_noise_and_detect_a_signal(ar_noise, test, rho):
    sets = ar_noise((200 * 20, 101), rho).reshape(200, 20, 1, 101)
    assert np.mean([test(curves) < 0.05 for curves in sets]) <= 0.07
    assert test(sets[0] + np.sin(10 * np.pi * TIME)) < 1e-3


def test_noise_variance_of_a_gappy_curve_is_that_of_its_observed_samples(ar_noise):
    curves = ar_noise((6, 101))
    curves[1:3, :3] = curves[3, -3:] = curves[4, 5:] = np.nan
    alone = [noise.noise_variance(x[None, x == x], TIME[x == x] ** 2)[0] for x in curves]
    assert_allclose(noise.noise_variance(curves, TIME**2), alone)
    # On an even grid they are plain sixth differences, whose squared weights sum to 924.
    assert_allclose(
        noise.noise_variance(curves, TIME)[0], np.mean(np.diff(curves[0], 6) ** 2) / 924
    )


def test_scores_match_their_definitions(ar_noise):
    before, after = ar_noise((10, 101)).reshape(2, 5, 101) + np.sin(9 * TIME)

    def spread(x):
        others = [np.delete(x, i, axis=0).mean(axis=0) for i in range(5)]
        return np.trapezoid((x - others) ** 2, TIME)

    assert scores.sync_score(before, after) == pytest.approx(
        np.mean(spread(after) / spread(before))
    )
    sums = [np.corrcoef(x).sum() - 5 for x in (before, after)]
    assert scores.ipc_score(before, after) == pytest.approx(sums[0] / sums[1])


def test_variance_is_all_phase_or_all_amplitude_in_the_pure_cases(warped_waves):
    warps, shapes = warped_waves()[1], warped_waves(spread=0)[0]
    assert scores.variance_shares(shapes, warps) == pytest.approx((0, 1))
    taller = shapes * np.arange(12)[:, None]
    assert scores.variance_shares(taller, np.tile(TIME, (12, 1))) == pytest.approx((1, 0))
