"""The statistics and their kernels, against brute force and published values."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import signal

from boldwarp.changepoints import classical, kernels
from boldwarp.changepoints.covariance import products
from boldwarp.changepoints.cusum import Cusum, Levels, batch_sums
from boldwarp.changepoints.effects import connectivity, spell_map
from boldwarp.changepoints.location import IntervalFit
from boldwarp.changepoints.resampling import Null
from boldwarp.data.dataset import Layout

EXACT = {"rtol": 1e-10, "atol": 1e-10}
FORMS = [(True, True), (True, False), (False, True), (False, False)]


def brute_force(series, variances, epidemic, summed):
    n, sums = len(series), np.cumsum(series - series.mean(axis=0), axis=0)
    gaps = [b - a for a, b in combinations(sums, 2)] if epidemic else sums
    norms = (np.square(gaps) / variances).sum(axis=1)
    return norms.sum() / n ** (2 + epidemic) if summed else norms.max() / n


@pytest.mark.parametrize(
    ("form", "expected"), list(zip(FORMS, [0.123046875, 9 / 8, 11 / 64, 1 / 2], strict=True))
)
def test_known_values(form, expected):
    assert Cusum(*form).of([0, 0, 1, 3, 2, 0, 0, 2]) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("d", [1, 4, 7])
def test_a_batch_matches_brute_force(form, d):
    rng = np.random.default_rng(d)
    batch, variances = 100 + rng.normal(size=(23, d, 37)), rng.uniform(0.5, 2, (d, 37))
    expected = [brute_force(batch[..., r], variances[:, r], *form) for r in range(37)]
    np.testing.assert_allclose(
        Cusum(*form).of_sums(batch_sums(batch), variances), expected, **EXACT
    )


def test_spectral_and_kernel_forms_of_the_epidemic_sum():
    n = 41
    series = np.random.default_rng(0).normal(size=(n, 3))
    periodogram = (np.abs(np.fft.fft(series, axis=0)[1:]) ** 2).sum(axis=1) / n
    spectral = (periodogram / (4 * np.sin(np.pi * np.arange(1, n) / n) ** 2)).sum() / n**2
    centring = np.eye(n) - 1 / n
    root = centring @ np.tri(n) @ centring
    kernel = root.T @ root / n**2
    np.testing.assert_allclose(
        [spectral, (kernel * (series @ series.T)).sum()], Cusum().of(series), **EXACT
    )
    of_products = Cusum().of(products(series), 1 + products(np.eye(3)).sum(axis=0))
    np.testing.assert_allclose((kernel * (series @ series.T) ** 2).sum() / 2, of_products, **EXACT)


@pytest.mark.parametrize(
    ("d", "epidemic", "quantiles"),
    [
        (1, True, (0.1518, 0.1869, 0.2684)),
        (64, True, (5.8827, 6.0528, 6.3839)),
        (1, False, (0.3473, 0.4614, 0.7435)),
        (8, False, (1.8958, 2.1159, 2.5840)),
    ],
)
def test_limit_quantiles(d, epidemic, quantiles):
    tails = [classical.limit_tail(q, d, epidemic) for q in quantiles]
    np.testing.assert_allclose(tails, [0.1, 0.05, 0.01], rtol=2e-3)


def test_limit_matches_watsons_series():
    k = np.arange(1, 30)
    watson = 2 * ((-1.0) ** (k - 1) * np.exp(-2 * (k * np.pi) ** 2 * 0.2)).sum()
    assert classical.limit_tail(0.2, 1, True) == pytest.approx(watson, abs=1e-10)


def test_flat_top_variance_of_an_autoregression():
    series = signal.lfilter([1], [1, -0.5], np.random.default_rng(0).normal(size=(20_000, 4)), 0)
    np.testing.assert_allclose(classical.flat_top_variances(series), 4, rtol=0.12)


def test_replicates_are_filtered_rows():
    rng = np.random.default_rng(0)
    values, rows = rng.normal(size=(9, 2)), rng.integers(9, size=(20, 5))
    batch, coefficients = kernels.gather(values, rows), np.array([[0.5, -0.3], [0.2, 0.1]])
    kernels.autoregress(batch, coefficients)
    for j in range(2):
        expected = signal.lfilter([1], [1, *-coefficients[:, j]], values[rows, j], axis=0)
        np.testing.assert_allclose(batch[:, j], expected, **EXACT)


@pytest.mark.parametrize("detrend", [True, False])
def test_the_interval_is_the_least_squares_one(detrend):
    series, time = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40)

    def error(ends):
        design = np.column_stack([time**0, time * detrend, (time >= ends[0]) & (time < ends[1])])
        return np.square(series - design @ np.linalg.lstsq(design, series)[0]).sum()

    allowed = [(a, b) for a, b in combinations(range(1, 41), 2) if 2 <= b - a <= 38]
    fit = IntervalFit(series, Levels(time, detrend, epidemic=True))
    assert (fit.start, fit.stop) == min(allowed, key=error)


def test_a_shift_adds_its_outer_product_to_the_covariance():
    series = np.random.default_rng(0).normal(size=(50, 4))
    series[10:30] += [1, -2, 0, 3]
    delta = spell_map(series, 10, 30, degree=False)
    inside = np.isin(np.arange(50), range(10, 30))[:, None]
    within = np.cov(series - inside * delta, rowvar=False, bias=True)
    overall = within + 0.4 * 0.6 * np.outer(delta, delta)
    np.testing.assert_allclose(np.cov(series, rowvar=False, bias=True), overall, **EXACT)
    sites = pd.DataFrame({"site": list("abcd"), "region": "all"})
    layout = Layout(time=np.arange(50.0), sites=sites, samples=pd.DataFrame())
    links = connectivity(series, layout, 10, 30, degree=False)
    for stage, matrix in (("before", overall), ("after", within)):
        correlation = matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
        np.testing.assert_allclose(links[stage], correlation[np.triu_indices(4, 1)], **EXACT)


def test_stopping_early_keeps_the_decision_and_the_small_p_values():
    for observed in np.linspace(0.8, 1, 41):
        null = Null(observed, lambda rng, size: rng.random(size), 1000)
        full, early = (null.pvalue(np.random.default_rng(1), 199, stop)[0] for stop in (None, 10))
        assert early == full if full <= 0.05 else early > 0.05
