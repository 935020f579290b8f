"""Flat-top long-run variances, with asymptotic limits or a studentised circular block bootstrap.

Both reject far more than their level under the null, and are here for comparison. They follow the
outline of Aston and Kirch (2012); the constants are not checked against that paper.
"""

import numpy as np
from scipy import fft

from boldwarp._utils.validation import Floats
from boldwarp.changepoints.cusum import Cusum, as_batch, batch_sums
from boldwarp.changepoints.kernels import gather
from boldwarp.changepoints.resampling import Null

_BRIDGE_POINTS = 400


def decontaminated(series: Floats, epidemic: bool) -> Floats:
    """Remove from each column the means inside and outside its own most likely interval."""
    n = len(series)
    sums = batch_sums(as_batch(series))[1:, :, 0]
    if epidemic:
        a, b = np.sort([sums.argmin(axis=0), sums.argmax(axis=0)], axis=0)
    else:
        a, b = np.abs(sums).argmax(axis=0), n
    inside = (np.arange(n)[:, None] > a) & (np.arange(n)[:, None] <= b)
    within, without = (
        (series * part).sum(axis=0) / np.maximum(part.sum(axis=0), 1) for part in (inside, ~inside)
    )
    return series - np.where(inside, within, without)


def flat_top_variances(residuals: Floats) -> Floats:
    """Return each column's long-run variance, with the adaptive bandwidth of Politis (2003)."""
    n = len(residuals)
    covariances = fft.irfft(np.abs(fft.rfft(residuals, 2 * n, axis=0)) ** 2, axis=0)[:n] / n
    small = np.abs(covariances) < 1.4 * np.sqrt(np.log10(n) / n) * covariances[0]
    most = n // 4
    settled = small[2 : most + 2] & small[3 : most + 3] & small[4 : most + 4]
    settled[-1] = True
    bandwidth = 2 * (settled.argmax(axis=0) + 1)
    weights = np.clip(2 - 2 * np.arange(1, n)[:, None] / bandwidth, 0, 1)
    variances = covariances[0] + 2 * (weights * covariances[1:]).sum(axis=0)
    return np.maximum(variances, covariances[0] / (n - 1) + 1e-20)


def studentised(series: Floats, cusum: Cusum) -> float:
    """Return the statistic with flat-top long-run variances."""
    return cusum.of(series, flat_top_variances(decontaminated(series, cusum.epidemic)))


def block_null(series: Floats, cusum: Cusum) -> Null:
    """Resample circular blocks of n^(1/3) residual rows; studentise by the blocks' variance."""
    n, residuals = len(series), decontaminated(series, cusum.epidemic)
    length = round(n ** (1 / 3))
    block, offset = np.divmod(np.arange(n), length)
    edges = np.append(np.arange(0, n, length), n)

    def draw(rng: np.random.Generator, size: int) -> Floats:
        starts = rng.integers(n, size=(block[-1] + 1, size))
        sums = batch_sums(gather(residuals, (starts[block] + offset[:, None]) % n))
        variances = np.square(np.diff(sums[edges], axis=0)).sum(axis=0) / n
        return cusum.of_sums(sums, variances + 1e-20)

    return Null(studentised(series, cusum), draw, series.size)


def bridge_null(series: Floats, cusum: Cusum) -> Null:
    """Simulate the limit from independent Brownian bridges: the max statistics have no formula."""
    shape = (min(len(series), _BRIDGE_POINTS), series.shape[1])

    def draw(rng: np.random.Generator, size: int) -> Floats:
        return cusum.of_sums(batch_sums(rng.standard_normal((*shape, size))))

    return Null(studentised(series, cusum), draw, shape[0] * shape[1])


def limit_tail(statistic: float, d: int, epidemic: bool) -> float:
    """Return the chance that the limit of a sum statistic in d dimensions exceeds `statistic`.

    The limit is sum_j chi2_(2d) / (2 pi j)^2 for an epidemic and sum_j chi2_d / (pi j)^2 for one
    change. Its characteristic function is inverted by the midpoint rule (Davies, 1973), to 1e-12.

    >>> round(limit_tail(0.4614, 1, epidemic=False), 4)
    0.05
    """
    scale, freedom = (4.0, 2 * d) if epidemic else (1.0, d)
    reach = (freedom / 3 + 20) / scale  # the limit has no mass to speak of beyond this
    if statistic >= reach:
        return 1e-12
    halves = np.arange(20_000) + 0.5
    frequencies = halves * np.pi / reach
    z = np.sqrt(-2j * frequencies / scale)
    log_ratio = np.log(2 * z) - z - np.log1p(-np.exp(-2 * z))  # z / sinh z, on a continuous branch
    terms = np.exp(freedom / 2 * log_ratio - 1j * frequencies * statistic).imag / halves
    return float(np.clip(0.5 + terms.sum() / np.pi, 1e-12, 1))
