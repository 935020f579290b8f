"""Do groups of curves differ in amplitude, in phase, or in both?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import linalg
from scipy.stats import false_discovery_control

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.parallel import thread_map
from boldwarp._utils.validation import Floats, count
from boldwarp.comparison.design import Design, make_design
from boldwarp.comparison.permutation import permutation_tests
from boldwarp.geometry.bases import smooth
from boldwarp.geometry.interpolation import fill_gaps, trapezoid_weights
from boldwarp.geometry.srvfs import as_curves
from boldwarp.geometry.warps import apply_warps
from boldwarp.registration.estimator import ElasticRegistration

FEATURES = ("amplitude", "phase")
# Smooth ways to displace the template, whose traces are removed from the amplitude.
_DISPLACEMENTS = 8


@dataclass(frozen=True)
class Comparison:
    """The outcome of `compare_groups`.

    Attributes
    ----------
    table : a row per region and feature ("amplitude" or "phase"), with the `statistic`, the share
        of variance that the labels explain (`r_squared`), the `pvalue`, and the `qvalue`: the
        p-value adjusted across regions for the false discovery rate.
    labels : the labels, sorted.
    aligned, delays : (n_regions, n_labels, n_times). Each label's mean aligned curve, and its mean
        of warp(t) - t, which is positive where it is late; both adjusted for the covariates.
    design : what was exchanged.
    """

    table: pd.DataFrame
    labels: list[Any]
    aligned: Floats
    delays: Floats
    design: Design


def compare_groups(
    curves: ArrayLike,
    labels: ArrayLike,
    *,
    covariates: Any = None,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    regions: Sequence[Any] | None = None,
    n_permutations: int = 9999,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Test whether curves with different `labels` differ in amplitude, and in phase.

    Each region's curves are registered to one template without their labels. Amplitude is the
    aligned curve less its own mean, and phase is warp(t) - t. Each is tested in the L2 norm by
    permuting residuals (Freedman and Lane, 1983), and p-values are adjusted across regions, for
    each feature apart (Benjamini and Hochberg, 1995).

    Parameters
    ----------
    curves : (n_samples, n_times), or (n_samples, n_regions, n_times); NaN where missing.
    labels : each sample's class; two or more classes.
    covariates : what to adjust for, as an array or table with a row per sample. Text is a factor.
    groups : each sample's subject, where subjects give several. If each has one label, whole
        subjects are exchanged. Otherwise labels are exchanged within subjects.
    regions : the regions' names.

    Examples
    --------
    >>> time, late = np.linspace(0, 1, 40), np.arange(20) % 2
    >>> peaks = np.random.default_rng(0).normal(0.45 + 0.1 * late, 0.02)
    >>> curves = np.exp(-(((time - peaks[:, None]) / 0.1) ** 2))
    >>> compare_groups(curves, late, n_permutations=99).table.query("feature == 'phase'").pvalue
    1    0.01
    Name: pvalue, dtype: float64
    """
    values, grid = as_curves(curves, "curves", time, allow_nan=True)
    if values.ndim not in (2, 3):
        raise InputError(
            f"curves has shape {values.shape}; give (n_samples, n_times), or "
            "(n_samples, n_regions, n_times)."
        )
    values = values.reshape(len(values), -1, len(grid))
    names = list(range(values.shape[1]) if regions is None else regions)
    if len(names) != values.shape[1]:
        raise InputError(f"regions has {len(names)} names, but curves has {values.shape[1]}.")
    if (empty := np.argwhere(np.isnan(values).all(axis=2))).size:
        raise InputError(
            f"Sample {empty[0, 0]} has no values in region {names[empty[0, 1]]!r}; drop either."
        )
    design = make_design(len(values), labels, covariates, groups)
    n_permutations = count(n_permutations, "n_permutations")
    check_limit("resamples", n_permutations, "n_permutations")
    seed = int(np.random.default_rng(random_state).integers(2**32))

    def register(region: int) -> tuple[tuple[Floats, Floats], Floats, Floats]:
        aligned, delays = _registered(values[:, region], grid, n_jobs if len(names) == 1 else None)
        features = _features(aligned, delays, grid)
        return features, design.adjusted_means(aligned), design.adjusted_means(delays)

    registered = thread_map(register, range(len(names)), n_jobs, "Regions")
    features, aligned, delays = zip(*registered, strict=True)
    outcomes = permutation_tests(list(chain(*features)), design, n_permutations, seed, n_jobs)
    tested = pd.DataFrame(product(names, FEATURES), columns=["region", "feature"])
    table = tested.join(pd.DataFrame(outcomes))
    table["qvalue"] = table.groupby("feature")["pvalue"].transform(false_discovery_control)
    return Comparison(table, design.names, np.array(aligned), np.array(delays), design)


def _registered(curves: Floats, time: Floats, n_jobs: int | None) -> tuple[Floats, Floats]:
    fitted = ElasticRegistration(time=time, n_jobs=n_jobs).fit(curves)
    gappy, aligned = apply_warps(curves, fitted.warps_, time), fitted.aligned_
    # A gap follows the common mean. A straight bridge would make the group with more gaps flatter.
    for _ in range(20 if fitted.missing_.any() else 0):
        mean = aligned.mean(axis=0)
        aligned = mean + fill_gaps(gappy - mean, time)
    return aligned, fitted.warps_ - time


def _features(aligned: Floats, delays: Floats, time: Floats) -> tuple[Floats, Floats]:
    """Amplitude and phase as vectors whose Euclidean norm is the functions' L2 norm.

    A penalised registration stops short, so a late group stays a little late. To first order that
    adds slope(t) x displacement(t) to its curves, which must not be taken for amplitude.
    """
    unit = (time - time[0]) / np.ptp(time)
    root = np.sqrt(trapezoid_weights(unit))
    orders = np.arange(1, min(_DISPLACEMENTS, len(time) // 4) + 1)
    traces = np.sin(np.pi * orders[:, None] * unit)
    if orders.size:
        slope = smooth(aligned.mean(axis=0), unit, derivative=1)
        traces *= slope / (np.abs(slope).max() or 1.0)
    removed = linalg.orth((np.vstack([np.ones(len(time)), traces]) * root).T)
    amplitude = (aligned - aligned.mean(axis=0)) * root
    amplitude -= amplitude @ removed @ removed.T
    phase = (delays - delays.mean(axis=0)) * root
    return (
        _unless_rounding(amplitude, np.abs(aligned).max()),
        _unless_rounding(phase, np.abs(time).max()),
    )


def _unless_rounding(vectors: Floats, scale: float) -> Floats:
    return vectors * (np.abs(vectors).max() > 1e-12 * scale)
