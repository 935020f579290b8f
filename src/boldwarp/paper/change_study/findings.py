"""What the report says about the size and the power of the change tests."""

from dataclasses import replace

import pandas as pd

from boldwarp.data.result import Result
from boldwarp.paper.change_study.analysis import RESAMPLES
from boldwarp.paper.change_study.settings import Settings

_METHODS = {
    "size": "Each data set is 200 volumes of 10 x 10 x 10 voxels with no change: a separable field "
    "(correlation 0.6 per voxel step) plus eight networks, all following the stated law in time. "
    "Its 8, 27 or 64 separable or ordinary scores were tested for an epidemic change at 5%.",
    "power": "Each data set is n independent Brownian motions on 50 points. From the middle on, "
    "their covariance s(t, u) = min(t, u) is multiplied by 1 + δ, so δ is its largest change. "
    "They were tested for at most one change in the covariance. The talk does not give its own "
    "process, so the two tables are not expected to agree.",
}


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its sentences."""
    rates, count = result.tables["rates"], result.summary["replicates"]
    findings = _size_findings(rates, count) if settings.table == "size" else _power_findings(rates)
    calibration = f"Calibration: {settings.calibration}, {RESAMPLES} resamples."
    return replace(result, findings=findings, methods=f"{_METHODS[settings.table]} {calibration}")


def _size_findings(rates: pd.DataFrame, count: int) -> list[str]:
    worst = rates.loc[rates.groupby("test", sort=False)["rate"].idxmax()]
    return [
        f"At a nominal 5%, the {row.test} test rejected at most {row.rate:.1%} of {count:,} "
        f"data sets (standard error {row.standard_error:.1%}), with {row.noise} noise."
        for row in worst.itertuples()
    ]


def _power_findings(rates: pd.DataFrame) -> list[str]:
    shown = rates[(rates["alpha"] == 0.05) & (rates["n"] == 200)]
    pairs = ", ".join(f"{row.rate:.0%} at δ = {row.delta:g}" for row in shown.itertuples())
    return [f"With 200 curves and a level of 5%, the covariance test rejected {pairs}."]
