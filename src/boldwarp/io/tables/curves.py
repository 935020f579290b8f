"""A table of curves as a dataset: one curve per column, one per row, or a row per observation."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Ints
from boldwarp.data.dataset import Dataset, exclusion_table
from boldwarp.io.tables import sheets
from boldwarp.io.tables.cells import Cells, first_repeat, read_cells
from boldwarp.io.tables.companions import read_events
from boldwarp.io.tables.layouts import Curves, read_layout
from boldwarp.io.tables.sheets import SAMPLE_COLUMNS, SITE_COLUMNS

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
    cells = read_cells(settings["curves"], **settings["format"])
    body = cells.without_totals()
    curves, exclusions = _usable(read_layout(body, settings), settings)
    if len(body) < len(cells):
        exclusions.append(("the last row", "holds totals"))
    about, n_times = curves.about, len(curves.time)
    sample_columns, site_columns = _naming_columns(about, settings)
    samples = _axis(about, sample_columns, "all")
    sites = _axis(about, site_columns, Path(about.path).stem)
    for what, size in (("samples", samples), ("sites", sites)):
        check_limit(what, len(size.names), about.path)
    check_limit("values", len(samples.names) * len(sites.names) * n_times, about.path)
    _refuse_repeats(about, samples, sites)
    values = np.full((len(samples.names), len(sites.names), n_times), np.nan)
    values[samples.of_curve, sites.of_curve] = curves.values

    sample_table, site_table, described = _describe(about, samples, sites, settings)
    dataset = Dataset(
        curves=values,
        time=curves.time,
        sites=site_table,
        samples=sample_table,
        geometry=replace(curves.table, described=described),
        time_label=curves.time_label,
        value_label=curves.value_label,
        events=_events(settings["events"], sample_table),
        exclusions=exclusion_table(exclusions),
    )
    if settings["regions"]:
        keep = sheets.chosen(site_table["region"].tolist(), settings["regions"], "regions")
        return dataset.select_sites(np.flatnonzero(keep))
    return dataset


def _describe(
    about: Cells, samples: _Axis, sites: _Axis, settings: Settings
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
        of, axis = ("sample", samples) if column in of_samples else ("site", sites)
        name = about.names[column]
        key = of if axis.columns == [column] else sheets.stored_name(name, (of, "group"))
        if key not in frames[of]:
            frames[of][key] = about.values(column)[axis.first]
        described[name] = [of, key]
    return frames["sample"], frames["site"], described


def _usable(curves: Curves, settings: Settings) -> tuple[Curves, list[tuple[str, str]]]:
    """Leave out the curves that are empty, or that `exclude` names in any describing column."""
    about = curves.about
    dropped = np.zeros(len(about), bool)
    if settings["exclude"]:
        named = sheets.chosen(about.text.ravel().tolist(), settings["exclude"], "exclude")
        dropped |= np.reshape(named, about.text.shape).any(axis=1)
    empty = np.isnan(curves.values).all(axis=1) & ~dropped
    exclusions = [(name, "listed under `exclude`") for name in settings["exclude"]]
    exclusions += [(name, "counts time; it is not a curve") for name in curves.clocks]
    exclusions += [(" ".join(row), "holds no numbers") for row in about.text[empty].tolist()]
    if not (keep := ~(dropped | empty)).any():
        raise InputError(f"{about.path} holds no curves: no numbers beside the times.")
    if keep.all():
        return curves, exclusions
    return replace(curves, values=curves.values[keep], about=about.rows(keep)), exclusions


def _naming_columns(about: Cells, settings: Settings) -> tuple[list[int], list[int]]:
    """The columns that name each curve's sample, and its site."""
    samples, sites = (
        [about.column(name) for name in settings[key] or ()]
        for key in ("sample_column", "site_column")
    )
    for own, other, usual in ((sites, samples, SITE_COLUMNS), (samples, sites, SAMPLE_COLUMNS)):
        if not own and (column := about.find(*usual)) is not None and column not in other:
            own.append(column)
    # A name that repeats here and there is a slip; names that mostly repeat are a design.
    if (samples or sites) and np.median(_repeats(about, samples + sites)) < 2:
        as_sites = samples or settings["site_column"] or settings["sites"]
        labelled = settings["samples"] or settings["label_column"]
        return (sites, samples) if labelled and not as_sites else (samples, sites)
    if samples and not sites and (column := about.find(*sheets.REGION_COLUMNS)) is not None:
        sites.append(column)
    labelled = settings["samples"] or settings["label_column"] or about.find("label") is not None
    if settings["sample_column"]:
        open_ = [] if settings["site_column"] else sites
    else:
        open_ = samples if samples or sites or (labelled and not settings["sites"]) else sites
    spare = (
        range(len(about.names)) if (name := about.find("id", "name", "curve")) is None else [name]
    )
    for column in dict.fromkeys([*spare, *range(len(about.names))]):
        if len(_repeats(about, [*samples, *sites, column])) > len(_repeats(about, samples + sites)):
            open_.append(column)
    if about.names and not samples + sites:  # a single curve
        open_.append(0)
    return samples, sites


def _repeats(about: Cells, columns: list[int]) -> list[int]:
    """How often each combination of values in `columns` occurs."""
    return list(Counter(map(tuple, about.text[:, columns].tolist())).values())


def _axis(about: Cells, columns: list[int], only: str) -> _Axis:
    if not columns:
        return _Axis([only], [], np.zeros(len(about), int))
    numbers: dict[tuple[str, ...], int] = {}
    keys = zip(*map(about.labels, columns), strict=True)
    of_curve = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    names = list(map(" ".join, numbers))
    if (position := first_repeat(names)) is not None:
        raise InputError(f"{about.path}: {names[position]!r} names two curves.")
    return _Axis(names, columns, of_curve)


def _refuse_repeats(about: Cells, samples: _Axis, sites: _Axis) -> None:
    if (row := first_repeat(samples.of_curve * len(sites.names) + sites.of_curve)) is not None:
        name = " ".join(about.text[row, samples.columns + sites.columns])
        raise InputError(
            f"{about.path}, line {about.lines[row]}: a second curve is called {name!r}; rename it, "
            "or list the columns that tell curves apart under `sample_column` or `site_column`."
        )


def _constant(about: Cells, column: int, axis: _Axis) -> bool:
    cells = about.text[:, column]
    return bool(axis.columns) and bool((cells == cells[axis.first][axis.of_curve]).all())


def _events(path: str | None, samples: pd.DataFrame) -> pd.DataFrame | None:
    """One design, repeated for every sample."""
    if path is None:
        return None
    return samples[["sample"]].merge(read_events(path, "").drop(columns="sample"), how="cross")


def _samples(samples: _Axis, own: Cells, settings: Settings) -> pd.DataFrame:
    if path := settings["samples"]:
        fix = "add them, or list them under `exclude`"
        sheet = sheets.rows_named(read_cells(path), samples.names, SAMPLE_COLUMNS, fix)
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
            sheet = sheets.rows_named(sheet, sites.names, SITE_COLUMNS, fix)
        elif len(sheet := sheet.without_totals()) != len(sites.names):
            raise InputError(
                f"{path} has {len(sheet)} rows for {len(sites.names)} sites; "
                "`sites_by_position` needs one row for each."
            )
        own = sheet.beside(own)
    described = sheets.site_columns(own, settings["region_column"])
    return pd.DataFrame({"site": sites.names, "region": "all"} | described)
