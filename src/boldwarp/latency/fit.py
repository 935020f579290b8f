"""The fit of one reference to all sites: noise, first delays, then steps of the CAR posterior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from boldwarp._utils.validation import Floats
from boldwarp.latency import car
from boldwarp.latency.car import Neighbours
from boldwarp.latency.references import STRETCHES, Reference
from boldwarp.latency.runs import Run
from boldwarp.latency.search import directions, first_delays, tried
from boldwarp.latency.sites import Noise, linearise, measure_noise, usual_columns
from boldwarp.latency.whitening import Block, Spectra

STEPS = 2
N_FIELDS = 64
# The prior's standard deviation of the logarithm of a response's width. Block designs need one.
STRETCH_SPREAD = 0.3
LEAST_FREEDOM = 3.0
# A site joins the prior's graph if its squared z reaches the first, or its neighbourhood's the
# second.
_OWN, _NEARBY = 9.0, 4.0
_SURE = 12.0  # a neighbourhood's mean squared z that noise hardly reaches
_FIELD_VALUES = 1_500_000  # sites times null fields that are smoothed, as far as 12 fields allow
# In curves that are mostly response, a steep spectrum is the response's own, and not a filter's.
_MOSTLY_RESPONSE = 0.75
# No response has quite the model's shape. Noise counts as at least this share of its power, or
# clean data would be timed by their faintest details, which differ between slices.
_MISFIT = 0.01


@dataclass(frozen=True)
class Fit:
    """Each site's responses. Arrays are (n_sites, n_conditions), or for timing (..., 2).

    Timing is the delay and the logarithm of the stretch. `own` is what a site's data say alone,
    with `precisions`. `correlations` (n_sites, n_conditions, n_conditions) are those between the
    errors of a site's delays, and `fields` as in `Noise`. `levels` index the prior's strengths.
    """

    timing: Floats
    errors: Floats
    own: Floats
    precisions: Floats
    correlations: Floats
    amplitude: Floats
    amplitude_error: Floats
    pvalue: Floats
    fields: Floats
    pooling: Floats


def fit_reference(
    runs: Sequence[Run],
    reference: Reference,
    neighbours: Neighbours,
    rng: np.random.Generator,
    *,
    relative: bool = False,
    steps: int | None = None,
) -> Fit:
    """Fit `reference`. With `relative`, a delay that all sites share is no error."""
    spectra = Spectra(runs, reference)
    blocks, variances = _whitened(spectra, neighbours)
    timing = _start(blocks, spectra, variances, neighbours)
    signs = rng.choice([-1.0, 1.0], (spectra.coefficients.shape[1], N_FIELDS))
    spreads = np.broadcast_to([1 / reference.pace, STRETCH_SPREAD], timing.shape)
    noise = measure_noise(blocks, spectra, timing, spreads[0, 0], signs)
    limits = np.array([reference.reach, STRETCHES[-1]])
    errors, levels = np.zeros(timing.shape), np.full(timing.shape[1:], car.FIRST_LEVEL)
    # Sites that are on their own start further off, and their steps cost next to nothing.
    steps = steps or STEPS + (not neighbours.any)
    for step in range(steps):
        evidence = _evidence(blocks, spectra, timing, spreads, noise, neighbours)
        n_fields = np.clip(_FIELD_VALUES // len(timing), 12, N_FIELDS) if step == steps - 1 else 4
        for c, part in np.ndindex(len(reference.conditions), reference.n_parts - 1):
            if part == 0:  # the mean of two delays that are half a wave apart is neither
                graph = neighbours.within(timing[:, c, 0], np.pi / reference.pace)
            timing[:, c, part], errors[:, c, part], levels[c, part] = _posterior(
                evidence,
                noise.fields,
                c,
                part,
                graph,
                int(levels[c, part]),
                n_fields,
                relative,
            )
        trust = STRETCH_SPREAD**2 / (STRETCH_SPREAD**2 + errors[..., 1] ** 2)
        timing[..., 1] *= trust
        errors[..., 1] *= np.sqrt(trust)
        timing = timing.clip(-limits, limits)
    fitted = (blocks, spectra, timing, np.minimum(errors, spreads), noise)
    (amplitude, error), pvalue = _amplitudes(*fitted), _pvalues(*fitted)
    scales = spectra.scales[:, None]
    pooling = 1 / np.maximum(errors[..., 0] ** 2 * evidence.precisions[..., 0], 1e-12)
    return Fit(
        timing, errors, evidence.values, evidence.precisions, evidence.correlations,
        amplitude * scales, error * scales, pvalue, noise.fields, pooling,
    )  # fmt: skip


def _start(
    blocks: Sequence[Block], spectra: Spectra, variances: Floats, neighbours: Neighbours
) -> Floats:
    delays = first_delays(blocks, spectra.reference, spectra.offsets, variances, neighbours)
    return np.stack([delays, np.zeros_like(delays)], axis=-1)


def _whitened(spectra: Spectra, neighbours: Neighbours) -> tuple[list[Block], Floats]:
    """Blocks whitened by the spectra that a plain fit leaves, and each site's noise in them."""
    n_sites, size = spectra.coefficients.shape
    blocks = spectra.blocks(np.zeros(n_sites, int), np.ones((1, size)))
    timing = _start(blocks, spectra, np.ones(n_sites), neighbours)
    power, freedom = np.empty((n_sites, size), np.float32), np.zeros(size)
    response = np.empty(n_sites)
    for block in blocks:
        fitted = linearise(block, spectra, timing).fitted()
        power[block.sites] = spectra.residuals(block, fitted) ** 2
        response[block.sites] = np.sum(fitted @ block.gram * fitted, axis=1)
        columns = usual_columns(block, spectra.reference, timing)
        freedom += block.freedom(columns) * len(block.sites) / n_sites
    shares = response / np.maximum(response + power.sum(axis=1), 1e-20)
    if not spectra.passband.all() and shares.mean() > _MOSTLY_RESPONSE:
        spectra.passband[:] = True
        return _whitened(spectra, neighbours)
    classes, shapes = spectra.classify(power, freedom)
    least = _MISFIT / size * np.bincount(classes, response) / np.bincount(classes)
    shapes = np.maximum(shapes, least[:, None])
    levels = (power @ (1 / shapes).T.astype(np.float32))[np.arange(n_sites), classes]
    return spectra.blocks(classes, shapes), np.maximum(levels / max(freedom.sum(), 1), 1e-12)


@dataclass(frozen=True)
class _Evidence:
    """Each site's own timing (`values`), and how strongly it and its neighbourhood respond."""

    values: Floats
    precisions: Floats
    correlations: Floats
    z: Floats
    nearby: Floats


def _priors(amplitude: Floats, spreads: Floats, variances: Floats) -> Floats:
    """The precisions, in unit noise, of parts that are the amplitude times a change of timing."""
    n_parts = variances.shape[-1]
    sizes = (amplitude[..., None] * spreads[..., : n_parts - 1]) ** 2
    priors = variances[..., 1:] / np.maximum(sizes, 1e-12 * variances[..., 1:])
    return np.concatenate([np.zeros_like(priors[..., :1]), priors], axis=-1)


def _evidence(
    blocks: Sequence[Block],
    spectra: Spectra,
    timing: Floats,
    spreads: Floats,
    noise: Noise,
    neighbours: Neighbours,
) -> _Evidence:
    """One Gauss-Newton step at each site, for each delay and stretch with all else unknown."""
    n_sites, n_conditions, n_parts = noise.variances.shape
    at, moves, precisions = np.zeros((3, *timing.shape))
    z, correlations = (
        np.empty(timing.shape[:2]),
        np.empty((n_sites, n_conditions, n_conditions), "f"),
    )
    variances = noise.widened
    for block in blocks:
        rows, linear = block.sites, linearise(block, spectra, timing)
        amplitude, doubt = linear.amplitudes()
        z[rows], at[rows] = amplitude / np.sqrt(doubt * variances[rows, :, 0]), linear.at
        priors = _priors(amplitude, spreads[rows], variances[rows])
        sizes, covariance = linear.solve(priors)
        posterior = 1 / np.einsum("nii->ni", covariance).reshape(sizes.shape)
        # Each part's own prior is taken out again; it only served to steady the other parts.
        own = np.maximum(posterior - priors, 1e-9 * posterior)[..., 1:]
        gain = np.where(amplitude == 0, np.inf, amplitude)[..., None]
        moves[rows, :, : n_parts - 1] = (sizes * posterior)[..., 1:] / own / gain
        precisions[rows, :, : n_parts - 1] = (
            own * amplitude[..., None] ** 2 / variances[rows, :, 1:]
        )
        units = np.sign(amplitude) * np.sqrt(posterior[..., 1])
        between = covariance[:, 1::n_parts, 1::n_parts]
        correlations[rows] = between * units[:, :, None] * units[:, None]
    nearby = neighbours.mean(np.minimum(z**2, 50))
    # Noise adds 1 to a squared z, and so makes a weak response seem to tell more than it does.
    real = np.clip(1 - 1 / np.maximum(np.where(z**2 > 50, z**2, nearby), 1), 0.5, 1)[..., None]
    precisions = np.maximum(precisions * real**2, 1e-12)
    # A step is trusted as far as the response stays nearly linear, or as noise alone could take it.
    reach = np.maximum(spreads, 4 / np.sqrt(precisions))
    return _Evidence(at + (moves / real).clip(-reach, reach), precisions, correlations, z, nearby)


def _posterior(
    evidence: _Evidence,
    fields: Floats,
    condition: int,
    part: int,
    neighbours: Neighbours,
    level: int,
    n_fields: int,
    relative: bool,
) -> tuple[Floats, Floats, int]:
    """One map of delays or stretches, its standard errors, and the prior's level."""
    values, precisions = (
        evidence.values[:, condition, part],
        evidence.precisions[:, condition, part],
    )
    z = evidence.z[:, condition]
    joined = (z**2 >= _OWN) | (evidence.nearby[:, condition] >= _NEARBY)
    mean, variance = values.copy(), 1 / precisions
    if not joined.any():
        return mean, np.sqrt(variance), level
    among = neighbours.among(joined)
    draws = fields[1 + part, :, : n_fields if among.any else None][joined]
    draws = draws * np.copysign(np.sqrt(variance), z)[joined, None]
    bias: Floats | float = 0.0
    if among.any:
        # A patch of noise that has joined has any delay, and would speak against all smoothing.
        nearby = evidence.nearby[joined, condition]
        judges = nearby >= min(_SURE, 0.6 * float(np.quantile(nearby, 0.99)))
        smoother = car.Smoother(values[joined], precisions[joined], draws, among, judges)
        smoothed = smoother.at(level := smoother.best_level(level))
        mean[joined], bias, draws = smoothed.mean, smoothed.bias, smoothed.fields
    if relative and joined.sum() > 2:
        draws = draws - np.average(draws, axis=0, weights=precisions[joined])
    variance[joined] = np.mean(draws**2, axis=1) + bias
    return mean, np.sqrt(variance), level


def _amplitudes(
    blocks: Sequence[Block], spectra: Spectra, timing: Floats, errors: Floats, noise: Noise
) -> tuple[Floats, Floats]:
    """The amplitudes at `timing`, and standard errors that allow for its `errors`."""
    amplitude, doubt = np.empty((2, *timing.shape[:2]))
    for block in blocks:
        rows, linear = block.sites, linearise(block, spectra, timing)
        amplitude[rows] = linear.amplitudes()[0]
        covariance = linear.solve(_priors(amplitude[rows], errors[rows], noise.variances[rows]))[1]
        doubt[rows] = np.einsum("nii->ni", covariance)[:, :: linear.n_parts]
    return amplitude, np.sqrt(doubt * noise.widened[..., 0])


def _pvalues(
    blocks: Sequence[Block], spectra: Spectra, timing: Floats, errors: Floats, noise: Noise
) -> Floats:
    """P-values for "no response", which allow for the search over delays.

    A condition is tested at the canonical width, so that no search over widths needs allowing for.
    The other conditions' timing stays free, lest their misfit pass for its response.
    """
    reference, delays = spectra.reference, tried(spectra.reference)
    z, path = np.empty((2, *timing.shape[:2]))
    spreads, unstretched = np.hypot(errors, timing * [0, 1]), timing * [1, 0]
    for block in blocks:
        rows, linear = block.sites, linearise(block, spectra, unstretched)
        priors = _priors(linear.amplitudes()[0], spreads[rows], noise.variances[rows])
        sizes, covariance = linear.solve(priors)
        for c in range(timing.shape[1]):
            own = slice(c * linear.n_parts, (c + 1) * linear.n_parts)
            precision = np.linalg.inv(covariance[:, own, own])[:, 0]
            z[rows, c] = np.sum(precision * sizes[:, c], axis=1) / np.sqrt(precision[:, 0])
            moves = np.diff(directions(block, reference, c, delays), axis=0)
            lengths = np.sqrt(np.maximum(np.sum(moves @ block.gram * moves, axis=1), 0))
            path[rows, c] = lengths @ reference.plausibility((delays[1:] + delays[:-1]) / 2)
    t, dof = z / np.sqrt(noise.variances[..., 0]), noise.freedom[..., 0]
    # Rice's formula: noise is this large at one delay, or crosses this level along the path of all.
    chance = stdtr(dof, -np.abs(t)) + path / (2 * np.pi) * (1 + t**2 / dof) ** ((1 - dof) / 2)
    chance /= np.where(t > 0, 1 - reference.negative, max(reference.negative, 1e-300))
    pvalues = np.minimum(chance / reference.plausibility(timing[..., 0]), 1)
    return np.where(dof >= LEAST_FREEDOM, pvalues, np.nan)
