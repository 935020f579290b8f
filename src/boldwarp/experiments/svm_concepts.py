"""The numbers behind the explanatory figures of the dissertation's chapter 2."""

import numpy as np
import xarray as xr
from sklearn.svm import SVC

from boldwarp.design import double_gamma
from boldwarp.registration.karcher import karcher_template
from boldwarp.results import Result
from boldwarp.srvfs import inverse_srvf, srvf
from boldwarp.warps import apply_warps, random_warps

_PINCHED_TO = 0.02  # the share of the time that the pinching warp leaves to the second peak


def illustrate(seed: int) -> Result:
    """Return the haemodynamic response, the pinching effect, a template and a widest margin."""
    seconds, time = np.linspace(0, 30, 301), np.linspace(0, 1, 201)
    first = 4 * np.sin(np.pi * np.minimum(time / 0.6, 1)) ** 2
    second = first + 2.5 * np.sin(np.pi * np.maximum(time - 0.6, 0) / 0.4) ** 2
    pinch = np.interp(time, [0, 0.6, 0.6 + _PINCHED_TO, 1], [0, 0.6, 1, 1])
    pinched = apply_warps(second, pinch)
    before, after = (float(np.sqrt(np.mean((first - f) ** 2))) for f in (second, pinched))

    rng = np.random.default_rng(seed)
    sample = apply_warps(second, random_warps(10, time, 0.2, random_state=rng))
    sample *= rng.normal(1, 0.08, (len(sample), 1))
    fit = karcher_template(srvf(sample))

    side = np.arange(40) % 2
    points = rng.uniform(0, 1, (side.size, 2)) + 1.1 * side[:, None] * [1.0, 0.4]
    svm = SVC(C=1e6, kernel="linear").fit(points, side)
    arrays = {
        "response": ("seconds", double_gamma(seconds)),
        "pair": (("stage", "time"), [first, second, pinched]),
        "pinch": ("time", pinch),
        "sample": (("curve", "time"), sample),
        "aligned": (("curve", "time"), apply_warps(sample, fit.warps)),
        "warps": (("curve", "time"), fit.warps),
        "templates": (("centred", "time"), inverse_srvf([fit.reference, fit.template])),
        "points": (("point", "axis"), points),
        "side": ("point", side),
        "supports": ("support", svm.support_),
        "line": ("term", np.r_[svm.coef_[0], svm.intercept_]),
    }
    return Result(
        findings=[
            f"Squeezing an unmatched peak into {_PINCHED_TO:.0%} of the time cuts the L2 distance "
            f"between two curves from {before:.2f} to {after:.2f}, though their shapes differ."
        ],
        summary={"distance": before, "pinched_distance": after},
        arrays=xr.Dataset(arrays, {"seconds": seconds, "time": time}),
    )
