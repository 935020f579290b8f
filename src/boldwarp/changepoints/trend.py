"""Whether a series drifts by more than its slow noise would."""

import numpy as np
from scipy import special

from boldwarp._utils.validation import Floats
from boldwarp.changepoints.series import principal_directions
from boldwarp.changepoints.waves import DRIFT_DEGREE, in_waves
from boldwarp.stats.autoregression import Autoregression

_COMPONENTS = 2
_MOST_WAVES = 20
_MOST_COLUMNS = 256
_MARGIN = 2.5  # many columns measure power so exactly that the noise model's own error would count


def trend_pvalues(series: Floats) -> tuple[float, float]:
    """Return the p-values of "no line" and "no curved drift".

    Each polynomial is set against the next slowest waves by an F test, after allowing for the
    persistence of an AR(1) process: in the noise's leading components, and in all columns together.

    >>> noise = np.random.default_rng(0).normal(size=(100, 4))
    >>> [p < 0.01 for p in trend_pvalues(noise + np.arange(100)[:, None] / 50)]
    [True, False]
    """
    coefficients, waves, _ = in_waves(series[:, :: -(-series.shape[1] // _MOST_COLUMNS)], False)
    rest = waves.shapes[DRIFT_DEGREE:].T @ coefficients[DRIFT_DEGREE:]
    scale = rest.std(axis=0) + 1e-9 * coefficients.std()
    # Directions that the polynomials had helped to choose would favour them.
    directions = principal_directions(rest, _COMPONENTS)
    own = np.hstack([np.diag(1 / scale), directions])
    model = Autoregression.fit((rest @ own).T).unbiased(waves.n_bins, DRIFT_DEGREE + 1)
    usual = max(model.reflections[: len(scale)].mean(), 0)
    model = Autoregression(np.ones(own.shape[1]), np.maximum(model.reflections, usual))
    power = (coefficients @ own).T ** 2 / model.spectrum(waves.numbers / (2 * waves.n_bins))
    power = np.vstack([power[: len(scale)].mean(axis=0), power[len(scale) :]])
    squares = np.square((rest / scale).T @ (rest / scale) / waves.n_bins)
    copies = np.ones(len(power))
    copies[0] = max(len(scale) ** 2 / max(squares.sum(), 1e-300), 1)  # the independent columns
    count = min(_MOST_WAVES, waves.n_bins // 4)
    noise = power[:, DRIFT_DEGREE : DRIFT_DEGREE + count].mean(axis=1) + 1e-12 * power.max()
    noise[0] *= _MARGIN
    line, curved = (
        special.fdtrc(copies * part.shape[1], copies * count, part.mean(axis=1) / noise).min()
        for part in (power[:, :1], power[:, 1:DRIFT_DEGREE])
    )
    return min(len(power) * float(line), 1.0), min(len(power) * float(curved), 1.0)
