"""What the report says about the responses of a registered scan."""

from typing import Any

import numpy as np

from boldwarp._utils.messages import listed
from boldwarp.data.result import Result
from boldwarp.methods.latency.names import ZEROS


def _followed(summary: dict[str, Any]) -> str:
    names = summary["responses"]
    return {
        "events": "the events" + f" ({listed(names)})" * (len(names) > 1),
        "period": "the " + " or the ".join(names),
        "signal": "the slow signal that they share",
    }[summary["reference"]]


def findings(result: Result) -> list[str]:
    """Return how many curves respond, and how late."""
    summary = result.summary
    if not summary["has_signal"]:
        return [f"No time series clearly follows {_followed(summary)}, so none was warped."]
    low, high = summary["delay_percentiles_5_95"]
    return [
        f"{summary['n_curves_used']:,} of {summary['n_curves']:,} time series follow "
        f"{_followed(summary)} (false discovery rate 5%). The others were not warped, and have no "
        "delay.",
        f"Nine in ten delays lie between {low:+.2f} and {high:+.2f} s, with a typical standard "
        f"error of {np.nanmedian(result.maps['delay_error']):.2f} s. In every region, positive is "
        f"later than {ZEROS[summary['reference']]}.",
    ]


def warnings(summary: dict[str, Any]) -> list[str]:
    """Return what a reader of the delay map must not miss."""
    if summary["unused_events"]:
        return [f"The events were not used. {summary['unused_events']}"]
    if len(summary["responses"]) < 2 or not summary["has_signal"]:
        return []
    if summary["reference"] == "events":
        return [
            "Each site's delay is for the condition that it follows most clearly; the response map "
            "says which. `method: latency` maps every condition."
        ]
    return [
        "The scan holds several distinct responses. Each has its own zero, so compare delays only "
        "within one value of the response map. Set `period` to map one repeating stimulus."
    ]


def methods(summary: dict[str, Any]) -> str:
    """Return the sentences of a methods section on how responses were found."""
    return (
        f"Only time series that followed {_followed(summary)} were aligned, at a false discovery "
        "rate of 0.05 (Benjamini and Hochberg, 1995; Li and Barber, 2019). Their delays were "
        "fitted by generalised least squares under a smooth noise spectrum, with any neighbours "
        "in a region pooled by a conditional autoregressive prior (Besag, 1974), and were taken "
        "out first."
    )
