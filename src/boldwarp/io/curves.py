"""A table of curves as a dataset: one curve per column, one per row, or a row per observation."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boldwarp.dataset import Dataset, exclusion_table
from boldwarp.errors import InputError
from boldwarp.io import sheets
from boldwarp.io.cells import Cells, read_cells
from boldwarp.io.layouts import Curves, read_layout
from boldwarp.limits import check_limit
from boldwarp.validation import Ints

Settings = dict[str, Any]


@dataclass(frozen=True)
class _Axis:
    """The samples or the sites: their names, the columns that gave them, and each curve's."""

    names: list[str]
    columns: list[int]
    of_curve: Ints

    @property
    def first(self) -> Ints:
        """The first curve of each."""
        return np.unique(self.of_curve, return_index=True)[1]


def read_curves(settings: Settings) -> Dataset:
    """Read the table in `settings["curves"]`, with those of its sites and samples."""
    curves = read_layout(read_cells(settings["curves"], **settings["format"]), settings)
    curves, exclusions = _usable(curves, settings)
    about, n_times = curves.about, len(curves.time)
    sample_columns, site_columns = _naming_columns(curves, settings)
    samples = _axis(about, sample_columns, "all")
    sites = _axis(about, site_columns, Path(about.path).stem)
    for what, size in (("samples", samples), ("sites", sites)):
        check_limit(what, len(size.names), about.path)
    check_limit("values", len(samples.names) * len(sites.names) * n_times, about.path)
    _refuse_repeats(about, samples, sites)
    values = np.full((len(samples.names), len(sites.names), n_times), np.nan)
    values[samples.of_curve, sites.of_curve] = curves.values

    # Any other column describes the samples or the sites, whichever it is constant within.
    spare = [c for c in range(len(about.names)) if c not in sample_columns + site_columns]
    of_samples = [column for column in spare if _constant(about, column, samples)]
    of_sites = [c for c in spare if c not in of_samples and _constant(about, c, sites)]
    own_samples = about.rows(samples.first).only(sample_columns + of_samples)
    own_sites = about.rows(sites.first).only(of_sites)
    sample_table = _samples(samples, own_samples, settings)
    site_table = _sites(sites, own_sites, settings)

    described = {}
    for column, name in enumerate(about.names if curves.table.layout != "columns" else ()):
        of = "sample" if column in sample_columns + of_samples else "site"
        axis, frame = (samples, sample_table) if of == "sample" else (sites, site_table)
        if column in axis.columns + of_samples + of_sites:
            key = of if axis.columns == [column] else sheets.stored_name(name, (of, "group"))
            if key not in frame:
                frame[key] = about.values(column)[axis.first]
            described[name] = [of, key]
    dataset = Dataset(
        curves=values,
        time=curves.time,
        sites=site_table,
        samples=sample_table,
        geometry=replace(curves.table, described=described),
        time_label=curves.time_label,
        value_label=curves.value_label,
        exclusions=exclusion_table(exclusions),
    )
    if settings["regions"]:
        keep = sheets.chosen(site_table["region"].tolist(), settings["regions"], "regions")
        return dataset.select_sites(np.flatnonzero(keep))
    return dataset


def _usable(curves: Curves, settings: Settings) -> tuple[Curves, list[tuple[str, str]]]:
    """Leave out the curves that are empty, or that `exclude` names in any describing column."""
    about = curves.about
    dropped = np.zeros(len(about.text), bool)
    if settings["exclude"]:
        named = sheets.chosen(about.text.ravel().tolist(), settings["exclude"], "exclude")
        dropped = np.reshape(named, about.text.shape).any(axis=1)
    empty = np.isnan(curves.values).all(axis=1) & ~dropped
    exclusions = [(name, "listed under `exclude`") for name in settings["exclude"]]
    exclusions += [(" ".join(row), "holds no numbers") for row in about.text[empty].tolist()]
    if not (keep := ~(dropped | empty)).any():
        raise InputError(f"{about.path} holds no curves: no numbers beside the times.")
    if keep.all():
        return curves, exclusions
    return replace(curves, values=curves.values[keep], about=about.rows(keep)), exclusions


def _naming_columns(curves: Curves, settings: Settings) -> tuple[list[int], list[int]]:
    """The columns that name each curve's sample, and its site."""
    about = curves.about
    samples, sites = (
        [about.column(name) for name in settings[key] or ()]
        for key in ("sample_column", "site_column")
    )
    usual = about.find(*sheets.SITE_COLUMNS)
    if not sites and usual is not None and usual not in samples:
        sites = [usual]
    usual = about.find(*sheets.SAMPLE_COLUMNS)
    if not samples and usual is not None and usual not in sites:
        samples = [usual]
    labelled = settings["samples"] or settings["label_column"] or about.find("label") is not None
    takes_rest = samples if sites or (labelled and not settings["sites"]) or samples else sites
    if settings["sample_column"]:
        takes_rest = [] if sites else sites
    # Add columns, left to right, until the curves can be told apart.
    for column in range(len(about.names)):
        count = len(set(_joined(about, samples + sites)))
        if count == len(about.text):
            break
        if len(set(_joined(about, [*samples, *sites, column]))) > count:
            takes_rest.append(column)
    return samples, sites or ([] if samples or not about.names else [0])


def _joined(about: Cells, columns: list[int]) -> list[tuple[str, ...]]:
    return [tuple(row) for row in about.text[:, columns].tolist()]


def _axis(about: Cells, columns: list[int], only: str) -> _Axis:
    if not columns:
        return _Axis([only], [], np.zeros(len(about.text), int))
    codes, unique = pd.MultiIndex.from_arrays([about.labels(c) for c in columns]).factorize()
    names = pd.Index([" ".join(parts) for parts in unique])
    if names.has_duplicates:
        raise InputError(f"{about.path}: {names[names.duplicated()][0]!r} names two curves.")
    return _Axis(names.tolist(), columns, codes)


def _refuse_repeats(about: Cells, samples: _Axis, sites: _Axis) -> None:
    slots = pd.Index(samples.of_curve * len(sites.names) + sites.of_curve)
    if slots.has_duplicates:
        row = int(np.argmax(slots.duplicated()))
        name = " ".join(about.text[row, samples.columns + sites.columns])
        raise InputError(
            f"{about.path}, line {about.lines[row]}: a second curve is called {name!r}; rename it, "
            "or list the columns that tell curves apart under `sample_column` or `site_column`."
        )


def _constant(about: Cells, column: int, axis: _Axis) -> bool:
    cells = about.text[:, column]
    return bool(axis.columns) and bool((cells == cells[axis.first][axis.of_curve]).all())


def _samples(samples: _Axis, own: Cells, settings: Settings) -> pd.DataFrame:
    if path := settings["samples"]:
        fix = "add them, or list them under `exclude`"
        sheet = sheets.rows_named(read_cells(path), samples.names, sheets.SAMPLE_COLUMNS, fix)
        own = sheet.beside(own)
    columns = {"sample": samples.names} | sheets.sample_columns(own, samples.names, settings)
    columns.pop("sample_", None)
    subject = own.find(*sheets.SUBJECT_COLUMNS)
    if subject is not None:
        columns["subject"] = own.labels(subject)
        columns.setdefault("group", columns["subject"])
    return pd.DataFrame(columns)


def _sites(sites: _Axis, own: Cells, settings: Settings) -> pd.DataFrame:
    if path := settings["sites"]:
        sheet = read_cells(path)
        if not settings["sites_by_position"]:
            fix = "add them or, if its rows are in the curves' order, set `sites_by_position: true`"
            sheet = sheets.rows_named(sheet, sites.names, sheets.SITE_COLUMNS, fix)
        elif len(sheet.text) != len(sites.names):
            raise InputError(
                f"{path} has {len(sheet.text)} rows for {len(sites.names)} sites; "
                "`sites_by_position` needs one row for each."
            )
        own = sheet.beside(own)
    described = sheets.site_columns(own, settings["region_column"])
    return pd.DataFrame({"site": sites.names, "region": "all"} | described)
