"""The few combinations of many columns in which changes would show best.

They are chosen from the sizes of the waves and not from their signs, so choosing them costs the
test nothing of its level.
"""

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.changepoints.waves import in_waves
from boldwarp.stats.principal import principal_axes

_MOST_COLUMNS = 96
_SLOW = 5.0  # half cycles; the waves up to about here count alike


def whitened(series: Floats, detrend: bool) -> Floats:
    """Return combinations of the columns whose noise is alike and uncorrelated, the slowest first.

    Noise that many columns share is thus weighed down, and a change in a faint column is not lost.
    """
    if series.shape[1] == 1:
        return series
    coefficients, waves, _ = in_waves(series, detrend)
    n_waves, n_columns = coefficients.shape
    scale = 1 / np.sqrt(np.square(coefficients[n_waves // 8 :]).mean(axis=0) + 1e-300)
    coefficients *= scale
    # No wave counts for more than a typical one, or a change would pass for noise.
    norms = np.linalg.norm(coefficients, axis=1, keepdims=True)
    squares, axes, _ = principal_axes(
        coefficients / np.maximum(norms, np.median(norms)),
        np.zeros(n_columns),
        np.ones(n_columns),
        min(n_columns, n_waves // 2, _MOST_COLUMNS),
    )
    real = squares > 1e-12 * squares[0]
    shrinkage = squares.mean() * len(squares) / (len(squares) + n_waves)
    axes = axes[real].T / np.sqrt(squares[real] + shrinkage)
    slow = coefficients @ axes / np.hypot(waves.numbers, _SLOW)[:, None]
    return series @ (scale[:, None] * axes @ np.linalg.eigh(slow.T @ slow)[1][:, ::-1])
