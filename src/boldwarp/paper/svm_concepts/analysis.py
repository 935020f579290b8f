"""The numbers behind the dissertation's explanatory Figures 2.1 and 2.4."""

import numpy as np
import xarray as xr
from sklearn.svm import SVC

from boldwarp.data.result import Result
from boldwarp.paper.svm_concepts.settings import Settings
from boldwarp.stats.design import double_gamma


def analyse(_: None, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return the haemodynamic response, and the widest margin between two clouds of points."""
    seconds, side = np.linspace(0, 30, 301), np.arange(40) % 2
    response = double_gamma(seconds)
    peak, trough = seconds[[response.argmax(), response.argmin()]]
    points = np.random.default_rng(seed).random((side.size, 2)) + np.outer(side, [1.1, 0.45])
    svm = SVC(C=1e6, kernel="linear").fit(points, side)
    arrays = {
        "response": ("seconds", response),
        "points": (("point", "axis"), points),
        "side": ("point", side),
        "supports": ("support", svm.support_),
        "line": ("term", np.r_[svm.coef_[0], svm.intercept_]),
    }
    return Result(
        summary={"peak_seconds": peak, "trough_seconds": trough},
        arrays=xr.Dataset(arrays, {"seconds": seconds}),
    )
