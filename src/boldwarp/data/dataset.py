"""The one form that real and simulated data take, so no analysis knows where its data came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boldwarp._utils.errors import InputError
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.resampling import resampled
from boldwarp.data.units import stated_origin, stated_unit

GRID_TOLERANCE = 0.01  # millimetres, in each entry of an affine


@dataclass(frozen=True)
class Table:
    """Curves from a table. `layout` is "columns" (one curve each), "rows" or "long".

    `time_names` are the times as they were typed. `described` maps each of the table's describing
    columns to where it is kept: "sample" or "site", and the column there. `reading` holds the
    settings that give each column the role that it was read in.
    """

    layout: str = "columns"
    time_name: str | None = "time"
    time_names: list[str] = field(default_factory=list)
    described: dict[str, list[str]] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)
    header: bool = True


@dataclass(frozen=True)
class Anatomy:
    """A picture to draw maps on, on a grid of its own. `name` says what it shows."""

    values: NDArray[np.uint8]
    affine: Floats
    name: str


@dataclass(frozen=True)
class Volume:
    """Curves from voxels. The sites table holds their indices in columns i, j and k.

    `space_code` is NIfTI's name for the space that `affine` maps to, such as 4 for MNI, and `space`
    is BIDS's name for it. A header that names no space leaves left and right open: not `oriented`.
    """

    shape: Sequence[int]
    affine: Floats
    space_code: int = 2
    space: str | None = None
    oriented: bool = True
    anatomy: Anatomy | None = None

    @property
    def in_mni(self) -> bool:
        """Whether the grid lies in the space of the adult MNI template."""
        return self.space.startswith(("MNI152", "MNI305")) if self.space else self.space_code == 4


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

    `modality` is "bold" for fMRI, also as a table of regions, and else "other". `time_unit` is
    "ms", "s", "min", "hour", "day", "week", "month", "year" or None, and `time_origin` is the ISO
    date of time 0 or None. Those left as "auto" are settled once, on construction: images are
    BOLD in seconds, and `time_label` may state a unit and an origin.

    `offsets` is (n_samples, n_sites) or None: a site was acquired at `time + offset`.
    `time_zero` says what time counts from: the "start" of a run, an event's "onset" or a "cycle".
    `entities` are those that say what kind of scan a BIDS folder gave, such as task and space.
    """

    time: Floats
    sites: pd.DataFrame
    samples: pd.DataFrame
    geometry: Geometry = field(default_factory=Table)
    time_label: str = "time"
    value_label: str = "value"
    modality: Literal["auto", "bold", "other"] = "auto"
    time_unit: str | None = "auto"
    time_origin: str | None = "auto"
    time_zero: Literal["start", "onset", "cycle"] = "start"
    offsets: Floats | None = None
    entities: dict[str, str] | None = None

    def __post_init__(self) -> None:
        if self.modality == "auto":
            modality = "other" if isinstance(self.geometry, Table) else "bold"
            object.__setattr__(self, "modality", modality)
        if self.time_unit == "auto":
            usual = "s" if self.modality == "bold" else None
            object.__setattr__(self, "time_unit", stated_unit(self.time_label) or usual)
        if self.time_origin == "auto":
            object.__setattr__(self, "time_origin", stated_origin(self.time_label))

    def __repr__(self) -> str:
        sizes = f"{len(self.samples):,} samples x {len(self.sites):,} sites x {len(self.time):,}"
        span = f"{self.time[0]:g} to {self.time[-1]:g}" if len(self.time) else "none"
        return (
            f"{type(self).__name__} of {sizes} points ({type(self.geometry).__name__.lower()})\n"
            f"{self.time_label}: {span}; values: {self.value_label}\n"
            f"samples: {listed(self.samples.columns, 8)}\nsites: {listed(self.sites.columns, 8)}"
        )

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


@dataclass(frozen=True, kw_only=True, repr=False)
class Dataset(Layout):
    """Curves (n_samples, n_sites, n_times), NaN where missing, and what describes them.

    `events` has columns sample, onset, duration and trial_type, in the units of `time`.
    `confounds` has columns sample and time, then one per regressor; head motion, where known,
    is framewise_displacement. `removed` is laid out alike, and holds what preprocessing has
    regressed out of each sample. `quality` has a row per run read. `exclusions` has columns name
    and reason. A part whose only scan was excluded has no samples.

    `run_times` is set only between reading and preprocessing, where one subject's runs differ in
    their timing. It is (n_samples, n_times), and stands in for `time`; see `by_clock`.
    """

    curves: Floats
    events: pd.DataFrame | None = None
    confounds: pd.DataFrame | None = None
    removed: pd.DataFrame | None = None
    quality: pd.DataFrame | None = None
    exclusions: pd.DataFrame | None = None
    run_times: Floats | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        expected = (len(self.samples), len(self.sites), len(self.time))
        if self.curves.shape != expected:
            raise InputError(
                f"curves has shape {self.curves.shape}; samples, sites and time give {expected}."
            )
        if self.offsets is not None and self.offsets.shape != expected[:2]:
            raise InputError(
                f"offsets has shape {self.offsets.shape}; samples and sites give {expected[:2]}."
            )

    @property
    def left_out(self) -> list[tuple[str, str]]:
        """The names and reasons in `exclusions`."""
        return [] if self.exclusions is None else list(map(tuple, self.exclusions.to_numpy()))

    def removed_from(self, sample: int) -> Floats:
        """Return the regressors removed from the sample at this index, (n_times, n_regressors).

        They are 0 past the end of a run that is shorter than the others.
        """
        if (table := self.removed) is None:
            return np.zeros((len(self.time), 0))
        own = table[table["sample"] == self.samples["sample"].iloc[sample]]
        values = own.drop(columns=["sample", "time"]).dropna(axis=1, how="all").to_numpy(float)
        return np.pad(values, ((0, len(self.time) - len(values)), (0, 0)))

    def without_curves(self) -> Layout:
        """Return the axes alone."""
        return Layout(**{axis.name: getattr(self, axis.name) for axis in fields(Layout)})

    def select_sites(self, indices: Ints) -> Self:
        """Return the dataset restricted to the sites at `indices`."""
        sites = self.sites.iloc[indices].reset_index(drop=True)
        offsets = None if self.offsets is None else self.offsets[:, indices]
        return replace(self, curves=self.curves[:, indices], sites=sites, offsets=offsets)

    def select_samples(self, indices: Ints) -> Self:
        """Return the dataset restricted to the samples at `indices`."""
        samples = self.samples.iloc[indices].reset_index(drop=True)
        events, confounds, removed = (
            table if table is None else table[table["sample"].isin(samples["sample"])]
            for table in (self.events, self.confounds, self.removed)
        )
        return replace(
            self,
            curves=self.curves[indices],
            samples=samples,
            offsets=None if self.offsets is None else self.offsets[indices],
            run_times=None if self.run_times is None else self.run_times[indices],
            events=events,
            confounds=confounds,
            removed=removed,
        )

    def by_clock(self) -> list[Self]:
        """Return the dataset whole or, if its runs differ in their timing, run by run."""
        if self.run_times is None:
            return [self]
        runs = []
        for i, padded in enumerate(self.run_times):
            run, time = self.select_samples(np.array([i])), padded[~np.isnan(padded)]
            own = self.quality
            own = None if own is None else own[own["sample"] == run.samples["sample"].iloc[0]]
            notes: dict[str, Any] = {"quality": own, "exclusions": None if i else self.exclusions}
            curves = run.curves[..., : len(time)]
            runs.append(replace(run, curves=curves, time=time, run_times=None, **notes))
        return runs

    def on_common_clock(self, time: Floats | None = None) -> Self:
        """Return every site interpolated to `time`, by default the dataset's, with no offsets."""
        if self.offsets is None and time is None:
            return self
        at = self.time if time is None else time
        offsets = np.zeros(self.curves.shape[:2]) if self.offsets is None else self.offsets
        dtype = np.promote_types(self.curves.dtype, np.float32)
        curves = np.empty((*offsets.shape, len(at)), dtype)
        for out, run, own in zip(curves, self.curves, offsets, strict=True):
            for offset in np.unique(own):
                out[own == offset] = resampled(run[own == offset], self.time + offset, at)
        moved = replace(self, curves=curves, time=at, offsets=None)
        if time is None:
            return moved
        confounds, removed = (_rows_at(table, at) for table in (self.confounds, self.removed))
        return replace(moved, confounds=confounds, removed=removed)

    def noting(self, exclusions: Iterable[tuple[str, str]]) -> Self:
        """Return the dataset with more names and reasons in its `exclusions`."""
        if not (added := list(exclusions)):
            return self
        return replace(self, exclusions=stacked_tables([self.exclusions, exclusion_table(added)]))


def _rows_at(table: pd.DataFrame | None, time: Floats) -> pd.DataFrame | None:
    """A table with a row per sample and volume, at other times."""
    if table is None or table.empty:
        return table
    names, pieces = table.columns.drop(["sample", "time"]), []
    for sample, own in table.groupby("sample", sort=False):
        times = own["time"].to_numpy()
        at = time[time <= times[-1] + np.diff(times).max() / 2]
        values = dict(zip(names, resampled(own[names].to_numpy(float).T, times, at), strict=True))
        pieces.append(pd.DataFrame({"sample": sample, "time": at} | values))
    return pd.concat(pieces, ignore_index=True)


def exclusion_table(exclusions: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """Return names and reasons as the table that `Dataset.exclusions` holds."""
    return pd.DataFrame(list(exclusions), columns=["name", "reason"])


def empty_dataset(exclusions: Iterable[tuple[str, str]]) -> Dataset:
    """Return a part of which nothing is left but the reasons why."""
    return Dataset(
        curves=np.empty((0, 0, 0)),
        time=np.empty(0),
        sites=pd.DataFrame(columns=["site", "region"]),
        samples=pd.DataFrame(columns=["sample"]),
        exclusions=exclusion_table(exclusions),
    )


def same_space(one: Geometry, other: Geometry) -> bool:
    """Tell whether a voxel or vertex is the same place in both."""
    if isinstance(one, Volume) and isinstance(other, Volume):
        near = bool(np.abs(one.affine - other.affine).max() <= GRID_TOLERANCE)
        return near and tuple(one.shape) == tuple(other.shape)
    if isinstance(one, Surface) and isinstance(other, Surface):
        return one.hemispheres == other.hemispheres
    return type(one) is type(other)


def stacked_tables(tables: Iterable[pd.DataFrame | None]) -> pd.DataFrame | None:
    """Return the rows of the tables that are there, or None if none is."""
    given = [table for table in tables if table is not None]
    filled = [table for table in given if len(table)] or given[:1]
    return pd.concat(filled, ignore_index=True) if len(filled) > 1 else next(iter(filled), None)
