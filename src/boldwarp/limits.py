"""The stated size limits. They sit above real studies, and stop a slip from running for days."""

from boldwarp.errors import InputError

LIMITS = {
    "points per curve": 100_000,
    "sites": 2_000_000,
    "samples": 1_000_000,
    "graph nodes": 200_000,
    "mesh vertices": 400_000,
    "tuning grid points": 1_000_000,
    "resamples": 10_000_000,
    "simulated values": 2_000_000_000,
    "spatial weights": 500_000_000,
}


def check_limit(what: str, size: int, where: str) -> None:
    """Refuse `size` if it passes the limit on `what`; `where` names the file or argument."""
    if size > LIMITS[what]:
        raise InputError(
            f"{where}: {size:,} {what} is past the limit of {LIMITS[what]:,}; "
            "use fewer, or split the job."
        )
