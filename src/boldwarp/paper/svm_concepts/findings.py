"""The one finding of the dissertation's explanatory figures."""

from dataclasses import replace

from boldwarp.data.result import Result
from boldwarp.paper.svm_concepts.settings import Settings


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its finding."""
    peak, trough = result.summary["peak_seconds"], result.summary["trough_seconds"]
    finding = f"The response peaks after {peak:.1f} s, and is lowest after {trough:.1f} s."
    return replace(result, findings=[finding])
