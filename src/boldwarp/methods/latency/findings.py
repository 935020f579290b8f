"""What the report says about a latency analysis."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.messages import listed
from boldwarp.data.result import Result
from boldwarp.methods.latency.names import MEAN, ZEROS, sites_noun, spoken
from boldwarp.methods.latency.settings import GroupSettings

_Z = 1.96
_MOST_NAMED = 3
_ODD_DELAY = 3.0  # seconds; no healthy brain as a whole is this far from the canonical response


def describe(result: Result, settings: GroupSettings) -> Result:
    """Return `result` with its findings, warnings and methods."""
    assert result.layout is not None
    noun, is_group = sites_noun(result.layout), "subjects" in result.tables
    findings = _group(result, noun, settings.alpha) if is_group else _scan(result, noun)
    methods = [
        *_fit_methods(result.summary),
        *(_group_methods(result, settings) if is_group else []),
    ]
    warnings = list(_warnings(result, noun))
    return replace(result, findings=list(findings), warnings=warnings, methods=" ".join(methods))


def stimulus(summary: dict[str, Any], condition: str) -> str:
    """Return what a site responds to, as a sentence has it."""
    if summary["reference"] == "events":
        return "the events" if condition in ("event", "events") else repr(condition)
    words = {"regressor": "the regressor", "signal": "the scan's shared slow signal"}
    own = words.get(summary["reference"]) or f"the {summary['period']:.3g} s cycle"
    return own + "".join(condition.partition("_")[1:]).replace("_", " in ", 1)


def _interval(row: Any, measure: str, sign: str = "+") -> str:
    value, reach = getattr(row, measure), _Z * getattr(row, f"{measure}_error")
    low, high = (
        getattr(row, f"{measure}_{end}", value + by)
        for end, by in (("lower", -reach), ("upper", reach))
    )
    return f"{value:{sign}.2f} s (95% interval {low:{sign}.2f} to {high:{sign}.2f})"


def _scan(result: Result, noun: str) -> Iterator[str]:
    summary, regions = result.summary, result.tables["regions"]
    for row in result.tables["conditions"].itertuples():
        cause = stimulus(summary, str(row.condition))
        if not row.responding:
            yield f"No response to {cause} stands out from the noise, so its timing cannot be told."
            continue
        negative = f", {row.negative:,} of them negatively" if row.negative else ""
        sentence = (
            f"{row.responding:,} of {summary['n_sites']:,} {noun} respond to {cause}{negative} "
            f"(false discovery rate {100 * summary['fdr']:g}%)."
        )
        if pd.notna(row.width):
            sentence += (
                f" On average the response to a brief event peaks after "
                f"{_interval(row, 'time_to_peak', '')} and is {row.width:.1f} s wide."
            )
        elif summary["reference"] == "regressor" and pd.notna(row.delay):
            sentence += f" On average they follow it by {_interval(row, 'delay')}."
        if pd.notna(row.delay):
            sentence += (
                f" Nine in ten delays lie between {row.delay_5th:+.2f} and {row.delay_95th:+.2f} "
                f"s, with a typical standard error of {row.median_error:.2f} s; positive is later "
                f"than {ZEROS[summary['reference']]}."
            )
        yield sentence
        yield from _extremes(regions[regions["condition"] == row.condition], cause)
    if "differences" in result.tables:
        for name, rows in result.tables["differences"].groupby("condition", sort=False):
            rows = rows.dropna(subset="delay")
            subject = f"The delay for {spoken(str(name))}"
            yield _regional_test(rows, rows["qvalue"] <= summary["fdr"], subject, "q", "qvalue")


def _extremes(regions: pd.DataFrame, cause: str) -> Iterator[str]:
    """The regions that are most surely early and late, if their intervals are apart."""
    known = regions.dropna(subset="delay")
    if len(known) > 1:
        ends = [known["delay"] + _Z * sign * known["delay_error"] for sign in (1, -1)]
        first, last = known.loc[ends[0].idxmin()], known.loc[ends[1].idxmax()]
        if ends[0].min() < ends[1].max():
            yield (
                f"For {cause}, {first['region']} is early, at {_interval(first, 'delay')}, and "
                f"{last['region']} is late, at {_interval(last, 'delay')}."
            )


def _regional_test(
    rows: pd.DataFrame, found: pd.Series, subject: str, symbol: str, column: str
) -> str:
    """A sentence on the regions in which a difference was found, or on how well it is known."""
    if rows.empty:
        return f"{subject} cannot be told: no region responds widely enough to both."

    def place(row: Any) -> str:
        where = "" if row.region == "all" else f" in {row.region}"
        return f"{_interval(row, 'delay')}{where}, {symbol} = {getattr(row, column):.2g}"

    if not found.any():
        best = next(rows.nsmallest(1, "delay_error").itertuples())
        return (
            f"{subject} cannot be told from zero in any region; at its most precise, it is "
            f"{place(best)}."
        )
    named = "; ".join(map(place, rows[found].nsmallest(_MOST_NAMED, column).itertuples()))
    more = found.sum() - _MOST_NAMED
    return f"{subject} is {named}" + (
        f"; and not zero in {more} more regions." if more > 0 else "."
    )


def _group(result: Result, noun: str, alpha: float) -> Iterator[str]:
    summary, regions = result.summary, result.tables["regions"]
    if result.tables["effects"].empty and regions.empty:
        yield (
            f"Too few of the {summary['n_subjects']} subjects respond in any one place to tell the "
            "group's timing."
        )
        return
    yield (
        f"In {summary['n_responding']:,} of {summary['n_sites']:,} {noun}, enough of the "
        f"{summary['n_subjects']} subjects respond to give a group delay. Positive is later than "
        f"{ZEROS[summary['reference']]}. P-values are corrected for all tests of the {noun}, or of "
        "the regions."
    )
    tested = result.tables["effects"].set_index(["condition", "effect"])
    for (condition, effect), rows in regions.groupby(["condition", "effect"], sort=False):
        name = str(condition)
        what = spoken(name) if name in summary["differences"] else stimulus(summary, name)
        subject = f"The mean delay for {what}"
        if effect != MEAN:
            change = (
                f"difference {spoken(str(effect))}"
                if "_minus_" in str(effect)
                else f"change per unit of {effect}"
            )
            subject = f"In the delay for {what}, the {change}"
        sentence = _regional_test(rows, rows["pvalue"] <= alpha, subject, "p", "pvalue")
        if noun != "sites" and (condition, effect) in tested.index:
            later, earlier, sites = tested.loc[
                (condition, effect), ["later", "earlier", "sites"]
            ].astype(int)
            sentence += (
                f" Tested one by one, it is above zero in {later:,} and below in {earlier:,} of "
                f"{sites:,} {noun}."
                if later or earlier
                else f" None of the {sites:,} {noun} tested shows it on its own."
            )
        yield sentence


def _warnings(result: Result, noun: str) -> Iterator[str]:
    summary, table = result.summary, result.tables.get("conditions", result.tables["regions"])
    if summary.get("left_out"):
        yield f"Left out: {listed(summary['left_out'])}."
    if summary["n_beyond_reach"] > summary["n_responding"] / 20:
        yield (
            f"{summary['n_beyond_reach']:,} responding {noun} have no delay, since theirs lies at "
            f"the limit of {summary['max_delay']:.3g} s. Raise `max_delay`."
        )
    if summary["reference"] == "events" and summary["n_responding"]:
        table = table[table["effect"] == MEAN] if "effect" in table else table
        table = table[table["condition"].isin(summary["conditions"])].dropna(subset="delay")
        if (
            len(table)
            and abs(usual := np.average(table["delay"], weights=table["delay_error"] ** -2))
            > _ODD_DELAY
        ):
            yield (
                f"The response as a whole is {abs(usual):.1f} s "
                f"{'later' if usual > 0 else 'earlier'} than a haemodynamic one. Check the TR, and "
                "that onsets count from the first volume."
            )
    if summary["reference"] == "period" and summary["period_found"]:
        yield (
            f"The scan repeats every {summary['period']:.3g} s, so sites were timed against that "
            "cycle. If it is a task, give its events or set `period`."
        )
    if "subjects" in result.tables:
        fits = result.tables["subjects"]
        if len(silent := fits["sample"][fits["n_responding"] == 0]):
            yield f"No response was found in {listed(silent)}, which therefore add nothing."
        if summary["n_subjects"] < 6:
            yield (
                f"With {summary['n_subjects']} subjects, no test can reach p = 0.05; that takes "
                "six. The maps show the group's mean only."
            )


def _fit_methods(summary: dict[str, Any]) -> Iterator[str]:
    """Yield the sentences of a methods section on one subject's fit."""
    canonical = {"spm": "SPM's", "glover": "Glover's"}[summary["hrf"]]
    reference = {
        "events": f"each condition's events, under {canonical} haemodynamic response, which "
        "could also stretch",
        "regressor": "the given regressor",
        "period": f"a response of period {summary['period'] or 0:.4g} s, learned from the data",
        "signal": "the signal below 0.15 Hz that the sites share, learned from the data",
    }[summary["reference"]]
    timing = ", at its own slice's times" if summary["slice_times"] else ""
    yield (
        f"Each time series was modelled as a scaled copy of {reference}, delayed by up to "
        f"{summary['max_delay']:.3g} s either way{timing}, with {summary['n_drifts']} cosine "
        "drifts and any regressors that preprocessing had removed. It was fitted by generalised "
        "least squares under a smooth noise spectrum, leaving out missing volumes."
    )
    if summary["spatial"]:
        yield (
            "Neighbours within a region were pooled by a second-order conditional autoregressive "
            "prior (Besag, 1974), with its strength chosen by Stein's risk estimate. Standard "
            "errors came from phase-randomised residuals, which keep the noise that neighbours "
            "share, and include the smoothing bias."
        )
    yield (
        "Responses were tested against the noise at neighbouring frequencies, allowing for the "
        f"search over delays, at a false discovery rate of {summary['fdr']:g} (Benjamini and "
        "Hochberg, 1995), adapted to the local share of responses (Li and Barber, 2019)."
    )


def _group_methods(result: Result, settings: GroupSettings) -> Iterator[str]:
    effects = ", ".join(map(spoken, result.summary["effects"]))
    yield (
        f"The delays of {result.summary['n_subjects']} subjects were combined wherever at least a "
        "third of them responded, by random-effects regression weighted by their standard errors "
        f"(DerSimonian and Laird, 1986), with the effects: {effects}. Family-wise error was held "
        f"at {settings.alpha:g} by the largest statistic (Nichols and Holmes, 2002) over "
        f"{settings.permutations:,} sign flips of the residuals (Freedman and Lane, 1983)."
    )
