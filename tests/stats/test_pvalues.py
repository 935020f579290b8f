import numpy as np
import pytest
from scipy.stats import false_discovery_control

from boldwarp.stats.pvalues import benjamini_hochberg, resampling_pvalue, sequential_pvalue


@pytest.mark.parametrize("value", [-0.3, 0.0, 0.3, np.inf, np.nan])
def test_ties_count_whatever_their_sign_or_rounding(value):
    assert resampling_pvalue(value, value * (1 + np.array([-1e-12, 0, 1e-12]))) == 1


def test_pvalues_are_uniform_with_and_without_stopping():
    draws = np.random.default_rng(0).normal(size=(100, 2000))
    stopped = [sequential_pvalue(d[0], np.split(d[1:], 9), 10)[0] for d in draws.T]
    for pvalues in resampling_pvalue(draws[0], draws[1:]), np.array(stopped):
        assert (pvalues <= 0.2).mean() == pytest.approx(0.2, abs=0.025)


def test_adjustment_matches_scipy_on_the_tests_that_were_made():
    pvalues = np.random.default_rng(0).random((6, 7)) ** 3
    pvalues[::2, 1] = np.nan
    made, adjusted = ~np.isnan(pvalues), benjamini_hochberg(pvalues)
    assert adjusted[made] == pytest.approx(false_discovery_control(pvalues[made]))
    assert np.isnan(adjusted[~made]).all()
