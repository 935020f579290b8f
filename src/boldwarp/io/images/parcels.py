"""A run that is the mean series of an atlas's regions: XCP-D's tables, and CIFTI's ptseries."""

from typing import Any

import nibabel
import numpy as np
import pandas as pd
from nibabel.cifti2 import ParcelsAxis, SeriesAxis

from boldwarp._utils.errors import InputError
from boldwarp._utils.names import first_repeat
from boldwarp._utils.validation import Floats
from boldwarp.io.images.damage import Unreadable, reading
from boldwarp.io.images.times import Header
from boldwarp.io.tables.cells import read_cells
from boldwarp.io.tables.sheets import chosen

Spec = dict[str, Any]


def read_parcels(
    run: Spec, spec: Spec
) -> tuple[pd.DataFrame, Floats, Header, list[tuple[str, str]]]:
    """Return the sites, their curves, the header, and the regions that hold no signal."""
    path = run["bold"][0]
    if idle := [key for key in ("mask", "atlas", "spheres", "mesh", "fwhm") if spec[key]]:
        raise InputError(
            f"{path} holds regions already; remove `{idle[0]}`. To choose among a folder's "
            "atlases, set `entities: {atlas: NAME}`."
        )
    names, curves, header = _table(path) if path.endswith(".tsv") else _cifti(path)
    if (repeat := first_repeat(names)) is not None:
        raise InputError(f"{path}: two regions are called {names[repeat]!r}; rename one.")
    asked = np.array(chosen(names, spec["regions"] or names, "regions"))
    alive = np.fmax.reduce(curves, axis=1) > np.fmin.reduce(curves, axis=1)
    if not (alive & asked).any():
        raise Unreadable(f"{path} has no signal.")
    sites = pd.DataFrame({"site": names, "region": "all"})
    reason = f"is n/a or constant throughout {run['name']}"
    lost = [(f"region {name}", reason) for name in sites["site"][asked & ~alive]]
    return sites[alive & asked].reset_index(drop=True), curves[alive & asked], header, lost


def with_censored(curves: Floats, path: str) -> Floats:
    """Return `curves` with gaps at the volumes that the table of outliers in `path` marks.

    XCP-D either drops these volumes, which closes up the time axis, or fills them in.
    """
    kept = read_cells(path, "tab").numbers([0], gaps=False)[:, 0] == 0
    if curves.shape[1] not in (len(kept), kept.sum()):
        raise InputError(
            f"{path} keeps {kept.sum()} of {len(kept)} volumes, but its series has "
            f"{curves.shape[1]}; they must come from one run of XCP-D."
        )
    whole = np.full((len(curves), len(kept)), np.nan, curves.dtype)
    whole[:, kept] = curves[:, kept] if curves.shape[1] == len(kept) else curves
    return whole


def _table(path: str) -> tuple[list[str], Floats, Header]:
    cells = read_cells(path, "tab", header_line=1)
    return cells.names, cells.numbers(range(len(cells.names))).T, Header()


def _cifti(path: str) -> tuple[list[str], Floats, Header]:
    with reading(path):
        image = nibabel.Cifti2Image.from_filename(path)
        frames, parcels = image.header.get_axis(0), image.header.get_axis(1)
        curves = np.asarray(image.dataobj, np.float32).T
    if not isinstance(frames, SeriesAxis) or not isinstance(parcels, ParcelsAxis):
        raise InputError(f"{path} is not a series of parcels; give a ptseries or a dtseries.")
    unit = "sec" if frames.unit == "SECOND" else "unknown"
    return list(map(str, parcels.name)), curves, Header(frames.step, unit, frames.start)
