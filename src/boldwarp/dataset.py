"""The one form that real and simulated data take, so no analysis knows where its data came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from boldwarp.errors import InputError
from boldwarp.validation import Floats, Ints


@dataclass(frozen=True)
class Table:
    """Curves from a table. `layout` is "columns" (one curve each), "rows" or "long"."""

    layout: str = "columns"
    time_name: str | None = "time"


@dataclass(frozen=True)
class Volume:
    """Curves from voxels. The sites table holds their indices in columns i, j and k."""

    shape: Sequence[int]
    affine: Floats


@dataclass(frozen=True)
class Surface:
    """Curves from a mesh. The sites table holds their rows of `vertices` in column vertex.

    `hemispheres` maps each name ("left", "right") to its number of vertices, in order.
    """

    vertices: Floats
    faces: Ints
    hemispheres: dict[str, int]


Geometry = Table | Volume | Surface


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the axes of a dataset mean: all that is needed to write results back in its space.

    `sites` has a row per site, with columns site (a unique name) and region, and where known
    x, y, z (millimetres for images) or latitude, longitude (degrees north and east).
    `samples` has a row per sample, with column sample (a unique name), and where known label
    (the class), group (what cross-validation keeps together) and any covariates.
    """

    time: Floats
    sites: pd.DataFrame
    samples: pd.DataFrame
    geometry: Geometry = field(default_factory=Table)
    time_label: str = "time"
    value_label: str = "value"

    @property
    def coords(self) -> Floats | None:
        """Cartesian coordinates of the sites, (n_sites, 1 to 3), or None."""
        axes = [axis for axis in "xyz" if axis in self.sites]
        return self.sites[axes].to_numpy(float) if axes else None

    @property
    def regions(self) -> dict[str, Ints]:
        """The indices of each region's sites, in order of first appearance."""
        groups = self.sites.groupby("region", sort=False).indices
        return {str(name): np.asarray(indices) for name, indices in groups.items()}


@dataclass(frozen=True, kw_only=True)
class Dataset(Layout):
    """Curves (n_samples, n_sites, n_times), NaN where missing, and what describes them.

    `events` has columns sample, onset, duration and trial_type, in the units of `time`.
    `confounds` has columns sample and time, then one per regressor; head motion, where known,
    is framewise_displacement. `quality` has a row per run read. `exclusions` has columns name
    and reason. A part whose only scan was excluded has no samples.
    """

    curves: Floats
    events: pd.DataFrame | None = None
    confounds: pd.DataFrame | None = None
    quality: pd.DataFrame | None = None
    exclusions: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        expected = (len(self.samples), len(self.sites), len(self.time))
        if self.curves.shape != expected:
            raise InputError(
                f"curves has shape {self.curves.shape}, but samples, sites and time give {expected}."
            )

    def select_sites(self, indices: Ints) -> Self:
        """Return the dataset restricted to the sites at `indices`."""
        sites = self.sites.iloc[indices].reset_index(drop=True)
        return replace(self, curves=self.curves[:, indices], sites=sites)
