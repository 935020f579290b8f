"""Which voxels or vertices to read, and their regions: from masks, an atlas or spheres."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.messages import listed
from boldwarp._utils.names import first_repeat
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Geometry, Volume
from boldwarp.io.images.times import Header
from boldwarp.io.tables.cells import read_cells
from boldwarp.io.tables.sheets import chosen, coordinates

BACKGROUND = 0.1  # of the bright voxels' level, as in FSL's FEAT
MASKED = 0.8  # if a smaller share of an image varies, its background has been removed already


class Scan(Protocol):
    """What reading needs of a run, whether of voxels or of vertices; see `VolumeScan`."""

    path: str
    n_frames: int

    @property
    def geometry(self) -> Geometry: ...
    @property
    def header(self) -> Header: ...
    def series(self, places: Ints, /) -> Floats: ...
    def extremes(self, n_frames: int) -> tuple[Floats, Floats]: ...
    def verify(self) -> None: ...
    def mask(self, paths: list[str]) -> NDArray[np.bool_]: ...
    def atlas(self, paths: list[str]) -> tuple[Ints, dict[int, str]]: ...
    def positions(self) -> Floats: ...
    def sites(self, places: Ints, regions: Any, /) -> pd.DataFrame: ...


@dataclass(frozen=True)
class Selection:
    """Voxel or vertex numbers, region by region, and the size of each region asked for."""

    places: Ints
    regions: NDArray[np.object_] | None = None
    sizes: dict[str, int] = field(default_factory=dict)

    def keeping(self, keep: NDArray[np.bool_]) -> "Selection":
        """Return the selection without the places where `keep` is false."""
        regions = None if self.regions is None else self.regions[keep]
        return Selection(self.places[keep], regions, self.sizes)

    def sites(self, scan: Scan) -> pd.DataFrame:
        """Return the sites table, with the whole size of each site's region."""
        sites = scan.sites(self.places, self.regions)
        return sites.assign(region_size=sites["region"].map(self.sizes)) if self.sizes else sites

    @property
    def lost(self) -> list[str]:
        """The regions that have no place left."""
        left = set(() if self.regions is None else self.regions)
        return [name for name in self.sizes if name not in left]


def select(scan: Scan, spec: dict[str, Any]) -> Selection | None:
    """Return the places in the study's mask, atlas or spheres, or None if it has none of them."""
    inside = scan.mask(spec["mask"]) if spec["mask"] else None
    if spec["atlas"] or spec["spheres"]:
        labels, names = _atlas(scan, spec) if spec["atlas"] else _spheres(scan, spec)
        if spec["regions"]:
            keep = chosen(list(names.values()), spec["regions"], "regions")
            names = {n: name for (n, name), kept in zip(names.items(), keep, strict=True) if kept}
        wanted = np.isin(labels, list(names))
        places = np.flatnonzero(wanted if inside is None else wanted & inside)
        places = places[np.argsort(labels[places], kind="stable")]
        regions = np.array([names[label] for label in labels[places].tolist()], dtype=object)
        counts = Counter(labels[wanted].tolist())
        selection = Selection(places, regions, {name: counts[n] for n, name in names.items()})
    elif inside is not None:
        selection = Selection(np.flatnonzero(inside))
    else:
        return None
    if not selection.places.size:
        files = [*(spec["mask"] or ()), *(spec["atlas"] or ()), *filter(None, [spec["spheres"]])]
        raise InputError(
            f"Nothing in {scan.path} lies within {' and '.join(files)}; are they in one space?"
        )
    check_limit("sites", selection.places.size, scan.path)
    return selection


def with_signal(scan: Scan, n_frames: int) -> Selection:
    """Return the places that vary in the first `n_frames`, less any dim background."""
    low, high = scan.extremes(n_frames)
    keep = high > low if scan.n_frames > 1 else np.isfinite(low)
    if isinstance(scan.geometry, Volume) and keep.mean() > MASKED:
        bright = keep & (high >= np.percentile(high[keep], 98))
        if np.median(low[bright]) > np.median(high[bright]) / 2:  # so the data are not centred
            keep &= high > BACKGROUND * high[bright].min()
    check_limit("sites", int(keep.sum()), scan.path)
    return Selection(np.flatnonzero(keep))


def _atlas(scan: Scan, spec: dict[str, Any]) -> tuple[Ints, dict[int, str]]:
    labels, names = scan.atlas(spec["atlas"])
    if not spec["atlas_names"]:
        return labels, names
    cells = read_cells(spec["atlas_names"]).without_totals()
    columns = range(len(cells.names))
    number = cells.find("index", "id", "value", "number")
    number = next(filter(cells.is_numeric, columns), None) if number is None else number
    name = cells.find("name", "region")
    name = next((c for c in columns if not cells.is_numeric(c)), None) if name is None else name
    if number is None or name is None:
        raise InputError(f"{cells.path} needs a column `index` of labels, and a column `name`.")
    numbers = cells.numbers([number], gaps=False)[:, 0]
    if (row := first_repeat(numbers)) is not None:
        raise cells.fault(row, number, "is listed twice; keep one row")
    given = dict(zip(numbers.tolist(), cells.labels(name), strict=True))
    # A surface atlas is renumbered as it is read, and keeps its own numbers as names.
    keys = {
        label: float(own) if own.lstrip("-").isdigit() else None for label, own in names.items()
    }
    if absent := [names[n] for n, key in keys.items() if key is not None and key not in given]:
        raise InputError(f"{cells.path} has no row for the atlas's label {listed(absent)}; add it.")
    named = {label: given.get(key, names[label]) for label, key in keys.items()}
    uses = Counter(named.values())
    return labels, {n: name if uses[name] == 1 else f"{name} ({n})" for n, name in named.items()}


def _spheres(scan: Scan, spec: dict[str, Any]) -> tuple[Ints, dict[int, str]]:
    """Where spheres overlap, a place goes to the nearest centre."""
    cells = read_cells(spec["spheres"]).without_totals()
    axes = coordinates(cells)
    if not axes.keys() >= set("xyz"):
        raise InputError(f"{cells.path} needs columns x, y and z, in millimetres.")
    centres = np.column_stack([axes[axis][1] for axis in "xyz"])
    radii = np.full(len(centres), float(spec["radius"]))
    if (column := cells.find("radius", "radius_mm", "radius (mm)")) is not None:
        given = cells.numbers([column])[:, 0]
        if (given <= 0).any():
            raise cells.fault(
                int(np.argmax(given <= 0)), column, "is not a radius; give millimetres"
            )
        radii = np.where(np.isnan(given), radii, given)
    names = cells.labels(column := cells.column("name", "region", "roi", "label"))
    if (row := first_repeat(names)) is not None:
        raise cells.fault(row, column, "names two spheres; rename one")
    positions = scan.positions()
    across = np.ascontiguousarray(positions[:, 0])
    labels, nearest = np.zeros(len(positions), int), np.full(len(positions), np.inf)
    for label, (centre, radius) in enumerate(zip(centres, radii + 1e-6, strict=True), 1):
        slab = np.flatnonzero(np.abs(across - centre[0]) <= radius)
        distance = np.linalg.norm(positions[slab] - centre, axis=1)
        won = (distance <= radius) & (distance < nearest[slab])
        labels[slab[won]], nearest[slab[won]] = label, distance[won]
    return labels, dict(enumerate(names, 1))
