"""Every public estimator draws its fit, takes a DataFrame, and has a repr that fits a screen."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator

import boldwarp as bw

RNG, TIME, CLASSES = np.random.default_rng(0), np.linspace(0, 60, 41), np.arange(24) % 2
PEAKS = np.exp(-(((TIME - RNG.normal(30, 2, (24, 1))) / 8) ** 2)) * (1 + CLASSES[:, None])
FRAME = pd.DataFrame(RNG.normal(PEAKS, 0.02), columns=TIME)
SMALL = {"smoothing_pairs": 3, "srvf_pairs": 3}
FITS = {
    "BayesianRegistration": lambda: bw.BayesianRegistration(n_chains=1, min_ess=0, max_rhat=9).fit(
        FRAME[:6]
    ),
    "ElasticClassifier": lambda: bw.ElasticClassifier().fit(FRAME, CLASSES),
    "ElasticFPCA": lambda: bw.ElasticFPCA(2).fit(FRAME),
    "ElasticKMeans": lambda: bw.ElasticKMeans(2).fit(FRAME),
    "ElasticRegistration": lambda: bw.ElasticRegistration().fit(FRAME),
    "ElasticRegressor": lambda: bw.ElasticRegressor().fit(FRAME, FRAME.max(axis=1)),
    "FPCA": lambda: bw.FPCA(2).fit(FRAME),
    "LatencyModel": lambda: bw.LatencyModel(regressor=PEAKS.mean(axis=0)).fit(FRAME),
    "SeparableFPCA": lambda: bw.SeparableFPCA(2).fit(PEAKS[:, :36].reshape(24, 6, 6)),
    "SpatialFunctionalSVC": lambda: bw.SpatialFunctionalSVC().fit(FRAME, CLASSES),
    "SpatialFunctionalSVCCV": lambda: bw.SpatialFunctionalSVCCV(**SMALL).fit(FRAME, CLASSES),
    "SurfaceFPCA": lambda: bw.SurfaceFPCA(
        [[0, 0], [1, 0], [0, 1], [1, 1]], [[0, 1, 2], [1, 3, 2]], 1
    ).fit(PEAKS[:, 18:22]),
}
ESTIMATORS = [
    name
    for name in bw.__all__
    if isinstance(kind := getattr(bw, name), type) and issubclass(kind, BaseEstimator)
]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_fitted_estimator_draws_on_given_axes(name):
    axes, fit = Figure().subplots(), FITS[name]()
    assert fit.plot(ax=axes) is axes
    assert axes.has_data()
    assert len(repr(fit).splitlines()) < 20
    if axes.get_xlabel() == "time":
        assert axes.get_xlim()[1] >= 60
