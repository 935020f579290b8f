"""Do groups of curves differ in amplitude, in phase, in level, or in connectivity?"""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from boldwarp._utils.errors import InputError
from boldwarp._utils.inputs import checked_axis, unpacked
from boldwarp._utils.limits import check_limit
from boldwarp._utils.parallel import thread_map
from boldwarp._utils.validation import Floats, as_floats, count
from boldwarp.comparison import effects
from boldwarp.comparison.dependence import Neighbourhood
from boldwarp.comparison.design import Design, make_design
from boldwarp.comparison.features import Feature, Registered, register_region
from boldwarp.comparison.permutation import Outcome, permutation_tests
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.geometry.srvfs import as_curves
from boldwarp.registration.estimator import ElasticRegistration, fresh_registration
from boldwarp.stats.connectivity import FEWEST_TIMES, TangentSpace, edge_correlations
from boldwarp.stats.pvalues import benjamini_hochberg

Tested = dict[tuple[Any, str], tuple[Feature, Design]]  # by region and feature


@dataclass(frozen=True, repr=False)
class Comparison:
    """The outcome of `compare_groups`.

    Attributes
    ----------
    table : a row per region and feature ("amplitude", "phase" or "level"), with the `statistic`,
        the share of variance that the labels explain (`r_squared`), the `pvalue`, the `qvalue` (the
        p-value adjusted across regions for the false discovery rate), and the largest row of
        `differences`. Where a difference could not show, `cannot_tell` says why.
    differences : per region, feature and pair of labels, `second` less `first` with its 95%
        interval: in the response's height from trough to peak, in its delay, or in its mean.
    labels : the labels, sorted.
    aligned, delays : (n_regions, n_labels, n_times). Each label's mean aligned curve, and its mean
        of warp(t) - t, which is positive where it is late; both adjusted for the covariates.
    aligned_margin, delays_margin : half the width of their pointwise 95% bands.
    edges : with `connectivity`, the difference in the correlation between every two regions.
    design : what was exchanged.
    """

    table: pd.DataFrame
    differences: pd.DataFrame
    labels: list[Any]
    aligned: Floats
    delays: Floats
    aligned_margin: Floats
    delays_margin: Floats
    edges: pd.DataFrame | None
    design: Design

    def __repr__(self) -> str:
        columns = ["region", "feature", "pvalue", "qvalue", "difference", "lower", "upper"]
        shown = self.table[columns].assign(cannot_tell=self.table["cannot_tell"].notna())
        text = shown.to_string(index=False, max_rows=15, float_format="{:.3g}".format)
        return f"Comparison of {len(self.labels)} labels\n{indent(text, '  ')}"


def compare_groups(
    curves: ArrayLike,
    labels: ArrayLike,
    *,
    covariates: Any = None,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    regions: Sequence[Any] | None = None,
    positions: ArrayLike | None = None,
    registration: ElasticRegistration | None = None,
    connectivity: bool = False,
    n_permutations: int = 9999,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Test whether curves with different `labels` differ in amplitude, in phase, and in level.

    Each region's curves are registered to one template without their labels. Amplitude is the
    aligned curve less its own mean, phase is warp(t) - t, and level is the curve's mean. Each is
    tested in the L2 norm by permuting residuals (Freedman and Lane, 1983), and p-values are
    adjusted across regions, for each feature apart (Benjamini and Hochberg, 1995).

    Parameters
    ----------
    curves : (n_samples, n_times), or (n_samples, n_regions, n_times); NaN where missing.
    labels : each sample's class; two or more classes.
    covariates : what to adjust for, as an array or table with a row per sample. Text is a factor.
    groups : each sample's subject, where subjects give several. If each has one label, whole
        subjects are exchanged. Otherwise labels are exchanged within subjects.
    regions : the regions' names.
    positions : each sample's place, (n_samples, n_dimensions), if neighbours may share noise.
    registration : an unfitted `ElasticRegistration`, for a `period` or a `max_shift`, say.
    connectivity : also test the correlations between the regions, as a whole and edge by edge.

    Examples
    --------
    >>> time, late = np.linspace(0, 1, 40), np.arange(20) % 2
    >>> peaks = np.random.default_rng(0).normal(0.45 + 0.1 * late, 0.02)
    >>> curves = np.exp(-(((time - peaks[:, None]) / 0.1) ** 2))
    >>> compare_groups(curves, late, n_permutations=99).table.query("feature == 'phase'").pvalue
    1    0.01
    Name: pvalue, dtype: float64
    """
    given, axis = unpacked(
        curves, getattr(registration, "time", None) if time is None else time, "curves"
    )
    values = as_curves(given, "curves", None, allow_nan=True)[0]
    axis = checked_axis(axis, values, "curves")
    values, names = _by_region(values, regions)
    design = make_design(len(values), labels, covariates, groups)
    n_permutations = count(n_permutations, "n_permutations")
    check_limit("resamples", n_permutations, "n_permutations")
    seed = int(np.random.default_rng(random_state).integers(2**32))
    near = _neighbourhood(positions, design)

    def register(region: int) -> Registered:
        model = fresh_registration(registration, axis.time, n_jobs if len(names) == 1 else None)
        return register_region(values[:, region], design, model)

    registered = thread_map(register, range(len(names)), n_jobs, "Regions")
    tested: Tested = {
        (name, kind): (
            feature,
            near.design_for(feature.views[0]) if near and feature.views else design,
        )
        for name, region in zip(names, registered, strict=True)
        for kind, feature in region.features.items()
    }
    edges = None
    if connectivity:
        tested["all", "connectivity"], edges = _connectivity(
            fill_gaps(values, axis.grid), names, design
        )
    found = pd.concat(
        [
            _differences(feature.sizes[:, None], own).assign(region=key[0], feature=key[1])
            for key, (feature, own) in tested.items()
        ],
        ignore_index=True,
    )
    found = found[["region", "feature", "first", "second", "difference", "lower", "upper"]]
    table = _tests(tested, design, n_permutations, seed, n_jobs)
    found.loc[
        np.repeat(table["cannot_tell"].notna().to_numpy(), len(design.pairs)), "difference":
    ] = np.nan
    sizes = found["difference"].abs().fillna(0).to_numpy().reshape(len(table), -1)
    largest = found.iloc[np.arange(len(table)) * sizes.shape[1] + sizes.argmax(axis=1), 2:]
    aligned = [effects.means(region.aligned, design) for region in registered]
    delays = [effects.means(region.delays, design) for region in registered]
    return Comparison(
        table.join(largest.reset_index(drop=True)),
        found,
        design.names,
        aligned=np.array([mean.value for mean in aligned]),
        delays=np.array([mean.value for mean in delays]),
        aligned_margin=np.array([mean.margin for mean in aligned]),
        delays_margin=np.array([mean.margin for mean in delays]),
        edges=edges,
        design=design,
    )


def _by_region(values: Floats, regions: Sequence[Any] | None) -> tuple[Floats, list[Any]]:
    if values.ndim not in (2, 3):
        raise InputError(
            f"curves has shape {values.shape}; give (n_samples, n_times), or "
            "(n_samples, n_regions, n_times)."
        )
    values = values.reshape(len(values), -1, values.shape[-1])
    names = list(range(values.shape[1]) if regions is None else regions)
    if len(set(names)) != values.shape[1]:
        raise InputError(f"regions has {len(set(names))} names, but curves has {values.shape[1]}.")
    if (empty := np.argwhere(np.isnan(values).all(axis=2))).size:
        raise InputError(
            f"Sample {empty[0, 0]} has no values in region {names[empty[0, 1]]!r}; drop either."
        )
    return values, names


def _neighbourhood(positions: ArrayLike | None, design: Design) -> Neighbourhood | None:
    if positions is None:
        return None
    n_samples = len(design.sample_labels)
    if design.paired:
        raise InputError("`positions` cannot go with labels that vary within `groups`; drop one.")
    if len(places := np.asarray(positions, dtype=float)) != n_samples:
        raise InputError(f"positions has {len(places)} rows, but there are {n_samples} samples.")
    return Neighbourhood(as_floats(places.reshape(n_samples, -1), "positions", 2), design)


def _tests(tested: Tested, design: Design, *options: Any) -> pd.DataFrame:
    """A feature's outcome is that of its least convincing view."""
    plain = [view for feature, own in tested.values() if own is design for view in feature.views]
    outcomes = iter(permutation_tests(plain, design, *options) if plain else ())
    rows = []
    for key, (feature, own) in tested.items():
        views = (
            [next(outcomes) for _ in feature.views]
            if own is design
            else permutation_tests(feature.views, own, *options)
        )
        outcome = max(views, key=lambda view: view.pvalue, default=Outcome(0.0, 0.0, 1.0))
        rows.append((*key, *outcome, outcome.pvalue if views else np.nan, feature.blind))
    table = pd.DataFrame(
        rows, columns=["region", "feature", *Outcome._fields, "qvalue", "cannot_tell"]
    )
    table["qvalue"] = table.groupby("feature")["qvalue"].transform(benjamini_hochberg).fillna(1.0)
    return table


def _differences(values: Floats, design: Design) -> pd.DataFrame:
    """A row for each pair of labels and, within it, each column of `values`."""
    found = effects.differences(values, design)
    first, second = np.array(design.names, dtype=object)[
        np.repeat(design.pairs, values.shape[1], 0).T
    ]
    columns = {
        "difference": found.value,
        "lower": found.value - found.margin,
        "upper": found.value + found.margin,
        "pvalue": found.pvalue,
    }
    return pd.DataFrame(
        {"first": first, "second": second} | {k: v.ravel() for k, v in columns.items()}
    )


def _connectivity(
    curves: Floats, names: list[Any], design: Design
) -> tuple[tuple[Feature, Design], pd.DataFrame]:
    """The whole pattern is tested in the tangent space; sizes are Pearson's correlations."""
    if curves.shape[1] < 2 or curves.shape[2] < FEWEST_TIMES:
        raise InputError(
            f"Connectivity needs 2 regions and {FEWEST_TIMES} time points, but there are "
            f"{curves.shape[1]} and {curves.shape[2]}; leave it out."
        )
    correlations = edge_correlations(curves)
    ends = np.tile(
        np.array(names, dtype=object)[np.array(np.triu_indices(len(names), 1))], len(design.pairs)
    )
    edges = pd.DataFrame({"source": ends[0], "target": ends[1]}).join(
        _differences(correlations, design)
    )
    feature = Feature([TangentSpace(curves)(curves)], correlations.mean(axis=1))
    return (feature, design), edges.assign(qvalue=benjamini_hochberg(edges["pvalue"]))
