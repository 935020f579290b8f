"""A table of curves as a dataset, with an account of every column."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, OpenChoice
from boldwarp._utils.limits import check_limit
from boldwarp.data.dataset import Dataset, Table, exclusion_table
from boldwarp.data.oddities import gap_code, summaries
from boldwarp.io.tables import sheets
from boldwarp.io.tables.cells import Cells, read_cells
from boldwarp.io.tables.companions import read_events
from boldwarp.io.tables.dates import Axis
from boldwarp.io.tables.layouts import Curves, read_layout
from boldwarp.io.tables.naming import Members, name_curves
from boldwarp.io.tables.readings import Reading, spans

Settings = dict[str, Any]

MIN_POINTS = 3

_REASONS = {"index": "numbers the rows", "counter": "counts time", "time": "is a second clock"}


def read_curves(settings: Settings) -> Dataset:
    """Read the table in `settings["curves"]`, with those of its sites and samples."""
    whole = _read(settings["curves"], settings, **settings["format"])
    cells = whole.without_totals()
    curves = read_layout(cells, settings)
    reading, axis = curves.reading, _checked_axis(curves, settings)
    left_out = [(f"line {line}", "holds totals") for line in whole.lines[len(cells) :]]
    curves = _usable(curves, settings, left_out)
    samples, sites = name_curves(about := curves.about, settings, Path(cells.path).stem)
    shape = len(samples.names), len(sites.names), len(axis.values)
    for what, size in (("samples", shape[0]), ("sites", shape[1]), ("values", np.prod(shape))):
        check_limit(what, int(size), cells.path)
    check_limit("gaps in a table", int(np.prod(shape)) - curves.values.size, cells.path)
    values = np.full(shape, np.nan)
    values[samples.of_curve, sites.of_curve] = curves.values
    sample_table, site_table, described = _describe(about, samples, sites, settings)
    left_out += _unused(cells, reading, described if reading.layout != "columns" else {})
    chosen = reading.settings(cells) | {"value_column": spans(cells, reading.values)}
    for role, members in (("sample_column", samples), ("site_column", sites)):
        chosen[role] = [name for c in members.columns if (name := about.names[c]) in cells.names]
    time_name = " ".join(cells.only(reading.time).names) if reading.time else None
    table = Table(reading.layout, time_name, curves.time_names, described, chosen, cells.header)
    is_measure = reading.layout == "long" and len(reading.values) == 1
    dataset = Dataset(
        curves=values,
        time=axis.values,
        sites=site_table,
        samples=sample_table,
        geometry=table,
        time_label=axis.label,
        time_unit=axis.unit,
        time_origin=axis.origin or "auto",
        value_label=cells.names[reading.values[0]] if is_measure else "value",
        events=_events(settings["events"], sample_table),
        exclusions=exclusion_table(left_out),
    )
    if settings["regions"]:
        keep = sheets.chosen(site_table["region"].tolist(), settings["regions"], "regions")
        return dataset.select_sites(np.flatnonzero(keep))
    return dataset


def _read(path: str, settings: Settings, **form: Any) -> Cells:
    codes = [code for code in settings["missing"] or () if code != "auto"]
    return replace(read_cells(path, **form), missing=codes)


def _checked_axis(curves: Curves, settings: Settings) -> Axis:
    reading, axis = curves.reading, replace(curves.reading.axis, values=curves.time)
    if len(time := axis.values) < MIN_POINTS:
        raise InputError(
            f"{settings['curves']}: read with `layout: {reading.layout}`, its curves have "
            f"{len(time)} time points; they need at least {MIN_POINTS}."
        )
    check_limit("points per curve", len(time), settings["curves"])
    if settings["tr"] is None:
        return axis
    steps = (time - time[0]) / np.diff(time).min()
    if not np.allclose(steps, steps.round(), rtol=0.01):
        raise InputError(f"{settings['curves']} has uneven times of its own; remove `tr`.")
    return Axis(settings["tr"] * steps.round(), "time (s)", "s")


def _unused(cells: Cells, reading: Reading, described: Settings) -> Iterator[tuple[str, str]]:
    """The columns that have no role, and why."""
    for c in sorted(set(range(len(cells.names))) - {*reading.time, *reading.values}):
        reason = _REASONS.get(cells.hints[c] or "", "neither holds nor describes the curves")
        reason = reason if cells.numeric[c] else f"holds no numbers in {Path(cells.path).name}"
        if cells.names[c] not in described:
            yield cells.names[c] or "the first column", reason


def _usable(curves: Curves, settings: Settings, left_out: list[tuple[str, str]]) -> Curves:
    """Leave out the curves that are empty, summarise the others, or are named under `exclude`."""
    about, values = curves.about, curves.values
    keep = np.ones(len(about), bool)
    if settings["exclude"]:
        named = sheets.chosen(about.text.ravel().tolist(), settings["exclude"], "exclude")
        keep[np.reshape(named, about.text.shape).any(axis=1)] = False
        left_out += [(name, "listed under `exclude`") for name in settings["exclude"]]
    names = about.typed(0) if about.names else [""] * len(about)
    reasons = {"holds no numbers": np.flatnonzero(keep & np.isnan(values).all(axis=1)).tolist()}
    if not (settings["value_column"] and curves.reading.layout == "columns"):
        reasons["summarises the other curves"] = summaries(names, values)
    for reason, rows in reasons.items():
        left_out += [(" ".join(about.text[r]) or f"line {about.lines[r]}", reason) for r in rows]
        keep[rows] = False
    if not keep.any():
        raise InputError(f"{about.path} holds no curves: no numbers beside the times.")
    curves = curves if keep.all() else replace(curves, values=values[keep], about=about.rows(keep))
    if settings["missing"] == ["auto"] and (code := gap_code(curves.values)) is not None:
        owner = " ".join(curves.about.text[np.argmax((curves.values == code).any(axis=1))])
        cause = f"{about.path}: {code:g}, in {owner!r}, lies far from the rest and may mark a gap"
        raise OpenChoice(cause, [{"missing": f"{code:g}"}, {"missing": None}])
    return curves


def _describe(
    about: Cells, samples: Members, sites: Members, settings: Settings
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, list[str]]]:
    """The samples and sites tables, and where in them each describing column is kept.

    A column belongs to the samples or the sites, whichever it is constant within.
    """
    spare = [c for c in range(len(about.names)) if c not in samples.columns + sites.columns]
    of_samples = samples.columns + [c for c in spare if _constant(about, c, samples)]
    of_sites = [c for c in spare if c not in of_samples and _constant(about, c, sites)]
    frames = {
        "sample": _samples(samples, about.rows(samples.first).only(of_samples), settings),
        "site": _sites(sites, about.rows(sites.first).only(of_sites), settings),
    }
    described = {}
    for column in sorted(of_samples + sites.columns + of_sites):
        of, members = ("sample", samples) if column in of_samples else ("site", sites)
        name = about.names[column]
        is_name = members.columns == [column] and len(about[column].different) == len(members.names)
        key = of if is_name else sheets.stored_name(name, (of, "group"))
        if key not in frames[of]:
            frames[of][key] = about.values(column)[members.first]
        described[name] = [of, key]
    return frames["sample"], frames["site"], described


def _constant(about: Cells, column: int, members: Members) -> bool:
    cells = about.text[:, column]
    named = members.columns or len(members.names) > 1 or len(about) == 1
    return bool(named and (cells == cells[members.first][members.of_curve]).all())


def _events(path: str | None, samples: pd.DataFrame) -> pd.DataFrame | None:
    """One design, repeated for every sample."""
    if path is None:
        return None
    return samples[["sample"]].merge(read_events(path, "").drop(columns="sample"), how="cross")


def _samples(samples: Members, own: Cells, settings: Settings) -> pd.DataFrame:
    """Samples that share an identifier are repeated measures of one subject."""
    naming = [c for c in range(len(samples.columns)) if own.hints[c] in ("subject", "id")]
    naming = [0] if len(settings["sample_column"] or ()) == 1 else naming
    subjects = own.labels(naming[0]).tolist() if naming and own[naming[0]].repeats else None
    if path := settings["samples"]:
        sheet, fix = _read(path, settings), "add them, or list them under `exclude`"
        names = subjects if subjects and samples.names[0] not in sheet.text else samples.names
        own = sheets.rows_named(sheet, names, sheets.SAMPLE_COLUMNS, fix).beside(own)
    columns = {"sample": samples.names} | sheets.sample_columns(own, samples.names, settings)
    columns.pop("sample_", None)
    if (column := own.find(*sheets.SUBJECT_COLUMNS)) is not None:
        subjects = own.labels(column).tolist()
    if subjects is not None:
        columns |= {"subject": subjects} | ({} if settings["group_column"] else {"group": subjects})
    return pd.DataFrame(columns)


def _sites(sites: Members, own: Cells, settings: Settings) -> pd.DataFrame:
    if path := settings["sites"]:
        sheet = _read(path, settings)
        if not settings["sites_by_position"]:
            fix = "add them or, if its rows are in the curves' order, set `sites_by_position: true`"
            sheet = sheets.rows_named(sheet, sites.names, sheets.SITE_COLUMNS, fix)
        elif len(sheet := sheet.without_totals()) != len(sites.names):
            raise InputError(
                f"{path} has {len(sheet)} rows for {len(sites.names)} sites; "
                "`sites_by_position` needs one row for each."
            )
        own = sheet.beside(own)
    described = sheets.site_columns(own, settings["region_column"])
    return pd.DataFrame({"site": sites.names, "region": "all"} | described)
