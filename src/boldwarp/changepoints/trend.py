"""Whether a series drifts by more than its slow noise would."""

import numpy as np
from scipy import special

from boldwarp._utils.validation import Floats
from boldwarp.changepoints.series import principal_directions
from boldwarp.changepoints.waves import DRIFT_DEGREE, binned, in_waves
from boldwarp.stats.autoregression import Autoregression

_COMPONENTS = 3
_MOST_WAVES = 20


def trend_pvalues(series: Floats) -> tuple[float, float]:
    """Return the p-values of "no line" and "no curved drift" in the leading principal components.

    Each polynomial is set against the next slowest waves by an F test, after
    allowing for the persistence of an AR(1) process.

    >>> noise = np.random.default_rng(0).normal(size=(100, 4))
    >>> [p < 0.01 for p in trend_pvalues(noise + np.arange(100)[:, None] / 50)]
    [True, False]
    """
    series = binned(series, in_waves(series[:, :1], False)[2])
    coefficients, waves, _ = in_waves(series @ principal_directions(series, _COMPONENTS), False)
    rest = coefficients[DRIFT_DEGREE:].T @ waves.shapes[DRIFT_DEGREE:]
    model = Autoregression.fit(rest).unbiased(waves.n_bins, DRIFT_DEGREE + 1)
    model = Autoregression(np.ones(len(rest)), np.maximum(model.reflections, 0))
    power = coefficients.T**2 / model.spectrum(waves.numbers / (2 * waves.n_bins))
    freedom = min(_MOST_WAVES, waves.n_bins // 4)
    noise = power[:, DRIFT_DEGREE : DRIFT_DEGREE + freedom].mean(axis=1) + 1e-12 * power.max()
    line, curved = (
        len(power) * special.fdtrc(part.shape[1], freedom, part.mean(axis=1) / noise).min()
        for part in (power[:, :1], power[:, 1:DRIFT_DEGREE])
    )
    return min(float(line), 1.0), min(float(curved), 1.0)
