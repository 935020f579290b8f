"""What the report says about a comparison."""

from dataclasses import replace
from typing import Any

import pandas as pd

from boldwarp._utils.messages import listed
from boldwarp.data.dataset import Layout
from boldwarp.data.result import Result
from boldwarp.methods.compare.checks import positions, subjects
from boldwarp.methods.compare.settings import Settings

_SIZES = {
    "amplitude": "fitted height",
    "phase": "delay",
    "level": "mean",
    "connectivity": "mean correlation",
}


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with a finding for each feature, its warnings and its methods."""
    assert result.layout is not None
    findings = [
        _finding(str(feature), tests, result.layout, settings)
        for feature, tests in result.tables["tests"].groupby("feature", sort=False)
    ]
    if (edges := result.tables.get("edges")) is not None:
        findings[-1] += _edges(edges[edges["qvalue"] <= settings.alpha], len(edges))
    warnings, methods = _warnings(result, settings), _methods(result, settings)
    return replace(result, findings=findings, warnings=warnings, methods=methods)


def _finding(feature: str, tests: pd.DataFrame, layout: Layout, settings: Settings) -> str:
    tests = tests.sort_values(["pvalue", "r_squared"], ascending=[True, False])
    found, seen = tests[tests["significant"]], tests[tests["cannot_tell"].isna()]
    if found.empty and seen.empty:
        reason = tests["cannot_tell"].mode()[0]
        return f"Cannot tell whether the labels differ in {feature}: {reason}."
    best = (seen if found.empty else found).iloc[0]
    verdict = (
        f"The labels differ in {feature}" if len(found) else f"No {feature} difference was found"
    )
    size = _size(best, feature, layout)
    if len(tests) == 1:
        return f"{verdict} (p = {best.pvalue:.2g}).{size and f' The {size}.'}"
    told = len(tests.index[tests["significant"] | tests["cannot_tell"].isna()])
    where = (
        f"{len(found)} of {told} regions ({listed(found['region'])})"
        if len(found)
        else f"{told} region{'s' * (told > 1)}"
    )
    blind = f" Cannot tell for {len(tests) - told} more." if told < len(tests) else ""
    lead = f" In {best.region!r} (q = {best.qvalue:.2g}), the {size}." if size else ""
    return f"{verdict} in {where}, at a false discovery rate of {settings.alpha:g}.{lead}{blind}"


def _size(row: Any, feature: str, layout: Layout) -> str:
    if pd.isna(row["difference"]):
        return ""
    unit = f" {layout.time_unit}" if layout.time_unit else f" (in {layout.time_label})"
    if feature != "phase":
        named = feature != "connectivity" and layout.value_label != "value"
        unit = f" (in {layout.value_label})" if named else ""
    return (
        f"{_SIZES[feature]} of {str(row['second'])!r} less that of {str(row['first'])!r} is "
        f"{row['difference']:.3g}{unit}, with a 95% interval of {row['lower']:.3g} to "
        f"{row['upper']:.3g}"
    )


def _edges(found: pd.DataFrame, total: int) -> str:
    if found.empty:
        return ""
    best = found.loc[found["pvalue"].idxmin()]
    return (
        f" {len(found):,} of {total:,} single correlations differ, most clearly that of "
        f"{best['source']!r} with {best['target']!r}, by {best['difference']:.2f} "
        f"({best['lower']:.2f} to {best['upper']:.2f})."
    )


def _warnings(result: Result, settings: Settings) -> list[str]:
    assert result.layout is not None
    warnings, summary = [], result.summary
    if lost := summary["untested_regions"]:
        warnings.append(f"Not tested, for want of values in some sample: {listed(lost)}.")
    if unused := len(subjects(result.layout)) - summary["n_samples_used"]:
        warnings.append(
            f"Labels were compared within groups, so {unused} samples whose group has only one "
            "label were left out."
        )
    if settings.permutations + 1 < (needed := summary["n_regions"] / settings.alpha):
        warnings.append(
            f"A lone region cannot be significant; raise `permutations` to {needed:.0f}."
        )
    return warnings


def _methods(result: Result, settings: Settings) -> str:
    assert result.layout is not None
    summary, covariates = result.summary, ", ".join(settings.covariates)
    exchanged = f"{summary['n_units']} curves"
    if summary["n_samples_used"] > summary["n_units"]:
        exchanged += ", each the mean of one group's samples with one label,"
    if positions(result.layout) is not None:
        exchanged += ", whitened for any correlation between neighbours,"
    connected = (
        " The correlations between regions were compared as a whole in their tangent space "
        "(Varoquaux et al., 2010), and singly by Welch's test."
    ) * ("edges" in result.tables)
    return (
        "In each region, the curves were registered elastically without their labels. Amplitude "
        "(the aligned curve, less its mean and any remaining first-order displacement), phase (the "
        "warp) and level (the mean, both before and after alignment) were each compared between "
        "labels by a heteroscedasticity-robust L2 statistic"
        f"{f', adjusting for {covariates}' if covariates else ''}. Where the labels' spreads "
        "differed, amplitude also had to differ under each label's mean warp. The residuals of "
        f"{exchanged} were permuted {settings.permutations:,} times"
        f"{' within groups' * summary['paired']} (Freedman and Lane, 1983). P-values were adjusted "
        f"across regions for the false discovery rate (Benjamini and Hochberg, 1995).{connected}"
    )
