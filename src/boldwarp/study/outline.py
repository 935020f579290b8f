"""What a dataset will be once it is preprocessed, found without reading its scans.

Each run's real headers, events and confounds go through the real preprocessing on one stand-in
site, so the check and the run cannot disagree.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.limits import check_limit
from boldwarp._utils.messages import listed
from boldwarp._utils.parallel import progress
from boldwarp._utils.validation import Ints
from boldwarp.data.dataset import Dataset, Layout, Surface, Table
from boldwarp.data.joining import concatenate, mismatch
from boldwarp.data.oddities import doubts
from boldwarp.io.read import read_part
from boldwarp.preprocessing.confounds import idle_patterns
from boldwarp.preprocessing.epochs import trial_type
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import keep_classes, preprocess, region_centres, thin_regions
from boldwarp.study.table_notes import event_notes, table_notes

Settings = dict[str, Any]

_MOST_NOTES = 5


def outline(
    settings: Settings, specs: list[Settings], faults: list[str]
) -> tuple[Layout | None, list[str]]:
    """Return the dataset's layout and lines that describe it; add its problems to `faults`."""
    if settings["curves"]:
        raw = [read_part(specs[0])]
        sites, notes = None, table_notes(raw[0])
    else:
        raw = _runs(specs, faults)
        sites, lost = _sites(settings, specs, faults)
        notes = _scan_notes(raw)
        if lost:
            notes.append(f"Lost on the scans' grid: {listed(lost, 20)}")
    parts = []
    for part in progress(raw, "Checking"):
        try:
            parts.append(preprocess(part, Preprocessing.of(settings | {"classes": None})))
        except InputError as error:
            faults.append(str(error))
    if not faults:
        faults += _absent_choices(settings, raw, parts)
    if faults:
        return None, []
    dataset = concatenate(parts)
    if settings["classes"]:
        dataset = keep_classes(dataset, settings["classes"])
    layout = dataset.without_curves()
    if sites is not None:
        layout = replace(layout, sites=sites)
    check_limit("values", len(layout.samples) * len(layout.sites) * len(layout.time), "in all")
    runs = [run for spec in specs for run in spec.get("runs", [spec])]
    notes += event_notes(run["events"] for run in runs if run["events"])
    notes += [f"Note: {doubt}" for doubt in doubts([dataset])]
    left_out = dataset.left_out
    notes += [f"Left out: {name} ({reason})" for name, reason in left_out[:_MOST_NOTES]]
    if len(left_out) > _MOST_NOTES:
        notes.append(f"Left out: {len(left_out) - _MOST_NOTES:,} more")
    return layout, [
        _size(layout, _lengths(dataset), rough=sites is not None),
        *_labels(layout),
        *notes,
    ]


def _runs(specs: list[Settings], faults: list[str]) -> list[Dataset]:
    """Each subject's sound runs, on a stand-in site."""
    from boldwarp.io.images.scans import join_runs, outline_run  # a table needs no nibabel

    parts, first = [], None
    for spec in progress(specs, "Reading headers"):
        runs = []
        for entry in spec["runs"]:
            try:
                run = outline_run(entry, spec)
            except InputError as error:
                faults.append(str(error))
                continue
            if len(run.samples) and (fault := mismatch(run, first := first or run, timing=False)):
                faults.append(fault)
            else:
                runs.append(run)
        parts.append(join_runs(runs, spec))
    return parts


def _sites(
    settings: Settings, specs: list[Settings], faults: list[str]
) -> tuple[pd.DataFrame | None, list[str]]:
    from boldwarp.io.images.scans import outline_sites

    try:
        sites, lost = outline_sites(specs) or (None, [])
    except InputError as error:
        faults.append(str(error))
        return None, []
    if sites is not None and settings["average_regions"]:
        thin = thin_regions(sites, settings["min_coverage"])
        lost = lost + [f"{name} (only {left})" for name, left in thin.items()]
        sites = region_centres(sites[~sites["region"].isin(thin)])
    return sites, lost


def _scan_notes(parts: list[Dataset]) -> list[str]:
    if not (filled := [part.quality for part in parts if part.quality is not None]):
        return []
    runs = pd.concat(filled)
    scans = f"{_count(len(runs), 'scan')} of {_count(len(filled), 'subject')}"
    if (runs["tr_source"] == "none").all():
        return [
            scans
            + "; no TR is known, so set `tr` for times in seconds"
            * (runs["volumes"] > 1).any().item()
        ]
    sources = ("`tr`" if name == "tr" else f"the {name}" for name in runs["tr_source"].unique())
    scans += f"; TR {_values(runs['tr'])} s, from {' or '.join(sources)}"
    notes = [scans + (f"; first volume at {_values(runs['start'])} s" * int(runs["start"].any()))]
    geometry = next(part.geometry for part in parts if len(part.samples))
    if not isinstance(geometry, Table):
        notes.append(f"Slice timing: {'; '.join(runs['slice_timing'].unique()[:4])}")
    if isinstance(geometry, Surface) and not geometry.faces.size:
        notes.append("The vertices' places are not known; to draw maps, give `mesh`")
    return notes


def _values(column: pd.Series) -> str:
    values = [f"{value:g}" for value in sorted(column.unique())]
    return ", ".join(values) if len(values) < 6 else f"{values[0]} to {values[-1]}"


def _absent_choices(settings: Settings, raw: list[Dataset], parts: list[Dataset]) -> list[str]:
    """One subject may lack a class or a trial type, but a name that none has is a slip."""
    labels = {str(label) for part in parts for label in part.samples.get("label", ())}
    asked = [("classes", settings["classes"], labels)]
    if (epochs := settings["epochs"]) and epochs["trial_types"]:
        events = [part.events[epochs["column"]].dropna() for part in raw if part.events is not None]
        kinds = {trial_type(kind) for column in events for kind in column.unique()}
        asked.append(("epochs.trial_types", epochs["trial_types"], kinds))
    names = [name for part in raw if part.confounds is not None for name in part.confounds]
    return idle_patterns(names, settings["confounds"]) + [
        f"{key}: {name!r} is not in the data; {suggestion(name, sorted(found))}"
        for key, names, found in asked
        for name in names or ()
        if found
        if name.casefold() not in map(str.casefold, found)
    ]


def _lengths(dataset: Dataset) -> Ints:
    """Each sample's number of points, without the NaN that pads a shorter run."""
    gaps = np.isnan(dataset.curves[..., ::-1])
    return len(dataset.time) - np.all(gaps, axis=1).argmin(axis=1)


def _size(layout: Layout, lengths: Ints, *, rough: bool) -> str:
    kind = {Table: "site", Surface: "vertex"}.get(type(layout.geometry), "voxel")
    sites = ("up to " if rough else "") + _count(len(layout.sites), kind)
    n_regions = layout.sites["region"].nunique()
    sites += f" in {n_regions} regions" if n_regions > 1 else ""
    span = f"{layout.time_label} from {layout.time[0]:g} to {layout.time[-1]:g}"
    points = _count(len(layout.time), "point")
    is_sparse = isinstance(layout.geometry, Table) and layout.geometry.layout == "long"
    if lengths.min() < len(layout.time) and not is_sparse:
        points = f"{lengths.min():,} to {points}"
    sizes = [_count(len(layout.samples), "sample"), sites, points]
    return " x ".join(sizes) + (f"; {span}" if len(layout.time) > 1 else "")


def _labels(layout: Layout) -> list[str]:
    if "label" not in layout.samples:
        return []
    counts = layout.samples["label"].value_counts(sort=False)
    shown = ", ".join(f"{label} ({count})" for label, count in counts.head(10).items())
    line = f"Labels: {shown}{', ...' if len(counts) > 10 else ''}"
    if "group" in layout.samples:
        line += f"; {_count(layout.samples['group'].nunique(), 'group')}"
    return [line]


def _count(number: int, noun: str) -> str:
    plural = "vertices" if noun == "vertex" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"
