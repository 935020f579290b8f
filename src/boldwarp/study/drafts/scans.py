"""What an image, a BIDS folder or a sample sheet says about the settings that it needs."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp.io.cohorts import is_table, stem
from boldwarp.io.images import bids
from boldwarp.io.images.scans import open_scan
from boldwarp.io.images.times import read_sidecars, scan_times
from boldwarp.io.tables.companions import read_events
from boldwarp.io.tables.frames import read_table
from boldwarp.study.drafts.draft import (
    FILL_IN,
    IMAGES,
    Draft,
    files_in,
    offer_classes,
    offer_labels,
)

_BLOCK = 8.0  # seconds; shorter events overlap too much to be cut apart without being asked
_RETURN = 10.0  # seconds that a response takes to fall back after its block


def image_draft(path: Path) -> Draft:
    """Return the draft for one scan."""
    draft = Draft(re.sub(r"_bold$", "", Path(stem(str(path))).name))
    draft.set("bold", path)
    spec = draft.specs()[0]
    _timing(draft, spec)
    masks = [file for file in files_in(path.parent, IMAGES) if "mask" in file.name.casefold()]
    if len(masks) == 1 and masks[0] != path and not spec["runs"][0]["mask"]:
        draft.set("mask", masks[0], "found beside the scan")
    _cleaning(draft, spec["runs"][0])
    _regions(draft)
    return draft


def bids_root(path: Path) -> Path | None:
    """Return the folder of subjects in or at `path`, if there is one."""
    roots = (path / "derivatives" / "fmriprep", *path.glob("derivatives/fmriprep*"), path)
    return next((root for root in roots if any(map(Path.is_dir, root.glob("sub-*")))), None)


def bids_draft(root: Path) -> Draft:
    """Return the draft for a BIDS folder."""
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
    cohort_draft(draft)
    return draft


def _preference(value: str) -> tuple[bool, bool]:
    """A template's space before a subject's own, and volumes before surfaces."""
    return value in (*bids.OWN_SPACES, bids.ABSENT), not value.startswith(("MNI", ".nii"))


def cohort_draft(draft: Draft) -> None:
    """Add what the runs of a BIDS folder or a sample sheet need."""
    specs = draft.specs()
    runs = [run for spec in specs for run in spec["runs"]]
    _timing(draft, specs[0])
    _cleaning(draft, runs[0])
    if not is_table(runs[0]["bold"][0]):
        _regions(draft)
    subjects = pd.DataFrame([spec["runs"][0]["columns"] for spec in specs])
    offer_labels(draft, subjects.drop(columns=["group", "session", "task", "run"], errors="ignore"))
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
    offer_classes(draft, counts)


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
