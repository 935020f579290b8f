"""The maps of BIDS input as a BIDS derivative: named by their runs' entities, with sidecars."""

import json
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from boldwarp._utils.files import write_text
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Layout, Surface, Volume
from boldwarp.data.result import Result
from boldwarp.io.images.names import parse
from boldwarp.io.images.surfaces import write_surface
from boldwarp.io.images.volumes import write_volume

BIDS_VERSION = "1.10.0"
DESCRIPTION = "dataset_description.json"

# BIDS has no suffix yet for maps of a BOLD series. This is XCP-D's, and the validator is told.
_SUFFIX = "boldmap"
_IGNORED = f"*_{_SUFFIX}.*\n*.html\n"
_ORDER = (
    *("sub", "ses", "task", "acq", "ce", "rec", "dir", "run", "echo", "part"),
    *("hemi", "space", "cohort", "atlas", "seg", "res", "den", "desc"),
)
_TIMES = ("delay", "time_to_peak", "width")  # how the names of maps of times start
_COLUMNS = {"sub": "subject", "ses": "session", "task": "task", "run": "run"}
_README = """\
Maps made by boldwarp. A subject's lie under sub-*/, and those of a group in this folder.
The entity desc names the quantity, and each map's JSON file says how it was made.
Voxels and vertices without a value are NaN.
"""


def write_description(folder: Path, source: Path | None = None) -> list[Path]:
    """Write the files that make `folder` a derivative; a user's own README is left as it is."""
    about = {
        "Name": "boldwarp maps",
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": "boldwarp", "Version": version("boldwarp")}],
    } | ({"SourceDatasets": [{"URL": source.as_uri()}]} if source else {})
    texts = {DESCRIPTION: _json(about), ".bidsignore": _IGNORED, "README": _README}
    texts = {name: text for name, text in texts.items() if not (folder / name).exists()}
    for name, text in texts.items():
        write_text(folder / name, text)
    return [folder / name for name in texts]


def entities_of(layout: Layout, sample: str = "") -> dict[str, str]:
    """Return the entities that all samples share, and any in the name of a subject or run."""
    entities, samples = dict(layout.entities or {}), layout.samples
    for key, column in _COLUMNS.items():
        if column in samples and samples[column].notna().all() and samples[column].nunique() == 1:
            entities[key] = str(samples[column].iloc[0]).removeprefix(f"{key}-")
    if sample.startswith("sub-"):
        name, _, label = sample.partition(" ")  # a subject may have a fit for each label
        entities |= parse(f"{name}_bold").entities | {"desc": label}
    unwanted = () if "sub" in entities else ("ses", "run")
    return {key: entities[key] for key in _ORDER if entities.get(key) and key not in unwanted}


def write_maps(
    result: Result, folder: Path, settings: dict[str, Any], entities: dict[str, str]
) -> list[Path]:
    """Write each map of `result` with a sidecar, in its subject's folder or else in `folder`."""
    layout, files = result.layout, []
    assert layout is not None
    if "sub" in entities:
        levels = (f"{key}-{entities[key]}" for key in ("sub", "ses") if key in entities)
        folder = Path(folder, *levels, "func")
    *labels, method = _labels(
        [f"{name} {entities.get('desc', '')}" for name in (*result.maps, settings["method"])]
    )
    for (name, values), label in zip(result.maps.items(), labels, strict=True):
        about = {
            "Description": f"The map {name!r} of boldwarp's method {settings['method']}.",
            "Units": layout.time_unit if name.startswith(_TIMES) else None,
            "Samples": layout.samples["sample"].tolist() if "sub" in entities else None,
            "Settings": settings,
        }
        for path in _write(values, layout, folder, entities | {"desc": label}):
            files += [path, _sidecar(path, about)]
    if result.maps and isinstance(layout.geometry, Volume) and "sub" in entities:
        stem = folder / _name(entities | {"desc": method}, "mask")
        (mask,) = write_volume(np.ones(len(layout.sites)), layout, stem, outside=0)
        files += [mask, _sidecar(mask, _about_mask(layout.geometry, entities))]
    return files


def _write(values: Floats, layout: Layout, folder: Path, entities: dict[str, str]) -> list[Path]:
    stem = folder / _name(entities, _SUFFIX)
    if isinstance(layout.geometry, Volume):
        return write_volume(values, layout, stem)
    if isinstance(layout.geometry, Surface):
        moved = []
        for path in write_surface(values, layout, stem):
            side = dict(re.findall(r"_(hemi)-([LR])\.", path.name))
            moved.append(path.rename(folder / f"{_name(entities | side, _SUFFIX)}.func.gii"))
        return moved
    columns = {f"value_{k}": row for k, row in enumerate(values, 1)} if values.ndim > 1 else {}
    table = layout.sites[["site"]].assign(**columns or {"value": values})
    path = stem.with_suffix(".tsv")
    write_text(path, table.to_csv(sep="\t", index=False, na_rep="n/a", lineterminator="\n"))
    return [path]


def _about_mask(volume: Volume, entities: dict[str, str]) -> dict[str, Any]:
    sizes = " x ".join(f"{size:.3g}" for size in np.linalg.norm(volume.affine[:3, :3], axis=0))
    return {
        "Description": "The voxels that were analysed.",
        "Type": "ROI",
        "Resolution": f"{sizes} mm" if "res" in entities else None,
        "SpatialReference": None if volume.in_mni else "orig",
    }


def _labels(names: list[str]) -> list[str]:
    """BIDS allows only ASCII letters and digits, so a number keeps apart names that then agree.

    >>> _labels(["delay_error_left hand", "delay_左", "delay_右"])
    ['delayErrorLeftHand', 'delay2', 'delay3']
    """
    words = [re.findall("[A-Za-z0-9]+", name) or ["map"] for name in names]
    labels = [
        first + "".join(word[0].upper() + word[1:] for word in rest) for first, *rest in words
    ]
    folded = [label.casefold() for label in labels]
    return [
        label if folded.count(label.casefold()) == 1 else f"{label}{number}"
        for number, label in enumerate(labels, 1)
    ]


def _name(entities: dict[str, str], suffix: str) -> str:
    return "_".join([*(f"{key}-{entities[key]}" for key in _ORDER if key in entities), suffix])


def _sidecar(path: Path, about: dict[str, Any]) -> Path:
    sidecar = path.with_name(f"{path.name.partition('.')[0]}.json")
    write_text(sidecar, _json({key: value for key, value in about.items() if value is not None}))
    return sidecar


def _json(value: dict[str, Any]) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
