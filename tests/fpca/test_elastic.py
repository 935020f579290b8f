import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from boldwarp import FPCA, ElasticFPCA, ElasticRegistration, InputError, apply_warps
from boldwarp.simulation.curves import simulate
from boldwarp.simulation.settings import CurvesSettings

TIME = np.linspace(0, 1, 101)


def bumps(n=25, noise=0.0, seed=0):
    settings = {"curves": n, "points": len(TIME), "warp": 0.1, "noise": noise}
    return simulate(CurvesSettings(**settings), seed, 0)[0].curves[0]


def sized_and_timed(n, seed, noise=0.01):
    rng = np.random.default_rng(seed)
    heights, peaks = rng.normal(1, 0.15, n), rng.normal(0.5, 0.06, n)
    curves = heights[:, None] * np.exp(-(((TIME - peaks[:, None]) / 0.12) ** 2))
    return rng.normal(curves, noise), heights, peaks


def correlation(a, b):
    return abs(np.corrcoef(a, b)[0, 1])


def test_it_agrees_with_fdasrsf_given_the_same_alignment():
    fdasrsf = pytest.importorskip("fdasrsf")
    curves = bumps(15)
    aligned = fdasrsf.fdawarp(curves.T, TIME)
    aligned.srsf_align(parallel=False, verbose=False, MaxItr=3)
    for kind, peer in (
        ("amplitude", fdasrsf.fdavpca(aligned)),
        ("phase", fdasrsf.fdahpca(aligned)),
    ):
        peer.calc_fpca(no=3)
        model = ElasticFPCA(3, kind, smoothing=None)
        scores = model.fit_transform(curves, warps=aligned.gam.T)
        assert min(map(correlation, scores.T, peer.coef.T)) > 0.995
        # fdasrsf sums over the grid where this integrates.
        np.testing.assert_allclose(100 * model.explained_variance_, peer.latent, rtol=0.05)


@pytest.mark.parametrize(("n", "step", "noise"), [(25, 1, 0.0), (25, 1, 0.1), (80, 10, 0.02)])
def test_all_components_give_the_curves_back(n, step, noise):
    curves, time = bumps(n, noise)[:, ::step] + 10_000, 3 + 20 * TIME[::step] ** 1.3
    joint = ElasticFPCA(None, time=time).fit(curves)
    np.testing.assert_allclose(joint.inverse_transform(joint.transform(curves)), curves, 0, 1e-6)
    amplitude = ElasticFPCA(None, "amplitude", time).fit(curves)
    rebuilt = amplitude.inverse_transform(amplitude.transform(curves))
    np.testing.assert_allclose(rebuilt, amplitude.registration_.aligned_, 0, 1e-6)
    phase = ElasticFPCA(None, "phase", time).fit(curves)
    warps = phase.decompose(phase.transform(curves))[2]
    np.testing.assert_allclose(warps, phase.registration_.warps_, 0, 1e-6)


def test_shape_and_warp_alone_nearly_rebuild_smooth_curves():
    curves = bumps()
    model = ElasticFPCA(None).fit(curves)
    smooth, aligned, warps = model.decompose(model.transform(curves))
    assert np.std(smooth - curves) < 0.005
    assert np.std(apply_warps(smooth, warps) - aligned) < 0.005


def test_new_curves_scores_separate_size_from_timing():
    training, (curves, heights, peaks) = sized_and_timed(40, 0)[0], sized_and_timed(60, 1)
    size = ElasticFPCA(1, "amplitude").fit(training).transform(curves)[:, 0]
    timing = ElasticFPCA(1, "Phase").fit(training).transform(curves)[:, 0]
    assert min(correlation(size, heights), correlation(timing, peaks)) > 0.9
    assert max(correlation(size, peaks), correlation(timing, heights)) < 0.4


def test_two_joint_components_rebuild_new_curves_better_than_ordinary_ones():
    training, curves = sized_and_timed(40, 0)[0], sized_and_timed(40, 1)[0]
    joint, plain = (
        np.std(model.fit(training).inverse_transform(model.transform(curves)) - curves)
        for model in (ElasticFPCA(2), FPCA(2))
    )
    assert joint < 0.7 * plain


@pytest.mark.parametrize("kind", ["joint", "amplitude", "phase"])
def test_units_and_baselines_leave_the_shares_alone(kind):
    curves = bumps(noise=0.02)
    usual = ElasticFPCA(kind=kind).fit(curves)
    other = ElasticFPCA(kind=kind, time=5 + 60 * TIME).fit(pd.DataFrame(1e-3 * curves + 10))
    np.testing.assert_allclose(
        other.explained_variance_ratio_, usual.explained_variance_ratio_, 0.02
    )


@pytest.mark.filterwarnings("ignore:.*missing")
@pytest.mark.parametrize("kind", ["joint", "amplitude", "phase"])
def test_gaps_constant_curves_and_copies_give_finite_scores(kind):
    curves = bumps(8)
    curves[0, 40], curves[1] = np.nan, 100.0
    assert np.isfinite(ElasticFPCA(2, kind).fit_transform(curves)).all()
    for copies in (np.ones((4, 9)), np.tile(curves[2], (4, 1))):
        np.testing.assert_allclose(ElasticFPCA(2, kind).fit_transform(copies), 0, atol=1e-6)


def test_mistakes_are_named():
    curves = bumps(6)
    with pytest.raises(InputError, match="did you mean 'amplitude'"):
        ElasticFPCA(kind="amplitud").fit(curves)
    with pytest.raises(InputError, match="rising from 0 to 1"):
        ElasticFPCA().fit(curves, warps=np.tile(2 * TIME, (6, 1)))
    with pytest.raises(InputError, match="give transform"):
        ElasticFPCA().fit(curves, warps=np.tile(TIME, (6, 1))).transform(curves)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["joint", "phase"])
def test_scikit_learns_checks(kind):
    check_estimator(ElasticFPCA(1, kind, penalty=0.1, smoothing=None))


def test_a_period_lets_phase_be_a_pure_shift():
    time, shifts = np.arange(120.0), np.random.default_rng(0).uniform(-3, 3, 20)
    curves = np.exp(np.sin(2 * np.pi * (time - shifts[:, None]) / 40))
    registration = ElasticRegistration(time, period=40)
    phase = ElasticFPCA(1, "phase", registration=registration)
    assert correlation(phase.fit_transform(curves)[:, 0], shifts) > 0.99
    joint = ElasticFPCA(1, registration=registration).fit(curves)
    assert np.std(joint.inverse_transform(joint.transform(curves)) - curves) < 0.03


def test_channels_share_their_phase_and_come_back_in_their_own_units():
    curves, heights, peaks = sized_and_timed(30, 0)
    both = np.stack([curves, 500 + 80 * np.roll(curves, 10, axis=1) / heights[:, None]], axis=1)
    assert correlation(ElasticFPCA(1, "phase").fit_transform(both)[:, 0], peaks) > 0.95
    model = ElasticFPCA(None).fit(both)
    np.testing.assert_allclose(model.inverse_transform(model.transform(both)), both, atol=1e-5)
