"""The names of files in a BIDS folder, also as earlier versions of fMRIPrep wrote them."""

import os
import re
from dataclasses import dataclass
from functools import cached_property

IMAGE_EXTENSIONS = (".nii.gz", ".nii", ".func.gii", ".dtseries.nii")
PARCEL_EXTENSIONS = (".tsv", ".ptseries.nii")

_SPATIAL = ("space", "cohort", "res", "den", "desc", "hemi", "atlas", "seg", "stat", "extension")
_OLDER = (
    # Before 1.2, what was made of a run followed its whole name.
    (r"_bold(_space-[^.]+)\.([LR])\.func\.gii$", r"\1_hemi-\2_bold.func.gii"),
    (r"_bold(_space-[^_]+)?_variant-(smoothAROMAnonaggr)_preproc\.", r"\1_desc-\2_bold."),
    (r"_bold(_[^.]+)?_preproc\.", r"\1_desc-preproc_bold."),
    (r"_bold(_[^.]+)?_brainmask\.", r"\1_desc-brain_mask."),
    (r"_bold_confounds\.", "_desc-confounds_regressors."),
    # Up to 20.1, surfaces had no suffix.
    (r"(_hemi-[LR])\.(func\.gii|func\.json|json)$", r"\1_bold.\2"),
)


@dataclass(frozen=True)
class File:
    """A file with a BIDS name. Its `entities` include its extension."""

    path: str
    entities: dict[str, str]
    suffix: str

    @cached_property
    def keys(self) -> frozenset[tuple[str, str]]:
        """The entities, in the form in which two spellings compare equal."""
        return frozenset(key_of(*item) for item in self.entities.items() if item[0] != "extension")

    @property
    def name(self) -> str:
        """The name of the run, whatever space it was resampled to."""
        return "_".join(f"{k}-{v}" for k, v in self.entities.items() if k not in _SPATIAL)

    @property
    def is_image(self) -> bool:
        """Whether this is a BOLD series of voxels or vertices."""
        return self.suffix == "bold" and self.entities["extension"] in IMAGE_EXTENSIONS

    @property
    def is_parcellated(self) -> bool:
        """Whether this holds the mean series of an atlas's regions, as XCP-D writes them."""
        named = "atlas" in self.entities or "seg" in self.entities
        series = self.suffix == "timeseries" and self.entities["extension"] in PARCEL_EXTENSIONS
        return named and series

    @property
    def is_denoised(self) -> bool:
        """Whether XCP-D has cleaned this series."""
        return self.is_parcellated or self.entities.get("desc", "").startswith("denoised")


def parse(path: str) -> File:
    """Split a file's name into its entities and suffix.

    >>> parse("sub-01_run-2_bold.nii.gz").entities
    {'sub': '01', 'run': '2', 'extension': '.nii.gz'}
    >>> parse("sub-01_bold_space-T1w_preproc.nii").entities
    {'sub': '01', 'space': 'T1w', 'desc': 'preproc', 'extension': '.nii'}
    """
    name = os.path.basename(path)
    if "_bold_" in name or "_hemi-" in name:
        for old, new in _OLDER:
            name = re.sub(old, new, name)
    stem, dot, extension = name.partition(".")
    *pairs, suffix = stem.split("_")
    entities = {key: value for key, _, value in (pair.partition("-") for pair in pairs)}
    return File(path, entities | {"extension": dot + extension}, suffix)


def key_of(entity: str, value: str) -> tuple[str, str]:
    """Return what two spellings share: fMRIPrep writes run-01 as run-1, and users type 01 as 1."""
    return entity, str(int(value)) if value.isdecimal() else value.casefold()
