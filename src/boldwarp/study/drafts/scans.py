"""What an image, a BIDS folder or a sample sheet says about the settings that it needs."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp.io.cohorts import TABLES, single_run, stem
from boldwarp.io.images import bids
from boldwarp.io.images.confounds import confound_cells
from boldwarp.io.images.names import File, parse
from boldwarp.io.images.regions import Scan
from boldwarp.io.images.scans import is_regional, open_scan
from boldwarp.io.images.volumes import VolumeScan
from boldwarp.io.tables.companions import read_events
from boldwarp.preprocessing.confounds import matching
from boldwarp.study.drafts.draft import IMAGES, Draft, files_in, offer_classes, offer_labels
from boldwarp.study.drafts.timing import draft_timing

Entities = dict[str, list[str]]

_BLOCK = 8.0  # seconds; shorter events overlap too much to be cut apart without being asked
_RETURN = 10.0  # seconds that a response takes to fall back after its block
_FEWEST_VOLUMES = 20  # to model a run's noise; timing it against itself takes more
_DERIVATIVES = ("derivatives/[fF][mM][rR][iI][pP]rep*", "fmriprep*")
_XCP_D = ("derivatives/xcp*", "xcp*")
# Of the kinds of scan in a folder, the first of these that is there; otherwise see `_preference`.
_USUAL = {
    "echo": (
        bids.ABSENT,
        "2",
    ),  # the echoes combined; else the second, as the first has little BOLD
    "part": ("mag", bids.ABSENT),
    "desc": ("denoised",),
}


def image_draft(path: Path) -> Draft:
    """Return the draft for one scan."""
    draft = Draft(re.sub(r"_bold$", "", Path(stem(str(path))).name))
    draft.set("bold", path)
    spec = draft.specs()[0]
    run = spec["runs"][0]
    if not run["events"]:
        _events_beside(draft, path)
    if not is_regional(run):
        _images_beside(draft, path, open_scan(run, spec), masked=bool(run["mask"]))
    _, n_volumes = draft_timing(draft)
    _cleaning(draft, run)
    _regions(draft, run)
    _latency(draft, draft.specs()[0]["runs"], n_volumes)
    return draft


def _events_beside(draft: Draft, path: Path) -> None:
    """Take the table that is named after the scan, or plainly events if the scan is alone."""
    tables = {Path(stem(str(file))).name.casefold(): file for file in files_in(path.parent, TABLES)}
    if own := tables.get(f"{draft.name}_events".casefold()) or tables.get("events"):
        draft.set("events", own, "found beside the scan")


def _images_beside(draft: Draft, path: Path, scan: Scan, *, masked: bool) -> None:
    """Take the mask, the atlas and the anatomy, where the folder holds one that fits the scan."""
    kinds: dict[str, tuple[str, Any]] = {"atlas": ("atlas", scan.atlas)}
    if not masked:
        kinds["mask"] = ("mask", scan.mask)
    if isinstance(scan, VolumeScan):
        kinds["anatomy"] = (r"^(?!.*(mask|seg|atlas))(.*[_.-])?(anat|t1)", scan.mask)
    for key, (words, read) in kinds.items():
        fitting = []
        for file in files_in(path.parent, IMAGES):
            if file != path and re.search(words, file.name.casefold()):
                with suppress(InputError):
                    read([str(file)])
                    fitting.append(file)
        if len(fitting) == 1:
            draft.set(key, fitting[0], "found beside the scan")


def bids_root(path: Path) -> Path | None:
    """Return the folder of subjects in or at `path`: the newest fMRIPrep's, before the raw one."""
    roots = [*_outputs(path, _DERIVATIVES), path, *_outputs(path, _XCP_D), *bids.raw_folders(path)]
    return next((root for root in roots if any(map(Path.is_dir, root.glob("sub-*")))), None)


def _outputs(path: Path, patterns: tuple[str, ...]) -> list[Path]:
    """Before version 21, fMRIPrep made a folder of its own name within the one it was given."""
    found = [folder for pattern in patterns for folder in path.glob(pattern)]
    found.sort(key=lambda folder: [-int(n) for n in re.findall(r"\d+", folder.name)])
    return [root for folder in found for root in (folder, folder / "fmriprep", folder / "xcp_d")]


def bids_draft(root: Path) -> Draft:
    """Return the draft for a BIDS folder."""
    draft = Draft(re.sub(r"\W+", "_", root.name))
    draft.set("bids", root)
    chosen, offers, scans = _usual_kind(root, {})
    subjects = list(dict.fromkeys(scan.entities["sub"] for scan in scans))
    if scans[0].entities.get("space") in bids.OWN_SPACES and len(subjects) > 1:
        chosen["sub"] = subjects[:1]
        offers.append("one subject, as each is in a space of its own")
    if chosen:
        draft.set("entities", {key: value for key, (value,) in chosen.items()}, "; ".join(offers))
    cohort_draft(draft)
    return draft


def usual_settings(root: Path, asked: Entities) -> dict[str, Any]:
    """Return the entities and the cleaning that a draft would choose, given those `asked` for."""
    chosen, _, scans = _usual_kind(root, asked)
    _cleaning(draft := Draft(""), single_run([scans[0].path]))
    return {key: value for key, value, _, used in draft.lines if used} | {"entities": chosen}


def _usual_kind(root: Path, asked: Entities) -> tuple[Entities, list[str], list[File]]:
    """The entities that leave one kind of scan, what else there is to choose, and those scans."""
    scans, chosen, offers = bids.Folder(root).scans(), dict(asked), []
    parcellated = [scan for scan in scans if scan.is_parcellated]
    if parcellated and not asked.keys() & {"atlas", "seg", "desc", "extension"}:
        key = "atlas" if "atlas" in parcellated[0].entities else "seg"
        atlases = list(dict.fromkeys(scan.entities.get(key, bids.ABSENT) for scan in parcellated))
        chosen[key] = atlases[:1]
        offers.append(f"{key} is one of {', '.join(atlases)}")
    while True:
        left = bids.narrow(scans, chosen, str(root))
        open_ = [item for item in bids.choices(left).items() if item[0] not in chosen]
        if not open_:
            return chosen, offers, left
        key, values = open_[0]
        usual = [value for value in _USUAL.get(key, ()) if value in values]
        chosen[key] = usual[:1] or [min(values, key=_preference)]
        offers.append(f"{key} is one of {', '.join(values)}")


def _preference(value: str) -> tuple[bool, bool]:
    """A template's space before a subject's own, and volumes before surfaces."""
    return value in (*bids.OWN_SPACES, bids.ABSENT), not value.startswith(("MNI", ".nii"))


def cohort_draft(draft: Draft) -> None:
    """Add what the runs of a BIDS folder or a sample sheet need."""
    specs = draft.specs()
    runs = [run for spec in specs for run in spec["runs"]]
    steps, n_volumes = draft_timing(draft)
    _cleaning(draft, runs[0])
    _regions(draft, runs[0])
    subjects = pd.DataFrame([run["columns"] for run in runs])
    subjects = subjects.drop_duplicates([key for key in ("subject", "session") if key in subjects])
    offer_labels(draft, subjects.drop(columns=["group", "session", "task", "run"], errors="ignore"))
    whole = draft
    if _epochs(draft, runs):
        lines = [line for line in draft.lines if line[3] and line[0] != "epochs"]
        whole = draft.twin = Draft(f"{draft.name}_runs", lines, analyses={})
    if len(steps) > 1:
        differ = f"the scans' TRs are {', '.join(f'{step:g}' for step in steps)} s"
        whole.set("resample", max(steps), f"{differ}; each keeps its own, and is interpolated")
    _latency(whole, runs, n_volumes)
    if not whole.analyses:
        draft.twin = None


def _latency(draft: Draft, runs: list[dict[str, Any]], n_volumes: int) -> None:
    """Lead with a map of delays, if all runs have events, or none has and they are long enough."""
    timed = [bool(run["events"]) for run in runs]
    if n_volumes < (_FEWEST_VOLUMES if all(timed) else 3 * _FEWEST_VOLUMES) or len(set(timed)) > 1:
        return
    comment = "when each site responds to the events"
    if not all(timed):
        comment = "each site's delay in the scan's own slow signal; for blocks, add `period`"
    others = draft.analyses
    if all(timed) or _is_rest(runs[0]):
        others = {name: (settings, about, False) for name, (settings, about, _) in others.items()}
    draft.analyses = {"latency": ({}, comment, True)} | others


def _is_rest(run: dict[str, Any]) -> bool:
    return not run["events"] and "rest" in os.path.basename(run["bold"][0]).casefold()


def _epochs(draft: Draft, runs: list[dict[str, Any]]) -> bool:
    """Offer epochs, and tell whether they are in force."""
    if not runs[0]["events"] or not os.path.exists(runs[0]["events"]):
        return False
    events = read_events(runs[0]["events"], "").dropna(subset="trial_type")
    if events.empty:
        return False
    duration = events["duration"].median()
    window = {"start": 0, "length": round(max(duration + _RETURN, 2 * _RETURN), 1)}
    if duration < _BLOCK or draft.classify is not None or not all(run["events"] for run in runs):
        draft.suggest("epochs", window, "a sample per event, in seconds from its onset")
        return False
    draft.set("epochs", window, "a sample per event, in seconds from its onset")
    offer_classes(draft, events["trial_type"].value_counts() * len(runs))
    return True


def _cleaning(draft: Draft, run: dict[str, Any]) -> None:
    if parse(run["bold"][0]).is_denoised:
        draft.set("scale", "none", "XCP-D has cleaned these series")
        return
    if not run["confounds"] or not os.path.exists(run["confounds"]):
        return
    names, presets = confound_cells(run["confounds"]).names, []
    # At rest, white matter and CSF carry the very signal whose delay is mapped.
    for preset in ("motion",) if _is_rest(run) else ("motion", "wm_csf"):
        with suppress(InputError):
            matching(names, [preset], "")
            presets.append(preset)
    if presets:
        draft.set("confounds", presets, "also motion24, compcor, or any column")
    draft.suggest("scrub", 0.5, "mark volumes with more movement, in mm, as missing")


def _regions(draft: Draft, run: dict[str, Any]) -> None:
    if not is_regional(run) and not draft.has("atlas"):
        draft.suggest("atlas", "atlas.nii.gz", "a label per region; or `mask`, or `spheres`")
