"""A run's confounds, as fMRIPrep writes them or as any table with a row per volume."""

import os
import re
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats
from boldwarp.io.images.times import read_sidecars
from boldwarp.io.tables.cells import Cells, read_cells
from boldwarp.preprocessing.confounds import DISPLACEMENT, MOTION, UNSTEADY, matching, spelled

HEAD_RADIUS = 50.0  # millimetres; turns rotations into distances (Power et al., 2012)
N_COMPCOR = 5

_BIDS_NAMES = ("_timeseries.tsv", "_regressors.tsv", "_confounds.tsv", "_motion.tsv")
_COMBINED_ONLY = 6  # components that fMRIPrep wrote before it described them in a JSON file


def confound_cells(path: str) -> Cells:
    """Read a table of confounds. Files with BIDS's names are tab-separated by definition."""
    separator = "tab" if path.endswith(_BIDS_NAMES) else "auto"
    return read_cells(path, separator, header_only=True).without_totals()


def read_confounds(run: dict[str, Any], wanted: list[str], time: Floats) -> pd.DataFrame:
    """Return the `wanted` confounds of a run, with its head motion and its unsteady volumes."""
    cells = confound_cells(path := run["confounds"])
    if len(cells) != len(time):
        raise InputError(
            f"{path} has {len(cells)} rows, but its scan has {len(time)} volumes; "
            "give a row for each."
        )
    plain = [entry for entry in wanted if entry != "compcor"]
    names = matching(cells.names, plain, path) + (_compcor(cells) if plain != wanted else [])
    values = cells.numbers([cells.names.index(name) for name in names])
    if empty := [name for name, own in zip(names, values.T, strict=True) if np.isnan(own).all()]:
        raise InputError(
            f"{path}: the confound {listed(empty)} is n/a in every row; remove it from "
            f"`confounds`, or list {run['name']} under `exclude`."
        )
    columns = {"sample": run["name"], "time": time} | dict(zip(names, values.T, strict=True))
    if (displacement := _displacement(cells)) is not None:
        columns[DISPLACEMENT] = displacement
    flags = [c for c, name in enumerate(cells.names) if re.match("non_?steady", name.casefold())]
    if flags:
        columns[UNSTEADY] = (cells.numbers(flags) > 0).any(axis=1).astype(float)
    return pd.DataFrame(columns)


def _displacement(cells: Cells) -> Floats | None:
    if (column := cells.find(DISPLACEMENT)) is not None:
        stated = cells.numbers([column])[:, 0]
        if not np.isnan(stated).all():
            return stated
    if any(cells.find(spelled(name, cells.names)) is None for name in MOTION):
        return None
    motion = cells.numbers([cells.column(spelled(name, cells.names)) for name in MOTION])
    return np.r_[np.nan, np.abs(np.diff(motion, axis=0)) @ np.repeat([1.0, HEAD_RADIUS], 3)]


def _compcor(cells: Cells) -> list[str]:
    """The first CompCor components of white matter and CSF together, and their cosines."""
    found = [name for name in cells.names if re.fullmatch(r"(a_comp_cor_|aCompCor)\d+", name)]
    found.sort(key=lambda name: int(re.sub(r"\D", "", name)))
    # Some versions number the components of CSF, of white matter and of both in one series.
    if os.path.isfile(sidecar := f"{os.path.splitext(cells.path)[0]}.json"):
        about = read_sidecars([sidecar])
        found = [name for name in found if about.get(name, {}).get("Mask") == "combined"]
    elif len(found) > _COMBINED_ONLY and "c_comp_cor_00" not in cells.names:
        raise InputError(
            f"{cells.path}: `compcor` needs {sidecar}, which says from what tissue each component "
            "comes; add it, or name the columns."
        )
    if not found:
        raise InputError(
            f"{cells.path} has no a_comp_cor columns of the combined mask, which `compcor` stands "
            "for; name other columns."
        )
    return found[:N_COMPCOR] + [name for name in cells.names if name.lower().startswith("cosine")]
