"""A dataset's images as the rows of a matrix."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset, Surface
from boldwarp.data.joining import concatenate


def join(parts: Sequence[Dataset]) -> Dataset:
    """Return the parts as one dataset. On a surface, a vertex that some lack is NaN for them."""
    filled = [part for part in parts if len(part.samples)]
    if len(filled) < 2 or not all(
        isinstance(p.geometry, Surface) and "vertex" in p.sites for p in filled
    ):
        return concatenate(parts)
    sites = pd.concat([part.sites for part in filled]).drop_duplicates("site")
    sites = sites.sort_values("vertex", ignore_index=True)
    names = pd.Index(sites["site"])

    def padded(part: Dataset) -> Dataset:
        curves = np.full((len(part.samples), len(sites), len(part.time)), np.nan, part.curves.dtype)
        curves[:, names.get_indexer(part.sites["site"])] = part.curves
        return replace(part, curves=curves, sites=sites)

    return concatenate([padded(part) if len(part.samples) else part for part in parts])


def image_rows(dataset: Dataset) -> tuple[Floats, pd.DataFrame]:
    """Return the frames that have values, each less its own scan's mean, and whose they are."""
    seen = ~np.isnan(dataset.curves)
    samples, frames = np.nonzero(seen.any(axis=1))
    images, index = dataset.curves[samples, :, frames].astype(float), _described(dataset, samples)
    if len(dataset.time) == 1:
        return images, index
    images -= (np.nansum(dataset.curves, 2, float) / np.maximum(seen.sum(axis=2), 1))[samples]
    return images, index.assign(time=dataset.time[frames])


def _described(dataset: Dataset, samples: np.ndarray) -> pd.DataFrame:
    return dataset.samples.filter(["sample", "label", "group"]).iloc[samples].reset_index(drop=True)
