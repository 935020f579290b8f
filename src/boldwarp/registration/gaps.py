"""Alignment of curves that have gaps (NaN).

A straight bridge would be aligned as if it were data. The template, at the curve's own gain and
timing, fills a gap without pulling the warp anywhere.
"""

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import fill_gaps, interpolate
from boldwarp.registration.aligner import Aligner, fit_shapes
from boldwarp.registration.noise import signal_to_noise
from boldwarp.registration.scores import standardize

MOST_ROUNDS = 8
# A fill has settled once its summed squared change is below this share of one sample's noise.
SETTLED = 0.05


def align_with_gaps(
    curves: Floats, reference: Floats, shape: Floats, aligner: Aligner
) -> tuple[Floats, Floats]:
    """Return the curves' SRVFs, with gaps filled from `shape`, and their warps to `reference`.

    `reference` is the SRVF of the template, and `shape` its curve. A curve is filled and aligned
    in turn until its fill settles, which in noise mostly takes one round.
    """
    snr, filled = signal_to_noise(curves, aligner.time), curves.copy()
    rows = np.flatnonzero(np.isnan(curves).any(axis=1))
    filled[rows] = _fill(curves[rows], aligner.grid, shape, aligner)
    q = aligner.srvfs(filled, snr)
    warps = aligner.align(reference, q)
    tolerances = SETTLED * filled.var(axis=1) / (1 + snr)
    for _ in range(MOST_ROUNDS - 1):
        refilled = _fill(curves[rows], warps[rows], shape, aligner)
        moved = ((refilled - filled[rows]) ** 2).sum(axis=1) > tolerances[rows]
        rows = rows[moved]
        if not rows.size:
            break
        filled[rows] = refilled[moved]
        q[rows] = aligner.srvfs(filled[rows], snr[rows])
        warps[rows] = aligner.align(reference, q[rows])
    return q, warps


def mean_shape(curves: Floats, warps: Floats, weights: Floats, aligner: Aligner) -> Floats:
    """The mean of the aligned, standardised curves. A bridge counts only where all are bridges."""
    shapes = standardize(interpolate(warps, aligner.grid, aligner.resample(curves, aligner.grid)))
    seen = interpolate(warps, aligner.time, ~np.isnan(curves)) + 1e-3
    return np.average(shapes, axis=0, weights=weights[:, None] * seen)


def _fill(curves: Floats, warps: Floats, shape: Floats, aligner: Aligner) -> Floats:
    """Fill gaps with `shape`, at the timing of `warps`, bent to meet the samples on each side."""
    time = aligner.time
    lags = np.zeros(curves.shape) + time - interpolate(time, warps, aligner.grid)
    # Timing inside a gap comes from its edges; otherwise the fill would confirm itself.
    lags[:, 1:-1][np.isnan(curves[:, 1:-1])] = np.nan
    expected = fit_shapes(curves, interpolate(time - fill_gaps(lags, time), aligner.grid, shape))
    return expected + fill_gaps(curves - expected, time)
