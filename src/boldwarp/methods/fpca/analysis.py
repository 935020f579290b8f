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
from boldwarp.methods.curve_sets import curve_set
from boldwarp.methods.fpca.checks import chosen_kind
from boldwarp.methods.fpca.observations import image_rows
from boldwarp.methods.fpca.observations import join as join  # the engine joins parts with it
from boldwarp.methods.fpca.settings import Settings
from boldwarp.registration.estimator import ElasticRegistration

# A mode is shown at these multiples of its scores' standard deviation.
_STEPS = np.array([-2.0, -1.0, 0.0, 1.0, 2.0])

# The scores, their shares of the variance, and whatever else is particular to a kind.
Fit = tuple[Floats, Floats, Result]


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return the components, their scores and the variance that they explain."""
    kind, found = chosen_kind(dataset, settings), None
    if kind in ("ordinary", "elastic"):
        found = curve_set(dataset, settings.channels if kind == "elastic" else False)
        rows, index = found.curves, found.index
    else:
        rows, index = image_rows(dataset)
    if len(rows) <= (wanted := settings.components):
        noun = "curves" if found else "images"
        raise InputError(f"components: {wanted} needs more than the {len(rows)} {noun} there are.")
    fit = {"ordinary": _ordinary, "elastic": _elastic, "separable": _separable, "surface": _surface}
    scores, shares, result = fit[kind](rows, dataset, settings, n_jobs)

    columns = {f"component_{k}": column for k, column in enumerate(scores.T, 1)}
    variance = result.summary.get("explained_variance", scores.var(axis=0, ddof=1))
    variances = {"variance": variance, "share": shares, "total": shares.cumsum()}
    tables = {
        "variance": pd.DataFrame({"component": np.arange(len(shares)) + 1, **variances}),
        "scores": index.assign(**columns),
    }
    if found and "fitted" in result.arrays:
        tables["fitted"] = _fitted_table(result.arrays, index)
    summary = {
        "kind": kind,
        "n_observations": len(rows),
        "explained_variance_ratio": shares,
        "n_missing": int(np.isnan(rows).sum()),
        "missing_share": float(np.isnan(rows).mean()),
    }
    return replace(
        result,
        summary=summary | result.summary,
        tables=tables | result.tables,
        maps=found.site_means(scores=scores) if found else result.maps,
        layout=dataset,
    )


def _ordinary(curves: Floats, dataset: Dataset, settings: Settings, n_jobs: int | None) -> Fit:
    model = FPCA(settings.components, time=dataset.time, sparse=settings.sparse)
    scores = model.fit_transform(curves)
    modes = model.inverse_transform(_mode_scores(model))
    result = _modes({"curve": modes}, dataset)
    columns = {f"component_{k}": row for k, row in enumerate(model.components_, 1)}
    result.tables["components"] = pd.DataFrame(
        {"time": dataset.time, "mean": model.mean_} | columns
    )
    result.summary.update(sparse=model.sparse_, explained_variance=model.explained_variance_)
    # The share of the first component that is one constant at all times.
    first, weights = model.components_[0], model.weights_
    result.summary["first_is_level"] = float((first @ weights) ** 2 / weights.sum())
    if model.noise_variance_ is not None:
        names = ("observed", "lower", "fitted", "upper")
        for name, values in zip(names, (curves, *model.bands(curves)), strict=True):
            result.arrays[name] = (("observation", "time"), values)
        result.summary["noise_sd"] = float(np.sqrt(model.noise_variance_))
    return scores, model.explained_variance_ratio_, result


def _fitted_table(arrays: xr.Dataset, index: pd.DataFrame) -> pd.DataFrame:
    values = arrays[["observed", "fitted", "lower", "upper"]]
    table = values.to_dataframe(["observation", "time"]).reset_index("time")
    return index.join(table).reset_index(drop=True)


def _elastic(curves: Floats, dataset: Dataset, settings: Settings, n_jobs: int | None) -> Fit:
    registration = ElasticRegistration(dataset.time, **settings.alignment(dataset.modality))
    options: dict[str, Any] = {"n_jobs": n_jobs, "registration": registration}
    model = ElasticFPCA(settings.components, settings.variation, **options)
    scores = model.fit_transform(curves)
    modes = model.decompose(_mode_scores(model))
    result = _modes(dict(zip(("curve", "aligned", "warp"), modes, strict=True)), dataset)
    result.summary.update(variation=settings.variation, warped=model.warped_)
    return scores, model.explained_variance_ratio_, result


def _mode_scores(model: Any) -> Floats:
    return np.kron(np.diag(np.sqrt(model.explained_variance_)), _STEPS[:, None])


def _modes(modes: dict[str, Floats], dataset: Dataset) -> Result:
    count = len(modes["curve"]) // len(_STEPS)
    arrays = xr.Dataset(coords={"component": np.arange(count) + 1, "sd": _STEPS})
    if modes["curve"].ndim == 3:
        arrays.coords["site"] = dataset.sites["site"].to_numpy(str)
    arrays.coords["time"] = dataset.time
    for name, values in modes.items():
        axes = ("component", "sd", *["site"] * (values.ndim - 2), "time")
        arrays[name] = (axes, values.reshape(count, len(_STEPS), *values.shape[1:]))
    return Result(arrays=arrays, tables={"modes": arrays.to_dataframe().reset_index()})


def _separable(images: Floats, dataset: Dataset, settings: Settings, n_jobs: int | None) -> Fit:
    assert isinstance(dataset.geometry, Volume)
    mask, order = box_mask(dataset.sites[["i", "j", "k"]].to_numpy())
    model = SeparableFPCA(max(settings.components, 5), mask=mask)
    scores = model.fit_transform(images[:, order])
    # Real images are not separable, so the eigenvalues' products rank the components poorly.
    kept = np.argsort(-model.explained_variance_, kind="stable")[: settings.components]
    picks = np.equal.outer(kept, np.arange(model.n_components_))
    in_mask = (model.inverse_transform(picks) - model.mean_)[:, mask]
    maps: dict[str, Floats] = {"components": in_mask[:, np.argsort(order)]}
    return scores[:, kept], model.explained_variance_ratio_[kept], Result(maps=maps)


def _surface(images: Floats, dataset: Dataset, settings: Settings, n_jobs: int | None) -> Fit:
    mesh, vertices = dataset.geometry, dataset.sites["vertex"].to_numpy()
    assert isinstance(mesh, Surface)
    full = np.full((len(images), len(mesh.vertices)), np.nan)
    full[:, vertices] = images
    options: dict[str, Any] = {"selection": settings.selection, "n_jobs": n_jobs}
    model = SurfaceFPCA(mesh.vertices, mesh.faces, settings.components, **options)
    scores = model.fit_transform(full)
    used = model.mask_[vertices]
    maps = {"components": np.where(used, model.components_[:, vertices], np.nan)}
    summary = {
        "smoothing": model.smoothing_,
        "n_vertices": used.sum(),
        "smoothest": (np.flatnonzero(model.smoothing_ == model.smoothing_grid_[-1]) + 1).tolist(),
    }
    return scores, model.explained_variance_ratio_, Result(summary=summary, maps=maps)
