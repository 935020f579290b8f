"""The runs of one subject as a dataset, with a sample for each run."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, OpenChoice
from boldwarp._utils.limits import check_limit
from boldwarp._utils.parallel import progress
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import (
    Dataset,
    Geometry,
    Table,
    Volume,
    empty_dataset,
    exclusion_table,
    same_space,
)
from boldwarp.data.joining import stack
from boldwarp.io.cohorts import is_table
from boldwarp.io.images.confounds import read_confounds
from boldwarp.io.images.damage import Unreadable
from boldwarp.io.images.parcels import read_parcels, with_censored
from boldwarp.io.images.regions import Scan, Selection, select, with_signal
from boldwarp.io.images.times import Header, Timing, scan_timing
from boldwarp.io.images.volumes import VolumeScan, read_anatomy
from boldwarp.io.read import with_modality
from boldwarp.io.tables.companions import read_events
from boldwarp.io.tables.curves import read_curves

Spec = dict[str, Any]

_ANY_SITE = pd.DataFrame({"site": ["any"], "region": ["all"]})
_NOTHING_EXCLUDED = exclusion_table([])
_GLIMPSE = 8  # volumes that are enough to tell which voxels have signal


def read_scans(spec: Spec) -> Dataset:
    """Read the runs in `spec`. In a cohort, a damaged or blank run is excluded by name."""
    parts, asked, first = [], None, None
    for run in progress(spec["runs"], "Reading runs"):
        if is_regional(run):
            parts.append(_read_regional(run, spec))
            continue
        try:
            scan = open_scan(run, spec)
        except Unreadable as error:
            parts.append(_excluded(run, spec, error))
            continue
        if first is None or not same_space(scan.geometry, first):
            asked, first = select(scan, spec), scan.geometry
        try:
            parts.append(_read_run(scan, run, spec, asked))
        except Unreadable as error:
            parts.append(_excluded(run, spec, error))
    return join_runs(parts, spec)


def outline_run(run: Spec, spec: Spec) -> Dataset:
    """Return a run as its header and tables describe it, on one stand-in site."""
    if is_regional(run):
        return _read_regional(run, spec)
    try:
        scan = open_scan(run, spec)
        scan.verify()
    except Unreadable as error:
        return _excluded(run, spec, error)
    curves = 100 + np.cos(np.arange(scan.n_frames)[None] ** 2.0)
    dataset, timing = _dataset(run, spec, _ANY_SITE, curves, scan.header, scan.geometry)
    offsets = None if timing.slices is None else timing.slices.mean(keepdims=True)[None]
    return replace(dataset, offsets=offsets)


def outline_sites(specs: list[Spec]) -> tuple[pd.DataFrame, list[str]] | None:
    """Return the sites of the first sound run, judged from a few volumes, and the lost regions."""
    for spec in specs:
        for run in spec["runs"]:
            if is_regional(run):
                return None
            try:
                scan = open_scan(run, spec)
            except Unreadable:
                continue
            asked = select(scan, spec)
            try:
                selection = _within_brain(scan, run, asked, min(scan.n_frames, _GLIMPSE))
            except Unreadable:
                if not spec["cohort"]:
                    raise
                continue
            return selection.sites(scan), selection.lost
    return None


def is_regional(run: Spec) -> bool:
    """Tell whether a run holds the curves of regions, rather than voxels or vertices."""
    return run["parcellated"] or is_table(run["bold"][0])


def open_scan(run: Spec, spec: Spec) -> Scan:
    """Open a run's image, or its surface files."""
    if _on_mesh(run["bold"][0]):
        from boldwarp.io.images.surface_scan import SurfaceScan

        if spec["fwhm"]:
            raise InputError(f"{run['bold'][0]} holds surface data; `fwhm` smooths only volumes.")
        return SurfaceScan(run["bold"], spec["mesh"])
    if len(run["bold"]) > 1:
        raise InputError(
            f"{run['bold'][0]}: `bold` takes two files only for two hemispheres; "
            "list several runs in a sample sheet (`scans:`)."
        )
    return VolumeScan(run["bold"][0], spec["fwhm"])


def _on_mesh(path: str) -> bool:
    # Plain NIfTI is told by its name, which spares each subject's job the import of SciPy.
    if path.endswith((".nii", ".nii.gz")) and not re.search(r"\.[dp][a-z]+\.nii$", path):
        return False
    from boldwarp.io.images.surfaces import is_surface

    return is_surface(path)


def _within_brain(scan: Scan, run: Spec, asked: Selection | None, n_frames: int) -> Selection:
    if not run["mask"]:
        return asked or with_signal(scan, n_frames)
    try:
        brain = scan.mask(run["mask"])
    except InputError as error:  # a run's own mask spoils only that run
        raise Unreadable(str(error)) from None
    return asked.keeping(brain[asked.places]) if asked else Selection(np.flatnonzero(brain))


def _read_run(scan: Scan, run: Spec, spec: Spec, asked: Selection | None) -> Dataset:
    selection = _within_brain(scan, run, asked, scan.n_frames)
    check_limit("values", selection.places.size * scan.n_frames, scan.path)
    curves = scan.series(selection.places)
    curves[np.isinf(curves)] = np.nan
    low, high = np.fmin.reduce(curves, axis=1), np.fmax.reduce(curves, axis=1)
    alive = high > low if scan.n_frames > 1 else ~np.isnan(low)
    if not alive.any():
        raise Unreadable(f"{scan.path} has no signal{' in the chosen regions' if asked else ''}.")
    selection = selection.keeping(alive)
    sites = selection.sites(scan)
    where = run["name"] if isinstance(scan, VolumeScan) else f"the cortex of {run['name']}"
    notes = [(f"region {name}", f"has no signal in {where}") for name in selection.lost]
    if asked and (dropped := len(asked.places) - len(sites)):
        reason = f"outside the brain, or constant, in {run['name']}"
        notes.append((f"{dropped:,} of {len(asked.places):,} sites", reason))
    curves = curves if alive.all() else curves[alive]
    dataset, timing = _dataset(run, spec, sites, curves, scan.header, scan.geometry)
    if isinstance(scan, VolumeScan):
        offsets = scan.offsets(timing, selection.places)
        offsets = None if offsets is None else offsets[None]
        dataset = replace(dataset, offsets=offsets, geometry=_pictured(scan, run, spec))
    return dataset.noting(notes)


def _pictured(scan: VolumeScan, run: Spec, spec: Spec) -> Volume:
    """The scan's geometry, with a picture to draw maps on unless MNI's template will serve."""
    geometry = replace(scan.geometry, space=run["space"])
    if path := spec["anatomy"] or run["anatomy"]:
        try:
            return replace(geometry, anatomy=read_anatomy(path))
        except Unreadable as error:  # the run itself is sound, and must not be excluded
            raise InputError(str(error)) from None
    return geometry if geometry.in_mni else replace(geometry, anatomy=scan.picture())


def _dataset(
    run: Spec, spec: Spec, sites: pd.DataFrame, curves: Floats, header: Header, geometry: Geometry
) -> tuple[Dataset, Timing]:
    if run["outliers"]:
        curves = with_censored(curves, run["outliers"])
    timing = scan_timing(run, spec, curves.shape[1], header)
    dataset = Dataset(
        curves=curves[None],
        time=timing.time,
        sites=sites,
        geometry=geometry,
        exclusions=_NOTHING_EXCLUDED,
        modality="bold" if spec["modality"] == "auto" else spec["modality"],
        entities=run["entities"],
        time_label="time (s)",
        value_label="BOLD signal" if len(timing.time) > 1 else "value",
        **_tables(run, spec, timing, len(sites)),
    )
    return dataset, timing


def _read_regional(run: Spec, spec: Spec) -> Dataset:
    if not run["parcellated"]:
        return _read_table(run, spec)
    try:
        sites, curves, header, lost = read_parcels(run, spec)
    except Unreadable as error:
        return _excluded(run, spec, error)
    return _dataset(run, spec, sites, curves, header, Table())[0].noting(lost)


def _read_table(run: Spec, spec: Spec) -> Dataset:
    """A run that is a table already, such as the mean curves of an atlas's regions."""
    path = run["bold"][0]
    try:
        dataset = read_curves(spec["table"] | {"curves": path, "tr": run["tr"]})
    except OpenChoice as choice:  # `format` is about the sheet
        ways = [
            {re.sub("^format", "table_format", k): v for k, v in o.items()} for o in choice.options
        ]
        raise OpenChoice(choice.cause, ways) from None
    if len(dataset.samples) > 1:
        raise InputError(f"{path} holds several samples; a sample sheet needs a file for each.")
    dataset = with_modality(dataset, spec["modality"], run["tr"])
    source = "tr" if run["tr"] else "table" if dataset.time_unit == "s" else "none"
    return replace(dataset, **_tables(run, spec, Timing(dataset.time, source), len(dataset.sites)))


def _tables(run: Spec, spec: Spec, timing: Timing, n_sites: int) -> dict[str, Any]:
    """The fields of a run's dataset that are tables."""
    if spec["confounds"] and not run["confounds"]:
        raise InputError(
            f"{run['bold'][0]} has no confounds file; give one (`confounds_file`, or a sample "
            "sheet's column confounds), or remove `confounds`."
        )
    time = timing.time
    name, step = run["name"], round(np.median(np.diff(time)), 9) if len(time) > 1 else np.nan
    quality = {"sample": name, "volumes": len(time), "tr": step, "tr_source": timing.source}
    quality |= {
        "start": time[0],
        "end": time[-1],
        "slice_timing": timing.slice_note,
        "sites": n_sites,
    }
    columns = {key: np.nan if value is None else value for key, value in run["columns"].items()}
    return {
        "samples": pd.DataFrame([{"sample": name} | columns]),
        "events": read_events(run["events"], name) if run["events"] else None,
        "confounds": read_confounds(run, spec["confounds"], time) if run["confounds"] else None,
        "quality": pd.DataFrame([quality]),
    }


def _excluded(run: Spec, spec: Spec, error: Unreadable) -> Dataset:
    if not spec["cohort"]:
        raise error
    return empty_dataset([(run["name"], str(error))])


def join_runs(parts: list[Dataset], spec: Spec) -> Dataset:
    """Return a subject's runs as one part, which may be empty, with those that were excluded."""
    return stack(parts).noting((name, "listed under `exclude`") for name in spec["excluded"])
