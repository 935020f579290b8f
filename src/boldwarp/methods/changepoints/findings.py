"""What the report says about a change-point analysis."""

import math
from typing import Any

import pandas as pd

from boldwarp._utils.messages import listed
from boldwarp.changepoints.change import BLIND
from boldwarp.data.dataset import Layout, Table
from boldwarp.methods.changepoints.settings import Settings

_MOST_EXCLUSIONS = 20
_CALIBRATIONS = {
    "auto": "The mean was calibrated by an autoregressive sieve bootstrap of binned scores. The "
    "covariance was calibrated, after any change in the mean was removed, by permuting blocks of "
    "prewhitened scores, with their overall size resampled by the sieve.",
    "block": "Flat-top long-run variances and a studentised circular block bootstrap were used.",
    "asymptotic": "Flat-top long-run variances and the asymptotic limits were used.",
}


def findings(table: pd.DataFrame, settings: Settings, layout: Layout) -> list[str]:
    """A sentence for each test."""
    if table["sample"].nunique() == 1:
        sentences = [_one_sample(row, layout) for row in table.itertuples()]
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


def _one_sample(row: Any, layout: Layout) -> str:
    if row.conclusion == "cannot tell":
        return f"The test cannot tell whether the {row.test} changed: the data look high-passed."
    if row.conclusion == "no change":
        return f"No change in the {row.test} was detected (p = {row.p:.2g})."
    lasting = row.stop_frame == row.frames
    if hasattr(row, "start_curve"):
        names = layout.sites["site"]
        low, high = names.iloc[[row.start_frame_low, row.start_frame_high]]
        end = "on" if lasting else f"to {names.iloc[row.stop_frame - 1]}"
        where = f"from {row.start_curve} (95% limits {low} to {high}) {end}"
    else:
        where = (
            f"from frame {row.start_frame} (95% limits {row.start_frame_low} to "
            f"{row.start_frame_high}) until {'the end' if lasting else f'frame {row.stop_frame}'}, "
            f"which is {row.start_time:g} to {row.stop_time:g} in {layout.time_label}"
        )
    return f"The {row.test} changed (p = {row.p:.2g}), {where}."


def _cohort(test: str, rows: pd.DataFrame, alpha: float) -> str:
    changed = rows[rows["conclusion"] == "change"]
    sentence = (
        f"The {test} changed in {len(changed):,} of {len(rows):,} series, "
        f"at a false discovery rate of {100 * alpha:g}%."
    )
    if len(changed):
        starts = changed["start_frame"]
        sentence += (
            f" Among those, the median start is frame {starts.median():.0f} and the median "
            f"duration {(changed['stop_frame'] - starts).median():.0f} frames."
        )
    if unknown := (rows["conclusion"] == "cannot tell").sum():
        sentence += f" For {unknown:,}, which look high-passed, the test cannot tell."
    return sentence


def warnings(table: pd.DataFrame, settings: Settings, excluded: list[list[str]]) -> list[str]:
    """What a reader must not miss."""
    notes = [f"Left out: {name}. {reason}" for name, reason in excluded[:_MOST_EXCLUSIONS]]
    if more := len(excluded[_MOST_EXCLUSIONS:]):
        notes.append(f"exclusions.csv names {more:,} more that were left out.")
    if len(blind := table["sample"][table["conclusion"] == "cannot tell"].unique()):
        notes.append(f"{listed(blind)}: {BLIND}" if table["sample"].nunique() > 1 else BLIND)
    if settings.calibration != "auto":
        notes.append(
            f"`calibration: {settings.calibration}` rejects far more than its level when "
            "nothing changes. Use it for comparison only."
        )
    needed = math.ceil(table["sample"].nunique() / settings.alpha) - 1
    if 0 < table["resamples"].max() == settings.resamples < needed:
        notes.append(f"A lone change could not be detected unless `resamples` is {needed} or more.")
    return notes


def methods(settings: Settings, table: pd.DataFrame) -> str:
    """A paragraph for a paper."""
    basis = (
        f"Volumes were projected on separable components, {settings.per_axis} per axis. "
        if settings.basis == "separable"
        else ""
    )
    change = "an epidemic change" if settings.alternative == "epidemic" else "at most one change"
    sentences = [
        f"{basis}Up to {settings.components} leading principal components (for the mean, two "
        f"more of the noise-scaled data) were tested for {change} in the "
        f"{' and the '.join(settings.tests)} by the CUSUM {settings.statistic} statistic "
        f"(Aston and Kirch, 2012); a linear trend was taken as {settings.trend}.",
        _CALIBRATIONS[settings.calibration],
    ]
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
