"""The binned autoregressive sieve bootstrap, which calibrates the test of the mean."""

import numpy as np

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.cusum import (
    Cusum,
    as_batch,
    batch_sums,
    difference_scale,
    levels_at,
)
from boldwarp.changepoints.kernels import add_outer, autoregress, gather, widest_pairs
from boldwarp.changepoints.resampling import Null, permutations
from boldwarp.changepoints.waves import binned
from boldwarp.stats.autoregression import Autoregression

_BURN_IN = 28
# Twice the log likelihood ratio beyond which an interval is plainly no autoregressive noise.
_PLAIN_CHANGE = 25.0


def bin_width(n: int) -> int:
    """Four frames to a bin, but no fewer than 30 bins, nor many more than 50."""
    return max(min(4, n // 30), round(n / 50), 1)


def sieve_null(
    series: Floats, frames: Ints, cusum: Cusum, detrend: bool, order: int = 3, lost: int = 0
) -> Null:
    """Fit an autoregression to each binned component, and drive replicates by rows of its errors.

    A replicate goes through every step that the data did, including the search for an interval.
    That search makes the long-run variances too small under the null, by the same amount in both.
    A line never counts as noise: it is left out of the statistic if `detrend`, or else is a change.
    The fitted persistence is taken to fall short as if `lost` of the frames had none.
    """
    width = bin_width(len(series))
    levels = levels_at(binned(frames, width), detrend=True, epidemic=cusum.epidemic)
    ends, weights = levels.search

    def statistic(batch: Floats) -> Floats:
        """Leaves the batch without its mean, its line and its most likely interval."""
        with_trend = None if detrend else batch_sums(batch)
        sums = batch_sums(batch, levels.line)
        pairs = widest_pairs(sums / difference_scale(batch), weights)[1]
        (a, b), each = np.divmod(pairs, len(ends)), np.arange(len(pairs))
        shifts = np.ascontiguousarray((sums[b, :, each] - sums[a, :, each]).T * weights[a, b])
        add_outer(batch, levels.contrasts(a, b), -shifts)
        if with_trend is not None:
            return cusum.of_sums(with_trend, long_run_variances(batch))
        # A line fitted alone swallows most of a lasting step; one fitted with the interval is so
        # noisy that it hides other changes. The slope removed is half way between the two.
        add_outer(sums, np.outer(levels.line_sums, levels.tilt(a, b) / 2), shifts)
        return cusum.of_sums(sums, long_run_variances(batch))

    data = as_batch(binned(series, width))
    residuals = data.copy()
    observed = float(statistic(residuals)[0])
    batch_sums(data, levels.line)
    gain = len(series) / (len(series) - lost)
    coefficients, errors = _noise_model(data[:, :, 0], residuals[:, :, 0], order, gain)

    def draw(rng: np.random.Generator, size: int) -> Floats:
        warm_up = rng.integers(len(errors), size=(_BURN_IN, size))
        batch = gather(errors, np.vstack([warm_up, permutations(rng, len(errors), size)]))
        autoregress(batch, coefficients)
        return statistic(batch[-levels.n :])

    return Null(observed, draw, data.size)


def long_run_variances(residuals: Floats) -> Floats:
    """Return each series' mean square times (1 + r) / (1 - r), with r its lag-one correlation."""
    squares = np.einsum("t...,t...->...", residuals, residuals)
    lagged = np.einsum("t...,t...->...", residuals[1:], residuals[:-1])
    variances = squares / len(residuals) * (squares + lagged) / (squares - lagged + 1e-300)
    return np.maximum(variances, 1e-20)  # a step may come without any noise


def _noise_model(data: Floats, residuals: Floats, order: int, gain: float) -> tuple[Floats, Floats]:
    """Return the coefficients and centred errors of each column's autoregression.

    It is fitted to the data, as removing an interval would remove slow noise too. But a change
    would pass for a random walk, so where there plainly is one, it is fitted to the residuals.
    A positive lag-one correlation is multiplied by `gain`.
    """
    n, d = data.shape
    both = np.hstack([data, residuals]).T
    model = Autoregression.fit(both, order)
    kappa, errors = model.reflections.T, model.whiten(both).T[order:] * model.shocks**0.5
    errors -= errors.mean(axis=0)
    spread = np.log(errors.var(axis=0) + 1e-300)
    chosen = np.arange(d) + d * (n * (spread[:d] - spread[d:]) > _PLAIN_CHANGE)
    # The fitted mean and line take about 2 / n off each estimate, which would tame the replicates.
    kappa = kappa[:, chosen] + 2 / n
    kappa[0] = np.maximum(kappa[0], gain * kappa[0])
    coefficients = Autoregression(np.ones(d), np.minimum(kappa, 0.99).T).coefficients.T
    return np.ascontiguousarray(coefficients), np.ascontiguousarray(errors[:, chosen])
