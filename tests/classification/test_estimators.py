"""What all three classifiers owe their users."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import boldwarp as bw

SMALL_GRID = {"rho": 0.5, "penalty": [0.1, 0.01], "smoothing_pairs": 4, "srvf_pairs": 5, "cv": 2}
MODELS = [
    bw.ElasticClassifier(),
    bw.SpatialFunctionalSVC(),
    bw.SpatialFunctionalSVCCV(**SMALL_GRID),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
Y = np.arange(40) % 2


@parametrize_with_checks(MODELS)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@each_model
@pytest.mark.parametrize("flaw", ["gaps", "flat sites", "int16", "lists", "one site", "uneven"])
def test_awkward_input_is_classified(model, flaw, bumps):
    X, model = bumps(Y, step=1.5, noise=0.1), clone(model)
    if flaw == "gaps":
        X += 1e4
        X[::3, :, 4:7] = X[[1, 35], 2] = X[:, 4] = np.nan
    elif flaw == "flat sites":
        X[:, 0], X[:, 1], X[3, 2] = 0.0, 100.1, 0.0
        model.set_params(regions=list("abccc"))
    elif flaw == "int16":
        X = (1e4 + 500 * X).astype(np.int16)
    elif flaw == "lists":
        X = X.tolist()
    elif flaw == "one site":
        X = pd.DataFrame(X.mean(axis=1))
    else:
        time = np.delete(np.arange(32.0), [3, 4, 20, 27])
        X = X[..., time.astype(int)]
        model.set_params(time=time)
    labels = np.array(["control", "patient"])[Y]
    assert model.fit(X[:28], labels[:28]).score(X[28:], labels[28:]) > 0.9


@each_model
def test_constant_data_gives_no_evidence(model):
    fitted = clone(model).fit(np.full((10, 3, 20), 7.3), Y[:10])
    assert np.abs(fitted.decision_function(np.full((2, 3, 20), 7.3))).max() < 1e-6


@each_model
@pytest.mark.parametrize(
    ("settings", "y", "groups", "message"),
    [
        ({}, ["a"] * 12, None, "only one class, 'a'"),
        ({}, [*"ab" * 5, "a", None], None, r"y\[11\] is NaN"),
        ({}, Y[:11], None, "inconsistent numbers of samples"),
        ({"coords": np.zeros((4, 3))}, Y[:12], None, "coords has 4 rows but X has 5 sites"),
        ({"regions": "abc"}, Y[:12], None, "regions has shape .* but X has 5 sites"),
        ({"cycles": 30}, Y[:12], None, "cycles=30"),
        ({"time": range(9)}, Y[:12], None, "time has 9 points"),
    ],
)
def test_mistakes_are_named(model, settings, y, groups, message, bumps):
    with pytest.raises(bw.InputError, match=message):
        clone(model).set_params(**settings).fit(bumps(Y[:12]), y, groups)


@pytest.mark.parametrize(
    ("model", "y", "groups", "message"),
    [
        (bw.SpatialFunctionalSVCCV(), [0] * 9 + [1] * 3, None, "Class 1 has only 3 samples"),
        (bw.SpatialFunctionalSVCCV(), Y[:12], np.arange(12) // 4, "only 3 groups"),
        (
            bw.SpatialFunctionalSVCCV(range(5), rho=[0.5, 2]),
            Y[:12],
            None,
            "rho=2 must be at most 1",
        ),
        (bw.SpatialFunctionalSVC(srvf_pairs=30), Y[:12], None, "n_points of at least 62"),
        (bw.SpatialFunctionalSVC(rho=[0.1, 0.2]), Y[:12], None, "rho=.* must be a finite number"),
        (bw.ElasticClassifier(), Y[:12], Y[:12], "Class 0 has only 1 group"),
        (bw.ElasticClassifier(), Y[:12], [1, 2], "groups has shape"),
        (bw.ElasticClassifier(priors="equl"), Y[:12], None, "did you mean 'equal'"),
    ],
)
def test_impossible_tuning_is_refused(model, y, groups, message, bumps):
    with pytest.raises(bw.InputError, match=message):
        model.fit(bumps(Y[:12]), y, groups)


@each_model
def test_new_samples_must_have_the_same_sites(model, bumps):
    fitted = clone(model).fit(bumps(Y[:12]), Y[:12])
    with pytest.raises(bw.InputError, match="fitted to 5 sites and 32 time points"):
        fitted.predict(bumps(Y[:12])[:, :4])
