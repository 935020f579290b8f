"""What the report says about a change-point analysis."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from boldwarp._utils.messages import listed
from boldwarp.data.dataset import Layout, Table
from boldwarp.data.result import Result
from boldwarp.methods.changepoints.settings import Settings

_MOST_EXCLUSIONS = 20
_MOST_CHANGES = 6
_BLIND = (
    "The slowest waves are missing from the data, as after a high-pass filter or the regression of "
    "many confounds. A change in the mean lies in those waves, so the test cannot tell whether "
    "there was one. Test the data from before that step."
)
_CALIBRATIONS = {
    "auto": "The mean was calibrated by an autoregressive sieve bootstrap of binned scores. The "
    "covariance was calibrated, after any change in the mean was removed, by permuting blocks of "
    "prewhitened scores, with their overall size resampled by the sieve.",
    "block": "Flat-top long-run variances and a studentised circular block bootstrap were used.",
    "asymptotic": "Flat-top long-run variances and the asymptotic limits were used.",
}


def describe(result: Result, settings: Settings) -> Result:
    """Add the findings, the warnings and the methods."""
    decided = {key: result.summary[key] for key in ("sequence", "alternative", "trend", "basis")}
    settings, table = replace(settings, **decided), result.tables["tests"]
    excluded = result.tables.get("exclusions", pd.DataFrame()).to_numpy().tolist()
    return replace(
        result,
        findings=_findings(result, settings),
        warnings=_warnings(table, settings, excluded),
        methods=_methods(settings, table),
    )


def _findings(result: Result, settings: Settings) -> list[str]:
    table, segments, layout = result.tables["tests"], result.tables["segments"], result.layout
    assert layout is not None
    if result.summary["samples"] == 1:
        sentences = [
            _one_sample(row, segments[segments["test"] == row.test].iloc[1:], layout, settings)
            for row in table.itertuples()
        ]
    else:
        tests = table.groupby("test", sort=False)
        sentences = [_cohort(str(name), rows, settings.alpha) for name, rows in tests]
    if settings.sequence == "curves":
        sentences.append(f"The table was read as a sequence of {len(layout.sites):,} curves.")
    elif isinstance(layout.geometry, Table):
        sentences.append(
            f"The table was read as {len(layout.sites):,} series of {len(layout.time):,} frames."
        )
    return sentences


def _one_sample(row: Any, changes: pd.DataFrame, layout: Layout, settings: Settings) -> str:
    drift = ""
    if row.trend != "none" and not row.gradual:
        drift = f" The {row.test} follows a clear {row.trend} trend"
        counts = settings.trend == "change"
        drift += "." if counts else ", which was taken as drift; `trend: change` lets it count."
    if row.conclusion == "cannot tell":
        return (
            f"The test cannot tell whether the {row.test} changed: its slowest waves are missing."
        )
    if row.conclusion == "no change":
        kind = "abrupt change" if drift else "change"
        return f"No {kind} in the {row.test} was detected (p = {row.p:.2g}).{drift}"
    shown = changes.head(_MOST_CHANGES).to_dict("records")
    if row.gradual:
        return (
            f"The {row.test} changed (p = {row.p:.2g}), perhaps gradually, as no step stands out "
            f"from the trend. It passes its average at {_place(shown[0], layout, limits=False)}, "
            f"and the two sides differ by {_size(shown[0], layout, settings)}."
        )
    each = [
        f"at {_place(change, layout)}, by {_size(change, layout, settings)}" for change in shown
    ]
    times = {1: "once", 2: "twice"}.get(len(changes), f"{len(changes):,} times")
    more = " segments.csv lists the rest." * (len(changes) > len(shown))
    return f"The {row.test} changed {times} (p = {row.p:.2g}): {'; '.join(each)}.{more}{drift}"


def _place(change: dict[Any, Any], layout: Layout, limits: bool = True) -> str:
    """When a change happened, by the best name that there is."""
    kind = next(kind for kind in ("curve", "date", "time") if f"start_{kind}" in change)
    at, low, high = (change[f"start_{kind}{end}"] for end in ("", "_low", "_high"))
    if kind != "time":
        return f"{at} (95% limits {low} to {high})" if limits else str(at)
    when = f"{at:g} s" if layout.time_unit == "s" else f"{layout.time_label} {at:g}"
    return f"{when} (frame {change['start_frame']}{f'; 95% limits {low:g} to {high:g}' * limits})"


def _size(change: dict[Any, Any], layout: Layout, settings: Settings) -> str:
    """How large a change is, in the data's own unit."""
    unit = layout.time_label if change["test"] == "phase" else layout.value_label
    what = ["standard deviation"] * (change["test"] == "covariance") + [unit] * (unit != "value")
    size = f"{change['delta_mean']:+.3g}" + f" in {' of '.join(what)}" * bool(what)
    if settings.sequence == "frames" and len(layout.sites) == 1:
        return size
    where = "along the curve" if settings.sequence == "curves" else "over sites"
    return f"{size} on average {where} (root mean square {change['delta_rms']:.3g})"


def _cohort(test: str, rows: pd.DataFrame, alpha: float) -> str:
    changed = rows[rows["conclusion"] == "change"]
    sentence = (
        f"The {test} changed in {len(changed):,} of {len(rows):,} series, "
        f"at a false discovery rate of {100 * alpha:g}%."
    )
    if len(changed):
        starts = changed["start_frame"]
        sentence += (
            f" They hold {changed['changes'].sum():,} changes. The segment that stands out most "
            f"has a median start at frame {starts.median():.0f} and a median duration of "
            f"{(changed['stop_frame'] - starts).median():.0f} frames."
        )
    if drifting := (rows["trend"] != "none").sum():
        sentence += f" In {drifting:,} it follows a clear trend."
    if unknown := (rows["conclusion"] == "cannot tell").sum():
        sentence += f" For {unknown:,}, which lack their slowest waves, the test cannot tell."
    return sentence


def _warnings(table: pd.DataFrame, settings: Settings, excluded: list[list[str]]) -> list[str]:
    """What a reader must not miss."""
    notes = [f"Left out: {name}. {reason}" for name, reason in excluded[:_MOST_EXCLUSIONS]]
    if more := len(excluded[_MOST_EXCLUSIONS:]):
        notes.append(f"exclusions.csv names {more:,} more that were left out.")
    if len(blind := table["sample"][table["conclusion"] == "cannot tell"].unique()):
        notes.append(f"{listed(blind)}: {_BLIND}" if table["sample"].nunique() > 1 else _BLIND)
    if settings.calibration != "auto":
        notes.append(
            f"`calibration: {settings.calibration}` rejects far more than its level when "
            "nothing changes. Use it for comparison only."
        )
    needed = math.ceil(table["sample"].nunique() / settings.alpha) - 1
    if 0 < table["resamples"].max() == settings.resamples < needed:
        notes.append(f"A lone change could not be detected unless `resamples` is {needed} or more.")
    return notes


def _methods(settings: Settings, table: pd.DataFrame) -> str:
    """A paragraph for a paper."""
    basis = (
        f"Volumes were projected on separable components, {settings.per_axis} per axis. "
        if settings.basis == "separable"
        else ""
    )
    sentences = [basis + _tests(settings)]
    if table["resamples"].any():
        sentences.append(
            f"Up to {settings.resamples:,} resamples were drawn (Besag and Clifford, 1991)."
        )
    if (thinning := table["thinning"].max()) > 1:
        sentences.append(
            f"Low-passed series were thinned for the covariance, to as little as 1 in {thinning}."
        )
    if (table["test"] == "amplitude").any():
        sentences.append(
            "After elastic registration, the aligned curves (amplitude) and the warps (phase) "
            "were tested in the same way as the mean (Tucker and Yarger, 2024)."
        )
    if table["sample"].nunique() > 1:
        sentences.append(
            f"The false discovery rate of each test was held at {settings.alpha:g} "
            "(Benjamini and Hochberg, 1995)."
        )
    return " ".join(sentences)


def _tests(settings: Settings) -> str:
    tested = " and the ".join(settings.tests)
    if settings.alternative != "any":
        change = (
            "an epidemic change" if settings.alternative == "epidemic" else "at most one change"
        )
        return (
            f"Up to {settings.components} leading principal components (for the mean, two more of "
            f"the noise-scaled data) were tested for {change} in the {tested} by the CUSUM "
            f"{settings.statistic} statistic (Aston and Kirch, 2012); a linear trend was taken as "
            f"{settings.trend}. {_CALIBRATIONS[settings.calibration]}"
        )
    text = (
        f"Any number of steps in the {tested} was tested by a Bayes factor against slow noise and "
        "cubic drift, calibrated by giving the series' cosine-like waves random signs, which keeps "
        "its spectrum. Steps were added until the rest showed none, with the chance of any false "
        f"one held at {settings.alpha:g}. A trend in the mean was taken as {settings.trend}."
    )
    if "covariance" in settings.tests:
        text += (
            f" For the covariance, the products of up to {settings.components} prewhitened "
            "principal components were tested, and 60% of the level went to the epidemic CUSUM "
            "test (Aston and Kirch, 2012)."
        )
    return text
