"""What the report says about a registration."""

from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.messages import listed
from boldwarp.data.dataset import Dataset
from boldwarp.registration.matching import FALSE_DISCOVERY_RATE
from boldwarp.registration.options import Options
from boldwarp.registration.tuning import CLEAR_EVIDENCE, Auto

Summary = dict[str, Any]


def findings(summary: Summary, dataset: Dataset, scan: bool) -> list[str]:
    """Return the results in plain sentences."""
    if not summary["has_signal"]:
        return ["The curves share no signal that stands out from noise, so none was warped."]
    sentences = []
    if scan:
        sentences.append(
            f"{summary['n_curves_used']:,} of {summary['n_curves']:,} time series follow a "
            f"shared response (false discovery rate {FALSE_DISCOVERY_RATE:.0%}). The others "
            "were not warped, and have no delay."
        )
    if not np.isfinite(summary["penalty"]):
        rest = "so none was warped" if summary["gain"] == 0 else "so each shifts only as a whole"
        sentences.append(
            f"No elastic difference in the curves' timing stands out from noise, {rest}."
        )
    if summary["gain"] != 0:
        sentences += [
            f"Alignment took the mean correlation between curves from "
            f"{summary['correlation_before']:.3f} to {summary['correlation_after']:.3f}. Timing "
            f"accounts for {summary['phase_share']:.0%} of their variance, and amplitude and noise "
            f"for {summary['amplitude_share']:.0%}.",
        ]
    if (delays := summary["delay_percentiles_5_95"]) and any(delays):
        unit = "seconds" if scan else f"in units of {dataset.time_label}"
        sentences.append(
            f"Nine in ten delays lie between {delays[0]:+.3g} and {delays[1]:+.3g} ({unit}; "
            "positive is later than the template)."
        )
    return sentences


def warnings(
    summary: Summary, groups: pd.DataFrame, dataset: Dataset, scan: bool, several: bool
) -> list[str]:
    """Return what a reader must not miss; `several` if a region held several responses."""
    sentences = []
    if several:
        sentences.append(
            "The scan holds several distinct responses, which need not all come from a task. Each "
            "has its own template, so compare delays only within one value of the response map. "
            "Set `period` to map the response to one repeating stimulus."
        )
    if summary["gain"] != 0 and not summary["beats_noise"]:
        sentences.append(
            "The alignment gained no more than it does on noise. Do not read the "
            "aligned curves' agreement as evidence that their timing differs."
        )
    if summary["has_signal"] and len(silent := groups["group"][~groups["has_signal"]]):
        sentences.append(
            f"No shared signal was found in {listed(silent)}; nothing there is warped."
        )
    if len(alone := groups["group"][groups["curves"] == 1]):
        sentences.append(f"{listed(alone)}: a single curve is its own template, and is not warped.")
    if summary["n_missing"]:
        gaps = np.isnan(dataset.curves)
        samples, sites = np.nonzero(gaps.any(axis=-1) & ~gaps.all(axis=-1))
        by_site = not scan and len(dataset.sites) > 1
        names = (
            dataset.sites["site"].iloc[sites]
            if by_site
            else dataset.samples["sample"].iloc[samples]
        )
        sentences.append(
            f"{summary['n_missing']:,} values are missing, in {listed(names.unique())}. Warps rest "
            "on the observed values, and the gaps stay empty in the aligned curves."
        )
    return sentences


def methods(summary: Summary, options: Options, auto: Auto, templates: str, scan: bool) -> str:
    """Return a paragraph for a paper's methods section."""
    scope = "one common template"
    if summary["n_templates"] > 1:
        units = {"common": "response", "region": "region and response" if scan else "region"}
        scope = f"a template per {units.get(templates, templates)}"
    sentences = [
        f"Curves were aligned by elastic registration of their square-root velocity functions to "
        f"{scope}, the Karcher {options.center} (Srivastava et al., 2011)."
    ]
    if scan:
        sentences.append(
            "Only time series that correlated with a coherent response were aligned (AR(1) "
            f"noise; false discovery rate {FALSE_DISCOVERY_RATE:g}; Benjamini and Hochberg, 1995). "
            "A delay is the warp's displacement, averaged with the template's squared slope as "
            "weight, plus any remaining lag of greatest correlation with the template."
        )
    if options.period:
        sentences.append(
            f"Each was first folded into one cycle of length {options.period:g} and shifted "
            "circularly."
        )
    if options.max_shift is not None:
        sentences.append(f"Time was moved by at most {options.max_shift:g}{' s' if scan else ''}.")
    if np.isfinite(summary["penalty"]):
        dof = summary["smoothing"]
        source = f"splines with {dof:.0f} degrees of freedom" if dof > 0 else "the raw curves"
        pooled = " (medians over templates)" if summary["n_templates"] > 1 else ""
        sentences.append(
            f"Warps were estimated from {source}, with a penalty of "
            f"{summary['penalty']:.2g}{pooled}."
        )
    if any(auto):
        chosen = "penalty was" if auto.penalty else "smoothing was"
        chosen = "smoothing and penalty were" if all(auto) else chosen
        sentences.append(
            f"The {chosen} chosen for the least expected error in the warps, under a mixed model "
            "of random warps and stationary noise with a smooth spectrum (after Raket et al., "
            "2014)."
        )
    if auto.penalty:
        sentences.append(
            "Curves were warped only if that model's log-likelihood exceeded that of equal timing "
            f"by {CLEAR_EVIDENCE:g}."
        )
    return " ".join(sentences)
