"""What the report says about the illustrations."""

from dataclasses import replace

from boldwarp.data.result import Result
from boldwarp.paper.registration_illustrations.settings import Settings


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its sentences."""
    first, last = (result.tables["pinching_distances"].iloc[row] for row in (0, -1))
    before, after = result.summary["mean_warp_distance"].values()
    findings = [
        f"Pinching an unmatched peak takes the plain distance between two curves from "
        f"{first['plain']:.2f} to {last['plain']:.2f}, while the distance between their SRVFs "
        f"goes from {first['srvf']:.2f} to {last['srvf']:.2f}.",
        f"Centring moves the Karcher mean of the warps from {before:.2g} to {after:.1g} "
        "radians from the identity.",
    ]
    return replace(result, findings=findings)
