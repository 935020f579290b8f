"""What the report says about the study of graphs."""

from dataclasses import replace

from boldwarp.data.result import Result
from boldwarp.methods.bayes.findings import LINEAGE
from boldwarp.paper.graph_study.settings import Settings


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its sentences."""
    fits, means = result.tables["fits"], result.tables["priors"]
    learned = means[means["rho"] == "learned"]
    stalled = int((~fits["converged"]).sum())
    methods = (
        f"{settings.replicates} lattices of side {settings.side} were simulated with "
        f"noise sd {settings.noise:g} and warps correlated over {settings.length:g} "
        f"cells. Each was registered under every graph and rho, with one chain. {LINEAGE}"
    )
    findings = [
        f"Graph {row.graph!r}: rho is learned as {row.mean_rho:.2f}, warp error is "
        f"{row.error_ratio:.2f} (standard error {row.error_ratio_se:.2f}) of the independent "
        f"prior's, and 95% bands cover {row.coverage:.0%}."
        for row in learned.itertuples()
    ]
    warnings = [f"{stalled} of {len(fits)} fits did NOT converge."] if stalled else []
    return replace(result, findings=findings, warnings=warnings, methods=methods)
