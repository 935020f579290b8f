"""How central each curve is in amplitude, phase and value, and which curves are outliers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtri
from sklearn.metrics import euclidean_distances

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints, choice, number
from boldwarp.fpca.ordinary import Band
from boldwarp.fpca.separation import Separation, given_curves, with_channels
from boldwarp.geometry.interpolation import trapezoid_weights
from boldwarp.registration.estimator import ElasticRegistration

LEAST_CURVES = 6
KINDS = ("amplitude", "phase", "value")
_MOST_COMPARED = 300  # a median distance needs no more, and the cost stays linear
# However alike the others are, an outlier differs by more than a grid's error: by these shares of
# a curve's size in amplitude and value, and by this angle in phase.
_NEGLIGIBLE = {"amplitude": 0.1, "phase": 0.04, "value": 0.05}


@dataclass(frozen=True, repr=False)
class Depths:
    """Each curve's depth, from 0 (remote) to 1 (central), and the curves that it rests on.

    Attributes
    ----------
    amplitude, phase, value : the depths of the curves' shapes, warps and aligned values.
    outlyingness : for each of those three, a curve's median distance to the others over the fence.
    aligned, warps : the curves completed and aligned, and their warps.
    """

    amplitude: Floats
    phase: Floats
    value: Floats
    outlyingness: dict[str, Floats]
    aligned: Floats
    warps: Floats

    @property
    def outliers(self) -> NDArray[np.bool_]:
        """Which curves are past the fence in any of the three."""
        return np.max(list(self.outlyingness.values()), axis=0) > 1

    @property
    def warped(self) -> bool:
        """Whether any timing stood out from the noise. If not, `phase` says nothing."""
        return bool(np.ptp(self.warps, axis=0).any())

    def box(self, kind: str = "amplitude") -> tuple[Band, Band]:
        """Return the functional box plot of the aligned curves or, for "phase", of the warps.

        Both bands are centred on the deepest curve. The box holds the deeper half of the curves,
        and the whiskers all that are not outliers (Sun and Genton, 2011).
        """
        phase = choice(kind, "kind", KINDS) == "phase"
        kinds, curves = (["phase"], self.warps) if phase else (["amplitude", "value"], self.aligned)
        remoteness = np.max([self.outlyingness[name] for name in kinds], axis=0)
        ranked = curves[np.argsort(remoteness, stable=True)]
        half, inliers = ranked[: (len(ranked) + 1) // 2], ranked[: np.sum(remoteness <= 1)]
        box, whiskers = (Band(c.min(axis=0), ranked[0], c.max(axis=0)) for c in (half, inliers))
        return box, whiskers

    def __repr__(self) -> str:
        return f"Depths({len(self.phase)} curves, outliers={np.flatnonzero(self.outliers)})"


def elastic_depth(
    curves: ArrayLike,
    time: ArrayLike | None = None,
    *,
    alpha: float = 0.005,
    registration: ElasticRegistration | None = None,
    n_jobs: int | None = None,
) -> Depths:
    """Return the depths of `curves`, (n_curves, [n_channels,] n_times), and their outliers.

    depth = 1 / (1 + the median distance to the other curves), with the elastic amplitude and phase
    distances (Harris, Tucker, Li and Shand, 2021). Those are blind to a curve's level, so the root
    mean square difference of the aligned values is a third. All are taken after one `registration`
    to the median, which leaves noise unaligned. NaN means missing.

    A curve is an outlier if any of its distances is past a fence, set from their quartiles so that
    a share `alpha` of a large Gaussian sample would pass one. Real curves pass more often.

    >>> time = np.linspace(0, 1, 60)
    >>> bumps = np.exp(-(((time - np.linspace(0.45, 0.55, 20)[:, None]) / 0.1) ** 2))
    >>> bumps[3] *= 2
    >>> elastic_depth(bumps)
    Depths(20 curves, outliers=[3])
    """
    values, axis = given_curves(curves, time, registration)
    if len(values) < LEAST_CURVES:
        raise InputError(
            f"There are {len(values)} curves, but telling what is usual needs {LEAST_CURVES}."
        )
    alpha = number(alpha, "alpha", 1e-12, 0.5)
    split = Separation(with_channels(values, "curves"), axis, registration, n_jobs, center="median")
    distances, limits = {}, {}
    for kind, (rows, size) in _coordinates(split).items():
        rows = rows - np.median(rows, axis=0)  # a large level would cost products their precision
        distances[kind] = _median_distances(rows)
        fence = _fence(rows, distances[kind], alpha / len(KINDS))
        limits[kind] = max(fence, _NEGLIGIBLE[kind] * size, 1e-300)
    return Depths(
        **{kind: 1 / (1 + distances[kind]) for kind in KINDS},
        outlyingness={kind: distances[kind] / limits[kind] for kind in KINDS},
        aligned=split.parts.aligned.reshape(values.shape),
        warps=axis.sign * split.parts.warps,
    )


def _coordinates(split: Separation) -> dict[str, tuple[Floats, Any]]:
    """For each kind, rows whose Euclidean distances are the curves', and a typical row's size."""
    curves, aligned, warps = split.parts
    weights = trapezoid_weights(split.unit)
    shapes = (split.shapes(curves, warps) * np.sqrt(weights)).reshape(len(curves), -1)
    values = split.weights * aligned
    swing = (values - values @ weights[:, None]) ** 2 @ weights
    return {
        "amplitude": (shapes, np.median(np.linalg.norm(shapes, axis=1))),
        "phase": (split.phases(warps), 1.0),
        "value": (
            (values * np.sqrt(weights)).reshape(len(curves), -1),
            np.sqrt(np.median(swing.sum(axis=1))),
        ),
    }


def _median_distances(rows: Floats) -> Floats:
    compared = _some(len(rows))
    distances = euclidean_distances(rows, rows[compared])
    medians = np.median(distances, axis=1)
    medians[compared] = np.median(
        np.sort(distances[compared], axis=1)[:, 1:], axis=1
    )  # less itself
    return medians


def _fence(rows: Floats, distances: Floats, share: float) -> float:
    """The distance that a `share` of curves pass, extrapolated from the quartiles.

    Squared distances have a long tail if curves vary in one way, and a short one if in many. A
    chi-squared variable with the same skewness (Pearson, 1959) gives that tail's length.
    """
    usual = rows[distances <= np.quantile(distances, 0.9)]
    usual = usual[_some(len(usual))]
    variances = np.linalg.svd(usual - usual.mean(axis=0), compute_uv=False) ** 2 + 1e-300
    variances /= variances[0]
    freedom = np.sum(variances**2) ** 3 / np.sum(variances**3) ** 2
    low, high, far = chdtri(freedom, [0.75, 0.25, share])
    lower, upper = np.quantile(distances**2, [0.25, 0.75])
    doubt = 1 + 10 / len(rows)  # few curves give uncertain quartiles
    return float(np.sqrt(upper + doubt * (upper - lower) * (far - high) / (high - low)))


def _some(n_curves: int) -> Ints:
    """At random, since evenly spaced curves could all be one site of a cohort."""
    return np.random.default_rng(0).permutation(n_curves)[:_MOST_COMPARED]
