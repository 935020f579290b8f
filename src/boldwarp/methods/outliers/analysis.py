"""`method: outliers`: depths, outlying curves, box plots and tolerance bands."""

import numpy as np

from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.methods.curve_sets import band_table, curve_set, registration_of
from boldwarp.methods.outliers.settings import Settings
from boldwarp.outliers.bands import least_curves, tolerance_band
from boldwarp.outliers.depth import KINDS, elastic_depth

_MOST_KEPT = 100  # of the outliers, and of the other curves, for the figures


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return each curve's depths and whether it is an outlier, and the bands."""
    found, registration = (
        curve_set(dataset, settings.channels),
        registration_of(dataset, settings, seed, n_jobs),
    )
    registration.set_params(center="median")
    depths = elastic_depth(found.curves, alpha=settings.alpha, registration=registration)
    remoteness = np.max(list(depths.outlyingness.values()), axis=0)
    table = found.index.assign(
        outlier=depths.outliers,
        **{f"{kind}_outlyingness": depths.outlyingness[kind] for kind in KINDS},
        **{f"{kind}_depth": getattr(depths, kind) for kind in KINDS},
    )
    boxes = {}
    for kind in ("amplitude", "phase"):
        boxes[f"{kind} box"], boxes[f"{kind} whiskers"] = depths.box(kind)
    tables = {"depths": table, "boxes": band_table(dataset, boxes)}
    if len(table) >= least_curves(settings.level):
        parts = {"curves": found.curves, "amplitude": depths.aligned, "phase": depths.warps}
        bands = {k: tolerance_band(v, dataset.time, level=settings.level) for k, v in parts.items()}
        tables["tolerance"] = band_table(dataset, bands)

    usual = np.random.default_rng(seed).permutation(np.flatnonzero(~depths.outliers))
    worst = np.argsort(-remoteness, stable=True)[: depths.outliers.sum()]
    kept = np.r_[worst[:_MOST_KEPT], usual[:_MOST_KEPT]]
    summary = {
        "n_curves": len(table),
        "n_outliers": int(depths.outliers.sum()),
        "warped": depths.warped,
        "level": settings.level,
        "least_for_bands": least_curves(settings.level),
    }
    return Result(
        summary=summary,
        tables=tables,
        maps=found.site_means(outlier=depths.outliers, outlyingness=remoteness),
        arrays=found.examples(dataset, kept, depths.aligned, depths.warps),
        layout=dataset,
    )
