"""`method: fpca`: principal components of a dataset's curves, or of its images."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset, Surface, Volume
from boldwarp.data.result import Result
from boldwarp.fpca.elastic import ElasticFPCA
from boldwarp.fpca.frames import box_mask
from boldwarp.fpca.ordinary import FPCA
from boldwarp.fpca.separable import SeparableFPCA
from boldwarp.fpca.surface import SurfaceFPCA
from boldwarp.geometry.interpolation import fill_gaps
from boldwarp.methods.fpca.checks import chosen_kind, problems
from boldwarp.methods.fpca.observations import curve_rows, image_rows
from boldwarp.methods.fpca.observations import join as join  # the engine joins parts with it
from boldwarp.methods.fpca.settings import Settings
from boldwarp.methods.references import cited

_VARIATION = {"joint": "amplitude and phase together", "amplitude": "amplitude", "phase": "phase"}
# A mode is shown at these multiples of its scores' standard deviation.
_STEPS = np.array([-2.0, -1.0, 0.0, 1.0, 2.0])

# The scores, their shares of the variance, and whatever else is particular to a kind.
Fit = tuple[Floats, Floats, Result]


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return the components, their scores and the variance that they explain."""
    if faults := list(problems(dataset, settings)):
        raise InputError("\n".join(faults))
    kind = chosen_kind(dataset, settings)
    of_curves = kind in ("ordinary", "elastic")
    rows, index = curve_rows(dataset) if of_curves else image_rows(dataset)
    noun, wanted = "curves" if of_curves else "images", settings.components
    if len(rows) <= wanted:
        raise InputError(f"components: {wanted} needs more than the {len(rows)} {noun} there are.")
    fit = {"ordinary": _ordinary, "elastic": _elastic, "separable": _separable, "surface": _surface}
    scores, shares, result = fit[kind](rows, dataset, settings, n_jobs)

    columns = {f"component_{k}": column for k, column in enumerate(scores.T, 1)}
    variance = {"variance": scores.var(axis=0, ddof=1), "share": shares, "total": shares.cumsum()}
    tables = {
        "variance": pd.DataFrame({"component": np.arange(len(shares)) + 1, **variance}),
        "scores": index.reset_index(drop=True).assign(**columns),
    }
    maps = result.maps
    if of_curves and len(dataset.sites) > 1:
        means = pd.DataFrame(scores).groupby(index.index.to_numpy()).mean()
        maps = {"scores": means.reindex(range(len(dataset.sites))).to_numpy().T}
    what = f"variance in {_VARIATION[settings.variation]}" if kind == "elastic" else "variance"
    each = ", ".join(f"{share:.1%}" for share in shares[:10]) + ", ..." * (len(shares) > 10)
    finding = f"The leading {kind} components of {len(rows):,} {noun} explain {shares.sum():.1%}"
    summary = {"kind": kind, "n_observations": len(rows), "explained_variance_ratio": shares}
    return replace(
        result,
        findings=[f"{finding} of the {what} ({each})."],
        warnings=result.warnings + _gap_warnings(rows, kind),
        references=cited(result.methods),
        summary=summary | result.summary,
        tables=tables | result.tables,
        maps=maps,
        layout=dataset,
    )


def _gap_warnings(rows: Floats, kind: str) -> list[str]:
    if kind == "surface" or not (gaps := np.isnan(rows)).any():
        return []
    filling = "set to their voxel's mean" if kind == "separable" else "bridged by straight lines"
    return [f"{gaps.sum():,} missing values ({gaps.mean():.1%}) were {filling}."]


def _ordinary(curves: Floats, dataset: Dataset, settings: Settings, n_jobs: int | None) -> Fit:
    model = FPCA(settings.components, time=dataset.time)
    scores = model.fit_transform(fill_gaps(curves, dataset.time))
    methods = (
        "Functional principal components were the eigenfunctions of the curves' sample covariance, "
        "with trapezoidal quadrature (Ramsay and Silverman, 2005)."
    )
    result = _modes({"curve": model.inverse_transform(_mode_scores(model))}, dataset.time, methods)
    columns = {f"component_{k}": row for k, row in enumerate(model.components_, 1)}
    result.tables["components"] = pd.DataFrame(
        {"time": dataset.time, "mean": model.mean_} | columns
    )
    return scores, model.explained_variance_ratio_, result


def _elastic(curves: Floats, dataset: Dataset, settings: Settings, n_jobs: int | None) -> Fit:
    model = ElasticFPCA(settings.components, settings.variation, dataset.time, n_jobs=n_jobs)
    scores = model.fit_transform(curves)
    modes = model.decompose(_mode_scores(model))
    methods = (
        "The curves were registered elastically, with smoothing and a roughness penalty chosen "
        "from the data. Amplitude was represented by the aligned curves' square-root velocity "
        "functions and levels, and phase by the warps' tangent vectors at their Karcher mean. "
        f"Principal components were computed for {_VARIATION[settings.variation]} "
        "(Tucker et al., 2013; Lee and Jung, 2017)."
    )
    named = dict(zip(("curve", "aligned", "warp"), modes, strict=True))
    result = _modes(named, dataset.time, methods)
    return (
        scores,
        model.explained_variance_ratio_,
        replace(result, summary={"variation": settings.variation}),
    )


def _mode_scores(model: Any) -> Floats:
    return np.kron(np.diag(np.sqrt(model.explained_variance_)), _STEPS[:, None])


def _modes(modes: dict[str, Floats], time: Floats, methods: str) -> Result:
    shape = (len(modes["curve"]) // len(_STEPS), len(_STEPS), len(time))
    axes = {"component": np.arange(shape[0]) + 1, "sd": _STEPS, "time": time}
    arrays = xr.Dataset({k: (list(axes), v.reshape(shape)) for k, v in modes.items()}, axes)
    return Result(
        methods=methods, arrays=arrays, tables={"modes": arrays.to_dataframe().reset_index()}
    )


def _separable(images: Floats, dataset: Dataset, settings: Settings, n_jobs: int | None) -> Fit:
    assert isinstance(dataset.geometry, Volume)
    mask, order = box_mask(dataset.sites[["i", "j", "k"]].to_numpy())
    filled = np.where(np.isnan(images), np.nanmean(images, axis=0), images)
    model = SeparableFPCA(max(settings.components, 5), mask=mask)
    scores = model.fit_transform(filled[:, order])
    # Real images are not separable, so the eigenvalues' products rank the components poorly.
    kept = np.argsort(-model.explained_variance_, kind="stable")[: settings.components]
    picks = np.equal.outer(kept, np.arange(model.n_components_))
    in_mask = (model.inverse_transform(picks) - model.mean_)[:, mask]
    maps: dict[str, Floats] = {"components": in_mask[:, np.argsort(order)]}
    methods = (
        "Separable principal components were products of the eigenvectors of the images' "
        "covariance along each axis (Aston and Kirch, 2012). Those of most variance were kept."
    )
    return (
        scores[:, kept],
        model.explained_variance_ratio_[kept],
        Result(methods=methods, maps=maps),
    )


def _surface(images: Floats, dataset: Dataset, settings: Settings, n_jobs: int | None) -> Fit:
    mesh, vertices = dataset.geometry, dataset.sites["vertex"].to_numpy()
    assert isinstance(mesh, Surface)
    full = np.full((len(images), len(mesh.vertices)), np.nan)
    full[:, vertices] = images
    options: dict[str, Any] = {"selection": settings.selection, "n_jobs": n_jobs}
    model = SurfaceFPCA(mesh.vertices, mesh.faces, settings.components, **options)
    scores = model.fit_transform(full)
    used, warnings = model.mask_[vertices], []
    if not used.all():
        warnings.append(
            f"{np.sum(~used):,} vertices were left out, being constant or on no triangle with area."
        )
    for k in np.flatnonzero(model.smoothing_ == model.smoothing_grid_[-1]):
        warnings.append(f"Component {k + 1} took the most smoothing: it is near flat, or noise.")
    by = "5-fold" if settings.selection == "kfold" else "generalised"
    methods = (
        "Smooth-manifold principal components (Lila et al., 2016) were estimated in turn with "
        f"linear finite elements on {used.sum():,} vertices and a Laplace-Beltrami penalty, whose "
        f"weight was chosen from nine values by {by} cross-validation, and then orthonormalised."
    )
    maps = {"components": np.where(used, model.components_[:, vertices], np.nan)}
    summary = {"smoothing": model.smoothing_, "n_vertices": used.sum()}
    return (
        scores,
        model.explained_variance_ratio_,
        Result(warnings=warnings, methods=methods, summary=summary, maps=maps),
    )
