"""Tell which sites have the same shape, apart from timing, and so can share a template."""

import numpy as np

from boldwarp._utils.validation import Floats, Ints
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.registration.model import fit_registration
from boldwarp.registration.options import Options, check_options
from boldwarp.registration.scores import standardize

# Two shapes differ if, once aligned, this share of their variance is neither common nor noise.
DIFFERENT = 0.1
NOISE_MARGIN = 3.0  # noise is allowed for this many times over, so that chance splits nothing
PENALTY = 1.0


def shape_labels(curves: Floats, time: Floats, period: float | None) -> Ints:
    """Return a label for each site of `curves` (n_samples, n_sites, n_times), for its mean shape.

    The first label also holds every site that is too noisy to tell.
    """
    rows = standardize(fill_gaps(curves, time))
    n_seen = np.count_nonzero(rows.any(axis=2), axis=0)
    means = rows.sum(axis=0) / np.maximum(n_seen, 1)[:, None]
    power = np.sum(means**2, axis=1)
    # The share of each mean's variance that is there only because the samples are few.
    noise = (1 - power) / np.maximum((n_seen - 1) * power, 1e-12)
    noise[n_seen < 2] = np.inf
    labels, rest = np.zeros(len(means), dtype=int), np.argsort(noise)
    while len(rest) > 1 and np.isfinite(noise[rest[0]]):
        # Of the clear sites the most central leads, so that the others need the least warping.
        clear = rest[noise[rest] <= 2 * noise[rest[0]] + DIFFERENT / 10]
        leader = clear[np.argmax(standardize(means[clear]) @ means[clear].mean(axis=0))]
        others = rest[rest != leader]
        misfit = _misfit(means[others], means[leader], time, period)
        rest = others[misfit > DIFFERENT + NOISE_MARGIN * (noise[others] + noise[leader])]
        labels[rest] += 1
    return labels


def _misfit(shapes: Floats, leader: Floats, time: Floats, period: float | None) -> Floats:
    """The share of each shape's variance that `leader` misses after a shift, or a mild warp."""
    best = np.zeros(len(shapes))
    for warping in ("shift", "elastic"):
        options = Options(penalty=PENALTY, period=period, warping=warping)
        plan, rng = check_options(options, time), np.random.default_rng(0)
        model, warps = fit_registration(shapes[:, None], plan, rng, template=leader[None])
        best = np.maximum(best, standardize(model.frame.apply(shapes, warps)) @ standardize(leader))
    return 1 - best**2
