"""How the warps' prior variance divides between a plain shift, and slow and quick stretches.

The sampler learns one scale, sigma_g. The proportions come from the pilot run, by empirical Bayes.
"""

import numpy as np

from boldwarp._utils.validation import Floats

SHIFT_PER_SPREAD = 1.32  # the root mean square shift of a warp whose coordinates have sd 1
_MOST_CURVES = 200


def prior_scales(
    harmonics: Floats, knee: float = 0.0, cutoff: float = np.inf, shift: float = 0.5
) -> Floats:
    """Return each coefficient's deviation per unit of sigma_g.

    A cosine's is level up to the frequency `knee`, falls as one over the frequency, and from
    `cutoff` on as its cube. Rougher warps would imitate differences in shape. The plain shift, of
    frequency 0, moves time `shift` times as far as all the cosines do.

    >>> prior_scales(np.array([0.5, 1.0]), shift=0).round(1)
    array([2., 1.])
    """
    waves = harmonics > 0
    frequencies = np.where(waves, harmonics, 1.0)
    moves = np.where(waves, 1 / (np.pi * frequencies), 1.0)  # of time, by a coefficient of 1
    scales = 1 / np.hypot(frequencies, knee) / (1 + (frequencies / cutoff) ** 2)
    scales[~waves] = shift * np.linalg.norm((scales * moves)[waves])
    return scales * SHIFT_PER_SPREAD / np.linalg.norm(scales * moves)


def learned_scales(harmonics: Floats, information: Floats, pulls: Floats, spread: float) -> Floats:
    """Return the `prior_scales` under which the curves are most likely.

    Curve i's log likelihood is pulls[i] x - x information[i] x / 2 in its coefficients x. The size
    of the shift and that of the stretches each have a half-normal prior of scale `spread`.
    """
    from scipy.optimize import minimize  # slow to import

    step = -(-len(pulls) // _MOST_CURVES)
    information, pulls = information[::step], pulls[::step]

    def proportions(point: Floats) -> Floats:
        return prior_scales(
            harmonics, np.exp(point[2]), np.exp(point[3]), np.exp(point[1] - point[0])
        )

    def energy(point: Floats) -> float:
        scales = spread * np.linalg.norm(np.exp(point[:2])) * proportions(point)
        matrices = np.eye(len(scales)) + information * np.outer(scales, scales)
        right = (pulls * scales)[..., None]
        fit = (
            np.sum(right * np.linalg.solve(matrices, right)) - np.linalg.slogdet(matrices)[1].sum()
        )
        prior = np.sum(2 * point[:2] - np.exp(2 * point[:2])) - (point[3] - 1) ** 2 / 2
        return float(-(fit + prior) / 2)

    bounds = [(-5.0, 5.0), (-5.0, 5.0), (-2.0, 0.0), (-0.7, 3.0)]
    best = minimize(
        energy, [0.0, 0.0, -1.0, 1.0], bounds=bounds, options={"ftol": 1e-6, "eps": 1e-4}
    ).x
    return proportions(best)
