"""What the report says about a Bayesian registration."""

from dataclasses import replace
from typing import Any

import numpy as np

from boldwarp._utils.messages import listed
from boldwarp.data.result import Result
from boldwarp.methods.bayes.settings import Settings

LINEAGE = "The models extend Lu, Herbei and Kurtek (2017) by a CAR prior (Besag, 1974)."


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its findings, warnings and methods."""
    assert result.layout is not None
    curves, summary = result.tables["curves"].dropna(subset="delay"), result.summary
    unit = result.layout.time_unit or f"(in {result.layout.time_label})"
    certain = int(((curves["delay_lower"] > 0) | (curves["delay_upper"] < 0)).sum())
    first, last = (
        f"{str(row.iloc[0])!r} at {row['delay']:+.3g} {unit} (95% interval "
        f"{row['delay_lower']:+.3g} to {row['delay_upper']:+.3g})"
        for row in (curves.loc[curves["delay"].idxmin()], curves.loc[curves["delay"].idxmax()])
    )
    findings = [
        f"{certain:,} of {len(curves):,} curves are earlier or later than the template, by their "
        "95% credible intervals."
        if certain
        else f"Cannot tell whether any of the {len(curves):,} curves is earlier or later than the "
        "template: every 95% credible interval holds zero.",
        f"The earliest is {first}, and the latest {last}.",
    ]
    if summary["converged"]:
        findings.append(verdict(summary, settings.model))
    warnings, methods = _warnings(result, settings), _methods(summary, settings)
    return replace(result, findings=findings, warnings=warnings, methods=methods)


def verdict(summary: dict[str, Any], model: str) -> str:
    """Return a sentence on whether the chains of a fit can be trusted."""
    figures = (
        f"the largest R-hat is {summary['max_rhat']:.3f} and the smallest effective sample size "
        f"{summary['min_ess']:.0f}, after up to {np.max(summary['sweeps']):,} sweeps a chain"
    )
    if summary["converged"]:
        return f"The chains converged: {figures}."
    fix = "Raise max_sweeps, or lower typical_shift."
    if model != "default":
        fix = "The dissertation's sampler mixes slowly; the default model is the one to trust."
    return f"The chains did NOT converge: {figures}. {fix}"


def _warnings(result: Result, settings: Settings) -> list[str]:
    summary, curves = result.summary, result.tables["curves"]
    warnings = [] if summary["converged"] else [verdict(summary, settings.model)]
    if settings.likelihood == "srvf" or settings.model != "default":
        warnings.append("The SRVF likelihood is a loss, so its bands are not calibrated.")
    if summary.get("coarsened", 1) < 1:
        warnings.append(
            "The curves can be aligned in more than one way, so the likelihood was tempered by a "
            f"further factor of {summary['coarsened']:.2g}. The bands span those ways."
        )
    if (constant := curves.iloc[:, 0][curves["delay"].isna()]).size:
        warnings.append(f"Constant or empty, and so left as they are: {listed(constant)}.")
    if (gaps := np.isnan(result.arrays["curves"].values[curves["delay"].notna()])).any():
        warnings.append(
            f"{gaps.sum():,} values in {gaps.any(axis=1).sum():,} curves are missing; the warps "
            "rest on the observed ones."
        )
    if settings.max_distance is not None and not summary["n_edges"]:
        warnings.append("No two sites are within max_distance, so the priors are independent.")
    return warnings


def _methods(summary: dict[str, Any], settings: Settings) -> str:
    prior, size = "independent Gaussian priors", summary["n_basis"]
    if summary["n_edges"]:
        rho = 0.9 if settings.rho is None and settings.model != "default" else settings.rho
        prior = (
            "a conditional autoregressive prior (Besag, 1974) on a graph of "
            f"{summary['n_edges']:,} edges ({summary['graph']}), with rho "
            f"{'learned' if rho is None else f'fixed at {rho:g}'}"
        )
    if settings.model == "default":
        shift, data, own = " and a plain shift", "curve", "gain, offset and AR(1) noise"
        if "shared_noise" in summary:
            own += f", {summary['shared_noise']:.0%} of which came from a factor that all shared"
        if settings.likelihood == "srvf":
            shift, data, own = "", "smoothed curve's SRVF", "error variance"
        model = (
            f"{size} cosine coefficients{shift}, with {prior}. Each {data} was a warped spline "
            f"template with its own {own}, and the likelihood was raised to the power "
            f"{summary['power']:.2f}. Warps were updated by Hamiltonian Monte Carlo"
        )
    else:
        model = (
            f"{size} Fourier coefficients with {prior}, and sigma_g = 4. The warped SRVFs had one "
            f"error variance. Updates were Z-mixture pCN steps of sizes {summary['betas']}"
        )
    return (
        f"{summary['n_curves']:,} curves were registered by a Bayesian model after Lu, Herbei and "
        f"Kurtek (2017). Each warp had {model}, in {settings.chains} chains of up to "
        f"{max(summary['sweeps']):,} sweeps. Each kept draw was centred on its mean warp. A delay "
        "is the mean of warp(t) - t, weighted by the template's squared slope. The largest "
        f"rank-normalised R-hat was {summary['max_rhat']:.3f} and the smallest bulk effective "
        f"sample size {summary['min_ess']:.0f} (Vehtari et al., 2021)."
    )
