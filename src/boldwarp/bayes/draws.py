"""From a chain's coefficients to centred warps. Nothing here feeds back into a chain."""

from collections.abc import Iterator

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.bayes.diagnostics import rhat_and_ess
from boldwarp.bayes.kernels.geometry import warps_from
from boldwarp.bayes.problem import Problem
from boldwarp.geometry.interpolation import interpolate, interpolate_cubic
from boldwarp.geometry.srvfs import inverse_srvf
from boldwarp.geometry.warps import invert_warps, root_slopes, warps_from_root_slopes
from boldwarp.registration.delays import delay_weights

Draws = dict[str, Floats]

# Coefficients are under pi / 2, so 16 bits hold them to a hundred-thousandth of the time range.
PACKED_STEP = 1.6 / 2**15
MONITORED = ("warp", "delay", "template", "sigma_g", "rho", "sigma")
BLOCK_VALUES = 250_000


def blocks(n_items: int, values_each: int) -> Iterator[slice]:
    """Cut a range into slices of about `BLOCK_VALUES` values, which bounds memory."""
    size = max(BLOCK_VALUES // values_each, 1)
    return (slice(start, start + size) for start in range(0, n_items, size))


def packed(coefficients: Floats) -> np.ndarray:
    """Return `coefficients` in multiples of `PACKED_STEP`."""
    return np.round(coefficients / PACKED_STEP).clip(-(2**15), 2**15 - 1).astype(np.int16)


def unpacked(coefficients: np.ndarray) -> Floats:
    """Return kept `coefficients` as numbers, whether they were `packed` or not."""
    return coefficients * PACKED_STEP if coefficients.dtype == np.int16 else coefficients


def aligning_warps(problem: Problem, coefficients: Floats) -> Floats:
    """Return (..., n_times) on the unit grid, without the plain shifts."""
    rows = np.ascontiguousarray(coefficients, float).reshape(-1, coefficients.shape[-1])
    return warps_from(problem.grid, rows).reshape(*coefficients.shape[:-1], -1)


def centring_warps(warps: Floats, time: Floats) -> Floats:
    """Return the inverse Karcher mean of each set in `warps` (n_sets, n_curves, n_times).

    The mean is a fixed point of psi <- sum psi_i theta_i / sin(theta_i), normalised. That map
    contracts by about theta^2 / 3, so three passes over all sets at once are enough.
    """
    psi, steps = root_slopes(warps, time), np.diff(time)
    mean = psi.mean(axis=1)
    for _ in range(3):
        direction = mean * steps / np.sqrt(mean**2 @ steps)[:, None]
        angles = np.arccos(np.minimum(psi @ direction[..., None], 1.0))
        mean = (1 / np.sinc(angles / np.pi).transpose(0, 2, 1) @ psi)[:, 0]
    return invert_warps(warps_from_root_slopes(mean, time), time)


def whole_warps(pinned: Floats, plain: Floats, centring: Floats, time: Floats) -> Floats:
    """Return pinned(centring(t) + plain), (n_draws, n_curves, n_times). Its ends are free."""
    places = centring[:, None] + plain[..., None]
    return places + interpolate(places, time, pinned - time)


def centred(problem: Problem, raw: Draws) -> Draws:
    """Return one chain's draws with the centred quantities added, in the data's units.

    `raw["uncentred_template"]` is the template, or its SRVF, on the unit grid.
    """
    coefficients, time, span = raw["coefficients"], problem.unit_time, np.ptp(problem.time)
    (n_draws, n_curves, _), weights = coefficients.shape, problem.grid.weights
    template = raw["uncentred_template"]
    if problem.options.likelihood == "srvf":
        template = inverse_srvf(template, time)
    centring, mean = np.empty((n_draws, time.size)), np.zeros((n_curves, time.size))
    probed = np.empty((n_draws, n_curves, problem.probes.size), "f4")
    delay = np.empty((n_draws, n_curves), "f4" if problem.is_large else float)
    for rows in blocks(n_draws, n_curves * time.size):
        own = unpacked(coefficients[rows])
        pinned, plain = aligning_warps(problem, own), own @ problem.grid.shift
        centring[rows] = centring_warps(pinned, time) - plain.mean(axis=1, keepdims=True)
        shifts = whole_warps(pinned, plain, centring[rows], time) - time
        steep = np.array(
            [
                delay_weights(shape, time)
                for shape in interpolate(centring[rows], time, template[rows])
            ]
        )
        probed[rows] = span * interpolate(problem.probes, time, shifts)
        delay[rows] = span * (shifts @ steep[..., None])[..., 0]
        mean += shifts.sum(axis=0) / n_draws
    template = interpolate_cubic(np.clip(centring, 0, 1), time, template)  # keeps a peak's height
    if problem.options.likelihood == "srvf":  # an SRVF has no level; take the aligned curves'
        aligned = interpolate(time + mean, time, problem.filled)
        template += (aligned.mean(axis=0) - template) @ weights[:, None]
    added = {"centring": centring, "warp": probed, "delay": delay, "template": template}
    return raw | added | {"mean_shift": span * mean}


def diagnose(chains: list[Draws]) -> dict[str, tuple[float, float]]:
    """Return the largest R-hat and smallest ESS of each monitored quantity that varies.

    One ESS in a thousand is passed over. Among tens of thousands of estimates, the least is under
    half of the truth even for independent draws, and no longer run could raise it.
    """
    worst = {}
    for name in (name for name in MONITORED if name in chains[0]):
        rhat, ess = rhat_and_ess(np.stack([chain[name] for chain in chains]))
        if not np.isnan(ess).all():
            least = np.nanquantile(ess, 0.001, method="lower")
            worst[name] = float(np.nanmax(rhat)), float(least)
    return worst
