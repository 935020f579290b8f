"""A dataset's parts, each read by one job: a table, a single scan, or one subject of a cohort.

Every job parses the workflow and so calls `find_parts`, which opens no image and imports little.
"""

import os
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import file_name
from boldwarp.io.cohorts import (
    Run,
    atlas_names,
    bids_runs,
    is_table,
    run_files,
    sheet_runs,
    single_run,
)

Settings = dict[str, Any]

SOURCES = ("curves", "bold", "bids", "scans", "simulate")

_LABELS = ("samples", "label_column", "group_column", "exclude")
_ROLES = ("time_column", "value_column", "site_column", "sample_column")
_TABLE = ("layout", *_ROLES, "times", "missing", "format")
_SITES = ("sites", "sites_by_position", "region_column", "regions")
_REGIONS = ("mask", "atlas", "atlas_names", "spheres", "radius", "regions", "mesh", "fwhm")
_IMAGES = (*_REGIONS, "start_time", "slice_timing", "slice_axis", "anatomy")
# The settings that reading each source uses; preprocessing's apply to all of them.
READS = {
    "curves": (*_TABLE, *_SITES, *_LABELS, "tr", "modality", "events"),
    "bold": (*_IMAGES, "tr", "modality", "events", "confounds_file"),
    "bids": (*_IMAGES, *_LABELS, "tr", "modality", "events", "entities", "bids_raw"),
    "scans": (*_IMAGES, *_LABELS, *_TABLE, *_SITES, "table_format", "tr", "modality", "events"),
    "simulate": (),
}


@dataclass(frozen=True)
class Part:
    """The files that a part reads, and all that reading needs, as JSON values."""

    files: list[str]
    spec: dict[str, Any]


def source_of(settings: Settings) -> str:
    """Return the key that says where a dataset comes from."""
    given = [key for key in SOURCES if settings[key]]
    if len(given) != 1:
        found = f", not {' and '.join(given)}" if given else ""
        raise InputError(f"A dataset needs one of {', '.join(SOURCES)}{found}.")
    return given[0]


def find_parts(settings: Settings, *, labels: bool = True) -> dict[str, Part]:
    """Return the parts by name. Adding a subject leaves the others' parts as they are.

    Without `labels`, a cohort's table of samples is not read.
    """
    source = source_of(settings)
    if source == "curves":
        spec = {key: settings[key] for key in ("curves", *READS["curves"])}
        files = [spec[key] for key in ("curves", "sites", "samples", "events") if spec[key]]
        return {"all": Part(files, spec)}
    if settings["atlas"] and settings["spheres"]:
        raise InputError("Give the regions as `atlas` or as `spheres`, not both.")
    if source == "bold":
        run = single_run(settings["bold"])
        if is_table(settings["bold"][0]) and not run["parcellated"]:
            raise InputError(f"{settings['bold'][0]} is a table; give it as `curves`, not `bold`.")
        run["confounds"] = settings["confounds_file"] or run["confounds"]
        run["events"] = settings["events"] or run["events"]
        return {"all": _scan_part([run], [], settings)}
    find_runs = bids_runs if source == "bids" else sheet_runs
    kept, excluded = map(_by_subject, find_runs(settings, labels))
    return {
        _part_name(name): _scan_part(kept.get(name, []), excluded.get(name, []), settings)
        for name in kept | excluded
    }


def _by_subject(runs: list[Run]) -> dict[str, list[Run]]:
    subjects: dict[str, list[Run]] = {}
    for run in runs:
        subjects.setdefault(run["columns"]["subject"], []).append(run)
    return subjects


def _scan_part(runs: list[Run], excluded: list[Run], settings: Settings) -> Part:
    named = any(settings[key] for key in ("atlas", "spheres", "sites"))
    if settings["regions"] and not (named or all(run["parcellated"] for run in runs)):
        raise InputError(
            "`regions` chooses among those of `atlas`, `spheres` or `sites`; give one."
        )
    spec = {key: settings[key] for key in (*_IMAGES, "confounds", "modality")}
    if spec["atlas"] and not spec["atlas_names"]:
        spec["atlas_names"] = atlas_names(spec["atlas"][0])
    if spec["mesh"] and os.path.basename(spec["mesh"][0]) == "fsaverage5":
        spec["mesh"] = None  # the default's name, which the study's loader took for a path
    files = [*(spec["mask"] or ()), *(spec["atlas"] or ()), *(spec["mesh"] or ())]
    files += [spec["atlas_names"], spec["spheres"], spec["anatomy"]]
    for run in runs:
        run |= {"tr": settings["tr"] or run["tr"], "events": run["events"] or settings["events"]}
        files += run_files(run)
    if any(is_table(run["bold"][0]) and not run["parcellated"] for run in runs):
        # `format` is about the sheet, and labels come from it too.
        unset: Settings = dict.fromkeys((*_LABELS, "events")) | {"exclude": []}
        unset["format"] = settings["table_format"]
        spec["table"] = {key: settings[key] for key in (*_TABLE, *_SITES)} | unset
        files.append(settings["sites"])
    if "compcor" in settings["confounds"]:
        tables = [os.path.splitext(run["confounds"])[0] for run in runs if run["confounds"]]
        files += filter(os.path.isfile, [f"{table}.json" for table in tables])
    spec |= {"runs": runs, "excluded": [run["name"] for run in excluded]}
    spec["cohort"] = not settings["bold"]
    return Part(list(dict.fromkeys([*filter(None, files), *_data_files(files)])), spec)


def _data_files(paths: list[str]) -> list[str]:
    """The other half of each image that keeps its header and its voxels in two files."""
    halves = {
        ".HEAD": (".BRIK", ".BRIK.gz"),
        ".BRIK": (".HEAD",),
        ".hdr": (".img",),
        ".img": (".hdr",),
    }
    pairs = [os.path.splitext(path.removesuffix(".gz")) for path in filter(None, paths)]
    others = [base + other for base, suffix in pairs for other in halves.get(suffix, ())]
    return list(filter(os.path.isfile, others))


def _part_name(subject: str) -> str:
    name = file_name(subject)
    if len(name.encode()) <= 150:
        return name
    return f"{name[-30:]}-{sha256(subject.encode()).hexdigest()[:12]}".lstrip(" .-")
