"""Changes in a sequence of curves, split into amplitude and phase."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from boldwarp._utils.inputs import checked_axis, unpacked
from boldwarp._utils.validation import Floats, as_floats
from boldwarp.changepoints.change import ChangeTest, change_test
from boldwarp.changepoints.repair import completed
from boldwarp.changepoints.series import check_length
from boldwarp.fpca.ordinary import FPCA
from boldwarp.registration.estimator import ElasticRegistration

_KEPT_SHARE = 0.9


@dataclass(frozen=True)
class ElasticChangeTest:
    """The tests of the `aligned` curves and of their `warps`; None if those do not vary at all."""

    amplitude: ChangeTest | None
    phase: ChangeTest | None
    aligned: Floats = field(repr=False)
    warps: Floats = field(repr=False)


def elastic_change_test(
    curves: ArrayLike,
    time: ArrayLike | None = None,
    registration: ElasticRegistration | None = None,
    **options: Any,
) -> ElasticChangeTest:
    """Test a sequence of curves, (n_curves, n_times), for changes in shape and in timing.

    The curves are registered without regard to their order. `change_test` then gets the leading
    principal components, to 90% of the variance, of the aligned curves for amplitude and of the
    warps for phase (Tucker and Yarger, 2024).

    Parameters
    ----------
    registration : the settings to register with; by default, no penalty and no smoothing. A
        penalty would leave part of a change in timing in the aligned curves, and aligning noise
        does no harm here, as it is aligned alike before and after any change.
    options : for `change_test`. Here the default is `detrend=False`, so that a gradual change
        counts. Each test's `changes` lists all that it found.

    Examples
    --------
    >>> rng, time = np.random.default_rng(0), np.linspace(0, 1, 51)
    >>> peaks = np.repeat([0.45, 0.55], 30)[:, None] + rng.normal(0, 0.01, (60, 1))
    >>> bumps = rng.normal(1, 0.1, (60, 1)) * np.exp(-(((time - peaks) / 0.1) ** 2))
    >>> result = elastic_change_test(bumps)
    >>> result.amplitude.conclusion, result.phase.conclusion, result.phase.start
    ('no change', 'change', 30)
    """
    model = clone(registration or ElasticRegistration(penalty=0, smoothing=None))
    given, axis = unpacked(curves, model.time if time is None else time, "curves")
    values = as_floats(given, "curves", 2, allow_nan=True)
    axis = checked_axis(axis, values, "curves")
    grid = axis.grid
    values = completed(values, grid)
    recorded = ~np.isnan(values).all(axis=1)
    check_length(int(recorded.sum()), len(values))
    model.set_params(time=grid).fit(values[recorded])
    aligned, warps = np.full((2, *values.shape), np.nan)
    aligned[recorded], warps[recorded] = model.aligned_, model.warps_
    cusum = options.get("statistic", "sum") != "sum" or options.get("calibration", "auto") != "auto"
    options = {"alternative": "amoc" if cusum else "any", "detrend": False, **options}

    def test(functions: Floats) -> ChangeTest | None:
        if not np.ptp(functions[recorded], axis=0).any():
            return None
        # No alignment is perfect, and the minor components hold little but what it left.
        found = FPCA(_KEPT_SHARE, grid).fit_transform(functions[recorded])
        found = found[:, : options.get("n_components", 8)]
        scores = np.full((len(values), found.shape[1]), np.nan)
        scores[recorded] = found
        return change_test(scores, **options)

    return ElasticChangeTest(test(aligned), test(warps), aligned, warps * axis.sign)
