"""What a table says about the settings that it needs."""

from pathlib import Path

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp.data.dataset import Dataset, Table
from boldwarp.io.cohorts import TABLES, is_table
from boldwarp.io.read import read_part
from boldwarp.io.tables.cells import read_cells
from boldwarp.io.tables.sheets import REGION_COLUMNS, coordinates
from boldwarp.study.drafts.draft import IMAGES, Draft, ends, files_in, offer_labels
from boldwarp.study.drafts.scans import cohort_draft

_SMALL = 5_000_000  # bytes; no larger table is tried as a description of sites


def table_draft(path: Path) -> Draft:
    """Return the draft for a table of curves, or for a sample sheet."""
    draft = Draft(path.stem)
    if any(ends(Path(cell), IMAGES + TABLES) for cell in read_cells(path).first[:100]):
        draft.set("scans", path, "a row per run; its files are relative to the sheet")
        cohort_draft(draft)
        return draft
    draft.set("curves", path)
    dataset = read_part(draft.specs()[0])
    table = dataset.geometry
    assert isinstance(table, Table)
    n_samples, n_sites, n_times = dataset.curves.shape
    size = f"samples: {n_samples:,}, sites: {n_sites:,}, points: {n_times:,}"
    draft.set("layout", table.layout, f"columns, rows or long; {size}")
    if table.layout != "rows":
        draft.set("time_column", table.time_name or ("none" if table.time_name is None else "auto"))
    if table.time_name is None:
        draft.suggest("tr", 2, "seconds between points; without it, time is counted in points")
    _sites(draft, path, dataset)
    offer_labels(draft, dataset.samples)
    if (np.diff(dataset.curves) >= 0).mean() > 0.9:
        draft.suggest("derivative", 1, "these curves only rise; their velocity shows the timing")
    return draft


def _sites(draft: Draft, path: Path, dataset: Dataset) -> None:
    """Offer a table beside the curves that describes their sites."""
    for other in filter(describes_sites, files_in(path.parent, TABLES)):
        for by_position in (False, True):
            try:
                read_part(draft.specs(sites=other, sites_by_position=by_position)[0])
            except InputError:
                continue
            if not by_position:
                return draft.set("sites", other, "coordinates and regions, joined by name")
            draft.suggest("sites", other, f"has {len(dataset.sites)} rows too, but no names")
            return draft.suggest("sites_by_position", True, "only if they are in the curves' order")
    return draft.suggest("sites", "sites.csv", "a row per site: its name, x, y, z and region")


def describes_sites(path: Path) -> bool:
    """Tell whether a table gives places or regions, rather than curves."""
    if not is_table(path) or path.stat().st_size > _SMALL:
        return False
    try:
        cells = read_cells(path)
        named = cells.find(*REGION_COLUMNS) is not None
        return len(cells.names) <= 10 and (
            len(coordinates(cells)) > 1 or (named and not _is_curves(path))
        )
    except InputError:
        return False


def _is_curves(path: Path) -> bool:
    try:
        table = read_part(Draft("").specs(curves=path)[0]).geometry
    except InputError:
        return False
    return isinstance(table, Table) and table.layout != "columns"
