"""Why curves are aligned through their SRVFs, and how a template is centred.

These are the computable versions of the dissertation's Figures 2.2 and 2.3, which follow
Srivastava and Klassen (2016).
"""

import numpy as np
import pandas as pd

from boldwarp._utils.validation import Floats
from boldwarp.data.result import Result
from boldwarp.geometry.interpolation import trapezoid_weights
from boldwarp.geometry.srvfs import inverse_srvf, srvf
from boldwarp.geometry.warps import fisher_rao_distance, karcher_mean_warp, random_warps
from boldwarp.paper.registration_illustrations.settings import Settings
from boldwarp.registration.karcher import karcher_template

SECOND_PEAK = (0.7, 0.9)
# The share of time left to the second peak, from all that it has to almost none.
WIDTHS = (0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002)
SHOWN_WIDTH = 0.01


def analyse(_: None, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return the pinching and centring examples, the second with random curves."""
    pinched, distances = _pinching()
    templates, warps, before, after = _centring(settings.curves, seed)
    first, last = distances.iloc[0], distances.iloc[-1]
    return Result(
        summary={
            "plain_distance": {"unwarped": first["plain"], "pinched": last["plain"]},
            "srvf_distance": {"unwarped": first["srvf"], "pinched": last["srvf"]},
            "mean_warp_distance": {"uncentered": before, "centered": after},
        },
        tables={
            "pinching": pinched,
            "pinching_distances": distances,
            "centering": templates,
            "centering_warps": warps,
        },
    )


def _peak(time: Floats, start: float, stop: float) -> Floats:
    return np.sin(np.pi * np.clip((time - start) / (stop - start), 0, 1)) ** 2


def _two_peaks(time: Floats) -> Floats:
    return 4 * _peak(time, 0.1, 0.5) + 3 * _peak(time, *SECOND_PEAK)


def _pinching() -> tuple[pd.DataFrame, pd.DataFrame]:
    time = np.linspace(0.0, 1.0, 20_001)  # fine enough for the narrowest pinch
    one_peak, middle = 4 * _peak(time, 0.1, 0.5), np.mean(SECOND_PEAK)

    def pinch(width: float) -> Floats:
        knots = [0, 0.6, middle - width / 2, middle + width / 2, 1]
        return np.interp(time, knots, [0, 0.6, *SECOND_PEAK, 1])

    def norm(values: Floats) -> float:
        return float(np.sqrt(values**2 @ trapezoid_weights(time)))

    pinched = {width: _two_peaks(pinch(width)) for width in WIDTHS}
    distances = pd.DataFrame(
        {"width": width, "plain": norm(x - one_peak), "srvf": norm(srvf(x) - srvf(one_peak))}
        for width, x in pinched.items()
    )
    curves = {"time": time, "one_peak": one_peak, "two_peaks": _two_peaks(time)}
    curves |= {"pinched": pinched[SHOWN_WIDTH], "warp": pinch(SHOWN_WIDTH)}
    return pd.DataFrame(curves)[::20].reset_index(drop=True), distances


def _centring(n_curves: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, float, float]:
    time = np.linspace(0.0, 1.0, 201)
    clocks = random_warps(n_curves, time, 0.15, random_state=seed)
    curves = np.sin(3 * np.pi * clocks) * (1 + clocks)
    q = srvf(curves)
    # Starting from the curve with the oddest timing shows that any start leads to the same centre.
    fit = karcher_template(q, start=q[fisher_rao_distance(clocks).argmax()])
    stages = {"uncentered": (fit.reference, fit.uncentered), "centered": (fit.template, fit.warps)}
    templates = pd.DataFrame({"time": time})
    for stage, (template, warps) in stages.items():
        templates[f"{stage}_template"] = inverse_srvf(template)
        templates[f"{stage}_mean_warp"] = karcher_mean_warp(warps)
    each = pd.DataFrame(
        {
            "curve": np.repeat(np.arange(1, n_curves + 1), len(time)),
            "time": np.tile(time, n_curves),
            "value": curves.ravel(),
            **{f"{stage}_warp": warps.ravel() for stage, (_, warps) in stages.items()},
        }
    )
    before, after = (float(fisher_rao_distance(templates[f"{s}_mean_warp"])) for s in stages)
    return templates, each, before, after
