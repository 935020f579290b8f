"""The stated size limits. They sit above real studies, and stop a slip from running for days."""

from boldwarp._utils.errors import InputError

LIMITS = {
    "points per curve": 100_000,
    "sites": 2_000_000,
    "samples": 1_000_000,
    "values": 2_000_000_000,
    "table cells": 100_000_000,
    "gaps in a table": 100_000_000,
    "grid voxels": 100_000_000,
    "graph nodes": 2_000_000,
    "graph edges": 20_000_000,
    "curves in one posterior": 20_000,
    "mesh vertices": 400_000,
    "tuning grid points": 1_000_000,
    "resamples": 10_000_000,
    "components in a covariance test": 128,
    "frames for the unbinned epidemic max": 2_000,
    "pairs of curves": 100_000_000,
    "neighbouring curves to compare": 3_000,
    "samples to classify": 10_000,
    "curves to regress on": 10_000,
    "simulated values": 2_000_000_000,
    "values in one simulated part": 200_000_000,
    "simulated parts": 10_000,
    "bytes in a study file": 1_000_000,
    "values in a study file": 100_000,
    "levels of nesting": 20,
    "spatial weights": 500_000_000,
}


def check_limit(what: str, size: int, where: str) -> None:
    """Refuse `size` if it passes the limit on `what`; `where` names the file or argument."""
    if size > LIMITS[what]:
        raise InputError(
            f"{where}: {size:,} {what} is past the limit of {LIMITS[what]:,}; "
            "use fewer, or split the job."
        )
