"""What the report says about the comparison of priors."""

from dataclasses import replace

from boldwarp.data.result import Result
from boldwarp.methods.bayes.findings import LINEAGE, verdict
from boldwarp.paper.prior_study.settings import Settings


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its sentences."""
    assert result.layout is not None
    summary = result.summary
    methods = (
        f"{result.arrays.sizes['curve']} curves were registered by the dissertation's Model 1 "
        "(independent priors) and Model 2 (CAR prior, rho = 0.9), and by the default model "
        f"with independent and CAR priors, each in {settings.chains} chains. {LINEAGE}"
    )
    findings = [
        f"{name}: the warps' root mean square shift is {found['shift']:.3g}, in the units of "
        f"{result.layout.time_label}; Sync is {found['sync']:.3f} and R-hat "
        f"{found['max_rhat']:.2f}."
        for name, found in summary.items()
    ]
    warnings = [
        f"{name}: {verdict(found, name if name.startswith('model') else 'default')}"
        for name, found in summary.items()
        if not found["converged"]
    ]
    return replace(result, findings=findings, warnings=warnings, methods=methods)
