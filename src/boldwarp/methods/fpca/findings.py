"""The sentences of `method: fpca`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boldwarp.data.result import Result
from boldwarp.methods.fpca.settings import Settings

_VARIATION = {"joint": "amplitude and phase together", "amplitude": "amplitude", "phase": "phase"}


def describe(result: Result, settings: Settings) -> Result:
    """Return `result` with its findings, warnings and methods."""
    return replace(
        result,
        findings=list(_findings(result, settings)),
        warnings=list(_warnings(result, settings)),
        methods=_methods(result, settings),
    )


def _findings(result: Result, settings: Settings) -> Iterator[str]:
    summary, shares = result.summary, result.tables["variance"]["share"]
    kind, n = summary["kind"], summary["n_observations"]
    if kind == "elastic" and settings.variation == "phase" and not summary["warped"]:
        yield f"Cannot tell how the {n:,} curves vary in phase: no timing stood out from the noise."
        return
    noun = "curves" if kind in ("ordinary", "elastic") else "images"
    what = f"variance in {_VARIATION[settings.variation]}" if kind == "elastic" else "variance"
    each = ", ".join(f"{share:.1%}" for share in shares[:10]) + ", ..." * (len(shares) > 10)
    yield (
        f"The leading {kind} components of {n:,} {noun} explain {shares.sum():.1%} of the "
        f"{what} ({each})."
    )
    if summary.get("sparse"):
        arrays = result.arrays
        points = np.median(arrays["observed"].count("time"))
        reach = np.median(arrays["upper"] - arrays["fitted"])
        yield (
            f"A typical curve has {points:g} points, measured with an error of standard deviation "
            f"{summary['noise_sd']:.3g}; the shares leave that error out. Each curve is estimated "
            f"at all times, typically to within ±{reach:.3g} (95% band)."
        )


def _warnings(result: Result, settings: Settings) -> Iterator[str]:
    summary, first = result.summary, result.tables["variance"]["share"].iloc[0]
    kind = summary["kind"]
    if summary.get("first_is_level", 0) > 0.99 and first > 0.5:
        yield (
            f"Component 1 ({first:.1%}) is nearly the same at all times: it is the curves' "
            "baselines, not their shapes. To study the shapes, as for raw voxel series, set the "
            "dataset's `scale: percent` or `scale: zscore`."
        )
    if summary["n_missing"] and kind != "surface" and not summary.get("sparse"):
        filling = "their voxel's mean" if kind == "separable" else "their expected values"
        yield (
            f"{summary['n_missing']:,} missing values ({summary['missing_share']:.1%}) were set "
            f"to {filling}, which vary less than real ones."
        )
    if kind == "elastic" and settings.variation != "phase" and not summary["warped"]:
        yield "No timing stood out from the noise, so nothing was warped: all of this is amplitude."
    if kind == "surface":
        if unused := np.isnan(result.maps["components"][0]).sum():
            yield f"{unused:,} vertices were left out, being constant or on no triangle with area."
        for k in summary["smoothest"]:
            yield f"Component {k} took the most smoothing: it is near flat, or noise."


def _methods(result: Result, settings: Settings) -> str:
    kind = result.summary["kind"]
    if kind == "elastic":
        shared = " The sites of a sample shared one warp." * ("site" in result.arrays.coords)
        return (
            f"The curves were registered elastically.{shared} Amplitude was represented by the "
            "aligned curves' square-root velocity functions and levels, and phase by the warps' "
            "tangent vectors at their Karcher mean. Principal components were computed for "
            f"{_VARIATION[settings.variation]} (Tucker et al., 2013; Lee and Jung, 2017)."
        )
    if kind == "separable":
        return (
            "Separable principal components were products of the eigenvectors of the images' "
            "covariance along each axis (Aston and Kirch, 2012). Those of most variance were kept."
        )
    if kind == "surface":
        by = "5-fold" if settings.selection == "kfold" else "generalised"
        return (
            "Smooth-manifold principal components (Lila et al., 2016) were estimated in turn with "
            f"linear finite elements on {result.summary['n_vertices']:,} vertices and a "
            f"Laplace-Beltrami penalty, whose weight was chosen from nine values by {by} "
            "cross-validation, and then orthonormalised."
        )
    if result.summary["sparse"]:
        return (
            "The mean and covariance were penalised splines, fitted to the observed points by "
            "variational EM. Components were the covariance's eigenfunctions; scores, curves and "
            "pointwise bands were conditional on each curve's points (Yao et al., 2005)."
        )
    return (
        "Functional principal components were the eigenfunctions of the curves' sample covariance, "
        "with trapezoidal quadrature (Ramsay and Silverman, 2005)."
    )
