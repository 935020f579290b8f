"""What the report says about a registration."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.messages import listed
from boldwarp.data.dataset import Layout
from boldwarp.data.result import Result
from boldwarp.methods.register import scan_findings
from boldwarp.methods.register.checks import plan_for
from boldwarp.methods.register.settings import Settings
from boldwarp.registration.tuning import CLEAR_EVIDENCE

Summary = dict[str, Any]


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its findings, warnings and methods."""
    assert result.layout is not None
    summary = result.summary
    findings = scan_findings.findings(result) if "reference" in summary else _delays(result)
    if summary["has_signal"]:
        findings += _alignment(summary, settings)
    if summary.get("split_by_shape"):
        findings.append(
            f"The sites differ in shape, so {listed(result.tables['groups']['group'])} each have a "
            "template and warps of their own. With `channels: true`, a sample has one warp."
        )
    return replace(
        result,
        findings=findings,
        warnings=_warnings(summary, result.tables["groups"]),
        methods=_methods(summary, result.layout, settings),
    )


def _delays(result: Result) -> list[str]:
    assert result.layout is not None
    if not result.summary["has_signal"]:
        return ["The curves share no signal that stands out from noise, so none was warped."]
    if not any(delays := result.summary["delay_percentiles_5_95"] or []):
        return []
    error = result.tables["curves"]["delay_error"].median() if "curves" in result.tables else np.nan
    known = f", with a typical standard error of {error:.2g}" if np.isfinite(error) else ""
    return [
        f"Nine in ten delays lie between {delays[0]:+.3g} and {delays[1]:+.3g}{known} (in units of "
        f"{result.layout.time_label}; positive is later than the template)."
    ]


def _alignment(summary: Summary, settings: Settings) -> list[str]:
    sentences = []
    if summary["gain"] == 0:
        sentences.append(
            "Any differences in the curves' timing cannot be told from noise, so none was warped."
        )
    elif settings.warping == "elastic" and not np.isfinite(summary["penalty"]):
        rest = "follows its landmarks alone" if settings.landmarks else "shifts only as a whole"
        sentences.append(
            f"No elastic difference in the curves' timing stands out from noise, so each {rest}."
        )
    if summary["gain"] != 0:
        sentences += [
            f"Alignment took the mean correlation between curves from "
            f"{summary['correlation_before']:.3f} to {summary['correlation_after']:.3f}. Timing "
            f"accounts for {summary['phase_share']:.0%} of their variance, and amplitude and noise "
            f"for {summary['amplitude_share']:.0%}.",
        ]
    return sentences


def _warnings(summary: Summary, groups: pd.DataFrame) -> list[str]:
    scan = "reference" in summary
    sentences = scan_findings.warnings(summary) if scan else []
    # A scan's shifts were tested already, so only its elastic warps can be noise.
    moved = np.isfinite(summary["penalty"]) if scan else summary["gain"] != 0
    if moved and not summary["beats_noise"]:
        sentences.append(
            "The alignment gained no more than it does on noise. Do not read the "
            "aligned curves' agreement as evidence that their timing differs."
        )
    if summary["has_signal"] and len(silent := groups["group"][~groups["has_signal"]]):
        sentences.append(
            f"No shared signal was found in {listed(silent)}; nothing there is warped."
        )
    if not scan and len(alone := groups["group"][groups["curves"] == 1]):
        sentences.append(f"{listed(alone)}: a single curve is its own template, and is not warped.")
    if summary["n_missing"]:
        sentences.append(
            f"{summary['n_missing']:,} values are missing, in {listed(summary['with_gaps'])}. "
            "Warps rest on the observed values, and the gaps stay empty in the aligned curves."
        )
    return sentences


def _methods(summary: Summary, layout: Layout, settings: Settings) -> str:
    (frame, _, auto), scan = plan_for(layout, settings), "reference" in summary
    sentences = [_kind_of_warp(summary, settings)]
    if settings.channels:
        weighed = "" if settings.penalty == 0 else ", each weighted by its signal and noise"
        sentences.append(f"The sites of a sample shared one warp{weighed}.")
    if frame.free_ends:
        sentences.append("The ends of each warp were free to move.")
    if scan:
        sentences.append(scan_findings.methods(summary))
    if frame.period:
        sentences.append(
            f"Each was first folded into one cycle of length {frame.period:g} and shifted "
            "circularly."
        )
    if frame.max_shift is not None:
        sentences.append(f"Time was moved by at most {frame.max_shift:g}{' s' if scan else ''}.")
    if faint := summary.get("n_faint"):
        where = (
            f"For {faint} of the templates, differences"
            if summary["n_templates"] > 1
            else "Differences"
        )
        sentences.append(
            f"{where} in timing were faint beside the noise, so the warps are instead the "
            "posterior means of the mixed model below."
        )
    if np.isfinite(summary["penalty"]) and faint != summary["n_templates"]:
        dof = summary["smoothing"]
        source = f"splines with {dof:.0f} degrees of freedom" if dof > 0 else "the raw curves"
        pooled = " (medians over templates)" if summary["n_templates"] > 1 else ""
        sentences.append(
            f"Warps were estimated from {source}, with a penalty of "
            f"{summary['penalty']:.2g}{pooled}."
        )
    if any(auto) and not frame.rigid:
        chosen = "penalty was" if auto.penalty else "smoothing was"
        chosen = "smoothing and penalty were" if all(auto) else chosen
        sentences.append(
            f"The {chosen} chosen for the least expected error in the warps, under a mixed model "
            "of random warps and stationary noise with a smooth spectrum (after Raket et al., "
            "2014)."
        )
    if auto.penalty and not frame.rigid:
        sentences.append(
            "Curves were warped only if that model's log-likelihood exceeded that of equal timing "
            f"by {CLEAR_EVIDENCE:g}."
        )
    return " ".join(sentences)


def _kind_of_warp(summary: Summary, settings: Settings) -> str:
    marks = f"the landmarks {listed(settings.landmarks)} (Ramsay and Silverman, 2005)"
    if settings.warping == "landmarks":
        return f"Curves were aligned by monotone cubic warps through {marks}."
    scope = "one common template"
    if summary["n_templates"] > 1 and not settings.channels:
        unit = "site" if settings.templates == "site" else "region"
        unit = "shape of site" if summary.get("split_by_shape") else unit
        if "reference" in summary:
            unit = "response" if settings.templates == "common" else "region and response"
        scope = f"a template per {unit}"
    if settings.template or settings.reference:
        scope = f"the curve of {settings.reference}" if settings.reference else "a given template"
    elif settings.warping == "elastic":
        scope += f", the Karcher {settings.center}"
    if settings.warping == "shift":
        return f"Each curve was shifted, by least squares, to {scope} (Ramsay and Silverman, 2005)."
    held = f" Warps were held to pass through {marks}." if settings.landmarks else ""
    return (
        "Curves were aligned by elastic registration of their square-root velocity functions to "
        f"{scope} (Srivastava et al., 2011).{held}"
    )
