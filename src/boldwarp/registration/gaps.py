"""Alignment of curves (n_curves, n_channels, n_times) that have gaps (NaN).

A straight bridge would be aligned as if it were data. The template, at the curve's own gain and
timing, fills a gap without pulling the warp anywhere.
"""

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import fill_gaps, interpolate
from boldwarp.registration.aligner import Aligner
from boldwarp.registration.noise import signal_to_noise
from boldwarp.registration.templates import bridged, centred, shared_shape, warped

MOST_ROUNDS = 8
# A fill has settled once its summed squared change is below this share of one sample's noise.
SETTLED = 0.05


def align_with_gaps(
    curves: Floats, reference: Floats, shape: Floats | None, aligner: Aligner
) -> tuple[Floats, Floats]:
    """Return the curves' SRVFs, with gaps filled from `shape`, and their warps to `reference`.

    `reference` is the SRVF of the template, and `shape` its curve. A curve is filled and aligned
    in turn until its fill settles, which in noise mostly takes one round.
    """
    snr, whole = signal_to_noise(curves, aligner.time), curves.copy()
    rows = np.flatnonzero(np.isnan(curves).any(axis=(1, 2)))
    whole[rows] = filled(curves[rows], aligner.grid[None], aligner, shape)
    q = aligner.srvfs(whole, snr)
    warps = aligner.align(reference, q)
    tolerances = SETTLED * whole.var(axis=2).mean(axis=1) / (1 + snr)
    for _ in range(MOST_ROUNDS - 1):
        refilled = filled(curves[rows], warps[rows], aligner, shape)
        moved = ((refilled - whole[rows]) ** 2).sum(axis=(1, 2)) > tolerances[rows]
        rows = rows[moved]
        if not rows.size:
            break
        whole[rows] = refilled[moved]
        q[rows] = aligner.srvfs(whole[rows], snr[rows])
        warps[rows] = aligner.align(reference, q[rows])
    return q, warps


def mean_shape(curves: Floats, warps: Floats, aligner: Aligner) -> Floats:
    """Return the shape, at the times of the samples, of `curves` once aligned by `warps`."""
    time = aligner.time
    seen = warped(bridged(curves, time), interpolate(time, aligner.grid, warps), time)
    return aligner.resample(shared_shape(seen, time), time)


def filled(curves: Floats, warps: Floats, aligner: Aligner, shape: Floats | None = None) -> Floats:
    """Fill gaps with `shape`, at the timing of `warps`, bent to meet the samples on each side.

    By default the shape is the curves' own.
    """
    time, gaps = aligner.time, np.isnan(curves)
    if not gaps.any():
        return curves
    shape = mean_shape(curves, warps, aligner) if shape is None else shape
    lags = np.zeros((len(curves), 1)) + time - interpolate(time, warps, aligner.grid)
    # Timing inside a gap comes from its edges; otherwise the fill would confirm itself.
    lags[:, 1:-1][gaps[..., 1:-1].all(axis=1)] = np.nan
    clocks = time - fill_gaps(lags, time)
    expected = interpolate(clocks[:, None], time, shape)
    # The gain matches spreads. Least squares would flatten the fill of a curve still out of phase.
    ours, theirs = (
        np.nansum(centred(x) ** 2, axis=-1, keepdims=True)
        for x in (curves, np.where(gaps, np.nan, expected))
    )
    expected *= np.sqrt(ours / (theirs + 1e-6 * expected.var(axis=-1, keepdims=True) + 1e-300))
    return expected + fill_gaps(curves - expected, time)
