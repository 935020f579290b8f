"""The runs in a BIDS or fMRIPrep folder, and the files that belong to each, from names alone.

Every job lists the folder again, so this uses only the standard library and opens no file.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.messages import listed

SCAN_EXTENSIONS = (".nii.gz", ".nii", ".func.gii", ".dtseries.nii")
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
_SPATIAL = ("space", "cohort", "res", "den", "desc", "hemi", "extension")


@dataclass(frozen=True)
class File:
    """A file with a BIDS name. Its `entities` include its extension."""

    path: str
    entities: dict[str, str]
    suffix: str

    @cached_property
    def keys(self) -> frozenset[tuple[str, str]]:
        """The entities, in the form in which two spellings compare equal."""
        return frozenset(_key(*item) for item in self.entities.items() if item[0] != "extension")

    @property
    def name(self) -> str:
        """The name of the run, whatever space it was resampled to."""
        return "_".join(f"{k}-{v}" for k, v in self.entities.items() if k not in _SPATIAL)


def parse(path: str) -> File:
    """Split a file's name into its entities and suffix.

    >>> parse("sub-01_run-2_bold.nii.gz").entities
    {'sub': '01', 'run': '2', 'extension': '.nii.gz'}
    """
    stem, dot, extension = os.path.basename(path).partition(".")
    *pairs, suffix = stem.split("_")
    entities = {key: value for key, _, value in (pair.partition("-") for pair in pairs)}
    return File(path, entities | {"extension": dot + extension}, suffix)


class Folder:
    """A BIDS folder and, if it holds derivatives, the raw folder behind it."""

    def __init__(self, root: str | Path, raw: str | Path | None = None) -> None:
        self.root = os.path.normpath(root)
        for folder in filter(None, (root, raw)):
            if not os.path.isdir(folder):
                raise InputError(f"{folder} is not a folder; paths are relative to the study file.")
        here = Path(self.root)
        above = [p.parent for p in (here, *here.parents[:2]) if p.name == "derivatives"]
        usual = [*above, here / "sourcedata" / "raw", here / "sourcedata"]
        raw = raw or next((path for path in usual if any(path.glob("sub-*"))), None)
        self.roots = [*([os.path.normpath(raw)] if raw else []), self.root]
        self._listings: dict[str, list[File]] = {}

    @property
    def participants(self) -> str | None:
        """The path of participants.tsv, if there is one."""
        paths = [os.path.join(root, "participants.tsv") for root in reversed(self.roots)]
        return next(filter(os.path.isfile, paths), None)

    def scans(self) -> list[File]:
        """Return every BOLD series, in the order of their names."""
        found = [
            file
            for folder in self._func_folders()
            for file in self._files(folder)
            if file.suffix == "bold" and file.entities["extension"] in SCAN_EXTENSIONS
        ]
        if not found:
            raise InputError(
                f"{self.root} holds no sub-*/[ses-*/]func/*_bold scan; "
                "give the folder that holds the subjects' folders."
            )
        return sorted(found, key=lambda file: _natural(file.path))

    def companions(self, scan: File) -> dict[str, Any]:
        """Return a scan's sidecars, least specific first, and its events, confounds and mask."""
        below = Path(os.path.relpath(os.path.dirname(scan.path), self.root)).parts
        folders = [os.path.join(r, *below[:n]) for r in self.roots for n in range(len(below) + 1)]
        found: dict[str, list[str]] = {"sidecars": [], "events": [], "confounds": [], "mask": []}
        grid = {key for key in scan.keys if key[0] in ("space", "res", "cohort")}
        for folder in folders:
            for file in sorted(self._files(folder), key=lambda file: len(file.entities)):
                kind = file.suffix + file.entities["extension"]
                role = file.entities.get("desc")
                if kind == "bold.json" and file.keys <= scan.keys:
                    found["sidecars"].append(file.path)
                elif not file.keys - {("desc", str(role))} <= scan.keys:
                    continue
                elif kind == "events.tsv":
                    found["events"].append(file.path)
                elif role == "confounds" and kind in ("timeseries.tsv", "regressors.tsv"):
                    found["confounds"].append(file.path)
                elif role == "brain" and kind.startswith("mask.nii") and grid <= file.keys:
                    found["mask"].append(file.path)
        on_voxels = scan.entities["extension"].startswith(".nii")
        nearest = {key: found[key][-1] if found[key] else None for key in ("events", "confounds")}
        return found | nearest | {"mask": found["mask"][-1:] if on_voxels else []}

    def _func_folders(self) -> Iterator[str]:
        for subject in _subfolders(self.root, "sub-"):
            for folder in (subject, *_subfolders(subject, "ses-")):
                yield os.path.join(folder, "func")

    def _files(self, folder: str) -> list[File]:
        if folder not in self._listings:
            names = os.listdir(folder) if os.path.isdir(folder) else []
            # Leaving out sub-01.html and the like keeps a large cohort's top folder short.
            names = [
                n for n in names if n[0] != "." and n.endswith((".json", ".tsv", *SCAN_EXTENSIONS))
            ]
            self._listings[folder] = [parse(os.path.join(folder, name)) for name in sorted(names)]
        return self._listings[folder]


def root_of(path: str) -> Path | None:
    """Return the BIDS folder that holds the scan at `path`, if it lies in one."""
    subject = f"sub-{parse(path).entities.get('sub')}"
    return next(
        (folder.parent for folder in Path(path).parents[:3] if folder.name == subject), None
    )


def choose(scans: list[File], entities: Mapping[str, Sequence[str]], root: str) -> list[File]:
    """Return the scans that have the `entities`. What is left must be of one kind."""
    asked = {LONG_NAMES.get(k.casefold(), k.casefold()): values for k, values in entities.items()}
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
    """Return the scans that have the `entities`, and no `desc` but preproc unless asked for."""
    for key, values in entities.items():
        have = {_key(key, value): value for value in (s.entities.get(key, ABSENT) for s in scans)}
        wanted = {_key(key, value.removeprefix(f"{key}-")): value for value in values}
        if set(have.values()) == {ABSENT} and wanted.keys() != have.keys():
            hint = suggestion(key, {name: 0 for scan in scans for name in scan.entities})
            raise InputError(f"entities: no scan in {root} has the entity {key!r}; {hint}")
        for missing in wanted.keys() - have.keys():
            hint = suggestion(wanted[missing], have.values())
            raise InputError(f"entities.{key}: no scan in {root} has {wanted[missing]!r}; {hint}")
        scans = [scan for scan in scans if _key(key, scan.entities.get(key, ABSENT)) in wanted]
    plain = [scan for scan in scans if scan.entities.get("desc", "preproc") == "preproc"]
    return scans if "desc" in entities or not plain else plain


def choices(scans: list[File]) -> dict[str, list[str]]:
    """Return the entities that set `scans` apart in kind, each with its values."""
    keys = dict.fromkeys(key for scan in scans for key in scan.entities if key not in _REPEATS)
    values = {key: sorted({scan.entities.get(key, ABSENT) for scan in scans}) for key in keys}
    if set(values["extension"]) == {".nii", ".nii.gz"}:
        del values["extension"]
    return {key: options for key, options in values.items() if len(options) > 1}


def _key(entity: str, value: str) -> tuple[str, str]:
    """fMRIPrep writes run-01 as run-1, and users type subject 01 as 1."""
    return entity, str(int(value)) if value.isdecimal() else value.casefold()


def _subfolders(folder: str, prefix: str) -> list[str]:
    with os.scandir(folder) as entries:
        return [entry.path for entry in entries if entry.name.startswith(prefix) and entry.is_dir()]


def _natural(text: str) -> list[Any]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", text))]
