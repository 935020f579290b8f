"""The tables that come with a run: its events and its confounds."""

import re
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats
from boldwarp.io.tables.cells import Cells, read_cells
from boldwarp.io.tables.sheets import other_columns
from boldwarp.preprocessing.confounds import DISPLACEMENT, MOTION, UNSTEADY, matching

HEAD_RADIUS = 50.0  # millimetres; turns rotations into distances (Power et al., 2012)
N_COMPCOR = 5


def read_events(path: str, sample: str) -> pd.DataFrame:
    """Return a run's events: onset and duration in seconds, trial_type and any other columns."""
    cells = _read(path, "_events.tsv")
    onset = cells.column("onset")
    duration, kind = cells.find("duration"), cells.find("trial_type", "condition")
    times = cells.numbers([onset] if duration is None else [onset, duration])
    columns = {
        "sample": sample,
        "onset": times[:, 0],
        "duration": 0.0 if duration is None else np.nan_to_num(times[:, 1]),
        "trial_type": "event" if kind is None else cells.labels(kind, gaps=True),
    }
    used = [column for column in (onset, duration, kind) if column is not None]
    events = pd.DataFrame(columns | other_columns(cells, used, list(columns)))
    untimed = np.isnan(times[:, 0])  # BIDS allows n/a
    return events[~untimed].reset_index(drop=True) if untimed.any() else events


def read_confounds(run: dict[str, Any], wanted: list[str], time: Floats) -> pd.DataFrame:
    """Return the `wanted` confounds of a run, with its head motion and its unsteady volumes."""
    cells = _read(path := run["confounds"], "_timeseries.tsv", "_regressors.tsv")
    if len(cells) != len(time):
        raise InputError(
            f"{path} has {len(cells)} rows, but its scan has {len(time)} volumes; "
            "give a row for each."
        )
    plain = [entry for entry in wanted if entry != "compcor"]
    names = matching(cells.names, plain, path) + (_compcor(run) if plain != wanted else [])
    values = cells.numbers([cells.names.index(name) for name in names])
    columns = {"sample": run["name"], "time": time} | dict(zip(names, values.T, strict=True))
    if (column := cells.find(DISPLACEMENT)) is not None:
        columns[DISPLACEMENT] = cells.numbers([column])[:, 0]
    elif all(cells.find(name) is not None for name in MOTION):
        moves = np.abs(np.diff(cells.numbers(list(map(cells.column, MOTION))), axis=0))
        columns[DISPLACEMENT] = np.r_[np.nan, moves @ np.repeat([1.0, HEAD_RADIUS], 3)]
    flags = [c for c, name in enumerate(cells.names) if re.match("non_?steady", name.casefold())]
    if flags:
        columns[UNSTEADY] = (cells.numbers(flags) > 0).any(axis=1).astype(float)
    return pd.DataFrame(columns)


def _read(path: str, *standard: str) -> Cells:
    """Files with BIDS's names are tab-separated by definition."""
    separator = "tab" if path.endswith(standard) else "auto"
    return read_cells(path, separator, header_only=True).without_totals()


def _compcor(run: dict[str, Any]) -> list[str]:
    """The first anatomical CompCor components, and the cosines removed before them."""
    from nilearn.interfaces.fmriprep import load_confounds  # takes seconds to import

    scan = run["bold"] if len(run["bold"]) > 1 else run["bold"][0]
    try:
        table, _ = load_confounds(scan, strategy=("high_pass", "compcor"), n_compcor=N_COMPCOR)
    except (ValueError, OSError) as error:
        raise InputError(
            f"{run['confounds']}: `compcor` needs fMRIPrep's own confounds and their JSON file "
            f"({' '.join(str(error).split())}); or name the columns."
        ) from None
    return list(table.columns)
