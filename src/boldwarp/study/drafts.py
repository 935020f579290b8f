"""What a table, an image or a folder says about the settings that it needs."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.settings import schema_of
from boldwarp.data.dataset import Dataset, Table
from boldwarp.io.cohorts import TABLES, is_table, stem
from boldwarp.io.images import bids
from boldwarp.io.images.scans import open_scan
from boldwarp.io.images.times import read_sidecars, scan_times
from boldwarp.io.read import read_part
from boldwarp.io.tables.cells import read_cells
from boldwarp.io.tables.companions import read_events
from boldwarp.io.tables.frames import read_table
from boldwarp.io.tables.sheets import REGION_COLUMNS, coordinates
from boldwarp.study.parts import find_parts
from boldwarp.study.schema import Resolver
from boldwarp.study.settings import DatasetSettings

FILL_IN = "FILL IN"
IMAGES = (".nii", ".nii.gz", ".gii", ".mgz", ".mgh", ".head", ".hdr")

_BLOCK = 8.0  # seconds; shorter events overlap too much to be cut apart without being asked
_RETURN = 10.0  # seconds that a response takes to fall back after its block
_MOST_CLASSES = 12
_FEWEST, _FOLDS = 3, 5  # samples in a class: to classify it at all, and with the default folds
_SMALL = 5_000_000  # bytes; no larger table is tried as a description of sites


@dataclass
class Draft:
    """A dataset's lines: key, value, comment and whether it is in force or only suggested.

    If the samples have labels, `classify` holds the settings that classifying them needs.
    """

    name: str
    lines: list[tuple[str, Any, str, bool]] = field(default_factory=list)
    classify: dict[str, Any] | None = None

    @property
    def source(self) -> str:
        """The key that says where the data come from."""
        return self.lines[0][0]

    def set(self, key: str, value: Any, comment: str = "") -> None:
        """Add a setting."""
        self.lines.append((key, value, comment, True))

    def suggest(self, key: str, value: Any, comment: str) -> None:
        """Add a setting that is commented out."""
        self.lines.append((key, value, comment, False))

    def specs(self, **more: Any) -> list[dict[str, Any]]:
        """Return the parts' specs under the settings so far and `more`."""
        given = {key: value for key, value, _, used in self.lines if used} | more
        typed = {key: str(v) if isinstance(v, Path) else v for key, v in given.items()}
        settings = Resolver(Path.cwd()).resolve(typed, schema_of(DatasetSettings), "")
        return [part.spec for part in find_parts(settings).values()]


def drafts_for(path: Path) -> list[Draft]:
    """Return a draft for a file or a BIDS folder, or one for each data file in another folder."""
    if path.is_file():
        return [_image(path) if _ends(path, IMAGES) else _table(path)]
    if not path.is_dir():
        raise InputError(f"{path} does not exist; give a table, an image or a BIDS folder.")
    for root in (path / "derivatives" / "fmriprep", *path.glob("derivatives/fmriprep*"), path):
        if any(folder.is_dir() for folder in root.glob("sub-*")):
            return [_bids(root)]
    drafts, faults = [], []
    for file in _files(path, TABLES + IMAGES):
        try:
            if not (_ends(file, (".txt",)) or _describes_sites(file)):
                drafts += drafts_for(file)
        except InputError as error:
            faults.append(str(error))
    if not drafts:
        raise InputError(faults[0] if faults else f"{path} holds no curves, scan or sub-* folder.")
    return [draft for draft in drafts if draft.source == "scans"] or drafts


def _table(path: Path) -> Draft:
    draft = Draft(path.stem)
    if any(_ends(Path(cell), IMAGES + TABLES) for cell in read_cells(path).grid[0, :100].strings()):
        draft.set("scans", path, "a row per run; its files are relative to the sheet")
        _cohort(draft)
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
    _labels(draft, dataset.samples)
    if (np.diff(dataset.curves) >= 0).mean() > 0.9:
        draft.suggest("derivative", 1, "these curves only rise; their velocity shows the timing")
    return draft


def _sites(draft: Draft, path: Path, dataset: Dataset) -> None:
    """Offer a table beside the curves that describes their sites."""
    for other in filter(_describes_sites, _files(path.parent, TABLES)):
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


def _image(path: Path) -> Draft:
    draft = Draft(re.sub(r"_bold$", "", Path(stem(str(path))).name))
    draft.set("bold", path)
    spec = draft.specs()[0]
    _timing(draft, spec)
    masks = [file for file in _files(path.parent, IMAGES) if "mask" in file.name.casefold()]
    if len(masks) == 1 and masks[0] != path and not spec["runs"][0]["mask"]:
        draft.set("mask", masks[0], "found beside the scan")
    _cleaning(draft, spec["runs"][0])
    _regions(draft)
    return draft


def _bids(root: Path) -> Draft:
    draft = Draft(re.sub(r"\W+", "_", root.name))
    draft.set("bids", root)
    scans, chosen, offers = bids.narrow(bids.Folder(root).scans(), {}, str(root)), {}, []
    while open_ := bids.choices(scans):
        key, values = next(iter(open_.items()))
        chosen[key] = [min(values, key=_preference)]
        offers.append(f"{key} is one of {', '.join(values)}")
        scans = bids.narrow(scans, chosen, str(root))
    if chosen:
        draft.set("entities", {key: value for key, (value,) in chosen.items()}, "; ".join(offers))
    _cohort(draft)
    return draft


def _preference(value: str) -> tuple[bool, bool]:
    """A template's space before a subject's own, and volumes before surfaces."""
    return value in (*bids.OWN_SPACES, bids.ABSENT), not value.startswith(("MNI", ".nii"))


def _cohort(draft: Draft) -> None:
    specs = draft.specs()
    runs = [run for spec in specs for run in spec["runs"]]
    _timing(draft, specs[0])
    _cleaning(draft, runs[0])
    if not is_table(runs[0]["bold"][0]):
        _regions(draft)
    subjects = pd.DataFrame([spec["runs"][0]["columns"] for spec in specs])
    _labels(draft, subjects.drop(columns=["group", "session", "task", "run"], errors="ignore"))
    if not runs[0]["events"]:
        return
    events = read_events(runs[0]["events"], "").dropna(subset="trial_type")
    if events.empty:
        return
    duration = events["duration"].median()
    window = {"start": 0, "length": round(max(duration + _RETURN, 2 * _RETURN), 1)}
    if duration < _BLOCK or draft.classify is not None or not all(run["events"] for run in runs):
        draft.suggest("epochs", window, "a sample per event, in seconds from its onset")
        return
    draft.set("epochs", window, "a sample per event, in seconds from its onset")
    counts = events["trial_type"].value_counts() * len(runs)
    _classes(draft, counts)


def _timing(draft: Draft, spec: dict[str, Any]) -> None:
    run = spec["runs"][0]
    if is_table(run["bold"][0]):
        draft.suggest("tr", 2, "seconds between points, for tables without a time column")
        return
    scan, sidecar = open_scan(run, spec), read_sidecars(run["sidecars"])
    try:
        time, source = scan_times(scan.path, scan.n_frames, run["tr"], sidecar, scan.timing)
    except InputError as error:
        cause = str(error).removeprefix(f"{scan.path}: its ").partition(";")[0]
        draft.set("tr", None, f"{FILL_IN} the seconds between volumes: the {cause}")
        return
    if source == "header":
        draft.set("tr", round(float(time[1] - time[0]), 6), "from the header; headers can be wrong")


def _cleaning(draft: Draft, run: dict[str, Any]) -> None:
    if not run["confounds"]:
        return
    names = read_table(run["confounds"]).columns
    usual = {"motion": "rot_z", "wm_csf": "white_matter"}
    if presets := [preset for preset, column in usual.items() if column in names]:
        draft.set("confounds", presets, "also motion24, compcor, or any column")
    draft.suggest("scrub", 0.5, "mark volumes with more movement, in mm, as missing")


def _regions(draft: Draft) -> None:
    draft.suggest("atlas", "atlas.nii.gz", "a label per region; or `mask`, or `spheres`")


def _labels(draft: Draft, samples: pd.DataFrame) -> None:
    """Offer the columns that could be classes; one that is called so is taken."""
    counts = {name: samples[name].value_counts(dropna=False) for name in samples}
    options = [
        name
        for name, sizes in counts.items()
        if samples[name].dtype.kind == "O" or name == "label"
        if 2 <= len(sizes) <= _MOST_CLASSES and sizes.min() >= _FEWEST and not sizes.index.hasnans
        if name not in ("group", "subject")
    ]
    called = [
        name for name in options if re.search("label|class|group|treat|diagn|cond", name, re.I)
    ]
    if not options:
        return
    first, names = (called or options)[0], [name.removesuffix("_") for name in options]
    comment = f"each sample's class; one of {', '.join(names)}"
    (draft.set if called else draft.suggest)("label_column", first.removesuffix("_"), comment)
    if called:
        _classes(draft, counts[first])


def _classes(draft: Draft, counts: pd.Series) -> None:
    kinds, fewest = sorted(map(str, counts.index)), int(counts.min())
    if len(kinds) > 1 and fewest >= _FEWEST:
        draft.classify = {"folds": fewest} if fewest < _FOLDS else {}
    if len(kinds) > 2:
        draft.suggest("classes", kinds[:2], f"keep only some of {', '.join(kinds)}")


def _describes_sites(path: Path) -> bool:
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


def _files(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    found = (path for path in folder.iterdir() if path.is_file() and path.name[0] not in ".~")
    return sorted(path for path in found if _ends(path, endings))


def _ends(path: Path, endings: tuple[str, ...]) -> bool:
    return path.name.casefold().endswith(endings)
