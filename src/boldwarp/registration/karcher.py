"""The Karcher mean or median of SRVFs (Srivastava et al., 2011), unchecked, for hot loops.

Everything here lives on the even grid on [0, 1].
"""

from dataclasses import dataclass

import numpy as np

from boldwarp._utils.parallel import progress
from boldwarp._utils.validation import Floats
from boldwarp.geometry.interpolation import trapezoid_weights
from boldwarp.geometry.srvfs import warp_srvf
from boldwarp.geometry.warps import center_warps, root_slopes
from boldwarp.registration.align import optimal_warps


@dataclass(frozen=True)
class KarcherFit:
    """A centred SRVF `template`, and `warps` to it whose Karcher mean is the identity.

    The warps are the `uncentered` ones to `reference`, composed with the centring warp `inner`.
    Doing the same to a new curve treats it exactly as a training curve.
    """

    template: Floats
    warps: Floats
    reference: Floats
    uncentered: Floats
    inner: Floats


def karcher_template(
    q: Floats,
    penalty: float = 0.0,
    *,
    center: str = "mean",
    start: Floats | None = None,
    max_iter: int = 20,
    tol: float = 0.01,
    patience: int = 0,
    max_shift: float | None = None,
    solver: str = "boldwarp",
    n_jobs: int | None = None,
) -> KarcherFit:
    """Alternate between aligning the SRVFs `q` and averaging them.

    `q` is (n_curves, n_times), or (n_curves, n_channels, n_times) for one warp per curve.
    Minimises the sum of d_i^2 (`center="mean"`) or of d_i ("median", by Weiszfeld's weights), with
    d_i^2 = |template - (q_i o warp_i) sqrt(warp_i')|^2 + penalty |1 - sqrt(warp_i')|^2. It starts
    from `start`, or the SRVF that points most nearly along their mean, and stops once a pass
    lowers the sum by less than the share `tol`. On noisy SRVFs the sum does not fall steadily, as
    resampling disturbs it; `patience` allows that many such passes in a row, and keeps the best.

    >>> q = np.sin(6 * np.linspace(0, 1, 40) ** np.array([[0.8], [1.2]]))
    >>> karcher_template(q).warps.shape
    (2, 40)
    """
    quadrature = trapezoid_weights(np.linspace(0.0, 1.0, q.shape[-1]))

    def energy(srvfs: Floats) -> Floats:
        return (srvfs**2 @ quadrature).reshape(len(q), -1).sum(axis=1)

    energies = energy(q)
    negligible = 1e-4 * energies.mean() + np.finfo(float).tiny

    def average(warps: Floats, around: Floats) -> tuple[Floats, float]:
        aligned = warp_srvf(q, warps if q.ndim == 2 else warps[:, None])
        cost = penalty * np.mean((1 - root_slopes(warps)) ** 2, axis=1) if penalty else 0.0
        if center == "mean":
            mean = aligned.mean(axis=0)
            return mean, np.mean(energy(aligned - mean) + cost) + negligible
        for _ in range(10):
            distances = np.sqrt(energy(aligned - around) + cost + negligible)
            around = np.average(aligned, axis=0, weights=1 / distances)
        return around, distances.mean()

    def centered_fit(reference: Floats, warps: Floats, around: Floats) -> tuple[KarcherFit, float]:
        centered, inner = center_warps(warps)
        middle, objective = average(centered, around)
        return KarcherFit(middle, centered, reference, warps, inner), objective

    template = start
    if template is None:
        directions = q.reshape(len(q), -1) / np.sqrt(energies + negligible)[:, None]
        template = q[np.argmax(directions @ directions.mean(axis=0))]
    # A penalty or a band is measured from the identity, so the template must sit mid-way.
    anchored = penalty > 0 or max_shift is not None
    least, stalls, best = np.inf, 0, None
    for _ in progress(range(max_iter), "Template"):
        reference, fit = template, None
        warps = optimal_warps(reference, q, penalty, max_shift, solver, n_jobs)
        if anchored:
            fit, objective = centered_fit(reference, warps, reference)
            template = fit.template
        else:
            template, objective = average(warps, reference)
            if patience:  # passes are compared as they would be returned
                fit, objective = centered_fit(reference, warps, template)
        gained = objective <= (1 - tol) * least
        # Once it has settled, slight gains only let the warps drift where the curves are flat.
        if gained or (objective < least and not stalls):
            best, least = fit, objective
        stalls = 0 if gained else stalls + 1
        if stalls > patience:
            break
    fit = best if patience else fit
    return fit or centered_fit(reference, warps, template)[0]
