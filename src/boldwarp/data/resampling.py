"""Curves at other times than those at which they were acquired."""

import numpy as np

from boldwarp._utils.validation import Floats

_BLOCK_VALUES = 1_000_000


def resampled(curves: Floats, time: Floats, at: Floats) -> Floats:
    """Return `curves`, (n, n_times), at the times `at`, by a cubic through the four nearest points.

    Beside a gap or an end the cubic gives way to a line, and then to the nearest point, so that
    gaps neither grow nor close. More than a step outside `time`, values are missing.

    >>> resampled(np.arange(5.0)[None] ** 3, np.arange(5.0), np.array([1.5, 4.5, 6]))
    array([[ 3.375, 64.   ,    nan]])
    """
    index = np.interp(at, time, np.arange(len(time)))
    below = np.minimum(index.astype(int), len(time) - 2)
    nearest, share = index.round().astype(int), index - below
    inner = (below >= 1) & (below <= len(time) - 3)
    nodes = np.clip(below + np.arange(-1, 3)[:, None], 0, len(time) - 1)
    weights = np.stack([0 * share, 1 - share, share, 0 * share])
    for k in range(4):
        others = time[np.delete(nodes, k, axis=0)[:, inner]]
        weights[k, inner] = ((at[inner] - others) / (time[nodes[k, inner]] - others)).prod(axis=0)
    out = np.empty((len(curves), len(at)), np.promote_types(curves.dtype, np.float32))
    size = max(_BLOCK_VALUES // len(at), 1)
    for start in range(0, len(curves), size):
        block = curves[start : start + size]
        values = sum(block[:, node] * weight for node, weight in zip(nodes, weights, strict=True))
        if np.isnan(values).any():
            line = block[:, below] * (1 - share) + block[:, below + 1] * share
            values = np.where(np.isnan(values), line, values)
            values = np.where(np.isnan(values), block[:, nearest], values)
        out[start : start + size] = values
    step = np.median(np.diff(time)) * (1 + 1e-6)
    out[:, (at < time[0] - step) | (at > time[-1] + step)] = np.nan
    return out
