"""Tables that describe sites and samples. They are joined by name, and by position only if told."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.messages import listed
from boldwarp._utils.names import name_key
from boldwarp._utils.validation import Floats
from boldwarp.io.tables.cells import Cells

SITE_COLUMNS = ("site", "station", "channel", "electrode", "sensor", "location", "roi", "voxel")
SUBJECT_COLUMNS = ("subject", "participant_id", "participant", "subject_id", "patient")
SAMPLE_COLUMNS = ("sample", *SUBJECT_COLUMNS)
REGION_COLUMNS = ("region", "network", "community")

Columns = dict[str, Any]


def subject_key(name: object) -> str:
    """Return what the spellings of one sample's name share, with or without BIDS's prefix."""
    return name_key(re.sub(r"^sub-", "", str(name), flags=re.IGNORECASE))


def rows_named(cells: Cells, names: Sequence[str], usual: Sequence[str], fix: str | None) -> Cells:
    """Return the rows that describe `names`, in their order, with the column of names removed.

    A name without a row stops with the advice in `fix` or, if there is none, gets empty cells.
    """
    # Names that differ only in their spelling, such as R and r, have to match exactly.
    key_of = subject_key if len(set(map(subject_key, names))) == len(set(names)) else str
    wanted = list(map(key_of, names))
    keys = [list(map(key_of, column)) for column in cells.text.T]
    matches = [len(set(column) & set(wanted)) for column in keys]
    named = cells.find(*usual, "name", "id")
    column = named if named is not None and matches[named] else int(np.argmax(matches))
    rows: dict[str, int] = {}
    for row, key in enumerate(keys[column] if matches[column] else ()):
        if rows.setdefault(key, row) != row and key in wanted:
            raise cells.fault(row, column, f"is also on line {cells.lines[rows[key]]}; keep one")
    absent = [name for name, key in zip(names, wanted, strict=True) if key not in rows]
    if absent and fix:
        raise InputError(f"{cells.path} has no row for {listed(dict.fromkeys(absent))}; {fix}.")
    found = cells.rows([rows.get(key, 0) for key in wanted])
    found.grid[[key not in rows for key in wanted]] = len(cells.pool) - 1  # the empty cell
    return found.without([column])


def site_columns(cells: Cells, region: str | None) -> Columns:
    """Return the region and coordinates of a row per site, and any other columns as they are."""
    places = coordinates(cells)
    columns: Columns = {axis: values for axis, (_, values) in places.items()}
    used = [column for column, _ in places.values()]
    column = cells.find(*REGION_COLUMNS) if region == "auto" else region and cells.column(region)
    if isinstance(column, int):
        used.append(column)
        if any(names := cells.labels(column, gaps=True)):
            columns["region"] = np.array([name or "unassigned" for name in names], dtype=object)
    return columns | other_columns(cells, used, ("site", "region", *"xyz"))


def coordinates(cells: Cells) -> dict[str, tuple[int, Floats]]:
    """Return the column and values of x, y, z, latitude and longitude, where the table has them.

    A name may carry other words, as x.mni does; west and south count as negative.
    """
    words = [set(re.findall(r"[a-z]+", name.casefold())) for name in cells.names]
    found = {}
    for axis in (*"xyz", "latitude", "longitude"):
        names = {axis, axis[:3]} | ({"long", "lng"} if axis == "longitude" else set())
        options = [column for column, own in enumerate(words) if own & names]
        options = [column for column in options if words[column] <= names] or options
        if len(options) > 1:
            rivals = listed(cells.names[column] for column in options)
            raise InputError(f"{cells.path}: {rivals} could each be {axis}; call one {axis!r}.")
        for column in options:
            backwards = len(axis) > 1 and words[column] & {"w", "west", "s", "south"}
            values = cells.numbers([column], gaps=False)[:, 0]
            found[axis] = column, -values if backwards else values
    return found


def sample_columns(cells: Cells, names: Sequence[str], settings: dict[str, Any]) -> Columns:
    """Return the label, group and covariates of a row per sample."""
    columns: Columns = {}
    label, group = (
        cells.column(given) if (given := settings[f"{role}_column"]) else cells.find(role)
        for role in ("label", "group")
    )
    # Beside a column of subjects, one called group holds patients and controls.
    has_subjects = cells.find(*SUBJECT_COLUMNS) is not None
    if not settings["group_column"] and (group == label or has_subjects):
        group = None
    for role, column in (("label", label), ("group", group)):
        if column is None:
            continue
        columns[role] = cells.labels(column, gaps=True)
        if blank := [name for name, value in zip(names, columns[role], strict=True) if not value]:
            fault = f"column {cells.names[column]!r} is empty for {listed(dict.fromkeys(blank))}"
            raise InputError(f"{cells.path}: {fault}; fill it in, or list them under `exclude`.")
    own = [] if settings["label_column"] or label is None else [label]
    return columns | other_columns(cells, own, ("sample", "label", "group"))


def other_columns(cells: Cells, used: Iterable[int], reserved: Sequence[str]) -> Columns:
    """Return the columns that are not `used`. One with a `reserved` name gets an underscore."""
    others = sorted(set(range(len(cells.names))) - set(used))
    return {stored_name(cells.names[column], reserved): cells.values(column) for column in others}


def stored_name(name: str, reserved: Sequence[str]) -> str:
    """Return the name under which a user's column is kept beside the `reserved` ones."""
    return f"{name}_" if name in reserved or not name else name


def chosen(names: Sequence[str], wanted: Sequence[str], setting: str) -> list[bool]:
    """Tell which of `names` the list in `setting` holds; all of its entries must be there."""
    keys, exact = [subject_key(name) for name in names], set(wanted) & set(names)
    asked = {subject_key(name): name for name in wanted if name not in exact}
    for key in asked.keys() - set(keys):
        hint = suggestion(asked[key], dict.fromkeys(names))
        raise InputError(f"{setting}: {asked[key]!r} is not in the data; {hint}")
    return [name in exact or key in asked for name, key in zip(names, keys, strict=True)]
