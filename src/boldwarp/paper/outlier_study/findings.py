"""What the report says about the outlier study."""

from dataclasses import replace

from boldwarp.data.result import Result
from boldwarp.methods.bayes.findings import LINEAGE
from boldwarp.paper.outlier_study.settings import Settings


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its sentences."""
    summary = result.summary
    findings = [
        f"{name}: d_overfit is {found['d_overfit']:.4f} (standard error "
        f"{found['d_overfit_se']:.4f}), Sync on the ten sines is at most "
        f"{found['sync_sines_max']:.3f}, and "
        f"{found['converged']:.0%} of {settings.replicates} fits converged."
        for name, found in summary.items()
    ]
    for name, group in result.tables["chain_lengths"].groupby("fit"):
        steps = ", ".join(f"{row.d_overfit:.3f} at {row.sweeps:,}" for row in group.itertuples())
        findings.append(f"{name} on the first data set: d_overfit is {steps} iterations.")
    stalled = [name for name in summary if summary[name]["converged"] < 1]
    warnings = [f"Chains did NOT converge for {', '.join(stalled)}."] if stalled else []
    methods = (
        f"Ten sine waves under random warps, and sin(10 pi t), were sampled at "
        f"{settings.points} points and given a hub-and-ring graph. model1 and model2 "
        "are the dissertation's, with 10,000 iterations; srvf and function are the default "
        "model's likelihoods. d_overfit is the Fisher-Rao distance of the outlier's posterior "
        f"mean warp from the identity. {LINEAGE}"
    )
    return replace(result, findings=findings, warnings=warnings, methods=methods)
