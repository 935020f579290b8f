"""Datasets and results as NetCDF-4 files, which `xarray.open_datatree` opens too.

A dataclass is a group. Its arrays are variables, its tables and nested dataclasses are subgroups,
and everything else is JSON in the group's `fields` attribute.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import atomic
from boldwarp.data.dataset import Anatomy, Dataset, Layout, Surface, Table, Volume
from boldwarp.data.joining import concatenate
from boldwarp.data.result import Result
from boldwarp.io import netcdf

FORMAT_VERSION = 2

_CLASSES = {cls.__name__: cls for cls in (Anatomy, Dataset, Layout, Result, Surface, Table, Volume)}
_DATASET_AXES = {
    "curves": ("sample", "site", "time"),
    "time": ("time",),
    "offsets": ("sample", "site"),
}


def save(
    value: Dataset | Result | xr.Dataset | dict[str, Any], path: str | Path, **attributes: str
) -> None:
    """Write a dataset, a result or plain labelled arrays to `path`."""
    if isinstance(value, Result) and isinstance(value.layout, Dataset):
        value = replace(value, layout=value.layout.without_curves())
    groups = dict(sorted(_groups(value, ""), key=lambda group: group[0]))
    with atomic(path) as scratch:
        with h5py.File(scratch, "w", track_order=True) as file:
            for name, arrays in groups.items():
                group = file if name == "/" else file.create_group(name, track_order=True)
                if netcdf.is_plain(arrays):
                    netcdf.write_group(group, arrays)
                    if not {"fields", "columns"} & arrays.attrs.keys():
                        group.attrs[netcdf.CONTENTS] = netcdf.contents(arrays)
            file.attrs.update(format_version=FORMAT_VERSION, **attributes)
        for name, arrays in groups.items():
            if not netcdf.is_plain(arrays):
                arrays.to_netcdf(scratch, "a", group=name, engine="h5netcdf")


def load(path: str | Path) -> Any:
    """Return what `save` wrote to `path`: for an analysis's `result.nc`, a `Result`."""
    with h5py.File(Path(path).expanduser()) as file:
        if file.attrs.get("format_version", 0) > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer boldwarp; upgrade to open it.")
        return _value(file)


def load_dataset(paths: Iterable[str | Path]) -> Dataset:
    """Return the parts in `paths` as one dataset."""
    return concatenate([load(path) for path in paths])


def load_tables(paths: Iterable[str | Path], name: str) -> pd.DataFrame:
    """Return the table `name` of each part in `paths`, stacked, without reading any curves."""
    tables = []
    for path in paths:
        with h5py.File(path) as file:
            tables += [_value(file[name])] if name in file else []
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def holds_a_table(path: str | Path) -> bool:
    """Tell whether the part in `path` came from a table, without reading its curves."""
    with h5py.File(path) as file:
        return (
            "geometry" in file and json.loads(file["geometry"].attrs["fields"])["class"] == "Table"
        )


def to_json(value: Any, indent: int | None = None) -> str:
    """Return strict JSON, with numpy values as plain ones and null for NaN and infinity."""
    loose = json.dumps(value, default=lambda item: item.tolist())
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=indent)


def _groups(value: Any, path: str) -> Iterator[tuple[str, xr.Dataset]]:
    if isinstance(value, xr.Dataset):
        yield path or "/", value
        return
    if isinstance(value, pd.DataFrame):
        yield path, _table_group(value)
        return
    members = vars(value) if is_dataclass(value) else value
    names, arrays, plain = {}, {}, {}
    for position, (name, member) in enumerate(members.items()):
        key = names[name] = _key(name, position)
        if isinstance(member, np.ndarray):
            axes = _DATASET_AXES.get(name) if isinstance(value, Dataset) else None
            arrays[key] = (axes or [f"{key}_{axis}" for axis in range(member.ndim)], member)
        elif _is_group(member):
            yield from _groups(member, f"{path}/{key}")
        else:
            plain[key] = member
    described = {"class": type(value).__name__, "names": names, "values": plain}
    text = json.dumps(described, default=lambda item: item.tolist())
    yield path or "/", xr.Dataset(arrays, attrs={"fields": text})


def _is_group(value: Any) -> bool:
    if isinstance(value, dict):
        return any(isinstance(item, np.ndarray | pd.DataFrame) for item in value.values())
    return is_dataclass(value) or isinstance(value, pd.DataFrame | xr.Dataset)


def _key(name: object, position: int) -> str:
    """A name that NetCDF accepts; users' column names can be anything."""
    return name if isinstance(name, str) and name.isidentifier() else f"item {position}"


def _table_group(frame: pd.DataFrame) -> xr.Dataset:
    variables, columns = {}, []
    for position, (name, column) in enumerate(frame.items()):
        key, column = _key(name, position), column.infer_objects()
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            variables[key], levels = (("table row",), column.to_numpy()), None
        else:  # codes and levels keep missing values and mixed types, which NetCDF text does not
            codes, uniques = pd.factorize(column)
            variables[key], levels = (("table row",), codes.astype(np.int32)), uniques.tolist()
        columns.append({"name": name, "key": key, "levels": levels, "type": str(column.dtype)})
    return xr.Dataset(variables, attrs={"columns": json.dumps(columns, default=str)})


def _member(group: h5py.Group, key: str) -> Any:
    if h5py.h5o.get_info(group.id, key.encode()).type == h5py.h5o.TYPE_DATASET:
        return netcdf.read_array(group, key)
    return _value(group[key])


def _value(node: h5py.Group) -> Any:
    if "columns" in node.attrs:
        columns = json.loads(node.attrs["columns"])
        values = {c["name"]: _column(netcdf.read_array(node, c["key"]), c) for c in columns}
        return pd.DataFrame(values)
    if "fields" not in node.attrs:
        return netcdf.read_group(node)
    described = json.loads(node.attrs["fields"])
    plain = described["values"]
    members = {
        name: plain[key] if key in plain else _member(node, key)
        for name, key in described["names"].items()
    }
    if described["class"] in ("Dataset", "Layout") and "modality" not in members:
        members |= _labelled_in_version_1(members)
    return _CLASSES.get(described["class"], dict)(**members)


def _labelled_in_version_1(layout: dict[str, Any]) -> dict[str, str]:
    """Version 1 kept only labels, which the readers of scans wrote in these words."""
    label = layout["time_label"]
    zero = "onset" if label.startswith("time from onset") else "start"
    timed = label.startswith(("time (s)", "time from onset (s)"))
    imaged = not isinstance(layout["geometry"], Table)
    averaged = layout["value_label"].endswith(("BOLD signal", "signal change (%)"))
    return {
        "modality": "bold" if timed and (imaged or averaged) else "other",
        "time_zero": "cycle" if label.endswith("within the cycle") else zero,
    }


def _column(values: np.ndarray, about: dict[str, Any]) -> Any:
    if about["levels"] is None:
        return values
    return pd.Series(np.array([*about["levels"], None], dtype=object)[values], dtype=about["type"])
