"""The say of each channel in the one warp that a curve's channels share."""

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import fill_gaps, interpolate
from boldwarp.registration.aligner import Aligner
from boldwarp.registration.templates import centred, fit_shapes, warped

# Channels whose noise is below this share of their signal's variance all count alike.
NEGLIGIBLE_NOISE = 0.01
PILOT_PENALTY, PILOT_POINTS_PER_DOF, PILOT_MOST_DOF = 3.0, 4, 100


def channel_weights(curves: Floats, base: Aligner) -> Floats:
    """Return the factor for each channel of `curves` (n_curves, n_channels, n_times).

    It is one over the standard deviation of the channel's noise, as in weighted least squares,
    times the root of the share of the channel that is signal. So units do not matter, and a channel
    of pure noise counts for next to nothing. Noise is what a cautious alignment leaves.
    """
    time = base.time
    values = centred(fill_gaps(curves, time))
    pilot = Aligner(time=time, penalty=PILOT_PENALTY, max_shift=base.max_shift, n_jobs=base.n_jobs)
    if len(time) >= 8:
        dof = np.clip(len(time) / PILOT_POINTS_PER_DOF, 8, PILOT_MOST_DOF)
        pilot = pilot.smoothing(float(dof))
    weights = _weights(values)
    if len(curves) < 2 or not weights.any():
        return weights
    fit = pilot.template(pilot.srvfs(values * weights[:, None]), max_iter=2)
    warps = interpolate(time, pilot.grid, pilot.polish(fit.warps, fit.template))
    return _weights(centred(warped(values, warps, time)))


def _weights(aligned: Floats) -> Floats:
    n_curves, mean = len(aligned), aligned.mean(axis=0)
    rest = np.mean((aligned - fit_shapes(aligned, mean)[0]) ** 2, axis=(0, 2))
    noise, total = rest * n_curves / max(n_curves - 1, 1), mean.var(axis=1)
    # The mean of pure noise keeps 1 / n of its variance, which must not pass for signal.
    signal = np.maximum(total - noise / n_curves, 0.01 * total)
    doubt = (signal + noise) * (noise + NEGLIGIBLE_NOISE * signal)
    return np.sqrt(np.divide(signal, doubt, out=np.zeros(len(mean)), where=doubt > 0))
