"""The runs in a BIDS or fMRIPrep folder, and the files that belong to each, from names alone.

Every job lists the folder again, so this uses only the standard library and opens no file.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.messages import listed
from boldwarp.io.images.names import IMAGE_EXTENSIONS, PARCEL_EXTENSIONS, File, key_of, parse

LONG_NAMES = {
    "subject": "sub",
    "session": "ses",
    "acquisition": "acq",
    "direction": "dir",
    "reconstruction": "rec",
    "resolution": "res",
    "density": "den",
    "description": "desc",
    "hemisphere": "hemi",
}
# Spaces in which every subject has a grid of its own.
OWN_SPACES = {"T1w", "T2w", "anat", "func", "orig", "individual", "fsnative", "scanner", "boldref"}
ABSENT = "none"

_REPEATS = ("sub", "ses", "run", "dir", "hemi")  # any other entity makes a different kind of scan
_RAW_FOLDERS = ("rawbids", "rawdata", "sourcedata/raw", "sourcedata/rawbids", "bids", "sourcedata")
_NEAREST = ("events", "confounds", "outliers")
_LISTED = (".json", *IMAGE_EXTENSIONS, *PARCEL_EXTENSIONS)


class Folder:
    """A BIDS folder and, if it holds derivatives, the raw folder behind it."""

    def __init__(self, root: str | Path, raw: str | Path | None = None) -> None:
        self.root = os.path.normpath(root)
        for folder in filter(None, (root, raw)):
            if not os.path.isdir(folder):
                raise InputError(f"{folder} is not a folder; paths are relative to the study file.")
        raw = raw or _raw_folder(Path(self.root))
        self.roots = [*([os.path.normpath(raw)] if raw else []), self.root]
        self._listings: dict[str, list[File]] = {}

    @property
    def participants(self) -> str | None:
        """The path of participants.tsv, if there is one."""
        paths = [os.path.join(root, "participants.tsv") for root in reversed(self.roots)]
        return next(filter(os.path.isfile, paths), None)

    def sessions(self, subject: str) -> str | None:
        """Return the path of the table that describes a subject's sessions, if there is one."""
        names = (os.path.join(subject, f"{subject}_sessions.tsv"), "sessions.tsv")
        paths = [os.path.join(root, name) for root in reversed(self.roots) for name in names]
        return next(filter(os.path.isfile, paths), None)

    def scans(self) -> list[File]:
        """Return every BOLD series, in the order of their names."""
        files = (file for folder in self._func_folders() for file in self._files(folder))
        if found := [file for file in files if file.is_image or file.is_parcellated]:
            return sorted(found, key=lambda file: _natural(file.path))
        fix = "give the folder that holds the subjects' folders"
        if other := next((p for p in Path(self.root).glob("sub*/**/*.*") if p.is_file()), None):
            fix = (
                f"for files named like {other.relative_to(self.root)}, list each subject's image "
                "or table in a sample sheet with the columns file and subject, and give that as "
                "`scans:`"
            )
        elif any(Path(self.root).glob("*.*")):
            fix += ", or list each subject's image or table in a sample sheet (`scans:`)"
        raise InputError(f"{self.root} holds no sub-*/[ses-*/]func/*_bold scan; {fix}.")

    def companions(self, scan: File) -> dict[str, Any]:
        """Return the files that go with a scan, and what its name and folder say of its making.

        Sidecars come least specific first. `origin` is None unless a pipeline has made the scan.
        """
        below = Path(os.path.relpath(os.path.dirname(scan.path), self.root)).parts
        folders = [os.path.join(r, *below[:n]) for r in self.roots for n in range(len(below) + 1)]
        found: dict[str | None, list[str]] = defaultdict(list)
        for folder in folders:
            for file in sorted(self._files(folder), key=lambda file: len(file.entities)):
                found[_role(file, scan)].append(file.path)
        nearest = {key: next(reversed(found[key]), None) for key in _NEAREST}
        on_voxels = scan.entities["extension"].startswith(".nii")
        made = "desc" in scan.entities or "space" in scan.entities or scan.is_parcellated
        return nearest | {
            "sidecars": found["sidecars"],
            "mask": found["mask"][-1:] if on_voxels else [],
            "anatomy": self._anatomy(scan, below) if on_voxels else None,
            "origin": self._origin(found["sidecars"]) if made else None,
        }

    def _origin(self, sidecars: list[str]) -> dict[str, Any]:
        """What tells whether a pipeline corrected slice timing, where its sidecars do not."""
        names = {"description": "dataset_description.json", "citation": "logs/CITATION.md"}
        paths = {key: os.path.join(self.root, name) for key, name in names.items()}
        raw = any(not path.startswith(os.path.join(self.root, "sub-")) for path in sidecars)
        found = {key: path if os.path.isfile(path) else None for key, path in paths.items()}
        return found | {"raw_sidecar": raw}

    def _anatomy(self, scan: File, below: Sequence[str]) -> str | None:
        """fMRIPrep's T1-weighted image, for a scan that it has resampled to that space."""
        if scan.entities.get("space") not in ("T1w", "anat"):
            return None
        folders = [os.path.join(self.root, *below[:n], "anat") for n in (len(below) - 1, 1)]
        images = (
            file.path
            for folder in folders
            for file in self._files(folder)
            if file.suffix == "T1w" and file.entities["extension"].startswith(".nii")
            if "space" not in file.entities and os.path.exists(file.path)
        )
        return next(images, None)

    def _func_folders(self) -> Iterator[str]:
        for subject in _subfolders(self.root, "sub-"):
            for folder in (subject, *_subfolders(subject, "ses-")):
                yield os.path.join(folder, "func")

    def _files(self, folder: str) -> list[File]:
        if folder not in self._listings:
            names = os.listdir(folder) if os.path.isdir(folder) else []
            # Leaving out sub-01.html and the like keeps a large cohort's top folder short.
            names = [name for name in names if name[0] != "." and name.endswith(_LISTED)]
            self._listings[folder] = [parse(os.path.join(folder, name)) for name in sorted(names)]
        return self._listings[folder]


def raw_folders(project: Path) -> list[Path]:
    """Return the places in which a project keeps its raw BIDS data."""
    return [project / name for name in _RAW_FOLDERS]


def _raw_folder(root: Path) -> Path | None:
    """The folder that a pipeline's output in `root` was made from."""
    projects = [
        folder.parent for folder in (root, *root.parents[:2]) if folder.name == "derivatives"
    ]
    places = [place for project in projects for place in (project, *raw_folders(project))]
    places += raw_folders(root)
    # A folder of subjects may hold their DICOM files, and events may be shared by all subjects.
    signs = ("sub-*/func", "sub-*/ses-*/func", "task-*", "participants.tsv")
    return next((place for sign in signs for place in places if any(place.glob(sign))), None)


def _role(file: File, scan: File) -> str | None:
    """What `file` is to `scan`, if it applies to it."""
    kind, desc = file.suffix + file.entities["extension"], file.entities.get("desc")
    if kind in ("bold.json", "bold.func.json", f"{scan.suffix}.json") and file.keys <= scan.keys:
        return "sidecars"
    if not {key for key in file.keys if key[0] != "desc"} <= scan.keys:
        return None
    if kind == "events.tsv":
        return "events"
    if desc == "confounds" and kind in ("timeseries.tsv", "regressors.tsv"):
        return "confounds"
    if scan.is_denoised:
        return {"motion.tsv": "confounds", "outliers.tsv": "outliers"}.get(kind)
    grid = {key for key in scan.keys if key[0] in ("space", "res", "cohort")}
    return "mask" if desc == "brain" and kind.startswith("mask.nii") and grid <= file.keys else None


def root_of(path: str) -> Path | None:
    """Return the BIDS folder that holds the scan at `path`, if it lies in one."""
    subject = f"sub-{parse(path).entities.get('sub')}"
    return next(
        (folder.parent for folder in Path(path).parents[:3] if folder.name == subject), None
    )


def choose(scans: list[File], entities: Mapping[str, Sequence[str]], root: str) -> list[File]:
    """Return the scans that have the `entities`. What is left must be of one kind."""
    asked = short_names(entities)
    scans = narrow(scans, asked, root)
    if open_ := {key: values for key, values in choices(scans).items() if key not in asked}:
        kinds = "; ".join(f"{key}: {', '.join(values)}" for key, values in open_.items())
        example = ", ".join(f"{key}: {values[0]}" for key, values in open_.items())
        raise InputError(
            f"{root} holds several kinds of scan ({kinds}); "
            f"choose with, for example, `entities: {{{example}}}`."
        )
    spaces = {scan.entities.get("space") for scan in scans} & OWN_SPACES
    if spaces and len({scan.entities.get("sub") for scan in scans}) > 1:
        raise InputError(
            f"{root}: in space {listed(spaces)}, the subjects are not in one space; "
            "choose a template's space under `entities`, or one subject."
        )
    return scans


def narrow(scans: list[File], entities: Mapping[str, Sequence[str]], root: str) -> list[File]:
    """Return the scans that have the `entities`, each in its usual form unless they say."""
    for key, values in entities.items():
        have = {key_of(key, value): value for value in (s.entities.get(key, ABSENT) for s in scans)}
        wanted = {key_of(key, value.removeprefix(f"{key}-")): value for value in values}
        if set(have.values()) == {ABSENT} and wanted.keys() != have.keys():
            hint = suggestion(key, {name: 0 for scan in scans for name in scan.entities})
            raise InputError(f"entities: no scan in {root} has the entity {key!r}; {hint}")
        for missing in wanted.keys() - have.keys():
            hint = suggestion(wanted[missing], have.values())
            raise InputError(f"entities.{key}: no scan in {root} has {wanted[missing]!r}; {hint}")
        scans = [scan for scan in scans if key_of(key, scan.entities.get(key, ABSENT)) in wanted]
    if images := [scan for scan in scans if scan.is_image]:
        plain = [scan for scan in images if scan.entities.get("desc", "preproc") == "preproc"]
        scans = images if "desc" in entities or not plain else plain
    else:  # XCP-D writes each table as CIFTI too
        scans = [scan for scan in scans if scan.entities["extension"] == ".tsv"] or scans
    return _without_joined_runs(scans)


def _without_joined_runs(scans: list[File]) -> list[File]:
    """XCP-D also joins a task's runs end to end, under their name less `run` and `dir`."""
    joined = {
        frozenset(key for key in scan.keys if key[0] not in ("run", "dir"))
        for scan in scans
        if "run" in scan.entities or "dir" in scan.entities
        if scan.is_denoised
    }
    return [scan for scan in scans if scan.keys not in joined] if joined else scans


def kind_of(scan: File, chosen: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Return the entities that `scan` shares with all others that `choose` keeps."""
    pooled = [key for key, values in short_names(chosen).items() if len(values) > 1]
    varying = {*_REPEATS, *pooled, "desc", "extension"}
    return {key: value for key, value in scan.entities.items() if key not in varying}


def short_names(entities: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Return the entities under the names that they have in files, such as sub for subject."""
    return {LONG_NAMES.get(key.casefold(), key.casefold()): list(v) for key, v in entities.items()}


def choices(scans: list[File]) -> dict[str, list[str]]:
    """Return the entities that set `scans` apart in kind, each with its values."""
    keys = dict.fromkeys(key for scan in scans for key in scan.entities if key not in _REPEATS)
    values = {key: sorted({scan.entities.get(key, ABSENT) for scan in scans}) for key in keys}
    if set(values["extension"]) == {".nii", ".nii.gz"}:
        del values["extension"]
    return {key: options for key, options in values.items() if len(options) > 1}


def _subfolders(folder: str, prefix: str) -> list[str]:
    with os.scandir(folder) as entries:
        return [entry.path for entry in entries if entry.name.startswith(prefix) and entry.is_dir()]


def _natural(text: str) -> list[Any]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", text))]
