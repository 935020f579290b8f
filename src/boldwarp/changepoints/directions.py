"""The few combinations of many columns in which changes would show best.

They are chosen from the sizes of the waves and not from their signs, so choosing them costs the
test nothing of its level.
"""

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.changepoints.waves import in_waves
from boldwarp.stats.principal import principal_axes

_MOST_COLUMNS = 96
# With less, many columns would combine to cancel the sharp edge of a step, as if that were noise.
_SHRINKAGE = 3.0


def whitened(series: Floats, detrend: bool, slow: float = 5.0) -> Floats:
    """Return combinations of the columns whose noise is alike and uncorrelated, the slowest first.

    Noise that many columns share is thus weighed down, and a change in a faint column is not lost.
    The waves of up to about `slow` half cycles count alike.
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
    shrinkage = _SHRINKAGE * squares.mean() * len(squares) / (len(squares) + n_waves)
    axes = axes[real].T / np.sqrt(squares[real] + shrinkage)
    slowest = coefficients @ axes / np.hypot(waves.numbers, slow)[:, None]
    return series @ (scale[:, None] * axes @ np.linalg.eigh(slowest.T @ slowest)[1][:, ::-1])
